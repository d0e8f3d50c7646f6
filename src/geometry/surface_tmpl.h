/* The surface at a hit, with a ray and a shape in each lane of a vector of doubles. No operation is
 * fused, so every instruction set gives the same bits. Include a set's header first. */
#ifndef SNELL_GEOMETRY_SURFACE_TMPL_H
#define SNELL_GEOMETRY_SURFACE_TMPL_H

#include "simd/doubles.h"

#include "geometry/clearance_tmpl.h"
#include "geometry/sphere_formula_tmpl.h"
#include "geometry/triangle_formula_tmpl.h"

/* Rays that hit at the rounded distance t. */
typedef struct wide_hit {
    vdouble origin[3], direction[3], t;
} wide_hit;

typedef struct wide_surface {
    vdouble position[3], normal[3], clearance;
} wide_surface;

typedef struct wide_plane {
    vdouble corner[3], normal[3];
    vdouble lower[3], upper[3]; /* the triangle's box */
    vdouble size;               /* bounds the triangle's coordinates */
} wide_plane;

SNL_INLINE void normalize_wide(vdouble a[3]) {
    vdouble factor = 1 / sqrt_double(real_dot(a, a));
    for (int axis = 0; axis < 3; axis++) {
        a[axis] *= factor;
    }
}

SNL_INLINE void set_clearance(wide_surface *surface, vdouble shape_size) {
    vdouble position[3];
    vdouble normal[3];
    for (int axis = 0; axis < 3; axis++) {
        position[axis] = vabs_double(surface->position[axis]);
        normal[axis] = vabs_double(surface->normal[axis]);
    }
    surface->clearance = clearance_for(position, normal, shape_size);
}

/* From three corners. The normal is left at its full length. Where the result is not positive, it
 * is too inaccurate, and snl_triangle_normal must replace it. */
SNL_INLINE vdouble start_plane(const vdouble corners[9], wide_plane *plane) {
    const triangle_vectors triangle = vectors_of_triangle(corners, NULL, corners);
    real_cross(triangle.edge2, triangle.edge1, plane->normal);
    for (int axis = 0; axis < 3; axis++) {
        vdouble first = plane->corner[axis] = corners[axis];
        plane->lower[axis] =
            lesser_double(first, lesser_double(corners[axis + 3], corners[axis + 6]));
        plane->upper[axis] =
            greater_double(first, greater_double(corners[axis + 3], corners[axis + 6]));
    }
    const vdouble edge_size = triangle.edge_size;
    plane->size = real_max_norm(corners) + edge_size;
    return real_max_norm(plane->normal) - TRIANGLE_LEAST_NORMAL * edge_size * edge_size;
}

SNL_INLINE vdouble depth_below(const wide_plane *plane, const vdouble point[3]) {
    const vdouble to_corner[3] = {plane->corner[0] - point[0], plane->corner[1] - point[1],
                                  plane->corner[2] - point[2]};
    return real_dot(to_corner, plane->normal);
}

/* The plane's normal is a unit vector by now. */
SNL_INLINE void surface_of_plane(const wide_plane *plane, const wide_hit *ray,
                                 wide_surface *surface) {
    vdouble *position = surface->position;
    for (int axis = 0; axis < 3; axis++) {
        position[axis] = ray->origin[axis] + ray->direction[axis] * ray->t;
    }
    /* A step along the ray undoes the rounding of t, and so is no longer than that rounding. What
     * is left comes from a distant origin or a grazing ray, and may exceed the triangle's size. */
    vdouble limit = 0x1p-24 * vabs_double(ray->t) + 0x1p-150;
    vdouble step = depth_below(plane, position) / real_dot(ray->direction, plane->normal);
    step = lesser_double(greater_double(step, -limit), limit);
    for (int axis = 0; axis < 3; axis++) {
        vdouble reached = position[axis] + ray->direction[axis] * step;
        position[axis] =
            lesser_double(greater_double(reached, plane->lower[axis]), plane->upper[axis]);
    }
    vdouble depth = depth_below(plane, position);
    for (int axis = 0; axis < 3; axis++) {
        position[axis] += plane->normal[axis] * depth;
        surface->normal[axis] = plane->normal[axis];
    }
    set_clearance(surface, plane->size + real_max_norm(position));
}

SNL_INLINE void surface_of_spheres(const vdouble center[3], vdouble radius, const wide_hit *ray,
                                   wide_surface *surface) {
    sphere_terms terms = solve_sphere(center, radius, ray->origin, ray->direction);
    const vdouble from_center[3] = {ray->origin[0] - center[0], ray->origin[1] - center[1],
                                    ray->origin[2] - center[2]};
    vdouble error = SPHERE_TANGENT_ERROR * radius * (real_max_norm(from_center) + radius);
    vdouble half_length = sqrt_double(choose_double(less_double(error, terms.discriminant),
                                                    terms.half_length_squared, splat_double(0)));
    vdouble entry = widen(__builtin_convertvector(terms.middle - half_length, vhalf));
    vdouble from_middle = choose_double(at_most_double(ray->t, entry), -half_length, half_length);
    vdouble *outward = surface->normal;
    for (int axis = 0; axis < 3; axis++) {
        outward[axis] = terms.offset[axis] + ray->direction[axis] * from_middle;
    }
    /* From very far away, even a line through the centre counts as a tangent. */
    half_mask central = at_most_double(real_max_norm(outward), splat_double(0));
    for (int axis = 0; axis < 3; axis++) {
        outward[axis] = choose_double(central, -ray->direction[axis], outward[axis]);
    }
    normalize_wide(outward);
    for (int axis = 0; axis < 3; axis++) {
        surface->position[axis] = center[axis] + outward[axis] * radius;
    }
    set_clearance(surface, real_max_norm(center) + radius);
}

#endif
