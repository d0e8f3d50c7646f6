/* A batch's step at shapes other than triangles. Molecules and particles have millions of spheres,
 * so in a plain batch those wait in a queue, and are intersected a vector at a time. */
#ifndef SNELL_BVH_TRAVERSE_SPHERE_QUEUE_TMPL_H
#define SNELL_BVH_TRAVERSE_SPHERE_QUEUE_TMPL_H

#include "bvh/traverse/batch_state_tmpl.h"
#include "geometry/sphere_formula_tmpl.h"
#include "simd/doubles.h"

/* Pairs of a ray and a sphere. */
typedef struct sphere_queue {
    _Alignas(64) float spheres[4][LANES];
    float origin[3][LANES], direction[3][LANES], tmin[LANES];
    uint32_t ray[LANES], leaf[LANES], lane[LANES], id[LANES];
    size_t count;
} sphere_queue;

/* Both ends of each chord, and which lines surely miss. Those that may be tangents have neither. */
typedef struct half_chords {
    vdouble entry, exit;
    half_mask hit, miss;
} half_chords;

/* This has the bits of geometry/sphere.c, whose scaling floats never need. */
SNL_INLINE half_chords intersect_queued_half(const sphere_queue *queue, size_t first) {
    vdouble center[3];
    vdouble origin[3];
    vdouble direction[3];
    vdouble from_center[3];
    for (int axis = 0; axis < 3; axis++) {
        center[axis] = widen(load_half(queue->spheres[axis] + first));
        origin[axis] = widen(load_half(queue->origin[axis] + first));
        direction[axis] = widen(load_half(queue->direction[axis] + first));
        from_center[axis] = origin[axis] - center[axis];
    }
    const vdouble radius = widen(load_half(queue->spheres[3] + first));
    const sphere_terms terms = solve_sphere(center, radius, origin, direction);
    const vdouble error = SPHERE_TANGENT_ERROR * radius * (real_max_norm(from_center) + radius);
    const vdouble half_length = sqrt_double(vabs_double(terms.half_length_squared));
    return (half_chords){terms.middle - half_length, terms.middle + half_length,
                         less_double(error, terms.discriminant),
                         less_double(terms.discriminant, -error)};
}

SNL_OUT_OF_LINE void intersect_sphere_queue(batch_state *state, sphere_queue *queue) {
    const half_chords halves[2] = {intersect_queued_half(queue, 0),
                                   intersect_queued_half(queue, HALF)};
    const vfloat ends[2] = {narrow(halves[0].entry, halves[1].entry) + 0.0F,
                            narrow(halves[0].exit, halves[1].exit) + 0.0F};
    const vfloat tmin = load(queue->tmin);
    const vfloat t = choose(less(ends[0], tmin), ends[1], ends[0]);
    const unsigned queued = lanes_below(queue->count);
    const unsigned hit = mask_bits(narrow_mask(halves[0].hit, halves[1].hit));
    unsigned undecided = queued & ~hit & ~mask_bits(narrow_mask(halves[0].miss, halves[1].miss));
    for (unsigned lanes = queued & hit & mask_bits(at_most(tmin, t)); lanes;) {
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
SNL_INLINE void open_sphere_queue(sphere_queue *queue) {
    for (int axis = 0; axis < 3; axis++) {
        store(queue->spheres[axis], splat(1));
        store(queue->origin[axis], splat(1));
        store(queue->direction[axis], splat(1));
    }
    store(queue->spheres[3], splat(1));
    store(queue->tmin, splat(1));
    queue->count = 0;
}

SNL_INLINE void flush_sphere_queue(batch_state *state, sphere_queue *queue) {
    if (queue->count > 0) {
        intersect_sphere_queue(state, queue);
    }
}

/* For those lanes of a leaf, in the part of `instance`, whose bounding volumes the ray may hit. */
SNL_INLINE void intersect_or_queue(batch_state *state, size_t ray, uint32_t instance,
                                   snl_reference reference, snl_leaf leaf, unsigned lanes,
                                   sphere_queue *queue) {
    const snl_batch *batch = state->batch;
    if (leaf.kind != SNL_SPHERE || !state->is_plain || instance != SNELL_NONE ||
        state->policy == SNL_COUNT_HIT || !is_unconditional(batch)) {
        const snl_hit_state hits = state_of_ray(state, ray);
        snl_intersect_leaf(batch, ray, instance, reference, lanes, &hits);
        return;
    }
    while (lanes) {
        const unsigned lane = take_bit(&lanes);
        const size_t place = queue->count++;
        for (size_t axis = 0; axis < 3; axis++) {
            queue->spheres[axis][place] = leaf_row(leaf, axis)[lane];
            queue->origin[axis][place] = state->rays.origin[axis][ray];
            queue->direction[axis][place] = state->rays.direction[axis][ray];
        }
        queue->spheres[3][place] = leaf_row(leaf, 3)[lane];
        queue->ray[place] = (uint32_t)ray;
        queue->leaf[place] = reference;
        queue->lane[place] = lane;
        queue->id[place] = leaf_id(leaf, lane);
        queue->tmin[place] = state->tmin[ray];
        if (queue->count == LANES) {
            intersect_sphere_queue(state, queue);
        }
    }
}

#endif
