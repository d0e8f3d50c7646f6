/* The second tier, a vector at a time: rays against triangles in doubles. What it cannot prove goes
 * to snl_meet_triangle, whose bits it matches. Include an instruction set's header first. */
#ifndef SNELL_SHAPE_VECTOR_TRIANGLE_H
#define SNELL_SHAPE_VECTOR_TRIANGLE_H

#include "shape/ray.h"
#include "shape/vector_verdicts.h"

#include "shape/triangle_formula.h"

SNL_INLINE vfloat edge_size_of(vfloat vertices[3][3]) {
    return vmax(distance_between(vertices[0], vertices[1]),
                distance_between(vertices[0], vertices[2]));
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

/* The sizes are those of bound_triangle_errors. */
SNL_INLINE triangle_errors errors_of_half(const vfloat sizes[3], int half) {
    vdouble wide[3];
    widen_point(sizes, half, wide);
    return bound_triangle_errors(wide[0], wide[1], wide[2]);
}

SNL_INLINE half_estimate estimate_half(const triangle_frame *frame, triangle_errors errors,
                                       const vfloat origin[3], const vfloat direction[3],
                                       int half) {
    vdouble wide_origin[3];
    vdouble wide_direction[3];
    widen_point(origin, half, wide_origin);
    widen_point(direction, half, wide_direction);
    triangle_terms terms = meet_triangle(frame, wide_origin, wide_direction);

    vdouble inverse = 1 / terms.determinant;
    vdouble t = terms.t * inverse;
    vdouble t_error = (errors.t + vabs_double(t) * errors.determinant) * vabs_double(inverse);
    return (half_estimate){t - t_error, t + t_error, terms.u * inverse, terms.v * inverse,
                           errors.weights * vabs_double(inverse)};
}

SNL_INLINE half_estimate estimate_pairs(vfloat vertices[3][3], const vfloat origin[3],
                                        const vfloat direction[3], int half) {
    const triangle_frame frame = frame_half(vertices, half);
    const vfloat sizes[3] = {edge_size_of(vertices), distance_between(vertices[0], origin),
                             size_of(direction)};
    return estimate_half(&frame, errors_of_half(sizes, half), origin, direction, half);
}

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

/* Each lane has its own ray and triangle. */
SNL_INLINE verdicts judge_triangles(vfloat vertices[3][3], const vfloat origin[3],
                                    const vfloat direction[3], vfloat tmin, vfloat tmax) {
    return judge_estimates(estimate_pairs(vertices, origin, direction, 0),
                           estimate_pairs(vertices, origin, direction, 1), tmin, tmax);
}

#endif
