/* cmocka, with comparisons of floats that fail on NaN and with skips that ctest counts. */
#ifndef SNELL_TESTS_SUPPORT_CHECK_H
#define SNELL_TESTS_SUPPORT_CHECK_H

#include "support/count.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* |actual - expected| <= tolerance. Equal infinities pass; a NaN never does. */
#define assert_near(actual, expected, tolerance)                                                   \
    check_near(actual, expected, tolerance, #actual, __FILE__, __LINE__)

/* The same float or double, the sign of zero included. A NaN never passes. */
#define assert_same_bits(actual, expected)                                                         \
    check_same_bits(actual, expected, #actual, __FILE__, __LINE__)

#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)

/* The value for main to return: 1 if a test failed, else 77 if one called skip_because, else 0. */
#define run_test_array(tests) check_exit_status(cmocka_run_group_tests(tests, NULL, NULL))

/* Ends the running test as skipped. */
void skip_because(const char *reason);

/* The path of a file or folder in the outside data, valid until the next call. Skips the running
 * test if it is absent. */
const char *data_path(const char *relative);

/* Zeroed memory, to be freed with free(). Never NULL. */
void *must_allocate(size_t count, size_t size);

void check_near(double actual, double expected, double tolerance, const char *expression,
                const char *file, int line);
void check_same_bits(double actual, double expected, const char *expression, const char *file,
                     int line);
void check_contains(const char *text, const char *part, const char *file, int line);
int check_exit_status(int failures);

#endif
