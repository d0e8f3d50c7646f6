/* What differs from hit to hit: skies, glows, textures, media, and surfaces that a ray ignores. */
#include "render/path/tracer.h"

static const snl_stuff ending = {.color = {0, 0, 0, SNL_ENDS}, .ratio = 1};
static const snl_stuff passing = {.color = {0, 0, 0, SNL_PASSES}, .ratio = 1};

static rgb weight_of(const snl_pool *pool, size_t path) {
    return (rgb){pool->weight[0][path], pool->weight[1][path], pool->weight[2][path]};
}

static void scale_weight(snl_pool *pool, size_t path, rgb factor) {
    for (int i = 0; i < 3; i++) {
        pool->weight[i][path] *= factor[i];
    }
}

/* As snl_survey_hits, but with no branch, since bounced rays hit things in no order. */
static void survey_plainly(const snl_look *const *looks, const snell_hit *hits, size_t count,
                           snl_survey *survey) {
    size_t hit_count = 0;
    for (size_t i = 0; i < count; i++) {
        survey->look_of[i] = (const float *)looks[(uint32_t)(hits[i].geometry + 1)];
        hit_count += is_hit(&hits[i]);
    }
    survey->hit_count = hit_count;
}

/* A hidden side stops shadow rays, so it must stop the rays that share their work too. */
void snl_survey_paths(snl_tracer *tracer, size_t first) {
    snl_wavefront *wave = tracer->wave;
    const snell_stage *stage = wave->setup->stage;
    const snell_ray *rays = tracer->pool.rays + first;
    const float *density = tracer->pool.density + first;
    const size_t count = tracer->pool.count - first;
    snl_find_hits(wave, rays, count);
    (void)snell_find_surfaces(stage->scene, rays, wave->hits, wave->surfaces, count,
                              &snl_on_this_thread);
    for (size_t start = 0, end = 0; stage->hides_sides && start < count; start = ++end) {
        while (end < count && density[end] == 0) {
            end++;
        }
        snl_pass_hidden_sides(stage, rays + start, wave->hits + start, wave->surfaces + start,
                              end - start);
    }
    if (tracer->setup->looks) {
        survey_plainly(tracer->setup->looks, wave->hits, count, &wave->survey);
    } else {
        snl_survey_hits(stage, &wave->setup->sky, wave->hits, count, &wave->survey);
    }
}

snl_sight snl_path_sight(const snl_tracer *tracer, size_t first, size_t index) {
    snl_sight sight = wave_sight(tracer->wave, tracer->pool.rays + first, index, 0);
    sight.width = tracer->pool.depth[first + index] == 1 ? sight.width : 0;
    return sight;
}

static void see_sky(snl_tracer *tracer, size_t path) {
    const snl_path_setup *setup = tracer->setup;
    const snl_lighting *lighting = &setup->base.lighting;
    const snl_pool *pool = &tracer->pool;
    const float *direction = pool->rays[path].direction;
    const float own = pool->density[path];
    rgb *radiance = &tracer->radiance[pool->slot[path]];
    rgb sky = lighting->sky;
    if (pool->depth[path] == 1 && setup->base.transparent) {
        (*radiance)[ALPHA] += rgb_peak(weight_of(pool, path));
        return;
    }
    if (lighting->own_ambient && own > 0) {
        sky = lighting->ambient;
    } else if (lighting->sky_light) {
        float other = 0;
        sky = snl_find_sky(&setup->lights, direction, &other);
        sky /= own > 0 ? 1 + other / own * (other / own) : 1;
    } else if (lighting->studio > 0) {
        sky =
            snl_radiance_from_afar(lighting, vec3_from_floats(direction), 0, pool->depth[path] > 1);
    }
    *radiance += sky * weight_of(pool, path);
}

static void see_glow(snl_tracer *tracer, size_t path, const snl_sight *sight, rgb emission) {
    const snl_pool *pool = &tracer->pool;
    const rgb radiance = emission * weight_of(pool, path);
    const bool glows = sight->finish->layer == SNL_GLOWING;
    const snl_emitter *emitter =
        glows && pool->density[path] > 0
            ? snl_emitter_at(&tracer->setup->lights, sight->hit, sight->surface)
            : NULL;
    if (!emitter) {
        const bool lights_nothing = !glows && pool->density[path] > 0;
        tracer->radiance[pool->slot[path]] += lights_nothing ? rgb_grey(0) : radiance;
        return;
    }
    snl_glows *list = &tracer->glows;
    const size_t end = list->count++;
    list->rays[end] = *sight->ray;
    list->rays[end].tmax = sight->hit->t;
    list->normals[end] = (quad){pool->normal[0][path], pool->normal[1][path], pool->normal[2][path],
                                pool->density[path]};
    list->trails[end] = emitter->trail;
    list->slots[end] = pool->slot[path];
    list->radiances[end] = radiance;
}

/* Finds the stuff, and moves the media to those beyond. Returns the share that goes straight on. */
static rgb cross(const snl_sight *sight, const snl_coat *coat, snl_media *inside,
                 snl_stuff *stuff) {
    const snl_finish *finish = sight->finish;
    const snl_medium *media = sight->stage->media.items;
    float ratio =
        (finish->refracts ? media[medium_in_force(inside)].ior : 1) / finish->material->ior;
    if (finish->medium != SNL_AIR) {
        const snl_crossing crossing = snl_cross_surface(
            inside, media, finish->medium, comes_from_outside(sight->ray, sight->surface));
        if (crossing.from == crossing.to && finish->material->type != SNELL_PHONG) {
            *stuff = ending;
            return rgb_grey(1);
        }
        ratio = media[crossing.from].ior / media[crossing.to].ior;
    }
    *stuff = snl_make_stuff(finish, coat, ratio);
    if (!finish->see_through) {
        return rgb_grey(0);
    }
    const float cosine = fabsf(
        quad_dot(quad_load_xyz(sight->surface->normal), quad_load_xyz(sight->ray->direction)));
    return snl_settle_pane(stuff, cosine) * coat->opacity + (1 - coat->opacity);
}

rgb snl_pass_shadow(const snl_sight *sight, snl_media *inside) {
    snl_coat coat;
    snl_stuff stuff;
    const unsigned maps = sight->finish->refracts ? SNL_ALL_MAPS & ~(1U << SNELL_MAP_NORMAL)
                                                  : 1U << SNELL_MAP_OPACITY;
    (void)snl_find_coat(sight, maps, &coat, NULL);
    return cross(sight, &coat, inside, &stuff);
}

/* A path may pass any number of surfaces between two bounces, so the distance tells them apart. */
static float chance_at(const snl_pool *pool, size_t path, const snell_hit *hit) {
    const uint64_t sample = (uint64_t)pool->stream[path] << 32 | pool->reversed_index[path];
    const uint64_t place = (uint64_t)pool->depth[path] << 32 | bits_of_float(&hit->t);
    return (float)(mix_bits(mix_bits(sample) + place) >> 40) * 0x1p-24F;
}

static const snl_stuff *settle_hit(snl_tracer *tracer, size_t first, size_t index) {
    snl_wavefront *wave = tracer->wave;
    snl_pool *pool = &tracer->pool;
    const size_t path = first + index;
    const snl_sight sight = snl_path_sight(tracer, first, index);
    snl_coat coat;
    quad normal = {0};
    if (snl_find_coat(&sight, SNL_ALL_MAPS & ~(1U << SNELL_MAP_OCCLUSION), &coat, &normal)) {
        snl_set_normal(&wave->survey, index, normal);
    }
    if (rgb_peak(coat.emission) > 0) {
        see_glow(tracer, path, &sight, coat.emission * coat.opacity);
    }
    snl_stuff *stuff = &tracer->own_stuffs[index];
    wave->beyond[index] = wave->paths[index].inside;
    const rgb straight = cross(&sight, &coat, &wave->beyond[index], stuff);
    const float chance = rgb_peak(straight);
    if (chance > 0 && chance_at(pool, path, sight.hit) < chance) {
        scale_weight(pool, path, straight / chance);
        tracer->inside[pool->slot[path]] = wave->beyond[index];
        return &passing;
    }
    scale_weight(pool, path, rgb_grey(coat.opacity / (1 - chance)));
    return pool->depth[path] > wave->setup->depth ? &ending : stuff;
}

/* Each hit keeps the media that its ray came through, for its shadow rays. */
static void travel_through_media(snl_tracer *tracer, size_t first) {
    snl_wavefront *wave = tracer->wave;
    snl_pool *pool = &tracer->pool;
    for (size_t i = 0, path = first; path < pool->count; i++, path++) {
        wave->paths[i].inside = tracer->inside[pool->slot[path]];
        const snl_medium *medium =
            &wave->setup->stage->media.items[medium_in_force(&wave->paths[i].inside)];
        if (medium->absorbs) {
            const double end = lesser(wave->hits[i].t, pool->rays[path].tmax);
            scale_weight(pool, path, snl_transmittance(medium, end - pool->rays[path].tmin));
        }
    }
}

void snl_settle_hits(snl_tracer *tracer, size_t first) {
    const snl_path_setup *setup = tracer->setup;
    const snell_stage *stage = setup->base.stage;
    const snl_wavefront *wave = tracer->wave;
    const size_t count = tracer->pool.count - first;
    const bool any_varies = wave->survey.traits & SNL_VARIES;
    if (stage->media.count > 1) {
        travel_through_media(tracer, first);
    }
    tracer->glows.count = 0;
    uint16_t *special = tracer->special;
    size_t specials = 0;
    for (size_t i = 0; i < count; i++) {
        const snell_hit *hit = &wave->hits[i];
        const snl_look *look = (const snl_look *)wave->survey.look_of[i];
        const size_t material =
            ((uintptr_t)look - (uintptr_t)stage->finishes.items) / sizeof(snl_finish);
        const size_t goes_on = is_hit(hit) & (tracer->pool.depth[first + i] <= setup->base.depth);
        const snl_stuff *const choices[2] = {&ending, setup->stuffs + material * goes_on};
        tracer->stuff_of[i] = (const float *)choices[goes_on];
        special[specials] = (uint16_t)i;
        const bool colored = any_varies && is_hit(hit) && part_at(stage, hit)->colored;
        specials += ((look_traits(look) & (SNL_VARIES | SNL_EMITS)) | colored) != 0;
    }
    for (size_t i = 0; i < specials; i++) {
        if (is_hit(&wave->hits[special[i]])) {
            tracer->stuff_of[special[i]] = (const float *)settle_hit(tracer, first, special[i]);
        } else {
            see_sky(tracer, first + special[i]);
        }
    }
    for (size_t i = count; i % SNL_MOST_LANES; i++) {
        tracer->stuff_of[i] = (const float *)&ending;
    }
    setup->loops->credit_glows(tracer);
}
