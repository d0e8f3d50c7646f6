/* The stack of a traversal that takes the nearest child first. */
#ifndef SNELL_BVH_TRAVERSE_ORDERED_STACK_H
#define SNELL_BVH_TRAVERSE_ORDERED_STACK_H

#include "bvh/bvh.h"

/* A child in the low half and its entry distance in the high half, so that as numbers they order by
 * distance. Negative distances come out of order, which costs only time. */
typedef int64_t stack_entry;

SNL_INLINE stack_entry make_entry(snl_reference child, const float *distance) {
    return (stack_entry)((uint64_t)bits_of_float(distance) << 32 | child);
}

SNL_INLINE float distance_of(stack_entry entry) {
    return float_of_bits((uint32_t)((uint64_t)entry >> 32));
}

/* Swaps the two if need be, without a branch. */
SNL_INLINE void keep_in_order(stack_entry *farther, stack_entry *nearer) {
    const stack_entry least = *farther < *nearer ? *farther : *nearer;
    *farther ^= *nearer ^ least;
    *nearer = least;
}

/* Returns one of the children that were entered, and pushes the others. If `in_order`, it is the
 * nearest, and the next nearest is on top. */
SNL_INLINE snl_reference push_children(const address_map *addresses, const snl_node *node,
                                       unsigned entered, const float distances[SNL_BRANCHES],
                                       bool in_order, stack_entry **top) {
    unsigned child = take_bit(&entered);
    prefetch_child(addresses, node->children[child]);
    stack_entry nearest = make_entry(node->children[child], &distances[child]);
    if (SNL_USUALLY(!entered)) {
        return node->children[child]; /* which need not wait for its distance */
    }
    stack_entry *const bottom = *top;
    do {
        child = take_bit(&entered);
        prefetch_child(addresses, node->children[child]);
        stack_entry other = make_entry(node->children[child], &distances[child]);
        stack_entry *place = (*top)++;
        if (in_order) {
            keep_in_order(&other, &nearest);
            for (stack_entry *lower = bottom; lower < place; lower++) {
                keep_in_order(lower, &other);
            }
        }
        *place = other;
    } while (SNL_RARELY(entered));
    return (snl_reference)nearest;
}

#endif
