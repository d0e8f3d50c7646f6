/* A search's ray among boxes and planes, in doubles. Each plane is met at two distances, a little
 * before and a little after the true one, so that no traversal passes by a hit. docs/exactness.md
 * has the reasons. */
#ifndef SNELL_STUDY_RAY_IN_DOUBLES_H
#define SNELL_STUDY_RAY_IN_DOUBLES_H

#include "study/buckets.h"
#include "study/study.h"

/* Its distances are the caller's t times `scale`, so that none overflows. */
typedef struct slab_ray {
    double origin[3]; /* relative to the anchor */
    double inverse[3];
    double slack[3]; /* how much sooner or later a plane may be met */
    double error;    /* the same, as a length */
    double scale;
    double tmax;       /* the caller's */
    double start, end; /* no hit that can still count lies outside these */
    unsigned backward[3];
} slab_ray;

/* Empty unless entry <= exit. */
typedef struct ray_interval {
    double entry, exit;
} ray_interval;

/* A t is rounded before it is compared with the ends of the ray. */
SNL_INLINE double rounding_of(double t) {
    return fabs(t) * 0x1p-23 + 0x1p-149;
}

/* Follows the search's hits. Its own t is a float, which says nothing of a larger double. */
SNL_INLINE void shorten_ray(slab_ray *ray, const snl_search *search) {
    const double t = search->t < FLT_MAX ? search->t : ray->tmax;
    ray->end = has_ended(search) ? t : (t + rounding_of(t)) * ray->scale + DBL_MIN;
}

SNL_INLINE slab_ray make_slab_ray(const snl_search *search) {
    const snell_scene *scene = search->scene;
    const snell_ray64 given = callers_ray(search->batch, search->ray);
    snl_ray ray = ray_from_caller(&given, !search->batch->is_double);
    slab_ray made = {.tmax = ray.tmax};
    if (search->instance != SNELL_NONE) {
        const snl_instance *placed = &search->batch->scene->instances[search->instance];
        made.error = moved_ray_error(placed, ray.origin);
        move_ray_into_part(placed, &ray);
    }
    for (int axis = 0; axis < 3; axis++) {
        made.origin[axis] = ray.origin[axis] - scene->anchor[axis];
    }
    const double reach = scene->primitive_count ? reach_of(scene->bounds) : 0;
    made.error +=
        (0x1p-38 + scene->extra_ray_error) * vec3_max_norm(vec3_from_doubles(made.origin)) +
        0x1p-38 * reach + (scene->doubles ? 0x1p-23 * reach + 0x1p-148 : 0);
    /* A direction can underflow on its way into a part. What that loses is in the error too. */
    const double size = greater(vec3_max_norm(vec3_from_doubles(ray.direction)), DBL_TRUE_MIN);
    made.error += size < DBL_MIN && search->instance != SNELL_NONE ? 0x1p70 : 0;
    const double to_unit = safe_scale(size);
    made.scale = SNL_RARELY(to_unit != 1) ? 1 / to_unit : 1;
    for (int axis = 0; axis < 3; axis++) {
        const double inverse =
            1 / greater(fabs(ray.direction[axis]) * to_unit, 0x1p-40 * (size * to_unit));
        made.backward[axis] = ray.direction[axis] < 0;
        made.inverse[axis] = made.backward[axis] ? -inverse : inverse;
        made.slack[axis] = made.error * inverse;
    }
    made.start = (ray.tmin - rounding_of(ray.tmin)) * made.scale - DBL_MIN;
    shorten_ray(&made, search);
    return made;
}

SNL_INLINE double distance_to(const slab_ray *ray, size_t axis, double plane) {
    return (plane - ray->origin[axis]) * ray->inverse[axis];
}

/* The slab test, which a log counts. */
SNL_INLINE ray_interval test_box(const snl_search *search, const slab_ray *ray, snl_bounds box,
                                 uint32_t depth, bool is_leaf) {
    if (search->log) {
        snl_log_box(search, SNELL_STEP_TEST_BOX, box, depth, is_leaf);
    }
    ray_interval within = {ray->start, ray->end};
    for (size_t axis = 0; axis < 3; axis++) {
        const double sides[2] = {box.lower[axis], box.upper[axis]};
        within.entry = greater(
            distance_to(ray, axis, sides[ray->backward[axis]]) - ray->slack[axis], within.entry);
        within.exit = lesser(distance_to(ray, axis, sides[!ray->backward[axis]]) + ray->slack[axis],
                             within.exit);
    }
    return within;
}

SNL_INLINE void visit_bucket(snl_search *search, slab_ray *ray, snl_reference bucket) {
    for (bucket_reader reader = open_bucket(search->scene, bucket);
         reader.leaf && !has_ended(search); read_on(&reader)) {
        visit_leaf(search, reader.leaf);
    }
    shorten_ray(ray, search);
}

SNL_INLINE void closest_in_bucket(snl_point_search *search, snl_reference bucket) {
    for (bucket_reader reader = open_bucket(search->scene, bucket); reader.leaf; read_on(&reader)) {
        search->scene->kernels->closest_in_leaf(search, reader.leaf);
    }
}

#endif
