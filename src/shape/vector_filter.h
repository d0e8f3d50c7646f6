/* The first tier: tests in floats, a vector at a time, that throw out nearly every miss and never a
 * hit. docs/exactness.md derives the bounds. Include an instruction set's header first.
 *
 * They work in a ray's own frame, sheared so that the ray is the z axis (Woop, Benthin and Wald
 * 2013). The direction's length plays no part, and coordinates up to 1e18 cannot overflow. */
#ifndef SNELL_SHAPE_VECTOR_FILTER_H
#define SNELL_SHAPE_VECTOR_FILTER_H

#include <float.h>

/* A triangle's vertices as seen along a ray, which is the point (0, 0). */
typedef struct outline {
    vfloat x[3], y[3];
} outline;

/* Twice the signed area between the ray and the edge that faces a vertex. */
SNL_INLINE vfloat edge_weight(const outline *seen, int vertex) {
    int a = (vertex + 1) % 3;
    int b = (vertex + 2) % 3;
    return multiply_subtract_from(seen->y[a], seen->x[b], seen->x[a] * seen->y[b]);
}

SNL_INLINE vfloat min_of_three(vfloat a, vfloat b, vfloat c) {
    return vmin(vmin(a, b), c);
}

SNL_INLINE vfloat max_of_three(vfloat a, vfloat b, vfloat c) {
    return vmax(vmax(a, b), c);
}

SNL_INLINE vfloat sum_of_sizes(const vfloat values[3]) {
    return vabs(values[0]) + vabs(values[1]) + vabs(values[2]);
}

/* A bound on the error of each edge weight. `size` bounds the sum of the outline's six magnitudes;
 * `drift` bounds the error of each, and is at least 2^-23 * size. */
SNL_INLINE vfloat weight_tolerance(vfloat size, vfloat drift) {
    return multiply_add(drift, multiply_add(drift, splat(2), size), splat(FLT_MIN));
}

/* A ray surely misses if one weight is surely negative and another surely positive. */
SNL_INLINE unsigned may_hit_outline(const outline *seen, vfloat tolerance) {
    vfloat first = edge_weight(seen, 0);
    vfloat second = edge_weight(seen, 1);
    vfloat third = edge_weight(seen, 2);
    return mask_bits(at_most(-tolerance, min_of_three(first, second, third)) |
                     at_most(max_of_three(first, second, third), tolerance));
}

/* A ray with its axes renamed so that z is its direction's largest. Slopes are x and y per unit z,
 * at most 1 in size and within two roundings of their true values. */
typedef struct sheared_ray {
    vfloat origin[3];
    vfloat slope[2];
} sheared_ray;

/* Puts a point, its axes renamed like the ray's, into the ray's frame. Returns its depth. */
SNL_INLINE vfloat shear_point(const sheared_ray *ray, const vfloat point[3], vfloat *x, vfloat *y) {
    vfloat depth = point[2] - ray->origin[2];
    *x = multiply_subtract_from(ray->slope[0], depth, point[0] - ray->origin[0]);
    *y = multiply_subtract_from(ray->slope[1], depth, point[1] - ray->origin[1]);
    return depth;
}

SNL_INLINE unsigned may_hit_triangles(const sheared_ray *ray, vfloat vertices[3][3]) {
    outline seen;
    vfloat depths[3];
    for (int i = 0; i < 3; i++) {
        depths[i] = shear_point(ray, vertices[i], &seen.x[i], &seen.y[i]);
    }
    vfloat size = sum_of_sizes(seen.x) + sum_of_sizes(seen.y);
    vfloat drift = (sum_of_sizes(depths) + size) * 0x1p-21F;
    return may_hit_outline(&seen, weight_tolerance(size, drift));
}

/* The squared distance from the centre to the line is (x^2 + y^2 + twist^2) / stretch. */
SNL_INLINE unsigned may_hit_spheres(const sheared_ray *ray, const vfloat center[3], vfloat radius) {
    vfloat x;
    vfloat y;
    vfloat depth = shear_point(ray, center, &x, &y);
    vfloat twist = multiply_subtract_from(y, ray->slope[0], x * ray->slope[1]);
    vfloat stretch = multiply_add(ray->slope[0], ray->slope[0],
                                  multiply_add(ray->slope[1], ray->slope[1], splat(1)));
    vfloat reach = multiply_add(vabs(depth) + vabs(x) + vabs(y) + radius, splat(0x1p-19F), radius);
    return mask_bits(at_most(multiply_add(x, x, multiply_add(y, y, twist * twist)),
                             multiply_add(reach * reach, stretch, splat(FLT_MIN))));
}

#endif
