#include "utility.h"

#include "base/platform.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

void *allocate(size_t count, size_t size) {
    void *memory = snl_allocate_aligned(count, size);
    if (!memory) {
        die("there is no memory for %zu items of %zu bytes", count, size);
    }
    return memset(memory, 0, count * size);
}

void release(void *memory) {
    snl_free_aligned(memory);
}
