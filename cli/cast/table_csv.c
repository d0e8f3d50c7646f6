/* CSV as people and spreadsheets save it. The first rows decide the separator and the columns, and
 * from then on every row is held to them. */
#include "table.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LINE = 1 << 20, MAX_TITLE_LINES = 100 };

static const char separators[] = "\t;, "; /* in order of preference */

typedef struct fields {
    char *items[MAX_FILE_COLUMNS];
    int count;  /* may pass MAX_FILE_COLUMNS; the rest are not kept */
    int filled; /* up to the last one that is not empty */
    char text[MAX_LINE + 1];
} fields;

typedef struct csv {
    char separator;
    char decimal_mark; /* the first one seen, or 0 */
    uint64_t decimal_mark_line;
    uint64_t lines_read;
    bool has_names;
    bool line_waits; /* the first row of numbers, read while looking for a header */
    bool ended;
    char line[MAX_LINE + 1];
    fields row, header;
} csv;

/* ---- Lines and fields ------------------------------------------------------------------------ */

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
static bool quote_may_open(const csv *file, size_t length) {
    char before = length ? file->line[length - 1] : '"';
    return before == '"' ||
           (file->separator ? before == file->separator : strchr("\t;,", before) != NULL);
}

/* A line break within quotes belongs to its field. */
static int read_line(table *rows) {
    csv *file = rows->format;
    rows->row_number = ++file->lines_read;
    size_t length = 0;
    bool quoted = false;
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
            quoted = !quoted && quote_may_open(file, length);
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

static void split(const char *at, char separator, fields *row) {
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

static int kept_count(const fields *row) {
    return row->filled < MAX_FILE_COLUMNS ? row->filled : MAX_FILE_COLUMNS;
}

/* Spreadsheets write errors such as #N/A, which must not pass for comments. */
static bool is_comment(const char *line) {
    line += strspn(line, " \t");
    return line[0] == '#' && strchr(" \t#", line[1]);
}

static bool is_empty(const char *line) {
    return !line[strspn(line, "\t;, \"")];
}

/* `mark` gets the number's decimal point or comma, or 0. */
static bool parse_number(char *text, double *number, char *mark) {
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

/* ---- Rows of numbers ------------------------------------------------------------------------- */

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
    return EXIT_DONE;
}

static int read_csv_row(table *rows, double *values, bool *found) {
    csv *file = rows->format;
    int status = EXIT_DONE;
    while (status == EXIT_DONE && !file->ended && !file->line_waits) {
        status = read_line(rows);
        file->line_waits = !is_empty(file->line) && !is_comment(file->line);
    }
    *found = file->line_waits;
    file->line_waits = false;
    if (status != EXIT_DONE || !*found) {
        return status;
    }
    fields *row = &file->row;
    split(file->line, file->separator, row);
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

/* ---- What stands above them ------------------------------------------------------------------ */

static int count_numbers(fields *row) {
    int numbers = 0;
    for (int i = 0; i < kept_count(row); i++) {
        double number = 0;
        char mark = 0;
        numbers += parse_number(row->items[i], &number, &mark);
    }
    return numbers;
}

/* The one that leaves the least that is not a number, so that "0,5;1,5" is two numbers. */
static char likeliest_separator(csv *file) {
    char best = ',';
    int best_score = INT32_MIN;
    for (const char *separator = separators; *separator; separator++) {
        split(file->line, *separator, &file->row);
        int numbers = count_numbers(&file->row);
        int score = numbers ? 2 * numbers - file->row.filled : INT32_MIN + 1;
        if (file->row.filled > 1 && score > best_score) {
            best = *separator;
            best_score = score;
        }
    }
    return best;
}

/* A row with a slip in it must be refused, and not passed over as a title. */
static bool is_mostly_numbers(csv *file, char separator, int required) {
    split(file->line, separator, &file->row);
    int numbers = count_numbers(&file->row);
    bool could_be_title = separator == ' ' && file->row.filled < required;
    return numbers == file->row.filled || (2 * numbers > file->row.filled && !could_be_title);
}

/* Returns the separator with which the line names every required column, or 0. */
static char find_header(const layout *wanted, const char *line, fields *header) {
    for (const char *separator = separators; *separator; separator++) {
        split(line, *separator, header);
        if (names_required_columns(wanted, header->items, kept_count(header))) {
            return *separator;
        }
    }
    return 0;
}

/* pandas names a table's columns 0, 1, 2 unless it is told otherwise. */
static void warn_of_counting_row(const table *rows, const fields *row) {
    for (int i = 0; i < kept_count(row); i++) {
        char index[16];
        (void)snprintf(index, sizeof index, "%d", i);
        if (strcmp(row->items[i], index) != 0) {
            return;
        }
    }
    (void)complain(EXIT_DONE, "warning: %s: line %" PRIu64 " is read as numbers, not as a header",
                   rows->path, rows->row_number);
}

/* At the first row of numbers, with the line above it in header.text. */
static int start_without_known_names(table *rows, uint64_t line_above) {
    csv *file = rows->format;
    int width = file->row.filled;
    if (line_above) {
        char *above = strdup(file->header.text);
        if (!above) {
            return lack_memory();
        }
        split(above, file->separator, &file->header);
        free(above);
        bool is_wide = file->header.filled == width ||
                       (file->separator != ' ' && 2 * file->header.filled > width);
        if (is_wide && file->separator != ' ' && count_numbers(&file->header)) {
            rows->row_number = line_above;
            return refuse_row(rows, "it is neither a header nor a row of numbers");
        }
        if (is_wide) {
            file->has_names = true;
            return match_columns(rows, file->header.items, kept_count(&file->header));
        }
    }
    warn_of_counting_row(rows, &file->row);
    return match_columns(rows, NULL, width);
}

/* NumPy puts a header in a comment, and not always with the rows' separator. */
static int start_with_known_names(table *rows, char separator, bool is_in_comment) {
    csv *file = rows->format;
    file->has_names = true;
    if (file->header.filled > MAX_FILE_COLUMNS) {
        return refuse_row(rows, "it has more than the limit of %d columns", MAX_FILE_COLUMNS);
    }
    int status = match_columns(rows, file->header.items, file->header.filled);
    while (status == EXIT_DONE && is_in_comment && !file->ended && !file->line_waits) {
        status = read_line(rows);
        file->line_waits = !is_empty(file->line) && !is_comment(file->line);
    }
    file->separator = file->line_waits ? likeliest_separator(file) : separator;
    return status;
}

int start_csv(table *rows) {
    csv *file = rows->format = calloc(1, sizeof *file);
    if (!file) {
        return lack_memory();
    }
    rows->read_row = read_csv_row;
    rows->row_word = "line";
    uint64_t line_above = 0;
    for (int titles = 0; titles <= MAX_TITLE_LINES;) {
        int status = read_line(rows);
        if (status != EXIT_DONE || (file->ended && !titles)) {
            return status;
        }
        if (file->ended) {
            break;
        }
        if (is_empty(file->line)) {
            continue;
        }
        const char *words = file->line + strspn(file->line, "#");
        char separator = find_header(rows->wanted, words, &file->row);
        /* A sentence above the header may well hold the names too. */
        if (separator == ' ' && file->row.filled > rows->wanted->count && words > file->line) {
            continue;
        }
        if (separator) {
            split(words, separator, &file->header);
            return start_with_known_names(rows, separator, words > file->line);
        }
        if (is_comment(file->line)) {
            continue;
        }
        separator = likeliest_separator(file);
        if (is_mostly_numbers(file, separator, rows->wanted->required)) {
            file->separator = separator;
            file->line_waits = true;
            return start_without_known_names(rows, line_above);
        }
        memcpy(file->header.text, file->line, strlen(file->line) + 1);
        line_above = rows->row_number;
        titles++;
    }
    return refuse_table(rows, "it begins with no row of numbers, and no header that names %s to %s",
                        rows->wanted->columns[0].name,
                        rows->wanted->columns[rows->wanted->required - 1].name);
}
