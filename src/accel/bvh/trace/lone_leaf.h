/* One ray of a plain query at a leaf. Eight lanes. */
#ifndef SNELL_ACCEL_BVH_TRACE_LONE_LEAF_H
#define SNELL_ACCEL_BVH_TRACE_LONE_LEAF_H

#include "accel/bvh/trace/lone_ray.h"
#include "shape/lone_triangle.h"

/* A sure hit whose exact t is not worked out unless it is still in the lead at the end. */
typedef struct lone_leader {
    snl_reference leaf;
    unsigned lane;
    float low; /* of its t; infinite if there is no leader */
} lone_leader;

SNL_OUT_OF_LINE bool search_slowly(const snell_scene *scene, snl_reference reference, unsigned lane,
                                   const snell_ray *ray, snl_best *best, snl_tally *tally) {
    return search_leaf(open_leaf(&scene->leaves, reference), 1U << lane, ray, best, tally);
}

/* Like search_leaf for one triangle, but quicker. */
SNL_INLINE bool search_triangle(const snell_scene *scene, snl_reference reference, unsigned lane,
                                const snell_ray *ray, snl_best *best, snl_tally *tally) {
    const snl_leaf leaf = open_leaf_of_kind(&scene->leaves, reference, SNL_TRIANGLE);
    snl_best found = {.id = leaf_id(leaf, lane)};
    if (SNL_RARELY(!prove_contact(leaf.rows + lane, leaf.count, ray, &found.contact))) {
        return search_slowly(scene, reference, lane, ray, best, tally);
    }
    tally->double_tests++;
    if (SNL_RARELY(found.contact.t < span_of_ray(ray).min ||
                   !wins(found.contact.t, found.id, best->contact.t, best->id))) {
        return false;
    }
    *best = found;
    return true;
}

/* `lanes` is not empty. */
SNL_OUT_OF_LINE bool search_triangles(const snell_scene *scene, snl_reference reference,
                                      unsigned lanes, const snell_ray *ray, snl_best *best,
                                      snl_tally *tally) {
    bool improved = false;
    do {
        improved |= search_triangle(scene, reference, take_bit(&lanes), ray, best, tally);
    } while (lanes);
    return improved;
}

SNL_OUT_OF_LINE bool search_other_leaf(const snell_scene *scene, snl_reference reference,
                                       const lone_ray *lone, const snell_ray *ray, snl_best *best,
                                       snl_tally *tally) {
    snl_leaf leaf = open_leaf(&scene->leaves, reference);
    const snl_span span = {span_of_ray(ray).min, best->contact.t};
    return search_leaf(leaf, filter_other_leaf(leaf, &lone->sheared, lone->depth_axis, span), ray,
                       best, tally);
}

/* A sure hit shortens the ray to the far end of its range. Returns whether an occlusion query has
 * its answer. */
SNL_INLINE bool visit_lone_leaf(const snell_scene *scene, snl_reference reference,
                                const lone_ray *lone, const snell_ray *ray, bool any_hit,
                                lone_leader *leader, snl_best *best, snl_tally *tally) {
    if (!holds_triangles(&scene->leaves, reference)) {
        return search_other_leaf(scene, reference, lone, ray, best, tally) && any_hit;
    }
    snl_leaf leaf = open_leaf_of_kind(&scene->leaves, reference, SNL_TRIANGLE);
    sighting seen = sight_leaf(leaf, &lone->sheared, lone->depth_axis);
    prospects found =
        judge_sighting(&lone->sheared, &seen, splat(span_of_ray(ray).min), splat(best->contact.t));
    unsigned possible = mask_bits(found.possible) & leaf_lanes(leaf);
    if (!possible) {
        return false;
    }
    if (any_hit && (possible & mask_bits(found.sure))) {
        best->id = SNL_FIRST_ID;
        return true;
    }
    if (any_hit) {
        return search_triangles(scene, reference, possible, ray, best, tally);
    }
    do {
        unsigned lane = take_bit(&possible);
        float high = found.t.high[lane];
        if ((mask_bits(found.sure) >> lane & 1) && high < best->contact.t && high < leader->low) {
            *leader = (lone_leader){reference, lane, found.t.low[lane]};
            *best = (snl_best){{high, 0, 0}, SNELL_NONE};
        } else if (!(best->contact.t < found.t.low[lane])) {
            search_triangles(scene, reference, 1U << lane, ray, best, tally);
        }
    } while (possible);
    return false;
}

#endif
