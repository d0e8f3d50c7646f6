/* Whole files in and out, and their names. */
#ifndef SNELL_FORMAT_FILE_H
#define SNELL_FORMAT_FILE_H

#include "world/failure.h"

typedef struct snl_file {
    const char *path; /* borrowed */
    char *bytes;      /* followed by a zero byte; the caller frees it */
    size_t size;
} snl_file;

/* Reads a regular file, and nothing else: a device or a pipe might never end. */
snell_status snl_read_file(const char *path, snl_file *file);

typedef struct snl_piece {
    const void *bytes;
    size_t size;
} snl_piece;

/* Writes the pieces one after another, as a file that appears whole or not at all. */
snell_status snl_write_pieces(const char *path, const snl_piece *pieces, size_t count);

/* The path that a name inside the file `base` stands for. Backslashes count as slashes. NULL when
 * there is no memory; the caller frees it. */
char *snl_path_beside(const char *base, const char *name, size_t name_length);

/* The part after the last slash. */
const char *snl_file_name(const char *path);

/* Whether the path ends in the extension, given in lower case with its dot, in either case. */
bool snl_has_extension(const char *path, const char *extension);

#endif
