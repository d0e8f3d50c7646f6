#include "simd/neon.h"

#define FOR_THIS_ISA(name) name##_neon
#include "accel/bvh/trace/answer_block.h"
#include "accel/bvh/trace/single.h"
#include "accel/bvh/trace/stream_nodes.h"
#include "accel/kdtree/single.h"
