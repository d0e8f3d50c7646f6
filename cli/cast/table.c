#include "table.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { NPY_FIRST_BYTE = 0x93, MESSAGE_SIZE = 512 };

int refuse_table(const table *rows, const char *format, ...) {
    char cause[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return complain(EXIT_FAILED, "%s: %s", rows->path, cause);
}

int refuse_row(const table *rows, const char *format, ...) {
    char cause[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return refuse_table(rows, "%s %" PRIu64 ": %s", rows->row_word, rows->row_number, cause);
}

typedef struct plain_name {
    char text[48];
} plain_name;

/* "Origin_X (m)" becomes " originx ". */
static plain_name simplify(const char *name) {
    plain_name plain = {" "};
    size_t length = 1;
    for (; *name && !strchr("([", *name) && length < sizeof plain.text - 2; name++) {
        if (isalnum((unsigned char)*name) || *name & 0x80) {
            plain.text[length++] = (char)tolower((unsigned char)*name);
        }
    }
    plain.text[length] = ' ';
    return plain;
}

static int find_wanted(const layout *wanted, const char *name) {
    plain_name plain = simplify(name);
    for (int i = 0; i < wanted->count; i++) {
        const wanted_column *column = &wanted->columns[i];
        if (strcmp(plain.text, simplify(column->name).text) == 0 ||
            (column->other_names && strstr(column->other_names, plain.text))) {
            return i;
        }
    }
    return NO_COLUMN;
}

static int first_missing(const layout *wanted, char *const *names, int count) {
    bool named[MAX_WANTED] = {0};
    for (int i = 0; i < count; i++) {
        int column = find_wanted(wanted, names[i]);
        if (column != NO_COLUMN) {
            named[column] = true;
        }
    }
    int missing = 0;
    while (missing < wanted->required && named[missing]) {
        missing++;
    }
    return missing < wanted->required ? missing : NO_COLUMN;
}

bool names_required_columns(const layout *wanted, char *const *names, int count) {
    return first_missing(wanted, names, count) == NO_COLUMN;
}

typedef struct name_list {
    char text[200];
} name_list;

static void list_name(name_list *list, const char *name) {
    size_t length = strlen(list->text);
    (void)snprintf(list->text + length, sizeof list->text - length, "%s%s", length ? ", " : "",
                   name);
}

static name_list list_wanted(const layout *wanted, int first, int end) {
    name_list list = {""};
    for (int i = first; i < end; i++) {
        list_name(&list, wanted->columns[i].name);
    }
    return list;
}

static int match_by_name(table *rows, char *const *names, int count) {
    name_list unused = {""};
    for (int i = 0; i < count; i++) {
        int column = find_wanted(rows->wanted, names[i]);
        if (column == NO_COLUMN) {
            if (*names[i]) {
                list_name(&unused, names[i]);
            }
        } else if (rows->source[column] != NO_COLUMN) {
            return refuse_table(rows, "the columns \"%s\" and \"%s\" both stand for %s; rename one",
                                names[rows->source[column]], names[i],
                                rows->wanted->columns[column].name);
        } else {
            rows->source[column] = i;
        }
    }
    return *unused.text ? complain(EXIT_DONE, "warning: %s: columns that are not used: %s",
                                   rows->path, unused.text)
                        : EXIT_DONE;
}

static int refuse_width(const table *rows, int count) {
    const layout *wanted = rows->wanted;
    bool has_more = wanted->without_names > wanted->required;
    return refuse_table(rows,
                        "it has %d column%s without names, but this query takes %s%s%s; to "
                        "have others, name them all",
                        count, count == 1 ? "" : "s", list_wanted(wanted, 0, wanted->required).text,
                        has_more ? ", and then perhaps " : "",
                        list_wanted(wanted, wanted->required, wanted->without_names).text);
}

int match_columns(table *rows, char *const *names, int count) {
    const layout *wanted = rows->wanted;
    rows->width = count;
    if (names && names_required_columns(wanted, names, count)) {
        return match_by_name(rows, names, count);
    }
    bool fits = count == wanted->required || count == wanted->without_names;
    for (int i = 0; names && i < count; i++) {
        int column = find_wanted(wanted, names[i]);
        if (!fits || (column != NO_COLUMN && column != i)) {
            return refuse_table(rows, "it has no column named %s; this query takes %s",
                                wanted->columns[first_missing(wanted, names, count)].name,
                                list_wanted(wanted, 0, wanted->required).text);
        }
    }
    if (!fits) {
        return refuse_width(rows, count);
    }
    for (int i = 0; i < count; i++) {
        rows->source[i] = i;
    }
    return names ? complain(EXIT_DONE, "warning: %s: its names are unknown, and are taken as %s",
                            rows->path, list_wanted(wanted, 0, count).text)
                 : EXIT_DONE;
}

int open_table(const char *path, const layout *wanted, table *rows) {
    bool piped = strcmp(path, "-") == 0;
    *rows = (table){.path = piped ? "standard input" : path,
                    .stream = piped ? stdin : fopen(path, "rb"),
                    .wanted = wanted};
    for (int i = 0; i < MAX_WANTED; i++) {
        rows->source[i] = NO_COLUMN;
    }
    int first = rows->stream ? getc(rows->stream) : EOF;
    if (!rows->stream || ferror(rows->stream)) {
        return refuse_table(rows, "cannot read it: %s", strerror(errno));
    }
    (void)ungetc(first, rows->stream);
    return first == NPY_FIRST_BYTE ? start_npy(rows) : start_csv(rows);
}

void close_table(table *rows) {
    if (rows->stream && rows->stream != stdin) {
        (void)fclose(rows->stream);
    }
    free(rows->format);
    *rows = (table){0};
}

int read_rows(table *rows, const double *defaults, size_t room, double *values, uint64_t *numbers,
              size_t *count) {
    size_t width = (size_t)rows->wanted->count;
    for (*count = 0; *count < room; ++*count) {
        double *row = values + *count * width;
        memcpy(row, defaults, width * sizeof *row);
        bool found = true;
        int status = rows->read_row(rows, row, &found);
        if (status != EXIT_DONE) {
            return status;
        }
        if (!found) {
            break;
        }
        numbers[*count] = rows->row_number;
    }
    if (*rows->ambiguity) {
        rows->row_number = rows->ambiguous_row;
        return refuse_row(rows, "%s", rows->ambiguity);
    }
    return EXIT_DONE;
}
