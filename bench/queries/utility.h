/* The benchmark stops at its first failure. */
#ifndef SNELL_BENCH_UTILITY_H
#define SNELL_BENCH_UTILITY_H

#include <snell/snell.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

__attribute__((format(printf, 1, 2))) _Noreturn void die(const char *format, ...);

void require_ok(snell_status status);

/* Zeroed, so that no timing pays for its page faults, and aligned to a cache line. */
void *allocate(size_t count, size_t size);
void release(void *memory);

#endif
