/* A box's faces are numbered by their axis. */
#include "shape/solid.h"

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
static bool shifts_upward(const snl_aim *aim, int axis) {
    int i = 0;
    while (aim->shift && i < 2 && aim->shift[i][axis] == 0) {
        i++;
    }
    return aim->shift && aim->shift[i][axis] > 0;
}

static bool pass_box(const double *box, const snl_aim *aim, snl_passage *passage) {
    *passage = (snl_passage){{-INFINITY, INFINITY}, {0, 0}, false};
    bool meets = true;
    for (int axis = 0; axis < 3; axis++) {
        double to_lower = box[axis] - aim->origin[axis];
        double to_upper = box[UPPER + axis] - aim->origin[axis];
        double speed = aim->direction[axis];
        /* Dividing would give 0 / 0 for a ray that lies in a face. */
        if (speed == 0) {
            meets &= to_lower <= 0 && to_upper >= 0;
            passage->grazes |= (shifts_upward(aim, axis) ? to_upper : to_lower) == 0;
            continue;
        }
        double entry = (speed > 0 ? to_lower : to_upper) / speed;
        double exit = (speed > 0 ? to_upper : to_lower) / speed;
        if (entry > passage->t[0]) {
            passage->t[0] = entry;
            passage->face[0] = axis;
        }
        if (exit < passage->t[1]) {
            passage->t[1] = exit;
            passage->face[1] = axis;
        }
    }
    passage->grazes |= passage->t[0] == passage->t[1] && passage->face[0] != passage->face[1];
    return meets && passage->t[0] <= passage->t[1];
}

static snl_spot land_on_box(const double *box, const snl_aim *aim, const snl_passage *passage,
                            int end) {
    const int face = passage->face[end];
    const bool upper_face = (aim->direction[face] > 0) == end;
    double position[3];
    double normal[3] = {0, 0, 0};
    for (int axis = 0; axis < 3; axis++) {
        double reached = aim->origin[axis] + passage->t[end] * aim->direction[axis];
        position[axis] = lesser(greater(reached, box[axis]), box[UPPER + axis]);
    }
    position[face] = box[upper_face ? UPPER + face : face];
    normal[face] = upper_face ? 1 : -1;
    return (snl_spot){vec3_from_doubles(position), vec3_from_doubles(normal)};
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

const snl_solid snl_box = {box_is_good, bound_box, pass_box, land_on_box, to_box, depth_in_box};
