/* Adding samples to a film, in rounds over all its tiles, so that the picture is even whenever it
 * stops. A pixel sums its samples in order, so the size of a round changes no bit. */
#include "job/film.h"

#include "base/float_mode.h"
#include "base/platform.h"

/* Fewer samples at once leave batches half empty, and shorter rounds leave threads waiting. */
enum { AMPLE_STEP = 32, GROWTH = 3 };
#define AMPLE_SECONDS 0.25

typedef struct round_plan {
    snell_film *film;
    snell_film_goal goal;
    double start;
    uint32_t from, to;      /* the samples that a tile has before this round, at least, and after */
    double owed, remaining; /* samples of tiles, at the start and before this round */
    double in_round, told;
} round_plan;

static bool is_late(const round_plan *work) {
    return work->goal.seconds > 0 && snl_seconds() - work->start >= work->goal.seconds;
}

/* Tiles that have equally many samples are exposed together. Once time is up, paths still give each
 * tile its first sample, and Whitted's method still does each thread's first task. */
static snell_status expose_task(void *context, snl_wavefront *wave, size_t first, size_t count) {
    const round_plan *work = context;
    snell_film *film = work->film;
    first += work->goal.first_tile;
    for (const size_t end = first + count; first < end; first += count) {
        snl_tile *tile = film_tile(film, first);
        count = 1;
        while (first + count < end && film_tile(film, first + count)->samples == tile->samples) {
            count++;
        }
        const bool may_wait =
            traces_paths(&film->renderer) ? tile->samples > 0 : wave->stats.camera_rays > 0;
        if (tile->samples < work->to && !(may_wait && is_late(work))) {
            SNL_REQUIRE(snl_expose_tiles(
                wave, first, count, tile,
                traces_paths(&film->renderer) ? work->to : film->renderer.options.samples));
        }
    }
    return SNELL_OK;
}

/* What the tiles lack of so many samples. It also finds `from`. */
static double lack(round_plan *work, uint32_t samples) {
    double sum = 0;
    work->from = UINT32_MAX;
    for (size_t i = 0; i < work->goal.tile_count; i++) {
        const uint32_t own = (uint32_t)film_tile(work->film, work->goal.first_tile + i)->samples;
        work->from = own < work->from ? own : work->from;
        sum += own < samples ? samples - own : 0;
    }
    return sum;
}

static uint32_t choose_step(const round_plan *work) {
    const double pace = work->film->pace * (double)work->goal.tile_count;
    const double left = work->goal.samples - work->from;
    const bool watched = work->goal.progress || work->goal.seconds > 0;
    if (!traces_paths(&work->film->renderer) || !watched) {
        return (uint32_t)left;
    }
    double step = lesser(GROWTH * (double)work->from, AMPLE_STEP);
    if (pace > 0) {
        step = greater(step, lesser(AMPLE_SECONDS / pace, 0x1p10));
        if (work->goal.seconds > 0) {
            step = lesser(step, (work->start + work->goal.seconds - snl_seconds()) / pace);
        }
    }
    return (uint32_t)greater(lesser(step, left), 1);
}

/* Only the end of the last round is told as 1. */
static bool tell_progress(void *context, double of_round) {
    round_plan *work = context;
    double done = 1 - (work->remaining - of_round * work->in_round) / work->owed;
    if (work->goal.seconds > 0) {
        done = greater(done, (snl_seconds() - work->start) / work->goal.seconds);
    }
    work->told = greater(work->told, lesser(done, 1 - 0x1p-24));
    return work->goal.progress(work->goal.progress_context, work->told);
}

static snell_status run_rounds(round_plan *work, snell_render_stats *stats) {
    snell_film *film = work->film;
    snell_render_options options = film->renderer.options;
    options.progress = work->goal.progress ? tell_progress : NULL;
    options.progress_context = work;
    work->owed = work->remaining = lack(work, work->goal.samples);
    SNL_REQUIRE(work->remaining > 0 || film->is_unconfirmed ? snl_check_current(film) : SNELL_OK);
    while (work->remaining > 0) {
        const double start = snl_seconds();
        const double before = work->remaining;
        work->to = work->from + choose_step(work);
        work->in_round = lack(work, work->to);
        SNL_REQUIRE(snl_run_tasks(&film->renderer, &options, work->goal.tile_count, expose_task,
                                  work, stats));
        work->remaining = lack(work, work->goal.samples);
        if (work->remaining < before) {
            film->pace = (snl_seconds() - start) / (before - work->remaining);
        }
        if (is_late(work)) {
            break;
        }
    }
    if (work->goal.progress) {
        (void)work->goal.progress(work->goal.progress_context, 1);
    }
    return SNELL_OK;
}

snell_status snell_film_add_samples(snell_film *film, const snell_film_goal *goal,
                                    snell_render_stats *stats) {
    if (!film) {
        return SNL_REFUSE_NULL();
    }
    round_plan work = {film, goal ? *goal : (snell_film_goal){0}, .start = snl_seconds()};
    snell_film_goal *own = &work.goal;
    SNL_REQUIRE(SNL_CHECK_EXTENSIONS("snell_film_goal", own, 0));
    SNL_REQUIRE(snl_check_tile_range(film, own->first_tile, own->tile_count));
    if (own->samples > film->renderer.options.samples || !(own->seconds >= 0)) {
        return SNL_REFUSE(SNELL_BAD_ARGUMENT,
                          "the goal must be at most the film's %u samples, in 0 seconds or more",
                          film->renderer.options.samples);
    }
    own->samples = own->samples ? own->samples : film->renderer.options.samples;
    own->tile_count =
        own->tile_count ? own->tile_count : film->renderer.film.tile_count - own->first_tile;
    snell_render_stats unwanted = {0};
    stats = stats ? stats : &unwanted;
    snl_float_mode mode = snl_enter_standard_floats();
    const snell_status status = run_rounds(&work, stats);
    stats->seconds += snl_seconds() - work.start;
    snl_leave_standard_floats(mode);
    return status;
}
