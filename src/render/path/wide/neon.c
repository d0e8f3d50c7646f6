#include "simd/neon.h"

#include "render/path/wide/bounce.h"

const snl_path_loops snl_path_loops_neon = {draw, credit_glows, bounce};
