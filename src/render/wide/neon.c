#include "simd/neon.h"

#include "render/wide/aim.h"
#include "render/wide/direct.h"
#include "render/wide/shade.h"

const snl_loops snl_loops_neon = {aim_rays, shade_hits, light_points, pass_interfaces};
