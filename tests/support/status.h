/* Assertions on the calls of snell.h. Those for render.h are in render/studio.h. */
#ifndef SNELL_TESTS_SUPPORT_STATUS_H
#define SNELL_TESTS_SUPPORT_STATUS_H

#include "support/check.h"

#include <snell/snell.h>

#define assert_done(call) check_done(call, __FILE__, __LINE__)

#define assert_fails(call, status, part)                                                           \
    do {                                                                                           \
        assert_int_equal(call, status);                                                            \
        assert_contains(snell_last_error(), part);                                                 \
    } while (0)

static inline void check_done(snell_status status, const char *file, int line) {
    if (status != SNELL_OK) {
        print_error("status %d: %s\n", status, snell_last_error());
        _fail(file, line);
    }
}

#endif
