/* Batches for a GPU. One tile's are too small to pay for the trip, so a thread works on many tiles
 * at once, each in a coroutine, a runner. A runner pauses when it has rays to trace, and once all
 * have paused their rays go together. The integrators need know nothing of this. */
#ifndef SNELL_RENDER_RELAY_H
#define SNELL_RENDER_RELAY_H

#include <snell/snell.h>

typedef struct snl_relay snl_relay;

typedef struct snl_relay_plan {
    const snell_scene *scene;
    unsigned runners;
    void (*run)(void *context, snl_relay *relay, unsigned runner);
    /* Called on the thread's own stack after each trip. After a failure, whose sentence is then the
     * thread's last error, every ray misses; the runners should be told to stop. */
    void (*after_trip)(void *context, snell_status status);
    void *context;
} snl_relay_plan;

/* Returns when every runner has, and adds the time of the trips to *seconds. */
snell_status snl_run_relay(const snl_relay_plan *plan, double *seconds);

/* For a runner: as snell_trace if `occluded` is NULL, and else as snell_occluded. */
void snl_relay_rays(snl_relay *relay, const snell_ray *rays, snell_hit *hits, bool *occluded,
                    size_t count);

#endif
