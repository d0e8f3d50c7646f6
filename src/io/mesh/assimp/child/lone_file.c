/* Assimp gets the one file from memory, and so opens nothing that a model names. */
#include "io/mesh/assimp/child/child.h"

#include <stdlib.h>

typedef struct stream {
    struct aiFile callbacks;
    const lone_file *file;
    size_t at;
} stream;

static size_t read_stream(struct aiFile *handle, char *bytes, size_t size, size_t count) {
    stream *from = (stream *)handle;
    const size_t left = size ? (from->file->size - from->at) / size : 0;
    count = count < left ? count : left;
    if (count) {
        memcpy(bytes, from->file->bytes + from->at, size * count);
    }
    from->at += size * count;
    return count;
}

static size_t tell_stream(struct aiFile *handle) {
    return ((stream *)handle)->at;
}

static size_t measure_stream(struct aiFile *handle) {
    return ((stream *)handle)->file->size;
}

static enum aiReturn seek_stream(struct aiFile *handle, size_t offset, enum aiOrigin origin) {
    stream *from = (stream *)handle;
    offset += origin == aiOrigin_CUR ? from->at : origin == aiOrigin_END ? from->file->size : 0;
    from->at = offset <= from->file->size ? offset : from->at;
    return from->at == offset ? aiReturn_SUCCESS : aiReturn_FAILURE;
}

static struct aiFile *open_stream(struct aiFileIO *system, const char *path, const char *mode) {
    const lone_file *file = (const lone_file *)system->UserData;
    stream *opened =
        strcmp(path, file->name) == 0 && mode[0] == 'r' ? malloc(sizeof *opened) : NULL;
    if (opened) {
        *opened = (stream){{.ReadProc = read_stream,
                            .TellProc = tell_stream,
                            .FileSizeProc = measure_stream,
                            .SeekProc = seek_stream},
                           file,
                           0};
    }
    return (struct aiFile *)opened;
}

static void close_stream(struct aiFileIO *system, struct aiFile *handle) {
    (void)system;
    free(handle);
}

struct aiFileIO offer_lone_file(const lone_file *file) {
    return (struct aiFileIO){open_stream, close_stream, (char *)file};
}
