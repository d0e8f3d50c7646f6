#include "io/image/image_file.h"

#include "base/float_mode.h"
#include "io/image/decoders.h"
#include "io/model.h"

#include <stdlib.h>

static bool begins_with(const snl_file *file, const char *mark) {
    return file->size >= strlen(mark) && memcmp(file->bytes, mark, strlen(mark)) == 0;
}

static snell_status decode(const snl_file *file, snl_decoded_image *image) {
    if (begins_with(file, "\x76\x2f\x31\x01")) {
        return snl_decode_exr(file, image);
    }
    return begins_with(file, "P5") || begins_with(file, "P6") ? snl_decode_pnm(file, image)
                                                              : snl_decode_with_stb(file, image);
}

/* Bytes in memory have no path, and then the message names none. */
static snell_status add_decoded(snell_world *world, const snl_file *file, uint32_t *id) {
    snl_decoded_image image = {0};
    snell_status status = decode(file, &image);
    if (status != SNELL_OK && file->path) {
        snl_place_render_error("%s", file->path);
    }
    status = snl_check_reads(file, status);
    if (status != SNELL_OK) {
        free(image.base.pixels);
        return status;
    }
    return snl_add_image(world, image.base, image.depth, id);
}

snell_status snl_decode_image(snell_world *world, const char *bytes, size_t size, uint32_t *id) {
    return add_decoded(world, &(snl_file){.bytes = (char *)bytes, .size = size}, id);
}

static snell_status add_image_file(snell_world *world, const char *path, const char *real,
                                   uint32_t *id) {
    snl_file file;
    SNL_REQUIRE(snl_open_file(path, real, &file));
    const snell_status status = add_decoded(world, &file, id);
    snl_close_file(&file);
    return status;
}

snell_status snell_world_load_image(snell_world *world, const char *path, uint32_t *id) {
    if (!world || !path || !id) {
        return SNL_REFUSE_NULL();
    }
    const snl_mark mark = snl_mark_world(world);
    snl_float_mode mode = snl_enter_standard_floats();
    snell_status status = snl_add_input(world, path, NULL);
    status = status == SNELL_OK ? add_image_file(world, path, NULL, id) : status;
    snl_leave_standard_floats(mode);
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
    SNL_REQUIRE(
        snl_forgive_texture(model, add_image_file(model->world, found->path, found->real, id)));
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
