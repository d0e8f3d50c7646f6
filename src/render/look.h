/* What the wide loops read of a hit, laid out as quads for them to transpose. */
#ifndef SNELL_RENDER_LOOK_H
#define SNELL_RENDER_LOOK_H

#include "world/color.h"

#include <float.h>

typedef enum snl_trait {
    SNL_IS_MATTE = 1,
    SNL_IS_METAL = 2,
    SNL_IS_PLASTIC = 4,
    SNL_IS_GLASS = 8,
    SNL_TAKES_LIGHT = 16, /* from the lamps */
    SNL_EMITS = 32,
    SNL_REFRACTS = 64,  /* glass with a volume */
    SNL_VARIES = 128,   /* the material's look is not yet that of a hit */
    SNL_IS_BLEND = 256, /* of metal, plastic and glass */
    SNL_IS_PHONG = 512,
    SNL_OCCLUDED = 1024,
    SNL_IS_GLOSSY = SNL_IS_METAL | SNL_IS_PLASTIC | SNL_IS_GLASS | SNL_IS_BLEND | SNL_IS_PHONG
} snl_trait;

/* All zero is a hit that gives nothing. */
typedef struct snl_look {
    rgb color; /* then the traits, as a number */
    rgb emission;
    float alpha;     /* the width of the GGX highlight; 0: none */
    float sharpness; /* the share of the reflection that a ray finds; the rest sees only lights */
    float ratio;     /* the index of refraction that the ray comes from over the one beyond */
    float occlusion; /* the share of the ambient light that does not arrive */

    /* Only for blends and Phong. */
    float metallic, transmission, specular, padding;
    rgb specular_color;
} snl_look;

static inline unsigned look_traits(const snl_look *look) {
    return (unsigned)(int)look->color[3];
}

static inline void set_traits(snl_look *look, unsigned traits) {
    look->color[3] = (float)(int)traits;
}

/* A triangle of a smooth mesh. A corner's rise over another is its height above that one, along its
 * own normal. All zero is flat. */
typedef struct snl_curve {
    quad normals[3]; /* then each corner's rise over the next */
    quad rises;      /* each corner's over the one before */
} snl_curve;

/* The unit normal at a hit's weights, on either side; zero if the triangle is flat. */
static inline quad curve_normal(const snl_curve *curve, float u, float v) {
    const quad sum = curve->normals[0] * (float)greater(1 - u - v, 0) + curve->normals[1] * u +
                     curve->normals[2] * v;
    const float square = quad_dot(sum, sum);
    return square > FLT_MIN ? sum / sqrtf(square) : quad_splat(0);
}

#endif
