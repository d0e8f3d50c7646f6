#define _GNU_SOURCE      /* NOLINT: the C library's own switches, for O_PATH and madvise */
#define _DARWIN_C_SOURCE /* NOLINT */
#include "format/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Opens a folder that may be passed through but not listed. glibc has only Linux's name for it. */
#ifndef O_SEARCH
#define O_SEARCH O_PATH
#endif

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
        return snl_refuse_errno(file->path, "read", errno);
    }
    *file = (snl_file){file->path, zeros, size, true};
    return mmap(zeros, size, PROT_READ, MAP_PRIVATE | MAP_FIXED, descriptor, 0) == MAP_FAILED
               ? snl_refuse_errno(file->path, "read", errno)
               : SNELL_OK;
}

static snell_status read_descriptor(int descriptor, snl_file *file) {
    struct stat status;
    if (fstat(descriptor, &status) != 0) {
        return snl_refuse_errno(file->path, "read", errno);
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
            return snl_refuse_errno(file->path, "read", errno);
        }
        file->size += count > 0 ? (size_t)count : 0;
    }
    file->bytes[file->size] = 0;
    return SNELL_OK;
}

static snell_status read_in_folder(int folder, const char *name, int flags, snl_file *file) {
    struct stat before; /* even opening a device can set it going */
    if (fstatat(folder, name, &before, 0) == 0 && !S_ISREG(before.st_mode)) {
        return refuse_irregular(file->path, &before);
    }
    /* Without O_NONBLOCK, opening a named pipe that has just taken its place would wait. */
    int descriptor = openat(folder, name, flags | O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0) {
        return snl_refuse_errno(file->path, "read", errno);
    }
    snell_status status = read_descriptor(descriptor, file);
    (void)close(descriptor);
    if (status != SNELL_OK) {
        snl_close_file(file);
    }
    return status;
}

snell_status snl_read_file(const char *path, snl_file *file) {
    *file = (snl_file){.path = path};
    return read_in_folder(AT_FDCWD, path, 0, file);
}

snell_status snl_read_real_file(const char *path, const char *real, snl_file *file) {
    *file = (snl_file){.path = path};
    int folder = AT_FDCWD;
    const char *name = real;
    for (const char *slash = NULL; (slash = strchr(name, '/')); name = slash + 1) {
        char part[PATH_MAX];
        (void)snprintf(part, sizeof part, "%.*s", slash == real ? 1 : (int)(slash - name), name);
        const int inner = openat(folder, part, O_SEARCH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        const int error = inner < 0 ? errno : 0;
        if (folder != AT_FDCWD) {
            (void)close(folder);
        }
        if (inner < 0) {
            return snl_refuse_errno(path, "read", error);
        }
        folder = inner;
    }
    const snell_status status = read_in_folder(folder, name, O_NOFOLLOW, file);
    (void)close(folder);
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
        return snl_refuse_errno(file->path, "read", errno);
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
