#include "shape/box.h"

#include "base/vec3.h"

typedef double real;
#include "shape/surface_formula.h"

typedef struct passage {
    bool meets;
    double t[2]; /* entering and leaving */
    int axis[2]; /* of the face at each */
} passage;

SNL_INLINE passage find_passage(const snell_box *box, const snell_ray *ray) {
    passage result = {true, {-INFINITY, INFINITY}, {0, 0}};
    for (int axis = 0; axis < 3; axis++) {
        double to_lower = (double)box->lower[axis] - ray->origin[axis];
        double to_upper = (double)box->upper[axis] - ray->origin[axis];
        double speed = ray->direction[axis];
        /* Dividing would give 0 / 0 for a ray that lies in a face. */
        if (speed == 0) {
            result.meets &= to_lower <= 0 && to_upper >= 0;
            continue;
        }
        double entry = (speed > 0 ? to_lower : to_upper) / speed;
        double exit = (speed > 0 ? to_upper : to_lower) / speed;
        if (entry > result.t[0]) {
            result.t[0] = entry;
            result.axis[0] = axis;
        }
        if (exit < result.t[1]) {
            result.t[1] = exit;
            result.axis[1] = axis;
        }
    }
    result.meets &= result.t[0] <= result.t[1];
    return result;
}

bool snl_box_interval(const snell_box *box, const snell_ray *ray, float interval[2]) {
    passage line = find_passage(box, ray);
    interval[0] = round_distance(line.t[0]);
    interval[1] = round_distance(line.t[1]);
    return line.meets;
}

snell_surface snl_box_surface(const snell_box *box, const snell_ray *ray, float t) {
    passage line = find_passage(box, ray);
    bool leaving = t > round_distance(line.t[0]);
    int face_axis = line.axis[leaving];
    bool upper_face = (ray->direction[face_axis] > 0) == leaving;

    double position[3];
    double normal_sizes[3] = {0, 0, 0};
    for (int axis = 0; axis < 3; axis++) {
        double reached = ray->origin[axis] + line.t[leaving] * ray->direction[axis];
        position[axis] = lesser(greater(reached, box->lower[axis]), box->upper[axis]);
    }
    position[face_axis] = upper_face ? box->upper[face_axis] : box->lower[face_axis];
    normal_sizes[face_axis] = 1;
    double size = greater(vec3_max_norm(vec3_from_floats(box->lower)),
                          vec3_max_norm(vec3_from_floats(box->upper)));
    const double position_sizes[3] = {fabs(position[0]), fabs(position[1]), fabs(position[2])};
    snell_surface surface = {.position = {position[0], position[1], position[2]},
                             .clearance = (float)clearance_for(position_sizes, normal_sizes, size)};
    surface.normal[face_axis] = upper_face ? 1 : -1;
    return surface;
}
