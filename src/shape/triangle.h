/* One ray against one triangle, exactly: in doubles where they prove the answer, else in exact
 * arithmetic. */
#ifndef SNELL_SHAPE_TRIANGLE_H
#define SNELL_SHAPE_TRIANGLE_H

#include "shape/surface.h"

typedef struct snl_triangle {
    float vertices[3][3];
} snl_triangle;

typedef struct snl_contact {
    float t, u, v;
} snl_contact;

/* For a good ray and a triangle in range: true on a hit whose rounded t lies in the span. Counts
 * each call that needed exact arithmetic in *exact_tests. */
bool snl_hit_triangle(const snl_triangle *triangle, const snell_ray *ray, snl_span span,
                      snl_contact *contact, uint64_t *exact_tests);

/* (v1 - v0) x (v2 - v0), to within 2^-36 of its length; so it is zero only if the area is. */
vec3 snl_triangle_normal(const snl_triangle *triangle);

typedef struct snl_plane {
    vec3 corner, normal; /* a unit normal */
    vec3 lower, upper;   /* the triangle's box */
    double size;         /* bounds the triangle's coordinates */
} snl_plane;

/* For a triangle with area. */
snl_plane snl_triangle_plane(const snl_triangle *triangle);

/* Where a ray that hits the plane's triangle at the rounded distance t does so. */
SNL_INLINE snell_surface plane_surface(const snl_plane *plane, const snell_ray *ray, float t) {
    vec3 direction = vec3_from_floats(ray->direction);
    vec3 position = vec3_along(vec3_from_floats(ray->origin), direction, t);
    double height = vec3_dot(vec3_sub(plane->corner, position), plane->normal);
    double climb = vec3_dot(direction, plane->normal);

    /* A step along the ray undoes the rounding of t, and so is no longer than that rounding. What
     * is left comes from a distant origin or a grazing ray, and may be more than the triangle's size. */
    double limit = 0x1p-24 * fabsf(t) + 0x1p-150;
    position = vec3_along(position, direction, lesser(greater(height / climb, -limit), limit));
    position = vec3_min(vec3_max(position, plane->lower), plane->upper);
    height = vec3_dot(vec3_sub(plane->corner, position), plane->normal);
    position = vec3_along(position, plane->normal, height);
    return make_surface(position, plane->normal, plane->size + vec3_max_norm(position));
}

#endif
