#include "shape/triangle.h"

#include "shape/expansion.h"

typedef double real;
#include "shape/triangle_formula.h"

SNL_INLINE triangle_frame frame_of(const snl_triangle *triangle) {
    double vertices[3][3];
    for (int i = 0; i < 3; i++) {
        vec3_to_doubles(vec3_from_floats(triangle->vertices[i]), vertices[i]);
    }
    return frame_triangle(vertices[0], vertices[1], vertices[2]);
}

SNL_INLINE double edge_size_of(const triangle_frame *frame) {
    return greater(vec3_max_norm(vec3_from_doubles(frame->back)),
                   vec3_max_norm(vec3_from_doubles(frame->ahead)));
}

static snl_exact_vector exact_direction(const snell_ray *ray) {
    return (snl_exact_vector){{ray->direction[0], ray->direction[1], ray->direction[2]}, {0}};
}

/* The side on which the ray's line passes the edge from a to b: one barycentric weight, before the
 * division. Zero and the sign are exact. */
static double exact_weight(const snell_ray *ray, const float a[3], const float b[3]) {
    snl_exact_vector edge = snl_exact_difference(b, a);
    snl_exact_vector to_start = snl_exact_difference(a, ray->origin);
    snl_exact_vector direction = exact_direction(ray);
    snl_expansion weight;
    snl_exact_determinant(&direction, &edge, &to_start, &weight);
    return snl_expansion_estimate(&weight);
}

/* The line meets the triangle in one point when its three weights have one sign between them. All
 * are zero when it lies in the plane. Only those that doubles left in doubt are computed again. */
SNL_OUT_OF_LINE bool exactly_inside(const snl_triangle *triangle, const snell_ray *ray,
                                    const double weights[3], double error) {
    bool positive = false;
    bool negative = false;
    for (int i = 0; i < 3 && !(positive && negative); i++) {
        double weight = weights[i];
        if (fabs(weight) <= error) {
            weight =
                exact_weight(ray, triangle->vertices[(i + 2) % 3], triangle->vertices[(i + 1) % 3]);
        }
        positive |= weight > 0;
        negative |= weight < 0;
    }
    return positive != negative;
}

/* Where rounding turns from one float to the next. Infinity rounds as if it were 2^128. */
static double midpoint_between(float low, float high) {
    return 0.5 * (greater(low, -0x1p128) + lesser(high, 0x1p128));
}

/* The correctly rounded t of a line that is not parallel to the plane. */
SNL_OUT_OF_LINE float exactly_rounded_distance(const snl_triangle *triangle, const snell_ray *ray) {
    const float(*vertices)[3] = triangle->vertices;
    snl_exact_vector first_edge = snl_exact_difference(vertices[1], vertices[0]);
    snl_exact_vector second_edge = snl_exact_difference(vertices[2], vertices[0]);
    snl_exact_vector to_corner = snl_exact_difference(vertices[0], ray->origin);
    snl_exact_vector direction = exact_direction(ray);
    snl_expansion numerator;
    snl_expansion determinant;
    snl_exact_determinant(&to_corner, &first_edge, &second_edge, &numerator);
    snl_exact_determinant(&direction, &first_edge, &second_edge, &determinant);

    double divisor = snl_expansion_estimate(&determinant);
    double t = snl_expansion_estimate(&numerator) / divisor;
    float low = round_distance(t - 0x1p-48 * fabs(t));
    float high = round_distance(t + 0x1p-48 * fabs(t));
    if (low == high) {
        return low;
    }
    double midpoint = midpoint_between(low, high);
    snl_expansion_add_multiple(&numerator, &determinant, -midpoint);
    double excess = snl_expansion_estimate(&numerator);
    if (excess == 0) {
        return round_distance(midpoint);
    }
    return (excess > 0) == (divisor > 0) ? high : low;
}

/* A NaN becomes 0. Subtracting a float of 1/2 or more from 1 is exact, so one of the last two steps
 * makes u + v <= 1 exactly. */
SNL_INLINE void clamp_weights(double u, double v, snl_contact *contact) {
    contact->u = (float)lesser(greater(u, 0), 1);
    contact->v = (float)lesser(greater(v, 0), 1);
    contact->v = contact->v < 1 - contact->u ? contact->v : 1 - contact->u;
    contact->u = contact->u < 1 - contact->v ? contact->u : 1 - contact->v;
}

/* Such a ray misses. On voxels and buildings it often lies in the plane, where no bound decides. */
SNL_INLINE bool keeps_level_with(const snl_triangle *triangle, const snell_ray *ray) {
    const float(*vertices)[3] = triangle->vertices;
    for (int axis = 0; axis < 3; axis++) {
        if (ray->direction[axis] == 0 && vertices[0][axis] == vertices[1][axis] &&
            vertices[0][axis] == vertices[2][axis]) {
            return true;
        }
    }
    return false;
}

bool snl_hit_triangle(const snl_triangle *triangle, const snell_ray *ray, snl_span span,
                      snl_contact *contact, uint64_t *exact_tests) {
    if (keeps_level_with(triangle, ray)) {
        return false;
    }
    const double origin[3] = {ray->origin[0], ray->origin[1], ray->origin[2]};
    const double direction[3] = {ray->direction[0], ray->direction[1], ray->direction[2]};
    triangle_frame frame = frame_of(triangle);
    triangle_terms terms = meet_triangle(&frame, origin, direction);
    vec3 to_corner = vec3_sub(vec3_from_doubles(frame.corner), vec3_from_doubles(origin));
    triangle_errors errors = bound_triangle_errors(edge_size_of(&frame), vec3_max_norm(to_corner),
                                                   vec3_max_norm(vec3_from_doubles(direction)));

    const double weights[3] = {terms.determinant - terms.u - terms.v, terms.u, terms.v};
    double least = lesser(lesser(weights[0], weights[1]), weights[2]);
    double most = greater(greater(weights[0], weights[1]), weights[2]);
    double outside_by = lesser(-least, most);
    if (outside_by > errors.weights) {
        return false;
    }

    double inverse = 1 / terms.determinant;
    float low = -INFINITY;
    float high = INFINITY;
    if (fabs(terms.determinant) > 3 * errors.determinant) {
        double t = terms.t * inverse;
        double error = (errors.t + fabs(t) * errors.determinant) * fabs(inverse);
        low = round_distance(t - error);
        high = round_distance(t + error);
    }
    if (high < span.min || low > span.max) {
        return false;
    }

    bool surely_inside = -outside_by > errors.weights;
    if (SNL_RARELY(!surely_inside || low != high)) {
        ++*exact_tests;
        if (!surely_inside && !exactly_inside(triangle, ray, weights, errors.weights)) {
            return false;
        }
        low = low == high ? low : exactly_rounded_distance(triangle, ray);
    }
    contact->t = low;
    clamp_weights(terms.u * inverse, terms.v * inverse, contact);
    return span_holds(span, low);
}

SNL_OUT_OF_LINE vec3 exact_normal(const snl_triangle *triangle) {
    snl_exact_vector first = snl_exact_difference(triangle->vertices[1], triangle->vertices[0]);
    snl_exact_vector second = snl_exact_difference(triangle->vertices[2], triangle->vertices[0]);
    double normal[3];
    for (int axis = 0; axis < 3; axis++) {
        snl_expansion component;
        snl_exact_cross(&first, &second, axis, &component);
        normal[axis] = snl_expansion_estimate(&component);
    }
    return vec3_from_doubles(normal);
}

vec3 snl_triangle_normal(const snl_triangle *triangle) {
    triangle_frame frame = frame_of(triangle);
    vec3 normal = vec3_from_doubles(frame.normal);
    double edge_size = edge_size_of(&frame);
    bool accurate = vec3_max_norm(normal) > TRIANGLE_LEAST_NORMAL * edge_size * edge_size;
    return accurate ? normal : exact_normal(triangle);
}
