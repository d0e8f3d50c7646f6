#include "render/finish.h"

#include "base/vec3.h"

/* The roughness at which a mirror image has faded out. */
#define BLURRED_ROUGHNESS 0.3

/* Plastic is lit anyway, so even the smoothest shows where a lamp is, as a small highlight. */
#define LEAST_PLASTIC_ROUGHNESS 0.08

/* A narrower highlight would be lost in the rounding of the normal. */
#define LEAST_ROUGHNESS 0.01

static unsigned traits_of(const snell_material *material, const snl_finish *finish) {
    unsigned traits = material->type == SNELL_MATTE     ? SNL_IS_MATTE
                      : material->type == SNELL_METAL   ? SNL_IS_METAL
                      : material->type == SNELL_PLASTIC ? SNL_IS_PLASTIC
                                                        : SNL_IS_GLASS;
    const snl_look *look = &finish->look;
    bool lit = material->type == SNELL_MATTE ? rgb_peak(look->color) > 0 : look->alpha > 0;
    return traits | (lit ? SNL_TAKES_LIGHT : 0) | (finish->layer == SNL_GLOWING ? SNL_EMITS : 0) |
           (finish->see_through || finish->checker_frequency > 0 ? SNL_VARIES : 0);
}

snl_finish snl_prepare_finish(const snell_material *material) {
    double roughness = material->roughness;
    double blur = lesser(roughness / BLURRED_ROUGHNESS, 1);
    if (material->type == SNELL_PLASTIC) {
        roughness = greater(roughness, LEAST_PLASTIC_ROUGHNESS);
    } else if (roughness > 0) {
        roughness = greater(roughness, LEAST_ROUGHNESS);
    }
    snl_finish finish = {
        .look = {.color = rgb_from_floats(material->color),
                 .emission = rgb_from_floats(material->emission),
                 .alpha = material->type == SNELL_MATTE ? 0 : (float)(roughness * roughness),
                 .sharpness = material->type == SNELL_GLASS ? 1 : (float)(1 - blur * blur),
                 .ratio = material->type == SNELL_PLASTIC ? 1 / material->ior : 1},
        .type = material->type,
        .checker_color = rgb_from_floats(material->checker_color),
        .ior = material->ior,
        .transparency = material->transparency,
        .see_through = material->type == SNELL_GLASS || material->transparency > 0,
        .checker_frequency = material->checker_size > 0 ? 1 / material->checker_size : 0};
    finish.layer = finish.see_through ? SNL_SEE_THROUGH : SNL_OPAQUE;
    finish.layer = rgb_peak(finish.look.emission) > 0 ? SNL_GLOWING : finish.layer;
    set_traits(&finish.look, traits_of(material, &finish));
    return finish;
}
