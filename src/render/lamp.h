/* Where direct light comes from: a light, or one of the points that stand for glowing surfaces. */
#ifndef SNELL_RENDER_LAMP_H
#define SNELL_RENDER_LAMP_H

#include "world/world.h"

typedef enum snl_lamp_kind {
    SNL_SUN,
    SNL_POINT,
    SNL_STEADY_POINT, /* without fall-off */
    SNL_SPOT,         /* any light with a cone or a range */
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
    vec3 normal;    /* a patch's mean normal; the way a spot shines */
    double radius;  /* a globe's; a disc's as large as the patch; where a point stops brightening */
    vec3 intensity; /* red, green, blue. In doubles, since it grows with the square of the scale */
    const snell_light *light; /* a spot's */
} snl_lamp;

typedef SNL_LIST(snl_lamp) snl_lamps;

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
    /* A spot's share is the square of cosine * cone_scale + cone_offset, kept from 0 to 1. */
    float cone_scale, cone_offset, inverse_range;
    bool steady;
    snell_lamp_kind source;
    uint32_t number; /* among those of its source */
} snl_beam;

#endif
