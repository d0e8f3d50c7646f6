#include "results.h"

#include "../signals.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { VALUE_ROOM = sizeof(number_text), BUFFER_SIZE = 1 << 16 };

static char draft_path[PATH_MAX]; /* here, where a signal's handler can reach it */

static void remove_draft_and_end(int number) {
    (void)unlink(draft_path);
    end_by_signal(number);
}

static void write_bytes(results *out, const void *bytes, size_t size) {
    if (out->status != EXIT_DONE) {
        return;
    }
    if (out->file) {
        out->status = snell_output_write(out->file, bytes, size) == SNELL_OK ? EXIT_DONE
                                                                             : report_failure(NULL);
    } else if (fwrite(bytes, 1, size, stdout) != size || fflush(stdout) != 0) {
        /* A closed pipe needs no message: a reader such as `head` has all that it wants. */
        out->status = errno == EPIPE ? EXIT_FAILED
                                     : complain(EXIT_FAILED, "standard output: cannot write it: %s",
                                                strerror(errno));
    }
}

int open_results(const char *path, results *out) {
    const char *extension = path && *extension_of(path) ? extension_of(path) : ".csv";
    *out = (results){.is_npy = strcasecmp(extension, ".npy") == 0};
    if (!out->is_npy && strcasecmp(extension, ".csv") != 0 && strcasecmp(extension, ".txt") != 0) {
        return complain(EXIT_WRONG_CALL, "%s: answers are written as .csv or .npy", path);
    }
    if (!path) {
        return EXIT_DONE;
    }
    if (snell_output_open(path, &out->file) != SNELL_OK) {
        return report_failure(NULL);
    }
    if (snell_output_draft(out->file)) {
        (void)snprintf(draft_path, sizeof draft_path, "%s", snell_output_draft(out->file));
        catch_endings(remove_draft_and_end);
    }
    if (out->is_npy && snell_output_rewind(out->file) != SNELL_OK) {
        return complain(EXIT_FAILED, "%s: NPY cannot go through a pipe; use CSV", path);
    }
    return EXIT_DONE;
}

int add_columns(results *out, const char *names) {
    while (*names) {
        if ((out->width & (out->width - 1)) == 0) {
            result_column *grown = realloc(out->columns, (2 * out->width + 1) * sizeof *grown);
            if (!grown) {
                return lack_memory();
            }
            out->columns = grown;
        }
        result_column *column = &out->columns[out->width++];
        int length = (int)strcspn(names, " :");
        (void)snprintf(column->name, sizeof column->name, "%.*s", length, names);
        column->type = names[length] != ':' ? REAL : names[length + 1] == 'i' ? WHOLE : TRUTH;
        names += strcspn(names, " ");
        names += *names == ' ';
    }
    return EXIT_DONE;
}

static size_t put_bytes(uint64_t bits, size_t size, char *bytes) {
    for (size_t i = 0; i < size; i++) {
        bytes[i] = (char)(bits >> 8 * i);
    }
    return size;
}

/* One column is a plain array, and several are a record. */
static int write_npy_header(const results *out) {
    static const char *const types[] = {[REAL] = "'<f8'", [WHOLE] = "'<i8'", [TRUTH] = "'|b1'"};
    char *record = must_have(malloc(out->width * (sizeof out->columns->name + 16) + 1));
    char *end = record;
    for (size_t i = 0; i < out->width; i++) {
        end += sprintf(end, "%s('%s', %s)%s", i ? "" : "[", out->columns[i].name,
                       types[out->columns[i].type], i + 1 < out->width ? ", " : "]");
    }
    const snell_status status = snell_output_write_npy_header(
        out->file, out->width == 1 ? types[out->columns[0].type] : record, &out->rows, 1);
    free(record);
    return status == SNELL_OK ? EXIT_DONE : report_failure(NULL);
}

int write_header(results *out) {
    out->buffer = malloc(BUFFER_SIZE + out->width * VALUE_ROOM);
    if (!out->buffer) {
        return lack_memory();
    }
    if (out->is_npy) {
        return write_npy_header(out);
    }
    for (size_t i = 0; i < out->width; i++) {
        const size_t length = strlen(out->columns[i].name);
        memcpy(out->buffer + out->buffered, out->columns[i].name, length);
        out->buffered += length;
        out->buffer[out->buffered++] = i + 1 < out->width ? ',' : '\n';
    }
    return flush_results(out);
}

static size_t put_binary(value_type type, double value, char *bytes) {
    uint64_t bits = 0;
    if (type == REAL) {
        memcpy(&bits, &value, sizeof bits);
    } else {
        bits = (uint64_t)(int64_t)value;
    }
    return put_bytes(bits, type == TRUTH ? 1 : 8, bytes);
}

/* Seventeen digits always read back. Trying fewer is slow, so it is kept for where it will pay. */
static size_t put_text(value_type type, double value, char *text) {
    if (type != REAL) {
        return (size_t)snprintf(text, VALUE_ROOM, "%" PRId64, (int64_t)value);
    }
    size_t length = (size_t)snprintf(text, VALUE_ROOM, "%.17g", value);
    if (strstr(text, "00000") || strstr(text, "99999")) {
        length = (size_t)snprintf(text, VALUE_ROOM, "%s", exact_text(value).text);
    }
    return length;
}

void write_row(results *out, const double *values) {
    char *end = out->buffer + out->buffered;
    for (size_t i = 0; i < out->width; i++) {
        if (out->is_npy) {
            end += put_binary(out->columns[i].type, values[i], end);
        } else {
            end += put_text(out->columns[i].type, values[i], end);
            *end++ = i + 1 < out->width ? ',' : '\n';
        }
    }
    out->buffered = (size_t)(end - out->buffer);
    out->rows++;
    if (out->buffered >= BUFFER_SIZE) {
        (void)flush_results(out);
    }
}

int flush_results(results *out) {
    write_bytes(out, out->buffer, out->buffered);
    out->buffered = 0;
    return out->status;
}

int close_results(results *out, int status) {
    if (status == EXIT_DONE && out->is_npy) {
        status = snell_output_rewind(out->file) == SNELL_OK ? write_npy_header(out)
                                                            : report_failure(NULL);
    }
    free(out->columns);
    free(out->buffer);
    return snell_output_close(out->file, status == EXIT_DONE) == SNELL_OK ? status
                                                                          : report_failure(NULL);
}
