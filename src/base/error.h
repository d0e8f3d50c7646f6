/* The query library's last failure, kept for each thread. */
#ifndef SNELL_BASE_ERROR_H
#define SNELL_BASE_ERROR_H

#include <snell/snell.h>

void snl_set_error(const char *format, ...) __attribute__((cold, format(printf, 1, 2)));

/* Records the sentence and yields the status: `return SNL_FAIL(SNELL_BAD_ARGUMENT, "...");`
 * It has no capital and no full stop, so that a caller can put it inside a message of its own. */
#define SNL_FAIL(status, ...) (snl_set_error(__VA_ARGS__), (status))

#endif
