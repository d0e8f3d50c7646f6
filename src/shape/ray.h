/* What every test needs to know of a ray. */
#ifndef SNELL_SHAPE_RAY_H
#define SNELL_SHAPE_RAY_H

#include "base/bits.h"

#include <snell/snell.h>

#include <float.h>
#include <math.h>

/* SNELL_MAX_COORDINATE, which as a float lies a little below this. */
#define SNL_LARGEST_DOUBLE 1e18

/* False for a NaN. */
SNL_INLINE bool coordinates_in_range(const float *values, int count) {
    bool in_range = true;
    for (int i = 0; i < count; i++) {
        in_range &= fabsf(values[i]) <= SNELL_MAX_COORDINATE;
    }
    return in_range;
}

SNL_INLINE bool point_in_range(const double point[3]) {
    return (fabs(point[0]) <= SNL_LARGEST_DOUBLE) & (fabs(point[1]) <= SNL_LARGEST_DOUBLE) &
           (fabs(point[2]) <= SNL_LARGEST_DOUBLE);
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

/* To the nearest float, with zero as +0. */
SNL_INLINE float round_distance(double t) {
    return (float)t + 0.0F;
}

/* A ray of floats' hit on one shape. */
typedef struct snl_contact {
    float t, u, v;
} snl_contact;

#endif
