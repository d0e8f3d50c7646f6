/* How a general query is cut into sheaves, and those shared among threads. */
#ifndef SNELL_QUERY_SHEAVES_H
#define SNELL_QUERY_SHEAVES_H

#include "accel/sheaf.h"
#include "query/raster.h"

typedef struct snl_sheaf_job snl_sheaf_job;

/* Takes a sheaf's answers, which are those of the job's block with this index. False if memory ran
 * out. */
typedef bool snl_drain(const snl_sheaf_job *job, const snl_sheaf *sheaf, size_t block);

struct snl_sheaf_job {
    snl_goal goal;
    snl_rays rays;
    const double *points; /* in place of rays: each is the origin of one in a fixed direction */
    snl_drain *drain;
    void *answers;
    size_t answer_size;
    /* For tests and benchmarks, on one thread. */
    snl_kernel kernel;
    snl_tally *tally;
};

/* How many rays are in each block, unless they go in tiles, as those of a list never do. */
size_t snl_sheaf_length(const snell_scene *scene);

/* For checked arguments. */
snell_status snl_run_sheaves(const snell_scene *scene, const snl_sheaf_job *job, size_t count,
                             const snell_query *query);

/* Fills in a job for hits of the rays' own kind, or for whether there are any. */
void snl_set_hit_job(snl_sheaf_job *job, snl_rays rays, void *answers, bool any_hit);

#endif
