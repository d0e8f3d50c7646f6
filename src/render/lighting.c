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
    } else if (light->type == SNELL_SPOT_LIGHT || light->range > 0) {
        lamp.kind = SNL_SPOT;
        lamp.normal = unit_or_zero(vec3_from_doubles(light->direction));
        lamp.light = light;
    }
    return lamp;
}

/* KHR_lights_punctual's curves. */
static void shape_spot(const snell_light *light, snl_beam *beam) {
    beam->cone_offset = 1;
    if (light->type == SNELL_SPOT_LIGHT) {
        const double outer = snl_turn_by_degrees(light->outer_angle).cosine;
        const double scale =
            1 / greater(snl_turn_by_degrees(light->inner_angle).cosine - outer, 1e-6);
        beam->cone_scale = (float)scale;
        beam->cone_offset = (float)(-outer * scale);
    }
    beam->inverse_range = light->range > 0 ? (float)lesser(beam->unit / light->range, 1e9) : 0;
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
    bool falls_off = lamp.kind != SNL_SUN && lamp.kind != SNL_STEADY_POINT &&
                     !(lamp.light && lamp.light->flags & SNELL_LIGHT_NO_FALLOFF);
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
    beam.steady = !falls_off;
    if (lamp.light) {
        shape_spot(lamp.light, &beam);
    }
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

static snl_matrix matrix_of_rows(vec3 x, vec3 y, vec3 z) {
    return (snl_matrix){{x.x, x.y, x.z, 0, y.x, y.y, y.z, 0, z.x, z.y, z.z, 0}};
}

static snell_status add_sky_image(const snell_stage *stage, const snl_pinhole *view,
                                  snl_lighting *lighting) {
    const snl_turn turn = snl_turn_by_degrees(stage->world->sky.turn);
    const vec3 up = view->z_is_up ? (vec3){0, 0, 1} : stage->world->up;
    const vec3 right = right_for_up(up);
    const vec3 middle =
        vec3_along(vec3_scale(right, turn.cosine), vec3_cross(up, right), turn.sine);
    const vec3 side = vec3_cross(middle, up);
    lighting->sky_light = stage->sky_light;
    lighting->to_sky = matrix_of_rows(middle, up, side);
    for (size_t i = 0; !lighting->own_ambient && i < stage->sky_light->sun_count; i++) {
        const vec3 toward = stage->sky_light->suns[i].direction;
        snl_lamp sun = {SNL_SUN, SNL_EVERY_SHIFT, true,
                        .position = vec3_along(
                            vec3_along(vec3_scale(middle, toward.x), up, toward.y), side, toward.z),
                        .intensity = stage->sky_light->suns[i].irradiance};
        SNL_REQUIRE(add_beam(stage, sun, SNELL_LAMP_OF_SKY, i, lighting));
    }
    return SNELL_OK;
}

/* For a world that has no sky. They are as bright as its own lights call for. */
static snell_status add_backdrop(const snell_stage *stage, const snl_pinhole *view,
                                 snl_lighting *lighting) {
    float level = 1;
    if (!stage->world->lights.count) {
        SNL_REQUIRE(add_automatic_beams(stage, view, lighting));
    } else if (stage->world->has_real_units) {
        SNL_REQUIRE(snl_meter_beams(stage, view, lighting, &level));
    }
    lighting->sky = backdrop * level;
    lighting->ambient = dim_ambient * level;
    lighting->studio = stage->has_blends ? level : 0;
    lighting->to_sky = matrix_of_rows(view->right, view->up, vec3_scale(view->forward, -1));
    return SNELL_OK;
}

snell_status snl_prepare_lighting(const snell_stage *stage, const snl_pinhole *view,
                                  snl_lighting *lighting) {
    const snell_world *world = stage->world;
    const bool own_ambient = world->sky.flags & SNELL_SKY_OWN_AMBIENT;
    *lighting = (snl_lighting){
        .sky = rgb_from_floats(world->sky.radiance),
        .ambient = rgb_from_floats(own_ambient ? world->sky.ambient : world->sky.radiance),
        .own_ambient = own_ambient};
    for (size_t i = 0; i < world->lights.count; i++) {
        SNL_REQUIRE(add_beam(stage, lamp_for_light(stage, &world->lights.items[i]),
                             SNELL_LAMP_OF_WORLD, i, lighting));
    }
    const bool glows = world->is_bare_model
                           ? stage->mean_glow >= FAINT_GLOW && !world->glows_for_show
                           : stage->has_layer[SNL_GLOWING];
    if (stage->sky_light) {
        SNL_REQUIRE(add_sky_image(stage, view, lighting));
    } else if (!world->has_sky && !glows && (world->is_bare_model || !world->lights.count)) {
        SNL_REQUIRE(add_backdrop(stage, view, lighting));
    } else if (!world->has_sky && world->is_bare_model) {
        SNL_REQUIRE(add_bounce(stage, view, lighting));
    }
    for (size_t i = 0; i < stage->glow.count; i++) {
        SNL_REQUIRE(add_beam(stage, stage->glow.items[i], SNELL_LAMP_OF_GLOW, i, lighting));
    }
    return SNELL_OK;
}

void snl_free_lighting(snl_lighting *lighting) {
    free(lighting->beams.items);
}
