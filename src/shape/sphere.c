#include "shape/sphere.h"

#include "shape/surface.h"

typedef double real;
#include "shape/sphere_formula.h"

typedef struct chord {
    int roots;
    double middle, half_length; /* in t */
    vec3 offset;                /* from the centre to the middle */
} chord;

SNL_INLINE chord find_chord(const snell_sphere *sphere, const snell_ray *ray) {
    const double center[3] = {sphere->center[0], sphere->center[1], sphere->center[2]};
    const double origin[3] = {ray->origin[0], ray->origin[1], ray->origin[2]};
    const double direction[3] = {ray->direction[0], ray->direction[1], ray->direction[2]};
    double radius = sphere->radius;
    sphere_terms terms = meet_sphere(center, radius, origin, direction);

    chord result = {.middle = terms.middle, .offset = vec3_from_doubles(terms.offset)};
    double distance = vec3_max_norm(vec3_sub(vec3_from_doubles(origin), vec3_from_doubles(center)));
    double error = SPHERE_TANGENT_ERROR * radius * (distance + radius);
    if (terms.discriminant > error) {
        result.roots = 2;
        result.half_length = sqrt(terms.half_length_squared);
    } else if (terms.discriminant >= -error) {
        result.roots = 1;
    }
    return result;
}

int snl_sphere_roots(const snell_sphere *sphere, const snell_ray *ray, float roots[2]) {
    chord line = find_chord(sphere, ray);
    roots[0] = round_distance(line.middle - line.half_length);
    roots[1] = round_distance(line.middle + line.half_length);
    return line.roots;
}

snell_surface snl_sphere_surface(const snell_sphere *sphere, const snell_ray *ray, float t) {
    chord line = find_chord(sphere, ray);
    vec3 direction = vec3_from_floats(ray->direction);
    bool entering = t <= round_distance(line.middle - line.half_length);
    vec3 outward =
        vec3_along(line.offset, direction, entering ? -line.half_length : line.half_length);
    /* From very far away, even a line through the centre counts as a tangent. */
    if (vec3_max_norm(outward) == 0) {
        outward = vec3_scale(direction, -1);
    }
    vec3 normal = vec3_normalize(outward);
    vec3 center = vec3_from_floats(sphere->center);
    return make_surface(vec3_along(center, normal, sphere->radius), normal,
                        vec3_max_norm(center) + sphere->radius);
}
