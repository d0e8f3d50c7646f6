/* Paths of ten bounces in closed rooms, which tests/query/rooms.h describes. None may escape. */
#include "measure.h"
#include "query/rooms.h"
#include "utility.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>

/* A trial is one room, newly turned, with its paths. A round has a trial of each kind. */
enum { KINDS = 2 * ROOM_SOLIDS * ROOM_PLACES, RUNS = 8, RAYS_PER_PIXEL = 1000 };
enum { TRIAL_RAYS = RUNS * ROOM_PATHS * (ROOM_BOUNCES + 1) };

typedef struct trials {
    size_t count;
    atomic_size_t next, escapes[KINDS];
} trials;

static room_solid solid_of(size_t kind) {
    return (room_solid)(kind / 2 / ROOM_PLACES);
}

static room_place place_of(size_t kind) {
    return (room_place)(kind / 2 % ROOM_PLACES);
}

static void *run_trials(void *context) {
    trials *all = context;
    for (size_t trial = all->next++; trial < all->count; trial = all->next++) {
        const size_t kind = trial % KINDS;
        rng random = {trial};
        room own;
        require_ok(open_room(&random, solid_of(kind), place_of(kind), kind % 2, &own));
        for (int run = 0; run < RUNS; run++) {
            room_paths paths = {0};
            for (int bounce = 0; bounce <= ROOM_BOUNCES; bounce++) {
                all->escapes[kind] += bounce_in_room(&own, &random, &paths);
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
    const size_t wanted = (size_t)chosen->side * chosen->side * RAYS_PER_PIXEL;
    const size_t rounds = wanted / KINDS / TRIAL_RAYS + 1;
    trials all = {.count = rounds * KINDS};
    run_on_every_core(&all);

    puts("\n## Bounces\n\n| room | rays of each type | escapes in floats | in doubles |\n"
         "| --- | ---: | ---: | ---: |");
    size_t escapes[ROOM_SOLIDS + 1][2] = {{0}};
    for (size_t kind = 0; kind < KINDS; kind++) {
        escapes[solid_of(kind)][kind % 2] += all.escapes[kind];
        escapes[ROOM_SOLIDS][kind % 2] += all.escapes[kind];
    }
    for (size_t solid = 0; solid <= ROOM_SOLIDS; solid++) {
        const bool is_sum = solid == ROOM_SOLIDS;
        printf("| %s | %zu | %zu | %zu |\n", is_sum ? "all" : room_solid_names[solid],
               rounds * TRIAL_RAYS * (is_sum ? KINDS / 2 : ROOM_PLACES), escapes[solid][0],
               escapes[solid][1]);
    }
    for (size_t kind = 0; kind < KINDS; kind++) {
        if (all.escapes[kind] > 0) {
            printf("\n%zu escaped in %s from %s, %s.\n", (size_t)all.escapes[kind],
                   kind % 2 ? "doubles" : "floats", room_solid_names[solid_of(kind)],
                   room_place_names[place_of(kind)]);
        }
    }
    return escapes[ROOM_SOLIDS][0] + escapes[ROOM_SOLIDS][1] == 0;
}
