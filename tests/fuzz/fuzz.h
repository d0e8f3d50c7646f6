/* What every fuzz target has. libFuzzer calls it, or else replay.c does. */
#ifndef SNELL_TESTS_FUZZ_FUZZ_H
#define SNELL_TESTS_FUZZ_FUZZ_H

#include "support/count.h"

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Standard output, since the fuzzer may have closed standard error to a reader's complaints. */
#define EXPECT(condition, ...)                                                                     \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            printf("%s:%d: expected %s: ", __FILE__, __LINE__, #condition);                        \
            printf(__VA_ARGS__);                                                                   \
            putchar('\n');                                                                         \
            fflush(stdout);                                                                        \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

#endif
