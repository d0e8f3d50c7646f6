/* A job's progress, as the host hears of it, and the host's wish to stop. */
#ifndef SNELL_BASE_PROGRESS_H
#define SNELL_BASE_PROGRESS_H

#include <snell/snell.h>

#include <stdatomic.h>

typedef struct snl_progress {
    snell_progress *tell; /* may be NULL */
    void *context;
    const void *teller;  /* names the only thread that may call it; NULL: any, one at a time */
    double start, share; /* of the whole, for the stage in hand */
    size_t units;        /* in that stage */
    double told;
    atomic_size_t done;
    atomic_bool telling, cancelled;
} snl_progress;

/* Call it on the host's thread. */
void snl_start_progress(snl_progress *progress, snell_progress *tell, void *context,
                        bool from_any_thread);

/* Ends one stage and begins the next, which brings the job up to the share `end` in so many units
 * of work. No worker may be busy. This and the next two return whether to go on. */
bool snl_begin_stage(snl_progress *progress, double end, size_t units);

/* Any thread may call this. */
bool snl_advance(snl_progress *progress, size_t units);

bool snl_finish_progress(snl_progress *progress);

/* Work is reported in pieces of about this many primitives, which take a few milliseconds. */
enum { SNL_PROGRESS_STEP = 16384 };

/* For a recursion that has split `whole` items into `part` and others. */
static inline bool snl_advance_by_part(snl_progress *progress, size_t whole, size_t part) {
    return whole < SNL_PROGRESS_STEP || snl_advance(progress, part < SNL_PROGRESS_STEP ? part : 0);
}

#endif
