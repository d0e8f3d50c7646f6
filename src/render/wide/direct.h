/* Direct light: what each lamp would give each point, and the shadow ray that decides it. Lamps are
 * the outer loop, so that neighbouring rays are alike and end together. */
#ifndef SNELL_RENDER_WIDE_DIRECT_H
#define SNELL_RENDER_WIDE_DIRECT_H

#include "render/wavefront.h"
#include "render/wide/lanes.h"

#include <float.h>

/* Fewer shadow rays than this wait for the next lamp's. */
enum { WORTHWHILE_BATCH = 128 };

/* LANES lit points, and their extras, with the fields of snl_lit_point and snl_lit_extra. */
typedef struct point_block {
    columns origin, normal, diffuse;
} point_block;

typedef struct extra_block {
    columns lift, to_viewer, head_on, grazing;
} extra_block;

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
    } else if (kind == SNL_PATCH) {
        /* Exact on the axis of a disc, and finite however near. */
        vfloat cosine = -triples_dot(triples_splat(beam->normal), light.direction);
        light.falloff = (beam->one_sided ? cosine : vabs(cosine)) / (squared + radius * radius);
    } else if (kind == SNL_GLOBE) {
        /* From inside it fills the sky. */
        vint outside = distance > radius;
        light = (arrival){triples_pick(outside, light.direction, normal),
                          pick(outside, light.reach - radius, stop_short(beam, radius) - distance),
                          pick(outside, inverse * inverse, 1 / (radius * radius))};
    }
    return light;
}

/* The GGX microfacet model, with Hammon's fit to Smith's masking and Schlick's to Fresnel. */
SNL_INLINE triples highlight(const extra_block *extra, triples normal, triples to_lamp,
                             vfloat cosine) {
    triples halfway = triples_add(to_lamp, extra->to_viewer.xyz);
    vfloat length_square = triples_dot(halfway, halfway) + FLT_MIN;
    vfloat along = triples_dot(halfway, normal);
    /* 1 - cos^2 would cancel in a narrow highlight. */
    triples across = triples_sub(halfway, triples_scale(normal, along));
    vfloat alpha = extra->to_viewer.fourth;
    vfloat spread =
        (triples_dot(across, across) + alpha * alpha * along * along + FLT_MIN) / length_square;
    vfloat viewing = vabs(triples_dot(extra->to_viewer.xyz, normal));
    vfloat masking = 2 * (2 * cosine * viewing * (1 - alpha) + (cosine + viewing) * alpha);
    vfloat lobe = alpha * alpha / ((float)SNL_PI * spread * spread * masking + FLT_MIN);
    vfloat rest = positive_part(1 - square_roots(length_square) / 2);
    vfloat grazing = rest * rest * (rest * rest) * rest;
    return triples_scale(triples_add(triples_scale(extra->head_on.xyz, 1 - grazing),
                                     triples_scale(extra->grazing.xyz, grazing)),
                         lobe);
}

/* Far from its peak, a highlight alone is not worth a shadow ray. */
SNL_INLINE vint is_negligible(const extra_block *extra, triples response) {
    const float least = SNL_LEAST_WEIGHT / (float)SNL_PI;
    return (extra->to_viewer.fourth > 0) & (response.x < least) & (response.y < least) &
           (response.z < least);
}

/* Only light that comes in low needs the lift, and elsewhere it would move shadows for nothing. */
SNL_INLINE vfloat lift_share(vfloat cosine) {
    vfloat share = positive_part((0.7F - cosine) * (1 / 0.3F));
    return pick(share < 1, share, splat(1));
}

/* Writes a ray for every lane, and keeps those that are lit. Returns the new number of rays. */
SNL_INLINE size_t queue_shadows(snl_shadow_batch *shadows, size_t queued, vint lit, triples origin,
                                triples direction, vfloat reach, const square *parcels) {
    square origins = to_quads(origin, splat(0));
    square directions = to_quads(direction, reach);
    uint32_t steps[LANES];
    store_ints(steps, lit & 1);
    for (int lane = 0; lane < LANES; lane++) {
        store_ray(&shadows->rays[queued], lane_quad(&origins, lane), lane_quad(&directions, lane));
        shadows->parcels[queued] = lane_quad(parcels, lane);
        queued += steps[lane];
    }
    return queued;
}

/* Inlined once for each kind of lamp, so that no loop asks which it is. */
SNL_INLINE void shine(snl_wavefront *wave, const snl_beam beam, snl_lamp_kind kind,
                      const snl_lit_points *list) {
    const point_block *points = (const void *)wave->point_blocks;
    const extra_block *extras = (const void *)wave->extra_blocks;
    const bool lifted = list->lifted;
    const bool glossy = list->glossy;
    size_t queued = wave->shadows.count;
    for (size_t i = 0, count = list->count / LANES; i < count; i++) {
        triples origin = points[i].origin.xyz;
        triples normal = points[i].normal.xyz;
        arrival light = arrive(&beam, kind, origin, normal);
        vfloat cosine = triples_dot(normal, light.direction);
        vint lit = (cosine > 0) & (light.falloff > 0);
        if (!any_lane(lit)) {
            continue;
        }
        triples response = points[i].diffuse.xyz;
        if (glossy && any_lane(extras[i].to_viewer.fourth > 0)) {
            triples glint = highlight(&extras[i], normal, light.direction, cosine);
            bool glows = kind == SNL_PATCH || kind == SNL_GLOBE;
            response = triples_add(response,
                                   glows ? triples_scale(glint, extras[i].head_on.fourth) : glint);
            lit &= ~is_negligible(&extras[i], response);
        }
        response = triples_scale(response, light.falloff * cosine);
        triples radiance = {response.x * beam.intensity[RED], response.y * beam.intensity[GREEN],
                            response.z * beam.intensity[BLUE]};
        if (!beam.casts_shadow) {
            triples *gathered = (triples *)wave->gathered + i;
            *gathered = triples_pick(lit, triples_add(*gathered, radiance), *gathered);
            continue;
        }
        if (lifted) {
            origin = triples_add(origin, triples_scale(extras[i].lift.xyz, lift_share(cosine)));
            light = arrive(&beam, kind, origin, normal);
        }
        square parcels = to_quads(radiance, points[i].diffuse.fourth);
        queued = queue_shadows(&wave->shadows, queued, lit, origin, light.direction,
                               positive_part(light.reach) * beam.unit, &parcels);
    }
    wave->shadows.count = queued;
}

static void shine_beam(snl_wavefront *wave, snl_beam beam, const snl_lit_points *list) {
    if (wave->shadows.count >= WORTHWHILE_BATCH || wave->shadows.count + list->count > SNL_BATCH) {
        snl_trace_shadows(wave);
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
    case SNL_PATCH:
        shine(wave, beam, SNL_PATCH, list);
        break;
    default:
        shine(wave, beam, SNL_GLOBE, list);
    }
}

/* Once for all the lamps. The padding has no normal, and so faces none of them. */
static void make_blocks(snl_wavefront *wave, snl_lit_points *list) {
    while (list->count % SNL_MOST_LANES) {
        list->points[list->count++] = (snl_lit_point){0};
    }
    for (size_t i = 0; i < list->count / LANES; i++) {
        const snl_lit_point *point = &list->points[i * LANES];
        point_block *block = (point_block *)wave->point_blocks + i;
        from_quads(&block->origin, &point->origin, sizeof *point);
        from_quads(&block->normal, &point->normal, sizeof *point);
        from_quads(&block->diffuse, &point->diffuse, sizeof *point);
    }
    for (size_t i = 0; (list->lifted || list->glossy) && i < list->count / LANES; i++) {
        snl_lit_extra *extra = &list->extras[i * LANES];
        extra_block *block = (extra_block *)wave->extra_blocks + i;
        from_quads(&block->lift, &extra->lift, sizeof *extra);
        from_quads(&block->to_viewer, &extra->to_viewer, sizeof *extra);
        from_quads(&block->head_on, &extra->head_on, sizeof *extra);
        from_quads(&block->grazing, &extra->grazing, sizeof *extra);
        memset(extra, 0, LANES * sizeof *extra);
    }
}

/* Hands over what the lamps without shadows gave, and leaves zeros. */
static void deliver_gathered(snl_wavefront *wave, const snl_lit_points *list) {
    for (size_t i = 0; i < list->count / LANES; i++) {
        triples *gathered = (triples *)wave->gathered + i;
        square radiances = to_quads(*gathered, splat(0));
        *gathered = (triples){0};
        for (int lane = 0; lane < LANES; lane++) {
            add_radiance(wave, parcel_slot(list->points[i * LANES + lane].diffuse),
                         lane_quad(&radiances, lane));
        }
    }
}

static void light_points(snl_wavefront *wave, unsigned shift) {
    const snl_setup *setup = wave->setup;
    snl_lit_points *list = &wave->lit[shift];
    make_blocks(wave, list);
    bool has_gathered = false;
    for (size_t i = 0; list->count && i < setup->lighting.beams.count; i++) {
        snl_beam beam = setup->lighting.beams.items[i];
        bool takes_turns = setup->shift_mask && beam.shift != SNL_EVERY_SHIFT;
        if (!takes_turns || beam.shift == shift) {
            beam.intensity *= takes_turns ? (float)SNL_SHIFTS : 1.0F;
            shine_beam(wave, beam, list);
            has_gathered = has_gathered || !beam.casts_shadow;
        }
    }
    if (has_gathered) {
        deliver_gathered(wave, list);
    }
    list->count = 0;
    list->lifted = list->glossy = false;
}

#endif
