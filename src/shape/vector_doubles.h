/* The second tier for rays and triangles that are given in doubles, a vector at a time. What it
 * cannot prove goes to snl_meet_triangle, whose bits it matches. */
#ifndef SNELL_SHAPE_VECTOR_DOUBLES_H
#define SNELL_SHAPE_VECTOR_DOUBLES_H

#include "shape/vector_triangle.h"
#include "simd/doubles.h"

typedef struct double_rays {
    vdouble origin[3], direction[3], tmin, tmax;
} double_rays;

typedef struct half_verdicts {
    vdouble t, u, v, weight_error;
    half_mask in_span; /* the line meets the plane at exactly this t */
    half_mask out_of_span, from_front;
} half_verdicts;

typedef struct double_verdicts {
    vdouble t[2];
    vfloat u, v;
    vmask hit, unknown; /* as in verdicts */
    vmask from_front;
} double_verdicts;

SNL_INLINE vdouble round_to_floats(vdouble a) {
    return widen(__builtin_convertvector(a, vhalf) + 0.0F);
}

/* The error of t's term, with that of the determinant times |t|, is below 2^-50 * (fixed + |t| *
 * growth). The weights' is as in triangle_errors. */
typedef struct double_errors {
    vdouble fixed, growth, weights;
} double_errors;

/* From bounds on the size of each component of v0 - origin and of the direction. These are the sums
 * of precision_margin, with a little to spare. */
SNL_INLINE double_errors bound_double_errors(const triangle_frame *frame,
                                             const vdouble to_corner[3],
                                             const vdouble direction[3]) {
    vdouble normal[3];
    bound_normal(frame, normal);
    const vdouble edge_size = greater_double(largest_size(frame->back), largest_size(frame->ahead));
    return (double_errors){
        real_dot(to_corner, normal) * (1 + 0x1p-40) + TRIANGLE_UNDERFLOW * 0x1p51,
        real_dot(direction, normal) * (1 + 0x1p-40) + TRIANGLE_UNDERFLOW * 0x1p51,
        bound_triangle_errors(edge_size, largest_size(to_corner), largest_size(direction)).weights +
            TRIANGLE_UNDERFLOW};
}

/* `rounds` is as in snl_aim. */
SNL_INLINE half_verdicts judge_half(const triangle_frame *frame, const double_errors *errors,
                                    const double_rays *rays, bool rounds) {
    const triangle_terms terms = meet_triangle(frame, rays->origin, rays->direction);
    const vdouble inverse = 1 / terms.determinant;
    const vdouble t = terms.t * inverse;
    const vdouble doubt =
        (errors->fixed + vabs_double(t) * errors->growth) * vabs_double(inverse) + 0x1p-960;
    half_verdicts judged = {t, terms.u * inverse, terms.v * inverse,
                            errors->weights * vabs_double(inverse),
                            .from_front = less_double(inverse, splat_double(0))};
    vdouble low = t - doubt * 0x1p-48;
    vdouble high = t + doubt * 0x1p-48;
    half_mask known = less_double(doubt, 1024 * vabs_double(t));
    if (rounds) {
        judged.t = low = round_to_floats(low);
        high = round_to_floats(high);
        known = at_most_double(high, low);
    }
    judged.in_span =
        known & at_most_double(rays->tmin, judged.t) & at_most_double(judged.t, rays->tmax);
    judged.out_of_span = less_double(high, rays->tmin) | less_double(rays->tmax, low);
    return judged;
}

/* The weights are judged as in judge_estimates. */
SNL_INLINE double_verdicts join_halves(const half_verdicts *low, const half_verdicts *high) {
    double_verdicts result = {{low->t, high->t},
                              narrow(low->u, high->u),
                              narrow(low->v, high->v),
                              .from_front = narrow_mask(low->from_front, high->from_front)};
    vfloat least_weight = min_of_three(result.u, result.v, 1 - result.u - result.v);
    vmask trusted = less(narrow(low->weight_error, high->weight_error), splat(0x1p-24F));
    vmask miss =
        less(least_weight, splat(-0x1p-22F)) | narrow_mask(low->out_of_span, high->out_of_span);
    result.hit =
        trusted & less(splat(0x1p-22F), least_weight) & narrow_mask(low->in_span, high->in_span);
    result.unknown = ~(result.hit | (trusted & miss));
    return result;
}

#endif
