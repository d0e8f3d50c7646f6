#include "render/renderer.h"

void snl_prepare_film(snl_film *film, uint32_t width, uint32_t height,
                      snell_integrator integrator) {
    /* Paths take many samples of a pixel at once, and Whitted's method few. */
    const unsigned bits = integrator == SNELL_PATH ? 4 : 5;
    *film = (snl_film){width, height, bits, .tiles_across = ((width - 1) >> bits) + 1};
    film->tile_count = (size_t)film->tiles_across * (((height - 1) >> bits) + 1);
    film->tile_bytes = sizeof(snl_tile) + (sizeof(double[4]) << 2 * bits);
    for (unsigned i = 0; i < 1U << 2 * bits; i++) {
        for (unsigned bit = 0; bit < bits; bit++) {
            film->order[i] += ((i >> 2 * bit & 1) + ((i >> (2 * bit + 1) & 1) << bits)) << bit;
        }
    }
}

/* Whitted's samples lie on a golden-ratio lattice, which is even for any count, and with seed 0
 * symmetric about the pixel's centre. */
static void place_on_lattice(const snell_render_options *options, snl_camera_pass *pass) {
    const uint32_t samples = options->samples;
    const uint64_t scrambled = samples > 1 ? options->seed * 0x9e3779b97f4a7c15U : 0;
    for (uint32_t lane = 0; lane < SNL_MOST_LANES; lane++) {
        const uint32_t i = pass->first_sample + lane % (1U << pass->sample_bits);
        const double x = (i + 0.5) / samples + (double)(scrambled >> 32) * 0x1p-32;
        const double y = 0.5 + (i - (samples - 1) / 2.0) * SNL_GOLDEN_FRACTION +
                         (double)(scrambled & UINT32_MAX) * 0x1p-32;
        pass->offsets[0][lane] = (float)(x - floor(x) - 0.5);
        pass->offsets[1][lane] = (float)(y - floor(y) - 0.5);
    }
}

void snl_start_pass(snl_wavefront *wave, size_t first_tile, size_t tile_count,
                    uint32_t first_sample, uint32_t goal, snl_camera_pass *pass) {
    const snl_renderer *renderer = wave->renderer;
    const uint32_t samples = renderer->options.samples;
    const unsigned pixel_bits = 2 * renderer->film.side_bits;
    const bool takes_turns =
        !traces_paths(renderer) && samples % SNL_TURNS == 0 && renderer->stage->clusters.count;
    const uint32_t room = takes_turns ? 1 : SNL_CPU_QUEUE * SNL_SLOTS_A_RAY >> pixel_bits;
    *pass = (snl_camera_pass){first_tile, .first_sample = first_sample,
                              .jittered = traces_paths(renderer) && samples > 1};
    while (2U << pass->sample_bits <= lesser(room, goal - first_sample)) {
        pass->sample_bits++;
    }
    if (!traces_paths(renderer)) {
        place_on_lattice(&renderer->options, pass);
    }
    wave->turn = takes_turns ? first_sample % SNL_TURNS : SNL_TURNS;
    snl_set_source(wave, renderer->kernels->start_camera_rays, pass,
                   tile_count << pixel_bits << pass->sample_bits);
}

snell_status snl_expose_tiles(snl_wavefront *wave, size_t first, size_t count, void *tiles,
                              uint32_t goal) {
    const snl_renderer *renderer = wave->renderer;
    const snl_film *film = &renderer->film;
    const size_t pixels = (size_t)1 << 2 * film->side_bits;
    for (size_t i = 0; i < count; i++) {
        SNL_REQUIRE(snl_fill_cache(wave, first + i));
    }
    for (uint32_t done = (uint32_t)tile_in(film, tiles, 0)->samples; done < goal;) {
        snl_camera_pass pass;
        snl_start_pass(wave, first, count, done, goal, &pass);
        SNL_REQUIRE(traces_paths(renderer) ? renderer->kernels->trace_paths(wave)
                                           : renderer->kernels->trace_whitted(wave));
        done += 1U << pass.sample_bits;
        for (size_t i = 0; i < count; i++) {
            snl_tile *tile = tile_in(film, tiles, i);
            renderer->kernels->add_samples(wave->radiance + (i * pixels << pass.sample_bits),
                                           (size_t)1 << pass.sample_bits, renderer->options.clamp,
                                           film->order, pixels, tile->sums);
            tile->samples = done;
        }
    }
    return SNELL_OK;
}
