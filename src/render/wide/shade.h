/* Each hit gives its emission and its share of the ambient light, a point for the lamps to light,
 * and up to two more rays. A step that no lane needs is skipped, and changes no other lane. */
#ifndef SNELL_RENDER_WIDE_SHADE_H
#define SNELL_RENDER_WIDE_SHADE_H

#include "render/wide/contact.h"

/* One vector of a batch, part of the way through. */
typedef struct shading {
    size_t first;
    vint traits, slots, paths;
    triples weight, color;
    contact at;
    triples origin;
    triples diffuse; /* the weight of the matte part */
    triples blurred; /* the weight of the reflection that is taken to see the ambient light */
    triples head_on;
    vfloat alpha, sharpness;
} shading;

/* Rays that leave one side of a vector of hits. */
typedef struct bounce {
    unsigned lanes;
    square origins, directions, weights;
} bounce;

SNL_INLINE unsigned weighty_lanes(triples weight) {
    const vfloat least = splat(SNL_LEAST_WEIGHT);
    return mask_bits(at_most(least, weight.x) | at_most(least, weight.y) |
                     at_most(least, weight.z));
}

/* A ray that a shading normal sends through the wrong side is mirrored back, and not lost. */
SNL_INLINE void aim_bounce(bounce *rays, const contact *at, float side, triples origin,
                           triples direction, triples weight) {
    vmask astray = less(triples_dot(direction, at->facing) * side, splat(0));
    direction = triples_choose(astray, reflect(direction, at->facing), direction);
    direction = triples_scale(direction, 1 / square_roots(triples_dot(direction, direction)));
    rays->origins = to_square(origin, splat(0));
    rays->directions = to_square(direction, splat(INFINITY));
    rays->weights = to_square(weight, splat(0));
}

SNL_INLINE snl_path *queue_bounce(snl_wavefront *wave, const bounce *rays, unsigned lane,
                                  const snl_path *parent, uint32_t slot) {
    snell_ray *ray = &wave->waiting_rays.items[wave->waiting_rays.count++];
    quad_store(ray, lane_quad(&rays->origins, lane));
    quad_store((char *)ray + sizeof(quad), lane_quad(&rays->directions, lane));
    snl_path *path = &wave->waiting_paths.items[wave->waiting_paths.count++];
    *path = (snl_path){lane_quad(&rays->weights, lane), slot, parent->depth + 1, parent->inside};
    return path;
}

/* In the order of the hits, whatever the number of lanes. */
SNL_INLINE void queue_bounces(snl_wavefront *wave, const shading *hits, const bounce *reflected,
                              const bounce *refracted) {
    for (unsigned lanes = reflected->lanes | refracted->lanes; lanes;) {
        unsigned lane = take_bit(&lanes);
        const snl_path *parent = &wave->paths[hits->paths[lane]];
        uint32_t slot = (uint32_t)hits->slots[lane];
        if (parent->depth >= wave->setup->depth) {
            continue;
        }
        if (reflected->lanes >> lane & 1) {
            (void)queue_bounce(wave, reflected, lane, parent, slot);
            wave->stats.reflection_rays++;
        }
        if (refracted->lanes >> lane & 1) {
            queue_bounce(wave, refracted, lane, parent, slot)->inside =
                wave->beyond[hits->first + lane];
            wave->stats.refraction_rays++;
        }
    }
}

/* Metal, glass and plastic's coat. */
SNL_INLINE void shade_glossy(snl_wavefront *wave, shading *hits) {
    const contact *at = &hits->at;
    const triples zero = {0};
    triples gloss = load_quads(wave->survey.look_of + hits->first, offsetof(snl_look, alpha)).xyz;
    hits->alpha = gloss.x;
    hits->sharpness = gloss.y;
    const vfloat ratio = gloss.z;
    /* The normal that bends rays: the shading one, unless the ray sees it from behind. */
    triples normal = triples_choose(less(triples_dot(at->shading, at->direction), splat(0)),
                                    at->shading, at->facing);
    vfloat cosine = at_most_one(-triples_dot(normal, at->direction));

    hits->head_on = hits->color;
    triples reflected = triples_along(hits->color, triples_sub(triples_all(splat(1)), hits->color),
                                      grazing_share(cosine));
    bounce refraction;
    refraction.lanes = 0;
    vmask clear = has_any(hits->traits, SNL_IS_PLASTIC | SNL_IS_GLASS);
    if (mask_bits(clear)) {
        interface crossed = cross_interface(cosine, ratio);
        hits->head_on = triples_choose(clear, triples_all(head_on_reflectance(ratio)), hits->color);
        reflected = triples_choose(clear, triples_all(crossed.reflectance), reflected);
        triples passed =
            triples_scale(triples_multiply(hits->weight, hits->color), 1 - crossed.reflectance);
        hits->diffuse =
            triples_choose(has_any(hits->traits, SNL_IS_PLASTIC), passed, hits->diffuse);
        refraction.lanes = mask_bits(has_any(hits->traits, SNL_IS_GLASS)) & weighty_lanes(passed);
        if (refraction.lanes) {
            triples bent = refract(at->direction, normal, ratio, crossed.refracted_cosine);
            aim_bounce(&refraction, at, -1, contact_origin(wave->surfaces + hits->first, at, -1),
                       triples_choose(has_any(hits->traits, SNL_REFRACTS), bent, at->direction),
                       passed);
        }
    }
    store(wave->reflectance + hits->first, reflected.y);
    reflected = triples_choose(has_any(hits->traits, SNL_IS_GLOSSY),
                               triples_multiply(hits->weight, reflected), zero);
    hits->blurred = triples_scale(reflected, 1 - hits->sharpness);
    reflected = triples_scale(reflected, hits->sharpness);
    bounce reflection;
    reflection.lanes = weighty_lanes(reflected);
    if (reflection.lanes | refraction.lanes) {
        aim_bounce(&reflection, at, 1, hits->origin, reflect(at->direction, normal), reflected);
        queue_bounces(wave, hits, &reflection, &refraction);
    }
}

SNL_INLINE void append(snl_column column, size_t count, unsigned lanes, vfloat values) {
    store(column + count, lanes == ALL_LANES ? values : packed(values, lanes));
}

SNL_INLINE void append_triples(snl_column columns[3], size_t count, unsigned lanes, triples a) {
    append(columns[0], count, lanes, a.x);
    append(columns[1], count, lanes, a.y);
    append(columns[2], count, lanes, a.z);
}

SNL_INLINE void add_lit_points(snl_lit_points *list, const shading *hits, unsigned lanes) {
    const size_t count = list->count;
    list->count += count_bits(lanes);
    append_triples(list->origin, count, lanes, hits->origin);
    append_triples(list->normal, count, lanes, hits->at.shading);
    append_triples(list->diffuse, count, lanes,
                   triples_scale(hits->diffuse, splat((float)(1 / SNL_PI))));
    append(list->lift, count, lanes, hits->at.lift);
    append(list->alpha, count, lanes, hits->alpha);
    append(list->tag, count, lanes, (vfloat)(hits->paths * SNL_BATCH + hits->slots));
    if (mask_bits(is_positive(hits->alpha))) {
        append_triples(list->to_viewer, count, lanes, triples_scale(hits->at.direction, splat(-1)));
        append_triples(list->head_on, count, lanes, triples_multiply(hits->weight, hits->head_on));
        append_triples(list->grazing, count, lanes, hits->weight);
        append(list->blurred, count, lanes, 1 - hits->sharpness);
    }
}

/* Returns the ambient light that the hits pass on. */
SNL_INLINE triples shade_surfaces(snl_wavefront *wave, shading *hits) {
    const triples zero = {0};
    hits->at = find_contact(wave, wave->rays, hits->first);
    hits->origin = contact_origin(wave->surfaces + hits->first, &hits->at, 1);
    hits->diffuse = triples_choose(has_any(hits->traits, SNL_IS_MATTE),
                                   triples_multiply(hits->weight, hits->color), zero);
    hits->blurred = hits->head_on = zero;
    hits->alpha = hits->sharpness = splat(0);
    if (mask_bits(has_any(hits->traits, SNL_IS_GLOSSY))) {
        shade_glossy(wave, hits);
    }
    const unsigned lit = mask_bits(has_any(hits->traits, SNL_TAKES_LIGHT));
    const uint32_t shift_mask = wave->setup->shift_mask;
    for (uint32_t shift = 0; lit && shift <= shift_mask; shift++) {
        vmask others = has_any(hits->slots ^ (int32_t)shift, shift_mask);
        add_lit_points(&wave->lit[shift], hits, lit & ~mask_bits(others));
    }
    return triples_multiply(triples_add(hits->diffuse, hits->blurred),
                            triples_splat(wave->setup->lighting.ambient));
}

SNL_INLINE void shade_vector(snl_wavefront *wave, size_t first, size_t count, bool one_path) {
    const float *const *looks = wave->survey.look_of + first;
    const quads color = load_quads(looks, offsetof(snl_look, color));
    shading hits;
    hits.first = first;
    hits.color = color.xyz;
    hits.traits = __builtin_convertvector(color.fourth, vint);
    const vint places = lane_numbers() + (int32_t)first;
    hits.paths = one_path ? splat_int(0) : places;
    hits.slots = one_path ? places : (vint)LOAD_FIELD(wave->paths + first, snl_path, slot).xyz.x;
    hits.weight =
        one_path ? triples_all(splat(1)) : LOAD_FIELD(wave->paths + first, snl_path, weight).xyz;

    triples radiance = {0};
    if (mask_bits(has_any(hits.traits, SNL_EMITS))) {
        radiance =
            triples_multiply(hits.weight, load_quads(looks, offsetof(snl_look, emission)).xyz);
    }
    if (mask_bits(has_any(hits.traits, SNL_IS_MATTE | SNL_IS_GLOSSY))) {
        radiance = triples_add(radiance, shade_surfaces(wave, &hits));
    }
    const square radiances = to_square(radiance, splat(0));
#pragma GCC unroll 16
    for (unsigned lane = 0; lane < LANES; lane++) {
        if (one_path) {
            wave->radiance[first + lane] = lane_quad(&radiances, lane);
        } else if (first + lane < count) {
            add_radiance(wave, wave->paths[first + lane].slot, lane_quad(&radiances, lane));
        }
    }
}

static void shade_hits(snl_wavefront *wave, size_t count, bool one_path) {
    for (size_t first = 0; one_path && first < count; first += LANES) {
        shade_vector(wave, first, count, true);
    }
    for (size_t first = 0; !one_path && first < count; first += LANES) {
        shade_vector(wave, first, count, false);
    }
}

#endif
