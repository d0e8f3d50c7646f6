/* The rows of numbers in a CSV file. */
#include "csv.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* As 1,500 or -12.345 may be, but not 0,500 or 1234,567 or 1,50. */
static bool may_group_thousands(const char *number) {
    static const char digits[] = "0123456789";
    number += *number == '+' || *number == '-';
    const size_t lead = strspn(number, digits);
    return lead >= 1 && lead <= 3 && *number != '0' && strlen(number) == lead + 4 &&
           strspn(number + lead + 1, digits) == 3;
}

/* Semicolons go with decimal commas, and other separators with decimal points. The other mark may
 * separate thousands, until a number shows that it does not. Between commas, where a spreadsheet
 * quotes "1,500" in just the same way for either meaning, no other number is taken as proof. */
static void check_decimal_mark(table *rows, const char *name, const char *text, char mark) {
    csv *file = rows->format;
    if (file->mark_is_sure || mark == (file->separator == ';' ? ',' : '.')) {
        return;
    }
    if (!may_group_thousands(text)) {
        if (file->separator != ',') {
            file->mark_is_sure = true;
            *rows->ambiguity = 0;
        }
    } else if (!*rows->ambiguity) {
        rows->ambiguous_row = rows->row_number;
        (void)snprintf(
            rows->ambiguity, sizeof rows->ambiguity,
            "%s is \"%s\", whose '%c' may mark decimals or separate thousands; save the "
            "file with commas between fields, decimal points, and no separator of thousands",
            name, text, mark);
    }
}

static int read_value(table *rows, int column, double *value) {
    csv *file = rows->format;
    const char *name = rows->wanted->columns[column].name;
    int source = rows->source[column];
    char *text = source < file->row.count ? file->row.items[source] : NULL;
    if (!text || !*text) {
        return column < rows->wanted->required ? refuse_row(rows, "%s is empty", name) : EXIT_DONE;
    }
    char mark = 0;
    if (!parse_number(text, value, &mark)) {
        return refuse_row(rows, "%s is \"%.40s\", which is not a plain number", name, text);
    }
    if (mark && !file->decimal_mark) {
        file->decimal_mark = mark;
        file->decimal_mark_line = rows->row_number;
    }
    if (mark && mark != file->decimal_mark) {
        return refuse_row(rows,
                          "%s is \"%.40s\", but a number on line %" PRIu64 " has a '%c'; use one "
                          "decimal mark, and no separator of thousands",
                          name, text, file->decimal_mark_line, file->decimal_mark);
    }
    if (mark) {
        check_decimal_mark(rows, name, text, mark);
    }
    return EXIT_DONE;
}

static int read_csv_row(table *rows, double *values, bool *found) {
    csv *file = rows->format;
    int status = find_row(rows);
    *found = file->line_waits;
    file->line_waits = false;
    if (status != EXIT_DONE || !*found) {
        return status;
    }
    /* It is how pandas writes a row of NaN. After the last row of numbers it shifts nothing. */
    if (first_empty_row(file) && !rows->wanted->is_unordered) {
        rows->row_number = first_empty_row(file);
        return refuse_row(rows, "all its cells are empty, and to skip it would shift the later "
                                "answers; delete the row, or fill it with nan");
    }
    fields *row = &file->row;
    split_line(file->line, file->separator, row);
    /* Where blanks separate, a field that is left out would shift the others unseen. */
    int count = row->filled > rows->width || file->separator == ' ' ? row->filled : row->count;
    if (count < rows->width || row->filled > rows->width) {
        return refuse_row(rows, "it has %d field%s, but the %s has %d", count,
                          count == 1 ? "" : "s", file->has_names ? "header" : "first row",
                          rows->width);
    }
    for (int column = 0; status == EXIT_DONE && column < rows->wanted->count; column++) {
        if (rows->source[column] != NO_COLUMN) {
            status = read_value(rows, column, &values[column]);
        }
    }
    return status;
}

int start_csv(table *rows) {
    rows->format = calloc(1, sizeof(csv));
    rows->read_row = read_csv_row;
    rows->row_word = "line";
    return rows->format ? read_csv_header(rows) : lack_memory();
}
