#include "render/tile.h"

#include "world/picture.h"

#include <stdlib.h>

typedef struct tile {
    size_t left, top, width, height;
    size_t pixel_count;
    uint16_t pixels[SNL_TILE_PIXELS]; /* those of the film's order that are in the picture */
    rgb sums[SNL_TILE_PIXELS];        /* in that order */
    bool saw_only_sky;
} tile;

/* A place in a tile's rays, where a pixel's samples are next to each other. */
typedef struct cursor {
    size_t pixel;
    uint32_t sample;
} cursor;

static double fraction(double value) {
    return value - floor(value);
}

static void place_rays(const snl_film *film, const uint16_t *pixels, cursor at, uint32_t samples,
                       size_t count, snl_places *places) {
    for (size_t i = 0; i < count; i++) {
        const unsigned row = pixels[at.pixel] / SNL_TILE_SIDE;
        places->rights[i] = pixels[at.pixel] % SNL_TILE_SIDE + film->offsets[at.sample][0];
        places->downs[i] = row + film->offsets[at.sample][1];
        if (++at.sample == samples) {
            at = (cursor){at.pixel + 1, 0};
        }
    }
    for (size_t i = count; i % SNL_MOST_LANES; i++) {
        places->rights[i] = places->downs[i] = 0;
    }
}

void snl_order_tile(uint16_t order[SNL_TILE_PIXELS]) {
    for (unsigned i = 0; i < SNL_TILE_PIXELS; i++) {
        order[i] = 0;
        for (unsigned bit = 0; 1U << bit < SNL_TILE_SIDE; bit++) {
            order[i] += ((i >> 2 * bit & 1) + (i >> (2 * bit + 1) & 1) * SNL_TILE_SIDE) << bit;
        }
    }
}

snell_status snl_prepare_film(snl_film *film, const snell_picture *picture, uint32_t samples,
                              uint64_t seed) {
    film->picture = picture;
    film->tiles_across = tiles_along(picture->width);
    film->tile_count = film->tiles_across * tiles_along(picture->height);
    snl_prepare_srgb_encoder(&film->srgb, picture->exposure, picture->tone);
    snl_order_tile(film->order);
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
    film->repeats = SNL_BATCH % samples == 0;
    place_rays(film, film->order, (cursor){0, 0}, samples, SNL_BATCH, &film->places);
    return SNELL_OK;
}

static void open_tile(const snl_film *film, size_t index, tile *square) {
    square->left = index % film->tiles_across * SNL_TILE_SIDE;
    square->top = index / film->tiles_across * SNL_TILE_SIDE;
    size_t width = film->picture->width - square->left;
    size_t height = film->picture->height - square->top;
    square->width = width < SNL_TILE_SIDE ? width : SNL_TILE_SIDE;
    square->height = height < SNL_TILE_SIDE ? height : SNL_TILE_SIDE;
    square->saw_only_sky = true;
    memcpy(square->pixels, film->order, sizeof square->pixels);
    square->pixel_count = square->width * square->height;
    for (size_t i = 0, kept = 0; square->pixel_count < SNL_TILE_PIXELS && i < SNL_TILE_PIXELS;
         i++) {
        uint16_t pixel = film->order[i];
        square->pixels[kept] = pixel;
        kept += pixel % SNL_TILE_SIDE < width && pixel / SNL_TILE_SIDE < height;
    }
}

static void generate_rays(const snl_film *film, const tile *square, cursor at, size_t count,
                          snl_wavefront *wave) {
    const snl_setup *setup = wave->setup;
    /* From the picture's middle, so that mirrored pixels get exactly mirrored rays. */
    double corner[2] = {(double)square->left - film->picture->width / 2.0,
                        (double)square->top - film->picture->height / 2.0};
    snl_places own;
    const snl_places *places = &own;
    if (film->repeats && square->pixel_count == SNL_TILE_PIXELS) {
        const unsigned row = square->pixels[at.pixel] / SNL_TILE_SIDE;
        corner[0] += square->pixels[at.pixel] % SNL_TILE_SIDE;
        corner[1] += row;
        places = &film->places;
    } else {
        place_rays(film, square->pixels, at, setup->samples, count, &own);
    }
    setup->loops->aim_rays(&setup->pinhole, corner, places, count, wave->rays);
}

SNL_INLINE void sum_pixels(rgb *restrict sums, const rgb *radiance, size_t pixels, size_t samples) {
    for (size_t pixel = 0; pixel < pixels; pixel++, radiance += samples) {
        rgb sum = radiance[0];
        for (size_t i = 1; i < samples; i++) {
            sum += radiance[i];
        }
        sums[pixel] = sum;
    }
}

/* Adds a batch to its pixels. Summing each pixel's part of it first keeps a float's rounding small
 * for any number of samples. */
static void expose(tile *square, cursor at, const rgb *radiance, size_t count, size_t samples) {
    rgb *sums = square->sums + at.pixel;
    if (at.sample) {
        size_t rest = samples - at.sample < count ? samples - at.sample : count;
        rgb sum;
        sum_pixels(&sum, radiance, 1, rest);
        *sums++ += sum;
        radiance += rest;
        count -= rest;
    }
    const size_t whole = count / samples;
    const size_t begun = count - whole * samples;
    if (samples == 1) {
        sum_pixels(sums, radiance, whole, 1);
    } else if (samples == 4) {
        sum_pixels(sums, radiance, whole, 4);
    } else {
        sum_pixels(sums, radiance, whole, samples);
    }
    if (begun) {
        sum_pixels(sums + whole, radiance + whole * samples, 1, begun);
    }
}

SNL_INLINE void develop(const snl_film *film, const tile *square, uint32_t samples,
                        snell_pixel_format format) {
    char *restrict corner = picture_pixel(film->picture, square->left, square->top);
    const size_t size = picture_pixel_size(film->picture);
    const size_t stride = picture_stride(film->picture);
    for (size_t i = 0, count = square->pixel_count; i < count; i++) {
        const size_t pixel = square->pixels[i];
        develop_pixel(&film->srgb, format, square->sums[i] / (float)samples,
                      corner + pixel / SNL_TILE_SIDE * stride + pixel % SNL_TILE_SIDE * size);
    }
}

static void develop_sky(const snl_film *film, const tile *square, rgb sky) {
    const snell_picture *picture = film->picture;
    const size_t size = picture_pixel_size(picture);
    float row[4 * SNL_TILE_SIDE];
    for (size_t column = 0; column < square->width; column++) {
        develop_pixel(&film->srgb, picture->format, sky, (char *)row + column * size);
    }
    for (size_t i = 0; i < square->height; i++) {
        memcpy(picture_pixel(picture, square->left, square->top + i), row, square->width * size);
    }
}

/* While a tile has seen only sky, its sums are left undone. This makes up for the first `count`. */
static void expose_sky(tile *square, size_t count, uint32_t samples, rgb sky) {
    for (size_t pixel = 0; pixel * samples < count; pixel++) {
        size_t left = count - pixel * samples;
        square->sums[pixel] = sky * (float)(left < samples ? left : samples);
    }
}

snell_status snl_render_tile(const snl_film *film, snl_wavefront *wave, size_t index) {
    const uint32_t samples = wave->setup->samples;
    const rgb sky = wave->setup->transparent ? (rgb){0, 0, 0, 1} : wave->setup->lighting.sky;
    tile square;
    open_tile(film, index, &square);
    for (size_t done = 0, total = square.pixel_count * samples; done < total; done += SNL_BATCH) {
        /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): with no samples the total is 0 */
        const cursor at = {done / samples, (uint32_t)(done % samples)};
        const size_t count = total - done < SNL_BATCH ? total - done : SNL_BATCH;
        generate_rays(film, &square, at, count, wave);
        SNL_REQUIRE(snl_trace_whitted(wave, count));
        SNL_REQUIRE((snell_status)*wave->setup->status);
        if (square.saw_only_sky && wave->saw_only_sky) {
            continue;
        }
        expose_sky(&square, square.saw_only_sky ? done : 0, samples, sky);
        square.saw_only_sky = false;
        for (size_t i = 0; wave->saw_only_sky && i < count; i++) {
            wave->radiance[i] = sky;
        }
        expose(&square, at, wave->radiance, count, samples);
    }
    if (square.saw_only_sky) {
        develop_sky(film, &square, sky);
    } else if (film->picture->format == SNELL_RGB_SRGB8) { /* the usual one, in a loop of its own */
        develop(film, &square, samples, SNELL_RGB_SRGB8);
    } else {
        develop(film, &square, samples, film->picture->format);
    }
    return SNELL_OK;
}
