#include "simd/avx512.h"

#define KERNEL(name) name##_avx512
#include "kernels/all_lanes_tmpl.h"
