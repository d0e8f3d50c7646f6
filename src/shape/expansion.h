/* Exact sums and products, held as sums of doubles (Shewchuk 1997). Nothing here may overflow or
 * underflow, which holds for products of up to four floats or differences of floats. */
#ifndef SNELL_SHAPE_EXPANSION_H
#define SNELL_SHAPE_EXPANSION_H

/* Each addition makes at most one more term. A determinant takes 192 additions, and subtracting a
 * multiple of another takes 384 more. */
enum { SNL_EXPANSION_CAPACITY = 576 };

/* Terms are non-zero, rise in size, and leave a gap of at least one bit between neighbours. So the
 * last has the sign of the whole and is more than twice as large as the rest together. */
typedef struct snl_expansion {
    int length;
    double terms[SNL_EXPANSION_CAPACITY];
} snl_expansion;

/* A vector whose components are exactly high + low. */
typedef struct snl_exact_vector {
    double high[3], low[3];
} snl_exact_vector;

snl_exact_vector snl_exact_difference(const float a[3], const float b[3]);

/* One component of a x b. */
void snl_exact_cross(const snl_exact_vector *a, const snl_exact_vector *b, int axis,
                     snl_expansion *result);

/* a . (b x c) */
void snl_exact_determinant(const snl_exact_vector *a, const snl_exact_vector *b,
                           const snl_exact_vector *c, snl_expansion *result);

/* sum += factor * value */
void snl_expansion_add_multiple(snl_expansion *sum, const snl_expansion *value, double factor);

/* Within 2^-51 of the value, relatively; so it has the value's sign. */
double snl_expansion_estimate(const snl_expansion *value);

#endif
