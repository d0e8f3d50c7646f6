/* A world's materials, lights, sky and camera, each checked as it comes in. */
#include "world/world.h"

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

snell_status snell_world_add_material(snell_world *world, const snell_material *material,
                                      uint32_t *id) {
    if (!world || !material) {
        return SNL_REFUSE_NULL();
    }
    SNL_REQUIRE(check_material(material));
    snell_material complete = *material;
    complete.ior = complete.ior > 0 ? complete.ior : 1.5F;
    SNL_REQUIRE(SNL_APPEND(world->materials, complete));
    if (id) {
        *id = (uint32_t)world->materials.count - 1;
    }
    return SNELL_OK;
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

bool snl_directions_differ(vec3 a, vec3 b) {
    /* Below this sine, half of a double's digits would cancel in the cross product. */
    return vec3_length(vec3_cross(vec3_normalize(a), vec3_normalize(b))) > 0x1p-26;
}

snell_status snl_check_camera(const snell_camera *camera) {
    const uint64_t open = SNELL_CAMERA_CHOOSE_EYE | SNELL_CAMERA_CHOOSE_AT;
    SNL_REQUIRE(SNL_CHECK_EXTENSIONS("snell_camera", camera, open));
    vec3 view = vec3_sub(vec3_from_doubles(camera->at), vec3_from_doubles(camera->eye));
    vec3 up = vec3_from_doubles(camera->up);
    if (!isfinite(vec3_length(view)) || !isfinite(vec3_length(up))) {
        return SNL_REFUSE(SNELL_BAD_ARGUMENT, "the camera's eye, at and up must be finite");
    }
    if (!(camera->fov >= 0 && camera->fov < 180)) {
        return SNL_REFUSE(SNELL_BAD_ARGUMENT, "the camera's fov must be between 0 and 180 degrees");
    }
    if (!isfinite(camera->near_distance) || camera->near_distance < 0) {
        return SNL_REFUSE(SNELL_BAD_ARGUMENT, "the camera's near distance must be 0 or more");
    }
    if (camera->flags & open) {
        return SNELL_OK;
    }
    if (vec3_length(view) == 0) {
        return SNL_REFUSE(SNELL_BAD_ARGUMENT, "the camera's eye and at are the same point");
    }
    if (vec3_length(up) > 0 && !snl_directions_differ(view, up)) {
        return SNL_REFUSE(SNELL_BAD_ARGUMENT, "the camera's up lies along its line of sight");
    }
    return SNELL_OK;
}

snell_status snell_world_set_camera(snell_world *world, const snell_camera *camera) {
    if (!world || !camera) {
        return SNL_REFUSE_NULL();
    }
    SNL_REQUIRE(snl_check_camera(camera));
    world->camera = *camera;
    return SNELL_OK;
}

snell_camera snell_world_camera(const snell_world *world) {
    return world ? world->camera
                 : (snell_camera){.flags = SNELL_CAMERA_CHOOSE_EYE | SNELL_CAMERA_CHOOSE_AT};
}
