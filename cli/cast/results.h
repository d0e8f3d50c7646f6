/* Rows of answers on their way to a CSV or NPY file, which appears whole or not at all. Each
 * function that returns an int says what is wrong, and returns an exit status. */
#ifndef SNELL_CLI_CAST_RESULTS_H
#define SNELL_CLI_CAST_RESULTS_H

#include "../command.h"

typedef enum value_type { REAL, WHOLE, TRUTH } value_type;

typedef struct result_column {
    char name[32];
    value_type type;
} result_column;

typedef struct results {
    snell_output *file; /* NULL: standard output */
    int status;         /* of the writes so far */
    bool is_npy;
    result_column *columns;
    size_t width;
    uint64_t rows;
    char *buffer; /* rows that are not written yet */
    size_t buffered;
} results;

/* The extension gives the format. NULL is standard output, which takes CSV. The results must be
 * closed even after a failure. */
int open_results(const char *path, results *out);

/* Adds a column for each of the names, which have spaces between them. One that ends in ":i" holds
 * whole numbers, and one that ends in ":b" truths. */
int add_columns(results *out, const char *names);

/* After the last column. */
int write_header(results *out);

/* One value for each column. */
void write_row(results *out, const double *values);

/* Writes the rows that are buffered, and tells whether all so far could be written. */
int flush_results(results *out);

/* Keeps the file if `status` is EXIT_DONE. */
int close_results(results *out, int status);

#endif
