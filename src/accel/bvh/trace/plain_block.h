/* The best hits of a plain query's block. */
#ifndef SNELL_ACCEL_BVH_TRACE_PLAIN_BLOCK_H
#define SNELL_ACCEL_BVH_TRACE_PLAIN_BLOCK_H

#include "accel/bvh/trace/block.h"

SNL_INLINE const snell_ray *ray_in_block(const snl_block *block, size_t ray) {
    return &block->rays[ray < block->count ? ray : block->count - 1];
}

SNL_INLINE snl_best best_in_block(const snl_block *block, size_t ray) {
    return (snl_best){{block->t[ray], block->u[ray], block->v[ray]}, block->id[ray]};
}

SNL_INLINE void set_best_in_block(snl_block *block, size_t ray, snl_best best) {
    block->t[ray] = block->any_hit ? -INFINITY : best.contact.t;
    block->u[ray] = best.contact.u;
    block->v[ray] = best.contact.v;
    block->id[ray] = best.id;
}

/* The slow way, which settles anything. */
SNL_OUT_OF_LINE void search_leaf_in_block(snl_block *block, size_t ray, snl_leaf leaf,
                                          unsigned lanes) {
    snl_best best = best_in_block(block, ray);
    if (search_leaf(leaf, lanes, ray_in_block(block, ray), &best, block->tally)) {
        set_best_in_block(block, ray, best);
    }
}

#endif
