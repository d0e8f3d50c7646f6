#include "simd/avx2.h"

#define FOR_THIS_ISA(name) name##_avx2
#include "accel/bvh/trace/answer_block.h"
#include "accel/bvh/trace/single.h"
#include "accel/bvh/trace/stream_nodes.h"
#include "accel/kdtree/single.h"
