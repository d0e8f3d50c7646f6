/* OpenEXR's RGBA interface reads every compression, and its core writes any channels. */
#include "format/exr.h"

#include "format/image_file.h"
#include "format/plugin.h"

#include <stdlib.h>

#ifdef SNELL_OPENEXR_FILE

#include <ImfCRgbaFile.h>
#include <openexr.h>

#define READING_FUNCTIONS(each)                                                                    \
    each(ImfOpenInputFile) each(ImfCloseInputFile) each(ImfInputHeader) each(ImfHeaderDataWindow)  \
        each(ImfInputSetFrameBuffer) each(ImfInputReadPixels) each(ImfHalfToFloatArray)            \
            each(ImfErrorMessage)

#define WRITING_FUNCTIONS(each)                                                                    \
    each(exr_start_write) each(exr_add_part) each(exr_initialize_required_attr_simple)             \
        each(exr_add_channel) each(exr_write_header) each(exr_write_scanline_chunk_info)           \
            each(exr_encoding_initialize) each(exr_encoding_choose_default_routines)               \
                each(exr_encoding_run) each(exr_encoding_destroy) each(exr_finish)                 \
                    each(exr_get_default_error_message)

#define LARGEST_HALF 65504

static snell_status refuse_damage(void *exr) {
    return SNL_REFUSE(SNELL_BAD_FILE, "%s", SNL_FROM(exr, ImfErrorMessage)());
}

/* The halves are read into the second half of the floats' memory, and widened row by row. */
static snell_status read_pixels(void *exr, ImfInputFile *input, size_t size, snl_level *image) {
    int window[4];
    SNL_FROM(exr, ImfHeaderDataWindow)
    (SNL_FROM(exr, ImfInputHeader)(input), window, window + 1, window + 2, window + 3);
    const int64_t width = (int64_t)window[2] - window[0] + 1;
    const int64_t height = (int64_t)window[3] - window[1] + 1;
    SNL_REQUIRE(snl_check_image_size(width, height, size));
    const size_t count = (size_t)(width * height);
    *image = (snl_level){malloc((count + (size_t)width) * sizeof(quad)), (uint32_t)width,
                         (uint32_t)height};
    if (!image->pixels) {
        return SNL_REFUSE_MEMORY();
    }
    ImfRgba *halves = (ImfRgba *)image->pixels + count + 2 * width;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the library wants the address of pixel 0, 0 */
    ImfRgba *origin = (ImfRgba *)((uintptr_t)halves -
                                  (uintptr_t)(window[0] + window[1] * width) * sizeof *halves);
    if (!SNL_FROM(exr, ImfInputSetFrameBuffer)(input, origin, 1, (size_t)width) ||
        !SNL_FROM(exr, ImfInputReadPixels)(input, window[1], window[3])) {
        return refuse_damage(exr);
    }
    for (int64_t row = 0; row < height; row++) {
        float *floats = (float *)image->pixels + 4 * row * width;
        SNL_FROM(exr, ImfHalfToFloatArray)((int)(4 * width), &halves[row * width].r, floats);
        for (int64_t i = 0; i < 4 * width; i++) {
            floats[i] = floats[i] > LARGEST_HALF ? LARGEST_HALF : floats[i];
        }
    }
    return SNELL_OK;
}

snell_status snl_read_exr(snell_world *world, const snl_file *file, uint32_t *id) {
    static const char *const names[] = {READING_FUNCTIONS(SNL_PLUGIN_NAME) NULL};
    void *exr = NULL;
    SNL_REQUIRE(snl_open_plugin("OpenEXR", SNELL_OPENEXR_FILE, names, &exr));
    ImfInputFile *input = SNL_FROM(exr, ImfOpenInputFile)(file->path);
    if (!input) {
        return refuse_damage(exr);
    }
    snl_level image = {0};
    snell_status status = read_pixels(exr, input, file->size, &image);
    (void)SNL_FROM(exr, ImfCloseInputFile)(input);
    if (status != SNELL_OK) {
        free(image.pixels);
        return status;
    }
    return snl_add_image(world, image, true, id);
}

static snell_status open_core(void **core) {
    static const char *const names[] = {WRITING_FUNCTIONS(SNL_PLUGIN_NAME) NULL};
    return snl_open_plugin("OpenEXR", SNELL_OPENEXR_CORE_FILE, names, core);
}

snell_status snl_check_exr(void) {
    void *core = NULL;
    return open_core(&core);
}

static int64_t store_bytes(exr_const_context_t context, void *list, const void *source,
                           uint64_t size, uint64_t offset, exr_stream_error_func_ptr_t complain) {
    (void)context, (void)complain;
    snl_bytes *bytes = list;
    const size_t extra = offset + size > bytes->count ? offset + size - bytes->count : 0;
    if (SNL_RESERVE(*bytes, extra) != SNELL_OK) {
        return -1;
    }
    bytes->count += extra;
    memcpy(bytes->items + offset, source, size);
    return (int64_t)size;
}

static void keep_quiet(exr_const_context_t context, exr_result_t code, const char *message) {
    (void)context, (void)code, (void)message;
}

typedef struct writer {
    void *core;
    exr_context_t context;
    const snl_channel *channels;
    size_t count;
    uint32_t width;
    float *planes; /* a chunk's rows of each channel */
} writer;

enum { ZIP_ROWS = 16 };

static void gather_rows(const writer *exr, size_t first_row, exr_coding_channel_info_t *coded,
                        float *plane) {
    const snl_channel *channel = exr->channels;
    while (strcmp(channel->name, coded->channel_name) != 0) {
        channel++;
    }
    coded->encode_from_ptr = (const uint8_t *)plane;
    coded->user_pixel_stride = sizeof(float);
    coded->user_line_stride = (int32_t)(exr->width * sizeof(float));
    for (size_t row = first_row; row < first_row + (size_t)coded->height; row++) {
        for (size_t column = 0; column < exr->width; column++) {
            const void *number = (const char *)channel->first + row * channel->row_stride +
                                 column * channel->pixel_stride;
            *plane++ = channel->whole ? (float)*(const int32_t *)number : *(const float *)number;
        }
    }
}

static exr_result_t write_chunk(const writer *exr, uint32_t row) {
    exr_chunk_info_t chunk;
    exr_encode_pipeline_t pipeline = {0};
    exr_result_t result =
        SNL_FROM(exr->core, exr_write_scanline_chunk_info)(exr->context, 0, (int)row, &chunk);
    result = result
                 ? result
                 : SNL_FROM(exr->core, exr_encoding_initialize)(exr->context, 0, &chunk, &pipeline);
    if (result) {
        return result;
    }
    for (size_t i = 0; i < exr->count; i++) {
        gather_rows(exr, row, &pipeline.channels[i], exr->planes + i * ZIP_ROWS * exr->width);
    }
    result = SNL_FROM(exr->core, exr_encoding_choose_default_routines)(exr->context, 0, &pipeline);
    result = result ? result : SNL_FROM(exr->core, exr_encoding_run)(exr->context, 0, &pipeline);
    (void)SNL_FROM(exr->core, exr_encoding_destroy)(exr->context, &pipeline);
    return result;
}

static exr_result_t write_part(const writer *exr, uint32_t height) {
    int part = 0;
    exr_result_t result =
        SNL_FROM(exr->core, exr_add_part)(exr->context, NULL, EXR_STORAGE_SCANLINE, &part);
    result =
        result ? result
               : SNL_FROM(exr->core, exr_initialize_required_attr_simple)(
                     exr->context, part, (int32_t)exr->width, (int32_t)height, EXR_COMPRESSION_ZIP);
    for (size_t i = 0; !result && i < exr->count; i++) {
        result = SNL_FROM(exr->core, exr_add_channel)(exr->context, part, exr->channels[i].name,
                                                      EXR_PIXEL_FLOAT, EXR_PERCEPTUALLY_LOGARITHMIC,
                                                      1, 1);
    }
    result = result ? result : SNL_FROM(exr->core, exr_write_header)(exr->context);
    for (uint32_t row = 0; !result && row < height; row += ZIP_ROWS) {
        result = write_chunk(exr, row);
    }
    return result;
}

snell_status snl_encode_exr(const snl_channel *channels, size_t count, uint32_t width,
                            uint32_t height, snl_bytes *bytes) {
    writer exr = {.channels = channels, .count = count, .width = width};
    SNL_REQUIRE(open_core(&exr.core));
    exr.planes = malloc(count * ZIP_ROWS * width * sizeof(float));
    if (!exr.planes) {
        return SNL_REFUSE_MEMORY();
    }
    exr_context_initializer_t hooks = EXR_DEFAULT_CONTEXT_INITIALIZER;
    hooks.user_data = bytes;
    hooks.write_fn = store_bytes;
    hooks.error_handler_fn = keep_quiet;
    exr_result_t result = SNL_FROM(exr.core, exr_start_write)(&exr.context, "memory",
                                                              EXR_WRITE_FILE_DIRECTLY, &hooks);
    if (!result) {
        result = write_part(&exr, height);
        const exr_result_t finished = SNL_FROM(exr.core, exr_finish)(&exr.context);
        result = result ? result : finished;
    }
    free(exr.planes);
    if (result == EXR_ERR_OUT_OF_MEMORY || result == EXR_ERR_WRITE_IO) {
        return SNL_REFUSE_MEMORY();
    }
    return result ? SNL_REFUSE(SNELL_IO_FAILED, "OpenEXR failed: %s",
                               SNL_FROM(exr.core, exr_get_default_error_message)(result))
                  : SNELL_OK;
}

#else

snell_status snl_check_exr(void) {
    return refuse_missing_library("OpenEXR");
}

snell_status snl_read_exr(snell_world *world, const snl_file *file, uint32_t *id) {
    (void)world, (void)file;
    *id = 0;
    return snl_check_exr();
}

snell_status snl_encode_exr(const snl_channel *channels, size_t count, uint32_t width,
                            uint32_t height, snl_bytes *bytes) {
    (void)channels, (void)count, (void)width, (void)height, (void)bytes;
    return snl_check_exr();
}

#endif
