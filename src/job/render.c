/* One picture. */
#include "base/float_mode.h"
#include "base/platform.h"
#include "render/job.h"
#include "render/tile.h"
#include "world/picture.h"

#include <stdlib.h>

static snell_status render_tile(void *film, snl_wavefront *wave, size_t index) {
    return snl_render_tile(film, wave, index);
}

static snell_status render(snl_setup *setup, const snell_render_options *options,
                           const snell_picture *picture, snell_render_stats *total) {
    SNL_REQUIRE(snl_prepare_light(setup));
    setup->transparent = picture_channels(picture) == 4;
    snl_film film;
    SNL_REQUIRE(snl_prepare_film(&film, picture, setup->samples, options->seed));
    snell_status status = snl_run_tiles(setup, options, film.tile_count, render_tile, &film, total);
    free(film.offsets);
    return status;
}

static snell_status render_on_film(const snell_stage *stage, const snell_render_options *options,
                                   const snell_picture *picture, snell_render_stats *stats) {
    const double start = snl_seconds();
    snell_film *film = NULL;
    SNL_REQUIRE(snell_film_create(stage, options, picture->width, picture->height,
                                  picture_channels(picture) == 4 ? SNELL_FILM_TRANSPARENT : 0,
                                  &film));
    const snell_film_goal goal = {.seconds = options->seconds,
                                  .progress = options->progress,
                                  .progress_context = options->progress_context};
    snell_render_stats total = {0};
    snell_status status = snell_film_add_samples(film, &goal, &total);
    status = status == SNELL_OK ? snell_film_develop(film, picture) : status;
    snell_film_destroy(film);
    total.seconds = snl_seconds() - start;
    if (stats && status == SNELL_OK) {
        *stats = total;
    }
    return status;
}

snell_status snell_render(const snell_stage *stage, const snell_render_options *options,
                          const snell_picture *picture, snell_render_stats *stats) {
    if (!stage || !picture) {
        return SNL_REFUSE_NULL();
    }
    SNL_REQUIRE(snl_check_render_options(&options));
    SNL_REQUIRE(snl_check_picture(picture));
    if (options->integrator == SNELL_PATH) {
        return render_on_film(stage, options, picture, stats);
    }
    snl_float_mode mode = snl_enter_standard_floats();
    double start = snl_seconds();
    snl_setup setup;
    snell_render_stats total = {0};
    snell_status status = snl_prepare_view(stage, options, picture->width, picture->height, &setup);
    status = status == SNELL_OK ? render(&setup, options, picture, &total) : status;
    snl_free_lighting(&setup.lighting);
    total.seconds = snl_seconds() - start;
    if (stats && status == SNELL_OK) {
        *stats = total;
    }
    snl_leave_standard_floats(mode);
    return status;
}
