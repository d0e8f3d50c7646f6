/* The triangle test in doubles, with a ray and a triangle in each lane. What it cannot prove is
 * left to snl_intersect_triangle, whose bits it matches. */
#ifndef SNELL_GEOMETRY_TRIANGLE_DOUBLES_TMPL_H
#define SNELL_GEOMETRY_TRIANGLE_DOUBLES_TMPL_H

#include "geometry/triangle_formula_tmpl.h"
#include "math/double_double_tmpl.h"

/* Where rays meet their triangles' planes. A vector of doubles has half the lanes of one of floats.
 */
typedef struct plane_hits {
    /* The exact t lies between these, or for rays of doubles its rounding does. */
    vdouble t_low, t_high;
    vdouble u, v, weight_error;
    vdouble determinant; /* negative where the line meets the front */
} plane_hits;

SNL_INLINE void dd_transform(const vdouble matrix[9], double_double vector[3]) {
    const double_double given[3] = {vector[0], vector[1], vector[2]};
    for (int row = 0; row < 3; row++) {
        vector[row] =
            dd_add(dd_add(dd_scale(given[0], matrix[row]), dd_scale(given[1], matrix[3 + row])),
                   dd_scale(given[2], matrix[6 + row]));
    }
}

/* The numerator of the step that is left from t to the plane, in double-doubles. Doubles cannot
 * prove their own last bit, so a ray of doubles needs this. */
SNL_INLINE vdouble distance_residual(const vdouble corners[9], const vdouble *transform,
                                     const vdouble origin[3], const vdouble direction[3],
                                     vdouble t) {
    double_double to_corner[3];
    double_double edge1[3];
    double_double edge2[3];
    for (int axis = 0; axis < 3; axis++) {
        to_corner[axis] = transform ? (double_double){corners[axis], splat_double(0)}
                                    : exact_difference(corners[axis], origin[axis]);
        edge1[axis] = exact_difference(corners[axis], corners[3 + axis]);
        edge2[axis] = exact_difference(corners[6 + axis], corners[axis]);
    }
    if (transform) {
        dd_transform(transform, to_corner);
        dd_transform(transform, edge1);
        dd_transform(transform, edge2);
    }
    double_double terms[3];
    for (int axis = 0; axis < 3; axis++) {
        const int next = (axis + 1) % 3;
        const int last = (axis + 2) % 3;
        const double_double normal = dd_subtract(dd_multiply(edge2[next], edge1[last]),
                                                 dd_multiply(edge2[last], edge1[next]));
        const double_double from_origin =
            transform ? dd_add(to_corner[axis], exact_difference(transform[9 + axis], origin[axis]))
                      : to_corner[axis];
        terms[axis] =
            dd_multiply(normal, dd_subtract(from_origin, exact_product(direction[axis], t)));
    }
    /* The last sum cancels, so its own rounding is small beside the residual. */
    const double_double sum = dd_add(terms[0], terms[1]);
    return (sum.high + terms[2].high) + (sum.low + terms[2].low);
}

/* The arguments of weigh_from_nearby, which is too rare and too large to inline. As copies, they
 * leave the caller's own in registers. */
typedef struct far_pair {
    vdouble corners[9], transform[12], origin[3], direction[3];
    triangle_vectors triangle;
    triangle_terms terms;
    vdouble t;
    bool is_moved;
} far_pair;

SNL_OUT_OF_LINE void weigh_far_pair(far_pair *pair) {
    weigh_from_nearby(pair->corners, pair->is_moved ? pair->transform : NULL, pair->origin,
                      pair->direction, &pair->triangle, pair->t, &pair->terms);
}

SNL_INLINE plane_hits divide_terms(const triangle_terms *terms, vdouble inverse) {
    const vdouble t = terms->t * inverse;
    const vdouble error = distance_error(terms, t, inverse);
    return (plane_hits){t - error,
                        t + error,
                        terms->u * inverse,
                        terms->v * inverse,
                        terms->weight_error * vabs_double(inverse),
                        terms->determinant};
}

/* `transform` is as in vectors_of_triangle. `rounds` says that t will be rounded to a float. */
SNL_INLINE plane_hits intersect_planes(const vdouble corners[9], const vdouble *transform,
                                       const vdouble origin[3], const vdouble direction[3],
                                       bool rounds) {
    const triangle_vectors triangle = vectors_of_triangle(corners, transform, origin);
    triangle_terms terms = moller_trumbore(&triangle, direction);
    const vdouble inverse = 1 / terms.determinant;
    const vdouble t = terms.t * inverse;
    const vdouble error = distance_error(&terms, t, inverse);
    const half_mask is_far = is_far_from(&triangle);
    if (!rounds && SNL_RARELY(mask_bits(narrow_mask(is_far, is_far)))) {
        far_pair pair = {.triangle = triangle, terms, t, transform != NULL};
        memcpy(pair.corners, corners, sizeof pair.corners);
        memcpy(pair.origin, origin, sizeof pair.origin);
        memcpy(pair.direction, direction, sizeof pair.direction);
        if (transform) {
            memcpy(pair.transform, transform, sizeof pair.transform);
        }
        weigh_far_pair(&pair);
        terms = pair.terms;
    }
    plane_hits hits = divide_terms(&terms, inverse);
    if (!rounds) {
        const vdouble step = distance_residual(corners, transform, origin, direction, t) * inverse;
        const vdouble step_error = multiply_add_double(
            vabs_double(step), hits.weight_error + hits.weight_error, error * 0x1p-46 + 0x1p-1000);
        hits.t_low = t + (step - step_error);
        hits.t_high = t + (step + step_error);
    }
    return hits;
}

/* The weights are judged after rounding to floats, which saves work and leaves only those within
 * 2^-22 of an edge undecided. Nothing is decided unless their error is below 2^-24. That also
 * proves the determinant good, as the bound on t assumes, and it fails on any NaN or infinity. */
#define EDGE_MARGIN 0x1p-22F
#define LARGEST_WEIGHT_ERROR 0x1p-24F

/* What is proved of a vector of rays. A hit may still lie outside its ray's interval. */
typedef struct triangle_hits {
    vmask hit, miss; /* a hit is at exactly this t, u and v; lanes in neither are undecided */
    vfloat t, u, v;
    vdouble double_t[2]; /* for rays of doubles, of which `t` is only the rounding */
} triangle_hits;

/* From the first and the second half of the lanes. A ray that leaves a surface often has a t too
 * near zero to round, but surely below `tmin`. */
SNL_INLINE triangle_hits decide_hits(const plane_hits *first, const plane_hits *second, vfloat tmin,
                                     bool rounds) {
    triangle_hits hits;
    hits.t = narrow(first->t_low, second->t_low) + 0.0F;
    hits.u = narrow(first->u, second->u);
    hits.v = narrow(first->v, second->v);
    hits.double_t[0] = first->t_low;
    hits.double_t[1] = second->t_low;
    const vfloat t_high = narrow(first->t_high, second->t_high);
    const vmask t_is_known = rounds ? equal(hits.t, t_high)
                                    : narrow_mask(at_most_double(first->t_high, first->t_low),
                                                  at_most_double(second->t_high, second->t_low));
    const vfloat least_weight = vmin(vmin(hits.u, hits.v), 1 - hits.u - hits.v);
    const vmask trusted =
        less(narrow(first->weight_error, second->weight_error), splat(LARGEST_WEIGHT_ERROR));
    hits.hit = trusted & t_is_known & less(splat(EDGE_MARGIN), least_weight);
    hits.miss = trusted & (less(least_weight, splat(-EDGE_MARGIN)) | less(t_high, tmin));
    return hits;
}

#endif
