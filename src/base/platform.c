#define _GNU_SOURCE /* NOLINT: the C library's own switch for sched_getaffinity and madvise */
#include "base/platform.h"

#include "base/cgroup.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#ifdef _WIN32
#include <malloc.h>
#include <windows.h>
#else
#include <sys/mman.h>
#include <unistd.h>
#endif

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

/* Some C libraries give a thread only 128 KiB. */
enum { STACK_BYTES = 4 << 20 };

#ifdef __linux__

/* The quota can change while a program runs, but reading it takes longer than a small query, so it
 * is read at most once a second. There is no lock, which a fork could leave held. */
static unsigned recent_cpu_quota(void) {
    static _Atomic time_t read_at;
    static atomic_uint cores;
    const time_t now = time(NULL);
    if (read_at != now || cores == 0) {
        cores = snl_cgroup_cpu_quota("/proc/self/cgroup", "/proc/self/mountinfo");
        read_at = now;
    }
    return cores;
}

#endif

static unsigned usable_cores(void) {
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
        return (unsigned)CPU_COUNT(&allowed);
    }
#endif
#ifdef _WIN32
    long online = (long)GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
#else
    long online = sysconf(_SC_NPROCESSORS_ONLN);
#endif
    return online > 1 ? (unsigned)online : 1;
}

unsigned snl_core_count(void) {
    const unsigned cores = usable_cores();
#ifdef __linux__
    const unsigned quota = recent_cpu_quota();
    return quota < cores ? quota : cores;
#else
    return cores;
#endif
}

typedef struct task_range {
    snell_task *task;
    void *context;
    unsigned begin, end;
} task_range;

/* Each thread hands half of its range to a new one, so starting n threads takes log n steps. */
static void *run_range(void *argument) {
    task_range own = *(const task_range *)argument;
    if (own.end - own.begin == 1) {
        own.task(own.context, own.begin);
        return NULL;
    }
    task_range other = own;
    own.end = other.begin = own.begin + (own.end - own.begin) / 2;
    pthread_t thread;
    pthread_attr_t attributes;
    bool started = pthread_attr_init(&attributes) == 0;
    if (started) {
        (void)pthread_attr_setstacksize(&attributes, STACK_BYTES);
        started = pthread_create(&thread, &attributes, run_range, &other) == 0;
        pthread_attr_destroy(&attributes);
    }
    run_range(&own);
    if (started) {
        pthread_join(thread, NULL);
    } else {
        run_range(&other);
    }
    return NULL;
}

void snl_run_on_threads(snell_task *task, void *context, unsigned count) {
    if (count > 0) {
        run_range(&(task_range){task, context, 0, count});
    }
}

void snl_pause(unsigned pauses) {
    enum { PAUSES_AWAKE = 2000, SLEEP_NANOSECONDS = 50000 };
    if (pauses < PAUSES_AWAKE) {
        sched_yield();
    } else {
        nanosleep(&(struct timespec){.tv_nsec = SLEEP_NANOSECONDS}, NULL);
    }
}

void *snl_allocate_aligned(size_t count, size_t size) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes)) {
        return NULL;
    }
#ifdef _WIN32
    return _aligned_malloc(bytes ? bytes : 1, CACHE_LINE);
#else
    bool huge = bytes >= HUGE_PAGE;
    void *memory = NULL;
    if (posix_memalign(&memory, huge ? HUGE_PAGE : CACHE_LINE, bytes ? bytes : 1) != 0) {
        return NULL;
    }
#ifdef MADV_HUGEPAGE
    if (huge) {
        (void)madvise(memory, bytes, MADV_HUGEPAGE); /* only a hint */
    }
#endif
    return memory;
#endif
}

void snl_free_aligned(void *memory) {
#ifdef _WIN32
    _aligned_free(memory);
#else
    free(memory);
#endif
}

double snl_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
