/* One pixel's rays. They go through the integrator's own steps, in batches of one and a light at a
 * time, and what each step leaves is written down. */
#include "base/float_mode.h"
#include "render/renderer.h"

#include <stdlib.h>

/* A ray that is yet to be explained, with all that it carries. */
typedef struct pending_ray {
    snell_explained_ray entry;
    float columns[SNL_COMMON_COLUMNS];
    snl_media media;
} pending_ray;

typedef struct explanation {
    snl_renderer renderer;
    snl_wavefront wave;
    SNL_LIST(pending_ray) pending;
    snell_explained_ray *rays;
    size_t room, count;
    double scene_size;
} explanation;

static const snell_hit no_hit = {INFINITY, 0, 0, SNELL_NONE, SNELL_NONE, SNELL_NONE};

static void point_along(const snell_stage *stage, const snell_ray *ray, double t, double point[3]) {
    vec3 local = vec3_along(vec3_from_floats(ray->origin), vec3_from_floats(ray->direction), t);
    vec3_to_doubles(vec3_add(local, stage->origin), point);
}

/* Fills in what follows from the ray and its hit, and lists it. */
static void write_down(explanation *work, snell_explained_ray *entry) {
    const snell_stage *stage = work->renderer.stage;
    const snell_ray *ray = &entry->ray;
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

/* Where a shadow ray that brought nothing was stopped: the first opaque surface, or the last. */
static snell_hit find_blocker(const snl_renderer *renderer, snell_ray ray) {
    const bool opaque = renderer->options.flags & SNELL_RENDER_OPAQUE_SHADOWS;
    snell_hit last = no_hit;
    for (;;) {
        snell_hit hit;
        (void)snell_trace(renderer->stage->scene, &ray, &hit, 1, &snl_on_this_thread);
        if (!is_hit(&hit)) {
            return last;
        }
        const snl_material *material = material_at(renderer->stage, &hit);
        if (!material->see_through || (opaque && material->source->cutoff == 0)) {
            return hit;
        }
        last = hit;
        ray = ray_beyond(ray, &hit);
    }
}

static rgb throughput_of(const snl_ray_queue *queue, size_t index) {
    return (rgb){queue_floats(queue, SNL_THROUGHPUT + RED)[index],
                 queue_floats(queue, SNL_THROUGHPUT + GREEN)[index],
                 queue_floats(queue, SNL_THROUGHPUT + BLUE)[index]};
}

/* A light that casts no shadow has no ray, and adds to the parent's own radiance. */
static snell_status explain_light(explanation *work, const snl_light *light,
                                  snell_explained_ray entry, uint32_t parent) {
    snl_wavefront *wave = &work->wave;
    snl_ray_queue *shadows = &wave->shadows[0];
    wave->radiance[0] = rgb_grey(0);
    work->renderer.kernels->queue_light(wave, light, 1);
    if (!shadows->count) {
        for (int channel = RED; parent < work->room && channel <= BLUE; channel++) {
            work->rays[parent].radiance[channel] += wave->radiance[0][channel];
        }
        return SNELL_OK;
    }
    entry.kind = SNELL_SHADOW_RAY;
    entry.parent = parent;
    entry.ray = shadows->rays[0];
    entry.fresnel = 1;
    entry.lamp_kind = light->source;
    entry.lamp = light->number;
    const rgb whole = throughput_of(shadows, 0);
    SNL_REQUIRE(work->renderer.kernels->trace_shadows(wave, shadows));
    const rgb arrived = wave->radiance[0];
    const bool stopped = rgb_peak(arrived) == 0 && wave->occluded[0];
    for (int channel = RED; channel <= BLUE; channel++) {
        entry.radiance[channel] = arrived[channel];
        entry.throughput[channel] = whole[channel] > 0    ? arrived[channel] / whole[channel]
                                    : rgb_peak(whole) > 0 ? rgb_peak(arrived) / rgb_peak(whole)
                                                          : !stopped;
    }
    entry.hit = stopped ? find_blocker(&work->renderer, entry.ray) : no_hit;
    write_down(work, &entry);
    return SNELL_OK;
}

/* Adds a ray of the queue to the pending ones, as the camera's. */
static snell_status keep_ray(explanation *work, const snl_ray_queue *queue, size_t index) {
    pending_ray kept = {.media = queue->media ? queue->media[index] : (snl_media){0}};
    for (size_t column = 0; column < SNL_COMMON_COLUMNS; column++) {
        memcpy(&kept.columns[column], queue_floats(queue, column) + index, sizeof(float));
    }
    const snl_medium *medium = &work->renderer.stage->media.items[medium_in_force(&kept.media)];
    kept.entry = (snell_explained_ray){SNELL_CAMERA_RAY,
                                       SNELL_NONE,
                                       bits_of_float(&kept.columns[SNL_DEPTH]),
                                       queue->rays[index],
                                       .medium = medium->material,
                                       .ior = medium->ior,
                                       .fresnel = 1};
    rgb_to_floats(throughput_of(queue, index), kept.entry.weight);
    return SNL_APPEND(work->pending, kept);
}

static snell_status keep_children(explanation *work, const snell_explained_ray *parent,
                                  uint32_t place) {
    snl_wavefront *wave = &work->wave;
    const vec3 normal = vec3_from_floats(parent->normal);
    for (size_t i = 0; i < wave->waiting.count; i++) {
        SNL_REQUIRE(keep_ray(work, &wave->waiting, i));
        snell_explained_ray *child = &work->pending.items[work->pending.count - 1].entry;
        child->kind = SNELL_ONWARD_RAY;
        child->parent = place;
        if (child->depth > parent->depth) {
            const bool crosses = (vec3_dot(normal, vec3_from_floats(parent->ray.direction)) <= 0) ==
                                 (vec3_dot(normal, vec3_from_floats(child->ray.direction)) <= 0);
            child->kind = crosses ? SNELL_REFRACTED_RAY : SNELL_REFLECTED_RAY;
            child->fresnel = crosses ? 1 - wave->reflectance : wave->reflectance;
        }
    }
    wave->waiting.count = 0;
    return SNELL_OK;
}

/* The sky's light counts as the ray's own. */
static snell_status explain_ray(explanation *work, pending_ray next) {
    snl_wavefront *wave = &work->wave;
    snl_ray_queue *batch = &wave->batch;
    batch->count = 1;
    batch->rays[0] = next.entry.ray;
    for (size_t column = 0; column < SNL_COMMON_COLUMNS; column++) {
        memcpy(queue_floats(batch, column), &next.columns[column], sizeof(float));
    }
    if (batch->media) {
        batch->media[0] = next.media;
    }
    wave->radiance[0] = rgb_grey(0);
    SNL_REQUIRE(snl_find_hits(wave, batch));
    snl_find_materials(wave, batch, SNL_ALL_MAPS);
    snell_explained_ray entry = next.entry;
    entry.hit = wave->hits[0];
    SNL_REQUIRE(work->renderer.kernels->shade_batch(wave));
    SNL_REQUIRE(work->renderer.kernels->trace_shadows(wave, &wave->shadows[0]));
    rgb_to_floats(wave->radiance[0], entry.radiance);
    const uint32_t place = (uint32_t)work->count;
    write_down(work, &entry);
    SNL_REQUIRE(keep_children(work, &entry, place));
    rgb_to_floats(throughput_of(batch, 0), entry.weight);
    for (size_t i = 0; i < work->renderer.lights.list.count; i++) {
        SNL_REQUIRE(explain_light(work, &work->renderer.lights.list.items[i], entry, place));
    }
    return SNELL_OK;
}

static snell_status explain(explanation *work, uint32_t column, uint32_t row) {
    snl_wavefront *wave = &work->wave;
    const snl_film *film = &work->renderer.film;
    SNL_REQUIRE(snl_prepare_light(&work->renderer, true));
    SNL_REQUIRE(snl_prepare_wavefront(&work->renderer, wave));
    const snell_scene_info scene = snell_describe(work->renderer.stage->scene);
    work->scene_size =
        vec3_length(vec3_sub(vec3_from_doubles(scene.upper), vec3_from_doubles(scene.lower)));
    const size_t tile =
        (size_t)(row >> film->side_bits) * film->tiles_across + (column >> film->side_bits);
    SNL_REQUIRE(snl_fill_cache(wave, tile));
    /* The tile's first ray is in slot 0, and is made into the pixel's. */
    snl_camera_pass pass;
    snl_start_pass(wave, tile, 1, 0, 1, &pass);
    wave->batch.count = 0;
    wave->source(wave, 0, SNL_MOST_LANES);
    wave->batch.rays[0] = pixel_ray(&work->renderer.camera, film->width, film->height, column, row);
    wave->pixel[0][0] = (float)column;
    wave->pixel[1][0] = (float)row;
    SNL_REQUIRE(keep_ray(work, &wave->batch, 0));
    for (size_t i = 0; i < work->pending.count; i++) {
        SNL_REQUIRE(explain_ray(work, work->pending.items[i]));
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
    snell_render_options center = *options;
    center.integrator = SNELL_WHITTED;
    center.samples = 1;
    snell_status status = snl_prepare_view(stage, &center, width, height, &work.renderer);
    status = status == SNELL_OK ? explain(&work, column, row) : status;
    *count = status == SNELL_OK ? work.count : *count;
    snl_free_wavefront(&work.wave);
    snl_free_renderer(&work.renderer);
    free(work.pending.items);
    snl_leave_standard_floats(mode);
    return status;
}
