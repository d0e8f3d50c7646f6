/* CSV as people and spreadsheets save it. The first rows decide the separator and the columns, and
 * from then on every row is held to them. */
#include "table.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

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
    bool mark_is_sure; /* some number has it where it cannot separate thousands */
    uint64_t lines_read;
    bool has_names;
    bool line_waits; /* the first row of numbers, read while looking for a header */
    bool ended;
    char line[MAX_LINE + 1];
    fields row, header;

    /* The lines above the first row of numbers, each ended by a zero, and their numbers. */
    char titles[MAX_LINE + 1];
    size_t titles_size;
    uint64_t title_lines[MAX_TITLE_LINES];
    int title_count;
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
static void weigh_mark(table *rows, const char *name, const char *text, char mark) {
    csv *file = rows->format;
    if (file->mark_is_sure || mark == (file->separator == ';' ? ',' : '.')) {
        return;
    }
    if (!may_group_thousands(text)) {
        if (file->separator != ',') {
            file->mark_is_sure = true;
            *rows->doubt = 0;
        }
    } else if (!*rows->doubt) {
        rows->doubt_row = rows->row_number;
        (void)snprintf(
            rows->doubt, sizeof rows->doubt,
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
        weigh_mark(rows, name, text, mark);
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
static char likeliest_separator(const char *line, fields *row) {
    char best = ',';
    int best_score = INT32_MIN;
    for (const char *separator = separators; *separator; separator++) {
        split(line, *separator, row);
        int numbers = count_numbers(row);
        int score = numbers ? 2 * numbers - row->filled : INT32_MIN + 1;
        if (row->filled > 1 && score > best_score) {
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

/* What people and programs write for a missing value. Excel's errors are such as #DIV/0!. */
static bool means_missing(const char *cell) {
    static const char *const words[] = {
        "n/a",  "na",  "n.a.",    "#n/a",      "#na",    "<na>",    "nat", "null", "(null)", "\\n",
        "none", "nil", "missing", "undefined", "nodata", "no data", "-",   "--",   "?",      "."};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        if (strcasecmp(cell, words[i]) == 0) {
            return true;
        }
    }
    return *cell == '#' && !strchr(cell, ' ') && strchr("!?", cell[strlen(cell) - 1]);
}

/* A column's name has a letter before any digit, and is not that of the column next to it. */
static bool could_be_name(fields *row, int index) {
    char *cell = row->items[index];
    if (parse_number(cell, &(double){0}, &(char){0}) || means_missing(cell) ||
        (index > 0 && strcmp(cell, row->items[index - 1]) == 0) ||
        (index + 1 < kept_count(row) && strcmp(cell, row->items[index + 1]) == 0)) {
        return false;
    }
    /* The UTF-8 of dashes, the minus sign and most other symbols begins with 0xE2. */
    for (const unsigned char *at = (const void *)cell; *at && !isdigit(*at); at++) {
        if (isalpha(*at) || (*at > 0xc2 && *at != 0xe2)) {
            return true;
        }
    }
    return false;
}

/* Names the first cell that is no number. */
static int refuse_title(table *rows, fields *row, uint64_t line) {
    int index = 0;
    while (index + 1 < kept_count(row) &&
           parse_number(row->items[index], &(double){0}, &(char){0})) {
        index++;
    }
    rows->row_number = line;
    return refuse_row(rows, "it is neither a header nor a row of numbers: %s is \"%.40s\"",
                      index < rows->wanted->without_names ? rows->wanted->columns[index].name
                                                          : "a cell",
                      row->items[index]);
}

/* To pass over a row of data as a title or a header would shift every answer. `width` is that of
 * the first row of numbers, or 0 without one. If the last line is a header, file->header holds it.
 */
static int check_titles(table *rows, int width) {
    csv *file = rows->format;
    fields *row = &file->header;
    const char *line = file->titles;
    bool is_below_names = false;
    for (int title = 0; title < file->title_count; title++, line += strlen(line) + 1) {
        const char separator = width ? file->separator : likeliest_separator(line, row);
        split(line, separator, row);
        int cells = 0;
        int missing = 0;
        int names = 0;
        for (int i = 0; i < kept_count(row); i++) {
            if (*row->items[i]) {
                cells++;
                missing += means_missing(row->items[i]);
                names += could_be_name(row, i);
            }
        }
        const bool is_wide =
            width && (row->filled == width || (separator != ' ' && 2 * row->filled > width));
        /* Any sentence splits at its spaces, so there it takes more to be a row. */
        const bool must_be_header = separator != ' ' && title + 1 == file->title_count;
        const bool is_row = must_be_header ? names < cells || is_below_names : 2 * names < cells;
        if (cells && (missing == cells || (is_wide && is_row))) {
            return refuse_title(rows, row, file->title_lines[title]);
        }
        is_below_names = is_below_names || (row->filled == width && names == cells);
        file->has_names = is_wide;
    }
    return EXIT_DONE;
}

/* False if there is no room. */
static bool keep_title(table *rows) {
    csv *file = rows->format;
    const size_t size = strlen(file->line) + 1;
    if (file->title_count == MAX_TITLE_LINES || size > sizeof file->titles - file->titles_size) {
        return false;
    }
    memcpy(file->titles + file->titles_size, file->line, size);
    file->titles_size += size;
    file->title_lines[file->title_count++] = rows->row_number;
    return true;
}

/* At the first row of numbers. */
static int start_without_known_names(table *rows) {
    csv *file = rows->format;
    const int status = check_titles(rows, file->row.filled);
    if (status != EXIT_DONE) {
        return status;
    }
    if (file->has_names) {
        return match_columns(rows, file->header.items, kept_count(&file->header));
    }
    warn_of_counting_row(rows, &file->row);
    return match_columns(rows, NULL, file->row.filled);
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
    file->separator = file->line_waits ? likeliest_separator(file->line, &file->row) : separator;
    return status;
}

int start_csv(table *rows) {
    csv *file = rows->format = calloc(1, sizeof *file);
    if (!file) {
        return lack_memory();
    }
    rows->read_row = read_csv_row;
    rows->row_word = "line";
    for (bool has_room = true; has_room;) {
        int status = read_line(rows);
        if (status != EXIT_DONE || (file->ended && !file->title_count)) {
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
        separator = likeliest_separator(file->line, &file->row);
        if (is_mostly_numbers(file, separator, rows->wanted->required)) {
            file->separator = separator;
            file->line_waits = true;
            return start_without_known_names(rows);
        }
        has_room = keep_title(rows);
    }
    if (check_titles(rows, 0) != EXIT_DONE) {
        return EXIT_FAILED;
    }
    return refuse_table(rows, "it begins with no row of numbers, and no header that names %s to %s",
                        rows->wanted->columns[0].name,
                        rows->wanted->columns[rows->wanted->required - 1].name);
}
