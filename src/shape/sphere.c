#include "shape/solid.h"

typedef double real;
#include "shape/sphere_formula.h"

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
typedef struct chord {
    sphere_terms terms;
    vec3 direction;
    double half_length, error, t_scale;
} chord;

SNL_INLINE chord cut_sphere(const double *sphere, const snl_aim *aim) {
    const vec3 from_center = vec3_sub(vec3_from_doubles(aim->origin), vec3_from_doubles(sphere));
    const double size = vec3_max_norm(from_center) + sphere[RADIUS];
    const double scale = safe_scale(size);
    const double pace = safe_scale(vec3_max_norm(vec3_from_doubles(aim->direction)));
    const double radius = sphere[RADIUS] * scale;
    chord cut = {.direction = vec3_scale(vec3_from_doubles(aim->direction), pace),
                 .error = SPHERE_TANGENT_ERROR * radius * (size * scale),
                 .t_scale = pace / scale};
    double origin[3];
    double direction[3];
    vec3_to_doubles(vec3_scale(from_center, scale), origin);
    vec3_to_doubles(cut.direction, direction);
    cut.terms = meet_sphere((const double[3]){0}, radius, origin, direction);
    cut.half_length = cut.terms.discriminant > cut.error ? sqrt(cut.terms.half_length_squared) : 0;
    return cut;
}

static bool pass_sphere(const double *sphere, const snl_aim *aim, snl_passage *passage) {
    const chord cut = cut_sphere(sphere, aim);
    *passage = (snl_passage){{(cut.terms.middle - cut.half_length) * cut.t_scale,
                              (cut.terms.middle + cut.half_length) * cut.t_scale},
                             .grazes = !(cut.terms.discriminant > cut.error)};
    return cut.terms.discriminant >= -cut.error;
}

static snl_spot land_on_sphere(const double *sphere, const snl_aim *aim, const snl_passage *passage,
                               int end) {
    (void)passage;
    const chord cut = cut_sphere(sphere, aim);
    const vec3 outward = vec3_along(vec3_from_doubles(cut.terms.offset), cut.direction,
                                    end ? cut.half_length : -cut.half_length);
    /* From very far away, even a line through the centre counts as a tangent. */
    const vec3 normal =
        unit_vector(vec3_max_norm(outward) > 0 ? outward : vec3_scale(cut.direction, -1));
    return (snl_spot){vec3_along(vec3_from_doubles(sphere), normal, sphere[RADIUS]), normal};
}

static double depth_in_sphere(const double *sphere, vec3 point) {
    return sphere[RADIUS] - safe_length(vec3_sub(point, vec3_from_doubles(sphere)));
}

static vec3 to_sphere(const double *sphere, vec3 point) {
    const vec3 outward = vec3_sub(point, vec3_from_doubles(sphere));
    return vec3_scale(vec3_max_norm(outward) > 0 ? unit_vector(outward) : (vec3){1, 0, 0},
                      depth_in_sphere(sphere, point));
}

const snl_solid snl_sphere = {sphere_is_good, bound_sphere, pass_sphere,
                              land_on_sphere, to_sphere,    depth_in_sphere};
