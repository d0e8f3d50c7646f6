#define FOR_THIS_ISA(name) name##_avx2
#include "accel/bvh/build/stages.h"
