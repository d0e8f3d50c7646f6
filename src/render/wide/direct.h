/* Direct light: what each lamp would give each point, and the shadow ray that decides it. Lamps are
 * the outer loop, so that neighbouring rays are alike and end together. */
#ifndef SNELL_RENDER_WIDE_DIRECT_H
#define SNELL_RENDER_WIDE_DIRECT_H

#include "render/wide/contact.h"
#include "render/wide/shadows.h"

#include <float.h>

typedef struct arrival {
    triples direction; /* toward the lamp */
    vfloat reach;      /* how far the shadow ray goes, in the beam's unit */
    vfloat falloff;
} arrival;

/* Rounding moves a shadow ray's end, and a surface that the lamp lies on, by about 2^-23 of the
 * distance and 2^-24 of the lamp's coordinates. Along the ray that grows as one over the cosine
 * with the surface, so the ray stops short by 2^-13 of the one and 2^-16 of the other. */
SNL_INLINE vfloat stop_short(const snl_beam *beam, vfloat distance) {
    return distance * (1 - 0x1p-13F) - beam->shortfall;
}

SNL_INLINE arrival arrive(const snl_beam *beam, snl_lamp_kind kind, triples origin,
                          triples normal) {
    triples position = triples_splat(beam->position);
    if (kind == SNL_SUN) {
        return (arrival){position, splat(INFINITY), splat(1)};
    }
    triples offset = triples_scale(triples_sub(position, origin), splat(beam->inverse_unit));
    vfloat squared = triples_dot(offset, offset);
    vfloat distance = square_roots(squared);
    vfloat inverse = 1 / distance;
    vfloat radius = splat(beam->radius);
    arrival light = {triples_scale(offset, inverse), stop_short(beam, distance), splat(1)};
    if (kind == SNL_POINT) {
        light.falloff = 1 / (squared + radius * radius);
    } else if (kind == SNL_SPOT) {
        vfloat cosine = -triples_dot(triples_splat(beam->normal), light.direction);
        vfloat share = at_most_one(positive_part(cosine * beam->cone_scale + beam->cone_offset));
        vfloat gone = at_most_one(distance * beam->inverse_range);
        light.falloff = share * share * (1 - gone * gone * (gone * gone));
        light.falloff = beam->steady ? light.falloff : light.falloff / squared;
    } else if (kind == SNL_PATCH) {
        /* Exact on the axis of a disc, and finite however near. */
        vfloat cosine = -triples_dot(triples_splat(beam->normal), light.direction);
        light.falloff = (beam->one_sided ? cosine : vabs(cosine)) / (squared + radius * radius);
    } else if (kind == SNL_GLOBE) {
        /* From inside it fills the sky. */
        vmask outside = less(radius, distance);
        light =
            (arrival){triples_choose(outside, light.direction, normal),
                      choose(outside, light.reach - radius, stop_short(beam, radius) - distance),
                      choose(outside, inverse * inverse, 1 / (radius * radius))};
    }
    return light;
}

/* The GGX microfacet model, with Hammon's fit to Smith's masking and Schlick's to Fresnel. */
SNL_INLINE triples highlight(const snl_lit_points *list, size_t first, triples normal,
                             triples to_lamp, vfloat cosine) {
    triples to_viewer = load_triples(list->to_viewer, first);
    triples halfway = triples_add(to_lamp, to_viewer);
    vfloat length_square = triples_dot(halfway, halfway) + FLT_MIN;
    vfloat along = triples_dot(halfway, normal);
    /* 1 - cos^2 would cancel in a narrow highlight. */
    triples across = triples_sub(halfway, triples_scale(normal, along));
    vfloat alpha = load(list->alpha + first);
    vfloat spread =
        (triples_dot(across, across) + alpha * alpha * along * along + FLT_MIN) / length_square;
    vfloat viewing = vabs(triples_dot(to_viewer, normal));
    vfloat masking = 2 * (2 * cosine * viewing * (1 - alpha) + (cosine + viewing) * alpha);
    vfloat lobe = alpha * alpha / ((float)SNL_PI * spread * spread * masking + FLT_MIN);
    vfloat grazing = grazing_share(square_roots(length_square) / 2);
    return triples_scale(triples_add(triples_scale(load_triples(list->head_on, first), 1 - grazing),
                                     triples_scale(load_triples(list->grazing, first), grazing)),
                         lobe);
}

/* Far from its peak, a highlight alone is not worth a shadow ray. */
SNL_INLINE vmask is_negligible(triples response) {
    const vfloat least = splat(SNL_LEAST_WEIGHT / (float)SNL_PI);
    return less(response.x, least) & less(response.y, least) & less(response.z, least);
}

/* Inlined once for each kind of lamp, so that no loop asks which it is. */
SNL_INLINE void shine(snl_wavefront *wave, const snl_beam beam, snl_lamp_kind kind,
                      snl_lit_points *list) {
    const snl_lit_points *points = list;
    for (uint32_t first = 0, count = (uint32_t)list->count; first < count; first += LANES) {
        triples origin = load_triples(points->origin, first);
        triples normal = load_triples(points->normal, first);
        arrival light = arrive(&beam, kind, origin, normal);
        vfloat cosine = triples_dot(normal, light.direction);
        vmask lit = is_positive(cosine) & is_positive(light.falloff);
        if (!mask_bits(lit)) {
            continue;
        }
        triples response = load_triples(points->diffuse, first);
        vmask glossy = is_positive(load(points->alpha + first));
        if (mask_bits(glossy)) {
            triples glint = highlight(points, first, normal, light.direction, cosine);
            if (kind == SNL_PATCH || kind == SNL_GLOBE || beam.source == SNELL_LAMP_OF_SKY) {
                glint = triples_scale(glint, load(points->blurred + first));
            }
            response = triples_choose(glossy, triples_add(response, glint), response);
            lit = wave->setup->exhaustive ? lit : lit & ~(glossy & is_negligible(response));
        }
        triples radiance = triples_multiply(triples_scale(response, light.falloff * cosine),
                                            triples_splat(beam.intensity));
        if (!beam.casts_shadow) {
            gather_light(list, first, lit, radiance);
            continue;
        }
        vfloat lift = load(points->lift + first) * lift_share(cosine);
        if (mask_bits(is_positive(lift))) {
            origin = triples_choose(is_positive(lift), triples_along(origin, normal, lift), origin);
            light = arrive(&beam, kind, origin, normal);
        }
        if (mask_bits(lit)) {
            queue_shadows(&wave->shadows, (snl_volley){list, first, mask_bits(lit)}, origin,
                          light.direction, positive_part(light.reach) * beam.unit, radiance);
        }
    }
}

static void shine_beam(snl_wavefront *wave, snl_beam beam, snl_lit_points *list) {
    size_t waiting = wave->shadows.count;
    if (waiting >= SNL_WORTHWHILE_SHADOWS || waiting + list->count > SNL_BATCH) {
        trace_shadows(wave);
    }
    switch (beam.kind) {
    case SNL_SUN:
        shine(wave, beam, SNL_SUN, list);
        break;
    case SNL_POINT:
        shine(wave, beam, SNL_POINT, list);
        break;
    case SNL_STEADY_POINT:
        shine(wave, beam, SNL_STEADY_POINT, list);
        break;
    case SNL_SPOT:
        shine(wave, beam, SNL_SPOT, list);
        break;
    case SNL_PATCH:
        shine(wave, beam, SNL_PATCH, list);
        break;
    default:
        shine(wave, beam, SNL_GLOBE, list);
    }
}

static void shine_beams(snl_wavefront *wave, unsigned shift) {
    const snl_setup *setup = wave->setup;
    snl_lit_points *list = &wave->lit[shift];
    /* The rest of the last vector has no normal, and so faces no lamp. */
    store_triples(list->normal, list->count, triples_all(splat(0)));
    for (size_t i = 0; list->count && i < setup->lighting.beams.count; i++) {
        snl_beam beam = setup->lighting.beams.items[i];
        bool takes_turns = setup->shift_mask && beam.shift != SNL_EVERY_SHIFT;
        if (!takes_turns || beam.shift == shift) {
            beam.intensity *= takes_turns ? (float)SNL_SHIFTS : 1.0F;
            shine_beam(wave, beam, list);
        }
    }
}

static void deliver_gathered(snl_wavefront *wave, snl_lit_points *list) {
    for (size_t first = 0, count = list->count; first < count; first += LANES) {
        square radiances =
            to_square(load_triples((const snl_column *)list->gathered, first), splat(0));
        store_triples(list->gathered, first, triples_all(splat(0)));
        /* A lane past the end adds zero to some slot. */
#pragma GCC unroll 16
        for (unsigned lane = 0; lane < LANES; lane++) {
            add_radiance(wave, lit_slot(list, first + lane), lane_quad(&radiances, lane));
        }
    }
    list->count = 0;
}

static void light_points(snl_wavefront *wave) {
    for (unsigned shift = 0; shift <= wave->setup->shift_mask; shift++) {
        shine_beams(wave, shift);
    }
    trace_shadows(wave);
    for (unsigned shift = 0; shift <= wave->setup->shift_mask; shift++) {
        deliver_gathered(wave, &wave->lit[shift]);
    }
}

#endif
