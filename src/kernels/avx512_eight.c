#include "simd/avx512_eight.h"

#define KERNEL(name) name##_avx512
#include "kernels/eight_lanes_tmpl.h"
