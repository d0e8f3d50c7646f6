/* One picture on many ranks. Rank 0 lends runs of tiles, with their sums so far, to whoever is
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

/* The same message goes out and comes back. One with no tiles opens the talk, and one ends it. */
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

typedef struct idler {
    double speed;
    size_t threads; /* 0: it is not waiting for tiles */
} idler;

typedef struct ledger {
    long_render *work;
    snell_film_info info;
    uint32_t *promised; /* the samples that each tile has, or will have when it is back */
    bool *lent;
    size_t cursor;
    uint32_t level;  /* that this pass over the tiles brings them to */
    double unlent;   /* samples of tiles that no one has been asked for */
    share *messages; /* room for one */
    idler *idle;     /* for each rank */
    int working;     /* the ranks that have not been sent away */
    int status;
} ledger;

static bool can_lend(const ledger *books, size_t tile) {
    const bool has_time = !is_out_of_time(books->work) || !books->promised[tile];
    return !books->lent[tile] && books->promised[tile] < books->level && has_time;
}

/* Passes start short, for an early picture, and then grow, for fewer messages. A tile that a slow
 * rank holds is passed over, and catches up later. */
static bool find_tile(ledger *books) {
    bool any_free = false;
    for (int pass = 0; pass < 2; pass++) {
        for (size_t seen = 0; seen < books->info.tiles; seen++) {
            books->cursor %= books->info.tiles;
            if (can_lend(books, books->cursor)) {
                return true;
            }
            any_free = any_free || !books->lent[books->cursor];
            books->cursor++;
        }
        if (!any_free || is_out_of_time(books->work)) {
            break;
        }
        const double step = fmax(fmin(3.0 * books->level, AMPLE_STEP), books->level / 2.0);
        books->level = (uint32_t)fmin(books->level + step, books->info.samples);
        books->cursor = 0;
    }
    return false;
}

/* Near the end shares shrink, so that all ranks finish together. */
static void lend(ledger *books, int rank, double speed, size_t threads) {
    share *own = books->messages;
    double budget = fmin(speed * SHARE_SECONDS, books->unlent / (2.0 * rank_count()));
    const size_t fair = books->info.tiles / (size_t)rank_count() + 1;
    *own = (share){books->cursor, .samples = books->level};
    for (size_t tile = own->first;
         tile < books->info.tiles && own->count < MOST_TILES && own->count < fair &&
         can_lend(books, tile) && (budget > 0 || own->count < threads);
         tile++, own->count++) {
        budget -= books->level - books->promised[tile];
        books->unlent -= books->level - books->promised[tile];
        books->promised[tile] = books->level;
        books->lent[tile] = true;
    }
    books->cursor += own->count;
    (void)snell_film_get_tiles(books->work->film, own->first, own->count, own->tiles);
    send_bytes(rank, TO_WORKER, own, sizeof *own + own->count * books->info.tile_bytes);
}

static void take_back(ledger *books, int rank) {
    const share *own = books->messages;
    if (own->status == EXIT_DONE) {
        (void)snell_film_set_tiles(books->work->film, own->first, own->count, own->tiles);
    } else if (books->status == EXIT_DONE) {
        books->status = complain(own->status, "rank %d: %s", rank, own->complaint);
    }
    memset(books->lent + own->first, 0, own->count * sizeof *books->lent);
    books->idle[rank] = (idler){own->speed, own->threads};
}

static bool is_over(const ledger *books) {
    bool all_begun = true;
    for (size_t i = 0; is_out_of_time(books->work) && all_begun && i < books->info.tiles; i++) {
        all_begun = books->promised[i] > 0;
    }
    return books->status != EXIT_DONE || books->unlent == 0 ||
           (is_out_of_time(books->work) && all_begun);
}

static void serve_idlers(ledger *books) {
    for (int rank = 0; rank < rank_count(); rank++) {
        idler *asking = &books->idle[rank];
        if (!asking->threads) {
            continue;
        }
        if (is_over(books)) {
            send_bytes(rank, TO_WORKER, &(share){0}, sizeof(share));
            books->working--;
        } else if (find_tile(books)) {
            lend(books, rank, asking->speed, asking->threads);
        } else {
            return;
        }
        asking->threads = 0;
    }
}

static void coordinate(ledger *books) {
    long_render *work = books->work;
    const snell_film_info *info = &books->info;
    const bool paths = work->options.integrator == SNELL_PATH;
    books->level =
        paths && info->least_samples < info->samples ? info->least_samples + 1 : info->samples;
    for (size_t tile = 0; tile < info->tiles; tile++) {
        (void)snell_film_get_tiles(work->film, tile, 1, books->messages->tiles);
        books->promised[tile] = (uint32_t)samples_at(books->messages, 0, 0);
        books->unlent += info->samples - books->promised[tile];
    }
    const size_t room = share_size(work->film, MOST_TILES);
    while (books->working && !was_interrupted()) {
        const int rank = poll_bytes(TO_COORDINATOR, books->messages, room);
        if (rank != ANY_RANK) {
            take_back(books, rank);
            serve_idlers(books);
            show_progress(work, 1 - books->unlent / info->samples / (double)info->tiles);
            books->status = books->status == EXIT_DONE ? keep_checkpoint(work) : books->status;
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
    ledger books = {work,
                    info,
                    must_have(calloc(info.tiles, sizeof *books.promised)),
                    must_have(calloc(info.tiles, sizeof *books.lent)),
                    .messages = must_have(malloc(share_size(work->film, MOST_TILES))),
                    .idle = must_have(calloc((size_t)rank_count(), sizeof *books.idle)),
                    .working = rank_count()};
    coordinate(&books);
    /* After an interruption the thread may be in the middle of a message. */
    while (!self.has_ended) {
        (void)poll_bytes(TO_COORDINATOR, books.messages, share_size(work->film, MOST_TILES));
    }
    (void)pthread_join(thread, NULL);
    snell_film_destroy(self.film);
    free(books.promised);
    free(books.lent);
    free(books.messages);
    free(books.idle);
    return books.status;
}
