/* Reading whole files, and their names. */
#ifndef SNELL_FORMAT_FILE_H
#define SNELL_FORMAT_FILE_H

#include "world/list.h"

typedef struct snl_file {
    const char *path; /* borrowed */
    char *bytes;      /* followed by a zero byte */
    size_t size;
    bool mapped;
} snl_file;

/* Reads a regular file, and nothing else: a device or a pipe might never end. */
snell_status snl_read_file(const char *path, snl_file *file);

/* The same for the file whose path without links is `real`, as realpath gave it. It follows no
 * link, so none that has appeared since can lead elsewhere. `path` is for messages. */
snell_status snl_read_real_file(const char *path, const char *real, snl_file *file);

/* All zero is allowed. */
void snl_close_file(snl_file *file);

/* The only way to change the bytes in memory. The file itself stays as it is. */
snell_status snl_zero_byte(const snl_file *file, size_t offset);

/* Gives back the memory of these bytes, which must be unchanged. They can still be read. */
void snl_release_bytes(const snl_file *file, const char *begin, const char *end);

/* Asks for huge pages under a large array that is about to be filled, to save most of its faults.
 */
void snl_expect_filling(void *memory, size_t size);

/* For a reader that has come to `at`: now and then releases what lies behind, back to *kept. */
static inline void release_behind(const snl_file *file, const char **kept, const char *at) {
    if (at - *kept > 1 << 19) {
        snl_release_bytes(file, *kept, at);
        *kept = at;
    }
}

/* Refuses a name from inside a file that is a network address, or any other URL. */
snell_status snl_check_is_local(const char *name, size_t length);

typedef SNL_LIST(char) snl_bytes;

typedef struct snl_piece {
    const void *bytes;
    size_t size;
} snl_piece;

/* Fails with "PATH: cannot VERB it" and the system's words for the errno value. */
snell_status snl_refuse_errno(const char *path, const char *verb, int error);

/* The path that a name inside the file `base` stands for. Backslashes count as slashes. NULL when
 * there is no memory; the caller frees it. */
char *snl_path_beside(const char *base, const char *name, size_t name_length);

/* The part after the last slash. */
const char *snl_file_name(const char *path);

/* Whether the path ends in the extension, given in lower case with its dot, in either case. */
bool snl_has_extension(const char *path, const char *extension);

#endif
