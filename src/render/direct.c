/* Direct light: what each lamp would give each point, and the shadow ray that decides it. Lamps are
 * the outer loop, so that neighbouring rays are alike and end together. */
#include "render/fresnel.h"
#include "render/wavefront.h"

#include <float.h>

/* Fewer shadow rays than this wait for the next lamp's. */
enum { WORTHWHILE_BATCH = 128 };

typedef struct arrival {
    quad direction; /* toward the lamp */
    float reach;    /* how far the shadow ray goes, in the beam's unit */
    float falloff;
} arrival;

/* Rounding moves a shadow ray's end, and a surface that the lamp lies on, by about 2^-23 of the
 * distance and 2^-24 of the lamp's coordinates. Along the ray that grows as one over the cosine
 * with the surface, so the ray stops short by 2^-13 of the one and 2^-16 of the other. */
static inline float stop_short(const snl_beam *beam, float distance) {
    return distance * (1 - 0x1p-13F) - beam->shortfall;
}

SNL_INLINE arrival arrive(const snl_beam *beam, snl_lamp_kind kind, quad origin, quad normal) {
    if (kind == SNL_SUN) {
        return (arrival){beam->position, INFINITY, 1};
    }
    quad offset = (beam->position - origin) * beam->inverse_unit;
    float square = quad_dot(offset, offset);
    float distance = sqrtf(square);
    float inverse = 1 / distance;
    arrival light = {offset * inverse, stop_short(beam, distance), 1};
    if (kind == SNL_POINT) {
        light.falloff = 1 / (square + beam->radius * beam->radius);
    } else if (kind == SNL_PATCH) {
        /* Exact on the axis of a disc, and finite however near. */
        float cosine = -quad_dot(beam->normal, light.direction);
        light.falloff =
            (beam->one_sided ? cosine : fabsf(cosine)) / (square + beam->radius * beam->radius);
    } else if (kind == SNL_GLOBE && distance > beam->radius) {
        light.falloff = inverse * inverse;
        light.reach -= beam->radius;
    } else if (kind == SNL_GLOBE) {
        /* From inside it fills the sky. */
        light = (arrival){normal, stop_short(beam, beam->radius) - distance,
                          1 / (beam->radius * beam->radius)};
    }
    return light;
}

/* The GGX microfacet model, with Hammon's fit to Smith's masking and Schlick's to Fresnel. */
static rgb highlight(const snl_lit_extra *extra, quad normal, quad to_lamp, float cosine) {
    quad halfway = to_lamp + extra->to_viewer;
    float length_square = quad_dot(halfway, halfway) + FLT_MIN;
    float along = quad_dot(halfway, normal);
    quad across = halfway - normal * along; /* 1 - cos^2 would cancel in a narrow highlight */
    float alpha = extra->alpha;
    float spread =
        (quad_dot(across, across) + alpha * alpha * along * along + FLT_MIN) / length_square;
    float viewing = fabsf(quad_dot(extra->to_viewer, normal));
    float masking = 2 * (2 * cosine * viewing * (1 - alpha) + (cosine + viewing) * alpha);
    float lobe = alpha * alpha / ((float)SNL_PI * spread * spread * masking + FLT_MIN);
    float grazing = grazing_share(sqrtf(length_square) / 2);
    return (extra->gloss_head_on * (1 - grazing) + extra->gloss_grazing * grazing) * lobe;
}

/* Only light that comes in low needs the lift, and elsewhere it would move shadows for nothing. */
static inline float lift_share(float cosine) {
    return (float)lesser(greater((0.7 - cosine) * (1 / 0.3), 0), 1);
}

/* Inlined once for each kind of lamp, so that no loop asks which it is. */
SNL_INLINE void shine(snl_wavefront *wave, const snl_beam beam, snl_lamp_kind kind,
                      const uint16_t *chosen, size_t count) {
    snl_shadow_batch *shadows = &wave->shadows;
    const bool has_glass = wave->setup->stage->has_see_through;
    size_t queued = shadows->count;
    for (size_t i = 0; i < count; i++) {
        const snl_lit_point *point = &wave->lit[chosen[i]];
        const snl_lit_extra *extra = &wave->extras[chosen[i]];
        quad origin = point->origin;
        arrival light = arrive(&beam, kind, origin, point->normal);
        float cosine = quad_dot(point->normal, light.direction);
        if (!(cosine > 0 && light.falloff > 0)) {
            continue;
        }
        rgb response = point->diffuse;
        if (point->glossy) {
            float share = kind == SNL_PATCH || kind == SNL_GLOBE ? extra->glow_gloss : 1;
            response += highlight(extra, point->normal, light.direction, cosine) * share;
            if (rgb_peak(response) < SNL_LEAST_WEIGHT / (float)SNL_PI) {
                continue;
            }
        }
        rgb radiance = response * (light.falloff * cosine) * beam.intensity;
        if (!beam.casts_shadow) {
            add_radiance(wave, point->slot, radiance);
            continue;
        }
        if (point->lifted) {
            origin += extra->lift * lift_share(cosine);
            light = arrive(&beam, kind, origin, point->normal);
        }
        if (has_glass) {
            shadows->inside[queued] = *point->inside;
        }
        light.direction[3] = light.reach > 0 ? light.reach * beam.unit : 0;
        store_ray(&shadows->rays[queued], origin, light.direction);
        shadows->deliveries[queued].radiance = radiance;
        shadows->deliveries[queued++].slot = point->slot;
    }
    shadows->count = queued;
}

static void shine_beam(snl_wavefront *wave, snl_beam beam, const uint16_t *chosen, size_t count) {
    switch (beam.kind) {
    case SNL_SUN:
        shine(wave, beam, SNL_SUN, chosen, count);
        break;
    case SNL_POINT:
        shine(wave, beam, SNL_POINT, chosen, count);
        break;
    case SNL_STEADY_POINT:
        shine(wave, beam, SNL_STEADY_POINT, chosen, count);
        break;
    case SNL_PATCH:
        shine(wave, beam, SNL_PATCH, chosen, count);
        break;
    default:
        shine(wave, beam, SNL_GLOBE, chosen, count);
    }
}

void snl_light_points(snl_wavefront *wave) {
    const snl_setup *setup = wave->setup;
    bool takes_turns = setup->samples % SNL_SHIFTS == 0 && setup->stage->glow.count;
    uint16_t by_shift[SNL_SHIFTS + 1][SNL_BATCH];
    size_t counts[SNL_SHIFTS + 1] = {[SNL_EVERY_SHIFT] = wave->lit_count};
    for (size_t i = 0; i < wave->lit_count; i++) {
        by_shift[SNL_EVERY_SHIFT][i] = (uint16_t)i;
    }
    for (size_t i = 0; takes_turns && i < wave->lit_count; i++) {
        unsigned shift = wave->lit[i].slot % SNL_SHIFTS;
        by_shift[shift][counts[shift]++] = (uint16_t)i;
    }
    for (size_t i = 0; wave->lit_count && i < setup->lighting.beams.count; i++) {
        snl_beam beam = setup->lighting.beams.items[i];
        unsigned shift = takes_turns ? beam.shift : SNL_EVERY_SHIFT;
        beam.intensity *= shift == SNL_EVERY_SHIFT ? 1.0F : (float)SNL_SHIFTS;
        if (wave->shadows.count >= WORTHWHILE_BATCH ||
            wave->shadows.count + counts[shift] > SNL_BATCH) {
            snl_trace_shadows(wave);
        }
        shine_beam(wave, beam, by_shift[shift], counts[shift]);
    }
    snl_trace_shadows(wave);
    wave->lit_count = 0;
}
