#include "render/relay.h"

#include "base/platform.h"
#include "world/list.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#ifdef __GLIBC__
#include <ucontext.h>

/* Twice what a query may use. Only what a runner touches takes memory. */
enum { STACK_BYTES = 512 << 10 };

typedef struct runner {
    ucontext_t context;
    void *stack;
    bool is_done;
    size_t first; /* of its rays, in the list for their kind */
} runner;

struct snl_relay {
    const snl_relay_plan *plan;
    ucontext_t home;
    runner *runners;
    unsigned current;
    snell_status status; /* of the trips so far */
    bool lost_rays;      /* for lack of memory, which fails the next trip */
    /* Runners take their answers from one trip while they add their rays for the next. */
    SNL_LIST(snell_ray) sight_rays, shadow_rays;
    SNL_LIST(snell_hit) hits;
    SNL_LIST(bool) occluded;
};

/* makecontext can pass on no pointer. */
static _Thread_local snl_relay *starting;

static void start_runner(void) {
    snl_relay *relay = starting;
    const unsigned index = relay->current;
    relay->plan->run(relay->plan->context, relay, index);
    relay->runners[index].is_done = true;
}

static snell_status hand_in(snl_relay *relay, const snell_ray *rays, bool are_shadows,
                            size_t count) {
    __typeof__(&relay->sight_rays) list = are_shadows ? &relay->shadow_rays : &relay->sight_rays;
    SNL_REQUIRE(SNL_RESERVE(*list, count));
    relay->runners[relay->current].first = list->count;
    memcpy(list->items + list->count, rays, count * sizeof *rays);
    list->count += count;
    return SNELL_OK;
}

void snl_relay_rays(snl_relay *relay, const snell_ray *rays, snell_hit *hits, bool *occluded,
                    size_t count) {
    if (count == 0) {
        return;
    }
    runner *self = &relay->runners[relay->current];
    relay->lost_rays |=
        relay->status == SNELL_OK && hand_in(relay, rays, occluded, count) != SNELL_OK;
    (void)swapcontext(&self->context, &relay->home);
    if (relay->status == SNELL_OK && occluded) {
        memcpy(occluded, relay->occluded.items + self->first, count * sizeof *occluded);
    } else if (relay->status == SNELL_OK) {
        memcpy(hits, relay->hits.items + self->first, count * sizeof *hits);
    } else if (occluded) {
        memset(occluded, 0, count * sizeof *occluded);
    } else {
        for (size_t i = 0; i < count; i++) {
            hits[i] = (snell_hit){INFINITY, 0, 0, SNELL_NONE, SNELL_NONE, SNELL_NONE};
        }
    }
}

static snell_status make_trip(snl_relay *relay) {
    static const snell_query on_gpu = {.threads = 1};
    const snell_scene *scene = relay->plan->scene;
    const size_t sights = relay->sight_rays.count;
    const size_t shadows = relay->shadow_rays.count;
    relay->sight_rays.count = relay->shadow_rays.count = 0;
    SNL_REQUIRE(relay->lost_rays ? SNL_REFUSE_MEMORY() : SNELL_OK);
    SNL_REQUIRE(SNL_RESERVE(relay->hits, sights));
    SNL_REQUIRE(SNL_RESERVE(relay->occluded, shadows));
    SNL_REQUIRE(
        snl_adopt(snell_trace(scene, relay->sight_rays.items, relay->hits.items, sights, &on_gpu)));
    return snl_adopt(
        snell_occluded(scene, relay->shadow_rays.items, relay->occluded.items, shadows, &on_gpu));
}

static snell_status prepare_runner(snl_relay *relay, runner *next) {
    next->stack = malloc(STACK_BYTES);
    if (!next->stack) {
        return SNL_REFUSE_MEMORY();
    }
    (void)getcontext(&next->context);
    next->context.uc_stack = (stack_t){.ss_sp = next->stack, .ss_size = STACK_BYTES};
    next->context.uc_link = &relay->home;
    makecontext(&next->context, start_runner, 0);
    return SNELL_OK;
}

/* Lets the runner go as far as its next rays. False once it is done. */
static bool resume(snl_relay *relay, unsigned index) {
    if (!relay->runners[index].is_done) {
        relay->current = index;
        starting = relay;
        (void)swapcontext(&relay->home, &relay->runners[index].context);
        starting = NULL;
    }
    return !relay->runners[index].is_done;
}

static void run_to_the_end(snl_relay *relay, double *seconds) {
    const snl_relay_plan *plan = relay->plan;
    for (bool any_paused = true; any_paused;) {
        any_paused = false;
        for (unsigned i = 0; i < plan->runners; i++) {
            any_paused |= resume(relay, i);
        }
        const double start = snl_seconds();
        relay->status = relay->status ? relay->status : make_trip(relay);
        *seconds += snl_seconds() - start;
        plan->after_trip(plan->context, relay->status);
    }
}

snell_status snl_run_relay(const snl_relay_plan *plan, double *seconds) {
    snl_relay relay = {plan, .runners = calloc(plan->runners, sizeof(runner))};
    relay.status = relay.runners ? SNELL_OK : SNL_REFUSE_MEMORY();
    for (unsigned i = 0; relay.status == SNELL_OK && i < plan->runners; i++) {
        relay.status = prepare_runner(&relay, &relay.runners[i]);
    }
    if (relay.status == SNELL_OK) {
        run_to_the_end(&relay, seconds);
    }
    for (unsigned i = 0; relay.runners && i < plan->runners; i++) {
        free(relay.runners[i].stack);
    }
    free(relay.runners);
    free(relay.sight_rays.items);
    free(relay.shadow_rays.items);
    free(relay.hits.items);
    free(relay.occluded.items);
    return relay.status;
}

#else

snell_status snl_run_relay(const snl_relay_plan *plan, double *seconds) {
    (void)plan, (void)seconds;
    return SNL_REFUSE(SNELL_UNSUPPORTED, "rendering on a GPU needs the GNU C library's coroutines");
}

void snl_relay_rays(snl_relay *relay, const snell_ray *rays, snell_hit *hits, bool *occluded,
                    size_t count) {
    (void)relay, (void)rays, (void)hits, (void)occluded, (void)count;
}

#endif
