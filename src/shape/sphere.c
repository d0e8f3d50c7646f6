#include "shape/sphere.h"

#include "shape/surface.h"

/* The line as seen from its point nearest the centre. The textbook discriminant cancels when the
 * sphere is small and far; this one does not (Haines et al., Ray Tracing Gems, chapter 7). */
typedef struct chord {
    int roots;
    double middle, half_length; /* in t */
    vec3 offset;                /* from the centre to the middle */
} chord;

SNL_INLINE chord find_chord(const snell_sphere *sphere, const snell_ray *ray) {
    vec3 direction = vec3_from_floats(ray->direction);
    vec3 from_center = vec3_sub(vec3_from_floats(ray->origin), vec3_from_floats(sphere->center));
    double per_length_squared = 1 / vec3_dot(direction, direction);
    double radius = sphere->radius;

    chord result = {0};
    result.middle = -vec3_dot(from_center, direction) * per_length_squared;
    result.offset = vec3_along(from_center, direction, result.middle);
    double discriminant = radius * radius - vec3_dot(result.offset, result.offset);

    /* Near a tangent the offset is as long as the radius, and off by a few roundings of the
     * origin's distance. */
    double error = 0x1p-49 * radius * (vec3_max_norm(from_center) + radius);
    if (discriminant > error) {
        result.roots = 2;
        result.half_length = sqrt(discriminant * per_length_squared);
    } else if (discriminant >= -error) {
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
