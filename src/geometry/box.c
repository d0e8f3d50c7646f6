/* A box's faces are numbered by their axis. */
#include "geometry/shape.h"

enum { UPPER = 3 };

static bool box_is_good(const double *box) {
    bool ordered = true;
    int long_sides = 0;
    for (int axis = 0; axis < 3; axis++) {
        ordered &= box[axis] <= box[UPPER + axis];
        long_sides += box[axis] < box[UPPER + axis];
    }
    return ordered && long_sides >= 2;
}

static void bound_box(const double *box, const double anchor[3], double lower[3], double upper[3]) {
    for (int axis = 0; axis < 3; axis++) {
        lower[axis] = box[axis] - anchor[axis];
        upper[axis] = box[UPPER + axis] - anchor[axis];
    }
}

/* For a line that lies in the plane of a face: whether its shift takes it toward the upper one. */
static bool shifts_upward(const snl_ray *ray, int axis) {
    int i = 0;
    while (ray->shift && i < 2 && ray->shift[i][axis] == 0) {
        i++;
    }
    return ray->shift && ray->shift[i][axis] > 0;
}

static bool intersect_box(const double *box, const snl_ray *ray, snl_chord *chord) {
    *chord = (snl_chord){{-INFINITY, INFINITY}, {0, 0}, false};
    bool meets = true;
    for (int axis = 0; axis < 3; axis++) {
        double to_lower = box[axis] - ray->origin[axis];
        double to_upper = box[UPPER + axis] - ray->origin[axis];
        double component = ray->direction[axis];
        /* Dividing would give 0 / 0 for a ray that lies in a face. */
        if (component == 0) {
            meets &= to_lower <= 0 && to_upper >= 0;
            chord->grazes |= (shifts_upward(ray, axis) ? to_upper : to_lower) == 0;
            continue;
        }
        double entry = (component > 0 ? to_lower : to_upper) / component;
        double exit = (component > 0 ? to_upper : to_lower) / component;
        if (entry > chord->t[0]) {
            chord->t[0] = entry;
            chord->face[0] = axis;
        }
        if (exit < chord->t[1]) {
            chord->t[1] = exit;
            chord->face[1] = axis;
        }
    }
    chord->grazes |= chord->t[0] == chord->t[1] && chord->face[0] != chord->face[1];
    return meets && chord->t[0] <= chord->t[1];
}

static snl_surface_point surface_of_box(const double *box, const snl_ray *ray,
                                        const snl_chord *chord, int end) {
    const int face = chord->face[end];
    const bool upper_face = (ray->direction[face] > 0) == end;
    double position[3];
    double normal[3] = {0, 0, 0};
    for (int axis = 0; axis < 3; axis++) {
        double reached = ray->origin[axis] + chord->t[end] * ray->direction[axis];
        position[axis] = lesser(greater(reached, box[axis]), box[UPPER + axis]);
    }
    position[face] = box[upper_face ? UPPER + face : face];
    normal[face] = upper_face ? 1 : -1;
    return (snl_surface_point){vec3_from_doubles(position), vec3_from_doubles(normal)};
}

static double depth_in_box(const double *box, vec3 point) {
    const vec3 above = vec3_sub(point, vec3_from_doubles(box));
    const vec3 below = vec3_sub(vec3_from_doubles(box + UPPER), point);
    return lesser(lesser(lesser(above.x, below.x), lesser(above.y, below.y)),
                  lesser(above.z, below.z));
}

static vec3 to_box(const double *box, vec3 point) {
    const double depth = depth_in_box(box, point);
    const double at[3] = {point.x, point.y, point.z};
    double step[3] = {0, 0, 0};
    for (int axis = 0; axis < 3; axis++) {
        const double to_lower = box[axis] - at[axis];
        const double to_upper = box[UPPER + axis] - at[axis];
        if (depth <= 0) {
            step[axis] = lesser(greater(0, to_lower), to_upper);
        } else if (to_lower == -depth || to_upper == depth) {
            step[axis] = to_lower == -depth ? to_lower : to_upper;
            break;
        }
    }
    return vec3_from_doubles(step);
}

const snl_shape_type snl_box = {.name = "box",
                                .numbers = 6,
                                .record_numbers = 6,
                                .positions = 1 << 0 | 1 << UPPER,
                                .bounding_volume = SNL_BOUNDING_BOX,
                                .is_good = box_is_good,
                                .bound = bound_box,
                                .intersect = intersect_box,
                                .surface = surface_of_box,
                                .to_nearest = to_box,
                                .depth = depth_in_box};
