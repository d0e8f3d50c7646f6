/* The caller's buffer of pixels. */
#ifndef SNELL_WORLD_PICTURE_H
#define SNELL_WORLD_PICTURE_H

#include "world/failure.h"

snell_status snl_check_size(uint32_t width, uint32_t height);
snell_status snl_check_picture(const snell_picture *picture);

static inline size_t picture_pixel_size(const snell_picture *picture) {
    return picture->format == SNELL_RGB_FLOAT ? 3 * sizeof(float) : 3;
}

static inline size_t picture_stride(const snell_picture *picture) {
    return picture->row_stride ? picture->row_stride : picture->width * picture_pixel_size(picture);
}

static inline void *picture_pixel(const snell_picture *picture, size_t column, size_t row) {
    return (char *)picture->pixels + row * picture_stride(picture) +
           column * picture_pixel_size(picture);
}

#endif
