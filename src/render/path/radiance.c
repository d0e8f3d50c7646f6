/* The light along the caller's own rays. */
#include "base/float_mode.h"
#include "base/platform.h"
#include "render/path/tracer.h"

enum { MOST_RAYS = 256 };

typedef struct request {
    snl_path_setup setup;
    const snell_ray *rays;
    float *radiance;
    size_t count, rays_a_task;
    uint32_t samples;
} request;

/* Some of those rays, and some samples of each. */
typedef struct bundle {
    snell_ray rays[MOST_RAYS];
    snl_media inside[MOST_RAYS];
    size_t places[MOST_RAYS];
    uint32_t first_sample, samples;
} bundle;

static void repeat_rays(const void *context, snl_tracer *tracer, size_t slot, size_t count) {
    const bundle *own = context;
    for (size_t i = 0; i < count; i++) {
        const size_t ray = (slot + i) / own->samples;
        tracer->pool.rays[tracer->pool.count + i] = own->rays[ray];
        tracer->inside[slot + i] = own->inside[ray];
        begin_path(tracer, i, stream_of(tracer->setup->seed, own->places[ray]),
                   own->first_sample + (uint32_t)((slot + i) % own->samples));
    }
}

/* Gives it a unit direction. False for a bad ray. */
static bool straighten(const snell_ray *given, snell_ray *ray) {
    const vec3 origin = vec3_from_floats(given->origin);
    const vec3 direction = vec3_from_floats(given->direction);
    const double length = vec3_length(direction);
    if (!point_is_finite(origin) || !(length > 0) ||
        greater(vec3_max_norm(origin), vec3_max_norm(direction)) > SNELL_MAX_COORDINATE ||
        !(given->tmin >= 0 && given->tmin <= given->tmax && given->tmin * length < 1e30)) {
        return false;
    }
    const double end = given->tmax * length;
    *ray = make_ray(origin, vec3_scale(direction, 1 / length), end < FLT_MAX ? end : INFINITY);
    ray->tmin = (float)(given->tmin * length);
    return true;
}

static snell_status trace_bundle(void *context, snl_wavefront *wave, size_t index) {
    const request *asked = context;
    snl_tracer *tracer = snl_tracer_of(&asked->setup, wave);
    if (!tracer) {
        return SNELL_OUT_OF_MEMORY;
    }
    bundle own;
    size_t count = 0;
    const size_t first = index * asked->rays_a_task;
    for (size_t i = first; i < first + asked->rays_a_task && i < asked->count; i++) {
        snell_ray *ray = &own.rays[count];
        memset(asked->radiance + 3 * i, 0, 3 * sizeof(float));
        if (straighten(&asked->rays[i], ray)) {
            own.inside[count] = snl_find_media_at(
                wave->setup->stage, vec3_along(vec3_from_floats(ray->origin),
                                               vec3_from_floats(ray->direction), ray->tmin));
            own.places[count++] = i;
        }
    }
    double sums[MOST_RAYS][4] = {0};
    for (own.first_sample = 0; count && own.first_sample < asked->samples;
         own.first_sample += own.samples) {
        const size_t room = SNL_SLOTS / count;
        own.samples = (uint32_t)lesser(asked->samples - own.first_sample, (double)room);
        SNL_REQUIRE(snl_follow_paths(tracer, count * own.samples, repeat_rays, &own));
        for (size_t i = 0; i < count; i++) {
            snl_sum_samples(tracer, i * own.samples, own.samples, sums[i]);
        }
    }
    for (size_t i = 0; i < 3 * count; i++) {
        asked->radiance[3 * own.places[i / 3] + i % 3] =
            (float)(sums[i / 3][i % 3] / asked->samples);
    }
    return SNELL_OK;
}

static snell_status trace_all(const snell_stage *stage, const snell_render_options *options,
                              request *asked, snell_render_stats *total) {
    snl_setup *base = &asked->setup.base;
    SNL_REQUIRE(snl_prepare_view(stage, options, 1, 1, base));
    base->first_width = base->spread = 0;
    SNL_REQUIRE(snl_prepare_light(base));
    SNL_REQUIRE(snl_prepare_paths(&asked->setup, options));
    asked->samples = options->samples ? options->samples : SNELL_DEFAULT_PATH_SAMPLES;
    asked->rays_a_task = (size_t)lesser(SNL_SLOTS / (double)asked->samples + 1, MOST_RAYS);
    const size_t tasks = (asked->count + asked->rays_a_task - 1) / asked->rays_a_task;
    return tasks ? snl_run_tiles(base, options, tasks, trace_bundle, asked, total) : SNELL_OK;
}

snell_status snell_trace_radiance(const snell_stage *stage, const snell_render_options *options,
                                  const snell_ray *rays, float *radiance, size_t count,
                                  snell_render_stats *stats) {
    if (!stage || (count && (!rays || !radiance))) {
        return SNL_REFUSE_NULL();
    }
    snell_render_options own = options ? *options : (snell_render_options){0};
    own.integrator = SNELL_PATH;
    options = &own;
    SNL_REQUIRE(snl_check_render_options(&options));
    if (own.seconds > 0 || own.flags) {
        return SNL_REFUSE(SNELL_UNSUPPORTED, "only a picture has a time limit or a denoiser");
    }
    snl_float_mode mode = snl_enter_standard_floats();
    const double start = snl_seconds();
    request asked = {.rays = rays, .count = count};
    asked.radiance = radiance;
    snell_render_stats total = {0};
    const snell_status status = trace_all(stage, options, &asked, &total);
    snl_free_paths(&asked.setup);
    total.seconds = snl_seconds() - start;
    if (stats && status == SNELL_OK) {
        *stats = total;
    }
    snl_leave_standard_floats(mode);
    return status;
}
