/* Snell's side of each timing. */
#ifndef SNELL_BENCH_SUBJECT_H
#define SNELL_BENCH_SUBJECT_H

#include "rays.h"
#include "settings.h"

/* Adds the model to a builder and builds it. `seconds` covers both, and may be NULL. */
snell_scene *subject_build(const settings *chosen, const model *geometry, snell_quality quality,
                           unsigned threads, double *seconds);

/* The same with any options, or as a refit if there is an `old`. */
snell_scene *subject_make(const model *geometry, snell_build_options options,
                          const snell_scene *old, double *seconds);

/* For one thread. */
snell_build_options subject_options(const settings *chosen, snell_quality quality);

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

/* Takes one round's seconds into a figure. Zero stands for a side that did not run. */
static inline void note_round(figure *result, size_t count, double ours, double theirs) {
    result->snell = greater(result->snell, speed(count, ours));
    result->baseline = greater(result->baseline, theirs > 0 ? speed(count, theirs) : 0);
}

#endif
