/* Adding samples to a film, in rounds over all its tiles, so that the picture is even whenever it
 * stops. A pixel sums its samples in order, so the size of a round changes no bit. */
#include "job/film.h"

#include "base/float_mode.h"
#include "base/platform.h"
#include "world/picture.h"

/* Fewer samples at once leave batches half empty, and shorter rounds leave threads waiting. */
enum { AMPLE_STEP = 32, GROWTH = 3 };
#define AMPLE_SECONDS 0.25

typedef struct sitting {
    snell_film *film;
    snell_film_goal goal;
    double start;
    uint32_t from, to;      /* the samples that a tile has before this round, at least, and after */
    double owed, remaining; /* samples of tiles, at the start and before this round */
    double in_round, told;
} sitting;

static bool is_late(const sitting *work) {
    return work->goal.seconds > 0 && snl_seconds() - work->start >= work->goal.seconds;
}

static snell_status draw_whitted(snell_film *film, snl_wavefront *wave, size_t index) {
    SNL_REQUIRE(snl_render_tile(&film->whitted, wave, index));
    const snl_square square = film_square(film, index);
    const size_t channels = picture_channels(&film->canvas);
    snl_film_tile *tile = film_tile(film, index);
    for (size_t i = 0; i < SNL_TILE_PIXELS; i++) {
        const size_t column = square.left + i % SNL_TILE_SIDE;
        const size_t row = square.top + i / SNL_TILE_SIDE;
        for (size_t c = 0; column < film->width && row < film->height && c < channels; c++) {
            const double value = ((const float *)picture_pixel(&film->canvas, column, row))[c];
            tile->sums[i][c] = c == ALPHA ? 1 - value : value;
        }
    }
    tile->samples = film->samples;
    return SNELL_OK;
}

static snell_status sample_tile(void *context, snl_wavefront *wave, size_t index) {
    const sitting *work = context;
    snell_film *film = work->film;
    snl_film_tile *tile = film_tile(film, work->goal.first_tile + index);
    const bool may_wait = traces_paths(film) ? tile->samples > 0 : wave->stats.camera_rays > 0;
    if (tile->samples >= work->to || (may_wait && is_late(work))) {
        return SNELL_OK;
    }
    if (!traces_paths(film)) {
        return draw_whitted(film, wave, work->goal.first_tile + index);
    }
    snl_tracer *tracer = snl_tracer_of(&film->setup, wave);
    uint64_t done = tile->samples;
    const snell_status status =
        tracer ? snl_sample_square(tracer, film_square(film, work->goal.first_tile + index), &done,
                                   work->to, tile->sums)
               : SNELL_OUT_OF_MEMORY;
    tile->samples = done;
    return status;
}

/* What the tiles lack of so many samples. It also finds `from`. */
static double lack(sitting *work, uint32_t samples) {
    double sum = 0;
    work->from = UINT32_MAX;
    for (size_t i = 0; i < work->goal.tile_count; i++) {
        const uint32_t own = (uint32_t)film_tile(work->film, work->goal.first_tile + i)->samples;
        work->from = own < work->from ? own : work->from;
        sum += own < samples ? samples - own : 0;
    }
    return sum;
}

static uint32_t choose_step(const sitting *work) {
    const double pace = work->film->pace * (double)work->goal.tile_count;
    const double left = work->goal.samples - work->from;
    const bool watched = work->goal.progress || work->goal.seconds > 0;
    if (!traces_paths(work->film) || !watched) {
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
    sitting *work = context;
    double done = 1 - (work->remaining - of_round * work->in_round) / work->owed;
    if (work->goal.seconds > 0) {
        done = greater(done, (snl_seconds() - work->start) / work->goal.seconds);
    }
    work->told = greater(work->told, lesser(done, 1 - 0x1p-24));
    return work->goal.progress(work->goal.progress_context, work->told);
}

static snell_status run_rounds(sitting *work, snell_render_stats *stats) {
    snell_film *film = work->film;
    snell_render_options options = film->options;
    options.progress = work->goal.progress ? tell_progress : NULL;
    options.progress_context = work;
    work->owed = work->remaining = lack(work, work->goal.samples);
    while (work->remaining > 0) {
        const double start = snl_seconds();
        const double before = work->remaining;
        work->to = work->from + choose_step(work);
        work->in_round = lack(work, work->to);
        SNL_REQUIRE(snl_run_tiles(&film->setup.base, &options, work->goal.tile_count, sample_tile,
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
    sitting work = {film, goal ? *goal : (snell_film_goal){0}, .start = snl_seconds()};
    snell_film_goal *own = &work.goal;
    SNL_REQUIRE(SNL_CHECK_EXTENSIONS("snell_film_goal", own, 0));
    SNL_REQUIRE(snl_check_tile_range(film, own->first_tile, own->tile_count));
    if (own->samples > film->samples || !(own->seconds >= 0)) {
        return SNL_REFUSE(SNELL_BAD_ARGUMENT,
                          "the goal must be at most the film's %u samples, in 0 seconds or more",
                          film->samples);
    }
    own->samples = own->samples ? own->samples : film->samples;
    own->tile_count = own->tile_count ? own->tile_count : film->tile_count - own->first_tile;
    snell_render_stats unwanted = {0};
    stats = stats ? stats : &unwanted;
    snl_float_mode mode = snl_enter_standard_floats();
    const snell_status status = run_rounds(&work, stats);
    stats->seconds += snl_seconds() - work.start;
    snl_leave_standard_floats(mode);
    return status;
}
