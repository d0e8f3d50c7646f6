#include "render/lighting.h"

#include <float.h>
#include <stdlib.h>

/* Behind a model that brings no sky: a dark slate that sets off light and coloured surfaces. */
static const rgb backdrop = {0.045F, 0.055F, 0.075F};

static const rgb dim_ambient = {0.05F, 0.06F, 0.085F};

/* Below this mean, as on a car with tail lamps, a model's own glow would leave it nearly black. */
#define FAINT_GLOW 0.03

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

static snell_status add_beam(const snell_stage *stage, snl_lamp lamp, snell_lamp_kind source,
                             size_t number, snl_lighting *lighting) {
    snell_scene_info scene = snell_describe(stage->scene);
    double size = vec3_max_norm(lamp.position) + (lamp.kind == SNL_GLOBE ? lamp.radius : 0);
    if (size > 1e37) {
        return SNL_REFUSE(SNELL_OVER_LIMIT, "a light is more than 1e37 from the model");
    }
    int exponent = 0;
    (void)frexp(size + vec3_max_norm(vec3_from_doubles(scene.lower)) +
                    vec3_max_norm(vec3_from_doubles(scene.upper)) + FLT_MIN,
                &exponent);
    double unit = ldexp(1, exponent);
    bool falls_off = lamp.kind != SNL_SUN && lamp.kind != SNL_STEADY_POINT;
    rgb intensity = vec3_narrow(vec3_scale(lamp.intensity, falls_off ? 1 / (unit * unit) : 1));
    snl_beam beam = {.kind = lamp.kind,
                     .source = source,
                     .number = (uint32_t)number,
                     .shift = lamp.shift,
                     .casts_shadow = lamp.casts_shadow,
                     .one_sided = lamp.one_sided,
                     .position = vec3_narrow(lamp.position),
                     .normal = vec3_narrow(lamp.normal),
                     .intensity = quad_min(intensity, quad_splat(1e30F)),
                     .unit = (float)unit,
                     .inverse_unit = (float)(1 / unit),
                     .radius = (float)(lamp.radius / unit),
                     .shortfall = (float)(size / unit * 0x1p-16)};
    return rgb_peak(intensity) > 0 ? SNL_APPEND(lighting->beams, beam) : SNELL_OK;
}

/* Part of it comes from beside the camera, so that faces in shadow still differ from each other. */
static snell_status add_bounce(const snell_stage *stage, const snl_pinhole *view,
                               snl_lighting *lighting) {
    lighting->ambient = stage->glow_bounce * 0.7F;
    snl_lamp fill = {.kind = SNL_SUN,
                     .shift = SNL_EVERY_SHIFT,
                     .position = vec3_normalize(pinhole_vector(view, -0.3, 0.5, -1)),
                     .intensity = vec3_scale(rgb_widen(stage->glow_bounce), 0.9 * SNL_PI)};
    return add_beam(stage, fill, SNELL_LAMP_AUTOMATIC, 0, lighting);
}

static snell_status add_automatic_beams(const snell_stage *stage, const snl_pinhole *view,
                                        snl_lighting *lighting) {
    snl_lamp lamps[SNL_AUTOMATIC_LAMPS];
    SNL_REQUIRE(snl_choose_lamps(stage, view, lamps));
    for (size_t i = 0; i < SNL_AUTOMATIC_LAMPS; i++) {
        SNL_REQUIRE(add_beam(stage, lamps[i], SNELL_LAMP_AUTOMATIC, i, lighting));
    }
    return SNELL_OK;
}

snell_status snl_prepare_lighting(const snell_stage *stage, const snl_pinhole *view,
                                  snl_lighting *lighting) {
    const snell_world *world = stage->world;
    bool glows =
        world->is_bare_model ? stage->mean_glow >= FAINT_GLOW : stage->has_layer[SNL_GLOWING];
    *lighting = (snl_lighting){.sky = world->sky, .ambient = world->sky};
    if (!world->has_sky && !glows && (world->is_bare_model || !world->lights.count)) {
        lighting->sky = backdrop;
        lighting->ambient = dim_ambient;
        SNL_REQUIRE(world->lights.count ? SNELL_OK : add_automatic_beams(stage, view, lighting));
    } else if (!world->has_sky && world->is_bare_model) {
        SNL_REQUIRE(add_bounce(stage, view, lighting));
    }
    for (size_t i = 0; i < world->lights.count; i++) {
        SNL_REQUIRE(add_beam(stage, lamp_for_light(stage, &world->lights.items[i]),
                             SNELL_LAMP_OF_WORLD, i, lighting));
    }
    for (size_t i = 0; i < stage->glow.count; i++) {
        SNL_REQUIRE(add_beam(stage, stage->glow.items[i], SNELL_LAMP_OF_GLOW, i, lighting));
    }
    return SNELL_OK;
}

void snl_free_lighting(snl_lighting *lighting) {
    free(lighting->beams.items);
}
