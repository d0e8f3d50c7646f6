/* One ray against a leaf's primitives, in the first tier. */
#ifndef SNELL_ACCEL_FILTER_LEAF_H
#define SNELL_ACCEL_FILTER_LEAF_H

#include "accel/leaves.h"
#include "shape/vector_solids.h"
#include "simd/quad.h"

/* The scene's axes that become x, y and z, for each choice of z. */
static const uint8_t renamed_axes[3][4] = {{1, 2, 0}, {2, 0, 1}, {0, 1, 2}};

/* Shears a good ray, in every lane. Returns its depth axis. */
SNL_INLINE size_t shear_ray(const snell_ray *ray, sheared_ray *sheared) {
    const float *direction = ray->direction;
    const size_t depth_axis = quad_largest_axis(quad_abs(quad_load_xyz(direction)));
    const uint8_t *renamed = renamed_axes[depth_axis];
    for (int axis = 0; axis < 3; axis++) {
        sheared->origin[axis] = splat(ray->origin[renamed[axis]]);
    }
    for (int axis = 0; axis < 2; axis++) {
        sheared->slope[axis] = splat(direction[renamed[axis]] / direction[depth_axis]);
    }
    sheared->slowness = splat(1 / direction[depth_axis]);
    sheared->blur = splat(0);
    return depth_axis;
}

SNL_INLINE void load_renamed(snl_leaf leaf, size_t first_row, size_t depth_axis, vfloat point[3]) {
    for (int axis = 0; axis < 3; axis++) {
        point[axis] = load_eight(leaf_row(leaf, first_row + renamed_axes[depth_axis][axis]));
    }
}

SNL_INLINE sighting sight_leaf(snl_leaf triangles, const sheared_ray *ray, size_t depth_axis) {
    vfloat vertices[3][3];
    for (size_t vertex = 0; vertex < 3; vertex++) {
        load_renamed(triangles, 3 * vertex, depth_axis, vertices[vertex]);
    }
    return sight_triangles(ray, vertices);
}

static inline unsigned filter_boxes_or_cones(snl_leaf leaf, sheared_ray ray, size_t depth_axis,
                                             snl_span span) {
    vfloat points[2][3];
    load_renamed(leaf, 0, depth_axis, points[0]);
    load_renamed(leaf, leaf.kind == SNL_BOX ? 3 : 4, depth_axis, points[1]);
    if (leaf.kind == SNL_BOX) {
        return may_hit_boxes(&ray, points, splat(span.min), splat(span.max));
    }
    const vfloat radius = vmax(load_eight(leaf_row(leaf, 3)), load_eight(leaf_row(leaf, 7)));
    return may_hit_cones(&ray, points, radius, splat(span.min), splat(span.max));
}

/* For a leaf that holds no triangles: the lanes whose primitives the ray may hit. */
SNL_INLINE unsigned filter_other_leaf(snl_leaf leaf, const sheared_ray *ray, size_t depth_axis,
                                      snl_span span) {
    if (leaf.kind == SNL_SPHERE) {
        vfloat centers[3];
        load_renamed(leaf, 0, depth_axis, centers);
        return may_hit_spheres(ray, centers, load_eight(leaf_row(leaf, 3)), splat(span.min),
                               splat(span.max)) &
               leaf_lanes(leaf);
    }
    return leaf.kind == SNL_INSTANCE
               ? leaf_lanes(leaf)
               : filter_boxes_or_cones(leaf, *ray, depth_axis, span) & leaf_lanes(leaf);
}

#endif
