/* The point where a ray hits a triangle, for one hit or a vector of them. */
#ifndef SNELL_GEOMETRY_SURFACE_TMPL_H
#define SNELL_GEOMETRY_SURFACE_TMPL_H

#include "math/real3_tmpl.h"

typedef struct boxed_plane {
    real corner[3], normal[3]; /* the normal is a unit vector */
    real lower[3], upper[3];   /* the triangle's box */
} boxed_plane;

/* Sets all but the normal. */
SNL_INLINE void box_plane(const real corners[9], boxed_plane *plane) {
    for (int axis = 0; axis < 3; axis++) {
        const real first = plane->corner[axis] = corners[axis];
        plane->lower[axis] = real_min(first, real_min(corners[axis + 3], corners[axis + 6]));
        plane->upper[axis] = real_max(first, real_max(corners[axis + 3], corners[axis + 6]));
    }
}

SNL_INLINE real depth_below(const boxed_plane *plane, const real point[3]) {
    const real to_corner[3] = {plane->corner[0] - point[0], plane->corner[1] - point[1],
                               plane->corner[2] - point[2]};
    return real_dot(to_corner, plane->normal);
}

/* `rounds` says that t was rounded to a float. */
SNL_INLINE void land_on_plane(const boxed_plane *plane, const real origin[3],
                              const real direction[3], real t, bool rounds, real point[3]) {
    for (int axis = 0; axis < 3; axis++) {
        point[axis] = origin[axis] + direction[axis] * t;
    }
    /* A step along the ray undoes the rounding of t, and so is no longer than that rounding. What
     * is left comes from a distant origin or a grazing ray, and may exceed the triangle's size. */
    const real limit = rounds ? 0x1p-24 * real_abs(t) + 0x1p-150 : 0x1p-53 * real_abs(t);
    real step = depth_below(plane, point) / real_dot(direction, plane->normal);
    step = real_min(real_max(step, -limit), limit);
    for (int axis = 0; axis < 3; axis++) {
        const real reached = point[axis] + direction[axis] * step;
        point[axis] = real_min(real_max(reached, plane->lower[axis]), plane->upper[axis]);
    }
    const real depth = depth_below(plane, point);
    for (int axis = 0; axis < 3; axis++) {
        point[axis] += plane->normal[axis] * depth;
    }
}

#endif
