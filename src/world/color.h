/* Linear colours, and sRGB as IEC 61966-2-1 defines it. */
#ifndef SNELL_WORLD_COLOR_H
#define SNELL_WORLD_COLOR_H

#include <stddef.h>
#include <stdint.h>

typedef struct rgb {
    float red, green, blue;
} rgb;

static inline rgb rgb_grey(float level) {
    return (rgb){level, level, level};
}

static inline rgb rgb_from_floats(const float channels[3]) {
    return (rgb){channels[0], channels[1], channels[2]};
}

static inline void rgb_to_floats(rgb a, float channels[3]) {
    channels[0] = a.red;
    channels[1] = a.green;
    channels[2] = a.blue;
}

static inline rgb rgb_add(rgb a, rgb b) {
    return (rgb){a.red + b.red, a.green + b.green, a.blue + b.blue};
}

static inline rgb rgb_multiply(rgb a, rgb b) {
    return (rgb){a.red * b.red, a.green * b.green, a.blue * b.blue};
}

static inline rgb rgb_scale(rgb a, float factor) {
    return (rgb){a.red * factor, a.green * factor, a.blue * factor};
}

/* `share` of the way from a to white. */
static inline rgb rgb_whiten(rgb a, float share) {
    return rgb_add(rgb_scale(a, 1 - share), rgb_grey(share));
}

static inline float rgb_peak(rgb a) {
    float peak = a.red > a.green ? a.red : a.green;
    return peak > a.blue ? peak : a.blue;
}

/* From sRGB, where 1 is white, to linear. Anything outside [0, 1] is clamped, and NaN is black. */
float snl_decode_srgb(double encoded);

/* sRGB's steepest slope is 12.92 * 255 codes a unit, so no bucket spans more than two codes. */
enum { SNL_SRGB_BUCKETS = 4096 };

typedef struct snl_srgb_encoder {
    float gain;
    float next_code_from[256];
    uint8_t first_code[SNL_SRGB_BUCKETS + 1];
} snl_srgb_encoder;

void snl_prepare_srgb_encoder(snl_srgb_encoder *encoder, float exposure);

/* The nearest code to each value. NaN is black. */
void snl_encode_srgb(const snl_srgb_encoder *encoder, const float *linear, uint8_t *codes,
                     size_t count);

#endif
