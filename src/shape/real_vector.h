/* Products of three-component vectors, with no fused operation, so that scalar and vector code get
 * the same bits. Before including this file, make `real` a double or a vector of doubles. */
#ifndef SNELL_SHAPE_REAL_VECTOR_H
#define SNELL_SHAPE_REAL_VECTOR_H

#include "base/bits.h"

#include <math.h>

#ifdef LANES
#define real_abs vabs_double
#else
#define real_abs fabs
#endif

SNL_INLINE real real_dot(const real a[3], const real b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

SNL_INLINE void real_cross(const real a[3], const real b[3], real result[3]) {
    result[0] = a[1] * b[2] - a[2] * b[1];
    result[1] = a[2] * b[0] - a[0] * b[2];
    result[2] = a[0] * b[1] - a[1] * b[0];
}

#endif
