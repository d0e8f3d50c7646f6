#include "simd/neon.h"

#define KERNEL(name) name##_neon
#include "kernels/all_lanes_tmpl.h"
#include "kernels/eight_lanes_tmpl.h"
