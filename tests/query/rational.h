/* One ray and one triangle, both of doubles, in GMP's rationals. It solves for t, u and v by
 * Cramer's rule, and shifts a ray for a crossing by a real, if very small, number. */
#ifndef SNELL_TESTS_QUERY_RATIONAL_H
#define SNELL_TESTS_QUERY_RATIONAL_H

#include <snell/snell.h>

typedef struct rational_meeting {
    bool hit, crosses; /* the whole line */
    bool on_edge;
    snell_side side;
    double t; /* both correctly rounded */
    float rounded_t;
} rational_meeting;

/* `matrix` is NULL, or a row-major 3x4 matrix that moves the corners. */
rational_meeting meet_rationally(const double corners[9], const double *matrix,
                                 const snell_ray64 *ray);

#endif
