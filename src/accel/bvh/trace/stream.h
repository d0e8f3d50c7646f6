/* The stream kernel, for rays that have nothing in common. Eight lanes.
 *
 * A lone ray spends its time waiting for memory and recovering from mispredicted branches. Here
 * many rays are in flight, each with its own stack, and each step of the traversal is a loop over
 * those that need it. The loops hardly branch, and a node is fetched while other rays work. */
#ifndef SNELL_ACCEL_BVH_TRACE_STREAM_H
#define SNELL_ACCEL_BVH_TRACE_STREAM_H

#include "accel/bvh/trace/flight.h"

/* What each flight needs next. */
typedef struct agenda {
    flight_set at_node, at_leaf, at_triangle;
} agenda;

SNL_INLINE void move_all_on(snl_block *block, stream *state, flight_set moving, agenda *next) {
    flight_set at_leaf = 0;
    for (flight_set left = moving; left;) {
        size_t index = take_flight(&left);
        at_leaf |= move_on(block, state, &state->flights[index]) << index;
    }
    next->at_leaf |= at_leaf;
    next->at_node |= moving & ~at_leaf;
}

SNL_INLINE box_visits test_node(const snl_block *block, const flight *own) {
    const size_t ray = own->ray;
    slab slabs[3];
    for (int axis = 0; axis < 3; axis++) {
        slabs[axis] = (slab){splat(block->inverse[axis][ray]), splat(block->near_offset[axis][ray]),
                             splat(block->far_offset[axis][ray])};
    }
    return visit_children(own->address, slabs, own->rows, splat(block->tmin[ray]),
                          splat(block->t[ray]));
}

/* A node's visit is a long chain of dependent steps. It is cut into stages, and a loop works on
 * another ray in each, so that the processor always has something that is ready. */
typedef struct tested_node {
    flight *own;
    vfloat entries, lengths;
} tested_node;

typedef struct ordered_node {
    flight *own;
    vfloat entries;
    vint order;
    unsigned entered;
} ordered_node;

SNL_INLINE tested_node test_stage(const snl_block *block, flight *own) {
    box_visits visits = test_node(block, own);
    /* Zero has one sign in a block's spans, so the difference is never -0 for a true hit. */
    return (tested_node){own, visits.entry, visits.exit - visits.entry};
}

SNL_INLINE ordered_node order_stage(tested_node tested, bool any_hit) {
    const snl_node *node = tested.own->address;
    vint order = load_ints(node->order) >> tested.own->order_shift;
    vfloat lengths = any_hit ? tested.lengths : (vfloat)permute((vint)tested.lengths, order);
    return (ordered_node){tested.own, tested.entries, order,
                          mask_bits(sign_is_set(lengths)) ^ ALL_LANES};
}

/* Stacks the children that the ray enters, the nearest on top. Any order serves occlusion. */
SNL_INLINE void push_stage(ordered_node ordered, bool any_hit) {
    flight *own = ordered.own;
    const snl_node *node = own->address;
    const size_t height = own->height;
    if (any_hit) {
        store_ints(own->stack + height, compress(load_ints(node->children), ordered.entered));
    } else {
        vint order = compress(ordered.order, ordered.entered);
        store_ints(own->stack + height, permute(load_ints(node->children), order));
        store(own->entries + height, (vfloat)permute((vint)ordered.entries, order));
    }
    own->height = (uint32_t)height + count_bits(ordered.entered);
}

SNL_INLINE void visit_nodes(snl_block *block, stream *state, agenda *next, bool any_hit) {
    const flight_set visiting = next->at_node;
    next->at_node = 0;
#ifdef COUNT
    block->tally->double_tests += 1000*count_flights(visiting);
#endif
    flight_set left = visiting;
    ordered_node ordered =
        order_stage(test_stage(block, &state->flights[take_flight(&left)]), any_hit);
#if PIPE==2
    while (left) {
        tested_node newest = test_stage(block, &state->flights[take_flight(&left)]);
        push_stage(ordered, any_hit);
        ordered = order_stage(newest, any_hit);
    }
#else
    if (left) {
        tested_node tested = test_stage(block, &state->flights[take_flight(&left)]);
        while (left) {
            ordered_node newer = order_stage(tested, any_hit);
            tested = test_stage(block, &state->flights[take_flight(&left)]);
            push_stage(ordered, any_hit);
            ordered = newer;
        }
        push_stage(ordered, any_hit);
        ordered = order_stage(tested, any_hit);
    }
#endif
    push_stage(ordered, any_hit);
    move_all_on(block, state, visiting, next);
}

SNL_INLINE snl_leaf triangles_at(const flight *own) {
    return (snl_leaf){own->address, (own->current & (SNL_LEAF_SIZE - 1)) + 1, SNL_TRIANGLE};
}

SNL_INLINE unsigned filter_for_flight(const stream *state, const flight *own, snl_leaf leaf) {
    sheared_ray ray;
    for (int axis = 0; axis < 3; axis++) {
        ray.origin[axis] = splat(state->sheared_origin[axis][own->ray]);
    }
    for (int axis = 0; axis < 2; axis++) {
        ray.slope[axis] = splat(state->slope[axis][own->ray]);
    }
    return filter_leaf(leaf, &ray, state->depth_axis[own->ray]);
}

SNL_INLINE void after_hit_test(const snl_block *block, flight *own, bool any_hit) {
    if (any_hit) {
        own->height = block->id[own->ray] == SNELL_NONE ? own->height : 1;
    } else {
        prune_stack(own, block->t[own->ray]);
    }
}

SNL_OUT_OF_LINE void visit_other_leaves(snl_block *block, stream *state, flight_set visiting) {
    flight_set hopeful = 0;
    while (visiting) {
        size_t index = take_flight(&visiting);
        flight *own = &state->flights[index];
        own->lanes = filter_for_flight(state, own, open_leaf(&block->scene->leaves, own->current));
        hopeful |= (flight_set)(own->lanes != 0) << index;
    }
    while (hopeful) {
        flight *own = &state->flights[take_flight(&hopeful)];
        search_leaf_in_block(block, own->ray, open_leaf(&block->scene->leaves, own->current),
                             own->lanes);
        after_hit_test(block, own, block->any_hit);
    }
}

SNL_INLINE void visit_leaves(snl_block *block, stream *state, agenda *next) {
    const flight_set visiting = next->at_leaf;
    next->at_leaf = 0;
    flight_set triangles = 0;
    flight_set ended = 0;
    for (flight_set left = visiting; left;) {
        size_t index = take_flight(&left);
        snl_reference leaf = state->flights[index].current;
        triangles |= (flight_set)holds_triangles(&block->scene->leaves, leaf) << index;
        ended |= (flight_set)(leaf == state->end_of_stack) << index;
    }
    flight_set hopeful = 0;
    for (flight_set left = triangles; left;) {
        size_t index = take_flight(&left);
        flight *own = &state->flights[index];
        own->lanes = filter_for_flight(state, own, triangles_at(own));
        hopeful |= (flight_set)(own->lanes != 0) << index;
    }
    if (visiting & ~(triangles | ended)) {
        visit_other_leaves(block, state, visiting & ~(triangles | ended));
    }
    next->at_triangle |= hopeful;
    move_all_on(block, state, visiting & ~(hopeful | ended), next);
    next->at_node |= launch(state, ended);
}

/* Settles one triangle for each of up to eight flights, which fills a vector. */
SNL_INLINE void visit_triangles(snl_block *block, stream *state, agenda *next, bool any_hit) {
    flight_set done = 0;
    flight_set left = next->at_triangle;
    for (size_t i = 0; i < LANES && left; i++) {
        size_t index = take_flight(&left);
        flight *own = &state->flights[index];
        unsigned lanes = own->lanes;
        put_candidate(block, &state->candidates, i, own->ray, triangles_at(own), take_bit(&lanes));
        own->lanes = lanes;
        done |= (flight_set)(lanes == 0) << index;
    }
    state->candidates.count = count_flights(next->at_triangle ^ left);
    settle_candidates(block, &state->candidates);
    next->at_triangle &= ~done;
    for (left = done; left;) {
        after_hit_test(block, &state->flights[take_flight(&left)], any_hit);
    }
    move_all_on(block, state, done, next);
}

SNL_INLINE void fly(snl_block *block, stream *state, bool any_hit) {
    agenda next = {.at_node = launch(state, UINT64_MAX >> (64 - IN_FLIGHT))};
    while (next.at_node | next.at_leaf | next.at_triangle) {
        /* Taking the largest set keeps the loops long. */
        unsigned at_node = count_flights(next.at_node);
        unsigned at_leaf = count_flights(next.at_leaf);
        unsigned at_triangle = count_flights(next.at_triangle);
        if (at_triangle >= LANES || (at_triangle > at_node && at_triangle > at_leaf)) {
            visit_triangles(block, state, &next, any_hit);
        } else if (at_node >= at_leaf) {
            visit_nodes(block, state, &next, any_hit);
        } else {
            visit_leaves(block, state, &next);
        }
    }
}

void FOR_THIS_ISA(snl_stream)(snl_block *block) {
    stream state;
    state.addresses = map_addresses(block->scene);
    state.end_of_stack = leaf_reference(block->scene->leaves.first_slot[SNL_SHAPE_KINDS], 1);
    queue_pending_rays(block, &state);
    start_candidates(block, &state.candidates);
    if (block->any_hit) {
        fly(block, &state, true);
    } else {
        fly(block, &state, false);
    }
}

#endif
