/* From the caller's rays to columns of floats, a vector at a time. This is round_ray for a batch.
 */
#ifndef SNELL_BVH_TRAVERSE_BATCH_LOAD_TMPL_H
#define SNELL_BVH_TRAVERSE_BATCH_LOAD_TMPL_H

#include "bvh/traverse/batch_state_tmpl.h"
#include "math/real3_tmpl.h"
#include "simd/doubles.h"

/* A vector of the caller's rays, as two halves, each in the order of a snell_ray64's fields. */
SNL_INLINE void load_double_rays(const void *rays, bool is_double, vdouble halves[2][8]) {
    if (!is_double) {
        vfloat columns[8];
        load_rows_of_eight(rays, columns);
        for (int i = 0; i < 16; i++) {
            halves[i / 8][i % 8] = widen(half_of(columns[i % 8], i / 8));
        }
        return;
    }
    for (size_t half = 0; half < 2; half++) {
        const double *rows[HALF];
        for (size_t lane = 0; lane < HALF; lane++) {
            rows[lane] = (const double *)rays + 8 * (half * HALF + lane);
        }
        load_double_columns(rows, halves[half]);
    }
}

/* A vector of rays in the order of a snell_ray's fields, and which are good as the caller gave
 * them.
 */
typedef struct loaded_rays {
    vfloat columns[8], origin_error;
    vmask good;
} loaded_rays;

/* The largest magnitude, or a NaN if there is one. */
SNL_INLINE vfloat size_or_nan(const vfloat point[3]) {
    return (vfloat)max_ints(max_ints((vint)vabs(point[0]), (vint)vabs(point[1])),
                            (vint)vabs(point[2]));
}

SNL_INLINE void load_as_given(const batch_state *state, size_t first, loaded_rays *loaded) {
    vfloat *columns = loaded->columns;
    load_rows_of_eight(callers_rays(state, first), columns);
    const vfloat direction_size = size_or_nan(columns + 4);
    const vfloat size = (vfloat)max_ints((vint)size_or_nan(columns), (vint)direction_size);
    loaded->good = at_most(size, splat(SNELL_MAX_COORDINATE)) & at_most(columns[3], columns[7]) &
                   less(splat(0), direction_size);
    loaded->origin_error = splat(FLT_MIN);
}

SNL_INLINE half_mask are_good(const vdouble ray[8]) {
    half_mask good = at_most_double(ray[3], ray[7]);
    for (int axis = 0; axis < 3; axis++) {
        good &= at_most_double(vabs_double(ray[axis]), splat_double(SNL_LARGEST_DOUBLE)) &
                at_most_double(vabs_double(ray[4 + axis]), splat_double(SNL_LARGEST_DOUBLE));
    }
    return good & less_double(splat_double(0), real_max_norm(ray + 4));
}

/* Moves half a vector of rays into a part. Returns what that adds to their origin_error. */
SNL_INLINE vdouble move_rays(const snl_instance *placed, vdouble ray[8]) {
    vdouble inverse[9];
    for (int i = 0; i < 9; i++) {
        inverse[i] = splat_double(placed->inverse[i / 3][i % 3]);
    }
    for (int axis = 0; axis < 3; axis++) {
        ray[axis] -= placed->translation[axis];
    }
    const vdouble error = placed->ray_error * (2 * real_max_norm(ray) + placed->size);
    real_transform(inverse, ray, ray);
    real_transform(inverse, ray + 4, ray + 4);
    return error;
}

SNL_INLINE void load_rounded(const batch_state *state, size_t first, const snell_scene *scene,
                             const snl_instance *placed, loaded_rays *loaded) {
    vdouble halves[2][8];
    vdouble errors[2];
    load_double_rays(callers_rays(state, first), state->batch->is_double, halves);
    loaded->good = narrow_mask(are_good(halves[0]), are_good(halves[1]));
    for (int half = 0; half < 2; half++) {
        errors[half] = transform_of(placed) ? move_rays(placed, halves[half]) : splat_double(0);
        for (int axis = 0; axis < 3; axis++) {
            halves[half][axis] -= scene->anchor[axis];
        }
    }
    for (int i = 0; i < 8; i++) {
        loaded->columns[i] = narrow(halves[0][i], halves[1][i]);
    }
    loaded->origin_error =
        multiply_add(max_norm(loaded->columns), splat(0x1p-21F + scene->extra_ray_error),
                     narrow(errors[0], errors[1]) + FLT_MIN);
}

/* Empty columns for the space of an instance's part, or of the scene for SNELL_NONE. Returns
 * whether the caller's floats serve there as they are. */
SNL_INLINE bool open_columns(const batch_state *state, uint32_t instance, ray_columns *rays) {
    const snl_batch *batch = state->batch;
    rays->scene = owner_of(batch->scene, instance);
    rays->instance = instance;
    rays->groups_with_slabs = 0;
    rays->largest_origin_error = 0;
    const bool as_given = takes_rays_as_given(batch, rays->scene) &&
                          (instance == SNELL_NONE || batch->scene->instances[instance].is_identity);
    rays->relative_error =
        as_given && !rays->scene->instances ? EXACT_FLOATS_ERROR : ROUNDED_FLOATS_ERROR;
    return as_given;
}

/* fits_floats for a vector. Good rays that are as given are never too large. */
SNL_INLINE vmask lanes_fit_floats(const loaded_rays *loaded, const snell_scene *scene,
                                  bool as_given) {
    const vfloat direction_size = size_or_nan(loaded->columns + 4);
    const vfloat origin_size = size_or_nan(loaded->columns);
    const vfloat farthest = origin_size + loaded->origin_error + scene->reach;
    const vmask fits = at_most(farthest, direction_size * LONGEST_FLOAT_DISTANCE) &
                       at_most(origin_size, splat(scene->far_origin));
    return as_given ? fits
                    : fits & at_most(farthest, splat(2 * LARGEST_FLOAT_RAY)) &
                          at_most(direction_size, splat(LARGEST_FLOAT_RAY));
}

/* Fills a vector of the columns. Returns the lanes that floats can stand for. */
SNL_INLINE vmask load_rays(const batch_state *state, size_t first, bool as_given, ray_columns *rays,
                           loaded_rays *loaded) {
    if (as_given) {
        load_as_given(state, first, loaded);
    } else {
        const snell_scene *outer = state->batch->scene;
        load_rounded(state, first, rays->scene,
                     rays->instance == SNELL_NONE ? NULL : &outer->instances[rays->instance],
                     loaded);
        rays->largest_origin_error =
            largest_lane(vmax(choose(loaded->good, loaded->origin_error, splat(0)),
                              splat(rays->largest_origin_error)));
    }
    for (int axis = 0; axis < 3; axis++) {
        store(rays->origin[axis] + first, loaded->columns[axis]);
        store(rays->direction[axis] + first, loaded->columns[4 + axis]);
    }
    store(rays->origin_error + first, loaded->origin_error);
    return lanes_fit_floats(loaded, rays->scene, as_given);
}

#endif
