/* The colour that a model shows at one point, without any lighting. */
#ifndef SNELL_TESTS_FORMAT_ALBEDO_H
#define SNELL_TESTS_FORMAT_ALBEDO_H

#include "render/studio.h"

/* Looks along z from (x, y, z) toward the plane z = 0. The colour is linear. */
static inline pixel_color albedo_at(const char *path, double x, double y, double z) {
    snell_world *world = load_file(path);
    snell_stage *stage = NULL;
    assert_ok(snell_stage_build(world, NULL, &stage));
    const snell_camera camera = {{x, y, z}, {x, y, 0}, {0, 1, 0}, .fov = 0.01};
    float albedo[3];
    assert_ok(snell_render_layers(stage, &(snell_render_options){.camera = &camera},
                                  &(snell_layers){1, 1, .albedo = albedo}, NULL));
    snell_stage_destroy(stage);
    snell_world_destroy(world);
    return as_pixel(rgb_from_floats(albedo));
}

#endif
