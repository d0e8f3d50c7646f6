#include "simd/avx2.h"

#include "render/path/wide/bounce.h"

const snl_path_loops snl_path_loops_avx2 = {draw, credit_glows, bounce};
