/* Rows of numbers from a CSV or NPY file, read a batch at a time. Each function that returns an int
 * says what is wrong, and returns an exit status. */
#ifndef SNELL_CLI_CAST_TABLE_H
#define SNELL_CLI_CAST_TABLE_H

#include "../command.h"

#include <stdio.h>

enum { MAX_WANTED = 12, MAX_FILE_COLUMNS = 4096, NO_COLUMN = -1 };

typedef struct wanted_column {
    const char *name;
    const char *other_names; /* in lower-case letters and digits, each between spaces */
} wanted_column;

/* The columns that a reader wants, in the order that a file without a header has them. */
typedef struct layout {
    wanted_column columns[MAX_WANTED];
    int count;
    int required;      /* the first ones */
    int without_names; /* a file without a header has this many, or `required` */
    bool is_unordered; /* no answer belongs to one row, so a row's place means nothing */
} layout;

typedef struct table table;

struct table {
    const char *path;
    FILE *stream;
    const layout *wanted;
    int source[MAX_WANTED]; /* the file's column for each wanted one, or NO_COLUMN */
    int width;              /* the number of the file's columns */
    const char *row_word;   /* what a row's number counts */
    uint64_t row_number;    /* of the last row read */
    /* Sets the values that the row has, and clears `found` at the end of the file. */
    int (*read_row)(table *rows, double *values, bool *found);
    /* A cell that reads in two ways, and its row; "" if there is none. It is refused at the end of
     * its batch, unless another cell has settled the matter by then. */
    char ambiguity[256];
    uint64_t ambiguous_row;
    void *format; /* the reader's own, in one allocation */
};

/* "-" is standard input. The table must be closed even after a failure. */
int open_table(const char *path, const layout *wanted, table *rows);
void close_table(table *rows);

/* Reads up to `room` rows of wanted->count values, and each one's number in the file. A value that
 * the file lacks is taken from `defaults`. Fewer rows than `room` mean the end. */
int read_rows(table *rows, const double *defaults, size_t room, double *values, uint64_t *numbers,
              size_t *count);

/* ---- For the two formats --------------------------------------------------------------------- */

int start_csv(table *rows);
int start_npy(table *rows);

/* Whether the names include every required column. */
bool names_required_columns(const layout *wanted, char *const *names, int count);

/* Fills in `source` and `width`. Without `names`, or if they are unknown, goes by the order. */
int match_columns(table *rows, char *const *names, int count);

/* Complains of the file, or of its last row. */
__attribute__((format(printf, 2, 3))) int refuse_table(const table *rows, const char *format, ...);
__attribute__((format(printf, 2, 3))) int refuse_row(const table *rows, const char *format, ...);

#endif
