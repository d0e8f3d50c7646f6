/* The second tier, a vector at a time: rays against spheres. Tangents go to snl_meet_solid, whose
 * bits it matches. Include an instruction set's header first. */
#ifndef SNELL_SHAPE_VECTOR_SPHERE_H
#define SNELL_SHAPE_VECTOR_SPHERE_H

#include "shape/vector_verdicts.h"

#include "shape/sphere_formula.h"

typedef struct half_chord {
    vdouble entry, exit;
    vdouble clear_by; /* the discriminant over its error */
} half_chord;

SNL_INLINE half_chord cut_half(const vfloat center[3], vfloat radius, const vfloat origin[3],
                               const vfloat direction[3], int half) {
    vdouble wide[3][3];
    widen_point(center, half, wide[0]);
    widen_point(origin, half, wide[1]);
    widen_point(direction, half, wide[2]);
    vdouble wide_radius = widen(half_of(radius, half));
    sphere_terms terms = meet_sphere(wide[0], wide_radius, wide[1], wide[2]);
    vdouble half_length = sqrt_double(vabs_double(terms.half_length_squared));
    vdouble reach = widen(half_of(distance_between(center, origin) + radius, half));
    return (half_chord){terms.middle - half_length, terms.middle + half_length,
                        terms.discriminant / (SPHERE_TANGENT_ERROR * wide_radius * reach)};
}

/* Each lane has its own ray and sphere. */
SNL_INLINE verdicts judge_spheres(const vfloat center[3], vfloat radius, const vfloat origin[3],
                                  const vfloat direction[3], vfloat tmin, vfloat tmax) {
    half_chord low = cut_half(center, radius, origin, direction, 0);
    half_chord high = cut_half(center, radius, origin, direction, 1);
    vfloat entry = narrow(low.entry, high.entry);
    vfloat clear_by = narrow(low.clear_by, high.clear_by);
    verdicts result = {0};
    result.t = choose(at_most(tmin, entry), entry, narrow(low.exit, high.exit)) + 0.0F;
    result.hit = less(splat(2), clear_by) & at_most(tmin, result.t) & at_most(result.t, tmax);
    result.unknown = at_most(vabs(clear_by), splat(2));
    return result;
}

#endif
