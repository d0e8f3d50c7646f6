/* Paths of ten bounces in closed rooms, which tests/query/rooms.h describes. None may escape. */
#include "measure.h"
#include "query/rooms.h"
#include "utility.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

/* A trial is one room, newly turned, with its paths. A round has a trial of each kind. */
enum { KINDS = 2 * ROOM_SOLIDS * ROOM_PLACES };
enum { RAYS_PER_PIXEL = 954 }; /* a billion at the default size */
enum { RUN_RAYS = ROOM_PATHS * (ROOM_BOUNCES + 1) };

typedef struct trials {
    size_t count;
    atomic_size_t next, rays[KINDS], escapes[KINDS];
} trials;

static room_solid solid_of(size_t kind) {
    return (room_solid)(kind / 2 / ROOM_PLACES);
}

static room_place place_of(size_t kind) {
    return (room_place)(kind / 2 % ROOM_PLACES);
}

/* The kinds that are slower, since they more often need exact arithmetic, get fewer paths. */
static size_t runs_of(size_t kind) {
    static const size_t RUNS[2][3] = {{56, 14, 2}, {4, 2, 1}};
    const room_place place = place_of(kind);
    return RUNS[kind % 2][(place >= ROOM_TURNED_INSTANCE) + (place == ROOM_NEARLY_SINGULAR)];
}

static void *run_trials(void *context) {
    trials *all = context;
    for (size_t trial = all->next++; trial < all->count; trial = all->next++) {
        const size_t kind = trial % KINDS;
        rng random = {trial};
        room own;
        require_ok(open_room(&random, solid_of(kind), place_of(kind), kind % 2, &own));
        own.aim_odds = 16; /* since aimed rays are by far the slowest */
        for (size_t run = 0; run < runs_of(kind); run++) {
            room_paths paths = {0};
            for (int bounce = 0; bounce <= ROOM_BOUNCES; bounce++) {
                all->escapes[kind] += bounce_in_room(&own, &random, &paths);
                all->rays[kind] += ROOM_PATHS;
            }
        }
        snell_scene_destroy(own.scene);
    }
    return NULL;
}

static void run_on_every_core(trials *all) {
    cpu_set_t allowed;
    const int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    pthread_t threads[CPU_SETSIZE];
    int started = 0;
    while (started < cores - 1 && pthread_create(&threads[started], NULL, run_trials, all) == 0) {
        started++;
    }
    run_trials(all);
    while (started > 0) {
        pthread_join(threads[--started], NULL);
    }
}

bool run_bounces(const settings *chosen) {
    size_t round_rays = 0;
    for (size_t kind = 0; kind < KINDS; kind++) {
        round_rays += runs_of(kind) * RUN_RAYS;
    }
    const size_t wanted = (size_t)chosen->side * chosen->side * RAYS_PER_PIXEL;
    trials all = {.count = (wanted / round_rays + 1) * KINDS};
    run_on_every_core(&all);

    puts("\n## Bounces\n\n| room | rays of floats | escapes | rays of doubles | escapes |\n"
         "| --- | ---: | ---: | ---: | ---: |");
    size_t sums[2][2];
    for (size_t solid = 0; solid <= ROOM_SOLIDS; solid++) {
        memset(sums, 0, sizeof sums);
        for (size_t kind = 0; kind < KINDS; kind++) {
            if (solid == ROOM_SOLIDS || solid == solid_of(kind)) {
                sums[kind % 2][0] += all.rays[kind];
                sums[kind % 2][1] += all.escapes[kind];
            }
        }
        printf("| %s | %zu | %zu | %zu | %zu |\n",
               solid < ROOM_SOLIDS ? room_solid_names[solid] : "all", sums[0][0], sums[0][1],
               sums[1][0], sums[1][1]);
    }
    for (size_t kind = 0; kind < KINDS; kind++) {
        if (all.escapes[kind] > 0) {
            printf("\n%zu escaped in %s from %s, %s.\n", (size_t)all.escapes[kind],
                   kind % 2 ? "doubles" : "floats", room_solid_names[solid_of(kind)],
                   room_place_names[place_of(kind)]);
        }
    }
    return sums[0][1] + sums[1][1] == 0;
}
