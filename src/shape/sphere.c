#include "shape/sphere.h"

#include "base/vec3.h"

typedef double real;
#include "shape/sphere_formula.h"

int snl_sphere_roots(const snell_sphere *sphere, const snell_ray *ray, float roots[2]) {
    const double center[3] = {sphere->center[0], sphere->center[1], sphere->center[2]};
    const double origin[3] = {ray->origin[0], ray->origin[1], ray->origin[2]};
    const double direction[3] = {ray->direction[0], ray->direction[1], ray->direction[2]};
    double radius = sphere->radius;
    sphere_terms terms = meet_sphere(center, radius, origin, direction);

    double distance = vec3_max_norm(vec3_sub(vec3_from_doubles(origin), vec3_from_doubles(center)));
    double error = SPHERE_TANGENT_ERROR * radius * (distance + radius);
    bool crosses = terms.discriminant > error;
    double half_length = crosses ? sqrt(terms.half_length_squared) : 0;
    roots[0] = round_distance(terms.middle - half_length);
    roots[1] = round_distance(terms.middle + half_length);
    return crosses ? 2 : terms.discriminant >= -error;
}
