/* The search for the surface that is nearest to a point. Boxes give lower bounds, in floats, and
 * each primitive that they let through is measured in doubles, in the outer scene's space. */
#ifndef SNELL_SCENE_CLOSEST_POINT_H
#define SNELL_SCENE_CLOSEST_POINT_H

#include "scene/instance.h"

typedef struct snl_closest {
    double squared_distance;
    uint64_t rank; /* as tie_rank gives */
    double u, v;
} snl_closest;

typedef struct snl_point_search {
    /* A box around the point, in the space of `scene` and about its anchor. */
    snl_bounds around;
    quad weights;         /* as in snl_instance */
    float squared_radius; /* no box whose squared gap is larger can hold a winner */
    double margin;        /* how much less than the true distance a measured one may be */
    const snell_scene *scene, *outer;
    const snl_instance *placed; /* of which `scene` is the part, or NULL */
    uint32_t instance;
    double point[3];
    snl_closest *best;
    const snell_query *rules; /* may be NULL */
    size_t place;
} snl_point_search;

SNL_INLINE float squared_gap(const snl_point_search *search, snl_bounds box) {
    const quad gap =
        quad_max(quad_max(box.lower - search->around.upper, search->around.lower - box.upper),
                 quad_splat(0)) *
        search->weights;
    return gap[0] * gap[0] + gap[1] * gap[1] + gap[2] * gap[2];
}

/* (distance + margin)^2 is at most this, with room for the roundings of a gap. */
SNL_INLINE void update_radius(snl_point_search *search) {
    const double reach =
        search->best->squared_distance * (1 + 0x1p-18) + 0x1p21 * search->margin * search->margin;
    search->squared_radius = (float)lesser(reach + FLT_MIN, FLT_MAX);
}

/* Takes a measured primitive if it wins and the rules allow. */
void snl_consider_closest(snl_point_search *search, uint32_t id, double squared_distance, double u,
                          double v);

/* For a leaf that holds no triangles. */
void snl_closest_in_other_leaf(snl_point_search *search, snl_leaf leaf);

/* `limit` is the greatest distance, and may be infinite. `place` is the point's in the rules'
 * arrays. */
snell_nearest snl_find_nearest(const snell_scene *scene, const double point[3], double limit,
                               const snell_query *rules, size_t place);

#endif
