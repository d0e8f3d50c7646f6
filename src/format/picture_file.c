/* From a path to the writer for it; and PFM, which is little more than the floats themselves. */
#include "base/float_mode.h"
#include "format/bytes.h"
#include "format/file.h"
#include "format/png.h"
#include "world/world.h"

#include <stdio.h>
#include <stdlib.h>

/* The scale's sign gives the byte order, and rows run from the bottom up. */
static snell_status write_pfm(const char *path, const snell_picture *picture) {
    if (picture->format != SNELL_RGB_FLOAT) {
        return SNL_REFUSE(SNELL_BAD_ARGUMENT, "%s: PFM needs a picture of floats", path);
    }
    snl_piece *pieces = calloc((size_t)picture->height + 1, sizeof *pieces);
    if (!pieces) {
        return SNL_REFUSE_MEMORY();
    }
    char header[64];
    int length = snprintf(header, sizeof header, "PF\n%u %u\n%s\n", picture->width, picture->height,
                          host_is_big_endian() ? "1.0" : "-1.0");
    pieces[0] = (snl_piece){header, (size_t)length};
    for (size_t row = 0; row < picture->height; row++) {
        pieces[picture->height - row] = (snl_piece){picture_pixel(picture, 0, row),
                                                    picture->width * picture_pixel_size(picture)};
    }
    snell_status status = snl_write_pieces(path, pieces, (size_t)picture->height + 1);
    free(pieces);
    return status;
}

snell_status snell_picture_file_format(const char *path, snell_pixel_format *format) {
    if (!path || !format) {
        return SNL_REFUSE_NULL();
    }
    bool png = snl_has_extension(path, ".png");
    if (!png && !snl_has_extension(path, ".pfm")) {
        return SNL_REFUSE(SNELL_UNSUPPORTED, "%s: this version writes only .png and .pfm", path);
    }
    *format = png ? SNELL_RGB_SRGB8 : SNELL_RGB_FLOAT;
    return SNELL_OK;
}

snell_status snell_write_picture(const char *path, const snell_picture *picture,
                                 const snell_write_options *options) {
    static const snell_write_options defaults;
    options = options ? options : &defaults;
    if (!path || !picture) {
        return SNL_REFUSE_NULL();
    }
    snell_pixel_format stored = SNELL_RGB_FLOAT;
    SNL_REQUIRE(snell_picture_file_format(path, &stored));
    SNL_REQUIRE(SNL_CHECK_EXTENSIONS("snell_write_options", options, 0));
    SNL_REQUIRE(snl_check_picture(picture));
    snl_float_mode mode = snl_enter_standard_floats();
    snell_status status = stored == SNELL_RGB_FLOAT ? write_pfm(path, picture)
                                                    : snl_write_png(path, picture, options);
    snl_leave_standard_floats(mode);
    return status;
}
