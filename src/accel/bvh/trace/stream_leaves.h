/* The stream kernel's visits to leaves, for plain queries. */
#ifndef SNELL_ACCEL_BVH_TRACE_STREAM_LEAVES_H
#define SNELL_ACCEL_BVH_TRACE_STREAM_LEAVES_H

#include "accel/bvh/kernels.h"
#include "accel/bvh/trace/settle.h"
#include "accel/bvh/trace/stream_sight.h"

SNL_INLINE void move_on_after_test(const snl_block *block, snl_stream *state, size_t index,
                                   uint32_t tag, bool any_hit) {
    if (!any_hit) {
        tag =
            prune_stack(state, tag, top_of(tag) & ~(size_t)(STACK_ROOM - 1), block->t[ray_of(tag)]);
    } else if (block->id[ray_of(tag)] != SNELL_NONE) {
        tag = with_empty_stack(tag);
    }
    move_on(block, state, index, tag, false);
}

/* A doubt about an edge is settled at once, since a hit would shorten the ray. */
SNL_OUT_OF_LINE void follow_doubts(snl_block *block, snl_stream *state, size_t ray,
                                   snl_reference stop, unsigned lanes, unsigned inside) {
    snl_leaf leaf = open_leaf_of_kind(&block->scene->leaves, stop, SNL_TRIANGLE);
    if (lanes & ~inside) {
        search_leaf_in_block(block, ray, leaf, lanes);
    } else {
        add_candidates(block, &state->triangles, (uint32_t)ray, leaf, lanes);
    }
}

SNL_INLINE void follow_prospects(snl_block *block, snl_stream *state, const findings *found,
                                 size_t index) {
    const size_t ray = ray_of(state->at_triangles.tags[index]);
    const snl_reference stop = state->at_triangles.stops[index];
    unsigned lanes = found->possible[index];
    do {
        unsigned lane = take_bit(&lanes);
        float high = found->high[index][lane];
        if ((found->sure[index] >> lane & 1) && high < block->t[ray] &&
            high < block->leader_low[ray]) {
            block->leader_leaf[ray] = stop;
            block->leader_lane[ray] = lane;
            block->leader_low[ray] = found->low[index][lane];
            block->t[ray] = high;
            block->id[ray] = SNELL_NONE;
        } else if (!(block->t[ray] < found->low[index][lane])) {
            follow_doubts(block, state, ray, stop, 1U << lane, found->inside[index]);
        }
    } while (lanes);
}

SNL_INLINE void visit_triangles(snl_block *block, snl_stream *state, bool any_hit) {
    flight_list *list = &state->at_triangles;
    const snl_leaves leaves = block->scene->leaves;
    const size_t count = list->count;
    pad_list(list);
    findings found;
    for (size_t first = 0; first < count; first += RUNS) {
        sight_flights(block, state, &leaves, first, &found, any_hit, false);
    }
    uint8_t hopeful[LIST_ROOM];
    size_t hopeful_count = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t tag = list->tags[i];
        bool blocked = any_hit && found.sure[i];
        if (any_hit) {
            block->id[blocked ? ray_of(tag) : NO_RAY] = SNL_FIRST_ID;
        }
        move_on(block, state, i, blocked ? with_empty_stack(tag) : tag, false);
        hopeful[hopeful_count] = (uint8_t)i;
        hopeful_count += (found.possible[i] != 0) & !blocked;
    }
    for (size_t h = 0; h < hopeful_count; h++) {
        size_t i = hopeful[h];
        if (any_hit) {
            follow_doubts(block, state, ray_of(list->tags[i]), list->stops[i], found.possible[i],
                          found.inside[i]);
        } else {
            follow_prospects(block, state, &found, i);
        }
        move_on_after_test(block, state, i, list->tags[i], any_hit);
    }
}

SNL_OUT_OF_LINE void visit_other_leaves(snl_block *block, snl_stream *state) {
    const flight_list *list = &state->at_other_leaf;
    uint8_t possible[LIST_ROOM];
    uint8_t hopeful[LIST_ROOM];
    size_t hopeful_count = 0;
    for (size_t i = 0; i < list->count; i++) {
        possible[i] = (uint8_t)sight_other_leaf(block, state, ray_of(list->tags[i]),
                                                open_leaf(&block->scene->leaves, list->stops[i]));
        move_on(block, state, i, list->tags[i], false);
        hopeful[hopeful_count] = (uint8_t)i;
        hopeful_count += possible[i] != 0;
    }
    for (size_t h = 0; h < hopeful_count; h++) {
        size_t i = hopeful[h];
        add_other_candidates(block, &state->spheres, (uint32_t)ray_of(list->tags[i]),
                             open_leaf(&block->scene->leaves, list->stops[i]), possible[i]);
    }
    settle_candidates(block, &state->spheres, SNL_SPHERE);
    for (size_t h = 0; h < hopeful_count; h++) {
        size_t i = hopeful[h];
        move_on_after_test(block, state, i, list->tags[i], block->any_hit);
    }
}

SNL_OUT_OF_LINE void finish_alone(snl_block *block, snl_stream *state, size_t first,
                                  unsigned lanes) {
    while (lanes) {
        size_t ray = ray_of(state->moved.tags[first + take_bit(&lanes)]);
        snl_best best =
            FOR_THIS_ISA(snl_search_alone)(block->scene, &block->rays[ray], block->tally);
        if (best.id != SNELL_NONE) {
            set_best_in_block(block, ray, best);
        }
    }
}

SNL_INLINE void open_stream(snl_block *block, snl_stream *state) {
    (void)state;
    for (size_t first = 0; first < block->count; first += LANES) {
        store(block->leader_low + first, splat(INFINITY));
    }
}

SNL_INLINE void close_stream(snl_block *block, snl_stream *state) {
    settle_candidates(block, &state->triangles, SNL_TRIANGLE);
    settle_leaders(block);
}

#endif
