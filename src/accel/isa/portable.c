#include "accel/isa/compact.h"

#define GENERAL 1
#define FOR_THIS_ISA(name) name##_general_portable
#include "accel/bvh/general/answer_sheaf.h"
#include "accel/bvh/general/fan.h"
#include "accel/isa/point_walks.h"
#include "accel/isa/ray_walks.h"
