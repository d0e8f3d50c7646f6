#include "world/elementary.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

/* fmod, floor and frexp are exact, so they are the same everywhere. */

double snl_exp(double x) {
    static const double inverse_factorials[] = {
        1.0 / 479001600, 1.0 / 39916800, 1.0 / 3628800, 1.0 / 362880, 1.0 / 40320,
        1.0 / 5040,      1.0 / 720,      1.0 / 120,     1.0 / 24,     1.0 / 6,
        1.0 / 2,         1.0 / 1,        1.0 / 1};
    if (!(fabs(x) <= 700)) {
        return x < 0 ? 0 : INFINITY;
    }
    int64_t halvings = (int64_t)(x * (1 / SNL_LN2) + (x < 0 ? -0.5 : 0.5));
    double rest = x - (double)halvings * SNL_LN2; /* at most ln(2) / 2 in size */
    double sum = 0;
    for (size_t i = 0; i < sizeof inverse_factorials / sizeof *inverse_factorials; i++) {
        sum = sum * rest + inverse_factorials[i];
    }
    uint64_t bits = (uint64_t)(halvings + 1023) << 52;
    double power_of_two = 0;
    memcpy(&power_of_two, &bits, sizeof bits);
    return sum * power_of_two;
}

double snl_log(double x) {
    int exponent = 0;
    double fraction = frexp(x, &exponent);
    if (fraction * fraction < 0.5) {
        fraction *= 2;
        exponent--;
    }
    /* ln f = 2 atanh(s), with |s| below 0.172. */
    double s = (fraction - 1) / (fraction + 1);
    double sum = 0;
    for (int odd = 19; odd >= 1; odd -= 2) {
        sum = sum * (s * s) + 1.0 / odd;
    }
    return 2 * s * sum + exponent * SNL_LN2;
}

double snl_pow(double base, double exponent) {
    return base > 0 ? snl_exp(exponent * snl_log(base)) : 0;
}

snl_turn snl_turn_by_degrees(double degrees) {
    double reduced = fmod(degrees, 360);
    double quarters = floor(reduced / 90 + 0.5);
    double x = (reduced - 90 * quarters) * (SNL_PI / 180); /* at most pi / 4 in size */
    double cosine = 1;
    double sine = 1;
    for (int n = 16; n >= 2; n -= 2) {
        cosine = 1 - cosine * (x * x) / (n * (n - 1));
        sine = 1 - sine * (x * x) / (n * (n + 1));
    }
    sine *= x;
    const snl_turn by_quarter[] = {
        {cosine, sine}, {-sine, cosine}, {-cosine, -sine}, {sine, -cosine}};
    return by_quarter[((int)quarters + 4) % 4];
}

double snl_tan_degrees(double degrees) {
    snl_turn turn = snl_turn_by_degrees(degrees);
    return turn.sine / turn.cosine;
}
