/* Lengths and unit vectors of any size, where squaring could leave a double's range. */
#ifndef SNELL_MATH_SCALING_H
#define SNELL_MATH_SCALING_H

#include "base/bits.h"
#include "base/vec3.h"

#include <stdbool.h>

/* Whether a few squares of numbers of this size can be multiplied within a double's range. */
SNL_INLINE bool has_safe_square(double size) {
    return size > 0x1p-150 && size < 0x1p150;
}

/* 1 for such a size, and else a power of two that makes it one. */
SNL_INLINE double safe_scale(double size) {
    return SNL_RARELY(!has_safe_square(size)) && size > 0
               ? ldexp(1, size < 0x1p-1000 ? 1000 : -ilogb(size))
               : 1;
}

/* For a vector of any size but zero. */
SNL_INLINE vec3 unit_vector(vec3 a) {
    return vec3_normalize(vec3_scale(a, safe_scale(vec3_max_norm(a))));
}

SNL_INLINE double safe_length(vec3 a) {
    const double scale = safe_scale(vec3_max_norm(a));
    return vec3_length(vec3_scale(a, scale)) / scale;
}

/* Some unit vector at right angles to a unit vector, by Duff and others (2017). */
SNL_INLINE vec3 perpendicular_to(vec3 a) {
    const double sign = a.z < 0 ? -1 : 1;
    const double share = -a.x / (sign + a.z);
    return (vec3){1 + sign * a.x * share, sign * a.y * share, -sign * a.x};
}

#endif
