/* Where direct light comes from: a light, or one of the points that stand for glowing surfaces. */
#ifndef SNELL_RENDER_LAMP_H
#define SNELL_RENDER_LAMP_H

#include "world/world.h"

typedef enum snl_lamp_kind {
    SNL_SUN,
    SNL_POINT,
    SNL_STEADY_POINT, /* without fall-off */
    SNL_PATCH,        /* a piece of a glowing surface */
    SNL_GLOBE         /* a glowing sphere */
} snl_lamp_kind;

/* The samples of a pixel take turns: when their number is a multiple of SNL_SHIFTS, sample i is lit
 * by the lamps of shift i % SNL_SHIFTS, that many times as brightly. */
enum { SNL_SHIFTS = 4, SNL_EVERY_SHIFT = SNL_SHIFTS };

typedef struct snl_lamp {
    snl_lamp_kind kind;
    unsigned shift;
    bool casts_shadow;
    bool one_sided; /* a patch that shines only along its normal */
    vec3 position;  /* in the stage; for a sun, the unit vector toward it */
    vec3 normal;    /* a patch's mean normal */
    double radius;  /* a globe's, or that of a disc as large as the patch */
    vec3 intensity; /* red, green, blue. In doubles, since it grows with the square of the scale */
} snl_lamp;

typedef SNL_LIST(snl_lamp) snl_lamps;

static inline vec3 rgb_widen(rgb color) {
    return (vec3){color.red, color.green, color.blue};
}

#endif
