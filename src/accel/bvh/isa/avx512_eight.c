#include "simd/avx512_eight.h"

#define FOR_THIS_ISA(name) name##_avx512
#include "accel/bvh/trace/single.h"
#include "accel/bvh/trace/stream_nodes.h"
#include "accel/kdtree/single.h"
