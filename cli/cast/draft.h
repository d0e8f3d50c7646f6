/* An output too large to hold in memory. It grows under another name, which a failure or an
 * interruption removes. A process has one at a time. */
#ifndef SNELL_CLI_CAST_DRAFT_H
#define SNELL_CLI_CAST_DRAFT_H

#include "../command.h"

#include <stdio.h>

typedef struct draft {
    const char *path;
    FILE *stream;
    char *target; /* NULL for standard output, a device or a pipe, which cannot be replaced */
} draft;

/* NULL is standard output. The draft must be closed even after a failure. */
int open_draft(const char *path, draft *file);

int refuse_writing(const draft *file, int error);

/* Puts the file in place if `status` is EXIT_DONE, and returns the status after that. */
int close_draft(draft *file, int status);

#endif
