/* The parallel loop. */
#ifndef SNELL_BASE_PARALLEL_H
#define SNELL_BASE_PARALLEL_H

#include <snell/snell.h>

enum { SNL_MAX_WORKERS = 1024 };

typedef struct snl_workers {
    unsigned count; /* at least 1 */
    snell_task_runner *run_tasks;
    void *pool;
} snl_workers;

/* As many workers as `threads` asks for (0: every core), but no more than `worthwhile`, the number
 * that the job can keep busy. Below two it makes no system call. */
snl_workers snl_choose_workers(unsigned threads, size_t worthwhile, snell_task_runner *run_tasks,
                               void *pool);

/* `worker` is below the workers' count, and no two calls that run at once share it. */
typedef void snl_loop_body(void *context, size_t index, unsigned worker);

/* Runs the body once for each index below count, handed out in rising order on demand, under the
 * standard floating-point mode. It cannot fail. */
void snl_parallel_for(const snl_workers *workers, size_t count, snl_loop_body *body, void *context);

typedef void snl_crew_job(void *context, const snl_workers *crew);

/* Runs a job of many short loops on the caller's thread, with workers whose threads start only
 * once. A host's pool is passed on as it is. */
void snl_run_with_crew(const snl_workers *workers, snl_crew_job *job, void *context);

#endif
