/* One ray against a leaf's primitives, in the first tier. */
#ifndef SNELL_ACCEL_BVH_TRACE_FILTER_LEAF_H
#define SNELL_ACCEL_BVH_TRACE_FILTER_LEAF_H

#include "accel/leaves.h"
#include "shape/vector_filter.h"

/* The scene's axes that become x, y and z, for each choice of z. */
static const uint8_t renamed_axes[3][4] = {{1, 2, 0}, {2, 0, 1}, {0, 1, 2}};

/* Shears a good ray, in every lane. Returns its depth axis. */
SNL_INLINE size_t shear_ray(const snell_ray *ray, sheared_ray *sheared) {
    const float *direction = ray->direction;
    size_t depth_axis = fabsf(direction[1]) > fabsf(direction[0]);
    depth_axis += (2 - depth_axis) * (fabsf(direction[2]) > fabsf(direction[depth_axis]));
    const uint8_t *renamed = renamed_axes[depth_axis];
    for (int axis = 0; axis < 3; axis++) {
        sheared->origin[axis] = splat(ray->origin[renamed[axis]]);
    }
    for (int axis = 0; axis < 2; axis++) {
        sheared->slope[axis] = splat(direction[renamed[axis]] / direction[depth_axis]);
    }
    return depth_axis;
}

SNL_INLINE void load_renamed(snl_leaf leaf, size_t first_row, size_t depth_axis, vfloat point[3]) {
    for (int axis = 0; axis < 3; axis++) {
        point[axis] = load_eight(leaf_row(leaf, first_row + renamed_axes[depth_axis][axis]));
    }
}

/* The lanes whose primitives the ray may hit. */
SNL_INLINE unsigned filter_leaf(snl_leaf leaf, const sheared_ray *ray, size_t depth_axis) {
    vfloat points[3][3];
    if (leaf.kind == SNL_TRIANGLE) {
        for (size_t vertex = 0; vertex < 3; vertex++) {
            load_renamed(leaf, 3 * vertex, depth_axis, points[vertex]);
        }
        return may_hit_triangles(ray, points) & leaf_lanes(leaf);
    }
    if (leaf.kind == SNL_SPHERE) {
        load_renamed(leaf, 0, depth_axis, points[0]);
        return may_hit_spheres(ray, points[0], load_eight(leaf_row(leaf, 3))) & leaf_lanes(leaf);
    }
    return leaf_lanes(leaf);
}

#endif
