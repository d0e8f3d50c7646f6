/* Binary PGM and PPM. stb reads these too, but ignores the value of white, and version 2.27 swaps
 * the bytes of 16-bit samples and overruns its buffer. */
#include "io/bytes.h"
#include "io/image/decoders.h"

#include <stdlib.h>

static bool is_space(char letter) {
    return letter == ' ' || (letter >= '\t' && letter <= '\r');
}

/* A number of the header, after any blanks and comments. 0 if there is none. */
static int64_t take_field(const char **at, const char *end) {
    bool in_comment = false;
    for (; *at < end && (in_comment || is_space(**at) || **at == '#'); ++*at) {
        in_comment = (in_comment || **at == '#') && **at != '\n' && **at != '\r';
    }
    int64_t value = 0;
    for (; *at < end && **at >= '0' && **at <= '9' && value <= UINT32_MAX; ++*at) {
        value = 10 * value + (**at - '0');
    }
    return value;
}

static void spread_samples(const char *samples, size_t channels, uint32_t white,
                           const snl_decoded_image *image) {
    for (size_t i = 0; i < (size_t)4 * image->base.width * image->base.height; i++) {
        const size_t place = i / 4 * channels + (channels == 1 ? 0 : i % 4);
        const uint32_t sample = i % 4 == ALPHA      ? white
                                : white > UINT8_MAX ? load_16(samples + 2 * place, true)
                                                    : (uint8_t)samples[place];
        if (image->depth == SNL_8_BITS) {
            ((uint8_t *)image->base.pixels)[i] = (uint8_t)sample;
        } else {
            ((uint16_t *)image->base.pixels)[i] =
                sample < white ? (uint16_t)((sample * UINT16_MAX + white / 2) / white) : UINT16_MAX;
        }
    }
}

snell_status snl_decode_pnm(const snl_file *file, snl_decoded_image *image) {
    const char *begin = file->bytes;
    const char *end = begin + file->size;
    const char *at = begin + strlen("P5");
    const size_t channels = begin[1] == '5' ? 1 : 3;
    const int64_t width = take_field(&at, end);
    const int64_t height = take_field(&at, end);
    const int64_t white = take_field(&at, end);
    if (white < 1 || white > UINT16_MAX || at == end || !is_space(*at)) {
        return SNL_REFUSE(SNELL_BAD_FILE,
                          "byte %td: the picture is damaged: a PNM header needs a width, a height "
                          "and a greatest value from 1 to 65535",
                          at - begin);
    }
    at++;
    SNL_REQUIRE(check_image_size(width, height, file->size));
    const size_t size = (size_t)(width * height) * channels * (white > UINT8_MAX ? 2 : 1);
    if (size > (size_t)(end - at)) {
        return SNL_REFUSE(SNELL_BAD_FILE, "byte %zu: the picture is damaged: it is cut short",
                          file->size);
    }
    image->depth = white == UINT8_MAX ? SNL_8_BITS : SNL_16_BITS;
    image->base = (snl_level){malloc((size_t)(width * height) * pixel_size_at(image->depth)),
                              (uint32_t)width, (uint32_t)height};
    if (!image->base.pixels) {
        return refuse_image_memory(width, height);
    }
    snl_load_bytes(file, at, size);
    spread_samples(at, channels, (uint32_t)white, image);
    return SNELL_OK;
}
