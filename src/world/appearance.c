/* A world's images, materials, lights and sky, each checked as it comes in. */
#include "base/float_mode.h"
#include "world/elementary.h"
#include "world/picture.h"
#include "world/world.h"

#include <stdlib.h>
#include <string.h>

/* Radiance is kept in floats, and this leaves room for its sums. */
#define MAX_RADIANCE 1e30

static snell_status check_range(const char *name, const float *values, int count, double most) {
    for (int i = 0; i < count; i++) {
        if (!(values[i] >= 0 && values[i] <= most)) {
            return SNL_REFUSE(SNELL_BAD_ARGUMENT, "%s must be from 0 to %g, not %g", name, most,
                              values[i]);
        }
    }
    return SNELL_OK;
}

snell_status snl_add_image(snell_world *world, snl_level base, snl_bit_depth depth, uint32_t *id) {
    snl_image *image = NULL;
    SNL_REQUIRE(snl_create_image(base, depth, &image));
    /* NOLINTNEXTLINE(bugprone-sizeof-expression): the list holds pointers */
    if (SNL_APPEND(world->images, image) != SNELL_OK) {
        snl_destroy_image(image);
        return SNELL_OUT_OF_MEMORY;
    }
    *id = (uint32_t)world->images.count;
    return SNELL_OK;
}

static void copy_pixel(const snell_picture *picture, const void *source, void *pixels,
                       size_t index) {
    if (picture_has_floats(picture)) {
        quad pixel = {0, 0, 0, 1};
        memcpy(&pixel, source, picture_pixel_size(picture));
        const float divisor = pixel[ALPHA] > 0 ? pixel[ALPHA] : 1;
        quad_store((float *)pixels + 4 * index, pixel / (quad){divisor, divisor, divisor, 1});
    } else {
        uint8_t *pixel = (uint8_t *)pixels + 4 * index;
        pixel[ALPHA] = 255;
        memcpy(pixel, source, picture_pixel_size(picture));
    }
}

snell_status snell_world_add_image(snell_world *world, const snell_picture *picture, uint32_t *id) {
    if (!world || !picture || !id) {
        return SNL_REFUSE_NULL();
    }
    SNL_REQUIRE(snl_check_picture(picture));
    const snl_bit_depth depth = picture_has_floats(picture) ? SNL_FLOATS : SNL_8_BITS;
    const size_t count = (size_t)picture->width * picture->height;
    void *pixels = malloc(count * pixel_size_at(depth));
    snl_float_mode mode = snl_enter_standard_floats();
    for (size_t i = 0; pixels && i < count; i++) {
        copy_pixel(picture, picture_pixel(picture, i % picture->width, i / picture->width), pixels,
                   i);
    }
    snell_status status =
        snl_add_image(world, (snl_level){pixels, picture->width, picture->height}, depth, id);
    snl_leave_standard_floats(mode);
    return status;
}

static snell_status use_image(snell_world *world, uint32_t id, snl_encoding encoding) {
    if (id > world->images.count) {
        return SNL_REFUSE(SNELL_BAD_ARGUMENT, "the world has no image %u", id);
    }
    snl_float_mode mode = snl_enter_standard_floats();
    snell_status status =
        id ? snl_prepare_pyramid(world->images.items[id - 1], encoding) : SNELL_OK;
    snl_leave_standard_floats(mode);
    return status;
}

void snl_place_texture(snell_texture *texture, const double scale[2], double degrees,
                       const double offset[2]) {
    const snl_turn turn = snl_turn_by_degrees(degrees);
    const double matrix[6] = {turn.cosine * scale[0], turn.sine * scale[1],   offset[0],
                              -turn.sine * scale[0],  turn.cosine * scale[1], offset[1]};
    for (int i = 0; i < 6; i++) {
        texture->matrix[i] = (float)matrix[i];
    }
}

bool snl_same_lookup(const snell_texture *a, const snell_texture *b) {
    bool same = a->image == b->image && a->flags == b->flags && a->wrap[0] == b->wrap[0] &&
                a->wrap[1] == b->wrap[1];
    for (int i = 0; i < 6; i++) {
        same = same && a->matrix[i] == b->matrix[i];
    }
    return same;
}

snl_encoding snl_encoding_for(const snell_material *material, size_t map) {
    const snell_texture *texture = &material->maps[map];
    const bool with_color = map != SNELL_MAP_NORMAL && texture->channel == ALPHA &&
                            texture->image == material->maps[SNELL_MAP_COLOR].image;
    return map <= SNELL_MAP_SPECULAR_COLOR || with_color ? SNL_SRGB : SNL_PLAIN;
}

static snell_status complete_map(snell_world *world, snell_material *material, size_t map) {
    snell_texture *texture = &material->maps[map];
    SNL_REQUIRE(SNL_CHECK_EXTENSIONS("snell_texture", texture,
                                     SNELL_TEXTURE_NEAREST | SNELL_TEXTURE_SECOND_UV));
    if ((texture->image && map >= SNL_MAP_COUNT) || texture->channel > ALPHA ||
        (unsigned)texture->wrap[0] > SNELL_WRAP_MIRROR ||
        (unsigned)texture->wrap[1] > SNELL_WRAP_MIRROR) {
        return SNL_REFUSE(SNELL_UNSUPPORTED, "map %zu, or its channel or wrap, is unknown", map);
    }
    bool given = false;
    for (int i = 0; i < 6; i++) {
        if (!isfinite(texture->matrix[i])) {
            return SNL_REFUSE(SNELL_BAD_ARGUMENT, "a texture's matrix must be finite");
        }
        given = given || texture->matrix[i] != 0;
    }
    if (!given) {
        texture->matrix[0] = texture->matrix[4] = 1;
    }
    return use_image(world, texture->image, snl_encoding_for(material, map));
}

static snell_status check_material(const snell_material *material) {
    SNL_REQUIRE(SNL_CHECK_EXTENSIONS("snell_material", material,
                                     SNELL_MATERIAL_THIN | SNELL_MATERIAL_HIDE_BACK |
                                         SNELL_MATERIAL_HIDE_FRONT | SNELL_MATERIAL_VERTEX_ALPHA));
    if ((unsigned)material->type > SNELL_PHONG) {
        return SNL_REFUSE(SNELL_UNSUPPORTED, "the material's type is unknown");
    }
    SNL_REQUIRE(check_range("color", material->color, 3, 1));
    SNL_REQUIRE(check_range("the second color", material->checker_color, 3, 1));
    SNL_REQUIRE(check_range("emission", material->emission, 3, MAX_RADIANCE));
    SNL_REQUIRE(check_range("roughness", &material->roughness, 1, 1));
    SNL_REQUIRE(check_range("ior", &material->ior, 1, 1000));
    SNL_REQUIRE(check_range("absorption", material->absorption, 3, MAX_RADIANCE));
    SNL_REQUIRE(check_range("transparency", &material->transparency, 1, 1));
    SNL_REQUIRE(check_range("metallic", &material->metallic, 1, 1));
    SNL_REQUIRE(check_range("transmission", &material->transmission, 1, 1));
    SNL_REQUIRE(check_range("specular", &material->specular, 1, 1));
    SNL_REQUIRE(check_range("specular_color", material->specular_color, 3, MAX_RADIANCE));
    SNL_REQUIRE(check_range("cutoff", &material->cutoff, 1, MAX_RADIANCE));
    SNL_REQUIRE(check_range("occlusion", &material->occlusion, 1, 1));
    if (!(fabsf(material->normal_scale) <= 1e6F)) {
        return SNL_REFUSE(SNELL_BAD_ARGUMENT, "normal_scale must be from -1e6 to 1e6");
    }
    if (material->type == SNELL_GLASS && material->transparency > 0) {
        return SNL_REFUSE(SNELL_BAD_ARGUMENT, "glass takes no transparency");
    }
    if (!isfinite(material->checker_size) || material->checker_size < 0) {
        return SNL_REFUSE(SNELL_BAD_ARGUMENT, "a checker's size must be finite and not negative");
    }
    return SNELL_OK;
}

snell_status snl_add_material(snell_world *world, const snell_material *material, const char *name,
                              size_t name_length, uint32_t *id) {
    SNL_REQUIRE(check_material(material));
    snell_material complete = *material;
    complete.ior = complete.ior > 0 ? complete.ior : 1.5F;
    complete.normal_scale = complete.normal_scale != 0 ? complete.normal_scale : 1;
    complete.name = NULL;
    for (size_t map = 0; map < SNELL_MAX_MAPS; map++) {
        SNL_REQUIRE(complete_map(world, &complete, map));
    }
    snl_name added = 0;
    SNL_REQUIRE(SNL_RESERVE(world->materials, 1));
    SNL_REQUIRE(snl_add_name(world, name, name_length, &added));
    SNL_REQUIRE(SNL_APPEND(world->material_names, added));
    if (id) {
        *id = (uint32_t)world->materials.count;
    }
    return SNL_APPEND(world->materials, complete);
}

snell_status snell_world_add_material(snell_world *world, const snell_material *material,
                                      uint32_t *id) {
    if (!world || !material) {
        return SNL_REFUSE_NULL();
    }
    return snl_add_material(world, material, material->name,
                            material->name ? strlen(material->name) : 0, id);
}

snell_status snl_check_material_id(const snell_world *world, uint32_t material) {
    if (material >= world->materials.count) {
        return SNL_REFUSE(SNELL_BAD_ARGUMENT, "the world has no material %u", material);
    }
    return SNELL_OK;
}

snell_status snell_world_add_light(snell_world *world, const snell_light *light) {
    if (!world || !light) {
        return SNL_REFUSE_NULL();
    }
    SNL_REQUIRE(
        SNL_CHECK_EXTENSIONS("snell_light", light, SNELL_LIGHT_NO_FALLOFF | SNELL_LIGHT_NO_SHADOW));
    if ((unsigned)light->type > SNELL_SPOT_LIGHT) {
        return SNL_REFUSE(SNELL_UNSUPPORTED, "the light's type is unknown");
    }
    for (int channel = 0; channel < 3; channel++) {
        if (!isfinite(light->intensity[channel]) || light->intensity[channel] < 0) {
            return SNL_REFUSE(SNELL_BAD_ARGUMENT, "intensity must be finite and not negative");
        }
    }
    bool sun = light->type == SNELL_SUN_LIGHT;
    if (light->type != SNELL_POINT_LIGHT &&
        !point_is_finite(vec3_normalize(vec3_from_doubles(light->direction)))) {
        return SNL_REFUSE(SNELL_BAD_ARGUMENT, "a light's direction must be finite and not zero");
    }
    if (!sun && !point_is_finite(vec3_from_doubles(light->position))) {
        return SNL_REFUSE(SNELL_BAD_ARGUMENT, "a light's position must be finite");
    }
    if (light->type == SNELL_SPOT_LIGHT &&
        !(light->inner_angle >= 0 && light->inner_angle <= light->outer_angle &&
          light->outer_angle > 0 && light->outer_angle <= 90)) {
        return SNL_REFUSE(SNELL_BAD_ARGUMENT, "a spot's outer angle must be above 0 and at most 90 "
                                              "degrees, and its inner one from 0 to that");
    }
    if (!(light->range >= 0)) {
        return SNL_REFUSE(SNELL_BAD_ARGUMENT, "a light's range must not be negative");
    }
    return SNL_APPEND(world->lights, *light);
}

snell_status snell_world_set_sky(snell_world *world, const snell_sky *sky) {
    if (!world || !sky) {
        return SNL_REFUSE_NULL();
    }
    SNL_REQUIRE(SNL_CHECK_EXTENSIONS("snell_sky", sky, SNELL_SKY_OWN_AMBIENT));
    SNL_REQUIRE(check_range("the sky's radiance", sky->radiance, 3, MAX_RADIANCE));
    SNL_REQUIRE(check_range("the ambient light", sky->ambient, 3, MAX_RADIANCE));
    if (!isfinite(sky->turn)) {
        return SNL_REFUSE(SNELL_BAD_ARGUMENT, "the sky's turn must be finite");
    }
    SNL_REQUIRE(use_image(world, sky->image, SNL_SRGB));
    world->sky = *sky;
    world->has_sky = true;
    return SNELL_OK;
}
