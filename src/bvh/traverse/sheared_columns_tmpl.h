/* A batch's rays in their own sheared frames, for the filters in floats. Each run of eight lanes
 * then serves one ray. */
#ifndef SNELL_BVH_TRAVERSE_SHEARED_COLUMNS_TMPL_H
#define SNELL_BVH_TRAVERSE_SHEARED_COLUMNS_TMPL_H

#include "bvh/traverse/batch_state_tmpl.h"

/* The columns of sheared_ray, and the scene's axes that become its x, y and z. */
typedef struct sheared_columns {
    _Alignas(64) float origin[3][COLUMN];
    float slope[2][COLUMN], inverse_z[COLUMN];
    uint32_t renamed_axis[3][COLUMN];
} sheared_columns;

/* Fills one vector of them. */
SNL_INLINE void shear_columns(const ray_columns *rays, size_t first, sheared_columns *columns) {
    vfloat origin[3];
    vfloat direction[3];
    load_point(rays->origin, first, origin);
    load_point(rays->direction, first, direction);
    const vmask along_x = equal(vabs(direction[0]), max_norm(direction));
    const vmask along_y = equal(vabs(direction[1]), max_norm(direction));
    vfloat renamed[3];
    for (unsigned axis = 0; axis < 3; axis++) {
        const unsigned x = renamed_axes[0][axis];
        const unsigned y = renamed_axes[1][axis];
        store(columns->origin[axis] + first,
              choose(along_x, origin[x], choose(along_y, origin[y], origin[axis])));
        renamed[axis] =
            choose(along_x, direction[x], choose(along_y, direction[y], direction[axis]));
        store_ints(columns->renamed_axis[axis] + first,
                   choose_ints(along_x, splat_int(x),
                               choose_ints(along_y, splat_int(y), splat_int(axis))));
    }
    const vfloat inverse_z = 1 / renamed[2];
    store(columns->slope[0] + first, renamed[0] * inverse_z);
    store(columns->slope[1] + first, renamed[1] * inverse_z);
    store(columns->inverse_z + first, inverse_z);
}

SNL_INLINE sheared_ray sheared_rays_at(const ray_columns *rays, const sheared_columns *columns,
                                       const uint32_t places[RUNS]) {
    sheared_ray sheared;
    for (int axis = 0; axis < 3; axis++) {
        sheared.origin[axis] = splat_eights(columns->origin[axis], places);
    }
    for (int axis = 0; axis < 2; axis++) {
        sheared.slope[axis] = splat_eights(columns->slope[axis], places);
    }
    sheared.inverse_z = splat_eights(columns->inverse_z, places);
    sheared.origin_error = splat_eights(rays->origin_error, places);
    sheared.relative_error = splat(rays->relative_error);
    return sheared;
}

/* As filter_shapes, for the rays at these places. */
SNL_INLINE unsigned filter_shapes_at(const batch_state *state, const ray_columns *rays,
                                     const sheared_columns *columns, const uint32_t places[RUNS],
                                     const snl_leaf leaves[RUNS]) {
    const sheared_ray sheared = sheared_rays_at(rays, columns, places);
    size_t depth_axes[RUNS];
    for (int run = 0; run < RUNS; run++) {
        depth_axes[run] = columns->renamed_axis[2][places[run]];
    }
    return filter_shapes(leaves, &sheared, depth_axes, splat_eights(state->tmin, places),
                         splat_eights(state->t, places));
}

#endif
