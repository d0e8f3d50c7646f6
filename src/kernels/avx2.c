#include "simd/avx2.h"

#define KERNEL(name) name##_avx2
#include "kernels/all_lanes_tmpl.h"
#include "kernels/eight_lanes_tmpl.h"
