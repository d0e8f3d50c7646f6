/* atan2 from + - * / and sqrt alone, so that it has the same bits everywhere. */
#ifndef SNELL_BASE_ARCTANGENT_H
#define SNELL_BASE_ARCTANGENT_H

#include <math.h>

#define SNL_HALF_TURN 3.14159265358979323846

/* Within 1e-13 of the true angle. Zero for (0, 0). */
static inline double snl_arctangent(double y, double x) {
    const int steep = fabs(y) > fabs(x);
    double slope = steep ? fabs(x / y) : y == 0 ? 0 : fabs(y / x);
    for (int halving = 0; halving < 2; halving++) {
        slope /= 1 + sqrt(1 + slope * slope);
    }
    double sum = 0;
    for (int odd = 17; odd >= 1; odd -= 2) {
        sum = 1.0 / odd - sum * (slope * slope);
    }
    double angle = steep ? SNL_HALF_TURN / 2 - 4 * slope * sum : 4 * slope * sum;
    return copysign(x < 0 ? SNL_HALF_TURN - angle : angle, y);
}

#endif
