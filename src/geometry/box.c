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

/* The line meets the plane of a face at the t `to` over `along`. Moving the origin by an outer axis
 * takes that axis's entry of `row` from `to`. */
typedef struct exact_plane {
    snl_exact to, along, row[3];
} exact_plane;

static void solve_plane(const double *box, const snl_placed_ray *ray, int axis, bool is_upper,
                        exact_plane *plane) {
    snl_exact vector[3];
    snl_exact_inverse_row(ray, axis, plane->row, &vector[0]);
    snl_exact_step(ray->outer->origin, box + (is_upper ? UPPER : 0), ray->transform, false, vector);
    snl_exact_dot(plane->row, vector, &plane->to);
    snl_exact_vector(ray->outer->direction, vector);
    snl_exact_dot(plane->row, vector, &plane->along);
}

/* Whether the line enters the slab of an axis (end 0) or leaves it (end 1) by its upper face. */
SNL_INLINE bool is_upper_face(const snl_placed_ray *ray, int axis, int end) {
    return (ray->direction[axis] > 0) == end;
}

SNL_OUT_OF_LINE int exact_side(const double *box, const snl_placed_ray *ray, int axis,
                               bool is_upper) {
    exact_plane plane;
    solve_plane(box, ray, axis, is_upper, &plane);
    return plane.to.sign;
}

/* The sign of a face's coordinate less the origin's, after the ray's shift if `shifts`. */
static int side_of_face(const double *box, const snl_placed_ray *ray, int axis, bool is_upper,
                        bool shifts) {
    const double to = box[is_upper ? UPPER + axis : axis] - ray->origin[axis];
    int side = fabs(to) >= 2 * ray->origin_error[axis] ? (to > 0) - (to < 0)
                                                       : exact_side(box, ray, axis, is_upper);
    for (int i = 0; shifts && side == 0 && i < 3; i++) {
        const double shift = ray->inverse ? ray->inverse[3 * i + axis] : i == axis;
        side = (shift < 0) - (shift > 0);
    }
    return side;
}

/* 1 if the origin lies between the faces of an axis, 0 if in one of them, and else -1. */
static double depth_in_slab(const double *box, const snl_placed_ray *ray, int axis, bool shifts) {
    return lesser(-side_of_face(box, ray, axis, false, shifts),
                  side_of_face(box, ray, axis, true, shifts));
}

/* Whether the line enters the slab of one axis no later than it leaves that of another. */
SNL_OUT_OF_LINE bool enters_in_time(const double *box, const snl_placed_ray *ray, int entered,
                                    int left) {
    exact_plane entry;
    exact_plane exit;
    solve_plane(box, ray, entered, is_upper_face(ray, entered, 0), &entry);
    solve_plane(box, ray, left, is_upper_face(ray, left, 1), &exit);
    int lead = snl_compare_quotients(&exit.to, &exit.along, &entry.to, &entry.along);
    for (int i = 0; ray->outer->shift && lead == 0 && i < 3; i++) {
        lead = snl_compare_quotients(&entry.row[i], &entry.along, &exit.row[i], &exit.along);
    }
    return lead >= 0;
}

/* Where the line enters and leaves the slab of one axis, in doubles. */
typedef struct slab {
    int axis;
    double t[2], error[2];
} slab;

static slab solve_slab(const double *box, const snl_placed_ray *ray, int axis) {
    slab made = {.axis = axis};
    const double inverse = 1 / ray->direction[axis];
    for (int end = 0; end < 2; end++) {
        const double face = box[is_upper_face(ray, axis, end) ? UPPER + axis : axis];
        made.t[end] = (face - ray->origin[axis]) * inverse;
        const double moved =
            ray->origin_error[axis] + fabs(made.t[end]) * ray->direction_error[axis];
        made.error[end] = 2 * moved * fabs(inverse) + 0x1p-50 * fabs(made.t[end]) + DBL_MIN;
    }
    return made;
}

SNL_OUT_OF_LINE double exact_slab_end(const double *box, const snl_placed_ray *ray, int axis,
                                      bool is_upper) {
    exact_plane plane;
    solve_plane(box, ray, axis, is_upper, &plane);
    return snl_round_quotient(&plane.to, &plane.along, ray->outer->rounds);
}

static double round_slab_end(const double *box, const snl_placed_ray *ray, const slab *own,
                             int end) {
    double rounded;
    if (settle_distance(ray->outer, own->t[end], 0, own->error[end], &rounded)) {
        return rounded;
    }
    const int axis = own->axis;
    const bool is_upper = is_upper_face(ray, axis, end);
    double high[3];
    double low[3];
    const double error =
        snl_step_from_ray(ray, own->t[end], box + (is_upper ? UPPER : 0), high, low);
    const double step = high[axis] / ray->direction[axis];
    const double step_error =
        2 * (error + fabs(step) * ray->direction_error[axis]) / fabs(ray->direction[axis]) +
        0x1p-50 * fabs(step) + DBL_MIN;
    return settle_distance(ray->outer, own->t[end], step, step_error, &rounded)
               ? rounded
               : exact_slab_end(box, ray, axis, is_upper);
}

/* Finds the last entry or the first exit. Rounding keeps order, so it is that of the rounded ones.
 * Like the other tests here, these take an overflow or a NaN to prove nothing. */
static void find_chord_end(const double *box, const snl_placed_ray *ray, const slab *slabs,
                           int count, int end, snl_chord *chord) {
    const double inward = end ? -1 : 1;
    double least = -INFINITY;
    for (const slab *own = slabs; own < slabs + count; own++) {
        least = greater(inward * own->t[end] - own->error[end], least);
    }
    chord->face[end] = SNL_NO_FACE;
    for (const slab *own = slabs; own < slabs + count; own++) {
        if (inward * own->t[end] + own->error[end] < least) {
            continue;
        }
        const double t = round_slab_end(box, ray, own, end);
        if (chord->face[end] == SNL_NO_FACE || inward * t > inward * chord->t[end]) {
            chord->t[end] = t;
            chord->face[end] = own->axis;
        }
    }
}

/* The line meets the box if it enters each slab no later than it leaves every other. */
static bool intersect_box(const double *box, const snl_placed_ray *ray, snl_chord *chord) {
    slab slabs[3];
    int count = 0;
    for (int axis = 0; axis < 3; axis++) {
        if (ray->direction[axis] != 0) {
            slabs[count++] = solve_slab(box, ray, axis);
        } else if (depth_in_slab(box, ray, axis, ray->outer->shift) < 0) {
            return false;
        }
    }
    for (const slab *entered = slabs; entered < slabs + count; entered++) {
        for (const slab *left = slabs; left < slabs + count; left++) {
            const double lead = left->t[1] - entered->t[0];
            const double error = left->error[1] + entered->error[0];
            if (left != entered && !(lead > error) &&
                (lead < -error || !enters_in_time(box, ray, entered->axis, left->axis))) {
                return false;
            }
        }
    }
    chord->grazes = false;
    find_chord_end(box, ray, slabs, count, 0, chord);
    find_chord_end(box, ray, slabs, count, 1, chord);
    return true;
}

static vec3 inset_in_box(const double *box, snl_surface_point spot, const double margins[3]) {
    double position[3];
    vec3_to_doubles(spot.position, position);
    for (int axis = 0; axis < 3; axis++) {
        const double margin =
            axis == spot.face ? 0 : lesser(margins[axis], (box[UPPER + axis] - box[axis]) / 2);
        position[axis] =
            lesser(greater(position[axis], box[axis] + margin), box[UPPER + axis] - margin);
    }
    return vec3_from_doubles(position);
}

static snl_surface_point surface_of_box(const double *box, const snl_placed_ray *ray,
                                        const snl_chord *chord, int end) {
    const int face = chord->face[end];
    const bool is_upper = is_upper_face(ray, face, end);
    const double plane = box[is_upper ? UPPER + face : face];
    const double t = (plane - ray->origin[face]) / ray->direction[face];
    double position[3];
    double normal[3] = {0, 0, 0};
    for (int axis = 0; axis < 3; axis++) {
        const double reached = ray->origin[axis] + t * ray->direction[axis];
        position[axis] = lesser(greater(reached, box[axis]), box[UPPER + axis]);
    }
    position[face] = plane;
    normal[face] = is_upper ? 1 : -1;
    return (snl_surface_point){vec3_from_doubles(position), vec3_from_doubles(normal), 0, face};
}

static double depth_in_box(const double *box, const snl_placed_ray *ray) {
    return lesser(lesser(depth_in_slab(box, ray, 0, false), depth_in_slab(box, ray, 1, false)),
                  depth_in_slab(box, ray, 2, false));
}

static vec3 to_box(const double *box, vec3 point) {
    const vec3 above = vec3_sub(point, vec3_from_doubles(box));
    const vec3 below = vec3_sub(vec3_from_doubles(box + UPPER), point);
    const double depth = lesser(lesser(lesser(above.x, below.x), lesser(above.y, below.y)),
                                lesser(above.z, below.z));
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
                                .inset = inset_in_box,
                                .to_nearest = to_box,
                                .depth = depth_in_box};
