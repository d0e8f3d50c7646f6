/* What every shape reports of the surface at a hit. */
#ifndef SNELL_SHAPE_SURFACE_H
#define SNELL_SHAPE_SURFACE_H

#include "base/vec3.h"
#include "shape/ray.h"

/* `position` must lie within 2^-34 * shape_size of the surface, where shape_size is the shape's
 * largest coordinate, and `normal` is a unit vector.
 *
 * Rounding a point to floats moves it along the normal by at most 2^-24 * sum |normal| |position|.
 * Eight times that also clears a flat neighbour that rounded vertices have tilted. FLT_MIN covers
 * rounding among the denormals. */
SNL_INLINE snell_surface make_surface(vec3 position, vec3 normal, double shape_size) {
    double rounding = vec3_dot(vec3_abs(normal), vec3_abs(position));
    snell_surface surface;
    vec3_to_doubles(position, surface.position);
    vec3_to_floats(normal, surface.normal);
    surface.clearance = (float)(0x1p-21 * rounding + 0x1p-32 * shape_size + FLT_MIN);
    return surface;
}

#endif
