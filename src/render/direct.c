/* Direct light: what each lamp would give each point, and the shadow ray that decides it. Lamps are
 * the outer loop, so that neighbouring rays are alike and end together. */
#include "render/fresnel.h"
#include "render/wavefront.h"

#include <float.h>

/* Fewer shadow rays than this wait for the next lamp's. */
enum { WORTHWHILE_BATCH = 128 };

typedef struct arrival {
    vec3 direction; /* toward the lamp */
    double reach;   /* how far the shadow ray goes */
    double falloff;
} arrival;

/* Rounding moves a shadow ray's end, and a surface that the lamp lies on, by 2^-24 of the distance
 * and of the lamp's coordinates. Along the ray that grows as one over the cosine with the surface,
 * so the ray stops short by 2^11 and 2^8 times as much. */
static inline double stop_short(double distance, double lamp_size) {
    return distance * (1 - 0x1p-13) - lamp_size * 0x1p-16;
}

static inline arrival arrive(const snl_lamp *lamp, snl_lamp_kind kind, double lamp_size,
                             vec3 origin, vec3 normal) {
    if (kind == SNL_SUN) {
        return (arrival){lamp->position, INFINITY, 1};
    }
    vec3 offset = vec3_sub(lamp->position, origin);
    double square = vec3_dot(offset, offset);
    double distance = sqrt(square);
    double inverse = 1 / distance;
    arrival light = {vec3_scale(offset, inverse), stop_short(distance, lamp_size), 1};
    if (kind == SNL_POINT) {
        light.falloff = inverse * inverse;
    } else if (kind == SNL_PATCH) {
        /* Exact on the axis of a disc, and finite however near. */
        double cosine = -vec3_dot(lamp->normal, light.direction);
        light.falloff =
            (lamp->one_sided ? cosine : fabs(cosine)) / (square + lamp->radius * lamp->radius);
    } else if (kind == SNL_GLOBE && distance > lamp->radius) {
        light.falloff = inverse * inverse;
        light.reach -= lamp->radius;
    } else if (kind == SNL_GLOBE) {
        /* From inside it fills the sky. */
        light = (arrival){normal, stop_short(lamp->radius, lamp_size) - distance,
                          1 / (lamp->radius * lamp->radius)};
    }
    return light;
}

/* The GGX microfacet model, with Hammon's fit to Smith's masking and Schlick's to Fresnel. */
static rgb highlight(const snl_lit_point *point, vec3 to_lamp, double cosine) {
    vec3 to_viewer = vec3_from_floats(point->to_viewer);
    vec3 halfway = vec3_add(to_lamp, to_viewer);
    double length_square = greater(vec3_dot(halfway, halfway), DBL_MIN);
    double along_normal = vec3_dot(halfway, point->normal);
    double alpha = point->alpha;
    double spread =
        1 + lesser(along_normal * along_normal / length_square, 1) * (alpha * alpha - 1);
    double viewing = fabs(vec3_dot(to_viewer, point->normal));
    double masking = 2 * (2 * cosine * viewing * (1 - alpha) + (cosine + viewing) * alpha);
    float lobe = (float)(alpha * alpha / (SNL_PI * spread * spread * masking));
    float grazing = grazing_share(sqrtf((float)length_square) / 2);
    return rgb_add(rgb_scale(point->gloss_head_on, lobe * (1 - grazing)),
                   rgb_scale(point->gloss_grazing, lobe * grazing));
}

/* Only light that comes in low needs the lift, and elsewhere it would move shadows for nothing. */
static inline vec3 lifted_origin(const snl_lit_point *point, double cosine) {
    double share = lesser(greater((0.7 - cosine) * (1 / 0.3), 0), 1);
    return vec3_along(point->origin, vec3_from_floats(point->lift), share);
}

static inline float clamp_to_float(double value) {
    return (float)lesser(value, 1e30);
}

/* Inlined once for each kind of lamp, so that no loop asks which it is. */
__attribute__((always_inline)) static inline void shine(snl_wavefront *wave, const snl_lamp *lamp,
                                                        snl_lamp_kind kind, const uint16_t *chosen,
                                                        size_t count, double gain) {
    snl_shadow_batch *shadows = &wave->shadows;
    const snl_lamp own = *lamp;
    const bool has_glass = wave->setup->stage->has_see_through;
    const double lamp_size = vec3_max_norm(own.position) + own.radius;
    const double peak = vec3_max_norm(own.intensity);
    const rgb tint = {(float)(own.intensity.x / peak), (float)(own.intensity.y / peak),
                      (float)(own.intensity.z / peak)};
    size_t queued = shadows->count;
    for (size_t i = 0; i < count; i++) {
        const snl_lit_point *point = &wave->lit[chosen[i]];
        arrival light = arrive(&own, kind, lamp_size, point->origin, point->normal);
        double cosine = vec3_dot(point->normal, light.direction);
        if (!(cosine > 0 && light.falloff > 0)) {
            continue;
        }
        rgb response = point->diffuse;
        if (point->alpha > 0) {
            float share = kind == SNL_PATCH || kind == SNL_GLOBE ? point->glow_gloss : 1;
            response =
                rgb_add(response, rgb_scale(highlight(point, light.direction, cosine), share));
            if (rgb_peak(response) < SNL_LEAST_WEIGHT / (float)SNL_PI) {
                continue;
            }
        }
        rgb radiance = rgb_scale(rgb_multiply(response, tint),
                                 clamp_to_float(gain * peak * light.falloff * cosine));
        if (!own.casts_shadow) {
            add_radiance(wave, point->slot, radiance);
            continue;
        }
        vec3 origin = point->origin;
        if (point->lift[0] != 0 || point->lift[1] != 0 || point->lift[2] != 0) {
            origin = lifted_origin(point, cosine);
            light = arrive(&own, kind, lamp_size, origin, point->normal);
        }
        if (has_glass) {
            shadows->inside[queued] = *point->inside;
        }
        shadows->rays[queued] = make_ray(origin, light.direction, greater(light.reach, 0));
        shadows->deliveries[queued++] = (snl_delivery){radiance, point->slot};
    }
    shadows->count = queued;
}

static void shine_lamp(snl_wavefront *wave, const snl_lamp *lamp, const uint16_t *chosen,
                       size_t count, double gain) {
    switch (lamp->kind) {
    case SNL_SUN:
        shine(wave, lamp, SNL_SUN, chosen, count, gain);
        break;
    case SNL_POINT:
        shine(wave, lamp, SNL_POINT, chosen, count, gain);
        break;
    case SNL_STEADY_POINT:
        shine(wave, lamp, SNL_STEADY_POINT, chosen, count, gain);
        break;
    case SNL_PATCH:
        shine(wave, lamp, SNL_PATCH, chosen, count, gain);
        break;
    default:
        shine(wave, lamp, SNL_GLOBE, chosen, count, gain);
    }
}

void snl_light_points(snl_wavefront *wave) {
    uint16_t by_shift[SNL_SHIFTS + 1][SNL_BATCH];
    size_t counts[SNL_SHIFTS + 1] = {0};
    for (size_t i = 0; i < wave->lit_count; i++) {
        unsigned shift = wave->lit[i].slot % SNL_SHIFTS;
        by_shift[shift][counts[shift]++] = by_shift[SNL_EVERY_SHIFT][i] = (uint16_t)i;
    }
    counts[SNL_EVERY_SHIFT] = wave->lit_count;
    const snl_lamps *lamps = &wave->setup->lighting.lamps;
    for (size_t i = 0; wave->lit_count && i < lamps->count; i++) {
        const snl_lamp *lamp = &lamps->items[i];
        unsigned shift = wave->setup->samples % SNL_SHIFTS ? SNL_EVERY_SHIFT : lamp->shift;
        if (wave->shadows.count >= WORTHWHILE_BATCH ||
            wave->shadows.count + counts[shift] > SNL_BATCH) {
            snl_trace_shadows(wave);
        }
        if (vec3_max_norm(lamp->intensity) > 0) {
            shine_lamp(wave, lamp, by_shift[shift], counts[shift],
                       shift == SNL_EVERY_SHIFT ? 1 : SNL_SHIFTS);
        }
    }
    snl_trace_shadows(wave);
    wave->lit_count = 0;
}
