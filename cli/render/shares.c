/* One picture on many ranks. Rank 0 sends runs of tiles, with their sums so far, to whoever is
 * free, and gets them back with more samples. It works too, on a thread that acts as any other
 * rank. */
#include "cluster.h"
#include "film.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A share is about this much work for the rank that gets it. */
#define SHARE_SECONDS 0.25

enum { MOST_TILES = 1024, AMPLE_STEP = 32, SECONDS_FOR_RANK_0 = 10 };

/* The same message goes out and comes back. The first and the last have no tiles. */
typedef struct share {
    size_t first, count;
    uint32_t samples; /* that the tiles should have */
    int status;
    double speed; /* the worker's, in samples of tiles a second; 0: unknown */
    size_t threads;
    char complaint[COMPLAINT_SIZE];
    char tiles[];
} share;

static size_t share_size(const snell_film *film, size_t tiles) {
    return sizeof(share) + tiles * snell_film_describe(film).tile_bytes;
}

static uint64_t samples_at(const share *own, size_t index, size_t tile_bytes) {
    uint64_t samples = 0;
    memcpy(&samples, own->tiles + index * tile_bytes, sizeof samples);
    return samples;
}

typedef struct worker {
    const long_render *work;
    snell_film *film;
    atomic_bool has_ended;
} worker;

static void do_share(const worker *self, share *own, size_t tile_bytes) {
    const double start = seconds_now();
    const snell_film_goal goal = {own->samples, .first_tile = own->first, .tile_count = own->count};
    double added = 0;
    for (size_t i = 0; i < own->count; i++) {
        added += fmax(own->samples - (double)samples_at(own, i, tile_bytes), 0);
    }
    if (snell_film_set_tiles(self->film, own->first, own->count, own->tiles) != SNELL_OK ||
        snell_film_add_samples(self->film, &goal, self->work->stats) != SNELL_OK ||
        snell_film_get_tiles(self->film, own->first, own->count, own->tiles) != SNELL_OK) {
        own->status = EXIT_FAILED;
        (void)snprintf(own->complaint, sizeof own->complaint, "%s", snell_render_last_error());
    }
    own->speed = added / (seconds_now() - start);
}

static void *work_on_shares(void *context) {
    worker *self = context;
    const snell_film_info info = snell_film_describe(self->film);
    const size_t tile_bytes = info.tile_bytes;
    const size_t room = share_size(self->film, MOST_TILES);
    share *own = must_have(calloc(1, room));
    do {
        own->threads = info.threads;
        send_bytes(0, TO_COORDINATOR, own, sizeof *own + own->count * tile_bytes);
        while (poll_bytes(TO_WORKER, own, room) == ANY_RANK && !was_interrupted()) {
        }
        if (own->count && !was_interrupted()) {
            do_share(self, own, tile_bytes);
        }
    } while (own->count && !was_interrupted());
    free(own);
    self->has_ended = true;
    return NULL;
}

typedef struct idle_rank {
    double speed;
    size_t threads; /* 0: it is not waiting for tiles */
} idle_rank;

typedef struct scheduler {
    long_render *work;
    snell_film_info info;
    uint32_t *promised; /* the samples that each tile has, or will have when it is back */
    bool *assigned;
    size_t cursor;
    uint32_t level;  /* that this pass over the tiles brings them to */
    double unlent;   /* samples of tiles that no one has been asked for */
    share *messages; /* room for one */
    idle_rank *idle; /* for each rank */
    int working;     /* the ranks that have not been sent away */
    int status;
} scheduler;

static bool can_assign(const scheduler *plan, size_t tile) {
    const bool has_time = !is_out_of_time(plan->work) || !plan->promised[tile];
    return !plan->assigned[tile] && plan->promised[tile] < plan->level && has_time;
}

/* Passes start short, for an early picture, and then grow, for fewer messages. A tile that a slow
 * rank holds is passed over, and catches up later. */
static bool find_tile(scheduler *plan) {
    bool any_free = false;
    for (int pass = 0; pass < 2; pass++) {
        for (size_t seen = 0; seen < plan->info.tiles; seen++) {
            plan->cursor %= plan->info.tiles;
            if (can_assign(plan, plan->cursor)) {
                return true;
            }
            any_free = any_free || !plan->assigned[plan->cursor];
            plan->cursor++;
        }
        if (!any_free || is_out_of_time(plan->work)) {
            break;
        }
        const double step = fmax(fmin(3.0 * plan->level, AMPLE_STEP), plan->level / 2.0);
        plan->level = (uint32_t)fmin(plan->level + step, plan->info.samples);
        plan->cursor = 0;
    }
    return false;
}

/* Near the end shares shrink, so that all ranks finish together. */
static void assign_tiles(scheduler *plan, int rank, double speed, size_t threads) {
    share *own = plan->messages;
    double budget = fmin(speed * SHARE_SECONDS, plan->unlent / (2.0 * rank_count()));
    const size_t fair = plan->info.tiles / (size_t)rank_count() + 1;
    *own = (share){plan->cursor, .samples = plan->level};
    for (size_t tile = own->first;
         tile < plan->info.tiles && own->count < MOST_TILES && own->count < fair &&
         can_assign(plan, tile) && (budget > 0 || own->count < threads);
         tile++, own->count++) {
        budget -= plan->level - plan->promised[tile];
        plan->unlent -= plan->level - plan->promised[tile];
        plan->promised[tile] = plan->level;
        plan->assigned[tile] = true;
    }
    plan->cursor += own->count;
    (void)snell_film_get_tiles(plan->work->film, own->first, own->count, own->tiles);
    send_bytes(rank, TO_WORKER, own, sizeof *own + own->count * plan->info.tile_bytes);
}

static void collect_tiles(scheduler *plan, int rank) {
    const share *own = plan->messages;
    if (own->status == EXIT_DONE) {
        (void)snell_film_set_tiles(plan->work->film, own->first, own->count, own->tiles);
    } else if (plan->status == EXIT_DONE) {
        plan->status = complain(own->status, "rank %d: %s", rank, own->complaint);
    }
    memset(plan->assigned + own->first, 0, own->count * sizeof *plan->assigned);
    plan->idle[rank] = (idle_rank){own->speed, own->threads};
}

static bool is_over(const scheduler *plan) {
    bool all_begun = true;
    for (size_t i = 0; is_out_of_time(plan->work) && all_begun && i < plan->info.tiles; i++) {
        all_begun = plan->promised[i] > 0;
    }
    return plan->status != EXIT_DONE || plan->unlent == 0 ||
           (is_out_of_time(plan->work) && all_begun);
}

static void serve_idle_ranks(scheduler *plan) {
    for (int rank = 0; rank < rank_count(); rank++) {
        idle_rank *asking = &plan->idle[rank];
        if (!asking->threads) {
            continue;
        }
        if (is_over(plan)) {
            send_bytes(rank, TO_WORKER, &(share){0}, sizeof(share));
            plan->working--;
        } else if (find_tile(plan)) {
            assign_tiles(plan, rank, asking->speed, asking->threads);
        } else {
            return;
        }
        asking->threads = 0;
    }
}

static void coordinate(scheduler *plan) {
    long_render *work = plan->work;
    const snell_film_info *info = &plan->info;
    const bool paths = work->options.integrator == SNELL_PATH;
    plan->level =
        paths && info->least_samples < info->samples ? info->least_samples + 1 : info->samples;
    for (size_t tile = 0; tile < info->tiles; tile++) {
        (void)snell_film_get_tiles(work->film, tile, 1, plan->messages->tiles);
        plan->promised[tile] = (uint32_t)samples_at(plan->messages, 0, 0);
        plan->unlent += info->samples - plan->promised[tile];
    }
    const size_t room = share_size(work->film, MOST_TILES);
    while (plan->working && !was_interrupted()) {
        const int rank = poll_bytes(TO_COORDINATOR, plan->messages, room);
        if (rank != ANY_RANK) {
            collect_tiles(plan, rank);
            serve_idle_ranks(plan);
            show_progress(work, 1 - plan->unlent / info->samples / (double)info->tiles);
            plan->status = plan->status == EXIT_DONE ? keep_checkpoint(work) : plan->status;
        }
    }
}

int share_film(long_render *work) {
    worker self = {work, .film = work->film};
    if (own_rank()) {
        (void)work_on_shares(&self);
        if (was_interrupted()) {
            (void)sleep(SECONDS_FOR_RANK_0); /* since the first rank to end takes the job down */
        }
        return was_interrupted() ? EXIT_INTERRUPTED : EXIT_DONE;
    }
    pthread_t thread;
    if (create_film(work, &self.film) != EXIT_DONE ||
        pthread_create(&thread, NULL, work_on_shares, &self) != 0) {
        exit(complain(EXIT_FAILED, "rank 0 cannot start its work"));
    }
    const snell_film_info info = snell_film_describe(work->film);
    scheduler plan = {work,
                      info,
                      must_have(calloc(info.tiles, sizeof *plan.promised)),
                      must_have(calloc(info.tiles, sizeof *plan.assigned)),
                      .messages = must_have(malloc(share_size(work->film, MOST_TILES))),
                      .idle = must_have(calloc((size_t)rank_count(), sizeof *plan.idle)),
                      .working = rank_count()};
    coordinate(&plan);
    /* After an interruption the thread may be in the middle of a message. */
    while (!self.has_ended) {
        (void)poll_bytes(TO_COORDINATOR, plan.messages, share_size(work->film, MOST_TILES));
    }
    (void)pthread_join(thread, NULL);
    snell_film_destroy(self.film);
    free(plan.promised);
    free(plan.assigned);
    free(plan.messages);
    free(plan.idle);
    return plan.status;
}
