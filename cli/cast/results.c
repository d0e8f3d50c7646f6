#include "results.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { NPY_ALIGNMENT = 64, COUNT_DIGITS = 20, VALUE_ROOM = sizeof(number_text) };

int open_results(const char *path, results *out) {
    const char *name = path && strrchr(path, '/') ? strrchr(path, '/') : path;
    const char *extension = name && strrchr(name, '.') ? strrchr(name, '.') : ".csv";
    *out = (results){.is_npy = strcasecmp(extension, ".npy") == 0};
    if (!out->is_npy && strcasecmp(extension, ".csv") != 0 && strcasecmp(extension, ".txt") != 0) {
        return complain(EXIT_WRONG_CALL, "%s: answers are written as .csv or .npy", path);
    }
    int status = open_draft(path, &out->file);
    if (status == EXIT_DONE && out->is_npy && fseeko(out->file.stream, 0, SEEK_SET) != 0) {
        return complain(EXIT_FAILED, "%s: NPY cannot go through a pipe; use CSV", path);
    }
    return status;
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

/* One column is a plain array, and several are a record. The count has a fixed width, so that the
 * header can be written again when it is known. */
static int write_npy_header(results *out) {
    static const char *const types[] = {[REAL] = "<f8", [WHOLE] = "<i8", [TRUTH] = "|b1"};
    char *text = NULL;
    size_t length = 0;
    FILE *header = open_memstream(&text, &length);
    if (!header) {
        return lack_memory();
    }
    if (out->width == 1) {
        fprintf(header, "{'descr': '%s'", types[out->columns[0].type]);
    } else {
        fputs("{'descr': [", header);
        for (size_t i = 0; i < out->width; i++) {
            fprintf(header, "('%s', '%s')%s", out->columns[i].name, types[out->columns[i].type],
                    i + 1 < out->width ? ", " : "]");
        }
    }
    fprintf(header, ", 'fortran_order': False, 'shape': (%*" PRIu64 ",), }", COUNT_DIGITS,
            out->rows);
    if (fclose(header) != 0) {
        free(text);
        return lack_memory();
    }
    char lead[12] = "\x93NUMPY\x01";
    size_t lead_size = length < UINT16_MAX - NPY_ALIGNMENT ? 10 : 12;
    size_t padding = NPY_ALIGNMENT - (lead_size + length) % NPY_ALIGNMENT;
    lead[6] = lead_size == 10 ? 1 : 2;
    (void)put_bytes(length + padding, lead_size - 8, lead + 8);
    (void)fwrite(lead, lead_size, 1, out->file.stream);
    fprintf(out->file.stream, "%s%*s", text, (int)padding, "\n");
    free(text);
    return EXIT_DONE;
}

int write_header(results *out) {
    out->line = malloc(out->width * VALUE_ROOM);
    if (!out->line) {
        return lack_memory();
    }
    if (out->is_npy) {
        return write_npy_header(out);
    }
    for (size_t i = 0; i < out->width; i++) {
        fprintf(out->file.stream, "%s%c", out->columns[i].name, i + 1 < out->width ? ',' : '\n');
    }
    return EXIT_DONE;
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
    size_t length = 0;
    for (size_t i = 0; i < out->width; i++) {
        if (out->is_npy) {
            length += put_binary(out->columns[i].type, values[i], out->line + length);
        } else {
            length += put_text(out->columns[i].type, values[i], out->line + length);
            out->line[length++] = i + 1 < out->width ? ',' : '\n';
        }
    }
    (void)fwrite(out->line, length, 1, out->file.stream);
    out->rows++;
}

int check_results(results *out) {
    return ferror(out->file.stream) ? refuse_writing(&out->file, errno) : EXIT_DONE;
}

int close_results(results *out, int status) {
    if (status == EXIT_DONE && out->is_npy) {
        status = fseeko(out->file.stream, 0, SEEK_SET) == 0 ? write_npy_header(out)
                                                            : refuse_writing(&out->file, errno);
    }
    free(out->columns);
    free(out->line);
    return close_draft(&out->file, status);
}
