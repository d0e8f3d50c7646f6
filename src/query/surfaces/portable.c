#include "simd/portable.h"

#include "query/surfaces/find.h"

const snl_surface_finder snl_surface_finder_portable = {find_stranger, find_surfaces};
