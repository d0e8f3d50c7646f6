/* Determinants of any finite doubles, without error. Products are made in whole numbers and added
 * in fixed point (Kulisch), so nothing can overflow or underflow. */
#ifndef SNELL_SHAPE_EXACT_H
#define SNELL_SHAPE_EXACT_H

#include <stdint.h>

/* mantissa * 2^exponent */
typedef struct snl_dyadic {
    int64_t mantissa;
    int exponent;
} snl_dyadic;

/* Each component is the sum of so many parts, none of them zero. */
typedef struct snl_exact_vector {
    snl_dyadic parts[3][2];
    int counts[3];
} snl_exact_vector;

/* fraction * 2^exponent, within 2^-51 of the true value, relatively; so it has that value's sign.
 */
typedef struct snl_estimate {
    double fraction;
    int exponent;
} snl_estimate;

void snl_exact_vector_of(const double a[3], snl_exact_vector *result);

/* a - b, which must not overflow. */
void snl_exact_difference(const double a[3], const double b[3], snl_exact_vector *result);

/* a . (b x c) */
snl_estimate snl_exact_determinant(const snl_exact_vector *a, const snl_exact_vector *b,
                                   const snl_exact_vector *c);

/* a x b, times a power of two that brings its largest component near 1. A component that is not
 * zero stays so. */
void snl_exact_cross(const snl_exact_vector *a, const snl_exact_vector *b, double result[3]);

/* Has the sign of (a - factor * step) . (b x c). The factor has at most 30 significant bits. */
double snl_exact_excess(const snl_exact_vector *a, double factor, const snl_exact_vector *step,
                        const snl_exact_vector *b, const snl_exact_vector *c);

/* The quotient as a double, which is zero only if the dividend is. */
double snl_divide_estimates(snl_estimate dividend, snl_estimate divisor);

#endif
