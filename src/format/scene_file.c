/* The JSON scene file: its camera, sky, lights and materials. */
#include "format/model.h"
#include "format/scene_objects.h"
#include "format/text.h"

static snell_status read_camera(snell_world *world, const json_t *object) {
    snell_camera camera = {0};
    SNL_REQUIRE(snl_json_check_keys(object, SNL_JSON_KEYS("eye", "at", "up", "fov", "near")));
    SNL_REQUIRE(snl_json_vector(object, "eye", camera.eye));
    SNL_REQUIRE(snl_json_vector(object, "at", camera.at));
    SNL_REQUIRE(snl_json_vector(object, "up", camera.up));
    SNL_REQUIRE(snl_json_number(object, "fov", &camera.fov));
    SNL_REQUIRE(snl_json_number(object, "near", &camera.near_distance));
    if (json_object_get(object, "fov") && camera.fov == 0) {
        return SNL_REFUSE(SNELL_BAD_FILE, "\"fov\" must be above zero");
    }
    if (json_object_get(object, "up") && vec3_length(vec3_from_doubles(camera.up)) == 0) {
        return SNL_REFUSE(SNELL_BAD_FILE, "\"up\" must not be zero");
    }
    camera.flags = (json_object_get(object, "eye") ? 0 : SNELL_CAMERA_CHOOSE_EYE) |
                   (json_object_get(object, "at") ? 0 : SNELL_CAMERA_CHOOSE_AT);
    return snell_world_set_camera(world, &camera);
}

static snell_status read_light(const snl_scene_reader *scene, const json_t *object) {
    int type = json_object_get(object, "direction") ? SNELL_SUN_LIGHT : SNELL_POINT_LIGHT;
    SNL_REQUIRE(snl_json_choice(object, "type", SNL_JSON_KEYS("point", "sun"), &type));
    SNL_REQUIRE(snl_json_check_keys(
        object, type == SNELL_SUN_LIGHT
                    ? SNL_JSON_KEYS("type", "intensity", "shadow", "direction")
                    : SNL_JSON_KEYS("type", "intensity", "shadow", "position", "falloff")));
    snell_light light = {.type = type, .direction = {0, -1, 0}, .intensity = {1, 1, 1}};
    bool shadow = true;
    bool falloff = true;
    SNL_REQUIRE(snl_json_vector(object, "position", light.position));
    SNL_REQUIRE(snl_json_vector(object, "direction", light.direction));
    SNL_REQUIRE(snl_json_triple(object, "intensity", light.intensity));
    SNL_REQUIRE(snl_json_boolean(object, "shadow", &shadow));
    SNL_REQUIRE(snl_json_boolean(object, "falloff", &falloff));
    light.flags = (shadow ? 0 : SNELL_LIGHT_NO_SHADOW) | (falloff ? 0 : SNELL_LIGHT_NO_FALLOFF);
    return snell_world_add_light(scene->world, &light);
}

static snell_status read_checker(const json_t *object, snell_material *material) {
    SNL_REQUIRE(snl_json_check_keys(object, SNL_JSON_KEYS("color", "size")));
    material->checker_size = 1;
    SNL_REQUIRE(snl_json_color(object, "color", material->checker_color));
    SNL_REQUIRE(snl_json_number(object, "size", &material->checker_size));
    return material->checker_size > 0 ? SNELL_OK
                                      : SNL_REFUSE(SNELL_BAD_FILE, "\"size\" must be above zero");
}

static snell_status read_glass(const json_t *object, snell_material *material) {
    double priority = 0;
    bool thin = false;
    SNL_REQUIRE(snl_json_color(object, "absorption", material->absorption));
    SNL_REQUIRE(snl_json_boolean(object, "thin", &thin));
    SNL_REQUIRE(snl_json_number(object, "priority", &priority));
    if (fabs(priority) > INT32_MAX || priority != floor(priority)) {
        return SNL_REFUSE(SNELL_BAD_FILE, "\"priority\" must be a whole number");
    }
    material->priority = (int32_t)priority;
    material->flags = thin ? SNELL_MATERIAL_THIN : 0;
    return SNELL_OK;
}

static snell_status check_material_keys(const json_t *object, int type) {
    static const char *const glass_keys[] = {"absorption", "priority", "thin"};
    SNL_REQUIRE(snl_json_check_keys(object, SNL_JSON_KEYS("type", "color", "checker", "emission",
                                                          "roughness", "ior", "transparency",
                                                          "absorption", "priority", "thin")));
    for (size_t i = 0; type != SNELL_GLASS && i < sizeof glass_keys / sizeof *glass_keys; i++) {
        if (json_object_get(object, glass_keys[i])) {
            return SNL_REFUSE(SNELL_BAD_FILE, "\"%s\" is only for the type \"glass\"",
                              glass_keys[i]);
        }
    }
    return SNELL_OK;
}

static snell_status read_material(snell_world *world, const json_t *object, const char *name,
                                  uint32_t *id) {
    int type = SNELL_MATTE;
    SNL_REQUIRE(snl_json_choice(object, "type", SNL_JSON_KEYS("matte", "plastic", "metal", "glass"),
                                &type));
    SNL_REQUIRE(check_material_keys(object, type));
    float level = type == SNELL_METAL || type == SNELL_GLASS ? 1 : 0.8F;
    snell_material material = {.type = type,
                               .color = {level, level, level},
                               .roughness = type == SNELL_PLASTIC ? 0.3F : 0,
                               .ior = 1.5F,
                               .name = name};
    SNL_REQUIRE(snl_json_color(object, "color", material.color));
    SNL_REQUIRE(snl_json_color(object, "emission", material.emission));
    SNL_REQUIRE(snl_json_float(object, "roughness", &material.roughness));
    SNL_REQUIRE(snl_json_float(object, "ior", &material.ior));
    SNL_REQUIRE(snl_json_float(object, "transparency", &material.transparency));
    SNL_REQUIRE(read_glass(object, &material));
    if (material.ior <= 0) {
        return SNL_REFUSE(SNELL_BAD_FILE, "\"ior\" must be above zero");
    }
    const json_t *checker = json_object_get(object, "checker");
    if (checker && read_checker(checker, &material) != SNELL_OK) {
        snl_place_render_error("checker");
        return SNELL_BAD_FILE;
    }
    return snell_world_add_material(world, &material, id);
}

static snell_status read_materials(const snl_scene_reader *scene, json_t *materials) {
    if (materials && !json_is_object(materials)) {
        return SNL_REFUSE(SNELL_BAD_FILE, "\"materials\" must be an object in { }, by name");
    }
    for (void *at = json_object_iter(materials); at; at = json_object_iter_next(materials, at)) {
        const char *name = json_object_iter_key(at);
        uint32_t id = 0;
        snell_status status = read_material(scene->world, json_object_iter_value(at), name, &id);
        if (status != SNELL_OK) {
            snl_place_render_error("materials.%.60s", name);
            return status;
        }
        if (json_object_set_new(scene->material_ids, name, json_integer(id)) != 0) {
            return SNL_REFUSE_MEMORY();
        }
    }
    return SNELL_OK;
}

static snell_status read_list(const snl_scene_reader *scene, const json_t *root, const char *key,
                              snell_status (*read_entry)(const snl_scene_reader *,
                                                         const json_t *)) {
    const json_t *list = json_object_get(root, key);
    if (list && !json_is_array(list)) {
        return SNL_REFUSE(SNELL_BAD_FILE, "\"%s\" must be a list in [ ]", key);
    }
    for (size_t i = 0; i < json_array_size(list); i++) {
        snell_status status = read_entry(scene, json_array_get(list, i));
        if (status != SNELL_OK) {
            snl_place_render_error("%s[%zu]", key, i);
            return status;
        }
    }
    return SNELL_OK;
}

static snell_status read_root(const snl_scene_reader *scene, const json_t *root) {
    double version = 1;
    SNL_REQUIRE(snl_json_number(root, "version", &version));
    if (version != 1) {
        return SNL_REFUSE(SNELL_UNSUPPORTED, "it has version %g, and this Snell reads version 1",
                          version);
    }
    SNL_REQUIRE(snl_json_check_keys(
        root, SNL_JSON_KEYS("version", "camera", "sky", "lights", "materials", "objects")));
    const json_t *camera = json_object_get(root, "camera");
    if (camera && read_camera(scene->world, camera) != SNELL_OK) {
        snl_place_render_error("camera");
        return SNELL_BAD_FILE;
    }
    if (json_object_get(root, "sky")) {
        snell_sky sky = {0};
        SNL_REQUIRE(snl_json_color(root, "sky", sky.radiance));
        SNL_REQUIRE(snell_world_set_sky(scene->world, &sky));
    }
    SNL_REQUIRE(read_list(scene, root, "lights", read_light));
    SNL_REQUIRE(read_materials(scene, json_object_get(root, "materials")));
    return read_list(scene, root, "objects", snl_read_scene_object);
}

snell_status snl_read_scene_file(const snl_file *file, snell_world *world) {
    snl_text text;
    SNL_REQUIRE(snl_open_text(file, false, &text));
    json_error_t error;
    json_t *root = json_loadb(text.at, (size_t)(text.end - text.at),
                              JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &error);
    if (!root) {
        return SNL_REFUSE(SNELL_BAD_FILE, "%s: line %d, column %d: this is not valid JSON: %s",
                          file->path, error.line, error.column, error.text);
    }
    snl_scene_reader scene = {file->path, world, json_object()};
    snell_status status = scene.material_ids ? read_root(&scene, root) : SNL_REFUSE_MEMORY();
    json_decref(scene.material_ids);
    json_decref(root);
    if (status != SNELL_OK) {
        snl_place_render_error("%s", file->path);
    }
    return status == SNELL_BAD_ARGUMENT ? SNELL_BAD_FILE : status;
}
