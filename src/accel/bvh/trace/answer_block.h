/* A block of rays from start to end: read and check them, trace them, write their answers. */
#ifndef SNELL_ACCEL_BVH_TRACE_ANSWER_BLOCK_H
#define SNELL_ACCEL_BVH_TRACE_ANSWER_BLOCK_H

#include "accel/bvh/trace/trace_block.h"

SNL_OUT_OF_LINE void answer_in_doubles(snl_block *block, size_t first, unsigned lanes) {
    while (lanes) {
        size_t ray = first + take_bit(&lanes);
        set_best_in_block(block, ray,
                          snl_search_in_doubles(block->scene, ray_in_block(block, ray),
                                                block->any_hit, block->tally));
    }
}

/* The largest magnitude, or a NaN if there is one. */
SNL_INLINE vfloat size_or_nan(const vfloat point[3]) {
    return (vfloat)max_ints(max_ints((vint)vabs(point[0]), (vint)vabs(point[1])),
                            (vint)vabs(point[2]));
}

/* Fills a vector of the block's columns. Returns the rays that the kernels must trace. */
SNL_INLINE unsigned read_rays(snl_block *block, size_t first, const snell_ray rays[LANES]) {
    vfloat columns[8];
    load_rows_of_eight((const float *)(const void *)rays, columns);
    const vfloat *origin = columns;
    const vfloat *direction = columns + 4;
    const vfloat tmin = columns[3];
    const vfloat tmax = columns[7];
    for (int axis = 0; axis < 3; axis++) {
        store(block->origin[axis] + first, origin[axis]);
        store(block->direction[axis] + first, direction[axis]);
    }
    store(block->tmin + first, vmax(tmin, splat(-FLT_MAX)) + 0.0F);
    store(block->t + first, vmin(tmax, splat(FLT_MAX)) + 0.0F);
    store(block->u + first, splat(0));
    store(block->v + first, splat(0));
    store_ints(block->id + first, splat_int(SNELL_NONE));

    vfloat origin_size = size_or_nan(origin);
    vfloat direction_size = size_or_nan(direction);
    vfloat size = (vfloat)max_ints((vint)origin_size, (vint)direction_size);
    unsigned good =
        mask_bits(at_most(size, splat(SNELL_MAX_COORDINATE))) & mask_bits(at_most(tmin, tmax));
    unsigned too_slow = mask_bits(less(direction_size * LONGEST_FLOAT_DISTANCE,
                                       vmax(origin_size, splat(block->scene->reach))));
    if (SNL_RARELY(too_slow)) {
        answer_in_doubles(block, first,
                          good & too_slow & mask_bits(less(splat(0), direction_size)));
    }
    return good & ~too_slow;
}

SNL_INLINE void read_block(snl_block *block) {
    snell_ray last_group[GROUP_RAYS];
    for (unsigned group = 0; group < block->group_count; group++) {
        size_t first = first_of_group(group);
        const snell_ray *rays = block->rays + first;
        if (SNL_RARELY(first + GROUP_RAYS > block->count)) {
            for (size_t i = 0; i < GROUP_RAYS; i++) {
                last_group[i] = *ray_in_block(block, first + i);
            }
            rays = last_group;
        }
        unsigned pending = 0;
        for (unsigned i = 0; i < GROUP_RAYS; i += LANES) {
            pending |= read_rays(block, first + i, rays + i) << i;
        }
        block->pending[group] = (uint16_t)pending;
    }
}

/* False, with nothing written, if the hits are on more than one geometry. */
SNL_INLINE bool write_vector(const snl_block *block, const snl_id_map *ids, size_t first,
                             snell_hit *hits) {
    const vint none = splat_int(SNELL_NONE);
    vint id = load_ints(block->id + first);
    vmask missed = sign_is_set((vfloat)id);
    unsigned found = mask_bits(missed) ^ ALL_LANES;
    uint32_t geometry = found ? geometry_of(ids, block->id[first + first_bit(found)]) : 0;
    vint primitive = id - splat_int(ids->first[geometry]);
    if (found && (found & ~mask_bits(less_ints(none, primitive) &
                                     less_ints(id, splat_int(ids->first[geometry + 1]))))) {
        return false;
    }
    const vfloat columns[6] = {choose(missed, splat(INFINITY), load(block->t + first)),
                               load(block->u + first),
                               load(block->v + first),
                               (vfloat)choose_ints(missed, none, primitive),
                               (vfloat)choose_ints(missed, none, splat_int(geometry)),
                               (vfloat)none};
    store_rows_of_six((float *)(void *)hits, columns);
    return true;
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
    for (size_t first = 0; first < count; first += LANES) {
        if (first + LANES <= count && write_vector(block, &ids, first, hits + first)) {
            continue;
        }
        for (size_t ray = first; ray < count && ray < first + LANES; ray++) {
            hits[ray] = hit_of(&ids, best_in_block(block, ray));
        }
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
    read_block(&block);
    block.next_rays = (uintptr_t)(batch->rays + batch->count);
    block.hits = batch->hits ? (uintptr_t)batch->hits : block.next_rays;

    trace_block(&block, pilot);
    write_answers(&block, batch);
}

#endif
