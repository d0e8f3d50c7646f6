/* CSV as people and spreadsheets save it. The first lines decide the separator and the columns, and
 * from then on every row is held to them. */
#ifndef SNELL_CLI_CAST_CSV_H
#define SNELL_CLI_CAST_CSV_H

#include "table.h"

enum { MAX_LINE = 1 << 20, MAX_TITLE_LINES = 100 };

typedef struct fields {
    char *items[MAX_FILE_COLUMNS];
    int count;  /* may pass MAX_FILE_COLUMNS; the rest are not kept */
    int filled; /* up to the last one that is not empty */
    char text[MAX_LINE + 1];
} fields;

typedef struct csv {
    uint64_t lines_read;
    uint64_t decimal_mark_line;
    char decimal_mark; /* the first one seen, or 0 */
    bool mark_is_sure; /* some number has it where it cannot separate thousands */
    char separator;
    bool has_names;
    bool line_waits; /* the first row of numbers, read while looking for a header */
    bool ended;
    /* The first row of empty cells since the last line with text, or 0, for each of the separators
     * that it may have: a tab, a space, and any other. */
    uint64_t empty_rows[3];
    char line[MAX_LINE + 1];
    fields row, header;

    /* The lines above the first row of numbers, each ended by a zero, and their numbers. */
    char titles[MAX_LINE + 1];
    size_t titles_size;
    uint64_t title_lines[MAX_TITLE_LINES];
    int title_count;
} csv;

/* Reads the next line that has text in a cell, unless the file ends first. */
int read_filled_line(table *rows);

/* The same, past any comments, unless a line is waiting already. */
int find_row(table *rows);

/* The line of the first row of empty cells that was passed over, or 0. */
uint64_t first_empty_row(const csv *file);

void split_line(const char *at, char separator, fields *row);
bool is_comment(const char *line);

/* `mark` gets the number's decimal point or comma, or 0. */
bool parse_number(char *text, double *number, char *mark);

/* Reads the titles and the header, and matches the columns. */
int read_csv_header(table *rows);

#endif
