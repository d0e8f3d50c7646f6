#include "geometry/shape.h"

#define ADDRESS_OF(kind, type) [kind] = &(type),
const snl_shape_type *const snl_shape_types[SNL_SHAPE_KINDS] = {SNL_EACH_SHAPE(ADDRESS_OF)};

bool snl_shape_is_good(const snl_shape *shape) {
    bool in_range = true;
    for (unsigned i = 0; i < shape_numbers(shape->kind); i++) {
        in_range &= fabs(shape->numbers[i]) <= SNL_LARGEST_DOUBLE;
    }
    return in_range && snl_shape_types[shape->kind]->is_good(shape->numbers);
}

SNL_INLINE double reported_distance(const snl_ray *ray, double t) {
    return ray->rounds ? round_distance(t) : t + 0.0;
}

int snl_intersect_shape(const snl_shape *shape, const snl_ray *ray, snl_intersection hits[2]) {
    snl_chord chord;
    if (!snl_shape_types[shape->kind]->intersect(shape->numbers, ray, &chord) ||
        (chord.grazes && ray->shift)) {
        return 0;
    }
    int count = 0;
    for (int end = 0; end < 2; end++) {
        const double t = reported_distance(ray, chord.t[end]);
        if (chord.face[end] != SNL_NO_FACE && is_within_interval(ray, t)) {
            hits[count++] = (snl_intersection){t, 0, 0, end ? SNELL_BACK : SNELL_FRONT, end};
        }
    }
    return count;
}

/* The point that t names is off by t's rounding, and from afar or at a grazing angle by more than
 * the triangle's size. So t is found again in doubles, and the point kept to the triangle's box. */
static snl_surface_point surface_of_triangle(const snl_shape *shape, const snl_ray *ray, double t) {
    t = ray->rounds ? snl_distance_to_plane(shape->numbers, ray, t) : t;
    double lower[3];
    double upper[3];
    double from_corner[3];
    snl_bound_shape(shape, shape->numbers, lower, upper);
    for (int axis = 0; axis < 3; axis++) {
        double reached = (ray->origin[axis] - shape->numbers[axis]) + ray->direction[axis] * t;
        from_corner[axis] = lesser(greater(reached, lower[axis]), upper[axis]);
    }
    const vec3 normal = unit_vector(snl_triangle_normal(shape->numbers));
    vec3 offset = vec3_from_doubles(from_corner);
    offset = vec3_along(offset, normal, -vec3_dot(offset, normal));
    return (snl_surface_point){vec3_add(vec3_from_doubles(shape->numbers), offset), normal};
}

snl_surface_point snl_surface_of_hit(const snl_shape *shape, const snl_ray *ray, double t) {
    if (shape->kind == SNL_TRIANGLE) {
        return surface_of_triangle(shape, ray, t);
    }
    const snl_shape_type *type = snl_shape_types[shape->kind];
    snl_chord chord;
    (void)type->intersect(shape->numbers, ray, &chord);
    const int end = chord.face[0] == SNL_NO_FACE || t > reported_distance(ray, chord.t[0]);
    return type->surface(shape->numbers, ray, &chord, end);
}
