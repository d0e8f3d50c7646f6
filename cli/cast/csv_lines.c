/* The lines of a CSV file, and the fields of a line. */
#include "csv.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static int next_letter(FILE *stream) {
    int letter = getc_unlocked(stream);
    if (letter != '\r') {
        return letter;
    }
    letter = getc_unlocked(stream);
    if (letter != '\n') {
        (void)ungetc(letter, stream);
    }
    return '\n';
}

/* Before the separator is known, it may be any but the space, which titles have before a quote. */
static bool quote_may_open(const csv *file, char before) {
    return file->separator ? before == file->separator : strchr("\t;,", before) != NULL;
}

/* A line break within quotes belongs to its field. */
static int read_line(table *rows) {
    csv *file = rows->format;
    rows->row_number = ++file->lines_read;
    size_t length = 0;
    bool quoted = false;
    size_t closed_at = 0; /* a quote just after a closing one stands for itself, and goes on */
    int letter = 0;
    while ((letter = next_letter(rows->stream)) != EOF && (letter != '\n' || quoted)) {
        if (letter == 0) {
            return refuse_row(rows, "it holds a zero byte, so this is UTF-16 or not text at all; "
                                    "save it as UTF-8 CSV, or as NPY");
        }
        if (length == MAX_LINE) {
            return refuse_row(rows, "it is longer than the limit of %d bytes%s", MAX_LINE,
                              quoted ? "; is a quote left open?" : "");
        }
        if (letter == '"') {
            closed_at = quoted ? length + 1 : closed_at;
            quoted = !quoted && (length == closed_at || !length ||
                                 quote_may_open(file, file->line[length - 1]));
        }
        file->lines_read += letter == '\n';
        file->line[length++] = (char)letter;
        if (length == 3 && memcmp(file->line, "\xEF\xBB\xBF", 3) == 0) {
            length = 0;
        }
    }
    file->line[length] = 0;
    file->ended = letter == EOF && length == 0;
    if (letter == EOF && ferror(rows->stream)) {
        return refuse_table(rows, "cannot read it: %s", strerror(errno));
    }
    return quoted ? refuse_row(rows, "a quote is never closed") : EXIT_DONE;
}

static bool is_blank(char letter, char separator) {
    return letter == ' ' || (letter == '\t' && separator != '\t');
}

/* Copies one field without its quotes and outer blanks, and returns where it ends in the line. */
static const char *copy_field(const char *at, char separator, char **out) {
    char *start = *out;
    char *end = start;
    bool has_quotes = *at == '"';
    bool quoted = false;
    for (; *at && (quoted || (*at != separator && !(separator == ' ' && *at == '\t'))); at++) {
        if (*at == '"' && has_quotes) {
            quoted = !quoted;
        } else if (end > start || *at != ' ') {
            *end++ = *at;
        }
    }
    while (end > start && is_blank(end[-1], separator)) {
        end--;
    }
    *end = 0;
    *out = end + 1;
    return at;
}

void split_line(const char *at, char separator, fields *row) {
    char *out = row->text;
    row->count = row->filled = 0;
    do {
        while (is_blank(*at, separator)) {
            at++;
        }
        char *field = out;
        at = copy_field(at, separator, &out);
        if (row->count < MAX_FILE_COLUMNS) {
            row->items[row->count] = field;
        }
        row->count++;
        row->filled = *field ? row->count : row->filled;
    } while (*at++);
}

/* Spreadsheets write errors such as #N/A, which must not pass for comments. */
bool is_comment(const char *line) {
    line += strspn(line, " \t");
    return line[0] == '#' && strchr(" \t#", line[1]);
}

enum { BY_TABS, BY_SPACES, BY_OTHERS };

/* Tabs or spaces alone make a row only if they separate the fields, which may not be known yet.
 * Spaces must also be as many as a row has, since they often stray into a blank line. */
static void note_empty_row(table *rows) {
    csv *file = rows->format;
    const int cells = (int)strlen(file->line) + 1;
    const bool fits = rows->width
                          ? cells == rows->width
                          : cells == rows->wanted->required || cells == rows->wanted->without_names;
    const int kind = strpbrk(file->line, ";,\"") ? BY_OTHERS
                     : strchr(file->line, '\t')  ? BY_TABS
                                                 : BY_SPACES;
    if (!file->empty_rows[kind] && (kind != BY_SPACES || fits)) {
        file->empty_rows[kind] = rows->row_number;
    }
}

uint64_t first_empty_row(const csv *file) {
    const uint64_t by_blanks = file->separator == '\t'  ? file->empty_rows[BY_TABS]
                               : file->separator == ' ' ? file->empty_rows[BY_SPACES]
                                                        : 0;
    return file->empty_rows[BY_OTHERS] ? file->empty_rows[BY_OTHERS] : by_blanks;
}

int read_filled_line(table *rows) {
    const csv *file = rows->format;
    for (;;) {
        const int status = read_line(rows);
        if (status != EXIT_DONE || file->ended || file->line[strspn(file->line, "\t;, \"")]) {
            return status;
        }
        note_empty_row(rows);
    }
}

int find_row(table *rows) {
    csv *file = rows->format;
    int status = EXIT_DONE;
    while (status == EXIT_DONE && !file->ended && !file->line_waits) {
        status = read_filled_line(rows);
        file->line_waits = !file->ended && !is_comment(file->line);
    }
    return status;
}

bool parse_number(char *text, double *number, char *mark) {
    char *point = strpbrk(text, ".,");
    *mark = point ? *point : 0;
    if (point) {
        *point = '.';
    }
    char *end = NULL;
    *number = strtod(text, &end);
    if (point) {
        *point = *mark;
    }
    return end > text && !*end;
}
