#include "render/pinhole.h"

#include "base/float_mode.h"
#include "world/picture.h"

snell_status snl_prepare_pinhole(const snell_stage *stage, const snell_camera *camera,
                                 uint32_t width, uint32_t height, snl_pinhole *pinhole) {
    SNL_REQUIRE(snl_check_size(width, height));
    const double aspect = (double)width / height;
    snell_camera whole = camera ? *camera : stage->world->camera;
    SNL_REQUIRE(snell_choose_camera(stage, aspect, &whole));
    const bool parallel = whole.projection == SNELL_ORTHOGRAPHIC;
    const vec3 eye = vec3_from_doubles(whole.eye);
    *pinhole =
        aim_pinhole(vec3_sub(eye, stage->origin), vec3_sub(vec3_from_doubles(whole.at), eye),
                    vec3_from_doubles(whole.up),
                    parallel ? whole.view_height / 2 : snl_tan_degrees(whole.fov / 2), aspect);
    pinhole->parallel = parallel;
    pinhole->z_is_up =
        stage->world->up.z > 0 || (whole.up[0] == 0 && whole.up[1] == 0 && whole.up[2] > 0);
    pinhole->near_distance = whole.near_distance;
    pinhole->lens_radius = whole.aperture / 2;
    pinhole->focus_distance = whole.focus_distance > 0
                                  ? whole.focus_distance
                                  : vec3_length(vec3_sub(vec3_from_doubles(whole.at), eye));
    pinhole->pixel_width = pinhole->pixel_height = 2 * pinhole->half_height / height;
    if (whole.projection == SNELL_CALIBRATED) {
        pinhole->half_width = whole.width / (2 * whole.focal[0]);
        pinhole->half_height = whole.height / (2 * whole.focal[1]);
        pinhole->pixel_width = (double)whole.width / width / whole.focal[0];
        pinhole->pixel_height = (double)whole.height / height / whole.focal[1];
        pinhole->middle_right = ((whole.width - 1) / 2.0 - whole.principal[0]) / whole.focal[0];
        pinhole->middle_up = (whole.principal[1] - (whole.height - 1) / 2.0) / whole.focal[1];
    }
    return SNELL_OK;
}

snell_status snell_camera_rays(const snell_stage *stage, const snell_camera *camera, uint32_t width,
                               uint32_t height, snell_ray *rays) {
    if (!stage || !rays) {
        return SNL_REFUSE_NULL();
    }
    snl_float_mode mode = snl_enter_standard_floats();
    snl_pinhole pinhole;
    snell_status status = snl_prepare_pinhole(stage, camera, width, height, &pinhole);
    for (size_t row = 0; status == SNELL_OK && row < height; row++) {
        for (size_t column = 0; column < width; column++) {
            *rays++ = pixel_ray(&pinhole, width, height, column, row);
        }
    }
    snl_leave_standard_floats(mode);
    return status;
}
