#include "simd/neon.h"

#include "query/surfaces/find.h"

const snl_surface_finder snl_surface_finder_neon = {find_stranger, find_surfaces};
