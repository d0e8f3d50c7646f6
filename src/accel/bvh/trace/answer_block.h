/* A block of rays from start to end: read and check them, trace them, write their answers. */
#ifndef SNELL_ACCEL_BVH_TRACE_ANSWER_BLOCK_H
#define SNELL_ACCEL_BVH_TRACE_ANSWER_BLOCK_H

#include "accel/bvh/kernels.h"
#include "accel/bvh/trace/packet_choice.h"
#include "accel/bvh/trace/stream.h"

SNL_OUT_OF_LINE void answer_in_doubles(snl_block *block, size_t first, unsigned lanes) {
    while (lanes) {
        size_t ray = first + take_bit(&lanes);
        set_best_in_block(block, ray,
                          snl_search_in_doubles(block->scene, ray_in_block(block, ray),
                                                block->any_hit, block->tally));
    }
}

/* Fills a vector of the block's columns. Returns the rays that the kernels must trace. */
SNL_INLINE unsigned read_rays(snl_block *block, size_t first, bool whole_vector) {
    const float *rays[LANES];
    for (size_t lane = 0; lane < LANES; lane++) {
        const void *ray =
            whole_vector ? &block->rays[first + lane] : ray_in_block(block, first + lane);
        rays[lane] = ray;
    }
    vfloat start[4];  /* the origin, then tmin */
    vfloat course[4]; /* the direction, then tmax */
    load_columns(rays, 0, start);
    load_columns(rays, 4, course);

    vmask good = at_most(start[3], course[3]) & less(splat(0), size_of(course));
    for (int axis = 0; axis < 3; axis++) {
        good &= at_most(vabs(start[axis]), splat(SNELL_MAX_COORDINATE)) &
                at_most(vabs(course[axis]), splat(SNELL_MAX_COORDINATE));
        store(block->origin[axis] + first, start[axis]);
        store(block->direction[axis] + first, course[axis]);
    }
    store(block->tmin + first, vmax(start[3], splat(-FLT_MAX)) + 0.0F);
    store(block->t + first, vmin(course[3], splat(FLT_MAX)) + 0.0F);
    store(block->u + first, splat(0));
    store(block->v + first, splat(0));
    store_ints(block->id + first, splat_int(SNELL_NONE));

    vmask too_slow = less(size_of(course) * LONGEST_FLOAT_DISTANCE,
                          vmax(size_of(start), splat(block->scene->reach)));
    if (SNL_RARELY(mask_bits(good & too_slow))) {
        answer_in_doubles(block, first, mask_bits(good & too_slow));
    }
    return mask_bits(good & ~too_slow);
}

SNL_INLINE void read_block(snl_block *block, snell_hit *hits) {
    for (unsigned group = 0; group < block->group_count; group++) {
        size_t first = first_of_group(group);
        unsigned pending = 0;
        for (unsigned i = 0; i < GROUP_RAYS; i += LANES) {
            pending |= (first + GROUP_RAYS <= block->count ? read_rays(block, first + i, true)
                                                           : read_rays(block, first + i, false))
                       << i;
        }
        block->pending[group] = (uint16_t)pending;
#ifndef NOPF
        for (size_t i = 0; i < GROUP_RAYS; i += 2) {
            __builtin_prefetch(block->rays + SNL_BLOCK_RAYS + first + i, 0, 2);
        }
        for (size_t i = 0; hits && i < 6; i++) {
            __builtin_prefetch((char*)(hits + first) + 64*i, 0, 2);
        }
#endif
    }
}

SNL_INLINE void write_answers(const snl_block *block, const snl_batch *batch) {
    const size_t count = batch->count;
    if (batch->occluded) {
        bool *restrict occluded = batch->occluded;
        for (size_t ray = 0; ray < count; ray++) {
            occluded[ray] = block->id[ray] != SNELL_NONE;
        }
        return;
    }
    const snl_id_map ids = block->scene->ids;
    snell_hit *restrict hits = batch->hits;
    for (size_t ray = 0; ray < count; ray++) {
        hits[ray] = hit_of(&ids, best_in_block(block, ray));
    }
}

void FOR_THIS_ISA(snl_answer_block)(const snell_scene *scene, const snl_batch *batch,
                                    snl_pilot *pilot) {
    snl_block block;
    block.scene = scene;
    block.rays = batch->rays;
    block.tally = &pilot->tally;
    block.count = batch->count;
    block.group_count = (batch->count + GROUP_RAYS - 1) / GROUP_RAYS;
    block.any_hit = batch->occluded != NULL;
    block.groups_with_slabs = 0;
    read_block(&block, batch->hits);

    size_t left = batch->count;
    for (unsigned finished = trace_packets(&block, pilot); finished;) {
        unsigned group = take_bit(&finished);
        block.pending[group] = 0;
        left -= batch_part(*batch, first_of_group(group), GROUP_RAYS).count;
    }
    pilot->tally.packet_rays += batch->count - left;
    pilot->tally.stream_rays += left;
    if (left > 0) {
        trace_stream(&block);
    }
    write_answers(&block, batch);
}

#endif
