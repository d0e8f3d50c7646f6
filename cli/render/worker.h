/* Work on one of many files, in a process of its own. The others then go on even if this one
 * crashes, or the system ends it for its memory. */
#ifndef SNELL_CLI_RENDER_WORKER_H
#define SNELL_CLI_RENDER_WORKER_H

#include "job.h"

typedef int worker_task(const render_job *job, FILE *report);

/* Runs the task, waits for it, and returns its status. What it wrote to its report is appended to
 * `report`, unless that is NULL.
 *
 * The worker never outlives this process. A signal that asks this process to end is passed on. If
 * the worker then writes its picture so far, the status is EXIT_INTERRUPTED; otherwise the signal
 * ends this process too. */
int run_in_worker(worker_task *task, const render_job *job, FILE *report);

#endif
