/* Reaches the renderer's readers and writers, so that a static link needs all of its libraries. */
#include <snell/render.h>
#include <stdio.h>

int main(void) {
    static const char SCENE[] =
        "{\"objects\": [{\"type\": \"sphere\", \"center\": [0, 0, 0], \"radius\": 1}]}";
    static unsigned char pixels[8][8][3];
    snell_picture picture = {.pixels = pixels, .width = 8, .height = 8, .format = SNELL_RGB_SRGB8};
    snell_world *world = NULL;
    snell_stage *stage = NULL;
    bool failed = snell_write_file("ball.json", SCENE, sizeof SCENE - 1) ||
                  snell_world_load("ball.json", NULL, &world) ||
                  snell_stage_build(world, NULL, &stage) ||
                  snell_render(stage, NULL, &picture, NULL) ||
                  snell_write_picture("ball.png", &picture, NULL);
    puts(failed ? snell_render_last_error() : "rendered");
    snell_stage_destroy(stage);
    snell_world_destroy(world);
    return failed;
}
