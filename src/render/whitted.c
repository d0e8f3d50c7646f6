/* Whitted's method, a batch at a time: each hit gives its emission, a point for the lamps to light,
 * and up to two more rays. */
#include "base/platform.h"
#include "render/contact.h"
#include "render/fresnel.h"
#include "render/wavefront.h"

#include <stdlib.h>
#include <string.h>

/* Taking the newest rays first walks the trees of rays depth first, so what waits is at most one
 * batch for each level. Past CROWDED rays the batches shrink to TRICKLE. The levels that leave a
 * ray waiting are bounded too: each such ray keeps SNL_LEAST_WEIGHT of a weight that began as 1. */
enum { CROWDED = 16 * SNL_BATCH, TRICKLE = 32 };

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
        free(wave->waiting_rays.items);
        free(wave->waiting_paths.items);
        free(wave);
    }
}

bool snl_find_hits(snl_wavefront *wave, const snell_ray *rays, size_t count) {
    const snell_scene *scene = wave->setup->stage->scene;
    double start = snl_seconds();
    (void)snell_trace(scene, rays, wave->hits, count, &snl_on_this_thread);
    wave->stats.trace_seconds += snl_seconds() - start;
    size_t first = 0; /* the background around a model has no surfaces to find */
    while (first < count && !is_hit(&wave->hits[first])) {
        first++;
    }
    (void)snell_find_surfaces(scene, rays + first, wave->hits + first, wave->surfaces + first,
                              count - first, &snl_on_this_thread);
    return first < count;
}

/* Returns the queued path, or NULL if it weighs too little. The stack has room. */
static snl_path *queue_ray(snl_wavefront *wave, const snl_path *parent, rgb weight, snell_ray ray) {
    if (!(rgb_peak(weight) >= SNL_LEAST_WEIGHT)) {
        return NULL;
    }
    wave->waiting_rays.items[wave->waiting_rays.count++] = ray;
    snl_path *path = &wave->waiting_paths.items[wave->waiting_paths.count++];
    *path = *parent;
    path->weight = weight;
    return path;
}

/* A ray that a shading normal sends through the wrong side is mirrored back, and not lost. */
static snl_path *queue_bounce(snl_wavefront *wave, const snl_path *parent, rgb weight,
                              const snl_contact *contact, vec3 direction, double side) {
    if (parent->depth >= wave->setup->depth) {
        return NULL;
    }
    if (side * vec3_dot(direction, contact->facing) < 0) {
        direction = reflect(direction, contact->facing);
    }
    snell_ray ray = make_ray(contact_origin(contact, side), vec3_normalize(direction), INFINITY);
    snl_path *path = queue_ray(wave, parent, weight, ray);
    if (path) {
        path->depth++;
        wave->stats.reflection_rays += side > 0;
        wave->stats.refraction_rays += side < 0;
    }
    return path;
}

/* The normal that bends rays: the shading one, unless the ray sees it from behind. */
static vec3 bending_normal(const snl_contact *contact) {
    return vec3_dot(contact->shading, contact->direction) < 0 ? contact->shading : contact->facing;
}

static void queue_reflection(snl_wavefront *wave, const snl_path *path, const snl_contact *contact,
                             rgb weight) {
    (void)queue_bounce(wave, path, weight, contact,
                       reflect(contact->direction, bending_normal(contact)), 1);
}

static double viewing_cosine(const snl_contact *contact) {
    return lesser(-vec3_dot(bending_normal(contact), contact->direction), 1);
}

/* Returns the list that the point went to. */
static inline snl_lit_points *light_contact(snl_wavefront *wave, const snl_path *path,
                                            const snl_contact *contact, rgb diffuse) {
    snl_lit_points *list = &wave->lit[path->slot & wave->setup->shift_mask];
    if (contact->smooth_mesh) {
        list->lifted = true;
        list->extras[list->count].lift = vec3_narrow(snl_find_lift(contact));
    }
    add_lit_point(list, vec3_narrow(contact_origin(contact, 1)), vec3_narrow(contact->shading),
                  diffuse, (uint32_t)(path - wave->paths), path->slot);
    return list;
}

static void light_glossy_contact(snl_wavefront *wave, const snl_path *path,
                                 const snl_contact *contact, rgb diffuse, rgb weight, rgb head_on) {
    snl_lit_points *list = light_contact(wave, path, contact, diffuse);
    snl_lit_extra *extra = &list->extras[list->count - 1];
    list->glossy = true;
    extra->to_viewer = -vec3_narrow(contact->direction);
    extra->to_viewer[3] = contact->finish->alpha;
    extra->head_on = weight * head_on;
    extra->head_on[3] = 1 - contact->finish->sharpness;
    extra->grazing = weight;
}

static rgb head_on_reflectance(double ratio) {
    double amplitude = (ratio - 1) / (ratio + 1);
    return rgb_grey((float)(amplitude * amplitude));
}

static inline void add_ambient(snl_wavefront *wave, const snl_path *path, rgb weight) {
    add_radiance(wave, path->slot, weight * wave->setup->lighting.ambient);
}

/* Metal, and plastic's coat: a ray finds the sharp share of the reflection, and the blurred share
 * is taken to see the ambient light. */
static void shade_glossy(snl_wavefront *wave, const snl_path *path, const snl_contact *contact,
                         rgb weight) {
    const snl_finish *finish = contact->finish;
    rgb head_on = contact->color;
    rgb reflected = {0, 0, 0};
    rgb diffuse = {0, 0, 0};
    if (finish->type == SNELL_METAL) {
        reflected = head_on + (1 - head_on) * grazing_share((float)viewing_cosine(contact));
    } else {
        double ratio = 1.0 / finish->ior;
        head_on = head_on_reflectance(ratio);
        reflected = rgb_grey((float)cross_interface(viewing_cosine(contact), ratio).reflectance);
        diffuse = weight * (contact->color * (1 - reflected[RED]));
    }
    reflected = weight * reflected;
    add_ambient(wave, path, diffuse + reflected * (1 - finish->sharpness));
    if (finish->sharpness > 0) {
        queue_reflection(wave, path, contact, reflected * finish->sharpness);
    }
    if (finish->alpha > 0) {
        light_glossy_contact(wave, path, contact, diffuse, weight, head_on);
    }
}

static void shade_interface(snl_wavefront *wave, const snl_path *path, const snl_contact *contact,
                            rgb weight, double ratio, const snl_media *beyond) {
    snl_interface crossed = cross_interface(viewing_cosine(contact), ratio);
    queue_reflection(wave, path, contact, weight * (float)crossed.reflectance);
    vec3 direction = contact->direction;
    if (contact->finish->medium != SNL_AIR) {
        direction = refract(direction, bending_normal(contact), ratio, crossed.refracted_cosine);
    }
    rgb passed = weight * contact->color * (float)(1 - crossed.reflectance);
    snl_path *refracted = queue_bounce(wave, path, passed, contact, direction, -1);
    if (refracted) {
        refracted->inside = *beyond;
    }
    if (contact->finish->alpha > 0 && ratio < 1) {
        light_glossy_contact(wave, path, contact, rgb_grey(0), weight, head_on_reflectance(ratio));
    }
}

static void shade_glass(snl_wavefront *wave, size_t index, const snl_path *path,
                        const snl_contact *contact, rgb weight) {
    const snl_medium *media = wave->setup->stage->media.items;
    snl_media beyond = path->inside;
    double ratio = (double)media[medium_in_force(&beyond)].ior / contact->finish->ior;
    if (contact->finish->medium != SNL_AIR) {
        snl_crossing crossing =
            snl_cross_surface(&beyond, media, contact->finish->medium, contact->from_outside);
        if (crossing.from == crossing.to) {
            snl_path *onward =
                queue_ray(wave, path, weight, ray_beyond(wave->rays[index], &wave->hits[index]));
            if (onward) {
                onward->inside = beyond;
            }
            return;
        }
        ratio = (double)media[crossing.from].ior / media[crossing.to].ior;
    }
    shade_interface(wave, path, contact, weight, ratio, &beyond);
}

void snl_shade(snl_wavefront *wave, size_t index, const snl_path *path) {
    const snell_stage *stage = wave->setup->stage;
    const snell_ray *ray = &wave->rays[index];
    const snell_hit *hit = &wave->hits[index];
    rgb weight = path->weight;
    const snl_medium *medium = &stage->media.items[medium_in_force(&path->inside)];
    if (medium->absorbs) {
        weight *= snl_transmittance(medium, (double)hit->t - ray->tmin);
    }
    if (!is_hit(hit)) {
        add_radiance(wave, path->slot, weight * wave->setup->lighting.sky);
        return;
    }
    snl_contact contact;
    find_contact(stage, ray, hit, &wave->surfaces[index], &contact);
    const snl_finish *finish = contact.finish;
    if (finish->transparency > 0) {
        (void)queue_ray(wave, path, weight * finish->transparency, ray_beyond(*ray, hit));
        weight *= (1 - finish->transparency);
    }
    if (finish->layer == SNL_GLOWING) {
        add_radiance(wave, path->slot, weight * finish->emission);
    }
    if (finish->type == SNELL_GLASS) {
        shade_glass(wave, index, path, &contact, weight);
    } else if (finish->type != SNELL_MATTE) {
        shade_glossy(wave, path, &contact, weight);
    } else if (rgb_peak(contact.color) > 0) {
        rgb diffuse = weight * contact.color;
        add_ambient(wave, path, diffuse);
        light_contact(wave, path, &contact, diffuse);
    }
}

static snell_status trace_batch(snl_wavefront *wave, size_t count, bool from_camera) {
    SNL_REQUIRE(SNL_RESERVE(wave->waiting_rays, 2 * count));
    SNL_REQUIRE(SNL_RESERVE(wave->waiting_paths, 2 * count));
    if (!snl_find_hits(wave, wave->rays, count) && from_camera && !wave->paths[0].inside.count) {
        const rgb sky = wave->setup->lighting.sky;
        for (size_t i = 0; i < count; i++) {
            wave->radiance[i] = sky;
        }
        return SNELL_OK;
    }
    wave->setup->loops->shade_hits(wave, count, from_camera);
    for (unsigned shift = 0; shift <= wave->setup->shift_mask; shift++) {
        wave->setup->loops->light_points(wave, shift);
    }
    snl_trace_shadows(wave);
    return SNELL_OK;
}

snell_status snl_trace_whitted(snl_wavefront *wave, size_t count) {
    memset(wave->radiance, 0, count * sizeof *wave->radiance);
    wave->stats.camera_rays += count;
    wave->paths[0] = (snl_path){rgb_grey(1), 0, 1, wave->setup->media_at_eye};
    SNL_REQUIRE(trace_batch(wave, count, true));
    while (wave->waiting_rays.count && *wave->setup->status == SNELL_OK) {
        size_t waiting = wave->waiting_rays.count;
        size_t most = waiting > CROWDED ? TRICKLE : SNL_BATCH;
        size_t taken = waiting < most ? waiting : most;
        size_t left = waiting - taken;
        memcpy(wave->rays, wave->waiting_rays.items + left, taken * sizeof *wave->rays);
        memcpy(wave->paths, wave->waiting_paths.items + left, taken * sizeof *wave->paths);
        wave->waiting_rays.count = wave->waiting_paths.count = left;
        SNL_REQUIRE(trace_batch(wave, taken, false));
    }
    return SNELL_OK;
}
