#define _GNU_SOURCE /* NOLINT: the C library's own switch, for O_TMPFILE */
#include "io/output.h"

#include "world/world.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A file on its way to `target`. A device or a pipe cannot be replaced, and has no draft. */
struct snell_output {
    char *path; /* as the caller spelled it, for messages */
    char *target;
    char *draft;    /* its path; NULL while it has none */
    int descriptor; /* -1 while nothing is open */
    int error;      /* the errno value of the first failure */
};

/* ---- Signals --------------------------------------------------------------------------------- */

/* A write to a closed pipe, or past the limit on a file's size, raises a signal that would end the
 * host program. So this thread blocks them meanwhile, and then drops those that it caused. */
static const int write_signals[] = {SIGPIPE, SIGXFSZ, 0};

/* These wait while a whole file is written, so that they leave no draft behind. */
static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP, 0};

/* The list ends in 0. Returns the earlier mask. */
static sigset_t block_signals(const int *numbers) {
    sigset_t blocked;
    sigset_t before;
    (void)sigemptyset(&blocked);
    for (; *numbers; numbers++) {
        (void)sigaddset(&blocked, *numbers);
    }
    (void)pthread_sigmask(SIG_BLOCK, &blocked, &before);
    return before;
}

static void drop_write_signals(const sigset_t *before) {
    for (const int *number = write_signals; *number; number++) {
        sigset_t signals;
        if (sigpending(&signals) == 0 && sigismember(&signals, *number) &&
            !sigismember(before, *number)) {
            (void)sigemptyset(&signals);
            (void)sigaddset(&signals, *number);
            (void)sigwait(&signals, &(int){0});
        }
    }
}

/* ---- Steps, which return 0 or an errno value ------------------------------------------------- */

/* Leaves the target NULL for a device or a pipe. *mode is 0 unless the file exists. */
static int find_target(snell_output *out, mode_t *mode) {
    struct stat earlier;
    if (stat(out->path, &earlier) != 0) {
        if (errno != ENOENT || !*out->path) {
            return errno;
        }
        out->target = strdup(out->path);
        return out->target ? 0 : ENOMEM;
    }
    *mode = earlier.st_mode;
    if (S_ISDIR(earlier.st_mode)) {
        return EISDIR;
    }
    if (access(out->path, W_OK) != 0) {
        return errno;
    }
    if (!S_ISREG(earlier.st_mode)) {
        return 0;
    }
    out->target = realpath(out->path, NULL); /* so that a link stays a link */
    return out->target ? 0 : errno;
}

typedef struct descriptor_path {
    char text[32];
} descriptor_path;

static descriptor_path path_of(int descriptor) {
    descriptor_path path;
    (void)snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", descriptor);
    return path;
}

/* Gives the open draft a name beside its target, or else makes a new one there. */
static int name_draft(snell_output *out) {
    for (unsigned attempt = 0;; attempt++) {
        char name[64];
        int length = snprintf(name, sizeof name, ".snell-%ld-%u.part", (long)getpid(), attempt);
        char *draft = snl_path_beside(out->target, name, (size_t)length);
        if (!draft) {
            return ENOMEM;
        }
        const int result =
            out->descriptor >= 0
                ? linkat(AT_FDCWD, path_of(out->descriptor).text, AT_FDCWD, draft,
                         AT_SYMLINK_FOLLOW)
                : (out->descriptor = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
        if (result >= 0) {
            out->draft = draft;
            return 0;
        }
        const int error = errno;
        free(draft);
        if (error != EEXIST) {
            return error;
        }
    }
}

static int open_folder_of(const char *target, int flags) {
    char folder[PATH_MAX + 1];
    (void)snprintf(folder, sizeof folder, "%.*s.", (int)(snl_file_name(target) - target), target);
    return open(folder, flags | O_CLOEXEC, 0666);
}

/* A draft without a name vanishes with the process, however that ends. Not every file system has
 * those, and naming one later takes /proc. */
static int open_draft(snell_output *out, mode_t mode) {
#ifdef O_TMPFILE
    if (access("/proc/self/fd", X_OK) == 0) {
        out->descriptor = open_folder_of(out->target, O_WRONLY | O_TMPFILE);
    }
#endif
    const int error = out->descriptor >= 0 ? 0 : name_draft(out);
    if (!error && mode) {
        (void)fchmod(out->descriptor, mode & 0777);
    }
    return error;
}

static int open_stream(snell_output *out) {
    out->descriptor = open(out->path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    return out->descriptor >= 0 ? 0 : errno;
}

static int write_all(int descriptor, const char *bytes, size_t size) {
    const size_t most = (size_t)1 << 30; /* some systems refuse a count beyond an int */
    while (size) {
        const ssize_t count = write(descriptor, bytes, size < most ? size : most);
        if (count > 0) {
            bytes += count;
            size -= (size_t)count;
        } else if (count == 0 || errno != EINTR) {
            return count ? errno : EIO;
        }
    }
    return 0;
}

/* EINVAL means that the file system has no such operation. */
static int flush_to_disk(int descriptor) {
    return fsync(descriptor) == 0 || errno == EINVAL ? 0 : errno;
}

/* The bytes must be on the disk before the new name is, and the name is kept in the folder. A
 * folder that may be written but not read cannot be flushed. */
static int put_in_place(snell_output *out) {
    int error = flush_to_disk(out->descriptor);
    error = error || out->draft ? error : name_draft(out);
    const int closing_error = close(out->descriptor) == 0 ? 0 : errno;
    out->descriptor = -1;
    if (error || closing_error) {
        return error ? error : closing_error;
    }
    if (rename(out->draft, out->target) != 0) {
        return errno;
    }
    const int folder = open_folder_of(out->target, O_RDONLY);
    const int folder_error = folder >= 0 ? flush_to_disk(folder) : errno == EACCES ? 0 : errno;
    if (folder >= 0) {
        (void)close(folder);
    }
    free(out->draft);
    out->draft = NULL;
    return folder_error;
}

/* ---- Outputs --------------------------------------------------------------------------------- */

static snell_status status_of(const snell_output *out) {
    return out->error ? snl_refuse_errno(out->path, "write", out->error) : SNELL_OK;
}

typedef enum output_use { IN_STEPS, AT_ONCE, ONLY_CHECKED } output_use;

/* Unless the use is IN_STEPS, it may block the ending signals, and the caller restores its mask. */
static snell_status open_output(const char *path, output_use use, snell_output **output) {
    const size_t size = strlen(path) + 1;
    snell_output *out = malloc(sizeof *out + size);
    if (!out) {
        return snl_refuse_errno(path, "write", ENOMEM);
    }
    *out = (snell_output){memcpy(out + 1, path, size), .descriptor = -1};
    mode_t mode = 0;
    out->error = find_target(out, &mode);
    if (!out->error && out->target) {
        if (use != IN_STEPS) {
            (void)block_signals(ending_signals);
        }
        out->error = open_draft(out, mode);
    } else if (!out->error && use != ONLY_CHECKED) {
        out->error = open_stream(out);
    }
    const snell_status status = status_of(out);
    if (status == SNELL_OK) {
        *output = out;
    } else {
        (void)snell_output_close(out, false);
    }
    return status;
}

snell_status snell_output_open(const char *path, snell_output **output) {
    return path && output ? open_output(path, IN_STEPS, output) : SNL_REFUSE_NULL();
}

static snell_status add_pieces(snell_output *out, const snl_piece *pieces, size_t count) {
    const sigset_t before = block_signals(write_signals);
    for (size_t i = 0; !out->error && i < count; i++) {
        out->error = write_all(out->descriptor, pieces[i].bytes, pieces[i].size);
    }
    if (out->error) {
        drop_write_signals(&before);
    }
    (void)pthread_sigmask(SIG_SETMASK, &before, NULL);
    return status_of(out);
}

snell_status snell_output_write(snell_output *output, const void *bytes, size_t size) {
    return output && (bytes || !size) ? add_pieces(output, &(snl_piece){bytes, size}, 1)
                                      : SNL_REFUSE_NULL();
}

snell_status snell_output_rewind(snell_output *output) {
    if (!output) {
        return SNL_REFUSE_NULL();
    }
    if (!output->error && lseek(output->descriptor, 0, SEEK_SET) < 0) {
        output->error = errno;
    }
    return status_of(output);
}

const char *snell_output_draft(const snell_output *output) {
    return output ? output->draft : NULL;
}

snell_status snell_output_close(snell_output *output, bool keep) {
    if (!output) {
        return SNELL_OK;
    }
    if (keep && !output->error && output->target) {
        const sigset_t before = block_signals(ending_signals);
        output->error = put_in_place(output);
        (void)pthread_sigmask(SIG_SETMASK, &before, NULL);
    }
    if (output->descriptor >= 0 && close(output->descriptor) != 0 && !output->error) {
        output->error = errno;
    }
    if (output->draft) {
        (void)unlink(output->draft);
    }
    const snell_status status = keep ? status_of(output) : SNELL_OK;
    free(output->draft);
    free(output->target);
    free(output);
    return status;
}

static snell_status write_at_once(const char *path, output_use use, const snl_piece *pieces,
                                  size_t count) {
    sigset_t before;
    (void)pthread_sigmask(SIG_BLOCK, NULL, &before);
    snell_output *out = NULL;
    snell_status status = open_output(path, use, &out);
    if (out) {
        (void)add_pieces(out, pieces, count); /* closing reports a failure */
        status = snell_output_close(out, use != ONLY_CHECKED);
    }
    (void)pthread_sigmask(SIG_SETMASK, &before, NULL);
    return status;
}

snell_status snl_write_pieces(const char *path, const snl_piece *pieces, size_t count) {
    return write_at_once(path, AT_ONCE, pieces, count);
}

snell_status snell_write_file(const char *path, const void *bytes, size_t size) {
    if (!path || (size && !bytes)) {
        return SNL_REFUSE_NULL();
    }
    return snl_write_pieces(path, &(snl_piece){bytes, size}, 1);
}

snell_status snell_check_writable(const char *path) {
    return path ? write_at_once(path, ONLY_CHECKED, NULL, 0) : SNL_REFUSE_NULL();
}
