#include "world/picture.h"

#include <math.h>

snell_status snl_check_size(uint32_t width, uint32_t height) {
    if (width > SNELL_MAX_PICTURE_SIDE || height > SNELL_MAX_PICTURE_SIDE ||
        (uint64_t)width * height > SNELL_MAX_PICTURE_PIXELS) {
        return SNL_REFUSE(SNELL_OVER_LIMIT, "a picture may have %d pixels a side and %d in all",
                          SNELL_MAX_PICTURE_SIDE, SNELL_MAX_PICTURE_PIXELS);
    }
    return width && height ? SNELL_OK
                           : SNL_REFUSE(SNELL_BAD_ARGUMENT, "a picture of %u x %u has no pixels",
                                        width, height);
}

snell_status snl_check_picture(const snell_picture *picture) {
    SNL_REQUIRE(
        snl_check_extensions("snell_picture", 0, picture->reserved, sizeof picture->reserved));
    if ((unsigned)picture->format > SNELL_RGB_SRGB8) {
        return SNL_REFUSE(SNELL_UNSUPPORTED, "the picture's pixel format is unknown");
    }
    SNL_REQUIRE(snl_check_size(picture->width, picture->height));
    if (!picture->pixels) {
        return SNL_REFUSE(SNELL_BAD_ARGUMENT, "the picture has no pixels");
    }
    size_t pixel_size = picture_pixel_size(picture);
    if (picture->row_stride && (picture->row_stride < picture->width * pixel_size ||
                                picture->row_stride % (pixel_size / 3))) {
        return SNL_REFUSE(SNELL_BAD_ARGUMENT, "the picture's row_stride does not fit its rows");
    }
    if (!(fabsf(picture->exposure) <= 100)) {
        return SNL_REFUSE(SNELL_BAD_ARGUMENT, "exposure must be from -100 to 100 stops");
    }
    return SNELL_OK;
}
