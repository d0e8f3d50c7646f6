/* A text file of files' names, one a line. */
#ifndef SNELL_CLI_RENDER_FILE_LIST_H
#define SNELL_CLI_RENDER_FILE_LIST_H

#include "../command.h"

/* Calls `add` for each name, until that fails. "-" is standard input. Returns an exit status. */
int read_file_list(const char *path, int (*add)(void *context, const char *name), void *context);

#endif
