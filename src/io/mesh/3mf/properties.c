/* Groups of base materials, colours and texture coordinates, and the groups that mix those. */
#include "io/image/image_file.h"
#include "io/mesh/3mf/reader.h"

#include <stdlib.h>

enum { MOST_BASE_MATERIALS = 1 << 18 };

/* What an entry that cannot be read looks like: the same as no property. */
static tmf_property plain_property(const tmf_reader *reader) {
    tmf_property plain = {.color = rgb_from_floats(reader->model->world->materials.items[0].color)};
    plain.color[ALPHA] = 1;
    return plain;
}

snell_status snl_3mf_group(void *context, const char **attributes) {
    tmf_reader *reader = context;
    return snl_3mf_add_resource(reader, attributes,
                                (tmf_resource){TMF_GROUP, (uint32_t)reader->properties.count, 0});
}

static snell_status add_property(tmf_reader *reader, tmf_property property) {
    if (reader->properties.count == SNELL_NONE) {
        return SNL_REFUSE(SNELL_OVER_LIMIT, "it has more than %u properties", SNELL_NONE);
    }
    reader->resources.items[reader->resources.count - 1].count++;
    return SNL_APPEND(reader->properties, property);
}

uint32_t snl_3mf_property(const tmf_reader *reader, const tmf_resource *group, uint32_t index) {
    if (group && index < group->count) {
        return group->first + index;
    }
    snl_warn(reader->model->world,
             "%s: it uses materials or colours that it lacks; they are ignored",
             reader->file->path);
    return SNELL_NONE;
}

/* ---- Colours ---- */

/* #RRGGBB or #RRGGBBAA, in sRGB. */
static tmf_property read_color(const tmf_reader *reader, const char **attributes,
                               const char *name) {
    const char *text = snl_3mf_attribute(attributes, name);
    const size_t digits = text && *text == '#' ? strspn(text + 1, "0123456789abcdefABCDEF") : 0;
    if (digits != 6 && digits != 8) {
        snl_warn(reader->model->world, "%s: the colour \"%.20s\" is not #RRGGBB; it is drawn grey",
                 reader->file->path, text ? text : "");
        return plain_property(reader);
    }
    unsigned long bits = strtoul(text + 1, NULL, 16);
    bits = digits == 6 ? bits << 8 | 0xff : bits;
    tmf_property property = {.color = {0, 0, 0, (float)(bits & 0xff) / 255}};
    for (int channel = RED; channel <= BLUE; channel++) {
        property.color[channel] =
            snl_decode_srgb((double)(bits >> (24 - 8 * channel) & 0xff) / 255);
    }
    return property;
}

snell_status snl_3mf_color(void *context, const char **attributes) {
    return add_property(context, read_color(context, attributes, "color"));
}

snell_status snl_3mf_base(void *context, const char **attributes) {
    tmf_reader *reader = context;
    if (++reader->base_materials > MOST_BASE_MATERIALS) {
        return SNL_REFUSE(SNELL_OVER_LIMIT, "it has more than %d base materials",
                          MOST_BASE_MATERIALS);
    }
    tmf_property property = read_color(reader, attributes, "displaycolor");
    /* Nobody means to hide what they print, so an alpha of zero was just not filled in. */
    const float alpha = property.color[ALPHA];
    snell_material material = {.transparency = alpha > 0 ? 1 - alpha : 0,
                               .name = snl_3mf_attribute(attributes, "name")};
    rgb_to_floats(property.color, material.color);
    SNL_REQUIRE(reader->model->material ? SNELL_OK
                                        : snell_world_add_material(reader->model->world, &material,
                                                                   &property.material));
    return add_property(reader, property);
}

/* ---- Textures ---- */

static snell_status load_image(tmf_reader *reader, const char *path, uint32_t *image) {
    size_t part = 0;
    SNL_REQUIRE(snl_find_part(&reader->package, path, &part));
    snell_status status = SNELL_OK;
    if (part == SNL_NO_PART) {
        status = SNL_REFUSE(SNELL_BAD_FILE, "the archive lacks it");
    } else if (reader->parts[part].image) {
        *image = reader->parts[part].image - 1;
    } else {
        snl_bytes bytes = {0};
        const snell_status unpacked = snl_read_part(&reader->package, part, &bytes);
        status = unpacked != SNELL_OK ? unpacked
                 : bytes.count ? snl_decode_image(reader->model, bytes.items, bytes.count, image)
                               : SNL_REFUSE(SNELL_BAD_FILE, "it is empty");
        free(bytes.items);
        SNL_REQUIRE(unpacked == SNELL_OVER_LIMIT ? unpacked : SNELL_OK);
        reader->parts[part].image = *image + 1;
    }
    if (status != SNELL_OK) {
        snl_place_render_error("%s: %.200s", reader->file->path, path);
    }
    return snl_skip_bad_texture(reader->model, status);
}

static snell_wrap read_wrap(const char **attributes, const char *name) {
    if (snl_3mf_attribute_is(attributes, name, "mirror")) {
        return SNELL_WRAP_MIRROR;
    }
    return snl_3mf_attribute_is(attributes, name, "clamp") ||
                   snl_3mf_attribute_is(attributes, name, "none")
               ? SNELL_WRAP_CLAMP
               : SNELL_WRAP_REPEAT;
}

/* Each texture becomes a material, or 0 if it is left out. */
snell_status snl_3mf_texture(void *context, const char **attributes) {
    tmf_reader *reader = context;
    snl_model *model = reader->model;
    snell_material material = {.color = {1, 1, 1}, .name = snl_3mf_attribute(attributes, "path")};
    snell_texture *texture = &material.maps[SNELL_MAP_COLOR];
    *texture = (snell_texture){
        .flags = snl_3mf_attribute_is(attributes, "filter", "nearest") ? SNELL_TEXTURE_NEAREST : 0,
        .wrap = {read_wrap(attributes, "tilestyleu"), read_wrap(attributes, "tilestylev")}};
    if (material.name && model->wants_images && !model->material) {
        SNL_REQUIRE(load_image(reader, material.name, &texture->image));
    }
    uint32_t id = 0;
    SNL_REQUIRE(texture->image ? snell_world_add_material(model->world, &material, &id) : SNELL_OK);
    return snl_3mf_add_resource(reader, attributes, (tmf_resource){TMF_TEXTURE, id, 1});
}

snell_status snl_3mf_uv_group(void *context, const char **attributes) {
    tmf_reader *reader = context;
    const tmf_resource *texture =
        snl_3mf_resource(reader, reader->part, snl_3mf_index(attributes, "texid"), TMF_TEXTURE);
    reader->group_material =
        snl_3mf_property(reader, texture, 0) == SNELL_NONE ? 0 : texture->first;
    return snl_3mf_group(reader, attributes);
}

/* 3MF's v runs upward. */
snell_status snl_3mf_uv(void *context, const char **attributes) {
    tmf_reader *reader = context;
    double u = 0;
    double v = 0;
    SNL_REQUIRE(snl_3mf_numbers(attributes, "u", 1, &u));
    SNL_REQUIRE(snl_3mf_numbers(attributes, "v", 1, &v));
    tmf_property property = plain_property(reader);
    property.uv = (snl_uv){(float)u, (float)(1 - v)};
    property.material = reader->group_material;
    property.has_uv = true;
    return add_property(reader, property);
}

/* ---- Mixtures ---- */

/* SNELL_NONE where the list ends. */
static uint32_t next_index(const char **list) {
    double number = 0;
    return *list && snl_3mf_next_number(list, &number) && number >= 0 && number < SNELL_NONE
               ? (uint32_t)number
               : SNELL_NONE;
}

static snell_status add_layer(tmf_reader *reader, const tmf_resource *group) {
    if (reader->layer_count == TMF_MOST_LAYERS) {
        return SNL_REFUSE(SNELL_OVER_LIMIT, "it mixes more than %d properties", TMF_MOST_LAYERS);
    }
    reader->layers[reader->layer_count++] = group ? *group : (tmf_resource){TMF_GROUP, 0, 0};
    return SNELL_OK;
}

static tmf_property layer_entry(const tmf_reader *reader, size_t layer, uint32_t index) {
    const uint32_t found = snl_3mf_property(reader, &reader->layers[layer], index);
    return found == SNELL_NONE ? plain_property(reader) : reader->properties.items[found];
}

/* Each constituent is kept as a group of one. */
snell_status snl_3mf_composite_group(void *context, const char **attributes) {
    tmf_reader *reader = context;
    const tmf_resource *bases =
        snl_3mf_resource(reader, reader->part, snl_3mf_index(attributes, "matid"), TMF_GROUP);
    const char *indices = snl_3mf_attribute(attributes, "matindices");
    reader->layer_count = 0;
    for (uint32_t index = 0; (index = next_index(&indices)) != SNELL_NONE;) {
        const uint32_t base = snl_3mf_property(reader, bases, index);
        SNL_REQUIRE(add_layer(reader, &(tmf_resource){TMF_GROUP, base, base != SNELL_NONE}));
    }
    return snl_3mf_group(reader, attributes);
}

/* Shares that are all zero count as equal. */
snell_status snl_3mf_composite(void *context, const char **attributes) {
    tmf_reader *reader = context;
    const char *values = snl_3mf_attribute(attributes, "values");
    float shares[TMF_MOST_LAYERS] = {0};
    float sum = 0;
    double value = 0;
    for (size_t i = 0; values && i < reader->layer_count && snl_3mf_next_number(&values, &value);
         i++) {
        shares[i] = clamp_to_unit(value);
        sum += shares[i];
    }
    tmf_property mixed =
        reader->layer_count ? (tmf_property){.material = 0} : plain_property(reader);
    for (size_t i = 0; i < reader->layer_count; i++) {
        mixed.color += layer_entry(reader, i, 0).color *
                       (sum > 0 ? shares[i] / sum : 1 / (float)reader->layer_count);
    }
    return add_property(reader, mixed);
}

snell_status snl_3mf_multi_group(void *context, const char **attributes) {
    tmf_reader *reader = context;
    const char *ids = snl_3mf_attribute(attributes, "pids");
    const char *methods = snl_3mf_attribute(attributes, "blendmethods");
    methods = methods ? methods : "";
    reader->layer_count = 0;
    for (uint32_t id = 0; (id = next_index(&ids)) != SNELL_NONE;) {
        SNL_REQUIRE(add_layer(reader, snl_3mf_resource(reader, reader->part, id, TMF_GROUP)));
        if (reader->layer_count > 1) { /* the first layer has no method */
            methods += strspn(methods, " ");
            reader->multiplies[reader->layer_count - 1] = strncmp(methods, "multiply", 8) == 0;
            methods += strcspn(methods, " ");
        }
    }
    return snl_3mf_group(reader, attributes);
}

/* Colours are blended. A material has only one texture, so the uppermost stands for all layers. */
snell_status snl_3mf_multi(void *context, const char **attributes) {
    tmf_reader *reader = context;
    const char *indices = snl_3mf_attribute(attributes, "pindices");
    tmf_property result = plain_property(reader);
    for (size_t i = 0; i < reader->layer_count; i++) {
        const uint32_t index = next_index(&indices);
        const tmf_property layer = layer_entry(reader, i, index == SNELL_NONE ? 0 : index);
        if (i == 0 || (layer.has_uv && layer.material)) {
            result = layer;
        } else if (!layer.has_uv && !(result.has_uv && result.material)) {
            const float alpha = layer.color[ALPHA];
            result = (tmf_property){
                .color = reader->multiplies[i] ? result.color * layer.color
                                               : layer.color * alpha + result.color * (1 - alpha)};
        }
    }
    return add_property(reader, result);
}
