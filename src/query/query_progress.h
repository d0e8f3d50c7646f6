/* The progress of a query that may take long. */
#ifndef SNELL_QUERY_QUERY_PROGRESS_H
#define SNELL_QUERY_QUERY_PROGRESS_H

#include "base/error.h"
#include "base/progress.h"

/* For a job of so many units. The query may be NULL. */
static inline void snl_start_query(snl_progress *progress, const snell_query *query, size_t units) {
    snl_start_progress(progress, query ? query->progress : NULL,
                       query ? query->progress_context : NULL, query && query->run_tasks);
    (void)snl_begin_stage(progress, 1, units);
}

/* A query that was not answered was cancelled, or else ran out of memory. */
static inline snell_status snl_finish_query(snl_progress *progress, bool answered) {
    if (!answered && !progress->cancelled) {
        return SNL_FAIL(SNELL_OUT_OF_MEMORY, "there is no memory to answer the query");
    }
    return snl_finish_progress(progress) ? SNELL_OK
                                         : SNL_FAIL(SNELL_CANCELLED, "the query was cancelled");
}

#endif
