/* What the tests of several formats share. */
#ifndef SNELL_TESTS_FORMAT_MODELS_H
#define SNELL_TESTS_FORMAT_MODELS_H

#include "render/studio.h"

/* The linear colour, without lighting, that is seen along z from (x, y, z) toward z = 0. */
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

/* Skips the running test if this build cannot read 3MF. CI can, so there that is a failure. */
static inline void need_3mf(void) {
    snell_world *world = NULL;
    save_text("probe.3mf", "not a model");
    if (snell_world_load("probe.3mf", NULL, &world) == SNELL_UNSUPPORTED) {
        assert_null(getenv("CI"));
        skip_because(snell_render_last_error());
    }
}

#endif
