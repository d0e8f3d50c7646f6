#include "render/finish.h"

#include "base/vec3.h"

/* The roughness at which a mirror image has faded out. */
#define BLURRED_ROUGHNESS 0.3

/* Plastic is lit anyway, so even the smoothest shows where a lamp is, as a small highlight. */
#define LEAST_PLASTIC_ROUGHNESS 0.08

/* A narrower highlight would be lost in the rounding of the normal. */
#define LEAST_ROUGHNESS 0.01

static unsigned kind_of(snell_material_type type, const snl_coat *coat) {
    static const unsigned kinds[] = {
        SNL_IS_MATTE, SNL_IS_PLASTIC, SNL_IS_METAL, SNL_IS_GLASS, SNL_IS_BLEND, 0, SNL_IS_PHONG};
    const bool only_matte = coat->metallic == 0 && coat->transmission == 0 && coat->specular == 0;
    return type != SNELL_UNLIT && only_matte ? SNL_IS_MATTE : kinds[type];
}

void snl_find_look(const snell_material *material, const snl_coat *coat, snl_look *look) {
    const unsigned kind = kind_of(material->type, coat);
    const bool coated = kind & (SNL_IS_PLASTIC | SNL_IS_BLEND);
    double roughness = coat->roughness;
    const double blur = lesser(roughness / BLURRED_ROUGHNESS, 1);
    if (coated || roughness > 0) {
        roughness = greater(roughness, coated ? LEAST_PLASTIC_ROUGHNESS : LEAST_ROUGHNESS);
    }
    *look =
        (snl_look){.color = coat->color,
                   .emission = coat->emission,
                   .alpha = kind & SNL_IS_GLOSSY ? (float)(roughness * roughness) : 0,
                   .sharpness = kind & (SNL_IS_GLASS | SNL_IS_PHONG) ? 1 : (float)(1 - blur * blur),
                   .ratio = coated ? 1 / material->ior : 1,
                   .occlusion = coat->occlusion,
                   .metallic = coat->metallic,
                   .transmission = coat->transmission,
                   .specular = coat->specular,
                   .specular_color = coat->specular_color};
    const bool lit =
        kind == SNL_IS_MATTE ? rgb_peak(coat->color) > 0 : look->alpha > 0 || kind == SNL_IS_PHONG;
    set_traits(look, kind | (lit ? SNL_TAKES_LIGHT : 0) |
                         (rgb_peak(coat->emission) > 0 ? SNL_EMITS : 0) |
                         (coat->occlusion > 0 ? SNL_OCCLUDED : 0));
}

static snl_coat plain_coat(const snell_material *material) {
    const snell_material_type type = material->type;
    snl_coat coat = {
        .color = rgb_from_floats(material->color),
        .emission = rgb_from_floats(type == SNELL_UNLIT ? material->color : material->emission),
        .specular_color = rgb_grey(1),
        .opacity = 1 - material->transparency,
        .roughness = material->roughness,
        .metallic = type == SNELL_METAL,
        .transmission = type == SNELL_GLASS,
        .specular = type != SNELL_MATTE && type != SNELL_UNLIT};
    if (type == SNELL_PBR || type == SNELL_PHONG) {
        /* Two rays that weighed more than their parent would never die out. */
        const float sum = type == SNELL_PHONG ? material->specular + material->transmission : 1;
        coat.specular = material->specular / (float)greater(sum, 1);
        coat.transmission = material->transmission / (float)greater(sum, 1);
    }
    if (type == SNELL_PBR) {
        coat.metallic = material->metallic;
        coat.specular_color = rgb_from_floats(material->specular_color);
    }
    return coat;
}

static void plan_lookups(const snell_world *world, snl_finish *finish) {
    const snell_material *material = finish->material;
    const unsigned only_for_blends = 1U << SNELL_MAP_METALLIC | 1U << SNELL_MAP_TRANSMISSION |
                                     1U << SNELL_MAP_SPECULAR | 1U << SNELL_MAP_SPECULAR_COLOR;
    for (size_t map = 0; map < SNL_MAP_COUNT; map++) {
        const snell_texture *texture = &material->maps[map];
        if (!texture->image || (material->type != SNELL_PBR && only_for_blends >> map & 1)) {
            continue;
        }
        const snl_pyramid *pyramid =
            image_pyramid(world_image(world, texture->image), snl_encoding_for(material, map));
        snl_lookup *lookup = finish->lookups;
        for (; lookup < finish->lookups + finish->lookup_count; lookup++) {
            if (lookup->pyramid == pyramid && snl_same_lookup(lookup->texture, texture)) {
                break;
            }
        }
        finish->lookup_count += !lookup->maps;
        *lookup = (snl_lookup){pyramid, texture, lookup->maps | 1U << map};
        finish->maps |= 1U << map;
    }
}

snl_finish snl_prepare_finish(const snell_world *world, const snell_material *material) {
    snl_finish finish = {.coat = plain_coat(material),
                         .material = material,
                         .checker_frequency =
                             material->checker_size > 0 ? 1 / material->checker_size : 0};
    plan_lookups(world, &finish);
    finish.refracts = finish.coat.transmission > 0;
    finish.may_be_absent = finish.coat.opacity < 1 || material->cutoff > 1 ||
                           finish.maps >> SNELL_MAP_OPACITY & 1 ||
                           material->flags & SNELL_MATERIAL_VERTEX_ALPHA;
    finish.see_through = finish.refracts || finish.may_be_absent;
    if (!holds_medium(&finish)) {
        finish.hidden_sides =
            material->flags & (SNELL_MATERIAL_HIDE_BACK | SNELL_MATERIAL_HIDE_FRONT);
    }
    const bool glows = material->type != SNELL_UNLIT && rgb_peak(finish.coat.emission) > 0;
    finish.layer = glows ? SNL_GLOWING : finish.see_through ? SNL_SEE_THROUGH : SNL_BLOCKING;
    snl_find_look(material, &finish.coat, &finish.look);
    const bool varies = finish.see_through || finish.checker_frequency > 0 || finish.maps;
    set_traits(&finish.look, look_traits(&finish.look) | (varies ? SNL_VARIES : 0));
    return finish;
}
