#define LANES 16
#include "render/wide/aim.h"
#include "render/wide/direct.h"
#include "render/wide/plain.h"

const snl_loops snl_loops_avx512 = {aim_rays, shade_hits, light_points};
