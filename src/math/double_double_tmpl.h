/* Double-doubles (Dekker 1971), a vector at a time: each number is a double and a much smaller
 * correction. Sums are not renormalised, so errors are bounded relative to the sizes of the terms,
 * as those of plain doubles are, but with 2^-100 in place of 2^-53. */
#ifndef SNELL_MATH_DOUBLE_DOUBLE_TMPL_H
#define SNELL_MATH_DOUBLE_DOUBLE_TMPL_H

#include "simd/doubles.h"

typedef struct double_double {
    vdouble high, low;
} double_double;

SNL_INLINE double_double exact_sum(vdouble a, vdouble b) {
    const vdouble sum = a + b;
    const vdouble b_part = sum - a;
    return (double_double){sum, (a - (sum - b_part)) + (b - b_part)};
}

SNL_INLINE double_double exact_difference(vdouble a, vdouble b) {
    const vdouble difference = a - b;
    const vdouble b_part = a - difference;
    return (double_double){difference, (a - (difference + b_part)) + (b_part - b)};
}

SNL_INLINE double_double exact_product(vdouble a, vdouble b) {
    return (double_double){a * b, product_error(a, b, a * b)};
}

SNL_INLINE double_double dd_add(double_double a, double_double b) {
    const double_double sum = exact_sum(a.high, b.high);
    return (double_double){sum.high, sum.low + (a.low + b.low)};
}

SNL_INLINE double_double dd_subtract(double_double a, double_double b) {
    const double_double difference = exact_difference(a.high, b.high);
    return (double_double){difference.high, difference.low + (a.low - b.low)};
}

SNL_INLINE double_double dd_scale(double_double a, vdouble factor) {
    const double_double product = exact_product(a.high, factor);
    return (double_double){product.high, multiply_add_double(a.low, factor, product.low)};
}

SNL_INLINE double_double dd_multiply(double_double a, double_double b) {
    const double_double product = dd_scale(a, b.high);
    return (double_double){product.high, multiply_add_double(a.high, b.low, product.low)};
}

#endif
