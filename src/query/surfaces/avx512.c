#include "simd/avx512.h"

#include "query/surfaces/find.h"

const snl_surface_finder snl_surface_finder_avx512 = {find_stranger, find_surfaces};
