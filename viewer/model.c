/* What the page asks before it draws: the model, a first view, and a structure. */
#include "exchange.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ROOM_PROBES = 9 };

/* A path need not be UTF-8, as JSON must. */
static json_t *json_text(const char *text) {
    json_t *value = json_string(text);
    char *plain = value ? NULL : strdup(text);
    for (char *letter = plain; letter && *letter; letter++) {
        *letter = (char)(*letter & 0x80 ? '?' : *letter);
    }
    value = plain ? json_string(plain) : value;
    free(plain);
    return value;
}

void answer_model(exchange *call) {
    const viewer_options *options = &call->app->options;
    const snell_world_info info = call->app->world_info;
    json_t *warnings = json_array();
    for (size_t i = 0; snell_world_warning(options->world, i); i++) {
        (void)json_array_append_new(warnings, json_text(snell_world_warning(options->world, i)));
    }
    json_t *folders = json_array();
    for (size_t i = 0; i < options->loading.folder_count; i++) {
        (void)json_array_append_new(folders, json_text(options->loading.folders[i]));
    }
    reply_json(call,
               json_pack("{sb so so ss ss sb ss sI so so so s{si si}}", "hasMoreMaterials",
                         info.materials > info.objects + 1, "folders", folders, "path",
                         options->path ? json_text(options->path) : json_null(), "version",
                         snell_version(), "structure",
                         options->structure_names[options->build.structure], "binary",
                         options->build.branches == 2, "buildFlags", options->build_flags,
                         "triangles", (json_int_t)info.triangles, "lower", JSON_TRIPLE(info.lower),
                         "upper", JSON_TRIPLE(info.upper), "warnings", warnings, "limits", "side",
                         MAX_FRAME_SIDE, "pixels", MAX_FRAME_PIXELS));
}

/* If walls surround the eye, the box around what it sees of them, so that an orbit can stay in. */
static json_t *json_room(const snell_stage *stage, const double eye[3]) {
    enum { COUNT = 6 * ROOM_PROBES * ROOM_PROBES };
    double origin[3];
    const snell_scene *scene = snell_stage_scene(stage, origin);
    double lower[3] = {0};
    double upper[3] = {0};
    int escaped = 0;
    for (int i = 0; i < COUNT; i++) {
        int face = i % 6;
        snell_ray ray = {.tmax = INFINITY};
        ray.direction[face % 3] = face < 3 ? 4.5F : -4.5F;
        ray.direction[(face + 1) % 3] = (float)(i / 6 % ROOM_PROBES - 4);
        ray.direction[(face + 2) % 3] = (float)(int)(i / 6 / ROOM_PROBES - 4);
        for (int axis = 0; axis < 3; axis++) {
            ray.origin[axis] = (float)fmax(-1e30, fmin(1e30, eye[axis] - origin[axis]));
        }
        snell_hit hit = {0};
        bool found = snell_trace(scene, &ray, &hit, 1, NULL) == SNELL_OK && isfinite(hit.t);
        escaped += !found;
        for (int axis = 0; found && axis < 3; axis++) {
            lower[axis] = fmin(lower[axis], (double)hit.t * ray.direction[axis]);
            upper[axis] = fmax(upper[axis], (double)hit.t * ray.direction[axis]);
        }
    }
    for (int axis = 0; axis < 3; axis++) {
        double margin = 0.02 * (upper[axis] - lower[axis]);
        lower[axis] = eye[axis] + fmin(0, lower[axis] + margin);
        upper[axis] = eye[axis] + fmax(0, upper[axis] - margin);
    }
    return escaped > COUNT / 5
               ? json_null()
               : json_pack("{so so}", "lower", JSON_TRIPLE(lower), "upper", JSON_TRIPLE(upper));
}

void answer_camera(exchange *call) {
    snell_camera camera = first_camera(call->app);
    if (has_parameter(call, "up")) {
        get_numbers(call, "up", 3, camera.up);
        camera.flags |= SNELL_CAMERA_CHOOSE_EYE | SNELL_CAMERA_CHOOSE_AT;
    }
    uint32_t width = 0;
    uint32_t height = 0;
    get_size(call, &width, &height);
    /* A view takes many trial rays, and is the same whatever answers them. */
    const built_stage *built = get_given_stage(call, SNELL_SAH, false);
    if (!built ||
        !succeeded(call, snell_choose_camera(built->stage, (double)width / height, &camera))) {
        return;
    }
    snell_settings settings = snell_world_settings(call->app->options.world);
    snell_render_options options = {.camera = &camera, .depth = settings.depth};
    float chosen = 0;
    if (!(settings.flags & SNELL_SETTINGS_CHOOSE_EXPOSURE) ||
        succeeded(call, snell_choose_exposure(built->stage, &options, width, height, &chosen))) {
        reply_json(call, json_pack("{so so so sf sf so}", "eye", JSON_TRIPLE(camera.eye), "at",
                                   JSON_TRIPLE(camera.at), "up", JSON_TRIPLE(camera.up), "fov",
                                   camera.fov, "exposure", chosen + settings.exposure, "room",
                                   json_room(built->stage, camera.eye)));
    }
}

void answer_structure(exchange *call) {
    const built_stage *built = get_stage(call);
    if (built) {
        snell_scene_info info = snell_describe(snell_stage_scene(built->stage, NULL));
        reply_json(call, json_pack("{sf sI sI sI}", "seconds", built->seconds, "bytes",
                                   (json_int_t)info.bytes, "dropped", (json_int_t)info.dropped,
                                   "primitives", (json_int_t)info.primitives));
    }
}
