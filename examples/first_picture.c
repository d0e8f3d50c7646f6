/* Renders a glass ball on a chequered floor to first_picture.png. */
#include <snell/render.h>

#include <stdio.h>

enum { WIDTH = 640, HEIGHT = 480 };

static bool assemble(snell_world *world) {
    snell_material clear = {.type = SNELL_GLASS, .color = {1, 1, 1}, .ior = 1.5F};
    snell_material tiles = {.color = {0.8F, 0.8F, 0.8F}, .checker_size = 0.5};
    snell_light sun = {.type = SNELL_SUN_LIGHT, .direction = {1, -2, -1}, .intensity = {2, 2, 2}};
    uint32_t glass = 0;
    uint32_t floor = 0;
    return snell_world_add_material(world, &clear, &glass) == SNELL_OK &&
           snell_world_add_material(world, &tiles, &floor) == SNELL_OK &&
           snell_world_add_sphere(world, (double[]){0, 1, 0}, 1, glass) == SNELL_OK &&
           snell_world_add_box(world, (double[]){-9, -1, -9}, (double[]){9, 0, 9}, floor) ==
               SNELL_OK &&
           snell_world_add_light(world, &sun) == SNELL_OK &&
           snell_world_set_sky(world, &(snell_sky){.radiance = {0.3F, 0.4F, 0.6F}}) == SNELL_OK;
}

int main(void) {
    static uint8_t pixels[HEIGHT][WIDTH][3];
    snell_picture picture = {pixels, WIDTH, HEIGHT, .format = SNELL_RGB_SRGB8};
    snell_camera camera = {.eye = {0, 2.5, 5}, .at = {0, 0.8, 0}};
    snell_world *world = NULL;
    snell_stage *stage = NULL;
    bool done = snell_world_create(&world) == SNELL_OK && assemble(world) &&
                snell_stage_build(world, NULL, &stage) == SNELL_OK &&
                snell_render(stage, &(snell_render_options){.camera = &camera}, &picture, NULL) ==
                    SNELL_OK &&
                snell_write_picture("first_picture.png", &picture, NULL) == SNELL_OK;
    if (!done) {
        fprintf(stderr, "%s\n", snell_render_last_error());
    }
    snell_stage_destroy(stage);
    snell_world_destroy(world);
    return !done;
}
