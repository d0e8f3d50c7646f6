/* What the specular lobes share: a surface of GGX microfacets (Walter et al. 2007), each of which
 * splits light as glTF's blend of metal, plastic and glass does.
 *
 * Directions point away from the surface, in a frame whose z is the shading normal. `outgoing` is
 * toward the viewer, and `incoming` toward the light. */
#ifndef SNELL_RENDER_MATERIAL_MICROFACET_TMPL_H
#define SNELL_RENDER_MATERIAL_MICROFACET_TMPL_H

#include "render/material/fresnel_tmpl.h"
#include "render/wavefront/sampler_tmpl.h"

/* A narrower lobe would be lost in the rounding of the normal, so it counts as a mirror. */
#define LEAST_ALPHA 2e-4F

/* A snl_parameters in each lane. */
typedef struct material_lanes {
    triples color, specular_color;
    vfloat alpha, metallic, transmission, specular, eta;
    vmask phong, thin;
} material_lanes;

/* `color` is the first row, which the caller has loaded already. */
SNL_INLINE material_lanes load_material(const float *const parameters[LANES], quads color) {
    const quads blend = load_quads(parameters, offsetof(snl_parameters, roughness));
    const quads coat = load_quads(parameters, offsetof(snl_parameters, specular_color));
    return (material_lanes){color.xyz,
                            coat.xyz,
                            blend.xyz.x * blend.xyz.x,
                            blend.xyz.y,
                            blend.xyz.z,
                            blend.fourth,
                            coat.fourth,
                            has_any((vint)color.fourth, SNL_PHONG),
                            has_any((vint)color.fourth, SNL_THIN)};
}

/* Between equal indices, facets bend nothing. Phong's roughness is only that of its highlight. */
SNL_INLINE vmask is_smooth(const material_lanes *material) {
    return less(material->alpha, splat(LEAST_ALPHA)) | material->phong |
           (~material->thin & equal(material->eta, splat(1)));
}

/* One microfacet, and the shares of the light that it reflects, transmits, and passes on to the
 * diffuse base. */
typedef struct microfacet {
    triples reflected, transmitted, diffuse;
    vfloat refracted_cosine;
    triples normal;
} microfacet;

/* The cosine is between the viewer and the facet's normal, which is left as z. */
SNL_INLINE microfacet split_at_facet(const material_lanes *material, vfloat cosine) {
    cosine = unit_part(cosine);
    const fresnel_terms fresnel = dielectric_fresnel(cosine, material->eta);
    const vfloat grazing = grazing_share(cosine);
    const triples tint = triples_along(triples_all(fresnel.reflectance),
                                       triples_sub(material->specular_color, triples_all(splat(1))),
                                       head_on_reflectance(material->eta) * (1 - grazing));
    const triples coat = triples_scale(
        (triples){unit_part(tint.x), unit_part(tint.y), unit_part(tint.z)}, material->specular);
    const vfloat dielectric = 1 - material->metallic;
    const vfloat base = dielectric * (1 - triples_peak(coat));
    const triples metal = triples_along(triples_all(grazing), material->color, 1 - grazing);
    microfacet facet = {
        triples_choose(material->phong, triples_all(material->specular),
                       triples_along(triples_scale(metal, material->metallic), coat, dielectric)),
        triples_choose(material->phong, triples_all(material->transmission),
                       triples_scale(material->color, base * material->transmission)),
        triples_scale(material->color,
                      choose(material->phong, splat(1), base * (1 - material->transmission))),
        fresnel.refracted_cosine,
        {splat(0), splat(0), splat(1)}};
    /* Past the critical angle, even a surface with no Fresnel reflection must turn it back. */
    const vfloat passes =
        choose(is_positive(fresnel.refracted_cosine) | material->thin, splat(1), splat(0));
    facet.reflected = triples_along(facet.reflected, facet.transmitted, 1 - passes);
    facet.transmitted = triples_scale(facet.transmitted, passes);
    return facet;
}

/* Dupuy and Benyoub, "Sampling Visible GGX Normals with Spherical Caps", 2023. */
SNL_INLINE triples sample_visible_normal(triples outgoing, vfloat alpha, pairs random) {
    const triples stretched =
        triples_unit((triples){alpha * outgoing.x, alpha * outgoing.y, outgoing.z});
    const vfloat height = (1 - random.u) * (1 + stretched.z);
    const vfloat z = height - stretched.z;
    const pairs around = on_circle(square_roots(positive_part(1 - z * z)), random.v);
    return triples_unit(
        (triples){alpha * (around.u + stretched.x), alpha * (around.v + stretched.y), height});
}

SNL_INLINE vfloat stretched_length(triples a, vfloat alpha) {
    return square_roots(alpha * alpha * (a.x * a.x + a.y * a.y) + a.z * a.z);
}

/* The pdf of sample_visible_normal, over the cosine between the viewer and that normal. It is zero
 * for a mirror, which no other direction than its own can find. */
SNL_INLINE vfloat visible_normal_pdf(triples outgoing, vfloat alpha, triples normal) {
    const vfloat square = alpha * alpha;
    const vfloat spread = normal.x * normal.x + normal.y * normal.y + square * normal.z * normal.z;
    const vfloat pdf = square * (float)(2 / SNL_PI) /
                       (spread * spread * (outgoing.z + stretched_length(outgoing, alpha)));
    return choose(is_positive(triples_dot(outgoing, normal)) & is_positive(alpha), pdf, splat(0));
}

/* Smith's chance that a facet which the viewer sees is seen from a direction of this height above
 * or below the surface too. */
SNL_INLINE vfloat unmasked_share(triples outgoing, triples incoming, vfloat height, vfloat alpha) {
    const vfloat own = stretched_length(outgoing, alpha);
    const vfloat share = height * (outgoing.z + own) /
                         (height * own + outgoing.z * stretched_length(incoming, alpha));
    return choose(is_positive(alpha), choose(is_positive(height), unit_part(share), splat(0)),
                  splat(1));
}

/* A direction from one lobe. The weight is the lobe's value there over its pdf. */
typedef struct lobe_sample {
    triples direction, weight;
} lobe_sample;

#endif
