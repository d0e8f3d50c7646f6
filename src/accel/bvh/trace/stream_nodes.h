/* The stream kernel's visits to nodes. Eight lanes. */
#ifndef SNELL_ACCEL_BVH_TRACE_STREAM_NODES_H
#define SNELL_ACCEL_BVH_TRACE_STREAM_NODES_H

#include "accel/bvh/kernels.h"
#include "accel/bvh/trace/flight.h"

SNL_INLINE box_visits test_node(const snl_block *block, const snl_stream *state,
                                const snl_node *node, size_t ray, bool ahead) {
    slab slabs[3];
    near_rows rows;
    for (int axis = 0; axis < 3; axis++) {
        slabs[axis] = (slab){splat(block->inverse[axis][ray]), splat(block->near_offset[axis][ray]),
                             splat(block->far_offset[axis][ray])};
        rows.offsets[axis] = state->near_row[axis][ray];
    }
    return visit_children(node, slabs, rows, splat(block->tmin[ray]), splat(block->t[ray]), ahead);
}

/* Stacks the children that the ray enters, the nearest on top, and returns the new tag. Any order
 * serves occlusion. */
SNL_INLINE uint32_t visit_node(const snl_block *block, snl_stream *state, const snl_node *node,
                               uint32_t tag, bool any_hit, bool ahead) {
    box_visits visits = test_node(block, state, node, ray_of(tag), ahead);
    vint children = load_ints(node->children);
    if (any_hit) {
        unsigned entered = mask_bits(at_most(visits.entry, visits.exit));
        store_ints(state->stacks + top_of(tag), compress(children, entered));
        return tag + count_bits(entered);
    }
    vint order = shift_right(load_ints(node->order), state->order_shift[ray_of(tag)]);
    vfloat entries = (vfloat)permute((vint)visits.entry, order);
    unsigned entered = mask_bits(at_most(entries, (vfloat)permute((vint)visits.exit, order)));
    order = compress(order, entered);
    store_ints(state->stacks + top_of(tag), permute(children, order));
    store(state->entries + top_of(tag), (vfloat)permute((vint)visits.entry, order));
    return tag + count_bits(entered);
}

SNL_INLINE void visit_nodes(const snl_block *block, snl_stream *state, bool any_hit, bool ahead,
                            bool nested) {
    /* A visit is a long chain, so its flight moves on only after a few others have begun theirs. */
    enum { LAG = 4 };
    const snl_node *nodes = block->scene->nodes;
    const size_t count = state->at_node.count;
    for (size_t i = 0; i < count + LAG; i++) {
        if (i < count) {
            const uint32_t tag = state->at_node.tags[i];
            const snl_node *node =
                node_at(nested ? scene_at(block, ray_of(tag), true)->nodes : nodes,
                        state->at_node.stops[i]);
            state->moved.tags[i] = visit_node(block, state, node, tag, any_hit, ahead);
        }
        if (i >= LAG) {
            move_on(block, state, i - LAG, state->moved.tags[i - LAG], nested);
        }
    }
}

void FOR_THIS_ISA(snl_visit_nodes)(const snl_block *block, snl_stream *state) {
    if (SNL_RARELY(!state->all_ahead)) {
        visit_nodes(block, state, block->any_hit, false, is_nested(block));
    } else if (is_nested(block)) {
        block->any_hit ? visit_nodes(block, state, true, true, true)
                       : visit_nodes(block, state, false, true, true);
    } else if (block->any_hit) {
        visit_nodes(block, state, true, true, false);
    } else {
        visit_nodes(block, state, false, true, false);
    }
}

#endif
