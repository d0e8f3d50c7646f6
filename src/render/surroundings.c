/* The light that comes from afar, by direction. */
#include "render/lighting.h"

static double smooth_step(double value) {
    const double share = clamp_to_unit(value + 0.5);
    return share * share * (3 - 2 * share);
}

/* Metal shows only what is around it. So a model that brings no sky stands over a dim floor, under
 * a pale dome, with a soft box above the camera's left and a fainter one on the right. x is the
 * camera's right, y is up, and z points at the camera. */
static rgb studio_radiance(const snl_lighting *lighting, vec3 direction, float alpha) {
    static const vec3 boxes[2] = {{-0.62, 0.58, 0.53}, {0.85, 0.35, -0.39}};
    const double softness = 0.12 + 2.2 * alpha;
    const double dome = 0.36 + 0.2 * direction.y + 0.1 * direction.z;
    double level = 0.11 + (dome - 0.11) * smooth_step((direction.y + 0.1) / softness);
    for (int i = 0; i < 2; i++) {
        const double inside = (vec3_dot(direction, boxes[i]) - 0.9) / (0.06 + 1.5 * alpha);
        level += smooth_step(inside) * (i ? 0.6 : 1.1) / (1 + 4 * alpha);
    }
    return (rgb){0.96F, 0.98F, 1.04F} * (float)(level * lighting->studio);
}

rgb snl_radiance_from_afar(const snl_lighting *lighting, vec3 direction, float spread,
                           bool reflected) {
    direction = matrix_turn(&lighting->to_sky, direction);
    if (lighting->sky_light) {
        return snl_sky_radiance(lighting->sky_light, direction, spread);
    }
    return lighting->studio > 0 && reflected ? studio_radiance(lighting, direction, 0)
                                             : lighting->sky;
}

rgb snl_ambient_toward(const snl_lighting *lighting, vec3 normal) {
    return lighting->sky_light && !lighting->own_ambient
               ? snl_blurred_sky(lighting->sky_light, matrix_turn(&lighting->to_sky, normal), 1)
               : lighting->ambient;
}

rgb snl_blurred_toward(const snl_lighting *lighting, vec3 direction, float alpha) {
    direction = matrix_turn(&lighting->to_sky, direction);
    if (lighting->sky_light && !lighting->own_ambient) {
        return snl_blurred_sky(lighting->sky_light, direction, alpha);
    }
    return lighting->studio > 0 ? studio_radiance(lighting, direction, alpha) : lighting->ambient;
}
