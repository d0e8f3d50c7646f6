#include "shape/triangle.h"

#include "shape/exact.h"

typedef double real;
#include "shape/triangle_formula.h"

SNL_INLINE double edge_size_of(const triangle_frame *frame) {
    return greater(vec3_max_norm(vec3_from_doubles(frame->back)),
                   vec3_max_norm(vec3_from_doubles(frame->ahead)));
}

SNL_INLINE triangle_errors errors_of(const triangle_frame *frame, const double origin[3],
                                     const double direction[3]) {
    vec3 to_corner = vec3_sub(vec3_from_doubles(frame->corner), vec3_from_doubles(origin));
    return allow_for_underflow(bound_triangle_errors(edge_size_of(frame), vec3_max_norm(to_corner),
                                                     vec3_max_norm(vec3_from_doubles(direction))));
}

/* The side on which the line passes the edge that faces a corner: that corner's barycentric weight,
 * before the division. Where that is zero, a shift decides the sign. */
static snl_estimate exact_weight(const double corners[9], size_t corner, const snl_aim *aim,
                                 const double (*shift)[3]) {
    const double *start = corners + (corner + 2) % 3 * 3;
    snl_exact_vector direction;
    snl_exact_vector edge;
    snl_exact_vector to_start;
    snl_exact_vector_of(aim->direction, &direction);
    snl_exact_difference(corners + (corner + 1) % 3 * 3, start, &edge);
    snl_exact_difference(start, aim->origin, &to_start);
    snl_estimate weight = snl_exact_determinant(&direction, &edge, &to_start);
    for (int i = 0; shift && weight.fraction == 0 && i < 3; i++) {
        snl_exact_vector step;
        snl_exact_vector_of(shift[i], &step);
        weight = snl_exact_determinant(&step, &edge, &direction);
    }
    return weight;
}

/* The line meets the triangle in one point when its three weights have one sign between them, which
 * is returned; else 0. All are zero when it lies in the plane. Only those that doubles left in
 * doubt are computed again. */
SNL_OUT_OF_LINE int exact_facing(const double corners[9], const snl_aim *aim,
                                 const double weights[3], double error) {
    bool positive = false;
    bool negative = false;
    for (size_t i = 0; i < 3 && !(positive && negative); i++) {
        double weight = weights[i];
        if (!(fabs(weight) > error)) {
            weight = exact_weight(corners, i, aim, aim->shift).fraction;
        }
        positive |= weight > 0;
        negative |= weight < 0;
    }
    return positive - negative;
}

typedef struct exact_frame {
    snl_exact_vector first_edge, second_edge, to_corner;
} exact_frame;

static void frame_exactly(const double corners[9], const double from[3], exact_frame *frame) {
    snl_exact_difference(corners + 3, corners, &frame->first_edge);
    snl_exact_difference(corners + 6, corners, &frame->second_edge);
    snl_exact_difference(corners, from, &frame->to_corner);
}

static snl_estimate along_normal(const exact_frame *frame, const snl_exact_vector *vector) {
    return snl_exact_determinant(vector, &frame->first_edge, &frame->second_edge);
}

/* Where rounding turns from one float to the next. Infinity rounds as if it were 2^128. */
static double midpoint_between(float low, float high) {
    return 0.5 * (greater(low, -0x1p128) + lesser(high, 0x1p128));
}

/* The t of a line that is not parallel to the plane: correctly rounded, if the aim rounds. */
SNL_OUT_OF_LINE double exact_distance(const double corners[9], const snl_aim *aim) {
    exact_frame frame;
    snl_exact_vector direction;
    frame_exactly(corners, aim->origin, &frame);
    snl_exact_vector_of(aim->direction, &direction);
    const snl_estimate divisor = along_normal(&frame, &direction);
    const double t = snl_divide_estimates(along_normal(&frame, &frame.to_corner), divisor);
    if (!aim->rounds || isinf(t)) {
        return t;
    }
    float low = round_distance(t - 0x1p-48 * fabs(t));
    float high = round_distance(t + 0x1p-48 * fabs(t));
    if (low == high) {
        return low;
    }
    double midpoint = midpoint_between(low, high);
    double excess = snl_exact_excess(&frame.to_corner, midpoint, &direction, &frame.first_edge,
                                     &frame.second_edge);
    if (excess == 0) {
        return round_distance(midpoint);
    }
    return (excess > 0) == (divisor.fraction > 0) ? high : low;
}

/* For when the formula's determinant has vanished. */
SNL_OUT_OF_LINE void weigh_exactly(const double corners[9], const snl_aim *aim,
                                   snl_meeting *meeting) {
    exact_frame frame;
    snl_exact_vector direction;
    frame_exactly(corners, aim->origin, &frame);
    snl_exact_vector_of(aim->direction, &direction);
    const snl_estimate sum = along_normal(&frame, &direction);
    clamp_weights(snl_divide_estimates(exact_weight(corners, 1, aim, NULL), sum),
                  snl_divide_estimates(exact_weight(corners, 2, aim, NULL), sum), &meeting->u,
                  &meeting->v);
}

/* Such a ray misses. On voxels and buildings it often lies in the plane, where no bound decides. */
SNL_INLINE bool keeps_level_with(const double corners[9], const snl_aim *aim) {
    for (int axis = 0; axis < 3; axis++) {
        if (aim->direction[axis] == 0 && corners[axis] == corners[axis + 3] &&
            corners[axis] == corners[axis + 6]) {
            return true;
        }
    }
    return false;
}

/* Bounds on the t that will be reported. They are equal if doubles prove it. */
SNL_INLINE void bound_distance(const triangle_frame *frame, const snl_aim *aim,
                               const triangle_terms *terms, const triangle_errors *errors,
                               double inverse, double ends[2]) {
    const double t = terms->t * inverse;
    const double error = (errors->t + fabs(t) * errors->determinant) * fabs(inverse);
    if (!aim->rounds && precision_margin(frame, aim->origin, aim->direction, t, inverse) > 0) {
        ends[0] = ends[1] = t;
    } else if (!(fabs(terms->determinant) > 3 * errors->determinant)) {
        ends[0] = -INFINITY;
        ends[1] = INFINITY;
    } else if (aim->rounds) {
        ends[0] = round_distance(t - error);
        ends[1] = round_distance(t + error);
    } else {
        ends[0] = t - (2 * error + DBL_MIN);
        ends[1] = t + (2 * error + DBL_MIN);
    }
}

bool snl_meet_triangle(const double corners[9], const snl_aim *aim, snl_meeting *meeting,
                       uint64_t *exact_tests) {
    if (keeps_level_with(corners, aim)) {
        return false;
    }
    const triangle_frame frame = frame_triangle(corners, corners + 3, corners + 6);
    const triangle_terms terms = meet_triangle(&frame, aim->origin, aim->direction);
    const triangle_errors errors = errors_of(&frame, aim->origin, aim->direction);

    const double weights[3] = {terms.determinant - terms.u - terms.v, terms.u, terms.v};
    double least = lesser(lesser(weights[0], weights[1]), weights[2]);
    double most = greater(greater(weights[0], weights[1]), weights[2]);
    double outside_by = lesser(-least, most);
    if (outside_by > errors.weights) {
        return false;
    }

    const double inverse = 1 / terms.determinant;
    double ends[2];
    bound_distance(&frame, aim, &terms, &errors, inverse, ends);
    if (ends[1] < aim->tmin || ends[0] > aim->tmax) {
        return false;
    }

    const bool surely_inside = -outside_by > errors.weights;
    int facing = terms.determinant > 0 ? 1 : -1;
    meeting->t = ends[0];
    if (SNL_RARELY(!surely_inside || ends[0] != ends[1])) {
        ++*exact_tests;
        facing = surely_inside ? facing : exact_facing(corners, aim, weights, errors.weights);
        if (facing == 0) {
            return false;
        }
        meeting->t = ends[0] == ends[1] ? ends[0] : exact_distance(corners, aim);
    }
    meeting->is_exit = false;
    meeting->side = facing > 0 ? SNELL_BACK : SNELL_FRONT;
    if (SNL_RARELY(fabs(terms.determinant) < TRIANGLE_UNDERFLOW)) {
        weigh_exactly(corners, aim, meeting);
    } else {
        clamp_weights(terms.u * inverse, terms.v * inverse, &meeting->u, &meeting->v);
    }
    return aim_holds(aim, meeting->t);
}

vec3 snl_triangle_normal(const double corners[9]) {
    triangle_frame frame = frame_triangle(corners, corners + 3, corners + 6);
    const double edge_size = edge_size_of(&frame);
    if (!(vec3_max_norm(vec3_from_doubles(frame.normal)) >
          TRIANGLE_LEAST_NORMAL * edge_size * edge_size + 0x1p-400)) {
        exact_frame exact;
        frame_exactly(corners, corners, &exact);
        snl_exact_cross(&exact.first_edge, &exact.second_edge, frame.normal);
    }
    return vec3_from_doubles(frame.normal);
}

double snl_side_of_triangle(const double corners[9], const double point[3]) {
    static const double any_direction[3] = {1, 0, 0};
    const triangle_frame frame = frame_triangle(corners, corners + 3, corners + 6);
    const double depth = meet_triangle(&frame, point, any_direction).t;
    if (fabs(depth) > errors_of(&frame, point, any_direction).t) {
        return -depth;
    }
    exact_frame exact;
    frame_exactly(corners, point, &exact);
    return -along_normal(&exact, &exact.to_corner).fraction;
}

/* A point in the plane is in the triangle if a line through it, across the plane, meets that. */
bool snl_triangle_holds(const double corners[9], const double point[3]) {
    if (snl_side_of_triangle(corners, point) != 0) {
        return false;
    }
    const vec3 sizes = vec3_abs(snl_triangle_normal(corners));
    snl_aim across = {.origin = {point[0], point[1], point[2]}};
    across.direction[sizes.x == vec3_max_norm(sizes) ? 0 : sizes.y >= sizes.z ? 1 : 2] = 1;
    return exact_facing(corners, &across, (const double[3]){0}, 0) != 0;
}
