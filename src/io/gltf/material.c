/* Materials, with their textures and images. */
#include "io/gltf/gltf.h"
#include "io/image/image_file.h"
#include "world/elementary.h"

#include <stdlib.h>

enum { NEAREST = 9728, CLAMP_TO_EDGE = 33071, MIRRORED_REPEAT = 33648 };

static snell_status decode_uri(gltf_reader *gltf, const char *uri, uint32_t *id) {
    snl_file decoded = {0};
    snell_status status = snl_decode_data_uri(uri, &decoded);
    if (status == SNELL_OK) {
        status = snl_decode_image(gltf->model, decoded.bytes, decoded.size, id);
    }
    snl_close_file(&decoded);
    return status;
}

/* Merged models often list one picture many times. */
static snell_status decode_view(gltf_reader *gltf, const json_t *image, uint32_t *id) {
    gltf_view view;
    SNL_REQUIRE(snl_gltf_view(gltf, image, &view));
    snl_table_entry *entry = NULL;
    SNL_REQUIRE(snl_table_add(&gltf->decoded_images, (const void *)&view.bytes, sizeof view.bytes,
                              SIZE_MAX, &entry));
    const snell_status status = entry->value == SIZE_MAX
                                    ? snl_decode_image(gltf->model, view.bytes, view.size, id)
                                    : SNELL_OK;
    entry->value = entry->value == SIZE_MAX ? *id : entry->value;
    *id = (uint32_t)entry->value;
    return status;
}

static snell_status read_image(gltf_reader *gltf, gltf_entry image, uint32_t *id) {
    const char *uri = json_string_value(json_object_get(image.json, "uri"));
    if (!uri || is_data_uri(uri)) {
        snell_status status = uri ? decode_uri(gltf, uri, id) : decode_view(gltf, image.json, id);
        if (status != SNELL_OK) {
            snl_place_render_error("%s: images[%zu]", gltf->file->path, image.index);
        }
        return snl_skip_bad_texture(gltf->model, status);
    }
    char *name = snl_unescape_uri(uri);
    snell_status status =
        name ? snl_find_texture(gltf->model, gltf->file->path, name, strlen(name), id)
             : SNL_REFUSE_MEMORY();
    free(name);
    return status;
}

static snell_status read_texture(gltf_reader *gltf, const json_t *object, snell_texture *texture) {
    gltf_entry image;
    gltf_entry sampler;
    SNL_REQUIRE(gltf_find(gltf, object, "source", "images", &image));
    SNL_REQUIRE(gltf_find(gltf, object, "sampler", "samplers", &sampler));
    if (image.json && !gltf->image_ids[image.index]) {
        SNL_REQUIRE(read_image(gltf, image, &texture->image));
        gltf->image_ids[image.index] = texture->image + 1;
    }
    texture->image = image.json ? gltf->image_ids[image.index] - 1 : 0;
    for (int axis = 0; axis < 2; axis++) {
        const double mode =
            json_number_value(json_object_get(sampler.json, axis ? "wrapT" : "wrapS"));
        texture->wrap[axis] = mode == CLAMP_TO_EDGE     ? SNELL_WRAP_CLAMP
                              : mode == MIRRORED_REPEAT ? SNELL_WRAP_MIRROR
                                                        : SNELL_WRAP_REPEAT;
    }
    if (json_number_value(json_object_get(sampler.json, "magFilter")) == NEAREST) {
        texture->flags |= SNELL_TEXTURE_NEAREST;
    }
    return SNELL_OK;
}

static snell_status read_texture_info(gltf_reader *gltf, const json_t *info,
                                      snell_texture *texture) {
    const json_t *transform = gltf_extension(info, "KHR_texture_transform");
    double offset[2] = {0, 0};
    double scale[2] = {1, 1};
    double radians = 0;
    size_t set = 0;
    gltf_entry entry;
    SNL_REQUIRE(snl_json_numbers(transform, "offset", 2, 0, offset));
    SNL_REQUIRE(snl_json_numbers(transform, "scale", 2, 0, scale));
    SNL_REQUIRE(snl_json_number(transform, "rotation", &radians));
    SNL_REQUIRE(snl_json_whole(info, "texCoord", UINT32_MAX, &set));
    SNL_REQUIRE(snl_json_whole(transform, "texCoord", UINT32_MAX, &set));
    SNL_REQUIRE(snl_gltf_need(gltf, info, "index", "textures", &entry));
    if (set > 1) {
        snl_warn(gltf->model->world, "%s: textures on TEXCOORD_2 and beyond are left out",
                 gltf->file->path);
        return SNELL_OK;
    }
    texture->flags = set ? SNELL_TEXTURE_SECOND_UV : 0;
    snl_place_texture(texture, scale, fmod(radians, 2 * SNL_PI) * (180 / SNL_PI), offset);
    SNL_REQUIRE_AT(read_texture(gltf, entry.json, texture), "textures[%zu]", entry.index);
    return SNELL_OK;
}

/* The material's extensions, and its metallic-roughness part. */
typedef struct sections {
    const json_t *whole, *base, *specular, *transmission;
} sections;

static snell_status read_maps(gltf_reader *gltf, const sections *from, snell_material *material) {
    const struct {
        const json_t *owner;
        const char *key;
        snell_map map;
        uint32_t channel;
    } maps[] = {{from->base, "baseColorTexture", SNELL_MAP_COLOR, RED},
                {from->base, "metallicRoughnessTexture", SNELL_MAP_ROUGHNESS, GREEN},
                {from->base, "metallicRoughnessTexture", SNELL_MAP_METALLIC, BLUE},
                {from->whole, "normalTexture", SNELL_MAP_NORMAL, RED},
                {from->whole, "occlusionTexture", SNELL_MAP_OCCLUSION, RED},
                {from->whole, "emissiveTexture", SNELL_MAP_EMISSION, RED},
                {from->transmission, "transmissionTexture", SNELL_MAP_TRANSMISSION, RED},
                {from->specular, "specularTexture", SNELL_MAP_SPECULAR, ALPHA},
                {from->specular, "specularColorTexture", SNELL_MAP_SPECULAR_COLOR, RED}};
    const size_t count = material->type == SNELL_UNLIT ? 1 : sizeof maps / sizeof *maps;
    for (size_t i = 0; gltf->model->wants_images && i < count; i++) {
        const json_t *info = json_object_get(maps[i].owner, maps[i].key);
        snell_texture *texture = &material->maps[maps[i].map];
        texture->channel = maps[i].channel;
        SNL_REQUIRE_AT(info ? read_texture_info(gltf, info, texture) : SNELL_OK, "%s", maps[i].key);
    }
    if (json_object_get(from->whole, "emissiveTexture") &&
        !material->maps[SNELL_MAP_EMISSION].image) {
        memset(material->emission, 0, sizeof material->emission); /* or all of it would glow */
    }
    SNL_REQUIRE(snl_json_float(json_object_get(from->whole, "normalTexture"), "scale",
                               &material->normal_scale));
    if (material->normal_scale == 0) {
        material->maps[SNELL_MAP_NORMAL].image = 0;
    }
    return SNELL_OK;
}

/* Exporters overshoot the ends of a factor's range by a rounding. */
static snell_status read_share(const json_t *object, const char *key, double unstated,
                               float *share) {
    SNL_REQUIRE(snl_json_number(object, key, &unstated));
    *share = clamp_to_unit(unstated);
    return SNELL_OK;
}

/* Rays measure the real thickness, so the stated one only says whether there is any. */
static snell_status read_volume(const json_t *volume, snell_material *material) {
    double thickness = 0;
    double distance = INFINITY;
    double color[3] = {1, 1, 1};
    SNL_REQUIRE(snl_json_number(volume, "thicknessFactor", &thickness));
    SNL_REQUIRE(snl_json_number(volume, "attenuationDistance", &distance));
    SNL_REQUIRE(snl_json_vector(volume, "attenuationColor", color));
    material->flags |= thickness > 0 ? 0 : SNELL_MATERIAL_THIN;
    for (int i = 0; distance > 0 && i < 3; i++) {
        material->absorption[i] =
            (float)lesser(-snl_log(lesser(greater(color[i], 1e-30), 1)) / distance + 0, 1e29);
    }
    return SNELL_OK;
}

static snell_status read_factors(const sections *from, snell_material *material) {
    double emission[3] = {0, 0, 0};
    double strength = 1;
    double ior = 1.5;
    SNL_REQUIRE(read_share(from->base, "metallicFactor", 1, &material->metallic));
    SNL_REQUIRE(read_share(from->base, "roughnessFactor", 1, &material->roughness));
    SNL_REQUIRE(read_share(from->transmission, "transmissionFactor", 0, &material->transmission));
    SNL_REQUIRE(read_share(from->specular, "specularFactor", 1, &material->specular));
    SNL_REQUIRE(read_share(json_object_get(from->whole, "occlusionTexture"), "strength", 1,
                           &material->occlusion));
    SNL_REQUIRE(snl_json_color(from->specular, "specularColorFactor", material->specular_color));
    SNL_REQUIRE(snl_json_vector(from->whole, "emissiveFactor", emission));
    SNL_REQUIRE(snl_json_number(gltf_extension(from->whole, "KHR_materials_emissive_strength"),
                                "emissiveStrength", &strength));
    SNL_REQUIRE(snl_json_number(gltf_extension(from->whole, "KHR_materials_ior"), "ior", &ior));
    vec3_to_floats(vec3_scale(vec3_from_doubles(emission), strength), material->emission);
    material->ior = ior == 0 ? 1000 : (float)lesser(ior, 1000); /* 0 stands for infinity */
    return read_volume(gltf_extension(from->whole, "KHR_materials_volume"), material);
}

static snell_status read_alpha(const json_t *object, double alpha, bool vertex_alpha,
                               snell_material *material) {
    enum { OPAQUE, MASK, BLEND };
    int mode = OPAQUE;
    float cutoff = 0.5F;
    SNL_REQUIRE(
        snl_json_choice(object, "alphaMode", SNL_JSON_KEYS("OPAQUE", "MASK", "BLEND"), &mode));
    SNL_REQUIRE(snl_json_float(object, "alphaCutoff", &cutoff));
    if (mode == BLEND || (mode == MASK && cutoff > 0)) {
        material->transparency = clamp_to_unit(1 - alpha);
        material->cutoff = mode == MASK ? cutoff : 0;
        material->flags |= vertex_alpha ? SNELL_MATERIAL_VERTEX_ALPHA : 0;
        material->maps[SNELL_MAP_OPACITY] = material->maps[SNELL_MAP_COLOR];
        material->maps[SNELL_MAP_OPACITY].channel = ALPHA;
    }
    return SNELL_OK;
}

static snell_status read_material(gltf_reader *gltf, const json_t *object, bool vertex_alpha,
                                  uint32_t *id) {
    const sections from = {object, json_object_get(object, "pbrMetallicRoughness"),
                           gltf_extension(object, "KHR_materials_specular"),
                           gltf_extension(object, "KHR_materials_transmission")};
    snell_material material = {.type = gltf_extension(object, "KHR_materials_unlit") ? SNELL_UNLIT
                                                                                     : SNELL_PBR,
                               .name = gltf_name(object),
                               .specular_color = {1, 1, 1},
                               .normal_scale = 1};
    double color[4] = {1, 1, 1, 1};
    bool double_sided = false;
    SNL_REQUIRE(snl_json_numbers(from.base, "baseColorFactor", 4, 0, color));
    SNL_REQUIRE(snl_json_boolean(object, "doubleSided", &double_sided));
    for (int channel = RED; channel <= BLUE; channel++) {
        material.color[channel] = clamp_to_unit(color[channel]);
    }
    material.flags = double_sided ? 0 : SNELL_MATERIAL_HIDE_BACK;
    SNL_REQUIRE(read_factors(&from, &material));
    SNL_REQUIRE(read_maps(gltf, &from, &material));
    SNL_REQUIRE(read_alpha(object, color[ALPHA], vertex_alpha, &material));
    if (gltf->model->is_world && rgb_peak(rgb_from_floats(material.emission)) > 1) {
        gltf->model->world->glows_for_show = false;
        gltf->model->world->settings.flags |= SNELL_SETTINGS_CHOOSE_EXPOSURE;
    }
    return snell_world_add_material(gltf->model->world, &material, id);
}

snell_status snl_gltf_material(gltf_reader *gltf, const json_t *primitive, bool vertex_alpha,
                               uint32_t *id) {
    gltf_entry entry;
    SNL_REQUIRE(gltf_find(gltf, primitive, "material", "materials", &entry));
    if (!entry.json || gltf->model->material) {
        return SNELL_OK;
    }
    const char *mode = json_string_value(json_object_get(entry.json, "alphaMode"));
    vertex_alpha = vertex_alpha && mode && strcmp(mode, "OPAQUE") != 0;
    uint32_t *known = &gltf->material_ids[2 * entry.index + vertex_alpha];
    SNL_REQUIRE_AT(*known ? SNELL_OK : read_material(gltf, entry.json, vertex_alpha, known),
                   "materials[%zu]", entry.index);
    *id = *known;
    return SNELL_OK;
}
