#include "simd/avx2.h"

#include "query/surfaces/find.h"

const snl_surface_finder snl_surface_finder_avx2 = {find_stranger, find_surfaces};
