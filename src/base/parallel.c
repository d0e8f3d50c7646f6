#include "base/parallel.h"

#include "base/float_mode.h"
#include "base/platform.h"

#include <stdatomic.h>

snl_workers snl_choose_workers(unsigned threads, size_t worthwhile, snell_task_runner *run_tasks,
                               void *pool) {
    size_t count = 1;
    if (worthwhile > 1) {
        count = threads ? threads : snl_core_count();
        count = count < worthwhile ? count : worthwhile;
        count = count < SNL_MAX_WORKERS ? count : SNL_MAX_WORKERS;
    }
    return (snl_workers){(unsigned)count, run_tasks, pool};
}

typedef struct loop {
    snl_loop_body *body;
    void *context;
    size_t count;
    atomic_size_t next;
} loop;

static void work(void *context, unsigned worker) {
    loop *shared = context;
    snl_float_mode mode = snl_enter_standard_floats();
    for (;;) {
        size_t index = atomic_fetch_add_explicit(&shared->next, 1, memory_order_relaxed);
        if (index >= shared->count) {
            break;
        }
        shared->body(shared->context, index, worker);
    }
    snl_leave_standard_floats(mode);
}

void snl_parallel_for(const snl_workers *workers, size_t count, snl_loop_body *body,
                      void *context) {
    loop shared = {body, context, count, 0};
    unsigned busy = count < workers->count ? (unsigned)count : workers->count;
    if (busy <= 1) {
        work(&shared, 0);
    } else if (workers->run_tasks) {
        workers->run_tasks(workers->pool, work, &shared, busy);
    } else {
        snl_run_on_threads(work, &shared, busy);
    }
}

/* Threads that stay between loops. The leader never waits for one that has not taken a task, so
 * those that start late, or not at all, do no harm. */
typedef struct crew {
    snl_workers workers;
    snl_crew_job *job;
    void *job_context;
    snell_task *task;
    void *task_context;
    atomic_uint untaken, unfinished;
    atomic_bool dismissed;
} crew;

/* False if no task was left. */
static bool run_one_task(crew *own) {
    unsigned untaken = own->untaken;
    while (untaken > 0) {
        if (atomic_compare_exchange_weak(&own->untaken, &untaken, untaken - 1)) {
            own->task(own->task_context, untaken - 1);
            own->unfinished--;
            return true;
        }
    }
    return false;
}

static void run_on_crew(void *pool, snell_task *task, void *context, unsigned count) {
    crew *own = pool;
    own->task = task;
    own->task_context = context;
    own->unfinished = count;
    own->untaken = count;
    for (unsigned pauses = 0; own->unfinished > 0;) {
        if (!run_one_task(own)) {
            snl_pause(pauses++);
        }
    }
}

static void serve_in_crew(void *context, unsigned member) {
    crew *own = context;
    if (member == 0) {
        own->job(own->job_context, &own->workers);
        own->dismissed = true;
    }
    for (unsigned pauses = 0; !own->dismissed;) {
        if (run_one_task(own)) {
            pauses = 0;
        } else {
            snl_pause(pauses++);
        }
    }
}

void snl_run_with_crew(const snl_workers *workers, snl_crew_job *job, void *context) {
    if (workers->count == 1 || workers->run_tasks) {
        job(context, workers);
        return;
    }
    crew own = {{workers->count, run_on_crew, &own}, .job = job, .job_context = context};
    snl_run_on_threads(serve_in_crew, &own, workers->count);
}
