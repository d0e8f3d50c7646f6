/* stb comes as headers only, and is compiled here. Its functions and settings are private to this
 * file, so that a program's own copy of stb cannot change how Snell reads a picture. */
#include "io/image/stb.h"

#include "io/bytes.h"
#include "io/image/decoders.h"
#include "io/plugin.h"

#include <limits.h>

#ifdef SNELL_HAS_STB

/* stb often reports a lack of memory as damage, so its allocations are watched. */
static _Thread_local bool lacks_memory;

static void *watch_allocation(void *memory) {
    lacks_memory = lacks_memory || !memory;
    return memory;
}

#ifndef __clang_analyzer__ /* which would report on stb's own code */
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STB_IMAGE_STATIC
#define STB_IMAGE_WRITE_STATIC
#endif
#define STBI_NO_STDIO
#define STBI_NO_PIC
#define STBI_NO_PNM
#define STBI_ASSERT(condition) ((void)0) /* some of them fail on damaged files */
/* Zeroed, since stb leaves unwritten the parts of a picture that a damaged file has no data for. */
#define STBI_MALLOC(size) watch_allocation(calloc(1, size))
#define STBI_REALLOC(memory, size) watch_allocation(realloc(memory, size))
#define STBI_FREE free

#pragma GCC diagnostic ignored "-Wunused-function"
#include <stb_image.h>
#include <stb_image_write.h>

void snl_stb_write_jpeg(const uint8_t *pixels, uint32_t width, uint32_t height, int quality,
                        void (*store)(void *context, void *bytes, int size), void *context) {
    /* It refuses only a picture without pixels. */
    (void)stbi_write_jpg_to_func(store, context, (int)width, (int)height, 3, pixels, quality);
}

typedef struct source {
    const char *bytes;
    size_t size, at;
    bool is_radiance, overrun;
} source;

/* stb takes what is missing from a file for zeros, so this notes that it asked for more. */
static int take_bytes(void *context, char *bytes, int wanted) {
    source *from = context;
    const size_t left = from->size - from->at;
    const size_t count = (size_t)wanted < left ? (size_t)wanted : left;
    memcpy(bytes, from->bytes + from->at, count);
    from->at += count;
    from->overrun = from->overrun || (wanted && !count);
    if (from->overrun && from->is_radiance && wanted) {
        bytes[0] = -1; /* a long run, since on runs of no length stb would go on for ever */
        return 1;
    }
    return (int)count;
}

static void skip_bytes(void *context, int count) {
    source *from = context;
    from->at = (size_t)lesser(greater((double)from->at + count, 0), (double)from->size);
}

static int is_at_end(void *context) {
    return ((source *)context)->at == ((source *)context)->size;
}

/* stb 2.27 takes every PSD for 8 bits when it is asked, and unpacks a compressed 16-bit one as if
 * it were. After the header come three sections, each with its length, and then the compression. */
static snell_status find_psd_depth(const snl_file *file, snl_bit_depth *depth) {
    enum { DEPTH_AT = 22, HEADER_SIZE = 26 };
    const char *bytes = file->bytes;
    *depth = load_16(bytes + DEPTH_AT, true) == 16 ? SNL_16_BITS : SNL_8_BITS;
    size_t at = HEADER_SIZE;
    for (int section = 0; section < 3 && at + 4 <= file->size; section++) {
        at += (size_t)4 + load_32(bytes + at, true);
    }
    return *depth == SNL_16_BITS && at + 2 <= file->size && load_16(bytes + at, true)
               ? SNL_REFUSE(SNELL_UNSUPPORTED,
                            "it is a compressed 16-bit PSD, which stb cannot read; save it as PNG")
               : SNELL_OK;
}

static snell_status find_depth(const snl_file *file, snl_bit_depth *depth) {
    if (file->size > 26 && memcmp(file->bytes, "8BPS", 4) == 0) {
        return find_psd_depth(file, depth);
    }
    const stbi_uc *bytes = (const stbi_uc *)file->bytes;
    *depth = stbi_is_hdr_from_memory(bytes, (int)file->size)      ? SNL_FLOATS
             : stbi_is_16_bit_from_memory(bytes, (int)file->size) ? SNL_16_BITS
                                                                  : SNL_8_BITS;
    return SNELL_OK;
}

static void *load_pixels(source *from, snl_bit_depth depth, int *width, int *height) {
    static const stbi_io_callbacks callbacks = {take_bytes, skip_bytes, is_at_end};
    int channels = 0;
    switch (depth) {
    case SNL_FLOATS:
        return stbi_loadf_from_callbacks(&callbacks, from, width, height, &channels, 4);
    case SNL_16_BITS:
        return stbi_load_16_from_callbacks(&callbacks, from, width, height, &channels, 4);
    default:
        return stbi_load_from_callbacks(&callbacks, from, width, height, &channels, 4);
    }
}

static bool find_size(const snl_file *file, size_t loaded, int *width, int *height) {
    const int size = (int)(file->size < loaded ? file->size : loaded);
    return stbi_info_from_memory((const stbi_uc *)file->bytes, size, width, height, NULL);
}

static snell_status load_and_check(const snl_file *file, int *width, int *height) {
    const bool is_jpeg = file->size && file->bytes[0] == '\xff';
    if (!is_jpeg && find_size(file, SNL_FILE_HEAD, width, height)) {
        SNL_REQUIRE(check_image_size(*width, llabs(*height), file->size));
    }
    if (file->size > INT_MAX) {
        return SNL_REFUSE(SNELL_OVER_LIMIT, "a picture other than EXR or PNM must be under 2 GiB");
    }
    snl_load_bytes(file, file->bytes, file->size);
    SNL_REQUIRE(is_jpeg ? snl_check_jpeg_markers(file) : SNELL_OK);
    if (find_size(file, file->size, width, height)) {
        return check_image_size(*width, llabs(*height), file->size);
    }
    return lacks_memory ? SNL_REFUSE_MEMORY()
                        : SNL_REFUSE(SNELL_BAD_FILE, "its header is not that of a PNG, JPEG, HDR, "
                                                     "EXR, TGA, BMP, GIF, PSD or PNM picture");
}

snell_status snl_decode_with_stb(const snl_file *file, snl_decoded_image *image) {
    int width = 0;
    int height = 0;
    lacks_memory = false;
    SNL_REQUIRE(load_and_check(file, &width, &height));
    SNL_REQUIRE(find_depth(file, &image->depth));
    source from = {
        .bytes = file->bytes, .size = file->size, .is_radiance = image->depth == SNL_FLOATS};
    void *pixels = load_pixels(&from, image->depth, &width, &height);
    image->base = (snl_level){pixels, (uint32_t)width, (uint32_t)height};
    if (!pixels && lacks_memory) {
        return refuse_image_memory(width, llabs(height));
    }
    if (!pixels || from.overrun) {
        return SNL_REFUSE(SNELL_BAD_FILE, "byte %zu: the picture is damaged: %s", from.at,
                          from.overrun ? "it is cut short" : stbi_failure_reason());
    }
    return SNELL_OK;
}

#else

snell_status snl_decode_with_stb(const snl_file *file, snl_decoded_image *image) {
    (void)file, (void)image;
    return refuse_missing_library("stb");
}

#endif
