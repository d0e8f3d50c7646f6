#include "simd/avx512_eight.h"

#define GENERAL 1
#define FOR_THIS_ISA(name) name##_general_avx512
#include "accel/isa/ray_walks.h"
