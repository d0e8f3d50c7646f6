/* The stream kernel's visits to leaves. Each run of eight lanes serves one flight. */
#ifndef SNELL_ACCEL_BVH_TRACE_STREAM_LEAVES_H
#define SNELL_ACCEL_BVH_TRACE_STREAM_LEAVES_H

#include "accel/bvh/trace/filter_leaf.h"
#include "accel/bvh/trace/flight.h"

/* Drops from a flight's stack whatever starts beyond the ray's best hit. Returns the new tag. */
SNL_INLINE uint32_t prune_stack(snl_stream *state, uint32_t tag, float best_t) {
    const size_t top = top_of(tag);
    size_t first = top & ~(size_t)(STACK_ROOM - 1);
    size_t kept = first;
    do {
        vfloat entries = load(state->entries + first);
        unsigned alive = mask_bits(at_most(entries, splat(best_t))) &
                         (unsigned)((UINT64_C(1) << (top - first)) - 1);
        store_ints(state->stacks + kept, compress(load_ints(state->stacks + first), alive));
        store(state->entries + kept, (vfloat)compress((vint)entries, alive));
        kept += count_bits(alive);
        first += LANES;
    } while (first < top);
    return tag - (uint32_t)(top - kept);
}

SNL_INLINE void move_on_after_test(const snl_block *block, snl_stream *state, size_t index,
                                   uint32_t tag, bool any_hit) {
    if (!any_hit) {
        tag = prune_stack(state, tag, block->t[ray_of(tag)]);
    } else if (block->id[ray_of(tag)] != SNELL_NONE) {
        tag = with_empty_stack(tag);
    }
    move_on(state, index, tag);
}

SNL_INLINE sheared_ray sheared_rays_of(const snl_stream *state, const uint32_t rays[RUNS]) {
    sheared_ray sheared;
    for (int axis = 0; axis < 3; axis++) {
        sheared.origin[axis] = splat_eights(state->sheared_origin[axis], rays);
    }
    for (int axis = 0; axis < 2; axis++) {
        sheared.slope[axis] = splat_eights(state->slope[axis], rays);
    }
    sheared.slowness = splat_eights(state->slowness, rays);
    return sheared;
}

/* The points that start at one row of each leaf, their axes renamed for its ray. */
SNL_INLINE void load_points(const snl_stream *state, const snl_leaf leaves[RUNS],
                            const uint32_t rays[RUNS], size_t first_row, vfloat points[3]) {
    for (int axis = 0; axis < 3; axis++) {
        const float *rows[RUNS];
        for (int run = 0; run < RUNS; run++) {
            const float *row = leaf_row(leaves[run], state->renamed_axis[axis][rays[run]]);
            SNL_OPAQUE(row);
            rows[run] = row + first_row * leaves[run].count;
        }
        points[axis] = load_eights(rows);
    }
}

/* The last flight fills the last vector. */
SNL_INLINE void pad_list(flight_list *list) {
    list->stops[list->count] = list->stops[list->count - 1];
    list->tags[list->count] = list->tags[list->count - 1];
}

/* The prospects of every flight in a list. */
typedef struct findings {
    _Alignas(64) float low[LIST_ROOM][SNL_LEAF_SIZE];
    float high[LIST_ROOM][SNL_LEAF_SIZE];
    uint8_t possible[LIST_ROOM], inside[LIST_ROOM], sure[LIST_ROOM];
} findings;

SNL_INLINE void store_runs(uint8_t *target, unsigned lanes) {
    for (int run = 0; run < RUNS; run++) {
        target[run] = (uint8_t)(lanes >> 8 * run);
    }
}

SNL_INLINE void sight_flights(const snl_block *block, const snl_stream *state,
                              const snl_leaves *all_leaves, size_t first, findings *found,
                              bool any_hit) {
    snl_leaf leaves[RUNS];
    uint32_t rays[RUNS];
    unsigned filled = 0;
    for (int run = 0; run < RUNS; run++) {
        leaves[run] =
            open_leaf_of_kind(all_leaves, state->at_triangles.stops[first + run], SNL_TRIANGLE);
        rays[run] = (uint32_t)ray_of(state->at_triangles.tags[first + run]);
        filled |= leaf_lanes(leaves[run]) << 8 * run;
    }
    vfloat vertices[3][3];
    for (size_t vertex = 0; vertex < 3; vertex++) {
        load_points(state, leaves, rays, 3 * vertex, vertices[vertex]);
    }
    const sheared_ray sheared = sheared_rays_of(state, rays);
    const sighting seen = sight_triangles(&sheared, vertices);
    prospects judged = judge_sighting(&sheared, &seen, splat_eights(block->tmin, rays),
                                      splat_eights(block->t, rays));
    store_runs(found->possible + first, mask_bits(judged.possible) & filled);
    store_runs(found->inside + first, mask_bits(judged.inside));
    store_runs(found->sure + first, mask_bits(judged.sure) & filled);
    if (!any_hit) {
        store(found->low[first], judged.t.low);
        store(found->high[first], judged.t.high);
    }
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
        sight_flights(block, state, &leaves, first, &found, any_hit);
    }
    uint8_t hopeful[LIST_ROOM];
    size_t hopeful_count = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t tag = list->tags[i];
        bool blocked = any_hit && found.sure[i];
        if (any_hit) {
            block->id[blocked ? ray_of(tag) : NO_RAY] = SNL_FIRST_ID;
        }
        move_on(state, i, blocked ? with_empty_stack(tag) : tag);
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
        uint32_t rays[RUNS];
        for (int run = 0; run < RUNS; run++) {
            rays[run] = (uint32_t)ray_of(list->tags[i]);
        }
        const sheared_ray sheared = sheared_rays_of(state, rays);
        possible[i] = (uint8_t)filter_other_leaf(open_leaf(&block->scene->leaves, list->stops[i]),
                                                 &sheared, state->renamed_axis[2][rays[0]],
                                                 span_in_block(block, rays[0]));
        move_on(state, i, list->tags[i]);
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

#endif
