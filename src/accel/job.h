/* What every step of a build works with. A step returns false if memory ran out or the host
 * cancelled, and leaves what it gave the scene for snell_scene_destroy. */
#ifndef SNELL_ACCEL_JOB_H
#define SNELL_ACCEL_JOB_H

#include "accel/source.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "base/progress.h"

typedef struct snl_job {
    const snl_source *source;
    const snl_workers *workers;
    snl_memory *memory;
    snl_progress *progress;
} snl_job;

/* The share of a build that is done when each stage ends. */
#define SNL_SOURCE_PREPARED 0.04
#define SNL_ITEMS_MADE 0.12
#define SNL_ITEMS_SORTED 0.8
#define SNL_LEAVES_WRITTEN 1.0

#endif
