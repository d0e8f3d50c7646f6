/* Takes the hits of a vector of a packet's rays on one triangle. */
#ifndef SNELL_BVH_TRAVERSE_PACKET_HITS_TMPL_H
#define SNELL_BVH_TRAVERSE_PACKET_HITS_TMPL_H

#include "bvh/traverse/batch_hits_tmpl.h"

/* Counts a vector of rays' sure crossings of one triangle. */
SNL_INLINE void count_vector(batch_state *state, size_t first, uint32_t instance, uint32_t id,
                             unsigned sure, vmask front) {
    const snl_batch *batch = state->batch;
    if (lists_crossings(batch->mode)) {
        while (sure) {
            const unsigned lane = take_bit(&sure);
            const snell_side side = mask_bits(front) >> lane & 1 ? SNELL_FRONT : SNELL_BACK;
            snl_count_crossing(batch, first + lane, instance, id, &(snl_intersection){.side = side},
                               1, &state->found[first + lane]);
        }
        return;
    }
    if (batch->crossings && sure) {
        const unsigned shift = first % GROUP_RAYS;
        sure = new_crossings(batch->crossings, first / GROUP_RAYS, instance, id, sure << shift) >>
               shift;
    }
    const vint values =
        choose_ints(front, splat_int((uint32_t)crossing_value(batch->mode, SNELL_FRONT)),
                    splat_int((uint32_t)crossing_value(batch->mode, SNELL_BACK)));
    uint32_t *counts = (uint32_t *)state->found + first;
    store_ints(counts, load_ints(counts) + (values & -(splat_int(sure) >> lane_numbers() & 1)));
}

/* take_candidates for a vector of rays and one triangle, where every sure hit counts. Returns the
 * lanes that are left undecided. */
SNL_INLINE vmask take_vector(batch_state *state, const ray_columns *rays, size_t first,
                             snl_reference reference, unsigned lane,
                             const filtered_triangles *found, vmask front, snl_policy policy) {
    const uint32_t instance = rays->instance;
    const uint32_t id =
        leaf_id(open_leaf_of_kind(&rays->scene->leaves, reference, SNL_TRIANGLE), lane);
    if (policy == SNL_END_RAY) {
        store_where(state->t + first, found->sure, splat(-INFINITY));
        store_where(state->found + first, found->sure, (vfloat)splat_int(1));
    } else if (policy == SNL_COUNT_HIT) {
        count_vector(state, first, instance, id, mask_bits(found->sure), front);
    } else {
        const vint slot = splat_int(pack_slot(instance, lane));
        vmask is_deferred = equal(load((float *)state->id + first), (vfloat)splat_int(id));
        if (!state->is_plain) {
            is_deferred &=
                less_ints((load_ints(state->slot + first) ^ slot) >> 3 & INT32_MAX, splat_int(1));
        }
        const vmask nearest = found->sure & less(found->t.high, load(state->low + first));
        store_where(state->t + first, nearest, found->t.high);
        store_where(state->low + first, nearest, found->t.low);
        store_where(state->leaf + first, nearest, (vfloat)splat_int(reference));
        store_where(state->slot + first, nearest, (vfloat)slot);
        store_where(state->id + first, nearest, (vfloat)splat_int(id));
        return found->possible & ~(nearest | is_deferred);
    }
    return found->possible & ~found->sure;
}

/* Intersects some of a vector of rays with one triangle of `rays->scene`, and takes the hits.
 * Returns the lanes that the vector test leaves undecided. */
SNL_INLINE unsigned intersect_together(batch_state *state, const ray_columns *rays, size_t first,
                                       unsigned lanes, snl_reference leaf, unsigned triangle) {
    const snl_batch *batch = state->batch;
    const uint32_t instance = rays->instance;
    const uint32_t id =
        leaf_id(open_leaf_of_kind(&rays->scene->leaves, leaf, SNL_TRIANGLE), triangle);
    _Alignas(64) uint32_t names[3][LANES];
    store_ints(names[0], splat_int(leaf));
    store_ints(names[1], splat_int(pack_slot(instance, triangle)));
    store_ints(names[2], splat_int(id));
    vector_hits found;
    intersect_vector(state, first, (triangle_lanes){names[0], names[1], names[2], lanes}, &found);
    const triangle_hits hits = found.hits;

    /* A hit that surely wins needs only the rules' consent, and is then taken as a sure one. */
    const vfloat t = load(state->t + first);
    const vfloat limit = state->policy == SNL_SHORTEN_RAY ? vmin(t, load(state->low + first)) : t;
    const unsigned winning =
        state->policy == SNL_COUNT_HIT
            ? 0
            : mask_bits(less(load(state->tmin + first), hits.t) & less(hits.t, limit));
    const snell_id name = public_id(batch->scene, instance, id);
    unsigned accepted = 0;
    for (unsigned proved = mask_bits(hits.hit & at_most(hits.t, t)) & lanes; proved;) {
        const unsigned lane = take_bit(&proved);
        const snl_intersection hit = hit_in_lane(batch, &found, lane, instance);
        if (winning >> lane & 1) {
            accepted |= (unsigned)(!batch->rules || accept_hit(batch, first + lane, name, &hit))
                        << lane;
        } else {
            take_line_hit(batch, first + lane, instance, id, &hit,
                          state_of_ray(state, first + lane));
        }
    }
    if (accepted) {
        const vmask sure = less_ints(splat_int(0), splat_int(accepted) >> lane_numbers() & 1);
        take_vector(state, rays, first, leaf, triangle,
                    &(filtered_triangles){{hits.t, hits.t}, sure, sure}, found.front,
                    state->policy == SNL_END_RAY ? SNL_END_RAY : SNL_SHORTEN_RAY);
    }
    return lanes & ~mask_bits(hits.hit | hits.miss);
}

/* For the rays that the filter left undecided, or whose hits the rules must see. */
SNL_OUT_OF_LINE void intersect_rays(batch_state *state, const ray_columns *rays, size_t first,
                                    unsigned lanes, snl_reference leaf, unsigned triangle) {
    state->undecided += count_bits(lanes);
    if ((lanes & (lanes - 1)) && state->batch->mode < SNL_COUNT_AROUND) {
        lanes = intersect_together(state, rays, first, lanes, leaf, triangle);
    }
    while (lanes) {
        const size_t ray = first + take_bit(&lanes);
        const snl_hit_state one = state_of_ray(state, ray);
        intersect_triangles(state->batch, ray, rays->instance, leaf, 1U << triangle, &one);
    }
}

#endif
