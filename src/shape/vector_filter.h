/* The first tier: tests in floats, a vector at a time, that throw out nearly every miss and never a
 * hit. docs/exactness.md derives the bounds. Include an instruction set's header first.
 *
 * They work in a ray's own frame, sheared so that the ray is the z axis (Woop, Benthin and Wald
 * 2013). The direction's length plays no part, and coordinates up to 1e18 cannot overflow. */
#ifndef SNELL_SHAPE_VECTOR_FILTER_H
#define SNELL_SHAPE_VECTOR_FILTER_H

#include <float.h>
#include <math.h>
#include <stdbool.h>

/* A source file sets this to 1 if its rays and shapes may be only the roundings of doubles. */
#ifndef GENERAL
#define GENERAL 0
#endif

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

SNL_INLINE vfloat size_of(const vfloat point[3]) {
    return max_of_three(vabs(point[0]), vabs(point[1]), vabs(point[2]));
}

SNL_INLINE vfloat dot_product(const vfloat a[3], const vfloat b[3]) {
    return multiply_add(a[0], b[0], multiply_add(a[1], b[1], a[2] * b[2]));
}

SNL_INLINE vfloat sum_of_sizes(const vfloat values[3]) {
    return vabs(values[0]) + vabs(values[1]) + vabs(values[2]);
}

/* A bound on the error of each edge weight. `size` bounds the sum of the outline's six magnitudes;
 * `drift` bounds the error of each, and is at least 2^-23 * size. */
SNL_INLINE vfloat weight_tolerance(vfloat size, vfloat drift) {
    return multiply_add(drift, multiply_add(drift, splat(2), size), splat(FLT_MIN));
}

/* What floats can tell of a line and a triangle. */
typedef struct sighting {
    vfloat weights[3], depths[3];
    vfloat tolerance, drift; /* as in weight_tolerance; drift is at least 2^-21 of each depth */
    vfloat inside_by;        /* negative outside */
} sighting;

SNL_INLINE sighting sight_outline(const outline *seen, const vfloat depths[3], vfloat tolerance,
                                  vfloat drift) {
    vfloat first = edge_weight(seen, 0);
    vfloat second = edge_weight(seen, 1);
    vfloat third = edge_weight(seen, 2);
    return (sighting){
        {first, second, third},
        {depths[0], depths[1], depths[2]},
        tolerance,
        drift,
        vmax(min_of_three(first, second, third), -max_of_three(first, second, third))};
}

/* A line surely misses if one weight is surely negative and another surely positive. */
SNL_INLINE vmask may_be_inside(const sighting *seen) {
    return at_most(-seen->tolerance, seen->inside_by);
}

SNL_INLINE vmask is_surely_inside(const sighting *seen) {
    return less(seen->tolerance, seen->inside_by);
}

/* Either end may be a NaN, which proves nothing. */
typedef struct range {
    vfloat low, high;
} range;

/* Holds the depth of the hit, if there is one: the vertices' depths averaged by their weights. */
SNL_INLINE range depth_range(const sighting *seen) {
    const vfloat *depths = seen->depths;
    const vfloat sizes[3] = {vabs(seen->weights[0]), vabs(seen->weights[1]),
                             vabs(seen->weights[2])};
    vfloat share = 1 / (sizes[0] + sizes[1] + sizes[2]);
    vfloat first = depths[1] - depths[0];
    vfloat second = depths[2] - depths[0];
    vfloat middle =
        multiply_add(sizes[1] * share, first, multiply_add(sizes[2] * share, second, depths[0]));
    vfloat rounding = multiply_add(seen->drift, splat(4), splat(FLT_MIN));
    vfloat error =
        multiply_add(seen->tolerance * share, (vabs(first) + vabs(second)) * 2, rounding);
    return (range){middle - error, middle + error};
}

/* A ray with its axes renamed so that z is its direction's largest. Slopes are x and y per unit z,
 * at most 1 in size and within two roundings of their true values. */
typedef struct sheared_ray {
    vfloat origin[3];
    vfloat slope[2];
    vfloat slowness; /* t per unit z, with its sign */
    vfloat blur; /* if GENERAL: four times what rounding did to the origin and to points near it */
} sheared_ray;

/* For a point whose three coordinates in the ray's frame come to `size` together. */
SNL_INLINE vfloat drift_of(const sheared_ray *ray, vfloat size) {
    return GENERAL ? multiply_add(size, splat(0x1p-20F), ray->blur) : size * 0x1p-21F;
}

/* Puts a point, its axes renamed like the ray's, into the ray's frame. Returns its depth. */
SNL_INLINE vfloat shear_point(const sheared_ray *ray, const vfloat point[3], vfloat *x, vfloat *y) {
    vfloat depth = point[2] - ray->origin[2];
    *x = multiply_subtract_from(ray->slope[0], depth, point[0] - ray->origin[0]);
    *y = multiply_subtract_from(ray->slope[1], depth, point[1] - ray->origin[1]);
    return depth;
}

SNL_INLINE sighting sight_triangles(const sheared_ray *ray, vfloat vertices[3][3]) {
    outline seen;
    vfloat depths[3];
    for (int i = 0; i < 3; i++) {
        depths[i] = shear_point(ray, vertices[i], &seen.x[i], &seen.y[i]);
    }
    vfloat size = sum_of_sizes(seen.x) + sum_of_sizes(seen.y);
    vfloat drift = drift_of(ray, sum_of_sizes(depths) + size);
    return sight_outline(&seen, depths, weight_tolerance(size, drift), drift);
}

/* What the first tier has proved of a ray and some triangles. */
typedef struct prospects {
    range t;        /* holds the rounded t of each hit */
    vmask possible; /* all hits in the span are among these */
    vmask inside;   /* the line surely meets these */
    vmask sure;     /* and does so strictly within the span */
} prospects;

SNL_INLINE prospects judge_range(const sighting *seen, range t, vfloat tmin, vfloat tmax) {
    vmask inside = is_surely_inside(seen);
    return (prospects){t, may_be_inside(seen) & ~(less(t.high, tmin) | less(tmax, t.low)), inside,
                       inside & less(tmin, t.low) & less(t.high, tmax)};
}

SNL_INLINE prospects judge_sighting(const sheared_ray *ray, const sighting *seen, vfloat tmin,
                                    vfloat tmax) {
    range depth = depth_range(seen);
    vmask backward = sign_is_set(ray->slowness);
    range t = {choose(backward, depth.high, depth.low) * ray->slowness,
               choose(backward, depth.low, depth.high) * ray->slowness};
    return judge_range(seen, t, tmin, tmax);
}

#endif
