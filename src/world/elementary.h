/* Elementary functions from + - * / alone. The C library's differ by processor and version, so they
 * may not reach a pixel. Each is within 1e-13 of the true value, relatively or, for the sine and
 * cosine, absolutely. */
#ifndef SNELL_WORLD_ELEMENTARY_H
#define SNELL_WORLD_ELEMENTARY_H

#include "base/arctangent.h"

#define SNL_LN2 0.69314718055994530942
#define SNL_GOLDEN_FRACTION 0.61803398874989484820

/* Zero below -700, and infinite above 700. */
double snl_exp(double x);

/* x is finite and above zero. */
double snl_log(double x);

/* The base is finite and not negative, and the exponent above zero. */
double snl_pow(double base, double exponent);

typedef struct snl_turn {
    double cosine, sine;
} snl_turn;

/* Exact at the multiples of 90. */
snl_turn snl_turn_by_degrees(double degrees);

double snl_tan_degrees(double degrees);

#endif
