#include "simd/avx512.h"

#define FOR_THIS_ISA(name) name##_avx512
#include "accel/bvh/trace/answer_block.h"
