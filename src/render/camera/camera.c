#include "render/camera/camera.h"

#include "base/float_mode.h"
#include "world/picture.h"

snell_status snl_prepare_camera(const snell_stage *stage, const snell_camera *wanted,
                                uint32_t width, uint32_t height, snl_camera *camera) {
    SNL_REQUIRE(snl_check_size(width, height));
    const double aspect = (double)width / height;
    snell_camera whole = wanted ? *wanted : stage->world->camera;
    SNL_REQUIRE(snell_choose_camera(stage, aspect, &whole));
    const bool parallel = whole.projection == SNELL_ORTHOGRAPHIC;
    const vec3 eye = vec3_from_doubles(whole.eye);
    *camera = aim_camera(vec3_sub(eye, stage->origin), vec3_sub(vec3_from_doubles(whole.at), eye),
                         vec3_from_doubles(whole.up),
                         parallel ? whole.view_height / 2 : snl_tan_degrees(whole.fov / 2), aspect);
    camera->parallel = parallel;
    camera->z_is_up =
        stage->world->up.z > 0 || (whole.up[0] == 0 && whole.up[1] == 0 && whole.up[2] > 0);
    camera->near_distance = whole.near_distance;
    camera->lens_radius = whole.aperture / 2;
    camera->focus_distance = whole.focus_distance > 0
                                 ? whole.focus_distance
                                 : vec3_length(vec3_sub(vec3_from_doubles(whole.at), eye));
    camera->pixel_width = camera->pixel_height = 2 * camera->half_height / height;
    if (whole.projection == SNELL_CALIBRATED) {
        camera->half_width = whole.width / (2 * whole.focal[0]);
        camera->half_height = whole.height / (2 * whole.focal[1]);
        camera->pixel_width = (double)whole.width / width / whole.focal[0];
        camera->pixel_height = (double)whole.height / height / whole.focal[1];
        camera->middle_right = ((whole.width - 1) / 2.0 - whole.principal[0]) / whole.focal[0];
        camera->middle_up = (whole.principal[1] - (whole.height - 1) / 2.0) / whole.focal[1];
    }
    return SNELL_OK;
}

void snl_pass_lens(const snl_camera *camera, float u, float v, snell_ray *ray) {
    const snl_turn turn = snl_turn_by_degrees(360.0 * v);
    const double radius = camera->lens_radius * sqrt((double)u);
    const vec3 shift = camera_vector(camera, radius * turn.cosine, radius * turn.sine, 0);
    const vec3 direction = vec3_from_floats(ray->direction);
    const vec3 to_focus =
        vec3_scale(direction, camera->focus_distance / vec3_dot(direction, camera->forward));
    vec3_to_floats(vec3_add(vec3_from_floats(ray->origin), shift), ray->origin);
    vec3_to_floats(vec3_normalize(vec3_sub(to_focus, shift)), ray->direction);
}

snell_status snell_camera_rays(const snell_stage *stage, const snell_camera *camera, uint32_t width,
                               uint32_t height, snell_ray *rays) {
    if (!stage || !rays) {
        return SNL_REFUSE_NULL();
    }
    snl_float_mode mode = snl_enter_standard_floats();
    snl_camera own;
    snell_status status = snl_prepare_camera(stage, camera, width, height, &own);
    for (size_t row = 0; status == SNELL_OK && row < height; row++) {
        for (size_t column = 0; column < width; column++) {
            *rays++ = pixel_ray(&own, width, height, column, row);
        }
    }
    snl_leave_standard_floats(mode);
    return status;
}
