/* The search for the surface that is nearest to a point. Boxes give lower bounds, in floats, and
 * each primitive that they let through is measured in doubles, in the outer scene's space. */
#ifndef SNELL_ACCEL_PROBE_H
#define SNELL_ACCEL_PROBE_H

#include "accel/instance.h"

typedef struct snl_closest {
    double squared_distance;
    uint64_t rank; /* as tie_rank gives */
    double u, v;
} snl_closest;

typedef struct snl_probe {
    /* A box around the point, in the space of `scene` and about its anchor. */
    snl_bounds around;
    quad weights;  /* as in snl_instance */
    float reach;   /* no box whose squared gap is larger can hold a winner */
    double margin; /* how much less than the true distance a measured one may be */
    const snell_scene *scene, *outer;
    const snl_instance *placed; /* of which `scene` is the part, or NULL */
    uint32_t instance;
    double point[3];
    snl_closest *best;
    const snell_query *rules; /* may be NULL */
    size_t place;
} snl_probe;

SNL_INLINE float squared_gap(const snl_probe *probe, snl_bounds box) {
    const quad gap =
        quad_max(quad_max(box.lower - probe->around.upper, probe->around.lower - box.upper),
                 quad_splat(0)) *
        probe->weights;
    return gap[0] * gap[0] + gap[1] * gap[1] + gap[2] * gap[2];
}

/* (distance + margin)^2 is at most this, with room for the roundings of a gap. */
SNL_INLINE void update_reach(snl_probe *probe) {
    const double reach =
        probe->best->squared_distance * (1 + 0x1p-18) + 0x1p21 * probe->margin * probe->margin;
    probe->reach = (float)lesser(reach + FLT_MIN, FLT_MAX);
}

/* Takes a measured primitive if it wins and the rules allow. */
void snl_offer(snl_probe *probe, uint32_t id, double squared_distance, double u, double v);

/* For a leaf that holds no triangles. */
void snl_probe_other_leaf(snl_probe *probe, snl_leaf leaf);

/* `limit` is the greatest distance, and may be infinite. `place` is the point's in the rules'
 * arrays. */
snell_nearest snl_find_nearest(const snell_scene *scene, const double point[3], double limit,
                               const snell_query *rules, size_t place);

#endif
