#include "simd/avx512.h"

#define GENERAL 1
#define FOR_THIS_ISA(name) name##_general_avx512
#include "accel/bvh/general/answer_sheaf.h"
#include "accel/bvh/general/fan.h"
#include "accel/isa/point_walks.h"
