/* The one double-precision formula for a ray and a triangle: Möller-Trumbore, with no fused
 * operation, so that scalar and vector code get the same bits. Before including this file, make
 * `real` a double or a vector of doubles. */
#ifndef SNELL_SHAPE_TRIANGLE_FORMULA_H
#define SNELL_SHAPE_TRIANGLE_FORMULA_H

#include "shape/real_vector.h"

/* Each term below is a sum of six products of three components. Every product passes through at
 * most eight roundings of 2^-53, its inputs' included, so the term is off by less than 48 * 2^-53
 * times the product of the three vectors' largest components. The rest of the factor pays for the
 * few operations that follow, and for rounding the bound itself. */
#define TRIANGLE_TERM_ERROR 0x1p-46

/* Each component of a frame's normal is off by at most 2^-50 times the square of the edges' largest
 * component. A normal that is larger than this times that square is accurate enough to report. */
#define TRIANGLE_LEAST_NORMAL 0x1p-13

typedef struct triangle_frame {
    real corner[3]; /* v0 */
    real back[3];   /* v0 - v1 */
    real ahead[3];  /* v2 - v0 */
    real normal[3]; /* (v1 - v0) x (v2 - v0) */
} triangle_frame;

/* The line meets the plane at t, u and v, each divided by the determinant. */
typedef struct triangle_terms {
    real determinant, t, u, v;
} triangle_terms;

SNL_INLINE triangle_frame frame_triangle(const real v0[3], const real v1[3], const real v2[3]) {
    triangle_frame frame;
    for (int axis = 0; axis < 3; axis++) {
        frame.corner[axis] = v0[axis];
        frame.back[axis] = v0[axis] - v1[axis];
        frame.ahead[axis] = v2[axis] - v0[axis];
    }
    real_cross(frame.ahead, frame.back, frame.normal);
    return frame;
}

SNL_INLINE triangle_terms meet_triangle(const triangle_frame *frame, const real origin[3],
                                        const real direction[3]) {
    real to_corner[3];
    real moment[3];
    for (int axis = 0; axis < 3; axis++) {
        to_corner[axis] = frame->corner[axis] - origin[axis];
    }
    real_cross(to_corner, direction, moment);
    return (triangle_terms){real_dot(direction, frame->normal), real_dot(to_corner, frame->normal),
                            real_dot(frame->ahead, moment), real_dot(frame->back, moment)};
}

/* Bounds on the terms' errors. `weights` serves u, v and determinant - u - v alike. */
typedef struct triangle_errors {
    real determinant, t, weights;
} triangle_errors;

/* The sizes are the largest components of the two edges, of v0 - origin, and of the direction. */
SNL_INLINE triangle_errors bound_triangle_errors(real edge_size, real corner_size,
                                                 real direction_size) {
    real per_edge = edge_size * TRIANGLE_TERM_ERROR;
    real per_area = per_edge * edge_size;
    return (triangle_errors){per_area * direction_size, per_area * corner_size,
                             per_edge * direction_size * (corner_size + corner_size + edge_size)};
}

/* With doubles for inputs a product can underflow. Nothing multiplies it by more than 2^270 after
 * that, so this much more error covers it. */
#define TRIANGLE_UNDERFLOW 0x1p-800

SNL_INLINE triangle_errors allow_for_underflow(triangle_errors errors) {
    return (triangle_errors){errors.determinant + TRIANGLE_UNDERFLOW, errors.t + TRIANGLE_UNDERFLOW,
                             errors.weights + TRIANGLE_UNDERFLOW};
}

/* For each component of the normal, the sum of its two products' sizes. */
SNL_INLINE void bound_normal(const triangle_frame *frame, real sizes[3]) {
    for (int axis = 0; axis < 3; axis++) {
        const int next = (axis + 1) % 3;
        const int last = (axis + 2) % 3;
        sizes[axis] = real_abs(frame->ahead[next] * frame->back[last]) +
                      real_abs(frame->ahead[last] * frame->back[next]);
    }
}

/* Positive if t = terms.t * inverse is within 1e-12 of the exact value, relatively. Each of the two
 * terms is off by at most 8 * 2^-53 of the sum of its products' sizes, so 1024 times the term is
 * the most that those sums may come to. */
SNL_INLINE real precision_margin(const triangle_frame *frame, const real origin[3],
                                 const real direction[3], real t, real inverse) {
    const real size = real_abs(t);
    real reach[3];
    real normal[3];
    bound_normal(frame, normal);
    for (int axis = 0; axis < 3; axis++) {
        reach[axis] =
            real_abs(frame->corner[axis] - origin[axis]) + size * real_abs(direction[axis]);
    }
    const real doubt = real_dot(reach, normal) + (size + 1) * (TRIANGLE_UNDERFLOW * 0x1p50);
    return 1024 * size - (doubt * real_abs(inverse) + 0x1p-1000);
}

#endif
