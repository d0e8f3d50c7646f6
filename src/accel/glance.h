/* A search as the first tier sees it: its ray in floats, about the scene's anchor. Include an
 * instruction set's header first. */
#ifndef SNELL_ACCEL_GLANCE_H
#define SNELL_ACCEL_GLANCE_H

#include "accel/buckets.h"
#include "accel/examine.h"
#include "accel/filter_leaf.h"

/* An origin is this far from the anchor at most, unless an instance has moved it. */
#define LARGEST_GLANCE 0x1p61F

typedef struct glance {
    quad origin, direction;
    float blur;  /* as in sheared_ray */
    bool is_fit; /* else floats cannot stand for it */
} glance;

/* Rounding keeps order, so spans can be compared in floats. */
SNL_INLINE snl_span span_of_aim(const snl_aim *aim) {
    return (snl_span){(float)greater(aim->tmin, -FLT_MAX) + 0.0F,
                      (float)lesser(aim->tmax, FLT_MAX) + 0.0F};
}

/* `moved` is how far rounding moved the origin, whose size is given too. In a scene of doubles it
 * has moved the vertices as well. */
#define BLUR_OF(scene, moved, size) (((scene)->doubles ? (size)*0x1p-21F : (moved)*8) + FLT_MIN)

/* `is_rounded` may be false only if the origin is made of floats. */
SNL_INLINE glance glance_at(const double origin[3], const double direction[3],
                            const snell_scene *scene, bool is_rounded) {
    glance made = {{(float)(origin[0] - scene->anchor[0]), (float)(origin[1] - scene->anchor[1]),
                    (float)(origin[2] - scene->anchor[2]), 0},
                   {(float)direction[0], (float)direction[1], (float)direction[2], 0},
                   0,
                   false};
    const float origin_size = quad_max_xyz(quad_abs(made.origin))[0];
    const float speed = quad_max_xyz(quad_abs(made.direction))[0];
    made.blur = BLUR_OF(scene, is_rounded ? origin_size * 0x1p-24F : 0, origin_size);
    made.is_fit = (origin_size <= LARGEST_GLANCE) & (speed <= LARGEST_GLANCE) &
                  (speed * LONGEST_FLOAT_DISTANCE >= origin_size) &
                  (speed * LONGEST_FLOAT_DISTANCE >= scene->reach);
    return made;
}

SNL_INLINE glance glance_at_search(const snl_search *search) {
    return glance_at(search->aim.origin, search->aim.direction, search->scene,
                     !search->aim.rounds || search->instance != SNELL_NONE);
}

SNL_INLINE snell_ray ray_of_glance(const glance *seen) {
    snell_ray ray;
    quad_store(&ray, seen->origin);
    quad_store((char *)&ray + sizeof(quad), seen->direction);
    return ray;
}

/* Whether a hit that the first tier is sure of needs no t and no side. */
SNL_INLINE bool trusts_floats(const snl_errand *errand) {
    return !errand->rules && (errand->goal == SNL_ANY_HIT || errand->goal == SNL_COUNT_CROSSINGS ||
                              errand->goal == SNL_COUNT_AROUND);
}

/* Takes such hits on some of a leaf's triangles. */
SNL_INLINE void take_sure_hits(snl_sheaf *sheaf, size_t ray, uint32_t instance, snl_leaf leaf,
                               unsigned lanes) {
    if (sheaf->errand->goal == SNL_ANY_HIT) {
        end_search(sheaf, ray, instance, leaf_id(leaf, first_bit(lanes)));
    } else if (!sheaf->ledger) {
        sheaf->count[ray] += (int32_t)count_bits(lanes);
    } else {
        while (lanes) {
            note_crossing(sheaf, ray, instance, leaf_id(leaf, take_bit(&lanes)), (snl_meeting){0});
        }
    }
}

/* What one ray needs at leaves. */
typedef struct leaf_filter {
    sheared_ray sheared;
    size_t depth_axis;
    snl_span span;
    bool is_fit, trusts_floats;
} leaf_filter;

/* The shear is set already. */
SNL_INLINE void open_filter(const snl_search *search, const glance *seen, leaf_filter *filter) {
    filter->sheared.blur = splat(seen->blur);
    filter->span = span_of_aim(&search->aim);
    filter->is_fit = seen->is_fit;
    filter->trusts_floats = trusts_floats(search->sheaf->errand);
}

SNL_INLINE void make_filter(const snl_search *search, const glance *seen, leaf_filter *filter) {
    const snell_ray ray = ray_of_glance(seen);
    filter->depth_axis = shear_ray(&ray, &filter->sheared);
    open_filter(search, seen, filter);
}

/* True if that may have shortened the ray. */
SNL_INLINE bool visit_leaf(snl_search *search, leaf_filter *filter, snl_reference reference,
                           bool logged) {
    const snl_leaf leaf = open_leaf(&search->scene->leaves, reference);
    if (logged) {
        snl_log_tests(search, leaf);
    }
    unsigned lanes = leaf_lanes(leaf);
    if (leaf.kind == SNL_TRIANGLE && filter->is_fit) {
        const sighting seen = sight_leaf(leaf, &filter->sheared, filter->depth_axis);
        const prospects found = judge_sighting(&filter->sheared, &seen, splat(filter->span.min),
                                               splat(filter->span.max));
        const unsigned sure = mask_bits(found.sure) & lanes;
        lanes &= mask_bits(found.possible);
        if (!lanes) {
            return false;
        }
        if (filter->trusts_floats && sure) {
            take_sure_hits(search->sheaf, search->ray, search->instance, leaf, sure);
            search->aim.tmax = search->sheaf->t[search->ray];
            lanes &= ~sure;
        }
    } else if (filter->is_fit) {
        lanes = filter_other_leaf(leaf, &filter->sheared, filter->depth_axis, filter->span);
    }
    snl_examine(search, leaf, lanes);
    filter->span = span_of_aim(&search->aim);
    return true;
}

/* For a bucket that is not empty. */
SNL_INLINE bool visit_bucket(snl_search *search, leaf_filter *filter, snl_reference bucket,
                             bool logged) {
    bool shortened = false;
    for (bucket_reader reader = open_bucket(search->scene, bucket); reader.leaf && !is_over(search);
         read_on(&reader)) {
        shortened |= visit_leaf(search, filter, reader.leaf, logged);
    }
    return shortened;
}

#endif
