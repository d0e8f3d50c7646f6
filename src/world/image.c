#include "world/image.h"

#include <pthread.h>
#include <stdlib.h>

/* Radiance is kept in floats, and this leaves room for its sums. */
#define BRIGHTEST_PIXEL 1e18F

snell_status snl_create_image(snl_level base, snl_bit_depth depth, snl_image **image) {
    *image = base.pixels ? calloc(1, sizeof **image) : NULL;
    if (!*image) {
        free(base.pixels);
        return SNL_REFUSE_MEMORY();
    }
    (*image)->base = base;
    (*image)->depth = depth;
    float *numbers = base.pixels;
    for (size_t i = 0; depth == SNL_FLOATS && i < (size_t)4 * base.width * base.height; i++) {
        numbers[i] = (float)lesser(greater(numbers[i], 0), i % 4 == ALPHA ? 1 : BRIGHTEST_PIXEL);
    }
    return SNELL_OK;
}

static void empty_pyramid(snl_pyramid *pyramid) {
    for (; pyramid->count > 1; pyramid->count--) {
        free(pyramid->levels[pyramid->count - 1].pixels);
    }
    pyramid->count = 0;
}

void snl_destroy_image(snl_image *image) {
    if (image) {
        empty_pyramid(&image->pyramids[SNL_PLAIN]);
        empty_pyramid(&image->pyramids[SNL_SRGB]);
        free(image->base.pixels);
        free(image);
    }
}

/* The pixels of a side that one pixel of the next level covers, and how much of it each fills. An
 * odd side needs three, so that every pixel counts as much as any other. */
typedef struct coverage {
    size_t count;
    float shares[3];
} coverage;

static coverage cover(uint32_t side, uint32_t index) {
    if (side == 1 || side % 2 == 0) {
        return side == 1 ? (coverage){1, {1}} : (coverage){2, {0.5F, 0.5F}};
    }
    const uint32_t half = side / 2;
    const float whole = (float)side;
    return (coverage){
        3, {(float)(half - index) / whole, (float)half / whole, (float)(index + 1) / whole}};
}

static void store_pixel(const snl_pyramid *pyramid, const snl_srgb_encoder *srgb, quad pixel,
                        void *pixels, size_t index) {
    if (pyramid->floats || pyramid->decoded_16) {
        quad_store((float *)pixels + 4 * index, pixel);
        return;
    }
    uint8_t *bytes = (uint8_t *)pixels + 4 * index;
    const int_quad plain = quad_truncate(pixel * 255 + 0.5F);
    for (int channel = RED; channel <= ALPHA; channel++) {
        bytes[channel] = (uint8_t)plain[channel];
    }
    if (srgb) {
        encode_srgb(srgb, pixel, bytes);
    }
}

static void halve(const snl_pyramid *pyramid, const snl_srgb_encoder *srgb, const snl_level *large,
                  const snl_level *small) {
    for (uint32_t row = 0; row < small->height; row++) {
        const coverage down = cover(large->height, row);
        for (uint32_t column = 0; column < small->width; column++) {
            const coverage across = cover(large->width, column);
            quad sum = {0};
            for (size_t y = 0; y < down.count; y++) {
                for (size_t x = 0; x < across.count; x++) {
                    sum +=
                        pyramid_pixel(pyramid, large, (size_t)2 * column + x, (size_t)2 * row + y) *
                        (across.shares[x] * down.shares[y]);
                }
            }
            store_pixel(pyramid, srgb, sum, small->pixels, (size_t)row * small->width + column);
        }
    }
}

/* By encoding. The tables are larger than many images, so all share them. */
static float decoded_16[2][UINT16_MAX + 1];

static void fill_decoded_16(void) {
    for (int code = 0; code <= UINT16_MAX; code++) {
        decoded_16[SNL_PLAIN][code] = (float)code / UINT16_MAX;
        decoded_16[SNL_SRGB][code] = snl_decode_srgb((double)code / UINT16_MAX);
    }
}

snell_status snl_prepare_pyramid(snl_image *image, snl_encoding encoding) {
    encoding = image->depth == SNL_FLOATS ? SNL_PLAIN : encoding;
    snl_pyramid *pyramid = &image->pyramids[encoding];
    if (pyramid->count) {
        return SNELL_OK;
    }
    *pyramid = (snl_pyramid){{image->base}, .count = 1, .floats = image->depth == SNL_FLOATS};
    if (image->depth == SNL_16_BITS) {
        static pthread_once_t once = PTHREAD_ONCE_INIT;
        (void)pthread_once(&once, fill_decoded_16);
        pyramid->decoded_16 = decoded_16[encoding];
    }
    for (int code = 0; code < 256; code++) {
        pyramid->decoded[code] =
            encoding == SNL_SRGB ? snl_decode_srgb(code / 255.0) : (float)code / 255;
    }
    snl_srgb_encoder srgb;
    snl_prepare_srgb_encoder(&srgb, 0, SNELL_TONE_CLIP);
    for (snl_level *large = pyramid->levels; large->width > 1 || large->height > 1; large++) {
        snl_level *small = large + 1;
        small->width = large->width / 2 + (large->width == 1);
        small->height = large->height / 2 + (large->height == 1);
        small->pixels = malloc((size_t)small->width * small->height *
                               (image->depth == SNL_8_BITS ? 4 : sizeof(quad)));
        if (!small->pixels) {
            empty_pyramid(pyramid);
            return SNL_REFUSE_MEMORY();
        }
        pyramid->count++;
        halve(pyramid, encoding == SNL_SRGB ? &srgb : NULL, large, small);
    }
    return SNELL_OK;
}
