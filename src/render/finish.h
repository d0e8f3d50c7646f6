/* A material, with all worked out that does not depend on the hit. */
#ifndef SNELL_RENDER_FINISH_H
#define SNELL_RENDER_FINISH_H

#include "render/media.h"

#include <snell/render.h>

/* Where surfaces coincide, the layer that comes first is the one that a ray hits. So a lamp shows
 * on the ceiling that it lies on, and a floor under the glass that stands on it. */
typedef enum snl_layer { SNL_GLOWING, SNL_OPAQUE, SNL_SEE_THROUGH, SNL_LAYER_COUNT } snl_layer;

typedef struct snl_finish {
    snell_material_type type;
    snl_layer layer;
    rgb color, checker_color, emission;
    float ior, transparency;
    float alpha;     /* the width of the GGX highlight; 0: none */
    float sharpness; /* the share of the reflection that a ray finds; the rest sees only lights */
    uint16_t medium; /* SNL_AIR unless it is glass with a volume */
    bool see_through;
    bool plain;               /* opaque matte of one colour, not black and not glowing */
    double checker_frequency; /* 0: one colour */
} snl_finish;

/* Leaves `medium` to the caller. */
snl_finish snl_prepare_finish(const snell_material *material);

#endif
