/* Shadow rays. Glass dims them without bending them, so that light gets through a window. */
#include "base/platform.h"
#include "render/contact.h"
#include "render/fresnel.h"
#include "render/wavefront.h"

static void find_occluded(snl_wavefront *wave) {
    snl_shadow_batch *shadows = &wave->shadows;
    double start = snl_seconds();
    (void)snell_occluded(wave->setup->stage->scene, shadows->rays, shadows->occluded,
                         shadows->count, &snl_on_this_thread);
    wave->stats.trace_seconds += snl_seconds() - start;
}

/* The share of a shadow ray that gets through a surface. */
static rgb pass_surface(const snl_medium *media, const snl_contact *contact, snl_media *inside) {
    const snl_finish *finish = contact->finish;
    if (finish->type != SNELL_GLASS) {
        return rgb_grey(finish->transparency);
    }
    double from = media[medium_in_force(inside)].ior;
    double to = finish->ior;
    if (finish->medium != SNL_AIR) {
        snl_crossing crossing =
            snl_cross_surface(inside, media, finish->medium, contact->from_outside);
        if (crossing.from == crossing.to) {
            return rgb_grey(1);
        }
        from = media[crossing.from].ior;
        to = media[crossing.to].ior;
    }
    /* An unbent ray has the angle that the real one has in the thinner medium. Taken as the angle
     * in the denser one, it would reflect totally, and a pane would stop light that passes. */
    double cosine = lesser(fabs(vec3_dot(contact->shading, contact->direction)), 1);
    double ratio = lesser(from, to) / greater(from, to);
    return contact->color * (float)(1 - cross_interface(cosine, ratio).reflectance);
}

/* Dims a shadow ray by the medium that it is in, as far as `end`. */
static inline void absorb(snl_wavefront *wave, size_t index, const snl_media *inside, float end) {
    const snl_medium *medium = &wave->setup->stage->media.items[medium_in_force(inside)];
    if (medium->absorbs) {
        double length = greater((double)end - wave->shadows.rays[index].tmin, 0);
        dim_parcel(&wave->shadows.parcels[index], snl_transmittance(medium, length));
    }
}

static inline void deliver(snl_wavefront *wave, size_t index) {
    snl_parcel parcel = wave->shadows.parcels[index];
    add_radiance(wave, parcel_slot(parcel), parcel);
}

static inline void arrive(snl_wavefront *wave, size_t index, const snl_media *inside) {
    absorb(wave, index, inside, wave->shadows.rays[index].tmax);
    deliver(wave, index);
}

static void move_ray(snl_shadow_batch *shadows, size_t from, size_t to, const snl_media *inside) {
    shadows->rays[to] = shadows->rays[from];
    shadows->parcels[to] = shadows->parcels[from];
    shadows->inside[to] = *inside;
}

/* Takes one shadow ray through its next hit. True if it goes on from there. */
static bool advance(snl_wavefront *wave, size_t index) {
    const snell_stage *stage = wave->setup->stage;
    snell_ray *ray = &wave->shadows.rays[index];
    snl_parcel *parcel = &wave->shadows.parcels[index];
    snl_media *inside = &wave->shadows.inside[index];
    const snell_hit *hit = &wave->hits[index];
    if (!is_hit(hit)) {
        arrive(wave, index, inside);
        return false;
    }
    if (!finish_at(stage, hit)->see_through) {
        return false;
    }
    absorb(wave, index, inside, hit->t);
    snl_contact contact;
    find_contact(stage, ray, hit, &wave->surfaces[index], &contact);
    dim_parcel(parcel, pass_surface(stage->media.items, &contact, inside));
    *ray = ray_beyond(*ray, hit);
    return rgb_peak(*parcel) > 0;
}

/* Most rays meet nothing, which the occlusion query finds fastest. Only the rest are followed. */
static void trace_through_glass(snl_wavefront *wave) {
    snl_shadow_batch *shadows = &wave->shadows;
    size_t kept = 0;
    for (size_t i = 0; i < shadows->count; i++) {
        const snl_media *inside = &wave->paths[parcel_path(shadows->parcels[i])].inside;
        if (!shadows->occluded[i]) {
            arrive(wave, i, inside);
        } else if (!wave->setup->opaque_shadows) {
            move_ray(shadows, i, kept++, inside);
        }
    }
    for (size_t count = kept; count; count = kept) {
        (void)snl_find_hits(wave, shadows->rays, count);
        kept = 0;
        for (size_t i = 0; i < count; i++) {
            if (advance(wave, i)) {
                move_ray(shadows, i, kept++, &shadows->inside[i]);
            }
        }
    }
}

void snl_trace_shadows(snl_wavefront *wave) {
    snl_shadow_batch *shadows = &wave->shadows;
    if (!shadows->count) {
        return;
    }
    find_occluded(wave);
    if (wave->setup->stage->has_see_through) {
        trace_through_glass(wave);
    } else {
        for (size_t i = 0, count = shadows->count; i < count; i++) {
            if (!shadows->occluded[i]) {
                deliver(wave, i);
            }
        }
    }
    wave->stats.shadow_rays += shadows->count;
    shadows->count = 0;
}
