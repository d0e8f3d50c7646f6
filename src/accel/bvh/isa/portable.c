#include "accel/isa/compact.h"

#define FOR_THIS_ISA(name) name##_portable
#include "accel/bvh/trace/answer_block.h"
#include "accel/bvh/trace/single.h"
#include "accel/bvh/trace/stream_nodes.h"
#include "accel/kdtree/single.h"
