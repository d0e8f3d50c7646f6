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

snell_status snell_render(const snell_stage *stage, const snell_render_options *options,
                          const snell_picture *picture, snell_render_stats *stats) {
    if (!stage || !picture) {
        return SNL_REFUSE_NULL();
    }
    SNL_REQUIRE(snl_check_render_options(&options));
    SNL_REQUIRE(snl_check_picture(picture));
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
