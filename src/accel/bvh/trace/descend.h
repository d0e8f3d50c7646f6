/* The stack of a walk that takes the nearest child first. Include an instruction set's header
 * first. */
#ifndef SNELL_ACCEL_BVH_TRACE_DESCEND_H
#define SNELL_ACCEL_BVH_TRACE_DESCEND_H

#include "accel/bvh/bvh.h"

/* A child in the low half and its entry distance in the high half, so that as numbers they order by
 * distance. Negative distances come out of order, which costs only time. */
typedef int64_t waiting_child;

SNL_INLINE waiting_child wait_for(const address_map *addresses, snl_reference child, float entry) {
    prefetch_child(addresses, child);
    return (waiting_child)((uint64_t)bits_of_float(&entry) << 32 | child);
}

SNL_INLINE float entry_of(waiting_child child) {
    return float_of_bits((uint32_t)((uint64_t)child >> 32));
}

/* Swaps the two if need be, without a branch. */
SNL_INLINE void keep_in_order(waiting_child *farther, waiting_child *nearer) {
    waiting_child least = *farther < *nearer ? *farther : *nearer;
    *farther ^= *nearer ^ least;
    *nearer = least;
}

/* Returns the nearest of the children entered, and stacks the others with the nearest on top. */
SNL_INLINE snl_reference descend(const address_map *addresses, const snl_node *node,
                                 unsigned entered, vfloat entries, bool any_hit,
                                 waiting_child **top) {
    unsigned child = take_bit(&entered);
    waiting_child nearest = wait_for(addresses, node->children[child], entries[child]);
    waiting_child *const bottom = *top;
    while (entered) {
        child = take_bit(&entered);
        waiting_child other = wait_for(addresses, node->children[child], entries[child]);
        waiting_child *place = (*top)++;
        if (!any_hit) {
            keep_in_order(&other, &nearest);
            for (waiting_child *lower = bottom; lower < place; lower++) {
                keep_in_order(lower, &other);
            }
        }
        *place = other;
    }
    return (snl_reference)nearest;
}

#endif
