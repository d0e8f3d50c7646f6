/* What stands above the rows of a CSV file: titles, comments and the header. */
#include "csv.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

static const char separators[] = "\t;, "; /* in order of preference */

static int kept_count(const fields *row) {
    return row->filled < MAX_FILE_COLUMNS ? row->filled : MAX_FILE_COLUMNS;
}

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
        split_line(line, *separator, row);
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
    split_line(file->line, separator, &file->row);
    int numbers = count_numbers(&file->row);
    bool could_be_title = separator == ' ' && file->row.filled < required;
    return numbers == file->row.filled || (2 * numbers > file->row.filled && !could_be_title);
}

/* Returns the separator with which the line names every required column, or 0. */
static char find_header(const layout *wanted, const char *line, fields *header) {
    for (const char *separator = separators; *separator; separator++) {
        split_line(line, *separator, header);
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
        split_line(line, separator, row);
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

/* Spreadsheets leave empty rows around a title, and those stand for no data. */
static void forget_empty_rows(csv *file) {
    memset(file->empty_rows, 0, sizeof file->empty_rows);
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
    if (file->title_count) {
        forget_empty_rows(file);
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
    status = status == EXIT_DONE && is_in_comment ? find_row(rows) : status;
    file->separator = file->line_waits ? likeliest_separator(file->line, &file->row) : separator;
    return status;
}

int read_csv_header(table *rows) {
    csv *file = rows->format;
    for (bool has_room = true; has_room;) {
        int status = read_filled_line(rows);
        if (status != EXIT_DONE || (file->ended && !file->title_count)) {
            return status;
        }
        if (file->ended) {
            break;
        }
        const char *words = file->line + strspn(file->line, "#");
        char separator = find_header(rows->wanted, words, &file->row);
        /* A sentence above the header may well hold the names too. */
        if (separator == ' ' && file->row.filled > rows->wanted->count && words > file->line) {
            continue;
        }
        if (separator) {
            split_line(words, separator, &file->header);
            forget_empty_rows(file);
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
        forget_empty_rows(file);
    }
    if (check_titles(rows, 0) != EXIT_DONE) {
        return EXIT_FAILED;
    }
    return refuse_table(rows, "it begins with no row of numbers, and no header that names %s to %s",
                        rows->wanted->columns[0].name,
                        rows->wanted->columns[rows->wanted->required - 1].name);
}
