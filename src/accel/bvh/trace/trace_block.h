/* A block's pending rays go as packets where that pays, and else as a stream. */
#ifndef SNELL_ACCEL_BVH_TRACE_TRACE_BLOCK_H
#define SNELL_ACCEL_BVH_TRACE_TRACE_BLOCK_H

#include "accel/bvh/trace/packet_choice.h"
#include "accel/bvh/trace/stream.h"

SNL_INLINE void trace_block(snl_block *block, snl_pilot *pilot) {
    block->groups_with_slabs = 0;
    block->fetched = 0;
    size_t left = block->count;
    for (unsigned finished = trace_packets(block, pilot); finished;) {
        unsigned group = take_bit(&finished);
        size_t rest = block->count - first_of_group(group);
        block->pending[group] = 0;
        left -= rest < GROUP_RAYS ? rest : GROUP_RAYS;
    }
    pilot->tally.packet_rays += block->count - left;
    pilot->tally.stream_rays += left;
    if (left > 0) {
        trace_stream(block);
    }
    while (block->count == SNL_BLOCK_RAYS && block->fetched < FETCH_STEPS) {
        fetch_ahead(block);
    }
}

#endif
