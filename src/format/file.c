#define _XOPEN_SOURCE 700 /* NOLINT: the C library's own switches, for POSIX and for madvise */
#define _DEFAULT_SOURCE   /* NOLINT */
#define _DARWIN_C_SOURCE  /* NOLINT */
#include "format/file.h"

#include "format/text.h"
#include "world/world.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

snell_status snl_refuse_errno(const char *path, const char *verb, int error) {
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

snell_status snl_read_file(const char *path, snl_file *file) {
    *file = (snl_file){.path = path};
    struct stat before; /* even opening a device can set it going */
    if (stat(path, &before) == 0 && !S_ISREG(before.st_mode)) {
        return refuse_irregular(path, &before);
    }
    /* Without O_NONBLOCK, opening a named pipe that has just taken its place would wait. */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0) {
        return snl_refuse_errno(path, "read", errno);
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
