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
