/* The second tier on a vector of a block's own rays. */
#ifndef SNELL_ACCEL_BVH_TRACE_SETTLE_H
#define SNELL_ACCEL_BVH_TRACE_SETTLE_H

#include "accel/bvh/trace/plain_block.h"
#include "shape/vector_triangle.h"

SNL_INLINE void keep_winners(snl_block *block, size_t first, const verdicts *judged, vint id) {
    vfloat best_t = load(block->t + first);
    vint best_id = load_ints(block->id + first);
    /* As signed numbers ids keep their order, and SNELL_NONE must be moved to the top. */
    vmask winning = judged->hit & (less(judged->t, best_t) | less_ints(id, best_id & INT32_MAX));
    store_ints(block->id + first, (vint)choose(winning, (vfloat)id, (vfloat)best_id));
    store(block->t + first, choose(winning, block->any_hit ? splat(-INFINITY) : judged->t, best_t));
    store(block->u + first, choose(winning, judged->u, load(block->u + first)));
    store(block->v + first, choose(winning, judged->v, load(block->v + first)));
}

SNL_INLINE snl_leaf leaf_of_leader(const snl_block *block, size_t ray) {
    return open_leaf_of_kind(&block->scene->leaves, block->leader_leaf[ray], SNL_TRIANGLE);
}

SNL_INLINE unsigned rays_with_leaders(const snl_block *block, size_t first) {
    return mask_bits(less(load(block->leader_low + first), splat(INFINITY)));
}

SNL_OUT_OF_LINE void settle_leaders(snl_block *block) {
    _Alignas(64) float rows[TRIANGLE_ROWS][COLUMN];
    for (size_t first = 0; first < block->count; first += LANES) {
        for (unsigned left = rays_with_leaders(block, first); left;) {
            size_t ray = first + take_bit(&left);
            snl_leaf leaf = leaf_of_leader(block, ray);
            const float *number = leaf.rows + block->leader_lane[ray];
            for (size_t row = 0; row < TRIANGLE_ROWS; row++, number += leaf.count) {
                memcpy(&rows[row][ray], number, sizeof(float));
            }
        }
    }
    for (size_t first = 0; first < block->count; first += LANES) {
        vmask leading = less(load(block->leader_low + first), splat(INFINITY));
        if (!mask_bits(leading)) {
            continue;
        }
        /* The other lanes get a triangle without area, which nothing surely hits. */
        vfloat vertices[3][3];
        for (int row = 0; row < 9; row++) {
            vertices[row / 3][row % 3] = choose(leading, load(rows[row] + first), splat(0));
        }
        vfloat origin[3];
        vfloat direction[3];
        load_point(block->origin, first, origin);
        load_point(block->direction, first, direction);
        verdicts judged = judge_triangles(vertices, origin, direction, load(block->tmin + first),
                                          load(block->t + first));
        block->tally->double_tests += count_bits(mask_bits(leading));
        keep_winners(block, first, &judged, (vint)choose(leading, load(rows[9] + first), splat(0)));
        for (unsigned unknown = mask_bits(judged.unknown & leading); SNL_RARELY(unknown);) {
            size_t ray = first + take_bit(&unknown);
            search_leaf_in_block(block, ray, leaf_of_leader(block, ray),
                                 1U << block->leader_lane[ray]);
        }
    }
}

#endif
