/* An exposure, as a camera's meter would choose it. */
#include "base/float_mode.h"
#include "base/order.h"
#include "render/renderer.h"
#include "world/picture.h"

#include <stdlib.h>

enum { TRIAL_PIXELS = 4096, TRIAL_PATHS = 16 };

/* The bright parts go to just under white, but may give way by three stops for the middle. */
#define BRIGHT_LEVEL 0.6
#define LEAST_MIDDLE_LEVEL 0.12

/* What is black or empty says nothing. */
static float meter(const quad *pixels, size_t pixel_count, double *levels) {
    size_t count = 0;
    for (size_t i = 0; i < pixel_count; i++) {
        levels[count] = rgb_peak(pixels[i]) / 2.0 + rgb_luminance(pixels[i]) / 2.0;
        count += levels[count] > 0 && isfinite(levels[count]);
    }
    if (!count) {
        return 0;
    }
    qsort(levels, count, sizeof *levels, snl_compare_doubles);
    const double for_bright = BRIGHT_LEVEL / levels[count - 1 - count / 10];
    const double gain =
        lesser(greater(for_bright, LEAST_MIDDLE_LEVEL / levels[count / 2]), 8 * for_bright);
    return (float)lesser(greater(snl_log(gain) / SNL_LN2, -100), 100);
}

static snell_status try_view(const snell_stage *stage, snell_render_options options, uint32_t width,
                             uint32_t height, quad *pixels, double *levels, float *exposure) {
    const double aspect = (double)width / height;
    snell_camera camera = options.camera ? *options.camera : stage->world->camera;
    SNL_REQUIRE(snell_choose_camera(stage, aspect, &camera));
    const uint32_t columns =
        (uint32_t)lesser(greater(sqrt(TRIAL_PIXELS * aspect), 1), TRIAL_PIXELS);
    const snell_picture picture = {pixels, columns, TRIAL_PIXELS / columns,
                                   .format = SNELL_RGBA_FLOAT};
    options.camera = &camera;
    options.samples = options.integrator == SNELL_PATH ? TRIAL_PATHS : 1;
    options.seconds = 0;
    options.flags &= ~SNELL_RENDER_DENOISE;
    options.progress = NULL;
    SNL_REQUIRE(snell_render(stage, &options, &picture, NULL));
    *exposure = meter(pixels, (size_t)picture.width * picture.height, levels);
    return SNELL_OK;
}

snell_status snell_choose_exposure(const snell_stage *stage, const snell_render_options *options,
                                   uint32_t width, uint32_t height, float *exposure) {
    if (!stage || !exposure) {
        return SNL_REFUSE_NULL();
    }
    SNL_REQUIRE(snl_check_render_options(&options));
    SNL_REQUIRE(snl_check_size(width, height));
    quad *pixels = malloc(TRIAL_PIXELS * sizeof *pixels);
    double *levels = malloc(TRIAL_PIXELS * sizeof *levels);
    snl_float_mode mode = snl_enter_standard_floats();
    snell_status status = pixels && levels
                              ? try_view(stage, *options, width, height, pixels, levels, exposure)
                              : SNL_REFUSE_MEMORY();
    snl_leave_standard_floats(mode);
    free(pixels);
    free(levels);
    return status;
}
