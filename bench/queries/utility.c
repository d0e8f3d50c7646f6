#include "utility.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

void die(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("snell_bench: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

void require_ok(snell_status status) {
    if (status != SNELL_OK) {
        die("%s", snell_last_error());
    }
}

static clockid_t timing_clock = CLOCK_MONOTONIC;

void use_processor_time(void) {
    timing_clock = CLOCK_PROCESS_CPUTIME_ID;
}

double seconds_now(void) {
    struct timespec now;
    clock_gettime(timing_clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void *allocate(size_t count, size_t size) {
    size_t bytes = 0;
    void *memory = NULL;
    if (__builtin_mul_overflow(count, size, &bytes) ||
        posix_memalign(&memory, bytes < HUGE_PAGE ? CACHE_LINE : HUGE_PAGE, bytes ? bytes : 1)) {
        die("there is no memory for %zu items of %zu bytes", count, size);
    }
    if (bytes >= HUGE_PAGE) {
        (void)madvise(memory, bytes, MADV_HUGEPAGE);
    }
    return memset(memory, 0, bytes);
}

void release(void *memory) {
    free(memory);
}
