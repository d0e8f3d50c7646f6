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
    vdouble t, u, v, weight_error, determinant;
    vlong in_span; /* the line meets the plane at exactly this t */
    vlong out_of_span;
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

/* `rounds` is as in snl_aim. */
SNL_INLINE half_verdicts judge_half(const triangle_frame *frame, const double_rays *rays,
                                    bool rounds) {
    const vdouble to_corner[3] = {frame->corner[0] - rays->origin[0],
                                  frame->corner[1] - rays->origin[1],
                                  frame->corner[2] - rays->origin[2]};
    const triangle_errors errors = allow_for_underflow(
        bound_triangle_errors(greater_double(largest_size(frame->back), largest_size(frame->ahead)),
                              largest_size(to_corner), largest_size(rays->direction)));
    const triangle_terms terms = meet_triangle(frame, rays->origin, rays->direction);
    const vdouble inverse = 1 / terms.determinant;
    const vdouble t = terms.t * inverse;
    const vdouble error = (errors.t + vabs_double(t) * errors.determinant) * vabs_double(inverse);
    half_verdicts judged = {t,
                            terms.u * inverse,
                            terms.v * inverse,
                            errors.weights * vabs_double(inverse),
                            terms.determinant,
                            {0},
                            {0}};
    vdouble low = t - (2 * error + DBL_MIN);
    vdouble high = t + (2 * error + DBL_MIN);
    vlong known;
    if (rounds) {
        judged.t = low = round_to_floats(t - error);
        high = round_to_floats(t + error);
        known = low == high;
    } else {
        known = precision_margin(frame, rays->origin, rays->direction, t, inverse) > 0;
    }
    judged.in_span = known & (rays->tmin <= judged.t) & (judged.t <= rays->tmax);
    judged.out_of_span = (high < rays->tmin) | (rays->tmax < low);
    return judged;
}

/* The weights are judged as in judge_estimates. */
SNL_INLINE double_verdicts join_halves(const half_verdicts *low, const half_verdicts *high) {
    double_verdicts result = {
        {low->t, high->t},
        narrow(low->u, high->u),
        narrow(low->v, high->v),
        .from_front = narrow_mask((vlong)low->determinant >> 63, (vlong)high->determinant >> 63)};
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
