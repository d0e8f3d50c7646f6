#include "simd/portable.h"

#include "render/path/wide/bounce.h"

const snl_path_loops snl_path_loops_portable = {draw, credit_glows, bounce};
