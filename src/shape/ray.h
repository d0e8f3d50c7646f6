/* What every test needs to know of a ray. */
#ifndef SNELL_SHAPE_RAY_H
#define SNELL_SHAPE_RAY_H

#include "base/bits.h"

#include <snell/snell.h>

#include <float.h>
#include <math.h>

/* False for a NaN. */
SNL_INLINE bool coordinates_in_range(const float *values, int count) {
    bool in_range = true;
    for (int i = 0; i < count; i++) {
        in_range &= fabsf(values[i]) <= SNELL_MAX_COORDINATE;
    }
    return in_range;
}

SNL_INLINE bool ray_is_good(const snell_ray *ray) {
    return coordinates_in_range(ray->origin, 3) && coordinates_in_range(ray->direction, 3) &&
           (ray->direction[0] != 0 || ray->direction[1] != 0 || ray->direction[2] != 0) &&
           ray->tmin <= ray->tmax;
}

/* The values of t that count as a hit. It is finite, since a t too large for a float is a miss. */
typedef struct snl_span {
    float min, max;
} snl_span;

SNL_INLINE snl_span span_of_ray(const snell_ray *ray) {
    return (snl_span){ray->tmin > -FLT_MAX ? ray->tmin : -FLT_MAX,
                      ray->tmax < FLT_MAX ? ray->tmax : FLT_MAX};
}

SNL_INLINE bool span_holds(snl_span span, float t) {
    return span.min <= t && t <= span.max;
}

/* To the nearest float, with zero as +0. */
SNL_INLINE float round_distance(double t) {
    return (float)t + 0.0F;
}

/* For a shape that a line enters and leaves: the first of the two that lies in the span. */
SNL_INLINE bool first_in_span(snl_span span, const float roots[2], float *t) {
    *t = roots[0] >= span.min ? roots[0] : roots[1];
    return span_holds(span, *t);
}

#endif
