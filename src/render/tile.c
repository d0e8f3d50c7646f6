#include "render/tile.h"

#include "world/picture.h"

#include <stdlib.h>

typedef struct tile {
    size_t left, top, width, height;
    size_t pixel_count;
    uint16_t pixels[SNL_TILE_PIXELS]; /* those of the film's order that are in the picture */
    rgb sums[SNL_TILE_PIXELS];
} tile;

/* A place in a tile's rays, where a pixel's samples are next to each other. */
typedef struct cursor {
    size_t pixel;
    uint32_t sample;
} cursor;

static double fraction(double value) {
    return value - floor(value);
}

snell_status snl_prepare_film(snl_film *film, const snell_picture *picture, uint32_t samples,
                              uint64_t seed) {
    film->picture = picture;
    film->tiles_across = (picture->width + SNL_TILE_SIDE - 1) / SNL_TILE_SIDE;
    film->tile_count = film->tiles_across * ((picture->height + SNL_TILE_SIDE - 1) / SNL_TILE_SIDE);
    snl_prepare_srgb_encoder(&film->srgb, picture->exposure);
    for (unsigned i = 0; i < SNL_TILE_PIXELS; i++) {
        film->corners[i] = (snl_offset){i % SNL_TILE_SIDE, (int)(i / SNL_TILE_SIDE)};
        film->order[i] = 0;
        for (unsigned bit = 0; 1U << bit < SNL_TILE_SIDE; bit++) {
            film->order[i] += ((i >> 2 * bit & 1) + (i >> (2 * bit + 1) & 1) * SNL_TILE_SIDE)
                              << bit;
        }
    }
    film->offsets = malloc(samples * sizeof *film->offsets);
    if (!film->offsets) {
        return SNL_REFUSE_MEMORY();
    }
    /* A golden-ratio lattice: even for any count, and with seed 0 symmetric about the centre. */
    uint64_t scrambled = samples > 1 ? seed * 0x9e3779b97f4a7c15U : 0;
    double shift_x = (double)(scrambled >> 32) * 0x1p-32;
    double shift_y = (double)(scrambled & UINT32_MAX) * 0x1p-32;
    for (uint32_t i = 0; i < samples; i++) {
        double from_middle = i - (samples - 1) / 2.0;
        film->offsets[i][0] = fraction((i + 0.5) / samples + shift_x);
        film->offsets[i][1] = fraction(0.5 + from_middle * SNL_GOLDEN_FRACTION + shift_y);
    }
    return SNELL_OK;
}

static void open_tile(const snl_film *film, size_t index, tile *square) {
    square->left = index % film->tiles_across * SNL_TILE_SIDE;
    square->top = index / film->tiles_across * SNL_TILE_SIDE;
    size_t width = film->picture->width - square->left;
    size_t height = film->picture->height - square->top;
    square->width = width < SNL_TILE_SIDE ? width : SNL_TILE_SIDE;
    square->height = height < SNL_TILE_SIDE ? height : SNL_TILE_SIDE;
    memset(square->sums, 0, sizeof square->sums);
    memcpy(square->pixels, film->order, sizeof square->pixels);
    square->pixel_count = square->width * square->height;
    for (size_t i = 0, kept = 0; square->pixel_count < SNL_TILE_PIXELS && i < SNL_TILE_PIXELS;
         i++) {
        uint16_t pixel = film->order[i];
        square->pixels[kept] = pixel;
        kept += pixel % SNL_TILE_SIDE < width && pixel / SNL_TILE_SIDE < height;
    }
}

static inline void step(cursor *at, uint32_t samples) {
    if (++at->sample == samples) {
        *at = (cursor){at->pixel + 1, 0};
    }
}

static size_t generate_rays(const snl_film *film, const tile *square, cursor at,
                            snl_wavefront *wave) {
    const snl_pinhole *pinhole = &wave->setup->pinhole;
    const uint32_t samples = wave->setup->samples;
    const double pixel_size = 2 * pinhole->half_height / film->picture->height;
    /* From the picture's middle, so that mirrored pixels get exactly mirrored rays. */
    const snl_offset corner = {(double)square->left - film->picture->width / 2.0,
                               (double)square->top - film->picture->height / 2.0};
    double rights[SNL_BATCH];
    double downs[SNL_BATCH];
    size_t count = 0;
    for (; count < SNL_BATCH && at.pixel < square->pixel_count; step(&at, samples), count++) {
        snl_offset place =
            corner + film->corners[square->pixels[at.pixel]] + film->offsets[at.sample];
        place *= pixel_size;
        rights[count] = place[0];
        downs[count] = place[1];
    }
    for (size_t i = count; i % SNL_MOST_LANES; i++) {
        rights[i] = downs[i] = 0;
    }
    wave->setup->loops->aim_rays(pinhole, rights, downs, count, wave->rays);
    return count;
}

/* Adds a batch to its pixels. Summing each pixel's part of it first keeps a float's rounding small
 * for any number of samples. */
static cursor expose(tile *square, cursor at, const snl_wavefront *wave, size_t count) {
    const uint32_t samples = wave->setup->samples;
    for (size_t i = 0; i < count;) {
        rgb *pixel = &square->sums[square->pixels[at.pixel]];
        rgb sum = {0};
        do {
            sum += wave->radiance[i++];
            step(&at, samples);
        } while (at.sample && i < count);
        *pixel += sum;
    }
    return at;
}

static void develop(const snl_film *film, const tile *square, uint32_t samples) {
    const bool floats = film->picture->format == SNELL_RGB_FLOAT;
    const size_t width = square->width;
    for (size_t row = 0; row < square->height; row++) {
        void *restrict pixels = picture_pixel(film->picture, square->left, square->top + row);
        const rgb *sums = &square->sums[row * SNL_TILE_SIDE];
        for (size_t column = 0; column < width; column++) {
            rgb mean = sums[column] / (float)samples;
            if (floats) {
                rgb_to_floats(mean, (float *)pixels + 3 * column);
            } else {
                encode_srgb(&film->srgb, mean, (uint8_t *)pixels + 3 * column);
            }
        }
    }
}

snell_status snl_render_tile(const snl_film *film, snl_wavefront *wave, size_t index) {
    tile square;
    open_tile(film, index, &square);
    for (cursor at = {0, 0}; at.pixel < square.pixel_count;) {
        size_t count = generate_rays(film, &square, at, wave);
        SNL_REQUIRE(snl_trace_whitted(wave, count));
        SNL_REQUIRE((snell_status)*wave->setup->status);
        at = expose(&square, at, wave, count);
    }
    develop(film, &square, wave->setup->samples);
    return SNELL_OK;
}
