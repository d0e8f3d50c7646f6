#include "render/job.h"

#include "base/parallel.h"

#include <stdio.h>
#include <stdlib.h>

enum { DEFAULT_SAMPLES = 4, DEFAULT_DEPTH = 8, SPD_DEPTH = 5, MOST_SPD_DEPTH = 16 };

static snell_status check_integrator(const snell_render_options *options) {
    if ((unsigned)options->integrator > SNELL_PATH) {
        return SNL_REFUSE(SNELL_UNSUPPORTED, "the integrator is unknown");
    }
    if (!(options->clamp >= 0 && options->seconds >= 0 && isfinite(options->clamp) &&
          isfinite(options->seconds))) {
        return SNL_REFUSE(SNELL_BAD_ARGUMENT,
                          "the clamp and the time must be finite, and 0 or more");
    }
    const bool for_paths =
        options->clamp > 0 || options->seconds > 0 || options->flags & SNELL_RENDER_DENOISE;
    if (options->integrator == SNELL_WHITTED && for_paths) {
        return SNL_REFUSE(SNELL_BAD_ARGUMENT,
                          "a clamp, a time limit and denoising need the path integrator");
    }
    if (options->integrator == SNELL_PATH && options->flags & ~SNELL_RENDER_DENOISE) {
        return SNL_REFUSE(SNELL_BAD_ARGUMENT,
                          "opaque shadows and the SPD's conditions need Whitted's method");
    }
    return SNELL_OK;
}

snell_status snl_check_render_options(const snell_render_options **options) {
    static const snell_render_options defaults;
    const snell_render_options *given = *options = *options ? *options : &defaults;
    SNL_REQUIRE(SNL_CHECK_EXTENSIONS("snell_render_options", given,
                                     SNELL_RENDER_OPAQUE_SHADOWS | SNELL_RENDER_SPD |
                                         SNELL_RENDER_DENOISE));
    SNL_REQUIRE(check_integrator(given));
    if (given->samples > SNELL_MAX_SAMPLES || given->depth > SNELL_MAX_RAY_DEPTH) {
        return SNL_REFUSE(SNELL_OVER_LIMIT, "there may be at most %d samples and a depth of %d",
                          SNELL_MAX_SAMPLES, SNELL_MAX_RAY_DEPTH);
    }
    if (given->flags & SNELL_RENDER_SPD && given->depth > MOST_SPD_DEPTH) {
        return SNL_REFUSE(SNELL_OVER_LIMIT, "where no ray is dropped, the depth may be at most %d",
                          MOST_SPD_DEPTH);
    }
    return SNELL_OK;
}

/* The picture then has a pixel on each corner of the pixels of one that is a pixel smaller. */
static void aim_at_corners(snl_pinhole *pinhole, uint32_t height) {
    const double widening = height / greater(height - 1.0, 1);
    pinhole->half_width *= widening;
    pinhole->half_height *= widening;
    pinhole->pixel_width *= widening;
    pinhole->pixel_height *= widening;
}

void snl_set_samples(snl_setup *setup, uint32_t samples) {
    const snl_pinhole *pinhole = &setup->pinhole;
    const float width = (float)(pinhole->pixel_height / sqrt(samples));
    setup->samples = samples;
    setup->first_width = pinhole->parallel ? width : 0;
    setup->spread = pinhole->parallel ? 0 : width;
}

snell_status snl_prepare_view(const snell_stage *stage, const snell_render_options *options,
                              uint32_t width, uint32_t height, snl_setup *setup) {
    const bool spd = options->flags & SNELL_RENDER_SPD;
    *setup = (snl_setup){.stage = stage,
                         .loops = loops_for(snell_describe(stage->scene).isa),
                         .exhaustive = spd,
                         .depth = options->depth ? options->depth
                                  : spd          ? SPD_DEPTH
                                                 : DEFAULT_DEPTH,
                         .opaque_shadows = options->flags & SNELL_RENDER_OPAQUE_SHADOWS};
    SNL_REQUIRE(snl_prepare_pinhole(stage, options->camera, width, height, &setup->pinhole));
    if (spd) {
        aim_at_corners(&setup->pinhole, height);
    }
    snl_set_samples(setup, options->samples ? options->samples : spd ? 1 : DEFAULT_SAMPLES);
    return SNELL_OK;
}

snell_status snl_prepare_light(snl_setup *setup) {
    const snell_stage *stage = setup->stage;
    const snl_pinhole *pinhole = &setup->pinhole;
    setup->shift_mask = setup->samples % SNL_SHIFTS == 0 && stage->glow.count ? SNL_SHIFTS - 1 : 0;
    setup->media_at_eye = snl_find_media_at(
        stage, vec3_along(pinhole->eye, pinhole->forward, pinhole->near_distance));
    SNL_REQUIRE(snl_prepare_lighting(stage, pinhole, &setup->lighting));
    setup->sky.emission = setup->lighting.sky;
    set_traits(&setup->sky, SNL_EMITS);
    return SNELL_OK;
}

/* For a GPU: the tiles that a worker has in hand at once, and that all have together. Each gives a
 * batch of rays to every trip. */
enum { MOST_RUNNERS = 128, LEAST_RUNNERS = 32, RUNNERS_IN_ALL = 1024 };

typedef struct job {
    const snell_render_options *options;
    const snl_setup *setup;
    snl_tile_task *task;
    void *context;
    size_t tile_count;
    snl_wavefront **waves; /* one for each runner of each worker, made when it first needs it */
    unsigned runners;      /* 1 on the processor */
    atomic_int status;
    atomic_size_t tiles_taken, tiles_done;
    char gpu_failure[SNL_MESSAGE_SIZE];
} job;

/* True for the first reason, which stands. */
static bool stop(job *work, snell_status reason) {
    int running = SNELL_OK;
    return atomic_compare_exchange_strong(&work->status, &running, (int)reason);
}

static void report(job *work, size_t tiles_done) {
    const snell_render_options *options = work->options;
    double done = (double)tiles_done / (double)work->tile_count;
    if (options->progress && work->status == SNELL_OK &&
        !options->progress(options->progress_context, done)) {
        stop(work, SNELL_CANCELLED);
    }
}

static void do_tile(job *work, size_t index, snl_wavefront **wave, snl_relay *relay) {
    if (work->status != SNELL_OK) {
        return;
    }
    *wave = *wave ? *wave : snl_create_wavefront(work->setup);
    if (*wave) {
        (*wave)->relay = relay;
    }
    snell_status status = *wave ? work->task(work->context, *wave, index) : SNELL_OUT_OF_MEMORY;
    if (status != SNELL_OK) {
        stop(work, status);
        return;
    }
    work->tiles_done++;
}

static void report_so_far(job *work, unsigned worker) {
    const size_t done = work->tiles_done;
    if (worker == 0 && done < work->tile_count) {
        report(work, done);
    }
}

static void run_tile(void *context, size_t index, unsigned worker) {
    job *work = context;
    do_tile(work, index, &work->waves[worker], NULL);
    report_so_far(work, worker);
}

/* One worker's share of a job on a GPU. */
typedef struct shift {
    job *work;
    snl_wavefront **waves;
    unsigned worker;
} shift;

static void take_tiles(void *context, snl_relay *relay, unsigned runner) {
    const shift *own = context;
    for (size_t index; (index = own->work->tiles_taken++) < own->work->tile_count;) {
        do_tile(own->work, index, &own->waves[runner], relay);
    }
}

static void after_trip(void *context, snell_status status) {
    const shift *own = context;
    if (status != SNELL_OK && stop(own->work, status)) {
        snprintf(own->work->gpu_failure, SNL_MESSAGE_SIZE, "%s", snell_render_last_error());
    }
    report_so_far(own->work, own->worker);
}

static void run_shift(void *context, size_t index, unsigned worker) {
    job *work = context;
    shift own = {work, work->waves + index * work->runners, worker};
    const snl_relay_plan plan = {work->setup->stage->scene, work->runners, take_tiles, after_trip,
                                 &own};
    double seconds = 0;
    after_trip(&own, snl_run_relay(&plan, &seconds));
    if (*own.waves) {
        (*own.waves)->stats.trace_seconds = seconds;
    }
}

static unsigned runners_for(size_t tiles, unsigned workers) {
    const size_t room = RUNNERS_IN_ALL / workers;
    const size_t most = room < MOST_RUNNERS ? room : MOST_RUNNERS;
    return (unsigned)(tiles / workers < most ? tiles / workers + 1 : most);
}

static void add_counts(snell_render_stats *total, const snell_render_stats *part, unsigned parts) {
    total->camera_rays += part->camera_rays;
    total->camera_hits += part->camera_hits;
    total->shadow_rays += part->shadow_rays;
    total->reflection_rays += part->reflection_rays;
    total->refraction_rays += part->refraction_rays;
    total->trace_seconds += part->trace_seconds / parts;
}

snell_status snl_run_tiles(snl_setup *setup, const snell_render_options *options, size_t count,
                           snl_tile_task *task, void *context, snell_render_stats *total) {
    const bool on_gpu = setup->stage->on_gpu;
    const size_t most_workers = RUNNERS_IN_ALL / LEAST_RUNNERS;
    snl_workers workers =
        snl_choose_workers(options->threads, on_gpu && count > most_workers ? most_workers : count,
                           options->run_tasks, options->pool);
    const unsigned runners = on_gpu ? runners_for(count, workers.count) : 1;
    const size_t wave_count = (size_t)workers.count * runners;
    job work = {options, setup, task,
                context, count, .waves = calloc(wave_count, sizeof(snl_wavefront *)),
                runners};
    if (!work.waves) {
        return SNL_REFUSE_MEMORY();
    }
    setup->status = &work.status;
    report(&work, 0);
    snl_parallel_for(&workers, on_gpu ? workers.count : count, on_gpu ? run_shift : run_tile,
                     &work);
    report(&work, count);
    setup->status = NULL;
    for (size_t i = 0; i < wave_count; i++) {
        if (work.waves[i]) {
            add_counts(total, &work.waves[i]->stats, workers.count);
        }
        snl_destroy_wavefront(work.waves[i]);
    }
    free(work.waves);
    if (*work.gpu_failure) {
        return SNL_REFUSE((snell_status)work.status, "%s", work.gpu_failure);
    }
    if (work.status == SNELL_CANCELLED) {
        return SNL_REFUSE(SNELL_CANCELLED, "the progress callback cancelled the render");
    }
    return work.status == SNELL_OK ? SNELL_OK : SNL_REFUSE_MEMORY();
}
