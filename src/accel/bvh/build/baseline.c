#define FOR_THIS_ISA(name) name##_baseline
#include "accel/bvh/build/stages.h"
