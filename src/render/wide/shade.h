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
    triples head_on, grazing; /* what a highlight reflects, before the weight */
    triples mirrored;         /* the direction of a sharp reflection */
    vfloat alpha, sharpness;
} shading;

/* Rays that leave one side of a vector of hits. */
typedef struct bounce {
    unsigned lanes;
    square origins, directions, weights;
} bounce;

/* How a glossy surface divides the light that a ray brings. */
typedef struct division {
    triples reflected; /* before the weight */
    triples refracted; /* after it */
    vmask refracts;
    unsigned must_reflect, must_refract; /* the lanes that do so whatever their weight */
} division;

SNL_INLINE unsigned weighty_lanes(const snl_setup *setup, triples weight) {
    const vfloat least = splat(setup->exhaustive ? FLT_MIN : SNL_LEAST_WEIGHT);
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
                                  const snl_path *parent, uint32_t slot, float length) {
    snell_ray *ray = &wave->waiting_rays.items[wave->waiting_rays.count++];
    quad_store(ray, lane_quad(&rays->origins, lane));
    quad_store((char *)ray + sizeof(quad), lane_quad(&rays->directions, lane));
    snl_path *path = &wave->waiting_paths.items[wave->waiting_paths.count++];
    *path = (snl_path){lane_quad(&rays->weights, lane),
                       slot,
                       parent->depth + 1,
                       parent->inside,
                       length,
                       parent->reflected};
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
        const float length = parent->length + wave->hits[hits->first + lane].t;
        if (reflected->lanes >> lane & 1) {
            queue_bounce(wave, reflected, lane, parent, slot, length)->reflected = true;
            wave->stats.reflection_rays++;
        }
        if (refracted->lanes >> lane & 1) {
            queue_bounce(wave, refracted, lane, parent, slot, length)->inside =
                wave->beyond[hits->first + lane];
            wave->stats.refraction_rays++;
        }
    }
}

/* glTF's mix of metal with a coat over a matte or clear base. The coat follows Fresnel's exact
 * curve, stretched between the values that KHR_materials_specular gives to its two ends. On entry
 * the parts are those of metal. */
SNL_INLINE void divide_blends(const float *const *looks, shading *hits, vmask blend, vfloat fresnel,
                              vfloat head_on, division *parts) {
    const triples mix = load_quads(looks, offsetof(snl_look, metallic)).xyz;
    const triples tint = load_quads(looks, offsetof(snl_look, specular_color)).xyz;
    const vfloat metallic = mix.x;
    const vfloat coated = (1 - metallic) * mix.z;
    const triples tinted = {at_most_one(tint.x * head_on), at_most_one(tint.y * head_on),
                            at_most_one(tint.z * head_on)};
    /* Few of a rough surface's facets are seen at a grazing angle, so its rim stays dull. */
    const vfloat rim =
        choose(less(fresnel, splat(1)), at_most_one((1 - hits->alpha) * 1.1F), splat(1));
    const vfloat rise = rim * at_most_one(positive_part((fresnel - head_on) / (1 - head_on)));
    const triples coat = triples_along(tinted, triples_sub(triples_all(splat(1)), tinted), rise);
    const vfloat strongest = vmax(vmax(coat.x, coat.y), coat.z);
    /* Beyond the critical angle nothing passes, however weak the coat. */
    const vfloat lost = choose(less(fresnel, splat(1)), coated, 1 - metallic);
    const triples passed = triples_scale(triples_multiply(hits->weight, hits->color),
                                         positive_part(1 - metallic - lost * strongest));
    parts->reflected =
        triples_choose(blend, triples_along(triples_scale(parts->reflected, metallic), coat, lost),
                       parts->reflected);
    parts->refracted = triples_choose(blend, triples_scale(passed, mix.y), parts->refracted);
    parts->refracts |= blend & is_positive(mix.y);
    hits->diffuse = triples_choose(blend, triples_scale(passed, 1 - mix.y), hits->diffuse);
    hits->head_on = triples_choose(
        blend, triples_along(triples_scale(hits->color, metallic), tinted, coated), hits->head_on);
    hits->grazing = triples_choose(blend, triples_all(metallic + coated), hits->grazing);
}

/* The highlight's peak is `specular` of what a white matte surface would show. */
SNL_INLINE void divide_phong(const snl_wavefront *wave, shading *hits, vmask phong, vfloat fresnel,
                             division *parts) {
    const triples mix =
        load_quads(wave->survey.look_of + hits->first, offsetof(snl_look, metallic)).xyz;
    const vmask passes = phong & is_positive(mix.y) & less(fresnel, splat(1));
    const triples highlight = triples_all(4 * hits->alpha * hits->alpha * mix.z);
    parts->reflected =
        triples_choose(phong, triples_all(choose(passes, mix.z, mix.z + mix.y)), parts->reflected);
    parts->refracted = triples_choose(phong, triples_scale(hits->weight, mix.y), parts->refracted);
    parts->refracts |= passes;
    hits->diffuse =
        triples_choose(phong, triples_multiply(hits->weight, hits->color), hits->diffuse);
    hits->head_on = triples_choose(phong, highlight, hits->head_on);
    hits->grazing = triples_choose(phong, highlight, hits->grazing);
    if (wave->setup->exhaustive) {
        parts->must_reflect = mask_bits(phong);
        parts->must_refract = mask_bits(passes);
    }
}

/* Plastic's coat and glass. */
SNL_INLINE void divide_clear(shading *hits, vmask clear, vfloat fresnel, vfloat head_on,
                             division *parts) {
    const triples passed = triples_scale(triples_multiply(hits->weight, hits->color), 1 - fresnel);
    hits->head_on = triples_choose(clear, triples_all(head_on), hits->head_on);
    hits->diffuse = triples_choose(has_any(hits->traits, SNL_IS_PLASTIC), passed, hits->diffuse);
    parts->reflected = triples_choose(clear, triples_all(fresnel), parts->reflected);
    parts->refracted = passed;
    parts->refracts = has_any(hits->traits, SNL_IS_GLASS);
}

SNL_INLINE void shade_glossy(snl_wavefront *wave, shading *hits) {
    const contact *at = &hits->at;
    const triples zero = {0};
    const float *const *looks = wave->survey.look_of + hits->first;
    triples gloss = load_quads(looks, offsetof(snl_look, alpha)).xyz;
    hits->alpha = gloss.x;
    hits->sharpness = gloss.y;
    const vfloat ratio = gloss.z;
    /* The normal that bends rays: the shading one, unless the ray sees it from behind. */
    triples normal = triples_choose(less(triples_dot(at->shading, at->direction), splat(0)),
                                    at->shading, at->facing);
    vfloat cosine = at_most_one(-triples_dot(normal, at->direction));

    hits->head_on = hits->color;
    hits->grazing = triples_all(splat(1));
    division parts = {.reflected =
                          triples_along(hits->color, triples_sub(hits->grazing, hits->color),
                                        grazing_share(cosine))};
    bounce refraction;
    refraction.lanes = 0;
    if (mask_bits(has_any(hits->traits, SNL_IS_GLOSSY & ~SNL_IS_METAL))) {
        const interface crossed = cross_interface(cosine, ratio);
        const vfloat head_on = head_on_reflectance(ratio);
        const vmask blend = has_any(hits->traits, SNL_IS_BLEND);
        const vmask phong = has_any(hits->traits, SNL_IS_PHONG);
        divide_clear(hits, has_any(hits->traits, SNL_IS_PLASTIC | SNL_IS_GLASS),
                     crossed.reflectance, head_on, &parts);
        if (mask_bits(blend)) {
            divide_blends(looks, hits, blend, crossed.reflectance, head_on, &parts);
        }
        if (mask_bits(phong)) {
            divide_phong(wave, hits, phong, crossed.reflectance, &parts);
        }
        refraction.lanes =
            (mask_bits(parts.refracts) & weighty_lanes(wave->setup, parts.refracted)) |
            parts.must_refract;
        if (refraction.lanes) {
            triples bent = refract(at->direction, normal, ratio, crossed.refracted_cosine);
            aim_bounce(&refraction, at, -1, contact_origin(wave->surfaces + hits->first, at, -1),
                       triples_choose(has_any(hits->traits, SNL_REFRACTS), bent, at->direction),
                       parts.refracted);
        }
    }
    store(wave->reflectance + hits->first, parts.reflected.y);
    triples reflected = triples_choose(has_any(hits->traits, SNL_IS_GLOSSY),
                                       triples_multiply(hits->weight, parts.reflected), zero);
    hits->blurred = triples_scale(reflected, 1 - hits->sharpness);
    hits->mirrored = reflect(at->direction, normal);
    reflected = triples_scale(reflected, hits->sharpness);
    bounce reflection;
    reflection.lanes = weighty_lanes(wave->setup, reflected) | parts.must_reflect;
    if (reflection.lanes | refraction.lanes) {
        aim_bounce(&reflection, at, 1, hits->origin, hits->mirrored, reflected);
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
        append_triples(list->grazing, count, lanes, triples_multiply(hits->weight, hits->grazing));
        append(list->blurred, count, lanes, 1 - hits->sharpness);
    }
}

SNL_INLINE vec3 lane_vector(triples vectors, unsigned lane) {
    return (vec3){vectors.x[lane], vectors.y[lane], vectors.z[lane]};
}

/* The ambient light, where it depends on the direction. */
SNL_INLINE triples gather_surroundings(const snl_lighting *lighting, const shading *hits) {
    triples gathered = {0};
    for (unsigned lanes = mask_bits(has_any(hits->traits, SNL_IS_MATTE | SNL_IS_GLOSSY)); lanes;) {
        const unsigned lane = take_bit(&lanes);
        const rgb diffuse = vec3_narrow(lane_vector(hits->diffuse, lane));
        const rgb blurred = vec3_narrow(lane_vector(hits->blurred, lane));
        rgb sum = {0};
        if (rgb_peak(diffuse) > 0) {
            sum += diffuse * snl_ambient_toward(lighting, lane_vector(hits->at.shading, lane));
        }
        if (rgb_peak(blurred) > 0) {
            sum += blurred * snl_blurred_toward(lighting, lane_vector(hits->mirrored, lane),
                                                hits->alpha[lane]);
        }
        gathered.x[lane] = sum[RED];
        gathered.y[lane] = sum[GREEN];
        gathered.z[lane] = sum[BLUE];
    }
    return gathered;
}

/* Returns the ambient light that the hits pass on. */
SNL_INLINE triples shade_surfaces(snl_wavefront *wave, shading *hits) {
    const triples zero = {0};
    hits->at = find_contact(wave, wave->rays, hits->first);
    hits->origin = contact_origin(wave->surfaces + hits->first, &hits->at, 1);
    hits->diffuse = triples_choose(has_any(hits->traits, SNL_IS_MATTE),
                                   triples_multiply(hits->weight, hits->color), zero);
    hits->blurred = hits->head_on = hits->grazing = hits->mirrored = zero;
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
    const snl_lighting *lighting = &wave->setup->lighting;
    triples ambient = has_surroundings(lighting)
                          ? gather_surroundings(lighting, hits)
                          : triples_multiply(triples_add(hits->diffuse, hits->blurred),
                                             triples_splat(lighting->ambient));
    if (mask_bits(has_any(hits->traits, SNL_OCCLUDED))) {
        const float *const *looks = wave->survey.look_of + hits->first;
        ambient = triples_scale(ambient, 1 - load_quads(looks, offsetof(snl_look, alpha)).fourth);
    }
    return ambient;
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
