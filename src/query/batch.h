/* How a plain query is cut up for threads and kernels. */
#ifndef SNELL_QUERY_BATCH_H
#define SNELL_QUERY_BATCH_H

#include "accel/scene.h"

/* Answers a batch whose arguments have been checked. */
void snl_answer_batch(const snell_scene *scene, const snl_batch *batch, const snell_query *query);

/* For tests and benchmarks: the same on one thread with a chosen kernel, adding to *tally. Exactly
 * one of hits and occluded is not NULL. */
void snl_query_with_kernel(const snell_scene *scene, const snell_ray *rays, snell_hit *hits,
                           bool *occluded, size_t count, snl_kernel kernel, snl_tally *tally);

SNL_INLINE void answer_one(const snell_scene *scene, const snl_batch *batch, size_t ray,
                           snl_tally *tally) {
    if (batch->hits) {
        scene->kernels.trace_one(scene, &batch->rays[ray], &batch->hits[ray], tally);
    } else {
        batch->occluded[ray] = scene->kernels.occluded_one(scene, &batch->rays[ray], tally);
    }
}

#endif
