/* The stream kernel's first tier at leaves. Each run of eight lanes serves one flight. */
#ifndef SNELL_ACCEL_BVH_TRACE_STREAM_SIGHT_H
#define SNELL_ACCEL_BVH_TRACE_STREAM_SIGHT_H

#include "accel/bvh/trace/flight.h"
#include "accel/filter_leaf.h"

/* Drops from a flight's stack, from `first` up, whatever starts beyond the ray's best hit. Returns
 * the new tag. */
SNL_INLINE uint32_t prune_stack(snl_stream *state, uint32_t tag, size_t first, float best_t) {
    const size_t top = top_of(tag);
    size_t kept = first;
    do {
        vfloat entries = load(state->entries + first);
        unsigned alive = mask_bits(at_most(entries, splat(best_t))) &
                         (unsigned)((UINT64_C(1) << (top - first)) - 1);
        vint stops = compress(load_ints(state->stacks + first), alive);
        vint starts = compress((vint)entries, alive);
        if (GENERAL) { /* from an inner ray's floor, a vector can reach into the next stack */
            const vmask own = less_ints(lane_numbers(), splat_int((uint32_t)(top - kept)));
            stops = choose_ints(own, stops, load_ints(state->stacks + kept));
            starts = choose_ints(own, starts, (vint)load(state->entries + kept));
        }
        store_ints(state->stacks + kept, stops);
        store(state->entries + kept, (vfloat)starts);
        kept += count_bits(alive);
        first += LANES;
    } while (first < top);
    return tag - (uint32_t)(top - kept);
}

SNL_INLINE sheared_ray sheared_rays_of(const snl_block *block, const snl_stream *state,
                                       const uint32_t rays[RUNS]) {
    sheared_ray sheared;
    for (int axis = 0; axis < 3; axis++) {
        sheared.origin[axis] = splat_eights(state->sheared_origin[axis], rays);
    }
    for (int axis = 0; axis < 2; axis++) {
        sheared.slope[axis] = splat_eights(state->slope[axis], rays);
    }
    sheared.slowness = splat_eights(state->slowness, rays);
#if GENERAL
    sheared.blur = splat_eights(block->blur, rays);
#else
    (void)block;
    sheared.blur = splat(0);
#endif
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
                              bool any_hit, bool nested) {
    snl_leaf leaves[RUNS];
    uint32_t rays[RUNS];
    unsigned filled = 0;
    for (int run = 0; run < RUNS; run++) {
        rays[run] = (uint32_t)ray_of(state->at_triangles.tags[first + run]);
        leaves[run] =
            open_leaf_of_kind(nested ? &scene_at(block, rays[run], true)->leaves : all_leaves,
                              state->at_triangles.stops[first + run], SNL_TRIANGLE);
        filled |= leaf_lanes(leaves[run]) << 8 * run;
    }
    vfloat vertices[3][3];
    for (size_t vertex = 0; vertex < 3; vertex++) {
        load_points(state, leaves, rays, 3 * vertex, vertices[vertex]);
    }
    const sheared_ray sheared = sheared_rays_of(block, state, rays);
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

/* For a leaf that holds no triangles: the lanes whose primitives the ray may hit. */
SNL_INLINE unsigned sight_other_leaf(const snl_block *block, const snl_stream *state, size_t ray,
                                     snl_leaf leaf) {
    uint32_t rays[RUNS];
    for (int run = 0; run < RUNS; run++) {
        rays[run] = (uint32_t)ray;
    }
    const sheared_ray sheared = sheared_rays_of(block, state, rays);
    return filter_other_leaf(leaf, &sheared, state->renamed_axis[2][ray],
                             span_in_block(block, ray));
}

SNL_INLINE void prepare_flights(const snl_block *block, snl_stream *state, size_t first) {
    vfloat origin[3];
    vfloat direction[3];
    load_point(block->origin, first, origin);
    load_point(block->direction, first, direction);
    vmask along_x = equal(vabs(direction[0]), size_of(direction));
    vmask along_y = equal(vabs(direction[1]), size_of(direction));
    vfloat renamed[3];
    vint signs = {0};
    for (unsigned axis = 0; axis < 3; axis++) {
        unsigned x = renamed_axes[0][axis];
        unsigned y = renamed_axes[1][axis];
        store(state->sheared_origin[axis] + first,
              choose(along_x, origin[x], choose(along_y, origin[y], origin[axis])));
        renamed[axis] =
            choose(along_x, direction[x], choose(along_y, direction[y], direction[axis]));
        store_ints(state->renamed_axis[axis] + first,
                   choose_ints(along_x, splat_int(x),
                               choose_ints(along_y, splat_int(y), splat_int(axis))));
        vint backward = (vint)direction[axis] >> 31;
        store_ints(state->near_row[axis] + first, backward & ROW_BYTES);
        signs |= backward & 1 << axis;
    }
    vfloat slowness = 1 / renamed[2];
    store(state->slope[0] + first, renamed[0] * slowness);
    store(state->slope[1] + first, renamed[1] * slowness);
    store(state->slowness + first, slowness);
    store_ints(state->order_shift + first, signs + signs + signs);
}

#endif
