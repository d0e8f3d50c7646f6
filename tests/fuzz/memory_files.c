#include "fuzz/memory_files.h"

#include "io/file.h"

#include <limits.h>

#define TEXT(text)                                                                                 \
    { text, sizeof(text) - 1 }

static struct {
    const char *extension;
    snl_piece content;
} files[] = {{NULL, {0}},
             {NULL, {0}},
             {".png", TEXT("P6 3 2 255\n\x10\x20\xf0~~~   abcABC\xff\x01\x80")},
             {".hdr", TEXT("P5 2 1 1000\n\x01\x80\x03\x20")}};

/* The linker's --wrap sends the library's calls to these. */
snell_status read_from_memory(const char *path, const char *real,
                              snl_file *file) __asm__("__wrap_snl_open_file");
snell_status read_from_memory(const char *path, const char *real, snl_file *file) {
    (void)real;
    *file = (snl_file){.path = path};
    for (size_t i = 0; i < COUNT(files); i++) {
        if (files[i].extension && snl_has_extension(path, files[i].extension)) {
            file->size = files[i].content.size;
            file->bytes = calloc(file->size + 1, 1);
            EXPECT(file->bytes, "no memory");
            memcpy(file->bytes, files[i].content.bytes, file->size);
            return SNELL_OK;
        }
    }
    return SNL_REFUSE(SNELL_IO_FAILED, "%s: there is no such file", path);
}

/* Every path exists, and none is a link. */
char *resolve_in_memory(const char *path, char *real) __asm__("__wrap_realpath");
char *resolve_in_memory(const char *path, char *real) {
    real = real ? real : malloc(PATH_MAX);
    EXPECT(real, "no memory");
    (void)snprintf(real, PATH_MAX, "/%s", strcmp(path, ".") == 0 ? "" : path);
    return real;
}

FILE *open_in_memory(const char *path, const char *mode) __asm__("__wrap_fopen");
FILE *open_on_disk(const char *path, const char *mode) __asm__("__real_fopen");
FILE *open_in_memory(const char *path, const char *mode) {
    const bool offered = files[0].extension && strncmp(path, "offered.", 8) == 0;
    return offered ? fmemopen((void *)files[0].content.bytes, files[0].content.size, mode)
                   : open_on_disk(path, mode);
}

void offer_file(int slot, const char *extension, const void *bytes, size_t size) {
    files[slot].extension = extension;
    files[slot].content = (snl_piece){bytes, size};
}
