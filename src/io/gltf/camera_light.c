/* Cameras and punctual lights. Both point along their node's -z. */
#include "io/gltf/gltf.h"
#include "world/elementary.h"

enum { LONGER_SIDE = 1280 };

static void suggest_size(double aspect, snell_camera *camera) {
    if (aspect > 0 && isfinite(aspect)) {
        camera->width = (uint32_t)greater(LONGER_SIDE * lesser(aspect, 1) + 0.5, 1);
        camera->height = (uint32_t)greater(LONGER_SIDE / greater(aspect, 1) + 0.5, 1);
    }
}

static snell_status read_lens(const json_t *object, snell_camera *camera) {
    int orthographic = 0;
    SNL_REQUIRE(snl_json_choice(object, "type", SNL_JSON_KEYS("perspective", "orthographic"),
                                &orthographic));
    const json_t *lens = json_object_get(object, orthographic ? "orthographic" : "perspective");
    double across = 0;
    double upward = 0;
    SNL_REQUIRE(snl_json_number(lens, orthographic ? "xmag" : "aspectRatio", &across));
    SNL_REQUIRE(snl_json_number(lens, orthographic ? "ymag" : "yfov", &upward));
    SNL_REQUIRE(snl_json_number(lens, "znear", &camera->near_distance));
    if (orthographic) {
        camera->projection = SNELL_ORTHOGRAPHIC;
        camera->view_height = 2 * fabs(upward);
    } else {
        camera->fov = upward * (180 / SNL_PI);
    }
    suggest_size(orthographic ? fabs(across / upward) : across, camera);
    return SNELL_OK;
}

snell_status snl_gltf_camera(gltf_reader *gltf, const json_t *node, const snl_matrix *matrix) {
    gltf_entry entry;
    SNL_REQUIRE(gltf_find(gltf, node, "camera", "cameras", &entry));
    if (!entry.json || !gltf->model->is_world) {
        return SNELL_OK;
    }
    snell_camera camera = {.name = *gltf_name(node) ? gltf_name(node) : gltf_name(entry.json)};
    const vec3 eye = matrix_column(matrix, 3);
    vec3_to_doubles(eye, camera.eye);
    vec3_to_doubles(vec3_sub(eye, unit_or_zero(matrix_column(matrix, 2))), camera.at);
    vec3_to_doubles(unit_or_zero(matrix_column(matrix, 1)), camera.up);
    SNL_REQUIRE_AT(read_lens(entry.json, &camera), "cameras[%zu]", entry.index);
    if (snl_check_camera(&camera) != SNELL_OK) {
        snl_warn(gltf->model->world, "%s: cameras[%zu] is left out: %s", gltf->file->path,
                 entry.index, snell_render_last_error());
        return SNELL_OK;
    }
    return snl_list_camera(gltf->model->world, &camera);
}

/* Candela and lux stand to each other as the world's intensities do. */
static snell_status read_light(const json_t *object, snell_light *light) {
    int type = SNELL_POINT_LIGHT;
    double intensity = 1;
    double inner = 0;
    double outer = SNL_PI / 4;
    SNL_REQUIRE(
        snl_json_choice(object, "type", SNL_JSON_KEYS("point", "directional", "spot"), &type));
    *light = (snell_light){.type = type, .direction = {0, 0, -1}, .intensity = {1, 1, 1}};
    SNL_REQUIRE(snl_json_vector(object, "color", light->intensity));
    SNL_REQUIRE(snl_json_number(object, "intensity", &intensity));
    SNL_REQUIRE(snl_json_number(object, "range", &light->range));
    SNL_REQUIRE(snl_json_number(json_object_get(object, "spot"), "innerConeAngle", &inner));
    SNL_REQUIRE(snl_json_number(json_object_get(object, "spot"), "outerConeAngle", &outer));
    vec3_to_doubles(vec3_scale(vec3_from_doubles(light->intensity), intensity), light->intensity);
    light->outer_angle = lesser(outer * (180 / SNL_PI), 90);
    light->inner_angle = lesser(inner * (180 / SNL_PI), light->outer_angle);
    return SNELL_OK;
}

snell_status snl_gltf_light(gltf_reader *gltf, const json_t *node, const snl_matrix *matrix) {
    gltf_entry entry;
    SNL_REQUIRE(
        snl_gltf_follow(gltf, json_object_get(gltf_extension(node, "KHR_lights_punctual"), "light"),
                        gltf_extension(gltf->root, "KHR_lights_punctual"), "lights", &entry));
    if (!entry.json) {
        return SNELL_OK;
    }
    snell_light light;
    SNL_REQUIRE_AT(read_light(entry.json, &light), "lights[%zu]", entry.index);
    light = snl_move_light(light, matrix);
    const bool aimless =
        light.type != SNELL_POINT_LIGHT && vec3_max_norm(vec3_from_doubles(light.direction)) == 0;
    if (aimless || vec3_max_norm(vec3_from_doubles(light.intensity)) == 0) {
        return SNELL_OK;
    }
    if (gltf->model->is_world) {
        gltf->model->world->has_real_units = true;
        gltf->model->world->settings.flags |= SNELL_SETTINGS_CHOOSE_EXPOSURE;
    }
    return SNL_APPEND(gltf->model->prefab.lights, light);
}
