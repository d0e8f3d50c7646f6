/* What the words of `snell cast` ask for. */
#ifndef SNELL_CLI_CAST_REQUEST_H
#define SNELL_CLI_CAST_REQUEST_H

#include "cast.h"

enum { MODEL_FILE, ROWS_FILE, DIRECTIONS_FILE, INPUT_FILES };

typedef struct cast_request {
    cast job;
    const char *files[INPUT_FILES]; /* all NULL if only help was asked for */
    const char *output;             /* NULL: standard output */
    double tmin, tmax;
    snell_build_options build;
    double *directions, *weights;
} cast_request;

int read_cast_request(int count, char **words, cast_request *asked);

#endif
