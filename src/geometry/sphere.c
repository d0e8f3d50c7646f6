#include "geometry/shape.h"

#include "geometry/sphere_formula_tmpl.h"

enum { RADIUS = 3 };

static bool sphere_is_good(const double *sphere) {
    return sphere[RADIUS] > 0;
}

static void bound_sphere(const double *sphere, const double anchor[3], double lower[3],
                         double upper[3]) {
    for (int axis = 0; axis < 3; axis++) {
        lower[axis] = sphere[axis] - anchor[axis] - sphere[RADIUS];
        upper[axis] = sphere[axis] - anchor[axis] + sphere[RADIUS];
    }
}

/* The formula's terms, with lengths and the direction scaled to keep their squares in range. */
typedef struct scaled_terms {
    sphere_terms terms;
    vec3 direction;
    double half_length, error, t_scale;
} scaled_terms;

SNL_INLINE scaled_terms solve_scaled(const double *sphere, const snl_ray *ray) {
    const vec3 from_center = vec3_sub(vec3_from_doubles(ray->origin), vec3_from_doubles(sphere));
    const double size = vec3_max_norm(from_center) + sphere[RADIUS];
    const double scale = safe_scale(size);
    const double direction_scale = safe_scale(vec3_max_norm(vec3_from_doubles(ray->direction)));
    const double radius = sphere[RADIUS] * scale;
    scaled_terms cut = {.direction = vec3_scale(vec3_from_doubles(ray->direction), direction_scale),
                        .error = SPHERE_TANGENT_ERROR * radius * (size * scale),
                        .t_scale = direction_scale / scale};
    double origin[3];
    double direction[3];
    vec3_to_doubles(vec3_scale(from_center, scale), origin);
    vec3_to_doubles(cut.direction, direction);
    cut.terms = solve_sphere((const double[3]){0}, radius, origin, direction);
    cut.half_length = cut.terms.discriminant > cut.error ? sqrt(cut.terms.half_length_squared) : 0;
    return cut;
}

static bool intersect_sphere(const double *sphere, const snl_ray *ray, snl_chord *chord) {
    const scaled_terms cut = solve_scaled(sphere, ray);
    *chord = (snl_chord){{(cut.terms.middle - cut.half_length) * cut.t_scale,
                          (cut.terms.middle + cut.half_length) * cut.t_scale},
                         .grazes = !(cut.terms.discriminant > cut.error)};
    return cut.terms.discriminant >= -cut.error;
}

static snl_surface_point surface_of_sphere(const double *sphere, const snl_ray *ray,
                                           const snl_chord *chord, int end) {
    (void)chord;
    const scaled_terms cut = solve_scaled(sphere, ray);
    const vec3 outward = vec3_along(vec3_from_doubles(cut.terms.offset), cut.direction,
                                    end ? cut.half_length : -cut.half_length);
    /* From very far away, even a line through the centre counts as a tangent. */
    const vec3 normal =
        unit_vector(vec3_max_norm(outward) > 0 ? outward : vec3_scale(cut.direction, -1));
    return (snl_surface_point){vec3_along(vec3_from_doubles(sphere), normal, sphere[RADIUS]),
                               normal};
}

static double depth_in_sphere(const double *sphere, vec3 point) {
    return sphere[RADIUS] - safe_length(vec3_sub(point, vec3_from_doubles(sphere)));
}

static vec3 to_sphere(const double *sphere, vec3 point) {
    const vec3 outward = vec3_sub(point, vec3_from_doubles(sphere));
    return vec3_scale(vec3_max_norm(outward) > 0 ? unit_vector(outward) : (vec3){1, 0, 0},
                      depth_in_sphere(sphere, point));
}

const snl_shape_type snl_sphere = {.name = "sphere",
                                   .numbers = 4,
                                   .record_numbers = 4,
                                   .positions = 1 << 0,
                                   .bounding_volume = SNL_BOUNDING_SPHERE,
                                   .is_good = sphere_is_good,
                                   .bound = bound_sphere,
                                   .intersect = intersect_sphere,
                                   .surface = surface_of_sphere,
                                   .to_nearest = to_sphere,
                                   .depth = depth_in_sphere};
