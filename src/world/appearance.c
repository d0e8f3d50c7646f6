/* A world's materials, lights and sky, each checked as it comes in. */
#include "world/world.h"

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

static snell_status check_material(const snell_material *material) {
    SNL_REQUIRE(SNL_CHECK_EXTENSIONS("snell_material", material, SNELL_MATERIAL_THIN));
    if ((unsigned)material->type > SNELL_GLASS) {
        return SNL_REFUSE(SNELL_UNSUPPORTED, "the material's type is unknown");
    }
    SNL_REQUIRE(check_range("color", material->color, 3, 1));
    SNL_REQUIRE(check_range("the second color", material->checker_color, 3, 1));
    SNL_REQUIRE(check_range("emission", material->emission, 3, MAX_RADIANCE));
    SNL_REQUIRE(check_range("roughness", &material->roughness, 1, 1));
    SNL_REQUIRE(check_range("ior", &material->ior, 1, 1000));
    SNL_REQUIRE(check_range("absorption", material->absorption, 3, MAX_RADIANCE));
    SNL_REQUIRE(check_range("transparency", &material->transparency, 1, 1));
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
    complete.name = NULL;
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
    if ((unsigned)light->type > SNELL_SUN_LIGHT) {
        return SNL_REFUSE(SNELL_UNSUPPORTED, "the light's type is unknown");
    }
    for (int channel = 0; channel < 3; channel++) {
        if (!isfinite(light->intensity[channel]) || light->intensity[channel] < 0) {
            return SNL_REFUSE(SNELL_BAD_ARGUMENT, "intensity must be finite and not negative");
        }
    }
    bool sun = light->type == SNELL_SUN_LIGHT;
    if (sun && !point_is_finite(vec3_normalize(vec3_from_doubles(light->direction)))) {
        return SNL_REFUSE(SNELL_BAD_ARGUMENT, "a sun's direction must be finite and not zero");
    }
    if (!sun && !point_is_finite(vec3_from_doubles(light->position))) {
        return SNL_REFUSE(SNELL_BAD_ARGUMENT, "a point light's position must be finite");
    }
    return SNL_APPEND(world->lights, *light);
}

snell_status snell_world_set_sky(snell_world *world, const snell_sky *sky) {
    if (!world || !sky) {
        return SNL_REFUSE_NULL();
    }
    SNL_REQUIRE(SNL_CHECK_EXTENSIONS("snell_sky", sky, 0));
    SNL_REQUIRE(check_range("the sky's radiance", sky->radiance, 3, MAX_RADIANCE));
    world->sky = rgb_from_floats(sky->radiance);
    world->has_sky = true;
    return SNELL_OK;
}
