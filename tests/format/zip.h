/* Writes ZIP archives for the tests of 3MF, with zlib and not with the library that reads them. */
#ifndef SNELL_TESTS_FORMAT_ZIP_H
#define SNELL_TESTS_FORMAT_ZIP_H

#include "io/bytes.h"
#include "io/file.h"

#include <stdlib.h>
#include <zlib.h>

/* All zero is an empty one. */
typedef struct zip_writer {
    snl_bytes bytes, directory;
    uint32_t count;
} zip_writer;

static inline void zip_put(snl_bytes *list, const void *bytes, size_t size) {
    if (SNL_EXTEND(*list, bytes, size) != SNELL_OK) {
        abort();
    }
}

static inline void zip_put_number(snl_bytes *list, size_t number, size_t size) {
    char bytes[4];
    store_32(bytes, (uint32_t)number, false);
    zip_put(list, bytes, size);
}

static inline void zip_add(zip_writer *zip, const char *name, const void *bytes, size_t size) {
    enum { ZLIB_HEADER = 2, ZLIB_CHECKSUM = 4, DEFLATED = 8, VERSION = 20 };
    uLongf packed_size = compressBound(size);
    Bytef *packed = malloc(packed_size);
    if (!packed || compress(packed, &packed_size, bytes, size) != Z_OK) {
        abort();
    }
    packed_size -= ZLIB_HEADER + ZLIB_CHECKSUM;
    const size_t offset = zip->bytes.count;
    zip_put(&zip->bytes, "PK\3\4", 4);
    zip_put(&zip->directory, "PK\1\2\0\0", 6);
    /* Both headers have these fields, as pairs of a value and its size. */
    const size_t fields[][2] = {
        {VERSION, 2},     {0, 2},    {DEFLATED, 2},     {0, 4}, {crc32(0, bytes, (uInt)size), 4},
        {packed_size, 4}, {size, 4}, {strlen(name), 2}, {0, 2}};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
        zip_put_number(&zip->bytes, fields[i][0], fields[i][1]);
        zip_put_number(&zip->directory, fields[i][0], fields[i][1]);
    }
    zip_put(&zip->directory, (char[10]){0}, 10);
    zip_put_number(&zip->directory, offset, 4);
    zip_put(&zip->directory, name, strlen(name));
    zip_put(&zip->bytes, name, strlen(name));
    zip_put(&zip->bytes, packed + ZLIB_HEADER, packed_size);
    zip->count++;
    free(packed);
}

/* The caller frees the items. */
static inline snl_bytes zip_finish(zip_writer *zip) {
    const size_t offset = zip->bytes.count;
    zip_put(&zip->bytes, zip->directory.items, zip->directory.count);
    zip_put(&zip->bytes, "PK\5\6\0\0\0\0", 8);
    zip_put_number(&zip->bytes, zip->count * 0x10001U, 4);
    zip_put_number(&zip->bytes, zip->directory.count, 4);
    zip_put_number(&zip->bytes, offset, 4);
    zip_put_number(&zip->bytes, 0, 2);
    free(zip->directory.items);
    return zip->bytes;
}

#endif
