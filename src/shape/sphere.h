/* One ray against one sphere, by the one formula that every path uses. */
#ifndef SNELL_SHAPE_SPHERE_H
#define SNELL_SHAPE_SPHERE_H

#include "shape/ray.h"

SNL_INLINE bool sphere_is_good(const snell_sphere *sphere) {
    return coordinates_in_range(sphere->center, 3) && coordinates_in_range(&sphere->radius, 1) &&
           sphere->radius > 0;
}

/* Where a good ray's line meets a good sphere: the number of roots, and both in rising order. Each
 * names a point within 2^-47 * (|origin - center| + radius) of the sphere, before it is rounded. */
int snl_sphere_roots(const snell_sphere *sphere, const snell_ray *ray, float roots[2]);

#endif
