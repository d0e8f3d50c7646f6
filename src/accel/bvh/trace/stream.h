/* The stream kernel, for rays that have nothing in common.
 *
 * A lone ray spends its time waiting for memory and recovering from mispredicted branches. Here
 * many rays are in flight, each with its own stack, and each step of the traversal is a loop over
 * those that need it. The loops hardly branch, and a node is fetched while other rays work. */
#ifndef SNELL_ACCEL_BVH_TRACE_STREAM_H
#define SNELL_ACCEL_BVH_TRACE_STREAM_H

#include "accel/bvh/kernels.h"

#if GENERAL
#include "accel/bvh/general/scout.h"
#include "accel/bvh/general/stream_leaves.h"
#else
#include "accel/bvh/trace/stream_leaves.h"
#endif

SNL_INLINE void queue_pending_rays(snl_block *block, snl_stream *state) {
    state->waiting_count = state->launched = 0;
    state->all_ahead = true;
    for (size_t first = 0; first < block->count; first += LANES) {
        unsigned lanes = block->pending[first / GROUP_RAYS] >> first % GROUP_RAYS &
                         lanes_below(block->count - first) &
                         mask_bits(at_most(load(block->tmin + first), load(block->t + first)));
        if (lanes) {
            state->all_ahead &= !(lanes & mask_bits(sign_is_set(load(block->tmin + first))));
            prepare_slabs(block, 1U << first / GROUP_RAYS);
#if GENERAL
            lanes = is_nested(block) ? scout_rays(block, state, first, lanes) : lanes;
#endif
            prepare_flights(block, state, first);
            vint rays = (lane_numbers() + (int32_t)first) << RAY_SHIFT;
            store_ints(state->waiting + state->waiting_count, compress(rays, lanes));
            state->waiting_count += count_bits(lanes);
        }
    }
}

SNL_INLINE void append(flight_list *list, vint stops, vint tags, unsigned lanes) {
    store_ints(list->stops + list->count, compress(stops, lanes));
    store_ints(list->tags + list->count, compress(tags, lanes));
    list->count += count_bits(lanes);
}

/* Hands the stacks of flights that have ended to waiting rays. */
SNL_INLINE void launch(snl_stream *state, flight_list *list, vint tags, unsigned ended) {
    vint stacks = compress(tags, ended) & (int32_t)(low_bits(RAY_SHIFT) & -STACK_ROOM);
    store_ints(list->stops + list->count, splat_int(SNL_ROOT));
    store_ints(list->tags + list->count, load_ints(state->waiting + state->launched) + stacks + 1);
    size_t left = state->waiting_count - state->launched;
    size_t count = count_bits(ended) < left ? count_bits(ended) : left;
    list->count += count;
    state->launched += count;
}

/* Puts each flight that has moved on the list for its next stop. */
SNL_INLINE void sort_flights(snl_block *block, snl_stream *state, size_t count) {
#if GENERAL
    flight_list *launching = is_nested(block) ? &state->at_start : &state->at_node;
#else
    flight_list *launching = &state->at_node;
#endif
    for (size_t first = 0; first < count; first += LANES) {
        vint stops = load_ints(state->moved.stops + first);
        vint tags = load_ints(state->moved.tags + first);
        vint slots = stops >> SNL_REFERENCE_SHIFT & (int32_t)(UINT32_MAX >> SNL_REFERENCE_SHIFT);
        vint heights = tags & (STACK_ROOM - 1);
        unsigned present = lanes_below(count - first);
        unsigned ended = mask_bits(less_ints(heights, splat_int(1))) & present;
        unsigned too_deep = mask_bits(less_ints(splat_int(STACK_LIMIT), heights)) & present;
        if (SNL_RARELY(too_deep)) {
            finish_alone(block, state, first, too_deep);
            ended |= too_deep;
        }
        unsigned going = present & ~ended;
        unsigned leaves = mask_bits(less_ints(splat_int(0), stops & SNL_IS_LEAF)) & going;
        vint triangles_end = is_nested(block)
                                 ? load_ints(state->triangles_end + first)
                                 : splat_int(block->scene->leaves.first_slot[SNL_SPHERE]);
        unsigned triangles = mask_bits(less_ints(slots, triangles_end));
        append(&state->at_node, stops, tags, going & ~leaves);
        append(&state->at_triangles, stops, tags, leaves & triangles);
        if (leaves & ~triangles) {
            append(&state->at_other_leaf, stops, tags, leaves & ~triangles);
        }
        launch(state, launching, tags, ended);
    }
}

SNL_INLINE size_t take_all(flight_list *list) {
    size_t count = list->count;
    list->count = 0;
    return count;
}

/* Visits the longest list, which keeps the loops long. Returns how many flights moved. */
SNL_INLINE size_t advance(snl_block *block, snl_stream *state) {
    size_t at_node = state->at_node.count;
    size_t at_triangles = state->at_triangles.count;
    size_t at_other_leaf = state->at_other_leaf.count;
#if GENERAL
    size_t at_start = state->at_start.count;
    if (at_start > at_node && at_start > at_triangles && at_start >= at_other_leaf) {
        take_off(block, state);
        return take_all(&state->at_start);
    }
#endif
    if (at_other_leaf > at_node && at_other_leaf > at_triangles) {
        visit_other_leaves(block, state);
        return take_all(&state->at_other_leaf);
    }
    if (at_node >= at_triangles) {
        FOR_THIS_ISA(snl_visit_nodes)(block, state);
        return take_all(&state->at_node);
    }
    if (block->any_hit) {
        visit_triangles(block, state, true);
    } else {
        visit_triangles(block, state, false);
    }
    return take_all(&state->at_triangles);
}

SNL_OUT_OF_LINE void trace_stream(snl_block *block) {
    snl_stream state;
    state.addresses = block->scene->addresses;
    state.at_node.count = state.at_triangles.count = state.at_other_leaf.count = 0;
    open_stream(block, &state);
    queue_pending_rays(block, &state);
    state.triangles.count = state.spheres.count = 0;
    size_t moved = state.waiting_count < IN_FLIGHT ? state.waiting_count : IN_FLIGHT;
    for (uint32_t i = 0; i < moved; i++) {
        state.moved.tags[i] = i * STACK_ROOM;
        state.stacks[i * STACK_ROOM] = SNL_ROOT;
        state.entries[i * STACK_ROOM] = -INFINITY;
    }
    while (moved) {
        sort_flights(block, &state, moved);
        fetch_ahead(block);
        moved = advance(block, &state);
    }
    close_stream(block, &state);
}

#endif
