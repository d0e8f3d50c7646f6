/* The second tier, a vector at a time: rays against triangles in doubles. What it cannot prove goes
 * to snl_hit_triangle, whose bits it matches. Include an instruction set's header first. */
#ifndef SNELL_SHAPE_VECTOR_TRIANGLE_H
#define SNELL_SHAPE_VECTOR_TRIANGLE_H

#include "shape/ray.h"
#include "shape/vector_filter.h"

typedef vdouble real;
#include "shape/triangle_formula.h"

/* Bounds that only floats could hold would underflow, so sizes cross into doubles first. A float
 * difference is within 2^-24 of the true one, which TRIANGLE_TERM_ERROR has room for. */
SNL_INLINE vfloat distance_between(const vfloat a[3], const vfloat b[3]) {
    return max_of_three(vabs(a[0] - b[0]), vabs(a[1] - b[1]), vabs(a[2] - b[2]));
}

SNL_INLINE vfloat edge_size_of(vfloat vertices[3][3]) {
    return vmax(distance_between(vertices[0], vertices[1]),
                distance_between(vertices[0], vertices[2]));
}

SNL_INLINE void widen_point(const vfloat point[3], int half, vdouble result[3]) {
    for (int axis = 0; axis < 3; axis++) {
        result[axis] = widen(half_of(point[axis], half));
    }
}

SNL_INLINE triangle_frame frame_half(vfloat vertices[3][3], int half) {
    vdouble wide[3][3];
    for (int i = 0; i < 3; i++) {
        widen_point(vertices[i], half, wide[i]);
    }
    return frame_triangle(wide[0], wide[1], wide[2]);
}

typedef struct half_estimate {
    vdouble t_low, t_high, u, v, weight_error;
} half_estimate;

SNL_INLINE half_estimate estimate_half(const triangle_frame *frame, const vfloat origin[3],
                                       const vfloat direction[3], const vfloat sizes[3], int half) {
    vdouble wide_origin[3];
    vdouble wide_direction[3];
    vdouble wide_sizes[3];
    widen_point(origin, half, wide_origin);
    widen_point(direction, half, wide_direction);
    widen_point(sizes, half, wide_sizes);
    triangle_terms terms = meet_triangle(frame, wide_origin, wide_direction);
    triangle_errors errors = bound_triangle_errors(wide_sizes[0], wide_sizes[1], wide_sizes[2]);

    vdouble inverse = 1 / terms.determinant;
    vdouble t = terms.t * inverse;
    vdouble t_error = (errors.t + vabs_double(t) * errors.determinant) * vabs_double(inverse);
    return (half_estimate){t - t_error, t + t_error, terms.u * inverse, terms.v * inverse,
                           errors.weights * vabs_double(inverse)};
}

typedef struct verdicts {
    vmask hit;     /* surely, at exactly this t, which lies in the span */
    vmask unknown; /* neither a sure hit nor a sure miss */
    vfloat t, u, v;
} verdicts;

/* The weights are judged after rounding to floats, which saves work and leaves only those within
 * 2^-22 of an edge in doubt. Nothing is judged unless their error is below 2^-24. That also proves
 * the determinant good, as the bound on t assumes, and it fails on any NaN or infinity. */
SNL_INLINE verdicts judge_estimates(half_estimate low, half_estimate high, vfloat tmin,
                                    vfloat tmax) {
    verdicts result;
    result.t = narrow(low.t_low, high.t_low) + 0.0F;
    result.u = narrow(low.u, high.u);
    result.v = narrow(low.v, high.v);
    vfloat t_high = narrow(low.t_high, high.t_high);
    vfloat least_weight = min_of_three(result.u, result.v, 1 - result.u - result.v);
    vmask trusted = less(narrow(low.weight_error, high.weight_error), splat(0x1p-24F));
    vmask miss = less(least_weight, splat(-0x1p-22F)) | less(t_high, tmin) | less(tmax, result.t);
    vmask proven = less(splat(0x1p-22F), least_weight) & equal(result.t, t_high);
    result.hit = trusted & proven & ~miss;
    result.unknown = ~(trusted & (proven | miss));
    return result;
}

/* `frames` are the two halves of the triangles whose first vertex is `corner`. */
SNL_INLINE verdicts judge_triangles(const triangle_frame *const frames[2], const vfloat corner[3],
                                    vfloat edge_size, const vfloat origin[3],
                                    const vfloat direction[3], vfloat tmin, vfloat tmax) {
    const vfloat sizes[3] = {edge_size, distance_between(corner, origin), size_of(direction)};
    return judge_estimates(estimate_half(frames[0], origin, direction, sizes, 0),
                           estimate_half(frames[1], origin, direction, sizes, 1), tmin, tmax);
}

/* One triangle in every lane, from nine numbers that lie `stride` apart. */
SNL_INLINE void splat_triangle(const float *numbers, size_t stride, vfloat vertices[3][3]) {
    for (size_t row = 0; row < 9; row++) {
        vertices[row / 3][row % 3] = splat(numbers[row * stride]);
    }
}

/* The same verdict in every lane. */
SNL_INLINE verdicts judge_one_triangle(const float *numbers, size_t stride, const snell_ray *ray,
                                       float tmax) {
    vfloat vertices[3][3];
    splat_triangle(numbers, stride, vertices);
    vfloat origin[3];
    vfloat direction[3];
    for (int axis = 0; axis < 3; axis++) {
        origin[axis] = splat(ray->origin[axis]);
        direction[axis] = splat(ray->direction[axis]);
    }
    const triangle_frame frame = frame_half(vertices, 0);
    const vfloat sizes[3] = {edge_size_of(vertices), distance_between(vertices[0], origin),
                             size_of(direction)};
    half_estimate estimate = estimate_half(&frame, origin, direction, sizes, 0);
    return judge_estimates(estimate, estimate, splat(span_of_ray(ray).min), splat(tmax));
}

#endif
