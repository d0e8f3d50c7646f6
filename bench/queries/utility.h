/* The benchmark stops at its first failure. */
#ifndef SNELL_BENCH_UTILITY_H
#define SNELL_BENCH_UTILITY_H

#include <snell/snell.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define ALWAYS_INLINE static inline __attribute__((always_inline))

__attribute__((format(printf, 1, 2))) _Noreturn void die(const char *format, ...);

void require_ok(snell_status status);

/* By the wall clock, or after use_processor_time by the time that this process has run. */
double seconds_now(void);
void use_processor_time(void);

/* Zeroed, so that no timing pays for its page faults, and aligned to a cache line. A large array
 * asks for huge pages. */
void *allocate(size_t count, size_t size);
void release(void *memory);

#endif
