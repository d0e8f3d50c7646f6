/* Direct light: what each lamp would give each point, and the shadow ray that decides it. Lamps are
 * the outer loop, so that neighbouring rays are alike and end together. */
#include "render/wavefront.h"

#include <float.h>

/* Fewer shadow rays than this wait for the next lamp's. */
enum { WORTHWHILE_BATCH = 128 };

SNL_INLINE quad3 quad3_splat(quad vector) {
    return (quad3){quad_splat(vector[0]), quad_splat(vector[1]), quad_splat(vector[2])};
}

SNL_INLINE quad3 quad3_add(quad3 a, quad3 b) {
    return (quad3){a.x + b.x, a.y + b.y, a.z + b.z};
}

SNL_INLINE quad3 quad3_sub(quad3 a, quad3 b) {
    return (quad3){a.x - b.x, a.y - b.y, a.z - b.z};
}

SNL_INLINE quad3 quad3_scale(quad3 a, quad factor) {
    return (quad3){a.x * factor, a.y * factor, a.z * factor};
}

SNL_INLINE quad quad3_dot(quad3 a, quad3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

SNL_INLINE quad3 quad3_select(int_quad mask, quad3 yes, quad3 no) {
    return (quad3){quad_select(mask, yes.x, no.x), quad_select(mask, yes.y, no.y),
                   quad_select(mask, yes.z, no.z)};
}

/* The compiler makes this one instruction. */
SNL_INLINE quad square_roots(quad a) {
    return (quad){sqrtf(a[0]), sqrtf(a[1]), sqrtf(a[2]), sqrtf(a[3])};
}

/* A NaN becomes zero. */
SNL_INLINE quad positive_part(quad a) {
    return (quad)((int_quad)a & (a > 0));
}

SNL_INLINE bool any_lane(int_quad mask) {
    uint64_t halves[2];
    memcpy(halves, &mask, sizeof halves);
    return halves[0] | halves[1];
}

typedef struct arrival {
    quad3 direction; /* toward the lamp */
    quad reach;      /* how far the shadow ray goes, in the beam's unit */
    quad falloff;
} arrival;

/* Rounding moves a shadow ray's end, and a surface that the lamp lies on, by about 2^-23 of the
 * distance and 2^-24 of the lamp's coordinates. Along the ray that grows as one over the cosine
 * with the surface, so the ray stops short by 2^-13 of the one and 2^-16 of the other. */
SNL_INLINE quad stop_short(const snl_beam *beam, quad distance) {
    return distance * (1 - 0x1p-13F) - beam->shortfall;
}

SNL_INLINE arrival arrive(const snl_beam *beam, snl_lamp_kind kind, quad3 origin, quad3 normal) {
    quad3 position = quad3_splat(beam->position);
    if (kind == SNL_SUN) {
        return (arrival){position, quad_splat(INFINITY), quad_splat(1)};
    }
    quad3 offset = quad3_scale(quad3_sub(position, origin), quad_splat(beam->inverse_unit));
    quad square = quad3_dot(offset, offset);
    quad distance = square_roots(square);
    quad inverse = 1 / distance;
    quad radius = quad_splat(beam->radius);
    arrival light = {quad3_scale(offset, inverse), stop_short(beam, distance), quad_splat(1)};
    if (kind == SNL_POINT) {
        light.falloff = 1 / (square + radius * radius);
    } else if (kind == SNL_PATCH) {
        /* Exact on the axis of a disc, and finite however near. */
        quad cosine = -quad3_dot(quad3_splat(beam->normal), light.direction);
        light.falloff = (beam->one_sided ? cosine : quad_abs(cosine)) / (square + radius * radius);
    } else if (kind == SNL_GLOBE) {
        /* From inside it fills the sky. */
        int_quad outside = distance > radius;
        light = (arrival){
            quad3_select(outside, light.direction, normal),
            quad_select(outside, light.reach - radius, stop_short(beam, radius) - distance),
            quad_select(outside, inverse * inverse, 1 / (radius * radius))};
    }
    return light;
}

/* The GGX microfacet model, with Hammon's fit to Smith's masking and Schlick's to Fresnel. */
SNL_INLINE quad3 highlight(const snl_gloss *gloss, quad3 normal, quad3 to_lamp, quad cosine) {
    quad3 halfway = quad3_add(to_lamp, gloss->to_viewer);
    quad length_square = quad3_dot(halfway, halfway) + FLT_MIN;
    quad along = quad3_dot(halfway, normal);
    /* 1 - cos^2 would cancel in a narrow highlight. */
    quad3 across = quad3_sub(halfway, quad3_scale(normal, along));
    quad alpha = gloss->alpha;
    quad spread =
        (quad3_dot(across, across) + alpha * alpha * along * along + FLT_MIN) / length_square;
    quad viewing = quad_abs(quad3_dot(gloss->to_viewer, normal));
    quad masking = 2 * (2 * cosine * viewing * (1 - alpha) + (cosine + viewing) * alpha);
    quad lobe = alpha * alpha / ((float)SNL_PI * spread * spread * masking + FLT_MIN);
    quad rest = positive_part(1 - square_roots(length_square) / 2);
    quad grazing = rest * rest * (rest * rest) * rest;
    return quad3_scale(
        quad3_add(quad3_scale(gloss->head_on, 1 - grazing), quad3_scale(gloss->grazing, grazing)),
        lobe);
}

/* Far from its peak, a highlight alone is not worth a shadow ray. */
SNL_INLINE int_quad is_negligible(const snl_gloss *gloss, quad3 response) {
    const float least = SNL_LEAST_WEIGHT / (float)SNL_PI;
    return (gloss->alpha > 0) & (response.x < least) & (response.y < least) & (response.z < least);
}

/* Only light that comes in low needs the lift, and elsewhere it would move shadows for nothing. */
SNL_INLINE quad lift_share(quad cosine) {
    return quad_min(positive_part((0.7F - cosine) * (1 / 0.3F)), quad_splat(1));
}

/* Writes all four, and keeps those that are lit. Returns the new number of rays. */
SNL_INLINE size_t queue_shadows(snl_shadow_batch *shadows, size_t queued, int_quad lit,
                                const snl_receiver receivers[4], const rgb radiances[4],
                                quad3 origin, quad3 direction, quad reach) {
    quad origins[4] = {origin.x, origin.y, origin.z, quad_splat(0)};
    quad directions[4] = {direction.x, direction.y, direction.z, reach};
    quad_transpose(origins);
    quad_transpose(directions);
    for (int lane = 0; lane < 4; lane++) {
        store_ray(&shadows->rays[queued], origins[lane], directions[lane]);
        shadows->deliveries[queued].radiance = radiances[lane];
        shadows->deliveries[queued].receiver = receivers[lane];
        queued += (size_t)(lit[lane] & 1);
    }
    return queued;
}

/* Inlined once for each kind of lamp, so that no loop asks which it is. */
SNL_INLINE void shine(snl_wavefront *wave, const snl_beam beam, snl_lamp_kind kind,
                      const snl_lit_points *points) {
    size_t queued = wave->shadows.count;
    for (size_t i = 0, count = points->count / 4; i < count; i++) {
        const snl_quartet *quartet = &points->quartets[i];
        quad3 origin = quartet->origin;
        arrival light = arrive(&beam, kind, origin, quartet->normal);
        quad cosine = quad3_dot(quartet->normal, light.direction);
        int_quad lit = (cosine > 0) & (light.falloff > 0);
        if (!any_lane(lit)) {
            continue;
        }
        quad3 response = quartet->diffuse;
        if (quartet->glossy) {
            const snl_gloss *gloss = &points->glosses[i];
            quad3 glint = highlight(gloss, quartet->normal, light.direction, cosine);
            bool glows = kind == SNL_PATCH || kind == SNL_GLOBE;
            response = quad3_add(response, glows ? quad3_scale(glint, gloss->glow_share) : glint);
            lit &= ~is_negligible(gloss, response);
        }
        response = quad3_scale(response, light.falloff * cosine);
        rgb radiances[4] = {response.x * beam.intensity[RED], response.y * beam.intensity[GREEN],
                            response.z * beam.intensity[BLUE], quad_splat(0)};
        quad_transpose(radiances);
        if (!beam.casts_shadow) {
            for (int lane = 0; lane < 4; lane++) {
                add_radiance(wave, quartet->receivers[lane].slot,
                             (rgb)((int_quad)radiances[lane] & lit[lane]));
            }
            continue;
        }
        if (quartet->lifted) {
            origin = quad3_add(origin, quad3_scale(points->lifts[i], lift_share(cosine)));
            light = arrive(&beam, kind, origin, quartet->normal);
        }
        queued = queue_shadows(&wave->shadows, queued, lit, quartet->receivers, radiances, origin,
                               light.direction, positive_part(light.reach) * beam.unit);
    }
    wave->shadows.count = queued;
}

static void shine_beam(snl_wavefront *wave, snl_beam beam, const snl_lit_points *points) {
    if (wave->shadows.count >= WORTHWHILE_BATCH ||
        wave->shadows.count + points->count > SNL_BATCH) {
        snl_trace_shadows(wave);
    }
    switch (beam.kind) {
    case SNL_SUN:
        shine(wave, beam, SNL_SUN, points);
        break;
    case SNL_POINT:
        shine(wave, beam, SNL_POINT, points);
        break;
    case SNL_STEADY_POINT:
        shine(wave, beam, SNL_STEADY_POINT, points);
        break;
    case SNL_PATCH:
        shine(wave, beam, SNL_PATCH, points);
        break;
    default:
        shine(wave, beam, SNL_GLOBE, points);
    }
}

void snl_light_points(snl_wavefront *wave) {
    const snl_setup *setup = wave->setup;
    for (unsigned shift = 0; shift <= setup->shift_mask; shift++) {
        snl_lit_points *points = &wave->lit[shift];
        pad_lit_points(points);
        for (size_t i = 0; points->count && i < setup->lighting.beams.count; i++) {
            snl_beam beam = setup->lighting.beams.items[i];
            bool takes_turns = setup->shift_mask && beam.shift != SNL_EVERY_SHIFT;
            beam.intensity *= takes_turns ? (float)SNL_SHIFTS : 1.0F;
            if (!takes_turns || beam.shift == shift) {
                shine_beam(wave, beam, points);
            }
        }
        clear_lit_points(points);
    }
    snl_trace_shadows(wave);
}
