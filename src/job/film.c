#include "job/film.h"

#include "base/float_mode.h"
#include "base/platform.h"
#include "world/picture.h"

#include <stdlib.h>

/* Textures are filtered as for this many samples, so that no sample depends on their number. */
enum { SAMPLES_FOR_TEXTURES = 16 };

static snell_status prepare_whitted(snell_film *film) {
    const bool transparent = film->setup.base.transparent;
    film->canvas =
        (snell_picture){malloc(sizeof(quad) * film->width * film->height), film->width,
                        film->height, .format = transparent ? SNELL_RGBA_FLOAT : SNELL_RGB_FLOAT};
    return film->canvas.pixels
               ? snl_prepare_film(&film->whitted, &film->canvas, film->samples, film->options.seed)
               : SNL_REFUSE_MEMORY();
}

static snell_status fill_film(snell_film *film, const snell_stage *stage, bool transparent) {
    const snell_render_options *options = &film->options;
    snl_setup *base = &film->setup.base;
    SNL_REQUIRE(options->flags & SNELL_RENDER_DENOISE ? snl_check_denoiser() : SNELL_OK);
    SNL_REQUIRE(snl_prepare_view(stage, options, film->width, film->height, base));
    film->samples = options->samples || !traces_paths(film) ? base->samples
                    : options->seconds > 0                  ? SNELL_MAX_SAMPLES
                                                            : SNELL_DEFAULT_PATH_SAMPLES;
    if (traces_paths(film)) {
        snl_set_samples(base, SAMPLES_FOR_TEXTURES);
    }
    SNL_REQUIRE(snl_prepare_light(base));
    base->transparent = transparent;
    film->setup.aims_at_centers = film->samples == 1;
    film->side = traces_paths(film) ? SNL_PATH_TILE_SIDE : SNL_TILE_SIDE;
    film->tiles_across = (film->width + film->side - 1) / film->side;
    film->tile_count = film->tiles_across * ((film->height + film->side - 1) / film->side);
    film->tile_bytes = sizeof(snl_film_tile) + sizeof(double[4]) * film->side * film->side;
    film->tiles = calloc(film->tile_count, film->tile_bytes);
    if (!film->tiles) {
        return SNL_REFUSE_MEMORY();
    }
    return traces_paths(film) ? snl_prepare_paths(&film->setup, options) : prepare_whitted(film);
}

snell_status snell_film_create(const snell_stage *stage, const snell_render_options *options,
                               uint32_t width, uint32_t height, uint32_t flags, snell_film **film) {
    if (!stage || !film) {
        return SNL_REFUSE_NULL();
    }
    SNL_REQUIRE(snl_check_render_options(&options));
    if (flags & ~SNELL_FILM_TRANSPARENT) {
        return SNL_REFUSE(SNELL_UNSUPPORTED, "a flag of the film is unknown");
    }
    snell_film *made = calloc(1, sizeof *made);
    if (!made) {
        return SNL_REFUSE_MEMORY();
    }
    made->options = *options;
    made->options.progress = NULL;
    made->threads = options->threads ? options->threads : snl_core_count();
    made->width = width;
    made->height = height;
    snl_float_mode mode = snl_enter_standard_floats();
    const snell_status status = fill_film(made, stage, flags & SNELL_FILM_TRANSPARENT);
    snl_leave_standard_floats(mode);
    if (status != SNELL_OK) {
        snell_film_destroy(made);
        return status;
    }
    *film = made;
    return SNELL_OK;
}

void snell_film_destroy(snell_film *film) {
    if (film) {
        snl_free_paths(&film->setup);
        free(film->tiles);
        free(film->canvas.pixels);
        free(film->whitted.offsets);
        free(film->guides);
        free(film);
    }
}

snell_film_info snell_film_describe(const snell_film *film) {
    if (!film) {
        return (snell_film_info){0};
    }
    snell_film_info info = {film->samples, UINT32_MAX, .tiles = film->tile_count, film->tile_bytes,
                            film->threads};
    for (size_t i = 0; i < film->tile_count; i++) {
        const uint32_t samples = (uint32_t)film_tile(film, i)->samples;
        info.least_samples = samples < info.least_samples ? samples : info.least_samples;
        info.mean_samples += samples;
    }
    info.mean_samples /= (double)film->tile_count;
    return info;
}

static quad mean_at(const snell_film *film, size_t column, size_t row) {
    const snl_film_tile *tile =
        film_tile(film, row / film->side * film->tiles_across + column / film->side);
    const double *sums = tile->sums[row % film->side * film->side + column % film->side];
    const double count = traces_paths(film) ? (double)tile->samples : 1;
    return tile->samples ? (quad){(float)(sums[0] / count), (float)(sums[1] / count),
                                  (float)(sums[2] / count), (float)(sums[3] / count)}
                         : (quad){0, 0, 0, 1};
}

static snell_status develop(snell_film *film, const snell_picture *picture, quad **cleaned) {
    const size_t width = film->width;
    if (film->options.flags & SNELL_RENDER_DENOISE) {
        *cleaned = malloc(sizeof(quad) * width * film->height);
        if (!*cleaned) {
            return SNL_REFUSE_MEMORY();
        }
        for (size_t i = 0; i < width * film->height; i++) {
            (*cleaned)[i] = mean_at(film, i % width, i / width);
        }
        SNL_REQUIRE(snl_denoise(film, *cleaned));
    }
    snl_srgb_encoder srgb;
    snl_prepare_srgb_encoder(&srgb, picture->exposure, picture->tone);
    for (size_t row = 0; row < film->height; row++) {
        for (size_t column = 0; column < width; column++) {
            develop_pixel(&srgb, picture->format,
                          *cleaned ? (*cleaned)[row * width + column] : mean_at(film, column, row),
                          picture_pixel(picture, column, row));
        }
    }
    return SNELL_OK;
}

snell_status snell_film_develop(snell_film *film, const snell_picture *picture) {
    if (!film || !picture) {
        return SNL_REFUSE_NULL();
    }
    SNL_REQUIRE(snl_check_picture(picture));
    if (picture->width != film->width || picture->height != film->height ||
        (picture_channels(picture) == 4) != film->setup.base.transparent) {
        return SNL_REFUSE(SNELL_BAD_ARGUMENT,
                          "the picture must be %u x %u, %s alpha, as the film is", film->width,
                          film->height, film->setup.base.transparent ? "with" : "without");
    }
    snl_float_mode mode = snl_enter_standard_floats();
    quad *cleaned = NULL;
    const snell_status status = develop(film, picture, &cleaned);
    free(cleaned);
    snl_leave_standard_floats(mode);
    return status;
}

snell_status snl_check_tile_range(const snell_film *film, size_t first, size_t count) {
    return first <= film->tile_count && count <= film->tile_count - first
               ? SNELL_OK
               : SNL_REFUSE(SNELL_BAD_ARGUMENT, "the film has only %zu tiles", film->tile_count);
}

snell_status snell_film_get_tiles(const snell_film *film, size_t first, size_t count, void *bytes) {
    if (!film || !bytes) {
        return SNL_REFUSE_NULL();
    }
    SNL_REQUIRE(snl_check_tile_range(film, first, count));
    memcpy(bytes, film_tile(film, first), count * film->tile_bytes);
    return SNELL_OK;
}

snell_status snell_film_set_tiles(snell_film *film, size_t first, size_t count, const void *bytes) {
    if (!film || !bytes) {
        return SNL_REFUSE_NULL();
    }
    SNL_REQUIRE(snl_check_tile_range(film, first, count));
    for (size_t i = 0; i < count; i++) {
        uint64_t samples = 0;
        memcpy(&samples, (const char *)bytes + i * film->tile_bytes, sizeof samples);
        if (samples > film->samples) {
            return SNL_REFUSE(SNELL_BAD_ARGUMENT, "it has more than the %u samples asked for",
                              film->samples);
        }
    }
    memcpy(film_tile(film, first), bytes, count * film->tile_bytes);
    return SNELL_OK;
}
