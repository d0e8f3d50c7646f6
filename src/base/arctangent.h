/* atan2 from + - * / alone, so that it has the same bits everywhere. */
#ifndef SNELL_BASE_ARCTANGENT_H
#define SNELL_BASE_ARCTANGENT_H

#include <math.h>
#include <stdbool.h>

#define SNL_PI 3.14159265358979323846

/* In radians, of finite numbers, and within 1e-13 of the true angle. Zero for (0, 0). */
static inline double snl_atan2(double y, double x) {
    const double small = fabs(x) < fabs(y) ? fabs(x) : fabs(y);
    const double large = fabs(x) < fabs(y) ? fabs(y) : fabs(x);
    if (large == 0) {
        return 0;
    }
    /* Taking pi / 6 off the larger angles leaves a tangent of at most tan(pi / 12). */
    const double root_of_three = 1.7320508075688772;
    const bool turned = small > 0.2679 * large;
    const double t =
        turned ? (small * root_of_three - large) / (small + large * root_of_three) : small / large;
    double sum = 0;
    for (int odd = 21; odd >= 1; odd -= 2) {
        sum = 1.0 / odd - sum * (t * t);
    }
    double angle = t * sum + (turned ? SNL_PI / 6 : 0);
    angle = fabs(y) > fabs(x) ? SNL_PI / 2 - angle : angle;
    return copysign(x < 0 ? SNL_PI - angle : angle, y);
}

#endif
