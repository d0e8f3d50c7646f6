/* Every float is a whole multiple of 2^-149, so each is held as that whole number. Hit or miss
 * comes from the signs of the Plücker products of the ray's line with the three edges. */
#include "oracle.h"

#include "support/check.h"

#include <float.h>
#include <gmp.h>
#include <stdlib.h>

enum { SCALE_BITS = 149 };

const snell_hit MISS = {INFINITY, 0, 0, SNELL_NONE, SNELL_NONE, SNELL_NONE};

typedef struct whole_vector {
    mpz_t at[3];
} whole_vector;

/* The line through p along d has the moment d x p. */
typedef struct whole_line {
    whole_vector point, direction, moment;
} whole_line;

/* Edge i lies opposite corner i, and starts at the next corner. */
typedef struct whole_triangle {
    whole_line edges[3];
    whole_vector normal;
    bool dropped;
} whole_triangle;

struct oracle {
    const soup *shapes;
    whole_triangle *triangles;
    size_t dropped;
    whole_line ray;
    mpz_t weights[3], total, distance, quotient, remainder, divisor;
};

static void each_in_vector(whole_vector *vector, void (*action)(mpz_ptr)) {
    for (int i = 0; i < 3; i++) {
        action(vector->at[i]);
    }
}

static void each_in_line(whole_line *line, void (*action)(mpz_ptr)) {
    each_in_vector(&line->point, action);
    each_in_vector(&line->direction, action);
    each_in_vector(&line->moment, action);
}

static void each_number(oracle *judge, void (*action)(mpz_ptr)) {
    for (size_t i = 0; i < judge->shapes->triangle_count; i++) {
        for (int edge = 0; edge < 3; edge++) {
            each_in_line(&judge->triangles[i].edges[edge], action);
        }
        each_in_vector(&judge->triangles[i].normal, action);
    }
    each_in_line(&judge->ray, action);
    mpz_ptr scratch[] = {judge->weights[0], judge->weights[1], judge->weights[2], judge->total,
                         judge->distance,   judge->quotient,   judge->remainder,  judge->divisor};
    for (size_t i = 0; i < COUNT(scratch); i++) {
        action(scratch[i]);
    }
}

static void set_vector(whole_vector *vector, const float values[3]) {
    for (int i = 0; i < 3; i++) {
        mpz_set_d(vector->at[i], ldexp(values[i], SCALE_BITS));
    }
}

static void set_cross(whole_vector *result, const whole_vector *a, const whole_vector *b) {
    for (int i = 0; i < 3; i++) {
        mpz_mul(result->at[i], a->at[(i + 1) % 3], b->at[(i + 2) % 3]);
        mpz_submul(result->at[i], a->at[(i + 2) % 3], b->at[(i + 1) % 3]);
    }
}

static void add_dot(mpz_t sum, const whole_vector *a, const whole_vector *b) {
    for (int i = 0; i < 3; i++) {
        mpz_addmul(sum, a->at[i], b->at[i]);
    }
}

static bool all_within(const float *values, size_t count, float limit) {
    for (size_t i = 0; i < count; i++) {
        if (!(fabsf(values[i]) <= limit)) {
            return false;
        }
    }
    return true;
}

/* False if the triangle is to be dropped. */
static bool set_triangle(whole_triangle *whole, const triangle *shape) {
    for (int i = 0; i < 3; i++) {
        if (!all_within(shape->corners[(i + 1) % 3], 3, FLT_MAX)) {
            return false;
        }
        set_vector(&whole->edges[i].point, shape->corners[(i + 1) % 3]);
    }
    for (int i = 0; i < 3; i++) {
        whole_line *edge = &whole->edges[i];
        for (int axis = 0; axis < 3; axis++) {
            mpz_sub(edge->direction.at[axis], whole->edges[(i + 1) % 3].point.at[axis],
                    edge->point.at[axis]);
        }
        set_cross(&edge->moment, &edge->direction, &edge->point);
    }
    set_cross(&whole->normal, &whole->edges[0].direction, &whole->edges[1].direction);
    return mpz_sgn(whole->normal.at[0]) || mpz_sgn(whole->normal.at[1]) ||
           mpz_sgn(whole->normal.at[2]);
}

static bool box_is_dropped(const snell_box *box) {
    int thick_axes = 0;
    for (int axis = 0; axis < 3; axis++) {
        if (!(box->lower[axis] <= box->upper[axis])) {
            return true;
        }
        thick_axes += box->lower[axis] < box->upper[axis];
    }
    return thick_axes < 2;
}

oracle *oracle_create(const soup *shapes) {
    oracle *judge = must_allocate(1, sizeof *judge);
    judge->shapes = shapes;
    judge->triangles = must_allocate(shapes->triangle_count, sizeof *judge->triangles);
    each_number(judge, mpz_init);
    for (size_t i = 0; i < shapes->triangle_count; i++) {
        judge->triangles[i].dropped = !set_triangle(&judge->triangles[i], &shapes->triangles[i]);
        judge->dropped += judge->triangles[i].dropped;
    }
    for (size_t i = 0; i < shapes->sphere_count; i++) {
        judge->dropped += !(shapes->spheres[i].radius > 0);
    }
    for (size_t i = 0; i < shapes->box_count; i++) {
        judge->dropped += box_is_dropped(&shapes->boxes[i]);
    }
    return judge;
}

void oracle_destroy(oracle *judge) {
    each_number(judge, mpz_clear);
    free(judge->triangles);
    free(judge);
}

size_t oracle_dropped(const oracle *judge) {
    return judge->dropped;
}

/* Leaves the quotient and remainder of |numerator| / (|denominator| 2^exponent). */
static void divide(oracle *judge, const mpz_t numerator, const mpz_t denominator, long exponent) {
    mpz_mul_2exp(judge->remainder, numerator, (mp_bitcnt_t)(exponent < 0 ? -exponent : 0));
    mpz_mul_2exp(judge->divisor, denominator, (mp_bitcnt_t)(exponent > 0 ? exponent : 0));
    mpz_abs(judge->remainder, judge->remainder);
    mpz_abs(judge->divisor, judge->divisor);
    mpz_tdiv_qr(judge->quotient, judge->remainder, judge->remainder, judge->divisor);
}

/* The nearest float, ties to even, zero as +0, and INFINITY beyond the largest of either sign. */
static float round_once(oracle *judge, const mpz_t numerator, const mpz_t denominator,
                        bool *half_way) {
    long exponent =
        (long)mpz_sizeinbase(numerator, 2) - (long)mpz_sizeinbase(denominator, 2) - FLT_MANT_DIG;
    exponent = exponent < -SCALE_BITS ? -SCALE_BITS : exponent;
    divide(judge, numerator, denominator, exponent);
    if (mpz_sizeinbase(judge->quotient, 2) > FLT_MANT_DIG) {
        divide(judge, numerator, denominator, ++exponent);
    }
    mpz_mul_2exp(judge->remainder, judge->remainder, 1);
    int past_half = mpz_cmp(judge->remainder, judge->divisor);
    *half_way = past_half == 0;
    bool up = past_half > 0 || (past_half == 0 && mpz_odd_p(judge->quotient));
    double size = ldexp(mpz_get_d(judge->quotient) + up, (int)exponent);
    if (size > FLT_MAX) {
        return INFINITY;
    }
    return (float)(size > 0 && mpz_sgn(numerator) != mpz_sgn(denominator) ? -size : size);
}

/* A formula in doubles errs by a few units in the last place of products of the direction, an edge
 * and the way to the triangle, and that error is divided by the determinant. */
static double weight_error(const oracle *judge, const triangle *shape, const snell_ray *ray) {
    vec3 first = vec3_from_floats(shape->corners[0]);
    double edge = greater(vec3_max_norm(vec3_sub(vec3_from_floats(shape->corners[1]), first)),
                          vec3_max_norm(vec3_sub(vec3_from_floats(shape->corners[2]), first)));
    double reach = vec3_max_norm(vec3_sub(vec3_from_floats(ray->origin), first));
    double determinant = fabs(ldexp(mpz_get_d(judge->total), -3 * SCALE_BITS));
    double products = vec3_max_norm(vec3_from_floats(ray->direction)) * edge * (reach + edge);
    return 0x1p-22 + 0x1p-46 * products / determinant;
}

/* Leaves normal . (corner - origin). */
static void measure_distance(oracle *judge, const whole_triangle *whole) {
    mpz_set_ui(judge->distance, 0);
    add_dot(judge->distance, &whole->normal, &judge->ray.point);
    mpz_neg(judge->distance, judge->distance);
    add_dot(judge->distance, &whole->normal, &whole->edges[0].point);
}

int oracle_side(oracle *judge, size_t index, const float point[3]) {
    set_vector(&judge->ray.point, point);
    measure_distance(judge, &judge->triangles[index]);
    return -mpz_sgn(judge->distance);
}

vec3 oracle_normal(const oracle *judge, size_t index) {
    const whole_vector *normal = &judge->triangles[index].normal;
    return vec3_normalize(
        (vec3){mpz_get_d(normal->at[0]), mpz_get_d(normal->at[1]), mpz_get_d(normal->at[2])});
}

/* Ignores the ray's interval. */
static verdict meet_triangle(oracle *judge, size_t index, const snell_ray *ray) {
    const whole_triangle *whole = &judge->triangles[index];
    verdict met = {.hit = MISS};
    int signs[3] = {0}; /* how many weights are negative, zero and positive */
    for (int i = 0; i < 3; i++) {
        mpz_set_ui(judge->weights[i], 0);
        add_dot(judge->weights[i], &judge->ray.direction, &whole->edges[i].moment);
        add_dot(judge->weights[i], &judge->ray.moment, &whole->edges[i].direction);
        signs[1 + mpz_sgn(judge->weights[i])]++;
        if (signs[0] && signs[2]) {
            return met;
        }
    }
    if (signs[1] == 3) {
        met.in_a_plane = true;
        return met;
    }
    met.on_edge = signs[1] > 0;

    mpz_add(judge->total, judge->weights[0], judge->weights[1]);
    mpz_add(judge->total, judge->total, judge->weights[2]);
    met.hit.u = round_once(judge, judge->weights[1], judge->total, &met.half_way);
    met.hit.v = round_once(judge, judge->weights[2], judge->total, &met.half_way);

    mpz_set_ui(judge->total, 0);
    add_dot(judge->total, &whole->normal, &judge->ray.direction);
    measure_distance(judge, whole);
    met.hit.t = round_once(judge, judge->distance, judge->total, &met.half_way);
    met.shape = &judge->shapes->triangles[index];
    met.weight_error = weight_error(judge, met.shape, ray);
    return met;
}

static bool admits(const snell_ray *ray, float t) {
    return isfinite(t) && ray->tmin <= t && t <= ray->tmax;
}

static snell_ray64 in_doubles(const snell_ray *ray) {
    return (snell_ray64){{ray->origin[0], ray->origin[1], ray->origin[2]},
                         .direction = {ray->direction[0], ray->direction[1], ray->direction[2]}};
}

rational_chord cut_sphere(const snell_sphere *sphere, const snell_ray *ray) {
    const float *center = sphere->center;
    const snell_ray64 line = in_doubles(ray);
    return cut_sphere_rationally((double[4]){center[0], center[1], center[2], sphere->radius}, NULL,
                                 &line);
}

rational_chord cut_box(const snell_box *box, const snell_ray *ray) {
    double corners[6];
    vec3_to_doubles(vec3_from_floats(box->lower), corners);
    vec3_to_doubles(vec3_from_floats(box->upper), corners + 3);
    const snell_ray64 line = in_doubles(ray);
    return cut_box_rationally(corners, NULL, &line);
}

static verdict meet(oracle *judge, part_kind kind, size_t index, const snell_ray *ray) {
    verdict met = {.hit = MISS};
    if (kind == PART_MESH) {
        return judge->triangles[index].dropped ? met : meet_triangle(judge, index, ray);
    }
    const snell_sphere *sphere = kind == PART_SPHERES ? &judge->shapes->spheres[index] : NULL;
    const snell_box *box = sphere ? NULL : &judge->shapes->boxes[index];
    if (sphere ? !(sphere->radius > 0) : box_is_dropped(box)) {
        return met;
    }
    const rational_chord chord = sphere ? cut_sphere(sphere, ray) : cut_box(box, ray);
    if (chord.hit) {
        met.hit.t = chord.rounded_t[!admits(ray, chord.rounded_t[0])];
    }
    return met;
}

bool is_sound(const snell_ray *ray) {
    return all_within(ray->origin, 3, SNELL_MAX_COORDINATE) &&
           all_within(ray->direction, 3, SNELL_MAX_COORDINATE) &&
           !all_within(ray->direction, 3, 0) && ray->tmin <= ray->tmax;
}

verdict oracle_trace(oracle *judge, const snell_ray *ray) {
    verdict best = {.hit = MISS};
    if (!is_sound(ray)) {
        return best;
    }
    set_vector(&judge->ray.point, ray->origin);
    set_vector(&judge->ray.direction, ray->direction);
    set_cross(&judge->ray.moment, &judge->ray.direction, &judge->ray.point);
    part parts[MAX_PARTS];
    size_t part_count = list_parts(judge->shapes, parts);
    bool in_a_plane = false;
    for (uint32_t geometry = 0; geometry < part_count; geometry++) {
        for (uint32_t primitive = 0; primitive < parts[geometry].count; primitive++) {
            verdict met = meet(judge, parts[geometry].kind, parts[geometry].first + primitive, ray);
            in_a_plane |= met.in_a_plane;
            if (admits(ray, met.hit.t) && met.hit.t < best.hit.t) {
                best = met;
                best.hit.geometry = geometry;
                best.hit.primitive = primitive;
            } else if (admits(ray, met.hit.t) && met.hit.t == best.hit.t) {
                best.tied = true;
            }
        }
    }
    best.in_a_plane = in_a_plane;
    return best;
}
