#include "format/image_file.h"

#include "base/float_mode.h"
#include "format/exr.h"
#include "format/model.h"
#include "format/plugin.h"
#include "world/picture.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>

#ifdef SNELL_HAS_STB
#include <stb_image.h>
#endif

/* Deflate shrinks by at most 1032 times, and a byte holds at most eight pixels. */
enum { MOST_PIXELS_A_BYTE = 8 * 1032 };

snell_status snl_check_image_size(int64_t width, int64_t height, size_t bytes) {
    if (width < 1 || height < 1 || width > UINT32_MAX || height > UINT32_MAX ||
        (uint64_t)width * (uint64_t)height / MOST_PIXELS_A_BYTE > bytes) {
        return SNL_REFUSE(SNELL_BAD_FILE, "%zu bytes cannot hold its %lld x %lld pixels", bytes,
                          (long long)width, (long long)height);
    }
    return snl_check_size((uint32_t)width, (uint32_t)height);
}

#ifdef SNELL_HAS_STB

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

snell_status snl_decode_image(snell_world *world, const char *bytes, size_t size, uint32_t *id) {
    static const stbi_io_callbacks callbacks = {take_bytes, skip_bytes, is_at_end};
    int width = 0;
    int height = 0;
    if (size > INT_MAX ||
        !stbi_info_from_memory((const stbi_uc *)bytes, (int)size, &width, &height, NULL)) {
        return SNL_REFUSE(
            SNELL_BAD_FILE,
            "its header is not that of a PNG, JPEG, HDR, EXR, TGA, BMP, GIF, PSD or PNM picture");
    }
    SNL_REQUIRE(snl_check_image_size(width, llabs(height), size));
    const bool floats = stbi_is_hdr_from_memory((const stbi_uc *)bytes, (int)size);
    source from = {.bytes = bytes, .size = size, .is_radiance = floats};
    int channels = 0;
    errno = 0;
    void *pixels =
        floats ? (void *)stbi_loadf_from_callbacks(&callbacks, &from, &width, &height, &channels, 4)
               : (void *)stbi_load_from_callbacks(&callbacks, &from, &width, &height, &channels, 4);
    if (!pixels && errno == ENOMEM) {
        return SNL_REFUSE(SNELL_OUT_OF_MEMORY, "its %d x %d pixels do not fit in memory", width,
                          height);
    }
    if (!pixels || from.overrun) {
        free(pixels);
        return SNL_REFUSE(SNELL_BAD_FILE, "byte %zu: the picture is damaged: %s", from.at,
                          from.overrun ? "it is cut short" : stbi_failure_reason());
    }
    return snl_add_image(world, (snl_level){pixels, (uint32_t)width, (uint32_t)height}, floats, id);
}

#else

snell_status snl_decode_image(snell_world *world, const char *bytes, size_t size, uint32_t *id) {
    (void)world, (void)bytes, (void)size;
    *id = 0;
    return refuse_missing_library("stb");
}

#endif

static snell_status decode_file(snell_world *world, const snl_file *file, uint32_t *id) {
    const bool exr = strncmp(file->bytes, "\x76\x2f\x31\x01", 4) == 0;
    SNL_REQUIRE_AT(exr ? snl_read_exr(world, file, id)
                       : snl_decode_image(world, file->bytes, file->size, id),
                   "%s", file->path);
    return SNELL_OK;
}

snell_status snell_world_load_image(snell_world *world, const char *path, uint32_t *id) {
    if (!world || !path || !id) {
        return SNL_REFUSE_NULL();
    }
    snl_file file;
    SNL_REQUIRE(snl_read_file(path, &file));
    const snl_mark mark = snl_mark_world(world);
    snl_float_mode mode = snl_enter_standard_floats();
    snell_status status = snl_add_input(world, path, NULL);
    status = status == SNELL_OK ? decode_file(world, &file, id) : status;
    snl_leave_standard_floats(mode);
    snl_close_file(&file);
    if (status != SNELL_OK) {
        snl_rewind_world(world, &mark);
    }
    return status;
}

snell_status snl_forgive_texture(snl_model *model, snell_status status) {
    if (status != SNELL_OK && status != SNELL_OUT_OF_MEMORY) {
        snl_warn(model->world, "%s; the texture is left out", snell_render_last_error());
        return SNELL_OK;
    }
    return status;
}

static snell_status load_once(snl_model *model, const snl_found_file *found, uint32_t *id) {
    const json_t *known = json_object_get(model->images, found->real);
    *id = (uint32_t)json_integer_value(known);
    if (known) {
        return SNELL_OK;
    }
    snl_file file;
    snell_status status = snl_read_real_file(found->path, found->real, &file);
    status = status == SNELL_OK ? decode_file(model->world, &file, id) : status;
    snl_close_file(&file);
    SNL_REQUIRE(snl_forgive_texture(model, status));
    model->images = model->images ? model->images : json_object();
    return json_object_set_new_nocheck(model->images, found->real, json_integer(*id)) == 0
               ? SNELL_OK
               : SNL_REFUSE_MEMORY();
}

snell_status snl_find_texture(snl_model *model, const char *base, const char *name, size_t length,
                              uint32_t *id) {
    *id = 0;
    if (!model->wants_images) {
        return snl_note_named_file(model, base, name, length);
    }
    snl_found_file found;
    const snell_status status = snl_find_named_file(model, base, name, length, &found);
    return status == SNELL_OK ? load_once(model, &found, id) : snl_forgive_texture(model, status);
}
