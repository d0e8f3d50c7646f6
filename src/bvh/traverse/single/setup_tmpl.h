/* Prepares a single ray for the box tests and the filters of one scene. Eight lanes. */
#ifndef SNELL_BVH_TRAVERSE_SINGLE_SETUP_TMPL_H
#define SNELL_BVH_TRAVERSE_SINGLE_SETUP_TMPL_H

#include "bvh/traverse/float_ray.h"
#include "bvh/traverse/slab_tmpl.h"
#include "geometry/triangle/triangle_filter_tmpl.h"
#include "scene/search/search.h"

/* What box tests need of a ray, with an axis in each of the first three lanes. It stays in memory,
 * since a leaf needs every register. What leaves need is in the snl_search. */
typedef struct precomputed_ray {
    slab axes;
    uint32_t rows[LANES]; /* as in near_rows */
} precomputed_ray;

/* The places in snl_search.sheared that follow the origin and the two slopes. */
enum { INVERSE_Z = 5, ORIGIN_ERROR, RELATIVE_ERROR };

SNL_INLINE vfloat join_quads(quad low, quad high) {
    return (vfloat){low[0], low[1], low[2], low[3], high[0], high[1], high[2], high[3]};
}

SNL_INLINE vfloat twice(quad a) {
    return join_quads(a, a);
}

/* The fourth lane may hold a number that is slow to compute with. */
SNL_INLINE quad with_z_twice(quad a) {
    return QUAD_SHUFFLE(a, a, 0, 1, 2, 2);
}

SNL_INLINE quad size_of(quad a) {
    return quad_max_xyz(quad_abs(with_z_twice(a)));
}

/* The three axes are prepared at once. False if floats cannot stand for the ray. */
SNL_INLINE bool precompute_ray(float_ray ray, float reach, float far_origin,
                               precomputed_ray *made) {
    if (SNL_RARELY(!fits_floats(size_of(ray.origin)[0], size_of(ray.direction)[0], ray.origin_error,
                                reach, far_origin))) {
        return false;
    }
    const vfloat direction = twice(with_z_twice(ray.direction));
    made->axes = make_slab(twice(with_z_twice(ray.origin)), direction, twice(size_of(ray.origin)),
                           twice(size_of(ray.direction)), splat(ray.origin_error));
    store_ints(made->rows, (vint)direction >> 31 & ROW_BYTES);
    return true;
}

/* Gives the search what leaves need of a ray that has been precomputed. */
SNL_INLINE void shear_ray(snl_search *search, float_ray ray, float relative_error,
                          const precomputed_ray *made) {
    /* make_slab alters only tiny components, so its inverse of the largest serves the shear too. */
    static const uint32_t renamed_lanes[3][8] = {
        {1, 2, 0, 5, 6, 4, 4, 4}, {2, 0, 1, 6, 4, 5, 5, 5}, {0, 1, 2, 4, 5, 6, 6, 6}};
    search->depth_axis = first_bit(
        mask_bits(equal(vabs(twice(with_z_twice(ray.direction))), twice(size_of(ray.direction)))));
    const vfloat inverse_z = splat(made->axes.inverse[search->depth_axis]);
    const vfloat renamed = (vfloat)permute((vint)join_quads(ray.origin, ray.direction),
                                           load_ints(renamed_lanes[search->depth_axis]));
    store(search->sheared,
          renamed * choose(less_ints(lane_numbers(), splat_int(3)), splat(1), inverse_z));
    search->sheared[INVERSE_Z] = inverse_z[0];
    search->sheared[ORIGIN_ERROR] = ray.origin_error;
    search->sheared[RELATIVE_ERROR] = relative_error;
    search->fits_floats = true;
}

/* The ray against eight boxes. */
typedef struct box_ray {
    slab slabs[3];
    near_rows rows;
    vfloat tmin, tmax;
} box_ray;

SNL_INLINE box_ray box_ray_of(const snl_search *search, const precomputed_ray *ray) {
    SNL_OPAQUE(ray); /* or the compiler keeps the vectors, and spills them at each leaf */
    box_ray made = {.tmin = splat(search->tmin), .tmax = splat(search->t)};
    for (int axis = 0; axis < 3; axis++) {
        made.slabs[axis] =
            (slab){splat(ray->axes.inverse[axis]), splat(ray->axes.near_offset[axis]),
                   splat(ray->axes.far_offset[axis])};
        made.rows.offsets[axis] = ray->rows[axis];
    }
    return made;
}

SNL_INLINE sheared_ray sheared_ray_of(const snl_search *search) {
    const float *fields = search->sheared;
    return (sheared_ray){{splat(fields[0]), splat(fields[1]), splat(fields[2])},
                         {splat(fields[3]), splat(fields[4])},
                         splat(fields[INVERSE_Z]),
                         splat(fields[ORIGIN_ERROR]),
                         splat(fields[RELATIVE_ERROR])};
}

#endif
