/* A scene file's cameras. */
#include "io/scene/scene.h"
#include "world/picture.h"

snell_status snl_read_scene_size(const json_t *object, uint32_t *width, uint32_t *height) {
    double size[2] = {1, 1};
    SNL_REQUIRE(snl_json_numbers(object, "size", 2, 0, size));
    for (int i = 0; i < 2; i++) {
        if (size[i] < 1 || size[i] > SNELL_MAX_PICTURE_SIDE || size[i] != floor(size[i])) {
            return SNL_REFUSE(SNELL_BAD_FILE, "\"size\" must be two whole numbers from 1 to %d",
                              SNELL_MAX_PICTURE_SIDE);
        }
    }
    if (json_object_get(object, "size")) {
        *width = (uint32_t)size[0];
        *height = (uint32_t)size[1];
    }
    return snl_check_size((uint32_t)size[0], (uint32_t)size[1]);
}

static snell_status refuse_pair(const json_t *object, const char *first,
                                const char *const *others) {
    for (; json_object_get(object, first) && *others; others++) {
        if (json_object_get(object, *others)) {
            return SNL_REFUSE(SNELL_BAD_FILE, "give \"%s\" or \"%s\", but not both", first,
                              *others);
        }
    }
    return SNELL_OK;
}

/* fx, fy, cx, cy, or the 3x3 matrix that holds them. */
static snell_status read_intrinsics(const json_t *object, snell_camera *camera) {
    double k[9] = {0};
    double four[4];
    if (snl_json_as_numbers(json_object_get(object, "intrinsics"), 4, four)) {
        memcpy(k, (double[9]){four[0], 0, four[2], 0, four[1], four[3], 0, 0, 1}, sizeof k);
    } else if (snl_json_numbers(object, "intrinsics", 9, 3, k) != SNELL_OK || k[1] != 0 ||
               k[3] != 0 || k[6] != 0 || k[7] != 0 || k[8] != 1) {
        return SNL_REFUSE(
            SNELL_BAD_FILE,
            "\"intrinsics\" must be [fx, fy, cx, cy], or [[fx, 0, cx], [0, fy, cy], [0, 0, 1]]");
    }
    if (!camera->width) {
        return SNL_REFUSE(SNELL_BAD_FILE, "\"intrinsics\" need the \"size\" of their picture");
    }
    camera->projection = SNELL_CALIBRATED;
    memcpy(camera->focal, (double[]){k[0], k[4]}, sizeof camera->focal);
    memcpy(camera->principal, (double[]){k[2], k[5]}, sizeof camera->principal);
    return SNELL_OK;
}

static snell_status read_lens(const json_t *object, snell_camera *camera) {
    int type = json_object_get(object, "height") ? SNELL_ORTHOGRAPHIC : SNELL_PERSPECTIVE;
    SNL_REQUIRE(
        snl_json_choice(object, "type", SNL_JSON_KEYS("perspective", "orthographic"), &type));
    camera->projection = type;
    SNL_REQUIRE(snl_json_number(object, "fov", &camera->fov));
    SNL_REQUIRE(snl_json_number(object, "height", &camera->view_height));
    SNL_REQUIRE(snl_json_number(object, "near", &camera->near_distance));
    SNL_REQUIRE(snl_json_number(object, "aperture", &camera->aperture));
    SNL_REQUIRE(snl_json_number(object, "focus", &camera->focus_distance));
    SNL_REQUIRE(snl_read_scene_size(object, &camera->width, &camera->height));
    if (json_object_get(object, "fov") && camera->fov == 0) {
        return SNL_REFUSE(SNELL_BAD_FILE, "\"fov\" must be above zero");
    }
    if (json_object_get(object, "height") &&
        (camera->view_height == 0 || type != SNELL_ORTHOGRAPHIC)) {
        return SNL_REFUSE(SNELL_BAD_FILE,
                          "\"height\" is for an orthographic camera, and must be above zero");
    }
    SNL_REQUIRE(refuse_pair(object, "height", SNL_JSON_KEYS("fov")));
    SNL_REQUIRE(refuse_pair(object, "intrinsics", SNL_JSON_KEYS("fov", "height", "type")));
    return json_object_get(object, "intrinsics") ? read_intrinsics(object, camera) : SNELL_OK;
}

snell_status snl_read_scene_camera(snl_scene_reader *scene, const json_t *object) {
    snell_camera camera = {0};
    double pose[16] = {0};
    SNL_REQUIRE(snl_json_check_keys(object, SNL_JSON_KEYS("name", "type", "eye", "at", "up", "pose",
                                                          "fov", "height", "intrinsics", "size",
                                                          "near", "aperture", "focus")));
    SNL_REQUIRE(snl_json_string(object, "name", &camera.name));
    SNL_REQUIRE(snl_json_vector(object, "eye", camera.eye));
    SNL_REQUIRE(snl_json_vector(object, "at", camera.at));
    SNL_REQUIRE(snl_json_vector(object, "up", camera.up));
    SNL_REQUIRE(snl_json_numbers(object, "pose", 16, 4, pose));
    SNL_REQUIRE(refuse_pair(object, "pose", SNL_JSON_KEYS("eye", "at", "up")));
    SNL_REQUIRE(read_lens(object, &camera));
    if (json_object_get(object, "up") && vec3_length(vec3_from_doubles(camera.up)) == 0) {
        return SNL_REFUSE(SNELL_BAD_FILE, "\"up\" must not be zero");
    }
    camera.flags = (json_object_get(object, "eye") ? 0 : SNELL_CAMERA_CHOOSE_EYE) |
                   (json_object_get(object, "at") ? 0 : SNELL_CAMERA_CHOOSE_AT);
    SNL_REQUIRE(json_object_get(object, "pose") ? snell_pose_camera(&camera, pose) : SNELL_OK);
    return snl_list_camera(scene->world, &camera);
}
