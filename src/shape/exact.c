#include "shape/exact.h"

#include "base/bits.h"

#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdbool.h>

SNL_INLINE snl_dyadic dyadic_of(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    const int biased = (int)(bits >> 52 & 0x7ff);
    const int64_t size =
        (int64_t)((bits & ((UINT64_C(1) << 52) - 1)) | (uint64_t)(biased > 0) << 52);
    return (snl_dyadic){value < 0 ? -size : size, biased + (biased == 0) - 1075};
}

SNL_INLINE void set_component(snl_exact_vector *vector, int axis, double high, double low) {
    vector->parts[axis][0] = dyadic_of(high);
    vector->parts[axis][1] = dyadic_of(low);
    vector->counts[axis] = (high != 0) + (low != 0);
}

void snl_exact_vector_of(const double a[3], snl_exact_vector *result) {
    for (int axis = 0; axis < 3; axis++) {
        set_component(result, axis, a[axis], 0);
    }
}

/* Knuth's sum gives what the rounding lost. */
void snl_exact_difference(const double a[3], const double b[3], snl_exact_vector *result) {
    for (int axis = 0; axis < 3; axis++) {
        const double high = a[axis] - b[axis];
        const double b_part = a[axis] - high;
        set_component(result, axis, high, (a[axis] - (high + b_part)) + (b_part - b[axis]));
    }
}

enum {
    WORDS = 3,          /* hold three mantissas and a factor */
    MOST_PRODUCTS = 96, /* two determinants: six terms each, of three components with two parts */
    PRODUCT_DIGITS = 2 * WORDS + 1,
    MOST_DIGITS = 4 * 2100 / 32 + PRODUCT_DIGITS + 1 /* a double's exponents span under 2100 */
};

typedef struct product {
    uint64_t words[WORDS]; /* the lowest first */
    int exponent;
    bool negative;
} product;

typedef struct product_list {
    int count;
    product products[MOST_PRODUCTS];
} product_list;

/* Returns the low word of a * b + *carry, and leaves the high one in *carry. */
SNL_INLINE uint64_t multiply_words(uint64_t a, uint64_t b, uint64_t *carry) {
#ifdef __SIZEOF_INT128__
    __extension__ const unsigned __int128 whole = (unsigned __int128)a * b + *carry;
    *carry = (uint64_t)(whole >> 64);
    return (uint64_t)whole;
#else
    const uint64_t low = (a & UINT32_MAX) * (b & UINT32_MAX) + (*carry & UINT32_MAX);
    const uint64_t first = (a >> 32) * (b & UINT32_MAX) + (low >> 32) + (*carry >> 32);
    const uint64_t second = (a & UINT32_MAX) * (b >> 32) + (first & UINT32_MAX);
    *carry = (a >> 32) * (b >> 32) + (first >> 32) + (second >> 32);
    return second << 32 | (low & UINT32_MAX);
#endif
}

SNL_INLINE product times(product value, snl_dyadic factor) {
    const uint64_t size = (uint64_t)(factor.mantissa < 0 ? -factor.mantissa : factor.mantissa);
    uint64_t carry = 0;
    for (int i = 0; i < WORDS; i++) {
        value.words[i] = multiply_words(value.words[i], size, &carry);
    }
    value.exponent += factor.exponent;
    value.negative ^= factor.mantissa < 0;
    return value;
}

static const product ONE = {{1}, 0, false};

/* Lists the products in factor * (a x b)[axis]. */
SNL_INLINE void list_cross(product_list *list, product factor, const snl_exact_vector *a,
                           const snl_exact_vector *b, int axis) {
    for (int turn = 1; turn <= 2; turn++, factor.negative = !factor.negative) {
        const int of_a = (axis + turn) % 3;
        const int of_b = (axis + 3 - turn) % 3;
        for (int i = 0; i < a->counts[of_a]; i++) {
            for (int j = 0; j < b->counts[of_b]; j++) {
                list->products[list->count++] =
                    times(times(factor, a->parts[of_a][i]), b->parts[of_b][j]);
            }
        }
    }
}

SNL_INLINE void list_determinant(product_list *list, product factor, const snl_exact_vector *a,
                                 const snl_exact_vector *b, const snl_exact_vector *c) {
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        for (int i = 0; i < a->counts[axis]; i++) {
            list_cross(list, times(factor, a->parts[axis][i]), b, c, axis);
        }
    }
}

/* Digits have 32 bits, in words with room for every carry. */
SNL_INLINE void add_product(int64_t *digits, const product *term, int shift) {
    const int64_t sign = term->negative ? -1 : 1;
    uint64_t spill = 0;
    digits += shift / 32;
    for (int i = 0; i < 2 * WORDS; i++) {
        spill += (term->words[i / 2] >> i % 2 * 32 & UINT32_MAX) << shift % 32;
        digits[i] += sign * (int64_t)(spill & UINT32_MAX);
        spill >>= 32;
    }
    digits[PRODUCT_DIGITS - 1] += sign * (int64_t)spill;
}

/* Carries so that each digit lies within 2^31 of zero. The highest that is not zero then outweighs
 * the rest by about two to one. */
static snl_estimate read_digits(int64_t *digits, int count, int exponent) {
    int64_t carry = 0;
    int top = 0;
    for (int i = 0; i < count; i++) {
        const int64_t sum = digits[i] + carry;
        carry = (sum + INT32_MAX) >> 32;
        digits[i] = sum - carry * (INT64_C(1) << 32);
        top = digits[i] ? i : top;
    }
    double fraction = 0;
    for (int i = top > 2 ? top - 2 : 0; i <= top; i++) {
        fraction = fraction * 0x1p-32 + (double)digits[i];
    }
    return (snl_estimate){fraction, exponent + 32 * top};
}

static snl_estimate sum_products(const product_list *list) {
    if (list->count == 0) {
        return (snl_estimate){0, 0};
    }
    int lowest = INT_MAX;
    int highest = INT_MIN;
    for (int i = 0; i < list->count; i++) {
        const int exponent = list->products[i].exponent;
        lowest = exponent < lowest ? exponent : lowest;
        highest = exponent > highest ? exponent : highest;
    }
    int64_t digits[MOST_DIGITS];
    const int count = (highest - lowest) / 32 + PRODUCT_DIGITS + 1;
    memset(digits, 0, (size_t)count * sizeof *digits);
    for (int i = 0; i < list->count; i++) {
        add_product(digits, &list->products[i], list->products[i].exponent - lowest);
    }
    return read_digits(digits, count, lowest);
}

snl_estimate snl_exact_determinant(const snl_exact_vector *a, const snl_exact_vector *b,
                                   const snl_exact_vector *c) {
    product_list list;
    list.count = 0;
    list_determinant(&list, ONE, a, b, c);
    return sum_products(&list);
}

void snl_exact_cross(const snl_exact_vector *a, const snl_exact_vector *b, double result[3]) {
    snl_estimate components[3];
    snl_estimate unit = {0x1p32, INT_MIN / 2};
    for (int axis = 0; axis < 3; axis++) {
        product_list list;
        list.count = 0;
        list_cross(&list, ONE, a, b, axis);
        components[axis] = sum_products(&list);
        if (components[axis].fraction != 0 && components[axis].exponent > unit.exponent) {
            unit.exponent = components[axis].exponent;
        }
    }
    for (int axis = 0; axis < 3; axis++) {
        result[axis] = snl_divide_estimates(components[axis], unit);
    }
}

double snl_exact_excess(const snl_exact_vector *a, double factor, const snl_exact_vector *step,
                        const snl_exact_vector *b, const snl_exact_vector *c) {
    enum { UNUSED_BITS = 53 - 30 };
    snl_dyadic negated = dyadic_of(-factor);
    negated = (snl_dyadic){negated.mantissa / (1 << UNUSED_BITS), negated.exponent + UNUSED_BITS};
    product_list list;
    list.count = 0;
    list_determinant(&list, ONE, a, b, c);
    list_determinant(&list, times(ONE, negated), step, b, c);
    return sum_products(&list).fraction;
}

double snl_divide_estimates(snl_estimate dividend, snl_estimate divisor) {
    if (dividend.fraction == 0) {
        return 0;
    }
    const double fraction = dividend.fraction / divisor.fraction;
    const double quotient = ldexp(fraction, dividend.exponent - divisor.exponent);
    return quotient == 0 ? copysign(DBL_TRUE_MIN, fraction) : quotient;
}
