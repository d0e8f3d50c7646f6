#include "shape/expansion.h"

/* A rounded result and what the rounding lost. */
typedef struct rounded {
    double value, error;
} rounded;

/* Knuth's sum. */
static inline rounded exact_sum(double a, double b) {
    double sum = a + b;
    double b_part = sum - a;
    return (rounded){sum, (a - (sum - b_part)) + (b - b_part)};
}

/* The upper 26 bits, by Veltkamp's splitting. */
static inline double upper_half(double a) {
    double spread = a * (0x1p27 + 1);
    return spread - (spread - a);
}

/* Dekker's product, which needs no fused multiply-add. */
static inline rounded exact_product(double a, double b) {
    double a_high = upper_half(a);
    double b_high = upper_half(b);
    double a_low = a - a_high;
    double b_low = b - b_high;
    double product = a * b;
    return (rounded){product, ((a_high * b_high - product) + a_high * b_low + a_low * b_high) +
                                  a_low * b_low};
}

/* The analyser cannot follow how the length grows, and takes terms below it for unset.
 * NOLINTBEGIN(clang-analyzer-core.CallAndMessage) */
static inline void add_term(snl_expansion *sum, double term) {
    if (term == 0) {
        return;
    }
    int kept = 0;
    for (int i = 0; i < sum->length; i++) {
        rounded step = exact_sum(term, sum->terms[i]);
        term = step.value;
        sum->terms[kept] = step.error;
        kept += step.error != 0;
    }
    sum->terms[kept] = term;
    sum->length = kept + (term != 0);
}

static inline void add_product(snl_expansion *sum, double a, double b) {
    if (a != 0 && b != 0) {
        rounded product = exact_product(a, b);
        add_term(sum, product.error);
        add_term(sum, product.value);
    }
}

void snl_expansion_add_multiple(snl_expansion *sum, const snl_expansion *value, double factor) {
    for (int i = 0; i < value->length; i++) {
        add_product(sum, value->terms[i], factor);
    }
}
/* NOLINTEND(clang-analyzer-core.CallAndMessage) */

snl_exact_vector snl_exact_difference(const float a[3], const float b[3]) {
    snl_exact_vector result;
    for (int axis = 0; axis < 3; axis++) {
        rounded difference = exact_sum(a[axis], -(double)b[axis]);
        result.high[axis] = difference.value;
        result.low[axis] = difference.error;
    }
    return result;
}

/* sum += sign * a[i] * b[j] */
static inline void add_component_product(snl_expansion *sum, double sign, const snl_exact_vector *a,
                                         int i, const snl_exact_vector *b, int j) {
    add_product(sum, sign * a->high[i], b->high[j]);
    add_product(sum, sign * a->high[i], b->low[j]);
    if (a->low[i] != 0) {
        add_product(sum, sign * a->low[i], b->high[j]);
        add_product(sum, sign * a->low[i], b->low[j]);
    }
}

void snl_exact_cross(const snl_exact_vector *a, const snl_exact_vector *b, int axis,
                     snl_expansion *result) {
    int next = (axis + 1) % 3;
    int last = (axis + 2) % 3;
    result->length = 0;
    add_component_product(result, 1, a, next, b, last);
    add_component_product(result, -1, a, last, b, next);
}

void snl_exact_determinant(const snl_exact_vector *a, const snl_exact_vector *b,
                           const snl_exact_vector *c, snl_expansion *result) {
    result->length = 0;
    for (int axis = 0; axis < 3; axis++) {
        if (a->high[axis] != 0) {
            snl_expansion minor;
            snl_exact_cross(b, c, axis, &minor);
            snl_expansion_add_multiple(result, &minor, a->high[axis]);
            snl_expansion_add_multiple(result, &minor, a->low[axis]);
        }
    }
}

double snl_expansion_estimate(const snl_expansion *value) {
    double sum = 0;
    for (int i = 0; i < value->length; i++) {
        sum += value->terms[i];
    }
    return sum;
}
