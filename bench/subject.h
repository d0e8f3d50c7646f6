/* Snell's side of each timing. */
#ifndef SNELL_BENCH_SUBJECT_H
#define SNELL_BENCH_SUBJECT_H

#include "rays.h"
#include "settings.h"

/* Adds the model to a builder and builds it. `seconds` covers both, and may be NULL. */
snell_scene *subject_build(const settings *chosen, const model *geometry, snell_quality quality,
                           unsigned threads, double *seconds);

/* One of the two is NULL, as the set's kind of query has it. */
typedef struct answers {
    snell_hit *hits;
    bool *occluded;
} answers;

answers allocate_answers(const ray_set *set);
void free_answers(answers *found);

/* Each returns its seconds. The first goes through the public interface. */
double subject_trace(const snell_scene *scene, const ray_set *set, unsigned threads,
                     answers *found);
double subject_trace_with(const snell_scene *scene, const ray_set *set, snl_kernel kernel,
                          answers *found, snl_tally *tally);

/* Millions a second. */
static inline double speed(size_t count, double seconds) {
    return (double)count / seconds * 1e-6;
}

#endif
