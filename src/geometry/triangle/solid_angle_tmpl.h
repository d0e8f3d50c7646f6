/* The solid angles of triangles, one in each lane, by Van Oosterom and Strackee's formula: half of
 * each is the angle of the vector (cosine, volume) below. Corners are relative to the point. In
 * doubles no operation is fused, so every instruction set gives the same bits. */
#ifndef SNELL_GEOMETRY_TRIANGLE_SOLID_ANGLE_TMPL_H
#define SNELL_GEOMETRY_TRIANGLE_SOLID_ANGLE_TMPL_H

#include "base/arctangent.h"
#include "simd/doubles.h"

#include "math/float3_tmpl.h"
#include "math/real3_tmpl.h"

typedef struct solid_angle_terms {
    vdouble volume, cosine, lengths[3];
} solid_angle_terms;

SNL_INLINE solid_angle_terms find_solid_angle_terms(const vdouble to[9]) {
    solid_angle_terms terms;
    for (size_t corner = 0; corner < 3; corner++) {
        terms.lengths[corner] = sqrt_double(real_dot(to + 3 * corner, to + 3 * corner));
    }
    const vdouble *lengths = terms.lengths;
    vdouble across[3];
    real_cross(to + 3, to + 6, across);
    terms.volume = real_dot(to, across);
    terms.cosine = lengths[0] * lengths[1] * lengths[2] + real_dot(to, to + 3) * lengths[2] +
                   real_dot(to + 3, to + 6) * lengths[0] + real_dot(to + 6, to) * lengths[1];
    return terms;
}

/* snl_atan2 in each lane, but for the sign of a zero. */
SNL_INLINE vdouble arctangents(vdouble y, vdouble x) {
    const vdouble zero = splat_double(0);
    const vdouble small = lesser_double(vabs_double(x), vabs_double(y));
    const vdouble large = greater_double(vabs_double(x), vabs_double(y));
    const double root_of_three = 1.7320508075688772;
    const half_mask turned = less_double(0.2679 * large, small);
    const vdouble t = choose_double(turned, small * root_of_three - large, small) /
                      choose_double(turned, small + large * root_of_three, large + DBL_MIN);
    /* The series in two halves, which do not wait for each other. */
    const vdouble square = t * t;
    const vdouble fourth = square * square;
    const vdouble added =
        1 + fourth * (1.0 / 5 +
                      fourth * (1.0 / 9 +
                                fourth * (1.0 / 13 + fourth * (1.0 / 17 + fourth * (1.0 / 21)))));
    const vdouble taken =
        1.0 / 3 +
        fourth * (1.0 / 7 + fourth * (1.0 / 11 + fourth * (1.0 / 15 + fourth * (1.0 / 19))));
    vdouble angle =
        t * (added - square * taken) + choose_double(turned, splat_double(SNL_PI / 6), zero);
    angle = choose_double(less_double(vabs_double(x), vabs_double(y)), SNL_PI / 2 - angle, angle);
    angle = choose_double(less_double(x, zero), SNL_PI - angle, angle);
    return choose_double(less_double(y, zero), -angle, angle);
}

typedef struct solid_angle_estimate {
    vfloat volume, cosine;
    vfloat volume_error, cosine_error; /* bounds */
} solid_angle_estimate;

SNL_INLINE vfloat estimate_cosine(const vfloat to[9], const vfloat lengths[3]) {
    return multiply_add(
        dot_product(to, to + 3), lengths[2],
        multiply_add(dot_product(to + 6, to), lengths[1],
                     multiply_add(lengths[1], lengths[2], dot_product(to + 3, to + 6)) *
                         lengths[0]));
}

/* The terms in floats, from corners that were rounded once. The volume is found from the edges, so
 * that its error shrinks with the triangle. */
SNL_INLINE solid_angle_estimate estimate_solid_angle_terms(const vfloat to[9]) {
    const vfloat *b = to + 3;
    const vfloat *c = to + 6;
    const vfloat lengths[3] = {vsqrt(dot_product(to, to)), vsqrt(dot_product(b, b)),
                               vsqrt(dot_product(c, c))};
    const vfloat e[3] = {b[0] - to[0], b[1] - to[1], b[2] - to[2]};
    const vfloat f[3] = {c[0] - to[0], c[1] - to[1], c[2] - to[2]};
    vfloat normal[3];
    for (int axis = 0; axis < 3; axis++) {
        normal[axis] = multiply_subtract_from(e[(axis + 2) % 3], f[(axis + 1) % 3],
                                              e[(axis + 1) % 3] * f[(axis + 2) % 3]);
    }
    const vfloat edges = sum_of_sizes(e) + sum_of_sizes(f);
    const vfloat pair = lengths[1] * lengths[2];
    const vfloat product = lengths[0] * pair;
    const vfloat pairs = multiply_add(lengths[0], lengths[1] + lengths[2] + edges, pair);
    const vfloat steps = multiply_add(splat(0x1p-45F), lengths[0], 0x1p-23F * edges);
    return (solid_angle_estimate){dot_product(to, normal), estimate_cosine(to, lengths),
                                  multiply_add(steps, pairs, splat(0x1p-60F)), 0x1p-18F * product};
}

/* The same for triangles whose normals are known, and are as long as twice their areas. Each
 * component of `to` may be off by 3 * 2^-24 of its corner's distance and `slack` together. */
SNL_INLINE solid_angle_estimate estimate_with_normals(const vfloat to[9], const vfloat normal[3],
                                                      vfloat area, vfloat slack,
                                                      vfloat lengths[3]) {
    for (size_t corner = 0; corner < 3; corner++) {
        lengths[corner] = vsqrt(dot_product(to + 3 * corner, to + 3 * corner));
    }
    const vfloat first = (lengths[0] + slack) * 0x1p-17F;
    return (solid_angle_estimate){dot_product(to, normal), estimate_cosine(to, lengths),
                                  multiply_add(area, first, splat(0x1p-60F)),
                                  first * ((lengths[1] + slack) * (lengths[2] + slack))};
}

/* The gradient of the solid angle as the point moves, which is the magnetic field of a current
 * around the triangle's edges (Biot and Savart). `to` is as above. From at least g away, where no
 * corner's distance and the slack add up to more than L, roundings change it by less than
 * 2^-15 L^2 / g^3, if L < 2^8 g. */
SNL_INLINE void estimate_gradients(const vfloat to[9], const vfloat lengths[3],
                                   vfloat gradient[3]) {
    gradient[0] = gradient[1] = gradient[2] = splat(0);
    for (size_t corner = 0; corner < 3; corner++) {
        const size_t next = (corner + 1) % 3;
        const vfloat *a = to + 3 * corner;
        const vfloat *b = to + 3 * next;
        const vfloat product = lengths[corner] * lengths[next];
        const vfloat factor =
            (lengths[corner] + lengths[next]) / (product * (product + dot_product(a, b)));
        for (int axis = 0; axis < 3; axis++) {
            const vfloat across = multiply_subtract_from(a[(axis + 2) % 3], b[(axis + 1) % 3],
                                                         a[(axis + 1) % 3] * b[(axis + 2) % 3]);
            gradient[axis] = multiply_add(across, factor, gradient[axis]);
        }
    }
}

/* `errors` gets bounds, which are infinite or NaN where a point may be on either side of its
 * triangle. */
SNL_INLINE vfloat estimate_solid_angles(const solid_angle_estimate *terms, vfloat *errors) {
    const vfloat volume = terms->volume;
    const vfloat cosine = terms->cosine;
    const vmask is_steep = less(vabs(cosine), vabs(volume));
    const vfloat inverse = 1 / choose(is_steep, vabs(volume), vabs(cosine));
    const vfloat t = choose(is_steep, vabs(cosine), vabs(volume)) * inverse;
    /* Abramowitz and Stegun's formula 4.4.49, which is good to 2e-8. */
    static const float series[8] = {-.0161657367F, .0429096138F, -.0752896400F, .1065626393F,
                                    -.1420889944F, .1999355085F, -.3333314528F, 1};
    vfloat sum = splat(.0028662257F);
    for (int i = 0; i < 8; i++) {
        sum = multiply_add(sum, t * t, splat(series[i]));
    }
    vfloat angle = t * sum;
    angle = choose(is_steep, (float)(SNL_PI / 2) - angle, angle);
    angle = choose(less(cosine, splat(0)), (float)SNL_PI - angle, angle);
    *errors =
        choose(less(4 * (terms->volume_error + terms->cosine_error), vmax(vabs(volume), cosine)),
               3 * inverse * (terms->volume_error + terms->cosine_error * angle) + 0x1p-19F * angle,
               splat(INFINITY));
    return with_sign_of(2 * angle, volume);
}

#endif
