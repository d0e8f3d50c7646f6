/* Shadow rays that meet glass. It dims them without bending them, so that light gets through a
 * window. */
#include "base/platform.h"
#include "render/wavefront.h"

void snl_find_occluded(snl_wavefront *wave) {
    snl_shadow_batch *shadows = &wave->shadows;
    if (wave->relay) {
        snl_relay_rays(wave->relay, shadows->rays, NULL, shadows->occluded, shadows->count);
        return;
    }
    double start = snl_seconds();
    (void)snell_occluded(wave->setup->stage->scene, shadows->rays, shadows->occluded,
                         shadows->count, &snl_on_this_thread);
    wave->stats.trace_seconds += snl_seconds() - start;
}

/* Dims a shadow ray by the medium that it is in, as far as `end`. */
static inline void absorb(const snell_stage *stage, const snell_ray *ray, float end,
                          snl_parcel *parcel) {
    const snl_medium *medium = &stage->media.items[medium_in_force(&parcel->inside)];
    if (medium->absorbs) {
        parcel->radiance *= snl_transmittance(medium, greater((double)end - ray->tmin, 0));
    }
}

static inline void arrive(snl_wavefront *wave, const snell_ray *ray, snl_parcel *parcel) {
    absorb(wave->setup->stage, ray, ray->tmax, parcel);
    add_radiance(wave, parcel->slot, parcel->radiance);
}

void snl_follow_shadow(snl_wavefront *wave, size_t index, rgb radiance, uint32_t slot,
                       const snl_media *inside) {
    snl_shadow_batch *shadows = &wave->shadows;
    snl_parcel *parcel = &shadows->parcels[shadows->followed];
    *parcel = (snl_parcel){radiance, rgb_peak(radiance) * SNL_LEAST_WEIGHT, slot, *inside};
    if (shadows->occluded[index]) {
        shadows->parcel_of[shadows->followed] = (uint16_t)shadows->followed;
        shadows->rays[shadows->followed++] = shadows->rays[index];
    } else {
        arrive(wave, &shadows->rays[index], parcel);
    }
}

/* Ends the rays that reached their lamp or something opaque. Returns the number of the others. */
static size_t sift_hits(snl_wavefront *wave, size_t count) {
    snl_shadow_batch *shadows = &wave->shadows;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (!is_hit(&wave->hits[i])) {
            arrive(wave, &shadows->rays[i], &shadows->parcels[shadows->parcel_of[i]]);
        } else if (finish_at(wave->setup->stage, &wave->hits[i])->see_through) {
            wave->hits[kept] = wave->hits[i];
            shadows->rays[kept] = shadows->rays[i];
            shadows->parcel_of[kept++] = shadows->parcel_of[i];
        }
    }
    return kept;
}

/* Takes a parcel through its hit, but for what an interface reflects. Returns that interface's
 * ratio of indices, which is 1 if there is none, and sets how much of Fresnel's loss it has. */
static float pass_surface(snl_wavefront *wave, size_t index, float *strength) {
    const snell_stage *stage = wave->setup->stage;
    const snl_medium *media = stage->media.items;
    snl_sight sight = wave_sight(wave, wave->shadows.rays, index, 0);
    const snl_finish *finish = sight.finish;
    snl_parcel *parcel = &wave->shadows.parcels[wave->shadows.parcel_of[index]];
    absorb(stage, sight.ray, sight.hit->t, parcel);
    sight.width = 0;
    snl_coat coat;
    (void)snl_find_coat(&sight, finish->refracts ? SNL_MAPS_FOR_SHADOWS : 1U << SNELL_MAP_OPACITY,
                        &coat, NULL);
    *strength = coat.specular * coat.opacity;
    if (wave->setup->opaque_shadows) {
        parcel->radiance *= finish->material->cutoff > 0 ? 1 - coat.opacity : 0;
        return 1;
    }
    if (!finish->refracts || coat.opacity == 0) {
        parcel->radiance *= 1 - coat.opacity;
        return 1;
    }
    const bool phong = finish->material->type == SNELL_PHONG;
    float from = media[medium_in_force(&parcel->inside)].ior;
    float to = finish->material->ior;
    if (finish->medium != SNL_AIR) {
        snl_crossing crossing = snl_cross_surface(&parcel->inside, media, finish->medium,
                                                  comes_from_outside(sight.ray, sight.surface));
        if (crossing.from == crossing.to && !phong) {
            return 1;
        }
        from = media[crossing.from].ior;
        to = media[crossing.to].ior;
    }
    const rgb passed =
        (phong ? rgb_grey(1) : coat.color) * (coat.transmission * (1 - coat.metallic));
    parcel->radiance *= passed * coat.opacity + (1 - coat.opacity);
    /* An unbent ray has the angle that the real one has in the thinner medium. Taken as the angle
     * in the denser one, it would reflect totally, and a pane would stop light that passes. */
    return phong ? 1 : from < to ? from / to : to / from;
}

/* Returns the number of rays that go on. */
static size_t pass_surfaces(snl_wavefront *wave, size_t count) {
    snl_shadow_batch *shadows = &wave->shadows;
    const snell_stage *stage = wave->setup->stage;
    (void)snell_find_surfaces(stage->scene, shadows->rays, wave->hits, wave->surfaces, count,
                              &snl_on_this_thread);
    snl_survey_hits(stage, &wave->setup->sky, wave->hits, count, &wave->survey);
    for (size_t i = 0; i < count; i++) {
        shadows->shares[i] = pass_surface(wave, i, &shadows->strengths[i]);
    }
    wave->setup->loops->pass_interfaces(wave, count, shadows->shares);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        snl_parcel *parcel = &shadows->parcels[shadows->parcel_of[i]];
        parcel->radiance *=
            shadows->shares[i] * shadows->strengths[i] + (1 - shadows->strengths[i]);
        shadows->rays[kept] = shadows->rays[i];
        shadows->rays[kept].tmin = just_beyond(&wave->hits[i]);
        shadows->parcel_of[kept] = shadows->parcel_of[i];
        kept += rgb_peak(parcel->radiance) > parcel->least;
    }
    return kept;
}

void snl_trace_through_glass(snl_wavefront *wave) {
    for (size_t count = wave->shadows.followed; count;) {
        snl_find_hits(wave, wave->shadows.rays, count);
        count = pass_surfaces(wave, sift_hits(wave, count));
    }
    wave->shadows.followed = 0;
}
