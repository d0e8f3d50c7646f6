#include "simd/avx512.h"

#include "render/path/wide/bounce.h"

const snl_path_loops snl_path_loops_avx512 = {draw, credit_glows, bounce};
