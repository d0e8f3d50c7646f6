/* Layers as pictures for the eye. */
#include "base/float_mode.h"
#include "base/order.h"
#include "io/image/encoders.h"
#include "world/elementary.h"
#include "world/world.h"

#include <stdlib.h>

static double value_at(const snell_layers *layers, snell_layer layer, size_t pixel) {
    if (layer == SNELL_LAYER_COST) {
        return layers->cost[pixel];
    }
    return ((const float *)layer_array(layers, layer))[pixel];
}

/* The least round number from `value` up whose quarters are whole. */
static double round_top(double value) {
    static const double steps[] = {4, 8, 12, 16, 20, 24, 32};
    double scale = 1;
    while (32 * scale < value) {
        scale *= 10;
    }
    size_t step = 0;
    while (steps[step] * scale < value) {
        step++;
    }
    return steps[step] * scale;
}

/* The top leaves out the few highest values, such as a floor's near the horizon, so that they do
 * not take most of the colours. */
static void choose_ends(const snell_layers *layers, snell_layer layer, double ends[2]) {
    enum { SAMPLES = 4096 };
    const size_t pixels = (size_t)layers->width * layers->height;
    double values[SAMPLES];
    size_t finite = 0;
    ends[0] = INFINITY;
    for (size_t i = 0; i < pixels; i++) {
        finite += isfinite(value_at(layers, layer, i)) != 0;
        ends[0] = lesser(value_at(layers, layer, i), ends[0]);
    }
    size_t count = 0;
    for (size_t i = 0, seen = 0; i < pixels && count < SAMPLES; i++) {
        double value = value_at(layers, layer, i);
        if (isfinite(value) && seen++ * SAMPLES >= count * finite) {
            values[count++] = value;
        }
    }
    qsort(values, count, sizeof *values, snl_compare_doubles);
    const bool cost = layer == SNELL_LAYER_COST;
    ends[0] = count && !cost ? ends[0] : 0;
    ends[1] = count ? values[count - 1 - count / (cost ? 1000 : 50)] : 0;
    ends[1] = cost ? round_top(ends[1]) : ends[1];
}

static uint8_t to_byte(double share) {
    return (uint8_t)(lesser(greater(share, 0), 1) * 255 + 0.5);
}

/* Hues a golden angle apart, so that neighbouring ids differ most. */
static void color_id(int32_t id, uint8_t color[3]) {
    for (int i = 0; i < 3; i++) {
        double phase = id * SNL_GOLDEN_FRACTION - i / 3.0;
        double wave = fabs(phase - floor(phase) - 0.5) * 6 - 1;
        double level = (0.25 + 0.75 * lesser(greater(wave, 0), 1)) * (1 - 0.2 * (id % 3));
        color[i] = id < 0 ? 0 : to_byte(level);
    }
}

static void color_pixel(const snell_layers *layers, snell_layer layer, const double ends[2],
                        size_t pixel, uint8_t color[3]) {
    if (layer == SNELL_LAYER_ID) {
        color_id(layers->id[pixel], color);
    } else if (layer == SNELL_LAYER_NORMAL) {
        const vec3 normal = vec3_from_floats(layers->normal + 3 * pixel);
        for (int i = 0; i < 3; i++) {
            color[i] = vec3_max_norm(normal) > 0 ? to_byte((point_on_axis(normal, i) + 1) / 2) : 0;
        }
    } else {
        const double value = value_at(layers, layer, pixel);
        const double share = ends[1] != ends[0] ? (value - ends[0]) / (ends[1] - ends[0]) : 0;
        if (layer == SNELL_LAYER_COST) {
            snell_heat_color(share, color);
        } else {
            /* The farthest surface stays lighter than a miss. */
            memset(color, isfinite(value) ? to_byte(1 - 0.85 * lesser(share, 1)) : 0, 3);
        }
    }
}

static void draw(const snell_layers *layers, snell_layer layer, const snell_draw_options *options,
                 const snell_picture *picture, double ends[2]) {
    ends[0] = options->low;
    ends[1] = options->high;
    bool has_ends = layer <= SNELL_LAYER_RANGE || layer == SNELL_LAYER_COST;
    if (has_ends && ends[0] == 0 && ends[1] == 0) {
        choose_ends(layers, layer, ends);
    }
    snl_srgb_encoder srgb;
    snl_prepare_srgb_encoder(&srgb, 0, SNELL_TONE_CLIP);
    for (size_t row = 0, pixel = 0; row < layers->height; row++) {
        for (size_t column = 0; column < layers->width; column++, pixel++) {
            uint8_t *color = picture_pixel(picture, column, row);
            if (layer == SNELL_LAYER_ALBEDO) {
                encode_srgb(&srgb, rgb_from_floats(layers->albedo + 3 * pixel), color);
            } else {
                color_pixel(layers, layer, ends, pixel, color);
            }
        }
    }
    if (layer == SNELL_LAYER_COST && !(options->flags & SNELL_DRAW_NO_SCALE)) {
        snl_draw_heat_scale(picture, ends[0], ends[1]);
    }
}

snell_status snell_draw_layer(const snell_layers *layers, snell_layer layer,
                              const snell_draw_options *options, const snell_picture *picture,
                              double ends[2]) {
    static const snell_draw_options defaults;
    options = options ? options : &defaults;
    if (!layers || !picture) {
        return SNL_REFUSE_NULL();
    }
    SNL_REQUIRE(SNL_CHECK_EXTENSIONS("snell_draw_options", options, SNELL_DRAW_NO_SCALE));
    SNL_REQUIRE(snl_check_picture(picture));
    SNL_REQUIRE(snl_check_layer(layers, layer));
    if (!isfinite(options->low) || !isfinite(options->high)) {
        return SNL_REFUSE(SNELL_BAD_ARGUMENT, "the ends of a layer's colours must be finite");
    }
    if (picture->format != SNELL_RGB_SRGB8 || picture->width != layers->width ||
        picture->height != layers->height) {
        return SNL_REFUSE(SNELL_BAD_ARGUMENT, "a layer needs an sRGB picture of its own size");
    }
    snl_float_mode mode = snl_enter_standard_floats();
    double used[2];
    draw(layers, layer, options, picture, ends ? ends : used);
    snl_leave_standard_floats(mode);
    return SNELL_OK;
}
