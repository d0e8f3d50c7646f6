#include "render/lighting.h"

/* Behind a model that brings no sky: a dark slate that sets off light and coloured surfaces. */
static const rgb backdrop = {0.045F, 0.055F, 0.075F};

static const rgb dim_ambient = {0.085F, 0.095F, 0.115F};

static snl_lamp lamp_for_light(const snell_stage *stage, const snell_light *light) {
    snl_lamp lamp = {.kind = light->flags & SNELL_LIGHT_NO_FALLOFF ? SNL_STEADY_POINT : SNL_POINT,
                     .shift = SNL_EVERY_SHIFT,
                     .casts_shadow = !(light->flags & SNELL_LIGHT_NO_SHADOW),
                     .position = vec3_sub(vec3_from_doubles(light->position), stage->origin),
                     .intensity = vec3_from_doubles(light->intensity)};
    if (light->type == SNELL_SUN_LIGHT) {
        lamp.kind = SNL_SUN;
        lamp.position = vec3_scale(vec3_normalize(vec3_from_doubles(light->direction)), -1);
    }
    return lamp;
}

/* Part of it comes from beside the camera, so that faces in shadow still differ from each other. */
static snell_status add_bounce(const snell_stage *stage, const snl_pinhole *view,
                               snl_lighting *lighting) {
    lighting->ambient = rgb_scale(stage->glow_bounce, 0.7F);
    snl_lamp fill = {.kind = SNL_SUN,
                     .shift = SNL_EVERY_SHIFT,
                     .position = vec3_normalize(pinhole_vector(view, -0.3, 0.5, -1)),
                     .intensity = vec3_scale(rgb_widen(stage->glow_bounce), 0.9 * SNL_PI)};
    return SNL_APPEND(lighting->lamps, fill);
}

snell_status snl_prepare_lighting(const snell_stage *stage, const snl_pinhole *view,
                                  snl_lighting *lighting) {
    const snell_world *world = stage->world;
    bool glows = stage->has_layer[SNL_GLOWING];
    *lighting = (snl_lighting){.sky = world->sky, .ambient = world->sky};
    if (!world->has_sky && !glows && (world->is_bare_model || !world->lights.count)) {
        lighting->sky = backdrop;
        lighting->ambient = dim_ambient;
        if (!world->lights.count) {
            return snl_add_automatic_lamps(stage, view, lighting);
        }
    } else if (!world->has_sky && world->is_bare_model) {
        SNL_REQUIRE(add_bounce(stage, view, lighting));
    }
    for (size_t i = 0; i < world->lights.count; i++) {
        SNL_REQUIRE(SNL_APPEND(lighting->lamps, lamp_for_light(stage, &world->lights.items[i])));
    }
    for (size_t i = 0; i < stage->glow.count; i++) {
        SNL_REQUIRE(SNL_APPEND(lighting->lamps, stage->glow.items[i]));
    }
    return SNELL_OK;
}
