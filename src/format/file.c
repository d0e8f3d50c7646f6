#define _XOPEN_SOURCE 700 /* NOLINT: the C library's own switches, for POSIX and for madvise */
#define _DEFAULT_SOURCE   /* NOLINT */
#define _DARWIN_C_SOURCE  /* NOLINT */
#include "format/file.h"

#include "format/text.h"
#include "world/world.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static snell_status refuse_errno(const char *path, const char *verb, int error) {
    char reason[128] = "";
    (void)strerror_r(error, reason, sizeof reason);
    return SNL_REFUSE(error == ENOMEM ? SNELL_OUT_OF_MEMORY : SNELL_IO_FAILED,
                      "%s: cannot %s it: %s", path, verb, reason);
}

/* A large file is mapped, so that it need never be in memory all at once. */
enum { LEAST_MAPPED = 1 << 20 };
enum { GRANULE = 1 << 16 }; /* a whole number of pages on any system */

static snell_status refuse_irregular(const char *path, const struct stat *status) {
    return SNL_REFUSE(SNELL_IO_FAILED, "%s: cannot read it: it is %s", path,
                      S_ISDIR(status->st_mode) ? "a folder" : "not a regular file");
}

/* It lies over zeros, so that one of them follows it even if it ends with a page. Being read-only,
 * it is not charged to the process's memory. */
static snell_status map_descriptor(int descriptor, size_t size, snl_file *file) {
    void *zeros = mmap(NULL, size + 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (zeros == MAP_FAILED) {
        return refuse_errno(file->path, "read", errno);
    }
    *file = (snl_file){file->path, zeros, size, true};
    return mmap(zeros, size, PROT_READ, MAP_PRIVATE | MAP_FIXED, descriptor, 0) == MAP_FAILED
               ? refuse_errno(file->path, "read", errno)
               : SNELL_OK;
}

static snell_status read_descriptor(int descriptor, snl_file *file) {
    struct stat status;
    if (fstat(descriptor, &status) != 0) {
        return refuse_errno(file->path, "read", errno);
    }
    if (!S_ISREG(status.st_mode)) {
        return refuse_irregular(file->path, &status);
    }
    size_t size = (size_t)status.st_size;
    if (size >= LEAST_MAPPED) {
        return map_descriptor(descriptor, size, file);
    }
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
    struct stat before; /* even opening a device can set it going */
    if (stat(path, &before) == 0 && !S_ISREG(before.st_mode)) {
        return refuse_irregular(path, &before);
    }
    /* Without O_NONBLOCK, opening a named pipe that has just taken its place would wait. */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0) {
        return refuse_errno(path, "read", errno);
    }
    snell_status status = read_descriptor(descriptor, file);
    (void)close(descriptor);
    if (status != SNELL_OK) {
        snl_close_file(file);
    }
    return status;
}

void snl_close_file(snl_file *file) {
    if (file->mapped) {
        (void)munmap(file->bytes, file->size + 1);
    } else {
        free(file->bytes);
    }
    *file = (snl_file){.path = file->path};
}

snell_status snl_zero_byte(const snl_file *file, size_t offset) {
    const size_t lead = offset % GRANULE;
    if (file->mapped &&
        mprotect(file->bytes + offset - lead, lead + 1, PROT_READ | PROT_WRITE) != 0) {
        return refuse_errno(file->path, "read", errno);
    }
    file->bytes[offset] = 0;
    return SNELL_OK;
}

void snl_release_bytes(const snl_file *file, const char *begin, const char *end) {
    const size_t first = (size_t)(begin - file->bytes) / GRANULE * GRANULE;
    const size_t last = (size_t)(end - file->bytes) / GRANULE * GRANULE;
    if (file->mapped && first < last) {
        (void)madvise(file->bytes + first, last - first, MADV_DONTNEED);
    }
}

void snl_expect_filling(void *memory, size_t size) {
#ifdef MADV_HUGEPAGE
    const size_t huge_page = 1 << 21;
    const size_t lead = (0 - (uintptr_t)memory) % huge_page;
    if (size >= lead + huge_page) {
        (void)madvise((char *)memory + lead, (size - lead) / huge_page * huge_page, MADV_HUGEPAGE);
    }
#else
    (void)memory, (void)size;
#endif
}

snell_status snl_check_is_local(const char *name, size_t length) {
    size_t scheme = 0;
    while (scheme < length && name[scheme] != ':' && name[scheme] != '/') {
        scheme++;
    }
    /* One letter before the colon is a drive. */
    const bool has_scheme =
        scheme > 1 && scheme + 1 < length && name[scheme] == ':' && name[scheme + 1] == '/';
    const bool has_host = length > 2 && name[0] == name[1] && (name[0] == '/' || name[0] == '\\');
    if (has_scheme || has_host) {
        return SNL_REFUSE(SNELL_IO_FAILED,
                          "%.*s: cannot read it: it is an address, and not a file's path",
                          (int)(length < 200 ? length : 200), name);
    }
    return SNELL_OK;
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
