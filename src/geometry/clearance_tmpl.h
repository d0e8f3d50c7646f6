/* How far a new ray must start from a surface, for one hit or a vector of them. */
#ifndef SNELL_GEOMETRY_CLEARANCE_TMPL_H
#define SNELL_GEOMETRY_CLEARANCE_TMPL_H

#include "math/real3_tmpl.h"

#include <float.h>

/* From the magnitudes of the components of a position and its unit normal. The position must lie
 * within 2^-34 * shape_size of the surface, where shape_size is the shape's largest coordinate.
 *
 * Rounding a point to floats moves it along the normal by at most 2^-24 * sum |normal| |position|.
 * Eight times that also clears a flat neighbour that rounded vertices have tilted. FLT_MIN covers
 * rounding among the denormals. */
SNL_INLINE real clearance_for(const real position_sizes[3], const real normal_sizes[3],
                              real shape_size) {
    return 0x1p-21 * real_dot(normal_sizes, position_sizes) + 0x1p-32 * shape_size +
           (double)FLT_MIN;
}

#endif
