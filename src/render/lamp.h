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
    double radius;  /* a globe's; a disc's as large as the patch; where a point stops brightening */
    vec3 intensity; /* red, green, blue. In doubles, since it grows with the square of the scale */
} snl_lamp;

typedef SNL_LIST(snl_lamp) snl_lamps;

static inline vec3 rgb_widen(rgb color) {
    return (vec3){color[RED], color[GREEN], color[BLUE]};
}

static inline quad vec3_narrow(vec3 a) {
    return (quad){(float)a.x, (float)a.y, (float)a.z, 0};
}

/* Of the first three lanes. */
static inline float quad_dot(quad a, quad b) {
    quad product = a * b;
    return product[0] + product[1] + product[2];
}

/* A lamp in floats, for the inner loop. Lengths are divided by a power of two near the size of the
 * scene, so that their squares neither overflow nor vanish at any scale. */
typedef struct snl_beam {
    snl_lamp_kind kind;
    unsigned shift;
    bool casts_shadow, one_sided;
    quad position, normal; /* not divided */
    rgb intensity;
    float unit, inverse_unit;
    float radius;
    float shortfall; /* see stop_short */
    snell_lamp_kind source;
    uint32_t number; /* among those of its source */
} snl_beam;

#endif
