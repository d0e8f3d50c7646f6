/* A path's shadow rays. They go through just what its own rays go through unbent. */
#include "render/path/tracer.h"

static void absorb(const snell_stage *stage, snl_parcel *parcel, double length) {
    const snl_medium *medium = &stage->media.items[medium_in_force(&parcel->inside)];
    if (medium->absorbs) {
        parcel->radiance *= snl_transmittance(medium, greater(length, 0));
    }
}

/* Takes the parcels past their next surface. Returns the number of those that are still on their
 * way, which move to the front. */
static size_t advance(snl_tracer *tracer, size_t count) {
    snl_wavefront *wave = tracer->wave;
    const snell_stage *stage = wave->setup->stage;
    snl_shadow_batch *batch = &wave->shadows;
    snl_find_hits(wave, batch->rays, count);
    (void)snell_find_surfaces(stage->scene, batch->rays, wave->hits, wave->surfaces, count,
                              &snl_on_this_thread);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const snell_ray *ray = &batch->rays[i];
        const snell_hit *hit = &wave->hits[i];
        snl_parcel *parcel = &batch->parcels[i];
        absorb(stage, parcel, lesser(hit->t, ray->tmax) - ray->tmin);
        if (!is_hit(hit)) {
            tracer->radiance[parcel->slot] += parcel->radiance;
        } else if (finish_at(stage, hit)->see_through) {
            const snl_sight sight = {stage, finish_at(stage, hit), ray, hit,
                                     .surface = &wave->surfaces[i]};
            parcel->radiance *= snl_pass_shadow(&sight, &parcel->inside);
            batch->rays[kept] = ray_beyond(*ray, hit);
            batch->parcels[kept] = *parcel;
            kept += rgb_peak(parcel->radiance) > 0;
        }
    }
    return kept;
}

void snl_deliver_shadows(snl_tracer *tracer, snl_shadow_list *list) {
    snl_wavefront *wave = tracer->wave;
    snl_shadow_batch *batch = &wave->shadows;
    const bool plain = !tracer->setup->lets_shadows_through;
    batch->count = list->count;
    memcpy(batch->rays, list->rays, list->count * sizeof *list->rays);
    snl_find_occluded(wave);
    wave->stats.shadow_rays += list->count;
    size_t followed = 0;
    for (size_t i = 0; i < list->count; i++) {
        const rgb radiance = {list->radiance[0][i], list->radiance[1][i], list->radiance[2][i]};
        const uint32_t tag = list->tags[i];
        if (plain) { /* without a branch, which would be a coin's toss */
            tracer->radiance[tag % SNL_SLOTS] +=
                (rgb)((int_quad)radiance & ((int32_t)batch->occluded[i] - 1));
            continue;
        }
        const size_t hit = tag / SNL_SLOTS % SNL_BATCH;
        snl_parcel *parcel = &batch->parcels[followed];
        *parcel =
            (snl_parcel){radiance, .slot = tag % SNL_SLOTS,
                         tag & SNL_STARTS_BEYOND ? wave->beyond[hit] : wave->paths[hit].inside};
        if (batch->occluded[i]) {
            batch->rays[followed++] = list->rays[i];
        } else {
            absorb(wave->setup->stage, parcel, list->rays[i].tmax);
            tracer->radiance[parcel->slot] += parcel->radiance;
        }
    }
    while (followed) {
        followed = advance(tracer, followed);
    }
    list->count = 0;
}
