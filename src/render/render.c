/* One picture: its options, its threads and its progress. */
#include "base/float_mode.h"
#include "base/parallel.h"
#include "base/platform.h"
#include "render/tile.h"
#include "world/picture.h"

#include <stdlib.h>

enum { DEFAULT_SAMPLES = 4, DEFAULT_DEPTH = 8 };

typedef struct job {
    const snell_render_options *options;
    snl_setup setup;
    snl_film film;
    snl_workers workers;
    snl_wavefront **waves; /* one for each worker, made when it first needs it */
    atomic_int status;
    atomic_size_t tiles_done;
} job;

static void stop(job *work, snell_status reason) {
    int running = SNELL_OK;
    (void)atomic_compare_exchange_strong(&work->status, &running, (int)reason);
}

static void report(job *work, size_t tiles_done) {
    const snell_render_options *options = work->options;
    double done = (double)tiles_done / (double)work->film.tile_count;
    if (options->progress && work->status == SNELL_OK &&
        !options->progress(options->progress_context, done)) {
        stop(work, SNELL_CANCELLED);
    }
}

static void run_tile(void *context, size_t index, unsigned worker) {
    job *work = context;
    if (work->status != SNELL_OK) {
        return;
    }
    if (!work->waves[worker]) {
        work->waves[worker] = snl_create_wavefront(&work->setup);
    }
    snl_wavefront *wave = work->waves[worker];
    snell_status status = wave ? snl_render_tile(&work->film, wave, index) : SNELL_OUT_OF_MEMORY;
    if (status != SNELL_OK) {
        stop(work, status);
        return;
    }
    size_t done = ++work->tiles_done;
    if (worker == 0 && done < work->film.tile_count) {
        report(work, done);
    }
}

static snell_status prepare(job *work, const snell_stage *stage, const snell_picture *picture) {
    const snell_render_options *options = work->options;
    double aspect = (double)picture->width / picture->height;
    snell_camera camera = options->camera ? *options->camera : stage->world->camera;
    SNL_REQUIRE(snell_choose_camera(stage, aspect, &camera));
    snl_setup *setup = &work->setup;
    *setup = (snl_setup){.stage = stage,
                         .loops = loops_for(snell_describe(stage->scene).isa),
                         .pinhole = pinhole_for_camera(stage, &camera, aspect),
                         .samples = options->samples ? options->samples : DEFAULT_SAMPLES,
                         .depth = options->depth ? options->depth : DEFAULT_DEPTH,
                         .opaque_shadows = options->flags & SNELL_RENDER_OPAQUE_SHADOWS,
                         .status = &work->status};
    setup->shift_mask = setup->samples % SNL_SHIFTS == 0 && stage->glow.count ? SNL_SHIFTS - 1 : 0;
    const snl_pinhole *pinhole = &setup->pinhole;
    setup->media_at_eye =
        snl_find_media_at(stage, vec3_along(pinhole->eye, pinhole->forward, camera.near_distance));
    SNL_REQUIRE(snl_prepare_lighting(stage, pinhole, &setup->lighting));
    setup->sky.emission = setup->lighting.sky;
    set_traits(&setup->sky, SNL_EMITS);
    SNL_REQUIRE(snl_prepare_film(&work->film, picture, setup->samples, options->seed));
    work->workers = snl_choose_workers(options->threads, work->film.tile_count, options->run_tasks,
                                       options->pool);
    work->waves = calloc(work->workers.count, sizeof(snl_wavefront *));
    return work->waves ? SNELL_OK : SNL_REFUSE_MEMORY();
}

static snell_status run(job *work, const snell_stage *stage, const snell_picture *picture) {
    SNL_REQUIRE(prepare(work, stage, picture));
    report(work, 0);
    snl_parallel_for(&work->workers, work->film.tile_count, run_tile, work);
    report(work, work->film.tile_count);
    if (work->status == SNELL_CANCELLED) {
        return SNL_REFUSE(SNELL_CANCELLED, "the progress callback cancelled the render");
    }
    return work->status == SNELL_OK ? SNELL_OK : SNL_REFUSE_MEMORY();
}

/* Frees the job's memory, and returns the sum of what its workers counted. */
static snell_render_stats finish(job *work) {
    snell_render_stats total = {0};
    for (unsigned i = 0; work->waves && i < work->workers.count; i++) {
        snl_wavefront *wave = work->waves[i];
        if (wave) {
            total.camera_rays += wave->stats.camera_rays;
            total.camera_hits += wave->stats.camera_hits;
            total.shadow_rays += wave->stats.shadow_rays;
            total.reflection_rays += wave->stats.reflection_rays;
            total.refraction_rays += wave->stats.refraction_rays;
            total.trace_seconds += wave->stats.trace_seconds / work->workers.count;
        }
        snl_destroy_wavefront(wave);
    }
    free(work->waves);
    free(work->film.offsets);
    free(work->setup.lighting.beams.items);
    return total;
}

snell_status snell_render(const snell_stage *stage, const snell_render_options *options,
                          const snell_picture *picture, snell_render_stats *stats) {
    static const snell_render_options defaults;
    options = options ? options : &defaults;
    if (!stage || !picture) {
        return SNL_REFUSE_NULL();
    }
    SNL_REQUIRE(SNL_CHECK_EXTENSIONS("snell_render_options", options, SNELL_RENDER_OPAQUE_SHADOWS));
    SNL_REQUIRE(snl_check_picture(picture));
    if (options->samples > SNELL_MAX_SAMPLES || options->depth > SNELL_MAX_DEPTH) {
        return SNL_REFUSE(SNELL_OVER_LIMIT, "there may be at most %d samples and a depth of %d",
                          SNELL_MAX_SAMPLES, SNELL_MAX_DEPTH);
    }
    snl_float_mode mode = snl_enter_standard_floats();
    double start = snl_seconds();
    job work = {.options = options};
    snell_status status = run(&work, stage, picture);
    snell_render_stats total = finish(&work);
    total.seconds = snl_seconds() - start;
    if (stats && status == SNELL_OK) {
        *stats = total;
    }
    snl_leave_standard_floats(mode);
    return status;
}
