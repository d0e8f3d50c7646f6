/* One ray on its own in the hierarchy: its slabs and its shear. Eight lanes. */
#ifndef SNELL_ACCEL_BVH_TRACE_LONE_RAY_H
#define SNELL_ACCEL_BVH_TRACE_LONE_RAY_H

#include "accel/bvh/trace/descend.h"
#include "accel/bvh/trace/slab.h"
#include "accel/filter_leaf.h"

typedef struct lone_ray {
    slab slabs[3];
    sheared_ray sheared;
    near_rows rows;
    size_t depth_axis;
} lone_ray;

typedef enum ray_fitness { RAY_IS_BAD, RAY_NEEDS_DOUBLES, RAY_IS_READY } ray_fitness;

SNL_INLINE vfloat splat_lane(vfloat values, size_t lane) {
    return (vfloat)permute((vint)values, splat_int((uint32_t)lane));
}

/* The three axes are prepared at once, in lanes 0 to 2. `reach` and `looseness` are the scene's. */
SNL_INLINE ray_fitness prepare_lone_ray(const snell_ray *ray, float reach, float looseness,
                                        lone_ray *lone) {
    vfloat whole = load((const float *)(const void *)ray);
    unsigned in_range = mask_bits(at_most(vabs(whole), splat(SNELL_MAX_COORDINATE)));
    quad origin_size = quad_max_xyz(quad_abs(half_of(whole, 0)));
    quad speeds = quad_abs(half_of(whole, 1));
    quad direction_size = quad_max_xyz(speeds);
    if (SNL_RARELY((in_range & 0x77) != 0x77 || direction_size[0] == 0 ||
                   !(ray->tmin <= ray->tmax))) {
        return RAY_IS_BAD;
    }
    float farthest = origin_size[0] > reach ? origin_size[0] : reach;
    if (SNL_RARELY(direction_size[0] * LONGEST_FLOAT_DISTANCE < farthest)) {
        return RAY_NEEDS_DOUBLES;
    }

    const vfloat origin = (vfloat)permute((vint)whole, (vint){0, 1, 2, 2, 2, 2, 2, 2});
    const vfloat direction = (vfloat)permute((vint)whole, (vint){4, 5, 6, 6, 6, 6, 6, 6});
    slab axes =
        make_slab(origin, direction, splat(origin_size[0] * looseness), splat(direction_size[0]));
    for (uint32_t axis = 0; axis < 3; axis++) {
        lone->slabs[axis] =
            (slab){splat_lane(axes.inverse, axis), splat_lane(axes.near_offset, axis),
                   splat_lane(axes.far_offset, axis)};
    }
    lone->rows = near_rows_for(mask_bits(sign_is_set(direction)));

    /* No slab changes the largest component, so its inverse serves the shear too. */
    lone->depth_axis = first_bit(mask_bits(equal(vabs(direction), splat(direction_size[0]))));
    const uint8_t *renamed = renamed_axes[lone->depth_axis];
    lone->sheared.slowness = splat_lane(axes.inverse, lone->depth_axis);
    for (int axis = 0; axis < 3; axis++) {
        lone->sheared.origin[axis] = splat(ray->origin[renamed[axis]]);
    }
    for (int axis = 0; axis < 2; axis++) {
        lone->sheared.slope[axis] = ray->direction[renamed[axis]] * lone->sheared.slowness;
    }
    lone->sheared.blur = splat(0);
    return RAY_IS_READY;
}

#endif
