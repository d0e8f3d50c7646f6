/* Whitted's method, a batch at a time. What differs from hit to hit is settled here, and the wide
 * loops do the rest. */
#include "base/platform.h"
#include "render/wavefront.h"

#include <stdlib.h>
#include <string.h>

/* Taking the newest rays first walks the trees of rays depth first, so what waits is at most one
 * batch for each level. Past CROWDED rays the batches shrink to TRICKLE. The levels that leave a
 * ray waiting are bounded too: each such ray keeps SNL_LEAST_WEIGHT of a weight that began as 1. */
enum { CROWDED = 16 * SNL_BATCH, TRICKLE = 32 };

/* One goes on, one is reflected and one refracted. */
enum { MOST_CHILDREN = 3 };

snl_wavefront *snl_create_wavefront(const snl_setup *setup) {
    snl_wavefront *wave = aligned_alloc(_Alignof(snl_wavefront), sizeof *wave);
    if (wave) {
        memset(wave, 0, sizeof *wave);
        wave->setup = setup;
    }
    return wave;
}

void snl_destroy_wavefront(snl_wavefront *wave) {
    if (wave) {
        free(wave->tracer);
        free(wave->waiting_rays.items);
        free(wave->waiting_paths.items);
        free(wave);
    }
}

void snl_find_hits(snl_wavefront *wave, const snell_ray *rays, size_t count) {
    if (wave->relay) {
        snl_relay_rays(wave->relay, rays, wave->hits, NULL, count);
        return;
    }
    double start = snl_seconds();
    (void)snell_trace(wave->setup->stage->scene, rays, wave->hits, count, &snl_on_this_thread);
    wave->stats.trace_seconds += snl_seconds() - start;
}

/* Sends a ray on past its hit, unless it weighs too little. That costs no depth. */
static void queue_onward(snl_wavefront *wave, size_t index, rgb weight, const snl_media *inside) {
    if (rgb_peak(weight) >= SNL_LEAST_WEIGHT) {
        wave->waiting_rays.items[wave->waiting_rays.count++] =
            ray_beyond(wave->rays[index], &wave->hits[index]);
        snl_path *path = &wave->waiting_paths.items[wave->waiting_paths.count++];
        *path = wave->paths[index];
        path->weight = weight;
        path->inside = *inside;
    }
}

/* Finds the media beyond the hit and the look's ratio, and returns its traits. */
static unsigned meet_glass(snl_wavefront *wave, size_t index, const snl_finish *finish,
                           snl_look *look) {
    const snl_medium *media = wave->setup->stage->media.items;
    snl_media *beyond = &wave->beyond[index];
    *beyond = wave->paths[index].inside;
    unsigned traits = look_traits(look);
    look->ratio = media[medium_in_force(beyond)].ior / finish->material->ior;
    if (finish->medium != SNL_AIR) {
        bool entering = comes_from_outside(&wave->rays[index], &wave->surfaces[index]);
        snl_crossing crossing = snl_cross_surface(beyond, media, finish->medium, entering);
        if (crossing.from == crossing.to && !(traits & SNL_IS_PHONG)) {
            queue_onward(wave, index, wave->paths[index].weight, beyond);
            return traits & SNL_EMITS;
        }
        look->ratio = media[crossing.from].ior / media[crossing.to].ior;
        traits |= SNL_REFRACTS;
    }
    /* From the denser side, clear glass shows no highlight. */
    const bool clear = traits & SNL_IS_GLASS ||
                       (traits & SNL_IS_BLEND && look->transmission == 1 && look->metallic == 0);
    return clear && look->ratio >= 1 ? traits & ~(unsigned)SNL_TAKES_LIGHT : traits;
}

static snl_look *take_own_look(snl_wavefront *wave, size_t index) {
    snl_look *look = &wave->survey.own_looks[index];
    wave->survey.look_of[index] = (const float *)look;
    return look;
}

static void give_own_look(snl_wavefront *wave, size_t index) {
    snl_path *path = &wave->paths[index];
    const snl_sight sight = wave_sight(wave, wave->rays, index, path->length);
    const snl_finish *finish = sight.finish;
    snl_look *look = take_own_look(wave, index);
    snl_coat coat;
    quad normal = {0};
    if (snl_find_coat(&sight, SNL_ALL_MAPS, &coat, &normal)) {
        snl_set_normal(&wave->survey, index, normal);
    }
    if (coat.opacity < 1) {
        queue_onward(wave, index, path->weight * (1 - coat.opacity), &path->inside);
        path->weight *= coat.opacity;
    }
    if (coat.opacity == 0) {
        *look = (snl_look){0};
        return;
    }
    if (finish->maps || !(look_traits(&finish->look) & SNL_IS_GLOSSY)) {
        snl_find_look(finish->material, &coat, look);
    } else {
        *look = finish->look;
        look->color = coat.color;
        set_traits(look, look_traits(&finish->look));
    }
    if (finish->refracts) {
        set_traits(look, meet_glass(wave, index, finish, look));
    }
}

static void give_own_sky(snl_wavefront *wave, size_t index) {
    const snl_setup *setup = wave->setup;
    const snl_path *path = &wave->paths[index];
    if (setup->transparent && path->depth == 1) {
        wave->radiance[path->slot][ALPHA] += rgb_peak(path->weight);
        *take_own_look(wave, index) = (snl_look){0};
    } else if (setup->lighting.sky_light || path->reflected) {
        snl_look *look = take_own_look(wave, index);
        *look = setup->sky;
        look->emission =
            snl_radiance_from_afar(&setup->lighting, vec3_from_floats(wave->rays[index].direction),
                                   setup->spread, path->reflected);
    }
}

static bool needs_own_look(const snl_wavefront *wave, size_t index) {
    return look_traits(&surveyed_finish(&wave->survey, index)->look) & SNL_VARIES ||
           part_at(wave->setup->stage, &wave->hits[index])->colored;
}

static void settle_differences(snl_wavefront *wave, size_t count) {
    const snl_setup *setup = wave->setup;
    const snell_stage *stage = setup->stage;
    for (size_t i = 0; stage->has_absorbing && i < count; i++) {
        const snl_medium *medium = &stage->media.items[medium_in_force(&wave->paths[i].inside)];
        if (medium->absorbs) {
            wave->paths[i].weight *=
                snl_transmittance(medium, (double)wave->hits[i].t - wave->rays[i].tmin);
        }
    }
    for (size_t i = 0; wave->survey.traits & SNL_VARIES && i < count; i++) {
        if (is_hit(&wave->hits[i]) && needs_own_look(wave, i)) {
            give_own_look(wave, i);
        }
    }
    const bool skies_differ = setup->transparent || has_surroundings(&setup->lighting);
    for (size_t i = 0; skies_differ && i < count; i++) {
        if (!is_hit(&wave->hits[i])) {
            give_own_sky(wave, i);
        }
    }
}

/* The place of the first hit, or `count`. */
static size_t skip_misses(const snell_hit *hits, size_t count) {
    size_t first = 0;
    while (first + 4 <= count &&
           (hits[first].geometry & hits[first + 1].geometry & hits[first + 2].geometry &
            hits[first + 3].geometry) == SNELL_NONE) {
        first += 4;
    }
    while (first < count && !is_hit(&hits[first])) {
        first++;
    }
    return first;
}

static snell_status find_batch_hits(snl_wavefront *wave, size_t count) {
    SNL_REQUIRE(SNL_RESERVE(wave->waiting_rays, MOST_CHILDREN * count));
    SNL_REQUIRE(SNL_RESERVE(wave->waiting_paths, MOST_CHILDREN * count));
    snl_find_hits(wave, wave->rays, count);
    return SNELL_OK;
}

/* The hits before `first` are misses. */
static void survey_batch(snl_wavefront *wave, size_t first, size_t count) {
    const snl_setup *setup = wave->setup;
    (void)snell_find_surfaces(setup->stage->scene, wave->rays + first, wave->hits + first,
                              wave->surfaces + first, count - first, &snl_on_this_thread);
    snl_pass_hidden_sides(setup->stage, wave->rays + first, wave->hits + first,
                          wave->surfaces + first, count - first);
    snl_survey_hits(setup->stage, &setup->sky, wave->hits, count, &wave->survey);
}

snell_status snl_shade_batch(snl_wavefront *wave, size_t count) {
    SNL_REQUIRE(find_batch_hits(wave, count));
    survey_batch(wave, skip_misses(wave->hits, count), count);
    settle_differences(wave, count);
    wave->setup->loops->shade_hits(wave, count, false);
    return SNELL_OK;
}

/* Unless their hits need more, the first path serves for all. */
static snell_status trace_camera_rays(snl_wavefront *wave, size_t count) {
    const snl_setup *setup = wave->setup;
    SNL_REQUIRE(find_batch_hits(wave, count));
    size_t first = skip_misses(wave->hits, count);
    bool one_path =
        !setup->media_at_eye.count && (!setup->lighting.sky_light || setup->transparent);
    wave->saw_only_sky = one_path && first == count;
    if (wave->saw_only_sky) {
        return SNELL_OK;
    }
    survey_batch(wave, first, count);
    wave->stats.camera_hits += wave->survey.hit_count;
    one_path = one_path && !(wave->survey.traits & SNL_VARIES) && !setup->transparent;
    wave->paths[0] = camera_path(setup, 0);
    for (uint32_t i = 0; !one_path && i < count; i++) {
        wave->paths[i] = camera_path(setup, i);
        wave->radiance[i] = rgb_grey(0);
    }
    if (!one_path) {
        settle_differences(wave, count);
    }
    setup->loops->shade_hits(wave, count, one_path);
    setup->loops->light_points(wave);
    return SNELL_OK;
}

snell_status snl_trace_whitted(snl_wavefront *wave, size_t count) {
    wave->stats.camera_rays += count;
    SNL_REQUIRE(trace_camera_rays(wave, count));
    while (wave->waiting_rays.count && *wave->setup->status == SNELL_OK) {
        size_t waiting = wave->waiting_rays.count;
        size_t most = waiting > CROWDED ? TRICKLE : SNL_BATCH;
        size_t taken = waiting < most ? waiting : most;
        size_t left = waiting - taken;
        memcpy(wave->rays, wave->waiting_rays.items + left, taken * sizeof *wave->rays);
        memcpy(wave->paths, wave->waiting_paths.items + left, taken * sizeof *wave->paths);
        wave->waiting_rays.count = wave->waiting_paths.count = left;
        SNL_REQUIRE(snl_shade_batch(wave, taken));
        wave->setup->loops->light_points(wave);
    }
    return SNELL_OK;
}
