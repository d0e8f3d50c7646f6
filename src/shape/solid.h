/* What each convex solid offers: the sphere, the box and the cone. Their numbers are as in snell.h,
 * in doubles, and a cone has a ninth that is 1 if it has caps. Each has one formula, which every
 * path uses. */
#ifndef SNELL_SHAPE_SOLID_H
#define SNELL_SHAPE_SOLID_H

#include "shape/aim.h"

typedef struct snl_solid {
    /* For numbers that are in range: false if a scene drops it. */
    bool (*is_good)(const double *numbers);
    /* Its box, relative to `anchor`. Before it is rounded, each t of `pass` names a point within
     * 2^-46 of that box, relative to the solid's size and distance. */
    void (*bound)(const double *numbers, const double anchor[3], double lower[3], double upper[3]);
    /* False if the aim's whole line misses. */
    bool (*pass)(const double *numbers, const snl_aim *aim, snl_passage *passage);
    /* The spot at one end of a passage. */
    snl_spot (*land)(const double *numbers, const snl_aim *aim, const snl_passage *passage,
                     int end);
    /* From a point to the nearest one of the surface. */
    vec3 (*to_surface)(const double *numbers, vec3 point);
    /* Above zero inside, zero on the surface. An open cone counts as capped. */
    double (*depth)(const double *numbers, vec3 point);
} snl_solid;

extern const snl_solid snl_sphere, snl_box, snl_cone;

enum { SNL_CONE_HAS_CAPS = 8 };

#endif
