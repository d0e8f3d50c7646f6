/* A batch's step at shapes other than triangles. Molecules and particles have millions of spheres,
 * so in a plain batch a ray meets a whole leaf at once if its kind has a test for vectors. */
#ifndef SNELL_BVH_TRAVERSE_BATCH_SHAPES_TMPL_H
#define SNELL_BVH_TRAVERSE_BATCH_SHAPES_TMPL_H

#include "bvh/traverse/batch_state_tmpl.h"
#include "geometry/shape_doubles_tmpl.h"

/* For a vector of a leaf's shapes, from `first` on. */
SNL_INLINE wide_chords intersect_leaf_half(const ray_columns *rays, size_t ray, snl_leaf leaf,
                                           size_t first) {
    vdouble numbers[WIDE_SHAPE_NUMBERS];
    vdouble origin[3];
    vdouble direction[3];
    for (size_t i = 0; i < WIDE_SHAPE_NUMBERS; i++) {
        numbers[i] = widen(load_half(leaf_row(leaf, i) + first));
    }
    for (int axis = 0; axis < 3; axis++) {
        origin[axis] = widen(splat_half(rays->origin[axis][ray]));
        direction[axis] = widen(splat_half(rays->direction[axis][ray]));
    }
    return intersect_wide(leaf.kind, numbers, origin, direction);
}

/* The rounded lower or upper bound, by `sign`, on one end of each chord. */
SNL_INLINE vfloat bound_end(const wide_chords halves[2], int end, double sign) {
    return narrow(halves[0].t[end] + sign * halves[0].t_error,
                  halves[1].t[end] + sign * halves[1].t_error);
}

/* Takes the leaf's nearest hit as take_hit would, but without a branch. False if anything is in
 * doubt or tied, and the scalar code must decide. */
SNL_INLINE bool take_nearest_in_leaf(batch_state *state, size_t ray, snl_leaf leaf,
                                     unsigned lanes) {
    wide_chords halves[2];
    halves[0] = intersect_leaf_half(&state->rays, ray, leaf, 0);
    halves[1] = RUNS == 1 ? intersect_leaf_half(&state->rays, ray, leaf, HALF) : halves[0];
    const vfloat tmin = splat(state->tmin[ray]);
    const vmask exits = less(bound_end(halves, 0, 1), tmin);
    const vfloat low = choose(exits, bound_end(halves, 1, -1), bound_end(halves, 0, -1));
    const vfloat high = choose(exits, bound_end(halves, 1, 1), bound_end(halves, 0, 1));
    const vmask meets = narrow_mask(halves[0].hit, halves[1].hit);
    const vmask miss = narrow_mask(halves[0].miss, halves[1].miss) | (meets & less(high, tmin));
    const unsigned left = lanes & ~mask_bits(miss);
    const float t = 0.0F - largest_lane(choose(mask_of_bits(left), -high, splat(-INFINITY)));
    const unsigned nearest = left & mask_bits(equal(high, splat(t)));
    const bool wins = t < state->t[ray];
    if (SNL_RARELY((left & ~mask_bits(meets & equal(low, high))) | (nearest & (nearest - 1)) |
                   (t == state->t[ray]))) {
        return false;
    }
    const float limits[2] = {state->t[ray], state->policy == SNL_END_RAY ? -INFINITY : t};
    snl_hit loser;
    snl_hit *const places[2] = {&loser, &state->best[ray]};
    *places[wins] =
        (snl_hit){t, 0, 0, leaf_id(leaf, first_bit(nearest | 1U << (leaf.count - 1))), SNELL_NONE};
    state->t[ray] = limits[wins];
    state->found[ray] |= wins;
    return true;
}

/* For those lanes of a leaf, in the part of `instance`, whose bounding volumes the ray may hit. */
SNL_INLINE void intersect_shapes(batch_state *state, size_t ray, uint32_t instance,
                                 snl_reference reference, snl_leaf leaf, unsigned lanes) {
    if (!has_wide_test(leaf.kind) || !state->is_plain || instance != SNELL_NONE ||
        state->policy == SNL_COUNT_HIT || !is_unconditional(state->batch) ||
        !take_nearest_in_leaf(state, ray, leaf, lanes)) {
        const snl_hit_state hits = state_of_ray(state, ray);
        snl_intersect_leaf(state->batch, ray, instance, reference, lanes, &hits);
    }
}

#endif
