#include "rational.h"

#include <float.h>
#include <gmp.h>
#include <math.h>

/* Smaller than any ratio of the determinants of doubles. */
enum { SHIFT_BITS = 7000 };

enum { BACKWARD, FIRST_EDGE, SECOND_EDGE, FROM_CORNER, COLUMNS };

typedef struct system {
    mpq_t columns[COLUMNS][3];
    mpq_t divisor, unknowns[3], term;
} linear_system;

static void each_number(linear_system *own, void (*action)(mpq_ptr)) {
    for (int i = 0; i < 3 * COLUMNS; i++) {
        action(own->columns[i / 3][i % 3]);
    }
    mpq_ptr rest[] = {own->divisor, own->unknowns[0], own->unknowns[1], own->unknowns[2],
                      own->term};
    for (int i = 0; i < 5; i++) {
        action(rest[i]);
    }
}

/* With the column `replaced` taken from the right-hand side. */
static void determinant(linear_system *own, int replaced, mpq_t result) {
    mpq_set_ui(result, 0, 1);
    for (int i = 0; i < 6; i++) {
        mpq_set_si(own->term, i < 3 ? 1 : -1, 1);
        for (int column = 0; column < 3; column++) {
            const int row = i < 3 ? (i + column) % 3 : (i + 3 - column) % 3;
            mpq_mul(own->term, own->term,
                    own->columns[column == replaced ? FROM_CORNER : column][row]);
        }
        mpq_add(result, result, own->term);
    }
}

/* The sign of the least of the three weights. */
static int least_weight(linear_system *own) {
    int least = 1;
    for (int i = FIRST_EDGE; i <= SECOND_EDGE && least >= 0; i++) {
        determinant(own, i, own->unknowns[i]);
        const int sign = mpq_sgn(own->unknowns[i]) * mpq_sgn(own->divisor);
        least = sign < least ? sign : least;
    }
    mpq_sub(own->term, own->divisor, own->unknowns[FIRST_EDGE]);
    mpq_sub(own->term, own->term, own->unknowns[SECOND_EDGE]);
    const int sign = mpq_sgn(own->term) * mpq_sgn(own->divisor);
    return sign < least ? sign : least;
}

/* mpq_get_d rounds toward zero, so a value beyond a midpoint can come out as that midpoint. */
static float round_to_float(linear_system *own, const mpq_t value) {
    const double truncated = mpq_get_d(value);
    if (!(fabs(truncated) < DBL_MAX)) {
        return (float)truncated;
    }
    mpq_set_d(own->term, truncated);
    const double beyond = nextafter(truncated, mpq_sgn(value) * INFINITY);
    const bool is_exact = mpq_equal(own->term, value);
    const float nearest = (float)truncated;
    const float other = nextafterf(nearest, (float)mpq_sgn(value) * INFINITY);
    const bool is_midpoint = truncated - nearest == other - truncated;
    return (!is_exact && is_midpoint ? (float)beyond : nearest) + 0.0F;
}

static double round_to_double(linear_system *own, const mpq_t value) {
    const double truncated = mpq_get_d(value);
    if (isinf(truncated)) {
        return truncated;
    }
    const double beyond = nextafter(truncated, mpq_sgn(value) < 0 ? -INFINITY : INFINITY);
    const double step = isinf(beyond) ? truncated - nextafter(truncated, 0) : beyond - truncated;
    mpq_t half_step;
    mpq_init(half_step);
    mpq_set_d(half_step, step);
    mpq_div_2exp(half_step, half_step, 1);
    mpq_set_d(own->term, truncated);
    mpq_add(own->term, own->term, half_step);
    mpq_clear(half_step);
    const int order = mpq_cmp(value, own->term);
    const int past_midpoint = ((order > 0) - (order < 0)) * (step < 0 ? -1 : 1);
    const bool is_odd = fmod(truncated / step, 2) != 0;
    return (past_midpoint > 0 || (past_midpoint == 0 && is_odd) ? beyond : truncated) + 0.0;
}

/* One coordinate of a corner, as the matrix moves it. */
static void move_corner(const double corner[3], const double *matrix, size_t axis, mpq_t result) {
    mpq_t factors[2];
    mpq_inits(factors[0], factors[1], NULL);
    mpq_set_d(result, matrix ? matrix[4 * axis + 3] : corner[axis]);
    for (size_t i = 0; matrix && i < 3; i++) {
        mpq_set_d(factors[0], matrix[4 * axis + i]);
        mpq_set_d(factors[1], corner[i]);
        mpq_mul(factors[0], factors[0], factors[1]);
        mpq_add(result, result, factors[0]);
    }
    mpq_clears(factors[0], factors[1], NULL);
}

rational_meeting meet_rationally(const double corners[9], const double *matrix,
                                 const snell_ray64 *ray) {
    linear_system own;
    each_number(&own, mpq_init);
    for (size_t axis = 0; axis < 3; axis++) {
        move_corner(corners, matrix, axis, own.term);
        mpq_set_d(own.columns[BACKWARD][axis], -ray->direction[axis]);
        move_corner(corners + 3, matrix, axis, own.columns[FIRST_EDGE][axis]);
        move_corner(corners + 6, matrix, axis, own.columns[SECOND_EDGE][axis]);
        mpq_set_d(own.columns[FROM_CORNER][axis], ray->origin[axis]);
        for (int column = FIRST_EDGE; column < COLUMNS; column++) {
            mpq_sub(own.columns[column][axis], own.columns[column][axis], own.term);
        }
    }
    determinant(&own, -1, own.divisor);
    const int least = mpq_sgn(own.divisor) ? least_weight(&own) : -1;
    rational_meeting met = {least >= 0, least > 0, least == 0,
                            .side = mpq_sgn(own.divisor) > 0 ? SNELL_FRONT : SNELL_BACK};
    if (met.hit) {
        determinant(&own, BACKWARD, own.unknowns[0]);
        mpq_div(own.unknowns[0], own.unknowns[0], own.divisor);
        met.t = round_to_double(&own, own.unknowns[0]);
        met.rounded_t = round_to_float(&own, own.unknowns[0]);
    }
    for (int axis = 0; met.on_edge && axis < 3; axis++) {
        mpq_set_ui(own.term, 1, 1);
        mpq_div_2exp(own.term, own.term, (mp_bitcnt_t)SHIFT_BITS * (axis + 1U));
        mpq_add(own.columns[FROM_CORNER][axis], own.columns[FROM_CORNER][axis], own.term);
    }
    met.crosses |= met.on_edge && least_weight(&own) > 0;
    each_number(&own, mpq_clear);
    return met;
}
