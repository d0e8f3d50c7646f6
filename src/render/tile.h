/* The film: the camera's rays for one square of pixels, and their means. */
#ifndef SNELL_RENDER_TILE_H
#define SNELL_RENDER_TILE_H

#include "render/wavefront.h"

enum { SNL_TILE_SIDE = 32, SNL_TILE_PIXELS = SNL_TILE_SIDE * SNL_TILE_SIDE };

static inline size_t tiles_along(uint32_t pixels) {
    return ((size_t)pixels + SNL_TILE_SIDE - 1) / SNL_TILE_SIDE;
}

/* A tile's pixels, as row * SNL_TILE_SIDE + column, in Morton order: then every run of rays covers
 * a compact patch, which is what makes packets fast. */
void snl_order_tile(uint16_t order[SNL_TILE_PIXELS]);

/* Right and down from a top left corner, in pixels. */
typedef double snl_offset __attribute__((vector_size(16), aligned(8)));

typedef struct snl_film {
    const snell_picture *picture;
    snl_srgb_encoder srgb;
    size_t tiles_across, tile_count;
    snl_offset *offsets; /* one for each sample; the caller frees them */
    uint16_t order[SNL_TILE_PIXELS];
    /* If a batch holds a whole number of pixels, then in a whole tile each has the same places from
     * its first pixel on. */
    bool repeats;
    snl_places places;
} snl_film;

snell_status snl_prepare_film(snl_film *film, const snell_picture *picture, uint32_t samples,
                              uint64_t seed);

/* The mean's fourth lane is the share of the pixel that shows the background. */
SNL_INLINE void develop_pixel(const snl_srgb_encoder *srgb, snell_pixel_format format, rgb mean,
                              void *pixel) {
    if (format == SNELL_RGB_FLOAT) {
        rgb_to_floats(mean, pixel);
    } else if (format == SNELL_RGB_SRGB8) {
        encode_srgb(srgb, mean, pixel);
    } else {
        mean[ALPHA] = clamp_to_unit(1 - mean[ALPHA]);
        if (format == SNELL_RGBA_FLOAT) {
            quad_store(pixel, mean);
        } else {
            encode_srgba(srgb, mean, pixel);
        }
    }
}

/* A tile's bits depend only on its index. It is written whole or not at all. */
snell_status snl_render_tile(const snl_film *film, snl_wavefront *wave, size_t index);

#endif
