/* From the bytes of a picture file to its pixels. The messages do not name the file. */
#ifndef SNELL_IO_IMAGE_DECODERS_H
#define SNELL_IO_IMAGE_DECODERS_H

#include "io/file.h"
#include "world/image.h"
#include "world/picture.h"

#include <stdlib.h>

typedef struct snl_decoded_image {
    snl_level base;
    snl_bit_depth depth;
} snl_decoded_image;

/* Fills an image that is all zero. It loads as much of the file as it needs, so that a picture past
 * the limits is refused by its header. The caller frees the pixels, even after a failure. */
typedef snell_status snl_image_decoder(const snl_file *file, snl_decoded_image *image);

snl_image_decoder snl_decode_pnm, snl_decode_exr, snl_decode_with_stb;

/* Refuses a JPEG on which stb would crash or stall. The file must be loaded. */
snell_status snl_check_jpeg_markers(const snl_file *file);

/* Refuses a size over the limits, or one that no file of so few bytes can hold. */
static inline snell_status check_image_size(int64_t width, int64_t height, size_t bytes) {
    /* Deflate shrinks by at most 1032 times, and a byte holds at most eight pixels. */
    enum { MOST_PIXELS_A_BYTE = 8 * 1032 };
    if (width < 1 || height < 1 || width > UINT32_MAX || height > UINT32_MAX ||
        (uint64_t)width * (uint64_t)height / MOST_PIXELS_A_BYTE > bytes) {
        return SNL_REFUSE(SNELL_BAD_FILE, "%zu bytes cannot hold its %lld x %lld pixels", bytes,
                          (long long)width, (long long)height);
    }
    return snl_check_size((uint32_t)width, (uint32_t)height);
}

static inline snell_status refuse_image_memory(int64_t width, int64_t height) {
    return SNL_REFUSE(SNELL_OUT_OF_MEMORY, "its %lld x %lld pixels do not fit in memory",
                      (long long)width, (long long)height);
}

/* Checks the size, and gives the image pixels that are all zero. */
static inline snell_status allocate_image(const snl_file *file, int64_t width, int64_t height,
                                          snl_bit_depth depth, snl_decoded_image *image) {
    SNL_REQUIRE(check_image_size(width, height, file->size));
    void *pixels = calloc((size_t)(width * height), pixel_size_at(depth));
    *image = (snl_decoded_image){{pixels, (uint32_t)width, (uint32_t)height}, depth};
    return pixels ? SNELL_OK : refuse_image_memory(width, height);
}

#endif
