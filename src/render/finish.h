/* A material, with all worked out that does not depend on the hit. */
#ifndef SNELL_RENDER_FINISH_H
#define SNELL_RENDER_FINISH_H

#include "render/look.h"
#include "render/media.h"
#include "world/world.h"

/* Where surfaces coincide, the layer that comes first is the one that a ray hits. So a lamp shows
 * on the ceiling that it lies on, and a floor under the glass that stands on it. */
typedef enum snl_layer { SNL_GLOWING, SNL_BLOCKING, SNL_SEE_THROUGH, SNL_LAYER_COUNT } snl_layer;

/* A material's numbers at one point. Every type is stated as SNELL_PBR would be: matte has no
 * `specular`, metal is `metallic` and glass has `transmission`. SNELL_UNLIT only emits. */
typedef struct snl_coat {
    rgb color, emission, specular_color;
    float opacity, roughness, metallic, transmission, specular;
    float occlusion; /* the share of the ambient light that does not arrive */
} snl_coat;

/* One filtering of an image, which may serve several maps. */
typedef struct snl_lookup {
    const snl_pyramid *pyramid;
    const snell_texture *texture;
    unsigned maps; /* 1 << each snell_map */
} snl_lookup;

typedef struct snl_finish {
    snl_look look;
    snl_coat coat; /* before any map */
    const snell_material *material;
    snl_layer layer;
    uint16_t medium; /* SNL_AIR unless it refracts and has a volume */
    bool refracts, see_through;
    bool may_be_absent;       /* in places or in part */
    uint32_t hidden_sides;    /* SNELL_MATERIAL_HIDE_BACK and SNELL_MATERIAL_HIDE_FRONT */
    double checker_frequency; /* 0: one colour */
    unsigned maps;            /* those that count */
    size_t lookup_count;
    snl_lookup lookups[SNL_MAP_COUNT];
} snl_finish;

/* Leaves `medium` to the caller. */
snl_finish snl_prepare_finish(const snell_world *world, const snell_material *material);

static inline bool holds_medium(const snl_finish *finish) {
    return finish->refracts && !(finish->material->flags & SNELL_MATERIAL_THIN);
}

/* What Whitted's method makes of a coat, where the ray comes through air. */
void snl_find_look(const snell_material *material, const snl_coat *coat, snl_look *look);

#endif
