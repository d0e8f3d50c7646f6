#include "support/check.h"

#include "support/data.h"

#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_SKIPPED = 77 };

static bool any_skipped;

void skip_because(const char *reason) {
    print_message("Skipped: %s\n", reason);
    any_skipped = true;
    skip();
}

const char *data_path(const char *relative) {
    static char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/%s", data_folder(), relative);
    if (access(path, R_OK) != 0) {
        print_message("%s is absent.\n", path);
        skip_because("set SNELL_DATA to the folder of test data");
    }
    return path;
}

void *must_allocate(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size);
    if (!memory) {
        abort();
    }
    return memory;
}

void check_near(double actual, double expected, double tolerance, const char *expression,
                const char *file, int line) {
    if (!(actual == expected || fabs(actual - expected) <= tolerance)) {
        print_error("%s is %.17g, not within %g of %.17g\n", expression, actual, tolerance,
                    expected);
        _fail(file, line);
    }
}

void check_same_bits(double actual, double expected, const char *expression, const char *file,
                     int line) {
    if (!(actual == expected && !signbit(actual) == !signbit(expected))) {
        print_error("%s is %a, not %a\n", expression, actual, expected);
        _fail(file, line);
    }
}

void check_contains(const char *text, const char *part, const char *file, int line) {
    if (!text || !strstr(text, part)) {
        print_error("\"%s\" does not contain \"%s\"\n", text ? text : "(null)", part);
        _fail(file, line);
    }
}

int check_exit_status(int failures) {
    if (failures != 0) {
        return EXIT_FAILURE;
    }
    return any_skipped ? EXIT_SKIPPED : EXIT_SUCCESS;
}
