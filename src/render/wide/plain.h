/* Misses, and flat, matte surfaces seen through clear air, are nearly all that a bare model has.
 * This does for them what snl_shade would, without a contact, and leaves it the rest. */
#ifndef SNELL_RENDER_WIDE_PLAIN_H
#define SNELL_RENDER_WIDE_PLAIN_H

#include "render/wavefront.h"

typedef double wide_quad __attribute__((vector_size(32)));

/* The fourth lanes come from the fields that follow, and are not used. */
SNL_INLINE void light_plain_hit(snl_lit_points *list, const snell_ray *ray,
                                const snell_surface *surface, rgb diffuse, uint32_t path,
                                uint32_t slot) {
    quad normal = quad_load((const char *)surface + offsetof(snell_surface, normal));
    quad direction = quad_load((const char *)ray + offsetof(snell_ray, direction));
    normal *= quad_dot(normal, direction) <= 0 ? 1.0F : -1.0F;
    wide_quad position = {surface->position[0], surface->position[1], surface->position[2], 0};
    position += __builtin_convertvector(normal, wide_quad) * (double)surface->clearance;
    add_lit_point(list, __builtin_convertvector(position, quad), normal, diffuse, path, slot);
}

/* NULL unless the hit is flat and its finish plain. */
SNL_INLINE const snl_finish *plain_finish(const snell_stage *stage, const snell_hit *hit) {
    const snl_finish *finish = finish_at(stage, hit);
    return finish->plain && !stage->parts.items[hit->geometry].interpolates ? finish : NULL;
}

/* The camera's paths differ only in their slots, so the first serves for all. */
SNL_INLINE void shade_batch(snl_wavefront *wave, size_t count, bool from_camera) {
    const snl_setup *setup = wave->setup;
    const rgb sky = setup->lighting.sky;
    const rgb ambient = setup->lighting.ambient;
    const uint32_t shift_mask = setup->shift_mask;
    snell_hit last = {.geometry = SNELL_NONE}; /* neighbours mostly hit the same shape */
    const snl_finish *plain = NULL;
    size_t hit_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t path_index = from_camera ? 0 : i;
        snl_path *path = &wave->paths[path_index];
        uint32_t slot = from_camera ? i : path->slot;
        rgb weight = from_camera ? rgb_grey(1) : path->weight;
        const snell_hit *hit = &wave->hits[i];
        bool in_air = !path->inside.count;
        hit_count += is_hit(hit);
        if (in_air && !is_hit(hit)) {
            add_radiance(wave, slot, weight * sky);
            continue;
        }
        if (in_air && (hit->primitive != last.primitive || hit->geometry != last.geometry)) {
            last = *hit;
            plain = plain_finish(setup->stage, hit);
        }
        if (in_air && plain) {
            rgb diffuse = weight * plain->color;
            add_radiance(wave, slot, diffuse * ambient);
            light_plain_hit(&wave->lit[slot & shift_mask], &wave->rays[i], &wave->surfaces[i],
                            diffuse, path_index, slot);
        } else {
            path->slot = slot;
            snl_shade(wave, i, path);
        }
    }
    wave->stats.camera_hits += from_camera ? hit_count : 0;
}

static void shade_hits(snl_wavefront *wave, size_t count, bool from_camera) {
    if (from_camera) {
        shade_batch(wave, count, true);
    } else {
        shade_batch(wave, count, false);
    }
}

#endif
