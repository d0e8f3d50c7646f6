/* Shadow rays. Glass dims them without bending them, so that light gets through a window. */
#include "base/platform.h"
#include "render/contact.h"
#include "render/fresnel.h"
#include "render/wavefront.h"

static void trace_among_opaque(snl_wavefront *wave) {
    snl_shadow_batch *shadows = &wave->shadows;
    double start = snl_seconds();
    (void)snell_occluded(wave->setup->stage->scene, shadows->rays, shadows->occluded,
                         shadows->count, &snl_on_this_thread);
    wave->stats.trace_seconds += snl_seconds() - start;
    for (size_t i = 0; i < shadows->count; i++) {
        if (!shadows->occluded[i]) {
            add_radiance(wave, shadows->deliveries[i].slot, shadows->deliveries[i].radiance);
        }
    }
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
    return rgb_scale(contact->color, (float)(1 - cross_interface(cosine, ratio).reflectance));
}

/* Takes one shadow ray to its next hit. True if it goes on from there. */
static bool advance(snl_wavefront *wave, size_t index) {
    const snell_stage *stage = wave->setup->stage;
    snell_ray *ray = &wave->shadows.rays[index];
    snl_delivery *delivery = &wave->shadows.deliveries[index];
    snl_media *inside = &wave->shadows.inside[index];
    const snell_hit *hit = &wave->hits[index];
    if (is_hit(hit) && (wave->setup->opaque_shadows || !finish_at(stage, hit)->see_through)) {
        return false;
    }
    const snl_medium *medium = &stage->media.items[medium_in_force(inside)];
    if (medium->absorbs) {
        double length = greater(lesser(hit->t, ray->tmax) - ray->tmin, 0);
        delivery->radiance = rgb_multiply(delivery->radiance, snl_transmittance(medium, length));
    }
    if (!is_hit(hit)) {
        add_radiance(wave, delivery->slot, delivery->radiance);
        return false;
    }
    snl_contact contact;
    find_contact(stage, ray, hit, &wave->surfaces[index], &contact);
    delivery->radiance =
        rgb_multiply(delivery->radiance, pass_surface(stage->media.items, &contact, inside));
    *ray = ray_beyond(*ray, hit);
    return rgb_peak(delivery->radiance) > 0;
}

static void trace_through_glass(snl_wavefront *wave) {
    snl_shadow_batch *shadows = &wave->shadows;
    while (shadows->count) {
        snl_find_hits(wave, shadows->rays, shadows->count);
        size_t kept = 0;
        for (size_t i = 0; i < shadows->count; i++) {
            if (advance(wave, i)) {
                shadows->rays[kept] = shadows->rays[i];
                shadows->deliveries[kept] = shadows->deliveries[i];
                shadows->inside[kept++] = shadows->inside[i];
            }
        }
        shadows->count = kept;
    }
}

void snl_trace_shadows(snl_wavefront *wave) {
    wave->stats.shadow_rays += wave->shadows.count;
    if (wave->setup->stage->has_see_through) {
        trace_through_glass(wave);
    } else if (wave->shadows.count) {
        trace_among_opaque(wave);
    }
    wave->shadows.count = 0;
}
