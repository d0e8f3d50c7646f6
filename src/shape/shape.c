#include "shape/shape.h"

bool snl_shape_is_good(const snl_shape *shape) {
    bool in_range = true;
    for (unsigned i = 0; i < shape_numbers(shape->kind); i++) {
        in_range &= fabs(shape->numbers[i]) <= SNL_LARGEST_DOUBLE;
    }
    if (shape->kind == SNL_TRIANGLE) {
        return in_range && vec3_max_norm(snl_triangle_normal(shape->numbers)) > 0;
    }
    return in_range && solid_of(shape->kind)->is_good(shape->numbers);
}

void snl_bound_shape(const snl_shape *shape, const double anchor[3], double lower[3],
                     double upper[3]) {
    const double *numbers = shape->numbers;
    if (shape->kind != SNL_TRIANGLE) {
        solid_of(shape->kind)->bound(numbers, anchor, lower, upper);
        return;
    }
    for (int axis = 0; axis < 3; axis++) {
        const double *values = numbers + axis;
        lower[axis] = lesser(lesser(values[0], values[3]), values[6]) - anchor[axis];
        upper[axis] = greater(greater(values[0], values[3]), values[6]) - anchor[axis];
    }
}

SNL_INLINE double reported_distance(const snl_aim *aim, double t) {
    return aim->rounds ? round_distance(t) : t + 0.0;
}

int snl_meet_solid(const snl_shape *shape, const snl_aim *aim, snl_meeting meetings[2]) {
    snl_passage passage;
    if (!solid_of(shape->kind)->pass(shape->numbers, aim, &passage) ||
        (passage.grazes && aim->shift)) {
        return 0;
    }
    int count = 0;
    for (int end = 0; end < 2; end++) {
        const double t = reported_distance(aim, passage.t[end]);
        if (passage.face[end] != SNL_NO_FACE && aim_holds(aim, t)) {
            meetings[count++] = (snl_meeting){t, 0, 0, end ? SNELL_BACK : SNELL_FRONT, end};
        }
    }
    return count;
}

/* The point that t names is off by t's rounding, and from afar or at a grazing angle by more than
 * the triangle's size. So t is found again in doubles, and the point kept to the triangle's box. */
static snl_spot land_on_triangle(const snl_shape *shape, const snl_aim *aim, double t) {
    snl_aim unrounded = *aim;
    unrounded.rounds = false;
    unrounded.tmin = -DBL_MAX;
    unrounded.tmax = DBL_MAX;
    snl_meeting meeting;
    if (aim->rounds && snl_meet_triangle(shape->numbers, &unrounded, &meeting, &(uint64_t){0})) {
        t = meeting.t;
    }
    double lower[3];
    double upper[3];
    double from_corner[3];
    snl_bound_shape(shape, shape->numbers, lower, upper);
    for (int axis = 0; axis < 3; axis++) {
        double reached = (aim->origin[axis] - shape->numbers[axis]) + aim->direction[axis] * t;
        from_corner[axis] = lesser(greater(reached, lower[axis]), upper[axis]);
    }
    const vec3 normal = unit_vector(snl_triangle_normal(shape->numbers));
    vec3 offset = vec3_from_doubles(from_corner);
    offset = vec3_along(offset, normal, -vec3_dot(offset, normal));
    return (snl_spot){vec3_add(vec3_from_doubles(shape->numbers), offset), normal};
}

snl_spot snl_land_on_shape(const snl_shape *shape, const snl_aim *aim, double t) {
    if (shape->kind == SNL_TRIANGLE) {
        return land_on_triangle(shape, aim, t);
    }
    const snl_solid *solid = solid_of(shape->kind);
    snl_passage passage;
    (void)solid->pass(shape->numbers, aim, &passage);
    const int end = passage.face[0] == SNL_NO_FACE || t > reported_distance(aim, passage.t[0]);
    return solid->land(shape->numbers, aim, &passage, end);
}
