/* The mean of a small path-traced picture. */
#ifndef SNELL_TESTS_PATH_MEAN_H
#define SNELL_TESTS_PATH_MEAN_H

#include "render/studio.h"

/* It destroys the world. */
static inline pixel_color mean_of(snell_world *world, uint32_t samples, uint32_t depth) {
    enum { SIDE = 8, PIXELS = SIDE * SIDE };
    const shot taken =
        shoot(world, SIDE, SIDE,
              (snell_render_options){.samples = samples, .depth = depth, .integrator = SNELL_PATH});
    rgb sum = {0};
    for (size_t i = 0; i < PIXELS; i++) {
        sum += (rgb){taken.pixels[i].red, taken.pixels[i].green, taken.pixels[i].blue} / PIXELS;
    }
    free(taken.pixels);
    return as_pixel(sum);
}

#define assert_grey(color, level, tolerance) assert_color(color, level, level, level, tolerance)

#endif
