/* The pixels of a texture or a sky, and their ever smaller copies. */
#ifndef SNELL_WORLD_IMAGE_H
#define SNELL_WORLD_IMAGE_H

#include "world/color.h"
#include "world/failure.h"

enum { SNL_MAX_LEVELS = 17 };

/* How whole numbers stand for red, green and blue. Alpha is always plain. */
typedef enum snl_encoding { SNL_PLAIN, SNL_SRGB } snl_encoding;

/* The type of a pixel's four numbers: uint8_t, uint16_t or float. */
typedef enum snl_bit_depth { SNL_8_BITS, SNL_16_BITS, SNL_FLOATS } snl_bit_depth;

static inline size_t pixel_size_at(snl_bit_depth depth) {
    return (size_t)4 << depth;
}

typedef struct snl_level {
    void *pixels;
    uint32_t width, height;
} snl_level;

/* The levels above a 16-bit base hold linear floats. The others are of their base's type. */
typedef struct snl_pyramid {
    snl_level levels[SNL_MAX_LEVELS];
    unsigned count; /* 0: not made yet */
    bool floats;
    const float *decoded_16; /* the linear value of each 16-bit code; NULL for any other base */
    float decoded[256];      /* and of each 8-bit code */
} snl_pyramid;

/* Means are taken of linear values, so each encoding has its own pyramid on the same base. */
typedef struct snl_image {
    snl_level base;
    snl_bit_depth depth;
    snl_pyramid pyramids[2];
} snl_image;

/* Takes over pixels that came from malloc, even if it fails. Floats that are NaN or below zero
 * become zero. */
snell_status snl_create_image(snl_level base, snl_bit_depth depth, snl_image **image);

/* NULL is allowed. */
void snl_destroy_image(snl_image *image);

/* Makes that pyramid, unless it is there. */
snell_status snl_prepare_pyramid(snl_image *image, snl_encoding encoding);

static inline const snl_pyramid *image_pyramid(const snl_image *image, snl_encoding encoding) {
    return &image->pyramids[image->depth == SNL_FLOATS ? SNL_PLAIN : encoding];
}

/* For an image of whole numbers: the code for white, and the number at an index into its base. */
static inline int image_white(const snl_image *image) {
    return image->depth == SNL_16_BITS ? UINT16_MAX : UINT8_MAX;
}

static inline int image_code(const snl_image *image, size_t index) {
    return image->depth == SNL_16_BITS ? ((const uint16_t *)image->base.pixels)[index]
                                       : ((const uint8_t *)image->base.pixels)[index];
}

/* Linear, with alpha. */
SNL_INLINE quad pyramid_pixel(const snl_pyramid *pyramid, const snl_level *level, size_t column,
                              size_t row) {
    const size_t index = 4 * (row * level->width + column);
    if (pyramid->floats || (pyramid->decoded_16 && level != pyramid->levels)) {
        return quad_load((const float *)level->pixels + index);
    }
    if (pyramid->decoded_16) {
        const uint16_t *codes = (const uint16_t *)level->pixels + index;
        return (quad){pyramid->decoded_16[codes[RED]], pyramid->decoded_16[codes[GREEN]],
                      pyramid->decoded_16[codes[BLUE]], (float)codes[ALPHA] / UINT16_MAX};
    }
    const uint8_t *bytes = (const uint8_t *)level->pixels + index;
    return (quad){pyramid->decoded[bytes[RED]], pyramid->decoded[bytes[GREEN]],
                  pyramid->decoded[bytes[BLUE]], (float)bytes[ALPHA] * (1.0F / 255)};
}

/* Starts to fetch the pixels around a point of an image that repeats. Bounced rays read large
 * images in no order, and would otherwise wait for memory one after another. Unless it
 * is inlined at once, GCC drops it as having no effect. */
SNL_INLINE void prefetch_pixels(const snl_pyramid *pyramid, double u, double v) {
    const snl_level *level = pyramid->levels;
    const size_t size = pyramid->floats ? 16 : pyramid->decoded_16 ? 8 : 4;
    if (fabs(u) < 0x1p30 && fabs(v) < 0x1p30) {
        const uint64_t column = (uint64_t)(uint16_t)(int64_t)(u * 0x1p16) * level->width >> 16;
        const uint64_t half_rows = (uint64_t)(uint16_t)(int64_t)(v * 0x1p16) * level->height >> 15;
        const size_t stride = level->width * size;
        if (half_rows > 0 && half_rows + 1 < 2 * (uint64_t)level->height) {
            const char *below =
                (const char *)level->pixels + (half_rows + 1) / 2 * stride + column * size;
            __builtin_prefetch(below - stride);
            __builtin_prefetch(below);
        }
    }
}

/* A patch of an image: its middle, and the two vectors that span it. All zero spans is a point. */
typedef struct snl_patch {
    double u, v;
    float spans[2][2];
} snl_patch;

/* The value at a point. Of the texture, only the wraps and flags count. */
quad snl_read_image(const snl_pyramid *pyramid, const snell_texture *texture, double u, double v);

/* Likewise, the mean over the patch. */
quad snl_filter_image(const snl_pyramid *pyramid, const snell_texture *texture,
                      const snl_patch *patch);

#endif
