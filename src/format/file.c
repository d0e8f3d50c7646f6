#define _XOPEN_SOURCE 700 /* NOLINT: the C library's own switch for POSIX */
#include "format/file.h"

#include "format/text.h"
#include "world/world.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static snell_status refuse_errno(const char *path, const char *verb, int error) {
    char reason[128] = "";
    (void)strerror_r(error, reason, sizeof reason);
    return SNL_REFUSE(error == ENOMEM ? SNELL_OUT_OF_MEMORY : SNELL_IO_FAILED,
                      "%s: cannot %s it: %s", path, verb, reason);
}

static snell_status read_descriptor(int descriptor, snl_file *file) {
    struct stat status;
    if (fstat(descriptor, &status) != 0) {
        return refuse_errno(file->path, "read", errno);
    }
    if (!S_ISREG(status.st_mode)) {
        return SNL_REFUSE(SNELL_IO_FAILED, "%s: cannot read it: it is %s", file->path,
                          S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
    }
    size_t size = (size_t)status.st_size;
    file->bytes = malloc(size + 1);
    if (!file->bytes) {
        return SNL_REFUSE(SNELL_OUT_OF_MEMORY, "%s: it does not fit in memory", file->path);
    }
    while (file->size < size) {
        ssize_t count = read(descriptor, file->bytes + file->size, size - file->size);
        if (count == 0) {
            break;
        }
        if (count < 0 && errno != EINTR) {
            return refuse_errno(file->path, "read", errno);
        }
        file->size += count > 0 ? (size_t)count : 0;
    }
    file->bytes[file->size] = 0;
    return SNELL_OK;
}

snell_status snl_read_file(const char *path, snl_file *file) {
    *file = (snl_file){.path = path};
    /* Without O_NONBLOCK, opening a named pipe waits for a writer. */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0) {
        return refuse_errno(path, "read", errno);
    }
    snell_status status = read_descriptor(descriptor, file);
    (void)close(descriptor);
    if (status != SNELL_OK) {
        free(file->bytes);
        file->bytes = NULL;
    }
    return status;
}

/* A file on its way to `target`. A device or a pipe cannot be replaced, and has no draft. */
typedef struct output {
    char *target, *draft;
    FILE *stream;
} output;

/* The functions on an output return 0 or an errno. */
static int open_draft(output *out, const struct stat *earlier) {
    for (unsigned attempt = 0; !out->stream; attempt++) {
        char name[64];
        int length = snprintf(name, sizeof name, ".snell-%ld-%u.part", (long)getpid(), attempt);
        char *draft = snl_path_beside(out->target, name, (size_t)length);
        out->stream = draft ? fopen(draft, "wbx") : NULL;
        if (out->stream) {
            out->draft = draft;
        } else {
            int error = draft ? errno : ENOMEM;
            free(draft);
            if (error != EEXIST) {
                return error;
            }
        }
    }
    if (earlier) {
        (void)fchmod(fileno(out->stream), earlier->st_mode & 0777);
    }
    return 0;
}

static int open_output(const char *path, bool only_checking, output *out) {
    struct stat earlier;
    if (stat(path, &earlier) != 0) {
        if (errno != ENOENT || !*path) {
            return errno;
        }
        out->target = strdup(path);
        return out->target ? open_draft(out, NULL) : ENOMEM;
    }
    if (S_ISDIR(earlier.st_mode)) {
        return EISDIR;
    }
    if (access(path, W_OK) != 0) {
        return errno;
    }
    if (S_ISREG(earlier.st_mode)) {
        out->target = realpath(path, NULL); /* so that a link stays a link */
        return out->target ? open_draft(out, &earlier) : errno;
    }
    out->stream = only_checking ? NULL : fopen(path, "wb");
    return only_checking || out->stream ? 0 : errno;
}

static snell_status close_output(const char *path, output *out, bool keep, int error) {
    if (out->stream && fclose(out->stream) != 0 && !error) {
        error = errno;
    }
    if (out->draft && keep && !error && rename(out->draft, out->target) != 0) {
        error = errno;
    }
    if (out->draft && (!keep || error)) {
        (void)unlink(out->draft);
    }
    free(out->draft);
    free(out->target);
    return error ? refuse_errno(path, "write", error) : SNELL_OK;
}

snell_status snl_write_pieces(const char *path, const snl_piece *pieces, size_t count) {
    output out = {0};
    int error = open_output(path, false, &out);
    for (size_t i = 0; !error && out.stream && i < count; i++) {
        if (pieces[i].size && fwrite(pieces[i].bytes, pieces[i].size, 1, out.stream) != 1) {
            error = errno;
        }
    }
    return close_output(path, &out, true, error);
}

snell_status snell_write_file(const char *path, const void *bytes, size_t size) {
    if (!path || (size && !bytes)) {
        return SNL_REFUSE_NULL();
    }
    return snl_write_pieces(path, &(snl_piece){bytes, size}, 1);
}

snell_status snell_check_writable(const char *path) {
    if (!path) {
        return SNL_REFUSE_NULL();
    }
    output out = {0};
    int error = open_output(path, true, &out);
    return close_output(path, &out, false, error);
}

char *snl_path_beside(const char *base, const char *name, size_t name_length) {
    const char *slash = strrchr(base, '/');
    bool absolute = name_length && name[0] == '/';
    size_t folder_length = slash && !absolute ? (size_t)(slash - base) + 1 : 0;
    char *path = malloc(folder_length + name_length + 1);
    if (!path) {
        return NULL;
    }
    memcpy(path, base, folder_length);
    for (size_t i = 0; i < name_length; i++) {
        path[folder_length + i] = (char)(name[i] == '\\' ? '/' : name[i]);
    }
    path[folder_length + name_length] = 0;
    return path;
}

const char *snl_file_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool snl_has_extension(const char *path, const char *extension) {
    const char *dot = strrchr(path, '.');
    return dot && snl_word_is((snl_word){dot, strlen(dot)}, extension);
}
