/* One pixel's rays. They go through the integrator's own steps, in batches of one and a lamp at a
 * time, and what each step leaves is written down. */
#include "base/float_mode.h"
#include "render/job.h"

#include <stdlib.h>

typedef struct pending {
    snell_ray ray;
    snl_path path;
    snell_ray_kind kind;
    uint32_t parent;
    float fresnel;
} pending;

typedef struct explanation {
    snl_setup setup;
    snl_wavefront *wave;
    SNL_LIST(pending) queue;
    snell_explained_ray *rays;
    size_t room, count;
    double scene_size;
} explanation;

static void point_along(const snell_stage *stage, const snell_ray *ray, double t, double point[3]) {
    vec3 local = vec3_along(vec3_from_floats(ray->origin), vec3_from_floats(ray->direction), t);
    vec3_to_doubles(vec3_add(local, stage->origin), point);
}

/* Fills in what follows from the ray, its hit and its path, and lists it. */
static void write_down(explanation *work, snell_explained_ray *entry, const snl_path *path) {
    const snell_stage *stage = work->setup.stage;
    const snell_ray *ray = &entry->ray;
    const snl_medium *medium = &stage->media.items[medium_in_force(&path->inside)];
    entry->depth = path->depth;
    entry->medium = medium->material;
    entry->ior = medium->ior;
    rgb_to_floats(path->weight, entry->weight);
    entry->identity =
        entry->hit.primitive == SNELL_NONE ? snl_nobody : snl_identify(stage, &entry->hit);
    snell_surface surface;
    (void)snell_find_surfaces(stage->scene, ray, &entry->hit, &surface, 1, &snl_on_this_thread);
    memcpy(entry->normal, surface.normal, sizeof entry->normal);
    double end = lesser(entry->hit.t, ray->tmax);
    entry->escapes = isinf(end);
    if (entry->escapes) {
        bool from_afar = entry->kind == SNELL_CAMERA_RAY;
        end = ray->tmin + work->scene_size / 2 +
              (from_afar ? vec3_length(vec3_from_floats(ray->origin)) : 0);
    }
    point_along(stage, ray, ray->tmin, entry->start);
    point_along(stage, ray, end, entry->end);
    if (work->count < work->room) {
        work->rays[work->count] = *entry;
    }
    work->count++;
}

/* Lights the lit point, if there is one, by this beam alone. */
static rgb shine_alone(explanation *work, snl_beam beam, size_t points) {
    snl_lighting all = work->setup.lighting;
    work->setup.lighting.beams.items = &beam;
    work->setup.lighting.beams.count = 1;
    work->wave->lit[0].count = points;
    work->wave->radiance[0] = rgb_grey(0);
    work->setup.loops->light_points(work->wave);
    work->setup.lighting = all;
    return work->wave->radiance[0];
}

/* Where a shadow ray that brought nothing was stopped: the first opaque surface, or the last. */
static snell_hit find_blocker(const snl_setup *setup, snell_ray ray) {
    snell_hit last = {INFINITY, 0, 0, SNELL_NONE, SNELL_NONE, SNELL_NONE};
    for (;;) {
        snell_hit hit;
        (void)snell_trace(setup->stage->scene, &ray, &hit, 1, &snl_on_this_thread);
        if (!is_hit(&hit)) {
            return last;
        }
        const snl_finish *finish = finish_at(setup->stage, &hit);
        if (!finish->see_through || (setup->opaque_shadows && finish->material->cutoff == 0)) {
            return hit;
        }
        last = hit;
        ray = ray_beyond(ray, &hit);
    }
}

/* Lamps that cast no shadow have no ray, and add to the parent's own radiance. */
static void explain_lamps(explanation *work, uint32_t parent) {
    snl_wavefront *wave = work->wave;
    const size_t points = wave->lit[0].count;
    for (size_t i = 0; points && i < work->setup.lighting.beams.count; i++) {
        snl_beam beam = work->setup.lighting.beams.items[i];
        wave->stats.shadow_rays = 0;
        const rgb arrived = shine_alone(work, beam, points);
        if (!wave->stats.shadow_rays) {
            for (int channel = RED; parent < work->room && channel <= BLUE; channel++) {
                work->rays[parent].radiance[channel] += arrived[channel];
            }
            continue;
        }
        snell_explained_ray entry = {SNELL_SHADOW_RAY,
                                     parent,
                                     .ray = wave->shadows.rays[0],
                                     .hit = {INFINITY, 0, 0, SNELL_NONE, SNELL_NONE, SNELL_NONE},
                                     .fresnel = 1,
                                     .lamp_kind = beam.source,
                                     .lamp = beam.number};
        entry.ray.tmin = 0; /* glass moves it on */
        beam.casts_shadow = false;
        const rgb whole = shine_alone(work, beam, points);
        for (int channel = RED; channel <= BLUE; channel++) {
            entry.radiance[channel] = arrived[channel];
            entry.throughput[channel] = whole[channel] > 0    ? arrived[channel] / whole[channel]
                                        : rgb_peak(whole) > 0 ? rgb_peak(arrived) / rgb_peak(whole)
                                                              : !wave->shadows.occluded[0];
        }
        if (rgb_peak(arrived) == 0 && wave->shadows.occluded[0]) {
            entry.hit = find_blocker(&work->setup, entry.ray);
        }
        write_down(work, &entry, &wave->paths[0]);
    }
}

static snell_status queue_children(explanation *work, const pending *parent, uint32_t place) {
    snl_wavefront *wave = work->wave;
    for (size_t i = 0; i < wave->waiting_rays.count; i++) {
        pending child = {wave->waiting_rays.items[i], wave->waiting_paths.items[i],
                         SNELL_ONWARD_RAY, place, 1};
        if (child.path.depth > parent->path.depth) {
            bool same_side = comes_from_outside(&parent->ray, wave->surfaces) ==
                             comes_from_outside(&child.ray, wave->surfaces);
            child.kind = same_side ? SNELL_REFRACTED_RAY : SNELL_REFLECTED_RAY;
            child.fresnel = same_side ? 1 - wave->reflectance[0] : wave->reflectance[0];
        }
        SNL_REQUIRE(SNL_APPEND(work->queue, child));
    }
    wave->waiting_rays.count = wave->waiting_paths.count = 0;
    return SNELL_OK;
}

static snell_status explain_ray(explanation *work, pending next) {
    snl_wavefront *wave = work->wave;
    wave->rays[0] = next.ray;
    wave->paths[0] = next.path;
    wave->radiance[0] = rgb_grey(0);
    wave->lit[0].count = 0;
    SNL_REQUIRE(snl_shade_batch(wave, 1));
    const uint32_t place = (uint32_t)work->count;
    snell_explained_ray entry = {next.kind, next.parent, .ray = next.ray, .hit = wave->hits[0],
                                 .fresnel = next.fresnel};
    rgb_to_floats(wave->radiance[0], entry.radiance);
    write_down(work, &entry, &next.path);
    SNL_REQUIRE(queue_children(work, &next, place));
    explain_lamps(work, place);
    return SNELL_OK;
}

static snell_status explain(explanation *work, snell_ray camera_ray) {
    snl_set_samples(&work->setup, 1);
    SNL_REQUIRE(snl_prepare_light(&work->setup));
    work->wave = snl_create_wavefront(&work->setup);
    if (!work->wave) {
        return SNL_REFUSE_MEMORY();
    }
    snell_scene_info scene = snell_describe(work->setup.stage->scene);
    work->scene_size =
        vec3_length(vec3_sub(vec3_from_doubles(scene.upper), vec3_from_doubles(scene.lower)));
    SNL_REQUIRE(SNL_APPEND(work->queue, (pending){camera_ray, camera_path(&work->setup, 0),
                                                  SNELL_CAMERA_RAY, SNELL_NONE, 1}));
    for (size_t i = 0; i < work->queue.count; i++) {
        SNL_REQUIRE(explain_ray(work, work->queue.items[i]));
    }
    return SNELL_OK;
}

snell_status snell_explain_pixel(const snell_stage *stage, const snell_render_options *options,
                                 uint32_t width, uint32_t height, uint32_t column, uint32_t row,
                                 snell_explained_ray *rays, size_t room, size_t *count) {
    if (!stage || !count || (room && !rays)) {
        return SNL_REFUSE_NULL();
    }
    SNL_REQUIRE(snl_check_render_options(&options));
    if (column >= width || row >= height) {
        return SNL_REFUSE(SNELL_BAD_ARGUMENT, "a picture of %u x %u has no pixel %u, %u", width,
                          height, column, row);
    }
    snl_float_mode mode = snl_enter_standard_floats();
    explanation work = {.rays = rays, .room = room};
    snell_status status = snl_prepare_view(stage, options, width, height, &work.setup);
    if (status == SNELL_OK) {
        status = explain(&work, pixel_ray(&work.setup.pinhole, width, height, column, row));
    }
    *count = status == SNELL_OK ? work.count : *count;
    snl_destroy_wavefront(work.wave);
    snl_free_lighting(&work.setup.lighting);
    free(work.queue.items);
    snl_leave_standard_floats(mode);
    return status;
}
