/* The second tier for one ray and one triangle. It is triangle_formula.h with the formula's four
 * terms in the lanes of a vector, which gives the same bits in half the instructions. Eight lanes.
 */
#ifndef SNELL_SHAPE_LONE_TRIANGLE_H
#define SNELL_SHAPE_LONE_TRIANGLE_H

#include "shape/vector_triangle.h"
#include "simd/doubles.h"

SNL_INLINE vdouble widen_xyz(const float *numbers, size_t stride) {
    return widen((vhalf){numbers[0], numbers[stride], numbers[2 * stride], 0});
}

/* From a point in each vector to an axis in each. */
SNL_INLINE void split_axes(const vdouble points[4], vdouble axes[3]) {
    const vdouble xz[2] = {SHUFFLE_DOUBLES(points[0], points[1], 0, 4, 2, 6),
                           SHUFFLE_DOUBLES(points[2], points[3], 0, 4, 2, 6)};
    const vdouble y[2] = {SHUFFLE_DOUBLES(points[0], points[1], 1, 5, 3, 7),
                          SHUFFLE_DOUBLES(points[2], points[3], 1, 5, 3, 7)};
    axes[0] = SHUFFLE_DOUBLES(xz[0], xz[1], 0, 1, 4, 5);
    axes[1] = SHUFFLE_DOUBLES(y[0], y[1], 0, 1, 4, 5);
    axes[2] = SHUFFLE_DOUBLES(xz[0], xz[1], 2, 3, 6, 7);
}

/* The lanes of `factors`. Each term is one of these dotted with the normal or the moment. */
enum { DIRECTION_LANE, TO_CORNER_LANE, AHEAD_LANE, BACK_LANE };

/* The determinant, t, u and v of meet_triangle. */
SNL_INLINE vdouble terms_of_factors(const vdouble factors[3]) {
    vdouble left[3];
    vdouble right[3];
    for (int axis = 0; axis < 3; axis++) {
        left[axis] = SHUFFLE_DOUBLES(factors[axis], factors[axis], AHEAD_LANE, AHEAD_LANE,
                                     TO_CORNER_LANE, TO_CORNER_LANE);
        right[axis] = SHUFFLE_DOUBLES(factors[axis], factors[axis], BACK_LANE, BACK_LANE,
                                      DIRECTION_LANE, DIRECTION_LANE);
    }
    vdouble crosses[3];
    real_cross(left, right, crosses);
    return real_dot(factors, crosses);
}

SNL_INLINE triangle_errors errors_of_factors(const vdouble factors[3]) {
    const vdouble sizes = greater_double(
        greater_double(vabs_double(factors[0]), vabs_double(factors[1])), vabs_double(factors[2]));
    return bound_triangle_errors(
        greater_double(splat_double(sizes[AHEAD_LANE]), splat_double(sizes[BACK_LANE])),
        splat_double(sizes[TO_CORNER_LANE]), splat_double(sizes[DIRECTION_LANE]));
}

/* For a triangle whose numbers lie `stride` apart. True if the ray's line surely meets it, at
 * exactly this contact, by the rules of judge_estimates. False proves nothing. */
SNL_INLINE bool prove_contact(const float *numbers, size_t stride, const snell_ray *ray,
                              snl_contact *contact) {
    const float *whole_ray = (const float *)(const void *)ray;
    const vdouble corner = widen_xyz(numbers, stride);
    const vdouble points[4] = {[DIRECTION_LANE] = widen(load_half(whole_ray + 4)),
                               [TO_CORNER_LANE] = corner - widen(load_half(whole_ray)),
                               [AHEAD_LANE] = widen_xyz(numbers + 6 * stride, stride) - corner,
                               [BACK_LANE] = corner - widen_xyz(numbers + 3 * stride, stride)};
    vdouble factors[3];
    split_axes(points, factors);
    const vdouble terms = terms_of_factors(factors);
    const triangle_errors errors = errors_of_factors(factors);

    const vdouble inverse = 1 / splat_double(terms[0]);
    const vdouble ttuv = SHUFFLE_DOUBLES(terms, terms, 1, 1, 2, 3) * inverse;
    const vdouble t_error =
        (errors.t + vabs_double(ttuv) * errors.determinant) * vabs_double(inverse);
    const vhalf rounded = __builtin_convertvector(ttuv + t_error * (vdouble){-1, 1, 0, 0}, vhalf);
    *contact = (snl_contact){rounded[0] + 0.0F, rounded[2], rounded[3]};
    return rounded[0] == rounded[1] && errors.weights[0] * fabs(inverse[0]) < 0x1p-24 &&
           contact->u > 0x1p-22F && contact->v > 0x1p-22F && 1 - contact->u - contact->v > 0x1p-22F;
}

#endif
