/* The pixels of a texture or a sky, and their ever smaller copies. */
#ifndef SNELL_WORLD_IMAGE_H
#define SNELL_WORLD_IMAGE_H

#include "world/color.h"
#include "world/failure.h"

enum { SNL_MAX_LEVELS = 17 };

/* How bytes stand for red, green and blue. Alpha is always plain. */
typedef enum snl_encoding { SNL_PLAIN, SNL_SRGB } snl_encoding;

/* Four bytes a pixel, or four floats. */
typedef struct snl_level {
    void *pixels;
    uint32_t width, height;
} snl_level;

typedef struct snl_pyramid {
    snl_level levels[SNL_MAX_LEVELS];
    unsigned count; /* 0: not made yet */
    bool floats;
    float decoded[256];
} snl_pyramid;

/* Means are taken of linear values, so each encoding has its own pyramid on the same base. */
typedef struct snl_image {
    snl_level base;
    bool floats;
    snl_pyramid pyramids[2];
} snl_image;

/* Takes over pixels that came from malloc, even if it fails. Floats that are NaN or below zero
 * become zero. */
snell_status snl_create_image(snl_level base, bool floats, snl_image **image);

/* NULL is allowed. */
void snl_destroy_image(snl_image *image);

/* Makes that pyramid, unless it is there. */
snell_status snl_prepare_pyramid(snl_image *image, snl_encoding encoding);

static inline const snl_pyramid *image_pyramid(const snl_image *image, snl_encoding encoding) {
    return &image->pyramids[image->floats ? SNL_PLAIN : encoding];
}

/* Linear, with alpha. */
static inline quad pyramid_pixel(const snl_pyramid *pyramid, const snl_level *level, size_t column,
                                 size_t row) {
    const size_t index = 4 * (row * level->width + column);
    if (pyramid->floats) {
        return quad_load((const float *)level->pixels + index);
    }
    const uint8_t *bytes = (const uint8_t *)level->pixels + index;
    return (quad){pyramid->decoded[bytes[RED]], pyramid->decoded[bytes[GREEN]],
                  pyramid->decoded[bytes[BLUE]], (float)bytes[ALPHA] / 255};
}

/* A patch of an image: its middle, and the two vectors that span it. All zero spans is a point. */
typedef struct snl_patch {
    double u, v;
    float spans[2][2];
} snl_patch;

/* The mean over the patch. Of the texture, only the wraps and flags count. */
quad snl_filter_image(const snl_pyramid *pyramid, const snell_texture *texture,
                      const snl_patch *patch);

#endif
