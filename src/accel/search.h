/* How the hits of a plain query compete: floats on floats, with no instances and no rules. */
#ifndef SNELL_ACCEL_SEARCH_H
#define SNELL_ACCEL_SEARCH_H

#include "accel/scene.h"

/* The best hit so far. Before there is one, t is the ray's limit and id is SNELL_NONE, which loses
 * every tie. */
typedef struct snl_best {
    snl_contact contact;
    uint32_t id;
} snl_best;

SNL_INLINE snl_best nothing_yet(const snell_ray *ray) {
    return (snl_best){{span_of_ray(ray).max, 0, 0}, SNELL_NONE};
}

SNL_INLINE bool wins(float t, uint32_t id, float best_t, uint32_t best_id) {
    return (t < best_t) | ((t == best_t) & (id < best_id));
}

/* Tests a good ray against some of a leaf's primitives. True if one became the best. */
static inline bool search_leaf(snl_leaf leaf, unsigned lanes, const snell_ray *ray, snl_best *best,
                               snl_tally *tally) {
    bool improved = false;
    while (lanes) {
        unsigned lane = take_bit(&lanes);
        snl_shape shape;
        snl_meeting met[2];
        read_leaf(leaf, lane, &shape);
        tally->double_tests++;
        const snl_aim aim = aim_of_ray(ray, (snl_span){span_of_ray(ray).min, best->contact.t});
        if (meet_shape(&shape, &aim, met, &tally->exact_tests) &&
            wins((float)met->t, leaf_id(leaf, lane), best->contact.t, best->id)) {
            *best = (snl_best){{(float)met->t, met->u, met->v}, leaf_id(leaf, lane)};
            improved = true;
        }
    }
    return improved;
}

SNL_INLINE snell_hit hit_of(const snl_id_map *ids, snl_best best) {
    if (best.id == SNELL_NONE) {
        return (snell_hit){INFINITY, 0, 0, SNELL_NONE, SNELL_NONE, SNELL_NONE};
    }
    uint32_t geometry = geometry_of(ids, best.id);
    return (snell_hit){best.contact.t, best.contact.u,
                       best.contact.v, best.id - ids->first[geometry],
                       geometry,       SNELL_NONE};
}

#endif
