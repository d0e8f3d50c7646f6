#include "render/finish.h"

#include "base/vec3.h"

/* The roughness at which a mirror image has faded out. */
#define BLURRED_ROUGHNESS 0.3

/* Plastic is lit anyway, so even the smoothest shows where a lamp is, as a small highlight. */
#define LEAST_PLASTIC_ROUGHNESS 0.08

/* A narrower highlight would be lost in the rounding of the normal. */
#define LEAST_ROUGHNESS 0.01

snl_finish snl_prepare_finish(const snell_material *material) {
    double roughness = material->roughness;
    double blur = lesser(roughness / BLURRED_ROUGHNESS, 1);
    if (material->type == SNELL_PLASTIC) {
        roughness = greater(roughness, LEAST_PLASTIC_ROUGHNESS);
    } else if (roughness > 0) {
        roughness = greater(roughness, LEAST_ROUGHNESS);
    }
    snl_finish finish = {
        .type = material->type,
        .color = rgb_from_floats(material->color),
        .checker_color = rgb_from_floats(material->checker_color),
        .emission = rgb_from_floats(material->emission),
        .ior = material->ior,
        .transparency = material->transparency,
        .alpha = material->type == SNELL_MATTE ? 0 : (float)(roughness * roughness),
        .sharpness = material->type == SNELL_GLASS ? 1 : (float)(1 - blur * blur),
        .see_through = material->type == SNELL_GLASS || material->transparency > 0,
        .checker_frequency = material->checker_size > 0 ? 1 / material->checker_size : 0};
    finish.layer = finish.see_through ? SNL_SEE_THROUGH : SNL_OPAQUE;
    finish.layer = rgb_peak(finish.emission) > 0 ? SNL_GLOWING : finish.layer;
    finish.plain = finish.type == SNELL_MATTE && finish.layer == SNL_OPAQUE &&
                   finish.checker_frequency == 0 && rgb_peak(finish.color) > 0;
    return finish;
}
