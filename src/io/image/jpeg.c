#include "io/image/encoders.h"

#include "io/plugin.h"
#include "world/picture.h"

#include <stdlib.h>

#ifdef SNELL_HAS_STB

/* stb comes as headers only. Its functions are private to this file, so that a program's own copy
 * of stb cannot change what Snell writes. */
#ifndef __clang_analyzer__ /* which would report on stb's own code */
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STB_IMAGE_WRITE_STATIC
#endif
#pragma GCC diagnostic ignored "-Wunused-function"
#include <stb_image_write.h>

/* Above 90, stb keeps colour at full resolution. */
enum { QUALITY = 92 };

typedef struct sink {
    snl_bytes *bytes;
    snell_status status;
} sink;

static void store_bytes(void *context, void *bytes, int size) {
    sink *into = context;
    into->status =
        into->status == SNELL_OK ? SNL_EXTEND(*into->bytes, bytes, (size_t)size) : into->status;
}

snell_status snl_check_jpeg(void) {
    return SNELL_OK;
}

snell_status snl_encode_jpeg(const snell_picture *picture, snl_bytes *bytes) {
    if (picture->width > UINT16_MAX || picture->height > UINT16_MAX) {
        return SNL_REFUSE(SNELL_OVER_LIMIT, "a JPEG may have %d pixels a side", UINT16_MAX);
    }
    const size_t row_size = (size_t)3 * picture->width;
    uint8_t *packed = malloc(row_size * picture->height);
    if (!packed) {
        return SNL_REFUSE_MEMORY();
    }
    snl_srgb_encoder srgb;
    snl_prepare_srgb_encoder(&srgb, picture->exposure, picture->tone);
    for (size_t row = 0; row < picture->height; row++) {
        uint8_t *target = packed + row * row_size;
        memmove(target, snl_srgb_row(picture, &srgb, row, target), row_size);
    }
    sink into = {bytes, SNELL_OK};
    /* It refuses only a picture without pixels. */
    (void)stbi_write_jpg_to_func(store_bytes, &into, (int)picture->width, (int)picture->height, 3,
                                 packed, QUALITY);
    free(packed);
    return into.status;
}

#else

snell_status snl_check_jpeg(void) {
    return refuse_missing_library("stb");
}

snell_status snl_encode_jpeg(const snell_picture *picture, snl_bytes *bytes) {
    (void)picture, (void)bytes;
    return snl_check_jpeg();
}

#endif
