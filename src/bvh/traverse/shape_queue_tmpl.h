/* A batch's step at shapes other than triangles. Molecules and particles have millions of spheres,
 * so in a plain batch the shapes that have a vector test wait in a queue, and go a vector at a
 * time. */
#ifndef SNELL_BVH_TRAVERSE_SHAPE_QUEUE_TMPL_H
#define SNELL_BVH_TRAVERSE_SHAPE_QUEUE_TMPL_H

#include "bvh/traverse/batch_state_tmpl.h"
#include "geometry/shape_doubles_tmpl.h"

/* Pairs of a ray and a shape, all of one kind. */
typedef struct shape_queue {
    _Alignas(64) float numbers[WIDE_SHAPE_NUMBERS][LANES];
    float origin[3][LANES], direction[3][LANES], tmin[LANES];
    uint32_t ray[LANES], leaf[LANES], lane[LANES], id[LANES];
    size_t count;
    snl_shape_kind kind;
} shape_queue;

SNL_INLINE wide_chords intersect_queued_half(const shape_queue *queue, size_t first) {
    vdouble numbers[WIDE_SHAPE_NUMBERS];
    vdouble origin[3];
    vdouble direction[3];
    for (int i = 0; i < WIDE_SHAPE_NUMBERS; i++) {
        numbers[i] = widen(load_half(queue->numbers[i] + first));
    }
    for (int axis = 0; axis < 3; axis++) {
        origin[axis] = widen(load_half(queue->origin[axis] + first));
        direction[axis] = widen(load_half(queue->direction[axis] + first));
    }
    return intersect_wide(queue->kind, numbers, origin, direction);
}

/* The rounded lower or upper bound, by `sign`, on one end of each chord. */
SNL_INLINE vfloat bound_end(const wide_chords halves[2], int end, double sign) {
    return narrow(halves[0].t[end] + sign * halves[0].t_error,
                  halves[1].t[end] + sign * halves[1].t_error);
}

SNL_OUT_OF_LINE void intersect_shape_queue(batch_state *state, shape_queue *queue) {
    const wide_chords halves[2] = {intersect_queued_half(queue, 0),
                                   intersect_queued_half(queue, HALF)};
    const vfloat tmin = load(queue->tmin);
    const vmask exits = less(bound_end(halves, 0, 1), tmin);
    const vfloat low = choose(exits, bound_end(halves, 1, -1), bound_end(halves, 0, -1));
    const vfloat t = choose(exits, bound_end(halves, 1, 1), bound_end(halves, 0, 1)) + 0.0F;
    const vmask meets = narrow_mask(halves[0].hit, halves[1].hit);
    const vmask miss = narrow_mask(halves[0].miss, halves[1].miss) | (meets & less(t, tmin));
    const unsigned left = lanes_below(queue->count) & ~mask_bits(miss);
    const unsigned hit = left & mask_bits(meets & equal(low, t));
    unsigned undecided = left & ~hit;
    for (unsigned lanes = hit; lanes;) {
        const unsigned i = take_bit(&lanes);
        const size_t ray = queue->ray[i];
        /* take_hit without a branch. A tie is left to the scalar code. */
        const bool wins = t[i] < state->t[ray];
        const float limits[2] = {state->t[ray], state->policy == SNL_END_RAY ? -INFINITY : t[i]};
        snl_hit loser;
        snl_hit *const places[2] = {&loser, &state->best[ray]};
        undecided |= (unsigned)(t[i] == state->t[ray]) << i;
        *places[wins] = (snl_hit){t[i], 0, 0, queue->id[i], SNELL_NONE};
        state->t[ray] = limits[wins];
        state->found[ray] |= wins;
    }
    while (SNL_RARELY(undecided)) {
        const unsigned i = take_bit(&undecided);
        const snl_hit_state hits = state_of_ray(state, queue->ray[i]);
        snl_intersect_leaf(state->batch, queue->ray[i], SNELL_NONE, queue->leaf[i],
                           1U << queue->lane[i], &hits);
    }
    queue->count = 0;
}

/* The places that stay unused need harmless numbers. */
SNL_INLINE void open_shape_queue(shape_queue *queue) {
    for (int axis = 0; axis < 3; axis++) {
        store(queue->origin[axis], splat(1));
        store(queue->direction[axis], splat(1));
    }
    for (int i = 0; i < WIDE_SHAPE_NUMBERS; i++) {
        store(queue->numbers[i], splat(1));
    }
    store(queue->tmin, splat(1));
    queue->count = 0;
    queue->kind = SNL_SHAPE_KINDS;
}

SNL_INLINE void flush_shape_queue(batch_state *state, shape_queue *queue) {
    if (queue->count > 0) {
        intersect_shape_queue(state, queue);
    }
}

/* For those lanes of a leaf, in the part of `instance`, whose bounding volumes the ray may hit. */
SNL_INLINE void intersect_or_queue(batch_state *state, size_t ray, uint32_t instance,
                                   snl_reference reference, snl_leaf leaf, unsigned lanes,
                                   shape_queue *queue) {
    const snl_batch *batch = state->batch;
    if (!has_wide_test(leaf.kind) || !state->is_plain || instance != SNELL_NONE ||
        state->policy == SNL_COUNT_HIT || !is_unconditional(batch)) {
        const snl_hit_state hits = state_of_ray(state, ray);
        snl_intersect_leaf(batch, ray, instance, reference, lanes, &hits);
        return;
    }
    if (leaf.kind != queue->kind) {
        flush_shape_queue(state, queue);
        queue->kind = leaf.kind;
    }
    while (lanes) {
        const unsigned lane = take_bit(&lanes);
        const size_t place = queue->count++;
        for (size_t axis = 0; axis < 3; axis++) {
            queue->origin[axis][place] = state->rays.origin[axis][ray];
            queue->direction[axis][place] = state->rays.direction[axis][ray];
        }
        for (size_t i = 0; i < WIDE_SHAPE_NUMBERS; i++) {
            queue->numbers[i][place] = leaf_row(leaf, i)[lane];
        }
        queue->ray[place] = (uint32_t)ray;
        queue->leaf[place] = reference;
        queue->lane[place] = lane;
        queue->id[place] = leaf_id(leaf, lane);
        queue->tmin[place] = state->tmin[ray];
        if (queue->count == LANES) {
            intersect_shape_queue(state, queue);
        }
    }
}

#endif
