/* The one double-precision formula for a ray and a sphere. */
#ifndef SNELL_GEOMETRY_SPHERE_FORMULA_TMPL_H
#define SNELL_GEOMETRY_SPHERE_FORMULA_TMPL_H

#include "math/real3_tmpl.h"

/* Near a tangent the offset is as long as the radius, and off by a few roundings of the origin's
 * distance. A discriminant within this times radius * (that distance + radius) counts as zero. */
#define SPHERE_TANGENT_ERROR 0x1p-49

/* The line as seen from its point nearest the centre. The textbook discriminant cancels when the
 * sphere is small and far; this one does not (Haines et al., Ray Tracing Gems, chapter 7). */
typedef struct sphere_terms {
    real middle;    /* in t */
    real offset[3]; /* from the centre to the middle */
    real discriminant, half_length_squared;
} sphere_terms;

SNL_INLINE sphere_terms solve_sphere(const real center[3], real radius, const real origin[3],
                                     const real direction[3]) {
    const real from_center[3] = {origin[0] - center[0], origin[1] - center[1],
                                 origin[2] - center[2]};
    real per_length_squared = 1 / real_dot(direction, direction);
    sphere_terms terms;
    terms.middle = -real_dot(from_center, direction) * per_length_squared;
    for (int axis = 0; axis < 3; axis++) {
        terms.offset[axis] = from_center[axis] + direction[axis] * terms.middle;
    }
    terms.discriminant = radius * radius - real_dot(terms.offset, terms.offset);
    terms.half_length_squared = terms.discriminant * per_length_squared;
    return terms;
}

#endif
