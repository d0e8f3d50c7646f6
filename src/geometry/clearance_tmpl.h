/* How far a new ray must start from a surface and from its edges, for one hit or a vector of them.
 * docs/exactness.md derives the bounds. */
#ifndef SNELL_GEOMETRY_CLEARANCE_TMPL_H
#define SNELL_GEOMETRY_CLEARANCE_TMPL_H

#include "math/real3_tmpl.h"

#include <float.h>

typedef struct clearances {
    real clearance; /* along the normal */
    real reach;     /* bounds the step from the position to a rounded origin */
    /* At this distance from an edge, a face that meets it at one degree is clear of that origin. */
    real margin;
} clearances;

/* The position lies within `error` of the surface, and `size` bounds the shape's coordinates. The
 * origin is rounded to floats if `rounds`.
 *
 * Rounding moves a point along the normal by at most epsilon * sum |normal| |position|. A little
 * over three times that also clears a flat neighbour that rounded vertices have tilted. Near a
 * coordinate plane that vanishes, and the share of `size` spares the next ray exact arithmetic.
 * FLT_MIN covers rounding among the denormals. */
SNL_INLINE clearances clearances_at(const real position[3], const real normal[3], real error,
                                    real size, bool rounds) {
    const double epsilon = rounds ? 0x1p-24 : 0x1p-53;
    const real sizes[3] = {real_abs(position[0]), real_abs(position[1]), real_abs(position[2])};
    const real leans[3] = {real_abs(normal[0]), real_abs(normal[1]), real_abs(normal[2])};
    const real clearance =
        real_max(3.25 * (epsilon * real_dot(leans, sizes) + error), 0x1p-11 * epsilon * size) +
        (double)FLT_MIN;
    const real sideways = 1.25 * epsilon * (sizes[0] + sizes[1] + sizes[2]) + 0x1p-48 * size;
    return (clearances){clearance, clearance + sideways, 80 * clearance + sideways};
}

#endif
