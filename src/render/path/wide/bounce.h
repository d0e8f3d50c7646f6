/* One bounce of a batch of paths. A step that a vector skips would have changed none of its lanes,
 * so a path's bits do not depend on its neighbours. */
#ifndef SNELL_RENDER_PATH_WIDE_BOUNCE_H
#define SNELL_RENDER_PATH_WIDE_BOUNCE_H

#include "render/path/tracer.h"
#include "render/path/wide/glimpse.h"
#include "render/wide/contact.h"

/* Russian roulette spares a path that weighs this much. Past LONG_PATH hits it spares none, so that
 * even light that nothing absorbs ends. */
#define SAFE_WEIGHT (1.0F / 3)
#define LONG_PATH_SURVIVAL 0.98F
enum { LONG_PATH = 64 };

typedef struct vertices {
    contact at;
    frame axes;
    triples viewer;         /* in that frame */
    triples origin, beyond; /* where rays start on each side */
    triples color, weight;
    triples receiving; /* the normal, as in a receiver */
    dice random;
    pairs for_fate, for_light; /* drawn with the next, since each alone leaves the processor idle */
    scattering matte;
    vint slot, depth;
    unsigned scattering, blended; /* sets of lanes */
    stuffs stuff;                 /* these two only if any lane is blended */
    lobes parts;
} vertices;

SNL_INLINE dice load_dice(const snl_pool *pool, size_t first) {
    return (dice){(vbits)load_ints(pool->stream + first),
                  (vbits)load_ints(pool->reversed_index + first)};
}

static void draw(const snl_pool *pool, size_t first, size_t count, uint32_t number, float *u,
                 float *v) {
    for (size_t i = 0; i < count; i += LANES) {
        const pairs random = draw_pair(load_dice(pool, first + i), (vbits)splat_int(number));
        store(u + i, random.u);
        store(v + i, random.v);
    }
}

SNL_INLINE pairs draw_at(const vertices *here, uint32_t purpose) {
    return draw_pair(here->random, (vbits)here->depth * (uint32_t)SNL_DRAWS + purpose);
}

static void credit_glows(snl_tracer *tracer) {
    const snl_lights *lights = &tracer->setup->lights;
    const snl_glows *glows = &tracer->glows;
    for (size_t first = 0; first < glows->count; first += LANES) {
        const quads direction = LOAD_FIELD(glows->rays + first, snell_ray, direction);
        const quads normal = load_field(glows->normals + first, sizeof(quad), 0);
        const receiver at = {triples_scale(LOAD_FIELD(glows->rays + first, snell_ray, origin).xyz,
                                           splat(lights->inverse_unit)),
                             normal.xyz};
        const vfloat credit = share_of_credit(
            normal.fourth, near_density(lights, &at, load_ints(glows->trails + first),
                                        direction.xyz, direction.fourth * lights->inverse_unit));
        for (size_t i = first; i < first + LANES && i < glows->count; i++) {
            tracer->radiance[glows->slots[i]] += glows->radiances[i] * credit[i - first];
        }
    }
}

SNL_INLINE void store_packed(float *column, unsigned lanes, vfloat values) {
    store(column, packed(values, lanes));
}

SNL_INLINE void cast_shadows(snl_tracer *tracer, const vertices *here, size_t index,
                             const glimpse *seen, snl_shadow_list *list) {
    const snl_lights *lights = &tracer->setup->lights;
    const snell_stage *stage = lights->stage;
    const vfloat cosine = triples_dot(seen->direction, here->axes.z);
    triples response = respond_matte(here->color, splat(1), cosine, seen->density);
    if (here->blended) {
        response =
            triples_choose(mask_of(here->blended),
                           respond_blend(&here->stuff, here->viewer, &here->parts,
                                         into_frame(&here->axes, seen->direction), seen->density),
                           response);
    }
    triples radiance = triples_multiply(triples_multiply(response, seen->light), here->weight);
    unsigned lanes =
        here->scattering & mask_bits(is_positive(radiance.x + radiance.y + radiance.z));
    for (unsigned free = lanes & mask_bits(seen->shadowless); free;) {
        const unsigned lane = take_bit(&free);
        tracer->radiance[here->slot[lane]] +=
            (rgb){radiance.x[lane], radiance.y[lane], radiance.z[lane]};
        lanes &= ~(1U << lane);
    }
    const vmask through = less(cosine, splat(0));
    const triples origin = triples_choose(
        through, here->beyond,
        triples_along(here->origin, here->at.shading, here->at.lift * lift_share(cosine)));
    triples direction = seen->direction;
    vfloat distance = seen->distance;
    if (stage->has_smooth || stage->has_see_through) { /* or else the origin has not moved */
        direction = triples_along(direction, triples_sub(here->origin, origin),
                                  lights->inverse_unit / distance);
        const vfloat length = square_roots(triples_dot(direction, direction));
        direction = triples_scale(direction, 1 / length);
        distance *= length;
    }
    store_rays(list->rays + list->count, lanes, origin, splat(0), direction,
               (distance - seen->margin) * lights->unit);
    store_packed(list->radiance[0] + list->count, lanes, radiance.x);
    store_packed(list->radiance[1] + list->count, lanes, radiance.y);
    store_packed(list->radiance[2] + list->count, lanes, radiance.z);
    const vint tags = here->slot + (lane_numbers() + (int32_t)index) * (int32_t)SNL_SLOTS +
                      (vint)choose(through, (vfloat)splat_int(SNL_STARTS_BEYOND), splat(0));
    store_ints(list->tags + list->count, compress(tags, lanes));
    list->count += count_bits(lanes);
}

SNL_INLINE void gather_light(snl_tracer *tracer, const vertices *here, size_t index) {
    const snl_lights *lights = &tracer->setup->lights;
    const receiver at = {triples_scale(here->origin, splat(lights->inverse_unit)), here->receiving};
    pairs spare = {0};
    if (lights->near.count > FEW_LIGHTS || lights->far.count > 1) {
        spare = draw_at(here, SNL_DRAW_SPARE);
    }
    if (lights->tree.count) {
        const glimpse seen = glimpse_near(lights, &at, here->scattering, here->for_light, spare.u);
        cast_shadows(tracer, here, index, &seen, &tracer->shadows[SNL_NEAR]);
    }
    if (lights->far.count) {
        const glimpse seen =
            glimpse_far(lights, at.point, here->scattering, draw_at(here, SNL_DRAW_FAR), spare.v);
        cast_shadows(tracer, here, index, &seen, &tracer->shadows[SNL_FAR]);
    }
}

/* A shading normal that faces away from the viewer is tilted until it does not. */
SNL_INLINE void meet_surfaces(const snl_tracer *tracer, const snell_ray *rays, size_t index,
                              vertices *here) {
    const snell_surface *surfaces = tracer->wave->surfaces + index;
    here->at = find_contact(tracer->wave, rays, index);
    here->beyond = here->origin = contact_origin(surfaces, &here->at, 1);
    triples normal = here->at.shading;
    if (tracer->setup->base.stage->has_smooth) {
        const vfloat lack = triples_dot(normal, here->at.direction) + 0.01F;
        const triples apart = triples_sub(normal, here->at.facing);
        normal =
            triples_choose(is_positive(lack) & is_positive(triples_dot(apart, apart)),
                           triples_unit(triples_along(normal, here->at.direction, -lack)), normal);
    }
    here->axes = frame_about(normal);
    here->receiving = normal;
    if (here->blended) {
        here->beyond = contact_origin(surfaces, &here->at, -1);
        here->viewer = into_frame(&here->axes, triples_scale(here->at.direction, splat(-1)));
        here->viewer.z = larger(here->viewer.z, splat(1e-6F));
        here->stuff = load_stuffs(tracer->stuff_of + index);
        here->receiving =
            triples_choose(is_positive(here->stuff.transmission), triples_all(splat(0)), normal);
        find_lobes(&here->stuff, here->viewer, draw_at(here, SNL_DRAW_FACET), &here->parts);
    }
}

/* The weight is the whole path's, and zero if that ends. */
SNL_INLINE scattering choose_direction(const snl_path_setup *setup, const vertices *here) {
    const pairs fate = here->for_fate;
    scattering next = here->matte;
    if (here->blended) {
        const vmask mask = mask_of(here->blended);
        const scattering blend =
            scatter_blend(&here->stuff, here->viewer, &here->parts, &next, fate.u);
        next = (scattering){triples_choose(mask, triples_unit(blend.direction), next.direction),
                            triples_choose(mask, blend.weight, next.weight),
                            choose(mask, blend.density, next.density),
                            choose(mask, blend.side, next.side)};
    }
    /* At the last depth a ray goes on only as the other half of its hit's direct light. */
    const vmask may_go_on =
        less_ints(here->depth, splat_int(setup->base.depth)) | is_positive(next.density);
    next.direction = out_of_frame(&here->axes, next.direction);
    /* One that the shading normal sends through the wrong side is mirrored in the real surface. */
    const vfloat height = triples_dot(next.direction, here->at.facing);
    const vmask astray = less(height * next.side, splat(0));
    next.direction =
        triples_along(next.direction, here->at.facing, choose(astray, -2 * height, splat(0)));
    next.density = choose(astray, splat(0), next.density);

    next.weight = triples_multiply(next.weight, here->weight);
    const vfloat survival =
        unit_part(triples_peak(next.weight) * (1 / SAFE_WEIGHT)) *
        choose(less_ints(here->depth, splat_int(LONG_PATH)), splat(1), splat(LONG_PATH_SURVIVAL));
    next.weight = triples_scale(next.weight,
                                choose(less(fate.v, survival) & may_go_on, 1 / survival, splat(0)));
    return next;
}

SNL_INLINE triples load_columns_of(float columns[3][SNL_POOL], size_t first) {
    return (triples){load(columns[0] + first), load(columns[1] + first), load(columns[2] + first)};
}

SNL_INLINE void keep_triples(float columns[3][SNL_POOL], size_t end, unsigned lanes, triples a) {
    store_packed(columns[0] + end, lanes, a.x);
    store_packed(columns[1] + end, lanes, a.y);
    store_packed(columns[2] + end, lanes, a.z);
}

/* Appends the paths that go on to the pool, over some that have been read. */
SNL_INLINE void send_on(snl_tracer *tracer, vertices *here, size_t first, size_t index,
                        unsigned passing) {
    snl_pool *pool = &tracer->pool;
    snl_wavefront *wave = tracer->wave;
    scattering next = choose_direction(tracer->setup, here);
    const vmask crosses = less(next.side, splat(0));
    unsigned lanes = here->scattering & mask_bits(is_positive(triples_peak(next.weight)));
    unsigned crossing = lanes & mask_bits(crosses);
    wave->stats.refraction_rays += count_bits(crossing);
    wave->stats.reflection_rays += count_bits(lanes & ~crossing);
    for (crossing = tracer->setup->base.stage->media.count > 1 ? crossing : 0; crossing;) {
        const unsigned lane = take_bit(&crossing);
        tracer->inside[here->slot[lane]] = wave->beyond[index + lane];
    }
    triples origin = triples_choose(crosses, here->beyond, here->origin);
    vfloat tmin = splat(0);
    vfloat tmax = splat(INFINITY);
    vint depth = here->depth + 1;
    if (passing) {
        const vmask mask = mask_of(passing);
        const size_t at = first + index;
        const vfloat t = LOAD_FIELD(wave->hits + index, snell_hit, t).xyz.x;
        origin = triples_choose(mask, LOAD_FIELD(pool->rays + at, snell_ray, origin).xyz, origin);
        tmin = choose(mask, (vfloat)((vint)t + 1), tmin);
        tmax = choose(mask, LOAD_FIELD(pool->rays + at, snell_ray, direction).fourth, tmax);
        next.direction = triples_choose(mask, here->at.direction, next.direction);
        next.weight = triples_choose(mask, here->weight, next.weight);
        next.density = choose(mask, load(pool->density + at), next.density);
        here->receiving = triples_choose(mask, load_columns_of(pool->normal, at), here->receiving);
        depth = (vint)choose(mask, (vfloat)here->depth, (vfloat)depth);
        lanes |= passing;
    }
    const size_t end = pool->count;
    store_rays(pool->rays + end, lanes, origin, tmin, next.direction, tmax);
    keep_triples(pool->weight, end, lanes, next.weight);
    keep_triples(pool->normal, end, lanes, here->receiving);
    store_packed(pool->density + end, lanes, next.density);
    store_ints(pool->slot + end, compress(here->slot, lanes));
    store_ints(pool->depth + end, compress(depth, lanes));
    store_ints(pool->stream + end, compress((vint)here->random.stream, lanes));
    store_ints(pool->reversed_index + end, compress((vint)here->random.reversed_index, lanes));
    pool->count += count_bits(lanes);
}

static void bounce(snl_tracer *tracer, size_t first) {
    snl_pool *pool = &tracer->pool;
    const size_t count = pool->count - first;
    vertices here = {0};
    pool->count = first;
    for (size_t index = 0; index < count; index += LANES) {
        const quads color = load_quads(tracer->stuff_of + index, offsetof(snl_stuff, color));
        const unsigned passing = mask_bits(equal(color.fourth, splat(SNL_PASSES)));
        here.scattering = mask_bits(less(splat(SNL_PASSES), color.fourth));
        here.blended = mask_bits(equal(color.fourth, splat(SNL_MEETS_BLEND)));
        if (!(here.scattering | passing)) {
            continue;
        }
        here.color = color.xyz;
        here.weight = load_columns_of(pool->weight, first + index);
        here.random = load_dice(pool, first + index);
        here.slot = load_ints(pool->slot + first + index);
        here.depth = load_ints(pool->depth + first + index);
        here.for_light = draw_at(&here, SNL_DRAW_NEAR);
        here.for_fate = draw_at(&here, SNL_DRAW_FATE);
        here.matte = scatter_matte(here.color, draw_at(&here, SNL_DRAW_MATTE));
        meet_surfaces(tracer, pool->rays + first, index, &here);
        gather_light(tracer, &here, index);
        send_on(tracer, &here, first, index, passing);
    }
}

#endif
