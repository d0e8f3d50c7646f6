#include "world/picture.h"

#include <math.h>

snell_status snl_check_picture(const snell_picture *picture) {
    SNL_REQUIRE(
        snl_check_extensions("snell_picture", 0, picture->reserved, sizeof picture->reserved));
    if ((unsigned)picture->format > SNELL_RGB_SRGB8) {
        return SNL_REFUSE(SNELL_UNSUPPORTED, "the picture's pixel format is unknown");
    }
    if (picture->width > SNELL_MAX_PICTURE_SIDE || picture->height > SNELL_MAX_PICTURE_SIDE ||
        (uint64_t)picture->width * picture->height > SNELL_MAX_PICTURE_PIXELS) {
        return SNL_REFUSE(SNELL_OVER_LIMIT, "a picture may have %d pixels a side and %d in all",
                          SNELL_MAX_PICTURE_SIDE, SNELL_MAX_PICTURE_PIXELS);
    }
    if (!picture->pixels || !picture->width || !picture->height) {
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
