/* Whitted's method (1980). At each hit,
 *
 *     radiance = emission + ambient light + direct light + reflected ray + refracted ray,
 *
 * where the two rays are the mirror limits of the BSDF's specular lobes. Each term is a loop over
 * the whole batch. That keeps rays that are alike together, and the order of every sum the same for
 * any number of lanes. */
#ifndef SNELL_RENDER_WHITTED_WHITTED_TMPL_H
#define SNELL_RENDER_WHITTED_WHITTED_TMPL_H

#include "render/whitted/ambient_tmpl.h"

/* A branch that weighs less than this is dropped, and so is a shadow ray that keeps less. */
#define LEAST_THROUGHPUT 0x1p-16F

/* One ray cannot show a blurred reflection. Its share fades out by this alpha, which is a roughness
 * of 0.3, and the highlights and the ambient cache take its place. */
#define BLURRED_ALPHA 0.09F

/* A coat is lit anyway, so even the smoothest shows where a lamp is, as a small highlight. */
#define LEAST_COAT_ALPHA 0.0064F

/* The cache's rays are too few to find narrow highlights. */
#define LEAST_GATHERED_ALPHA 0.2F

/* A hit whose four nearest records weigh less than this looks farther. */
#define AMPLE_RECORD_WEIGHT 0.125F

/* A hit that still finds less weight of records than this traces its own rays, if it matters this
 * much.
 */
#define LEAST_RECORD_WEIGHT 0x1p-9F
#define IMPORTANT_THROUGHPUT 0.125F

/* Fewer shadow rays than this wait for the next light's. */
enum { WORTHWHILE_SHADOWS = 128 };

/* A vector of rays at their hits. Where no lane scatters, only `f.scattering` is defined. */
typedef struct whitted_vertex {
    unsigned lit;      /* the lanes that take direct light */
    unsigned uncached; /* and those that trace their own rays to the sky */
    ray_state ray;     /* its throughput includes the opacity, and its length reaches to the hit */
    interaction at;
    bsdf f;             /* its alpha is that of the highlights; 0: there are none */
    vfloat sharpness;   /* the share of the reflection lobe that the mirror ray takes */
    triples sky_weight; /* of those rays */
} whitted_vertex;

SNL_INLINE unsigned lanes_weighing(triples throughput, float least) {
    return mask_bits(at_most(splat(least), triples_peak(throughput)));
}

SNL_INLINE bool under_spd(const snl_wavefront *wave) {
    return wave->renderer->options.flags & SNELL_RENDER_SPD;
}

/* Divides the light as a smooth surface would. Transmission is never blurred. */
SNL_INLINE void take_mirror_limits(whitted_vertex *here) {
    bsdf *f = &here->f;
    material_lanes *material = &f->material;
    const vfloat alpha = material->alpha;
    /* The facets that a viewer sees lean toward it, so a rough surface's rim stays dull. */
    const vfloat lean = choose(is_positive(material->transmission), splat(0), 0.8F * alpha);
    const microfacet facet = split_at_facet(material, f->outgoing.z + lean * (1 - f->outgoing.z));
    material->alpha = splat(0);
    divide_light(f, &facet);

    const vmask glass = equal(material->transmission, splat(1)) & ~is_positive(material->metallic) &
                        ~material->phong;
    const vmask coated = less(material->metallic, splat(1)) & ~glass & ~material->phong;
    const vmask within_glass = glass & at_most(splat(1), material->eta);
    here->sharpness =
        choose(glass | material->phong, splat(1), positive_part(1 - alpha * (1 / BLURRED_ALPHA)));
    const vfloat least = choose(has_any(here->ray.flags, SNL_GATHERS), splat(LEAST_GATHERED_ALPHA),
                                choose(coated, splat(LEAST_COAT_ALPHA), splat(LEAST_ALPHA)));
    const vmask highlighted = mask_of(f->specular) & (coated | is_positive(alpha)) & ~within_glass;
    material->alpha = choose(highlighted, larger(alpha, least), splat(0));
    here->lit &= ~f->specular | mask_bits(highlighted | material->phong);
}

/* Fills in a vertex. The share of a ray that its hit does not stop goes on, and costs no depth. */
SNL_INLINE void meet_surfaces(snl_wavefront *wave, size_t first, quads color, float least,
                              whitted_vertex *here) {
    const vint flags = (vint)color.fourth;
    here->lit = here->uncached = here->f.scattering = here->f.specular = 0;
    if (!mask_bits(has_any(flags, SNL_SCATTERS | SNL_VARIES))) {
        return;
    }
    const quads details = load_details(wave, first, flags);
    if (mask_bits(less(details.fourth, splat(1)))) {
        ray_state onward = here->ray;
        onward.throughput = triples_scale(onward.throughput, 1 - details.fourth);
        const unsigned lanes = lanes_weighing(onward.throughput, least);
        const ray_lanes rays = rays_beyond(wave, &wave->batch, first);
        append_media(wave, &wave->waiting, lanes, &wave->batch, first, lanes);
        push_rays(&wave->waiting, lanes, &rays, &onward);
        here->ray.throughput = triples_scale(here->ray.throughput, details.fourth);
    }
    find_interaction(wave, &wave->batch, first, details.xyz, &here->at);
    load_bsdf(wave, first, color, &here->at, &here->f);
    here->lit = here->f.scattering;
    if (here->f.specular || wave->renderer->cache.blocks) {
        here->ray.length += LOAD_FIELD(wave->hits + first, snell_hit, t).xyz.x;
    }
    if (here->f.specular) {
        take_mirror_limits(here);
    }
}

/* Queues the ray of the reflection lobe or of the transmission lobe. */
SNL_INLINE void queue_specular_rays(snl_wavefront *wave, size_t first, const whitted_vertex *here,
                                    lobe which, float least) {
    const bsdf *f = &here->f;
    const bool reflects = which == REFLECTION;
    const triples share =
        reflects ? triples_scale(f->weights[which], here->sharpness) : f->weights[which];
    ray_state state = here->ray;
    state.throughput = triples_multiply(state.throughput, share);
    unsigned lanes = lanes_weighing(state.throughput, under_spd(wave) ? FLT_MIN : least);
    if (under_spd(wave)) { /* Haines counts these rays whatever their weight */
        lanes |= mask_bits(f->material.phong) & (reflects ? ~0U : mask_bits(is_positive(share.x)));
    }
    lanes &=
        f->specular & mask_bits(less_ints(state.depth, splat_int(wave->renderer->options.depth)));
    if (!lanes) {
        return;
    }
    const float side = reflects ? 1 : -1;
    ray_lanes rays = ray_from(reflects ? here->at.origin : step_off(wave, first, &here->at, side),
                              out_of_frame(&f->axes, reflects ? f->reflected : f->transmitted));
    (void)keep_to_side(&here->at, splat(side), &rays.direction);
    rays.direction = triples_unit(rays.direction);
    const vint inherited = state.flags & ~SNL_COUNTS_MISSES;
    state.flags = choose_ints(has_any(state.flags, SNL_GATHERS), state.flags, inherited) |
                  (reflects ? SNL_REFLECTED : 0);
    state.depth += 1;
    *(reflects ? &wave->stats.reflection_rays : &wave->stats.refraction_rays) += count_bits(lanes);
    append_media(wave, &wave->waiting, lanes, &wave->batch, first, reflects ? 0 : lanes);
    push_rays(&wave->waiting, lanes, &rays, &state);
}

static void queue_children(snl_wavefront *wave, float least) {
    const whitted_vertex *vertices = wave->vertices;
    for (size_t first = 0; first < wave->batch.count; first += LANES) {
        if (vertices[first / LANES].f.specular) {
            queue_specular_rays(wave, first, &vertices[first / LANES], REFLECTION, least);
        }
    }
    for (size_t first = 0; first < wave->batch.count; first += LANES) {
        if (vertices[first / LANES].f.specular && vertices[first / LANES].f.transmitting) {
            queue_specular_rays(wave, first, &vertices[first / LANES], TRANSMISSION, least);
        }
    }
}

/* The emission at the hits, or the sky where there are none. The lights' own samples give what the
 * cache's rays would see of area lights. */
SNL_INLINE triples find_emission(const snl_wavefront *wave, size_t first, vint flags,
                                 const ray_state *ray, vfloat *misses) {
    const snl_renderer *renderer = wave->renderer;
    triples radiance = {0};
    if (mask_bits(has_any(flags, SNL_EMITS))) {
        const vmask seen = ~has_any(ray->flags, SNL_GATHERS) | has_any(flags, SNL_UNLIT);
        radiance = triples_where(
            seen, load_quads(wave->parameters + first, offsetof(snl_parameters, emission)).xyz);
    }
    const vmask counted = has_any(flags, SNL_MISS) & has_any(ray->flags, SNL_COUNTS_MISSES);
    const vmask sky = has_any(flags, SNL_MISS) & ~counted;
    *misses = choose(counted, triples_peak(ray->throughput), splat(0));
    if (mask_bits(sky)) {
        const triples direction = LOAD_FIELD(wave->batch.rays + first, snell_ray, direction).xyz;
        radiance =
            triples_choose(sky,
                           sky_radiance(&renderer->lights, mask_bits(sky), direction,
                                        renderer->spread, has_any(ray->flags, SNL_REFLECTED)),
                           radiance);
    }
    return triples_multiply(ray->throughput, radiance);
}

/* The lanes whose rough metal is worth the cache's rays. */
SNL_INLINE unsigned glossy_lanes(const whitted_vertex *here) {
    const bsdf *f = &here->f;
    return f->specular
               ? f->specular &
                     mask_bits(less(splat(1.0F / 16), f->material.metallic * (1 - here->sharpness)))
               : 0;
}

/* The width of a cell of the cache, at these hits. */
SNL_INLINE vfloat cell_width(const snl_renderer *renderer, const whitted_vertex *here) {
    const float pixel =
        (float)renderer->camera.pixel_height * (float)(1U << renderer->cache.cell_bits);
    return pixel * (renderer->camera.parallel ? splat(1) : here->ray.length);
}

SNL_INLINE cache_sums read_cache(const snl_wavefront *wave, const whitted_vertex *here,
                                 unsigned lanes) {
    const snl_ambient_cache *cache = &wave->renderer->cache;
    cache_points at = {.position = here->at.origin,
                       here->at.smooth,
                       cell_width(wave->renderer, here),
                       branch_of(&here->ray)};
    const vint slots =
        choose_ints(mask_of(lanes), here->ray.slot, lane_numbers() + here->ray.slot[0]);
    if (!mask_bits(
            has_any(slots - lane_numbers() - slots[0], INT32_MAX))) { /* as the camera's are */
        at.place = (pairs){load(wave->pixel[0] + slots[0]), load(wave->pixel[1] + slots[0])};
    } else {
        for (int lane = 0; lane < LANES; lane++) {
            at.place.u[lane] = wave->pixel[0][slots[lane]];
            at.place.v[lane] = wave->pixel[1][slots[lane]];
        }
    }
    const float scale = 1 / (float)(1U << cache->cell_bits);
    at.place = (pairs){(at.place.u + 0.5F) * scale - 0.5F, (at.place.v + 0.5F) * scale - 0.5F};
    cache_sums sums = sum_records(cache, SNL_SMOOTHED, lanes, &at, (cache_kernel){1, 1, 1, 1});
    /* A thin ledge or wire may lie between the four nearest records, and have others nearby. */
    lanes &= mask_bits(less(sums.weight, splat(AMPLE_RECORD_WEIGHT)));
    if (lanes) {
        const cache_sums wider =
            sum_records(cache, SNL_SMOOTHED, lanes, &at, (cache_kernel){3, 1, 1, 1});
        const vfloat share = positive_part(AMPLE_RECORD_WEIGHT - sums.weight);
        sums.weight += wider.weight * share;
        for (int i = 0; i < SNL_RECORD_VALUES; i++) {
            sums.values[i] += wider.values[i] * share;
        }
    }
    return sums;
}

/* The light from afar, on the diffuse lobe and on the part of the reflection lobe that has no ray.
 * The cache says how much of it is blocked, and what rough metal reflects in its place. */
SNL_INLINE triples find_ambient_light(const snl_wavefront *wave, size_t first, vint flags,
                                      whitted_vertex *here) {
    const snl_lights *lights = &wave->renderer->lights;
    const bsdf *f = &here->f;
    triples weight = here->ray.throughput;
    if (mask_bits(has_any(flags, SNL_VARIES))) {
        weight = triples_scale(
            weight,
            1 - load_quads(wave->parameters + first, offsetof(snl_parameters, emission)).fourth);
    }
    const triples diffuse = triples_multiply(weight, f->weights[DIFFUSE]);
    const unsigned matte = f->scattering & lanes_weighing(diffuse, FLT_MIN);
    const triples irradiance = ambient_radiance(lights, matte, here->at.shading, splat(1));
    triples blurred = {0};
    triples reflected = {0};
    if (f->specular) {
        const triples direction = out_of_frame(&f->axes, f->reflected);
        blurred = triples_where(
            mask_of(f->specular),
            triples_multiply(weight, triples_scale(f->weights[REFLECTION], 1 - here->sharpness)));
        reflected = lights->studio > 0 ? studio_radiance(lights, direction, f->material.alpha)
                                       : ambient_radiance(lights, lanes_weighing(blurred, FLT_MIN),
                                                          direction, f->material.alpha);
        reflected = triples_where(mask_of(f->specular), reflected);
    }
    here->sky_weight = triples_add(diffuse, blurred);
    const unsigned shadowed =
        lights->sky_casts_shadows ? f->scattering & lanes_weighing(here->sky_weight, FLT_MIN) : 0;
    const unsigned glossy = wave->renderer->cache.blocks ? glossy_lanes(here) : 0;
    const unsigned cached = (shadowed | glossy) & ~mask_bits(has_any(here->ray.flags, SNL_GATHERS));
    const cache_sums sums = cached ? read_cache(wave, here, cached) : (cache_sums){0};
    const vfloat *values = sums.values;
    triples visibility = triples_all(splat(1));
    if (shadowed) {
        const unsigned poor = mask_bits(less(sums.weight, splat(LEAST_RECORD_WEIGHT))) &
                              lanes_weighing(here->sky_weight, IMPORTANT_THROUGHPUT);
        here->uncached = shadowed & (poor | ~mask_bits(is_positive(sums.weight)));
        visibility =
            triples_where(mask_of(shadowed & ~here->uncached),
                          triples_scale(triples_of(values + SNL_VISIBILITY), 1 / sums.weight));
    }
    triples seen = triples_multiply(reflected, visibility);
    const unsigned metal = glossy & ~here->uncached & mask_bits(is_positive(values[SNL_TRACED]));
    if (metal) {
        const triples traced = triples_scale(
            triples_along(triples_of(values + SNL_OBJECTS), reflected, values[SNL_ESCAPED]),
            1 / values[SNL_TRACED]);
        seen = triples_choose(mask_of(metal),
                              triples_along(seen, triples_sub(traced, seen), f->material.metallic),
                              seen);
    }
    const triples sum =
        triples_add(triples_multiply(diffuse, triples_multiply(irradiance, visibility)),
                    triples_multiply(blurred, seen));
    return triples_where(mask_of(f->scattering), sum);
}

SNL_INLINE void push_shadows(snl_wavefront *wave, unsigned lanes, const ray_lanes *rays, vint slot,
                             triples radiance) {
    const bool opaque = wave->renderer->options.flags & SNELL_RENDER_OPAQUE_SHADOWS;
    const ray_state state = {radiance, slot,
                             splat_int(SNL_SHARES_LIGHT | (opaque ? 0 : SNL_CROSSES_GLASS)),
                             .length = triples_peak(radiance) * LEAST_THROUGHPUT};
    push_rays(&wave->shadows[0], lanes, rays, &state);
}

/* Makes room for a shadow ray from each hit of the batch. */
SNL_INLINE snell_status make_room_for_shadows(snl_wavefront *wave) {
    const size_t waiting = wave->shadows[0].count;
    const bool full = waiting + wave->batch.count > wave->renderer->queue_size;
    const bool worthwhile = waiting >= WORTHWHILE_SHADOWS && !wave->renderer->stage->on_gpu;
    return full || worthwhile ? trace_shadows(wave, &wave->shadows[0]) : SNELL_OK;
}

/* The hits that the cache does not cover trace four rays each. Those of the cache's own rays have
 * no neighbours to match, so each takes two from anywhere in the set. */
static snell_status sample_sky_directly(snl_wavefront *wave) {
    const whitted_vertex *vertices = wave->vertices;
    const bool gathers = queue_ints(&wave->batch, SNL_FLAGS)[0] & SNL_GATHERS;
    const int count = gathers ? 2 : 4;
    for (int i = 0; i < count; i++) {
        SNL_REQUIRE(make_room_for_shadows(wave));
        for (size_t first = 0; first < wave->batch.count; first += LANES) {
            const whitted_vertex *here = &vertices[first / LANES];
            if (!here->uncached) {
                continue;
            }
            const vint run = gathers ? (vint)(stir((vbits)here->ray.slot) & 127)
                                     : sample_numbers(wave->source_context, here->ray.slot);
            triples radiance = {0};
            const ray_lanes rays = aim_at_sky(&wave->renderer->lights, here->uncached, &here->at,
                                              run * count + i, splat_int(0), &radiance);
            radiance = triples_multiply(radiance,
                                        triples_scale(here->sky_weight, splat(1 / (float)count)));
            const unsigned lanes = here->uncached & lanes_weighing(radiance, FLT_MIN);
            append_media(wave, &wave->shadows[0], lanes, &wave->batch, first, 0);
            push_shadows(wave, lanes, &rays, here->ray.slot, radiance);
        }
    }
    return SNELL_OK;
}

/* Everything for the batch's hits but their direct light. */
static snell_status shade_batch(snl_wavefront *wave) {
    SNL_REQUIRE(snl_reserve_rays(wave, 3 * wave->batch.count));
    whitted_vertex *vertices = wave->vertices;
    unsigned any_uncached = 0;
    for (size_t first = 0; first < wave->batch.count; first += LANES) {
        whitted_vertex *here = &vertices[first / LANES];
        const quads color = load_colors(wave, first);
        const vint flags = (vint)color.fourth;
        here->ray = load_state(&wave->batch, first);
        vfloat misses;
        triples radiance = find_emission(wave, first, flags, &here->ray, &misses);
        meet_surfaces(wave, first, color, LEAST_THROUGHPUT, here);
        if (here->f.scattering) {
            radiance = triples_add(radiance, find_ambient_light(wave, first, flags, here));
        }
        add_radiance(wave, lanes_below(wave->batch.count - first), here->ray.slot, radiance,
                     misses);
        any_uncached |= here->uncached;
    }
    wave->reflectance = vertices->f.weights[REFLECTION].y[0];
    queue_children(wave, LEAST_THROUGHPUT);
    return any_uncached ? sample_sky_directly(wave) : SNELL_OK;
}

/* The reflection lobe toward a light. A mirror ray finds a virtual light's source by itself, so
 * only the rest of the lobe counts for that. Phong's highlight peaks at `specular` of what a white
 * matte surface would show. */
SNL_INLINE triples find_highlight(const whitted_vertex *here, triples direction, bool is_virtual) {
    const bsdf *f = &here->f;
    const vfloat alpha = f->material.alpha;
    const vfloat scale = choose(f->material.phong, 4 * alpha * alpha, splat(1)) *
                         (is_virtual ? 1 - here->sharpness : splat(1));
    const triples value =
        reflection_evaluate(&f->material, f->outgoing, into_frame(&f->axes, direction));
    return triples_where(is_positive(alpha), triples_scale(value, scale));
}

/* Inlined once for each kind of light, so that no loop asks which it is. */
SNL_INLINE void queue_light_of_kind(snl_wavefront *wave, const snl_light *source, float strength,
                                    snl_light_kind kind) {
    const snell_stage *stage = wave->renderer->stage;
    const bool is_virtual = source->flags & SNL_VIRTUAL && source->source != SNELL_LAMP_AUTOMATIC;
    light_lanes light = splat_light(source);
    light.radiance = triples_scale(light.radiance, splat(strength));
    for (size_t first = 0; first < wave->batch.count; first += LANES) {
        const whitted_vertex *here = (const whitted_vertex *)wave->vertices + first / LANES;
        if (!here->lit) {
            continue;
        }
        const light_receiver at = {triples_scale(here->at.origin, splat(stage->inverse_unit)),
                                   here->at.shading};
        const light_sample sample = sample_light(&light, 1U << kind, &at, NULL);
        const vfloat cosine = triples_dot(at.normal, sample.direction);
        unsigned lanes =
            here->lit & mask_bits(is_positive(cosine) & is_positive(triples_peak(sample.radiance)));
        if (!lanes) {
            continue;
        }
        triples value = diffuse_evaluate(here->f.weights[DIFFUSE], cosine);
        if (here->f.specular && mask_bits(is_positive(here->f.material.alpha))) {
            value = triples_add(value, find_highlight(here, sample.direction, is_virtual));
        }
        value = triples_multiply(value, here->ray.throughput);
        if (here->f.specular && !under_spd(wave)) {
            /* Far from its peak, a highlight alone is not worth a shadow ray. */
            const vfloat least = diffuse_pdf(cosine) * LEAST_THROUGHPUT;
            lanes &= ~(here->f.specular & mask_bits(less(triples_peak(value), least)));
        }
        const triples radiance = triples_multiply(value, sample.radiance);
        if (source->flags & SNL_NO_SHADOW) {
            add_radiance(wave, lanes, here->ray.slot, radiance, splat(0));
        } else {
            const ray_lanes rays =
                aim_shadow_ray(stage, &here->at, here->at.origin, &sample, cosine);
            append_media(wave, &wave->shadows[0], lanes, &wave->batch, first, 0);
            push_shadows(wave, lanes, &rays, here->ray.slot, radiance);
        }
    }
}

/* Queues the shadow rays from the shaded batch to one light. */
static void queue_light(snl_wavefront *wave, const snl_light *light, float strength) {
    switch (light->kind) {
    case SNL_SUN_LIGHT:
        queue_light_of_kind(wave, light, strength, SNL_SUN_LIGHT);
        break;
    case SNL_POINT_LIGHT:
        queue_light_of_kind(wave, light, strength, SNL_POINT_LIGHT);
        break;
    case SNL_DISC_LIGHT:
        queue_light_of_kind(wave, light, strength, SNL_DISC_LIGHT);
        break;
    default:
        queue_light_of_kind(wave, light, strength, SNL_BALL_LIGHT);
    }
}

static snell_status add_direct_light(snl_wavefront *wave) {
    const snl_light_list *lights = &wave->renderer->lights.list;
    for (const snl_light *light = lights->items; light && light < lights->items + lights->count;
         light++) {
        const bool takes_turns = light->kind == SNL_DISC_LIGHT && wave->turn < SNL_TURNS;
        if (!takes_turns || light->number % SNL_TURNS == wave->turn) {
            SNL_REQUIRE(make_room_for_shadows(wave));
            queue_light(wave, light, takes_turns ? SNL_TURNS : 1);
        }
    }
    return trace_shadows(wave, &wave->shadows[0]);
}

static snell_status trace_whitted(snl_wavefront *wave) {
    SNL_REQUIRE(snl_next_batch(wave));
    while (wave->batch.count) {
        SNL_REQUIRE(shade_batch(wave));
        SNL_REQUIRE(add_direct_light(wave));
        SNL_REQUIRE(snl_next_batch(wave));
    }
    return SNELL_OK;
}

#endif
