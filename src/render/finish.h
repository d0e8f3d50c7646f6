/* A material, with all worked out that does not depend on the hit. */
#ifndef SNELL_RENDER_FINISH_H
#define SNELL_RENDER_FINISH_H

#include "render/look.h"
#include "render/media.h"

#include <snell/render.h>

/* Where surfaces coincide, the layer that comes first is the one that a ray hits. So a lamp shows
 * on the ceiling that it lies on, and a floor under the glass that stands on it. */
typedef enum snl_layer { SNL_GLOWING, SNL_OPAQUE, SNL_SEE_THROUGH, SNL_LAYER_COUNT } snl_layer;

typedef struct snl_finish {
    snl_look look;
    snell_material_type type;
    snl_layer layer;
    rgb checker_color;
    float ior, transparency;
    uint16_t medium; /* SNL_AIR unless it is glass with a volume */
    bool see_through;
    double checker_frequency; /* 0: one colour */
} snl_finish;

/* Leaves `medium` to the caller. */
snl_finish snl_prepare_finish(const snell_material *material);

#endif
