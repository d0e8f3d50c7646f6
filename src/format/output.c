#define _XOPEN_SOURCE 700 /* NOLINT: the C library's own switch for POSIX */
#include "format/output.h"

#include "world/world.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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
    return error ? snl_refuse_errno(path, "write", error) : SNELL_OK;
}

/* A write to a closed pipe, or past the limit on a file's size, raises a signal that would end the
 * host program. So this thread holds them back meanwhile, and then drops those that it caused. */
static const int write_signals[] = {SIGPIPE, SIGXFSZ};

static sigset_t hold_write_signals(void) {
    sigset_t held;
    sigset_t before;
    (void)sigemptyset(&held);
    (void)sigaddset(&held, write_signals[0]);
    (void)sigaddset(&held, write_signals[1]);
    (void)pthread_sigmask(SIG_BLOCK, &held, &before);
    return before;
}

static void release_write_signals(const sigset_t *before, bool failed) {
    for (int i = 0; failed && i < 2; i++) {
        sigset_t signals;
        int taken = write_signals[i];
        if (sigpending(&signals) == 0 && sigismember(&signals, taken) &&
            !sigismember(before, taken)) {
            (void)sigemptyset(&signals);
            (void)sigaddset(&signals, taken);
            (void)sigwait(&signals, &taken);
        }
    }
    (void)pthread_sigmask(SIG_SETMASK, before, NULL);
}

snell_status snl_write_pieces(const char *path, const snl_piece *pieces, size_t count) {
    output out = {0};
    const sigset_t before = hold_write_signals();
    int error = open_output(path, false, &out);
    for (size_t i = 0; !error && out.stream && i < count; i++) {
        if (pieces[i].size && fwrite(pieces[i].bytes, pieces[i].size, 1, out.stream) != 1) {
            error = errno;
        }
    }
    const snell_status status = close_output(path, &out, true, error);
    release_write_signals(&before, status != SNELL_OK);
    return status;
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
