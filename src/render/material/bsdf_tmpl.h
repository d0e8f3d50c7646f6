/* The BSDF: a sum of lobes, each of which has a file with its evaluate, sample and pdf.
 *
 * One microfacet decides how a hit's light is divided among the lobes. The path tracer draws it
 * from those that the viewer sees, and Whitted's method takes the surface itself, which gives the
 * specular lobes' mirror limits. What other facets would block is not lost: it leaves through the
 * diffuse lobe of the same side. So the lobes of a white surface add up to exactly 1 at any
 * roughness and index, with no table of albedos.
 *
 * A new lobe gets a place in `lobe`, its weight in divide_light, and a term in each of
 * bsdf_evaluate and bsdf_sample. */
#ifndef SNELL_RENDER_MATERIAL_BSDF_TMPL_H
#define SNELL_RENDER_MATERIAL_BSDF_TMPL_H

#include "render/material/diffuse_tmpl.h"
#include "render/material/reflection_tmpl.h"
#include "render/material/transmission_tmpl.h"
#include "render/wavefront/interaction_tmpl.h"

typedef enum lobe { DIFFUSE, REFLECTION, TRANSMISSION, DIFFUSE_TRANSMISSION, LOBES } lobe;

typedef struct bsdf {
    unsigned scattering, specular, transmitting; /* sets of lanes, each within the one before */
    /* What each lobe takes. Unless some lane is specular, all but the first weight is undefined,
     * and so is the rest of this struct. */
    triples weights[LOBES];
    triples reflected, transmitted; /* the directions of those two lobes' samples */
    triples outgoing;
    shading_frame axes;
    material_lanes material;
} bsdf;

/* `color` is from load_colors. A BSDF with specular lanes still needs divide_light. */
SNL_INLINE void load_bsdf(const snl_wavefront *wave, size_t first, quads color,
                          const interaction *at, bsdf *f) {
    const vmask scatters = has_any((vint)color.fourth, SNL_SCATTERS);
    f->scattering = mask_bits(scatters);
    f->specular = mask_bits(has_any((vint)color.fourth, SNL_SPECULAR));
    f->transmitting = 0;
    color.xyz = f->weights[DIFFUSE] = triples_where(scatters, color.xyz);
    if (f->specular) {
        f->material = load_material(wave->parameters + first, color);
        f->transmitting = f->specular & mask_bits(is_positive(f->material.transmission));
        f->axes = frame_about(at->shading);
        f->outgoing = into_frame(&f->axes, triples_scale(at->direction, splat(-1)));
        f->outgoing.z = larger(f->outgoing.z, splat(1e-6F));
    }
}

SNL_INLINE void divide_light(bsdf *f, const microfacet *facet) {
    const vmask specular = mask_of(f->specular);
    const lobe_sample mirrored = reflection_sample(&f->material, f->outgoing, facet);
    const triples masked = triples_sub(facet->reflected, mirrored.weight);
    f->reflected = mirrored.direction;
    f->weights[REFLECTION] = triples_where(specular, mirrored.weight);
    f->weights[DIFFUSE] = triples_choose(
        specular, triples_add(facet->diffuse, triples_multiply(masked, f->material.color)),
        f->weights[DIFFUSE]);
    f->transmitted = f->weights[TRANSMISSION] = f->weights[DIFFUSE_TRANSMISSION] = (triples){0};
    if (f->transmitting) {
        const vmask transmits = mask_of(f->transmitting);
        const lobe_sample passed = transmission_sample(&f->material, f->outgoing, facet);
        f->transmitted = passed.direction;
        f->weights[TRANSMISSION] = triples_where(transmits, passed.weight);
        f->weights[DIFFUSE_TRANSMISSION] =
            triples_where(transmits, triples_sub(facet->transmitted, passed.weight));
    }
}

/* Divides the light by a facet that is drawn at random. */
SNL_INLINE void draw_facet(bsdf *f, pairs random) {
    material_lanes *material = &f->material;
    const vmask smooth = is_smooth(material);
    material->alpha = choose(smooth, splat(0), material->alpha);
    /* Phong's parts may add up to more than 1, with which light would grow without end. */
    const vfloat room = positive_part(1 - material->specular - material->transmission);
    const vfloat peak = triples_peak(material->color);
    material->color = triples_scale(
        material->color, choose(material->phong & less(room, peak), room / peak, splat(1)));
    const triples normal =
        triples_choose(smooth, (triples){splat(0), splat(0), splat(1)},
                       sample_visible_normal(f->outgoing, material->alpha, random));
    microfacet facet = split_at_facet(material, triples_dot(f->outgoing, normal));
    facet.normal = normal;
    divide_light(f, &facet);
}

SNL_INLINE vfloat total_weight(const bsdf *f) {
    vfloat total = splat(0);
    for (int i = 0; i < LOBES; i++) {
        total += triples_peak(f->weights[i]);
    }
    return total;
}

/* A lobe's value, times the MIS weight of a light sample against that lobe's own samples. Their pdf
 * includes the lobe's chance, for which a specular lobe's weight stands. */
SNL_INLINE triples weigh_diffuse(const bsdf *f, lobe which, vfloat cosine, vfloat light_pdf) {
    const vfloat chance =
        f->specular ? triples_peak(f->weights[which]) / total_weight(f) : splat(1);
    return triples_scale(diffuse_evaluate(f->weights[which], cosine),
                         mis_weight(light_pdf, diffuse_pdf(cosine) * chance));
}

SNL_INLINE triples weigh_specular(unsigned lanes, triples value, vfloat light_pdf) {
    const vfloat pdf = triples_peak(value);
    return triples_where(mask_of(lanes) & is_positive(pdf),
                         triples_scale(value, mis_weight(light_pdf, pdf)));
}

/* The BSDF times the cosine, toward a light sample of this pdf and with its MIS weight. A pdf of
 * infinity gives the plain value. The direction is in the stage's frame. */
SNL_INLINE triples bsdf_evaluate(const bsdf *f, triples direction, vfloat cosine,
                                 vfloat light_pdf) {
    triples value = weigh_diffuse(f, DIFFUSE, cosine, light_pdf);
    if (!f->specular) {
        return value;
    }
    const triples incoming = into_frame(&f->axes, direction);
    const triples reflection = reflection_evaluate(&f->material, f->outgoing, incoming);
    value = triples_add(value, weigh_specular(f->specular, reflection, light_pdf));
    const unsigned through = f->transmitting & mask_bits(less(cosine, splat(0)));
    if (through) {
        const triples transmission = transmission_evaluate(&f->material, f->outgoing, incoming);
        const triples beyond =
            triples_add(weigh_diffuse(f, DIFFUSE_TRANSMISSION, -cosine, light_pdf),
                        weigh_specular(through, transmission, light_pdf));
        value = triples_choose(mask_of(through), beyond, value);
    }
    return value;
}

typedef struct scattered_ray {
    triples direction; /* in the shading frame */
    triples weight;
    vfloat pdf; /* as bsdf_evaluate has it for MIS; 0 for a mirror or clear glass */
    vmask diffuse;
    vmask crosses;  /* to the far side */
    vmask straight; /* and on unbent, through a smooth thin wall */
} scattered_ray;

/* Picks a lobe in proportion to its weight, by `choice`. The specular lobes have their directions
 * from the facet, and the diffuse ones take this one, which is from diffuse_sample or a guide. */
SNL_INLINE scattered_ray bsdf_sample(const bsdf *f, triples diffuse, vfloat choice) {
    scattered_ray picked = {diffuse, f->weights[DIFFUSE], diffuse_pdf(diffuse.z),
                            .diffuse = mask_of(ALL_LANES)};
    if (!f->specular) {
        return picked;
    }
    const vfloat total = total_weight(f);
    const triples beyond = {diffuse.x, diffuse.y, -diffuse.z};
    const triples directions[LOBES] = {diffuse, f->reflected, f->transmitted, beyond};
    const vfloat pdfs[LOBES] = {
        picked.pdf / total, reflection_pdf(&f->material, f->outgoing, f->reflected),
        f->transmitting ? transmission_pdf(&f->material, f->outgoing, f->transmitted) : splat(0),
        picked.pdf / total};
    const vmask specular = mask_of(f->specular);
    vint which = splat_int(DIFFUSE);
    vfloat before = splat(0);
#pragma GCC unroll 4
    for (int i = 0; i < LOBES; i++) {
        const vfloat peak = triples_peak(f->weights[i]);
        const vmask takes = specular & at_most(before, choice * total) & is_positive(peak);
        picked.direction = triples_choose(takes, directions[i], picked.direction);
        picked.weight =
            triples_choose(takes, triples_scale(f->weights[i], total / peak), picked.weight);
        picked.pdf = choose(takes, peak * pdfs[i], picked.pdf);
        which = choose_ints(takes, splat_int(i), which);
        before += peak;
    }
    picked.direction = triples_choose(specular, triples_unit(picked.direction), picked.direction);
    picked.crosses = less_ints(splat_int(REFLECTION), which);
    picked.diffuse = ~has_any(splat_int(1) << which, 1U << REFLECTION | 1U << TRANSMISSION);
    picked.straight = picked.crosses & f->material.thin & ~is_positive(f->material.alpha);
    return picked;
}

#endif
