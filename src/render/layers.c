/* What the ray through each pixel's centre finds. */
#include "base/float_mode.h"
#include "base/platform.h"
#include "render/job.h"
#include "render/tile.h"

#include <stdlib.h>

typedef struct layering {
    const snell_layers *layers;
    size_t tiles_across;
    uint16_t order[SNL_TILE_PIXELS];
    snell_hit *first_hits; /* NULL, or each pixel's, from a GPU that made the rays itself */
} layering;

/* Returns the number of the tile's pixels, and fills in the place and the ray of each. */
static size_t aim_tile(const layering *work, snl_wavefront *wave, size_t tile, size_t *pixels) {
    const snell_layers *layers = work->layers;
    size_t count = 0;
    for (size_t i = 0; i < SNL_TILE_PIXELS; i++) {
        size_t column = tile % work->tiles_across * SNL_TILE_SIDE + work->order[i] % SNL_TILE_SIDE;
        size_t row = tile / work->tiles_across * SNL_TILE_SIDE + work->order[i] / SNL_TILE_SIDE;
        if (column < layers->width && row < layers->height) {
            pixels[count] = row * layers->width + column;
            wave->rays[count++] =
                pixel_ray(&wave->setup->pinhole, layers->width, layers->height, column, row);
        }
    }
    return count;
}

static void count_costs(const snell_layers *layers, snl_wavefront *wave, const size_t *pixels,
                        size_t count) {
    snell_cost costs[SNL_TILE_PIXELS];
    (void)snell_trace(wave->setup->stage->scene, wave->rays, wave->hits, count,
                      &(snell_query){.threads = 1, .costs = costs});
    for (size_t i = 0; i < count; i++) {
        const uint64_t tests = costs[i].boxes_tested + costs[i].primitives_tested;
        layers->cost[pixels[i]] = tests < UINT32_MAX ? (uint32_t)tests : UINT32_MAX;
    }
}

static void record_surface(const snell_layers *layers, const snl_wavefront *wave, size_t index,
                           size_t pixel) {
    const snl_sight sight = wave_sight(wave, wave->rays, index, 0);
    snl_coat coat = {0};
    quad normal = {0};
    if (is_hit(sight.hit)) {
        const quad flat = quad_load_xyz(sight.surface->normal);
        normal = sight.curve ? curve_normal(sight.curve, sight.hit->u, sight.hit->v) : normal;
        (void)snl_find_coat(&sight, 1U << SNELL_MAP_COLOR | 1U << SNELL_MAP_NORMAL, &coat, &normal);
        normal = quad_dot(normal, normal) > 0 ? normal : flat;
        const bool faces_camera =
            (quad_dot(normal, flat) >= 0) == comes_from_outside(sight.ray, sight.surface);
        normal = faces_camera ? normal : 0 - normal;
    }
    if (layers->normal) {
        rgb_to_floats(normal, layers->normal + 3 * pixel);
    }
    if (layers->albedo) {
        rgb_to_floats(coat.color, layers->albedo + 3 * pixel);
    }
}

static void record(const snell_layers *layers, const snl_wavefront *wave, size_t index,
                   size_t pixel) {
    const snell_stage *stage = wave->setup->stage;
    const snell_ray *ray = &wave->rays[index];
    const snell_hit *hit = &wave->hits[index];
    if (layers->depth) {
        layers->depth[pixel] = (float)(hit->t * vec3_dot(vec3_from_floats(ray->direction),
                                                         wave->setup->pinhole.forward));
    }
    if (layers->range) {
        layers->range[pixel] = hit->t;
    }
    if (layers->id) {
        layers->id[pixel] = is_hit(hit) ? (int32_t)snl_identify(stage, hit).object : -1;
    }
    if (layers->normal || layers->albedo) {
        record_surface(layers, wave, index, pixel);
    }
}

static snell_status fill_tile(void *context, snl_wavefront *wave, size_t tile) {
    const snell_layers *layers = ((const layering *)context)->layers;
    const snell_stage *stage = wave->setup->stage;
    size_t pixels[SNL_TILE_PIXELS];
    size_t count = aim_tile(context, wave, tile, pixels);
    wave->stats.camera_rays += count;
    if (layers->cost) {
        count_costs(layers, wave, pixels, count);
    }
    for (const snell_hit *known = ((const layering *)context)->first_hits; count; known = NULL) {
        for (size_t i = 0; known && i < count; i++) {
            wave->hits[i] = known[pixels[i]];
        }
        if (!known) {
            snl_find_hits(wave, wave->rays, count);
        }
        (void)snell_find_surfaces(stage->scene, wave->rays, wave->hits, wave->surfaces, count,
                                  &snl_on_this_thread);
        snl_pass_hidden_sides(stage, wave->rays, wave->hits, wave->surfaces, count);
        snl_survey_hits(stage, &wave->setup->sky, wave->hits, count, &wave->survey);
        size_t going_on = 0;
        for (size_t i = 0; i < count; i++) {
            const snell_hit *hit = &wave->hits[i];
            const snl_sight sight = wave_sight(wave, wave->rays, i, 0);
            if (is_hit(hit) && !snl_stops_sight(&sight)) {
                pixels[going_on] = pixels[i];
                wave->rays[going_on++] = ray_beyond(wave->rays[i], hit);
            } else {
                record(layers, wave, i, pixels[i]);
                wave->stats.camera_hits += is_hit(hit);
            }
        }
        count = going_on;
    }
    return SNELL_OK;
}

static snell_pixel_rays steps_of(const snl_pinhole *pinhole, uint32_t width, uint32_t height) {
    snell_pixel_rays steps = {pixel_ray(pinhole, width, height, 0, 0), .columns = width, height,
                              SNELL_UNIT_DIRECTIONS};
    const bool parallel = pinhole->parallel;
    vec3_to_floats(vec3_scale(pinhole->right, pinhole->pixel_width),
                   parallel ? steps.origin_per_column : steps.direction_per_column);
    vec3_to_floats(vec3_scale(pinhole->up, -pinhole->pixel_height),
                   parallel ? steps.origin_per_row : steps.direction_per_row);
    if (!parallel) { /* the steps are taken one unit ahead */
        const double right = pinhole->middle_right - (width - 1) / 2.0 * pinhole->pixel_width;
        const double up = pinhole->middle_up + (height - 1) / 2.0 * pinhole->pixel_height;
        vec3_to_floats(pinhole_vector(pinhole, right, up, 1), steps.first.direction);
    }
    return steps;
}

static snell_status find_first_hits(const snl_setup *setup, const snell_render_options *options,
                                    layering *work, double *seconds) {
    const snell_layers *layers = work->layers;
    if (layers->cost) {
        return SNL_REFUSE(SNELL_UNSUPPORTED,
                          "a GPU does not tell its costs, so it has no cost layer");
    }
    work->first_hits = malloc((size_t)layers->width * layers->height * sizeof(snell_hit));
    if (!work->first_hits) {
        return SNL_REFUSE_MEMORY();
    }
    const snell_pixel_rays steps = steps_of(&setup->pinhole, layers->width, layers->height);
    const snell_query query = {options->threads, .run_tasks = options->run_tasks, options->pool};
    const double start = snl_seconds();
    SNL_REQUIRE(
        snl_adopt(snell_trace_pixels(setup->stage->scene, &steps, work->first_hits, &query)));
    *seconds = snl_seconds() - start;
    return SNELL_OK;
}

snell_status snell_render_layers(const snell_stage *stage, const snell_render_options *options,
                                 const snell_layers *layers, snell_render_stats *stats) {
    if (!stage || !layers) {
        return SNL_REFUSE_NULL();
    }
    SNL_REQUIRE(snl_check_render_options(&options));
    SNL_REQUIRE(snl_check_extensions("snell_layers", 0, layers->reserved, sizeof layers->reserved));
    snl_float_mode mode = snl_enter_standard_floats();
    double start = snl_seconds();
    snl_setup setup;
    snell_render_stats total = {0};
    layering work = {.layers = layers, .tiles_across = tiles_along(layers->width)};
    snl_order_tile(work.order);
    snell_status status = snl_prepare_view(stage, options, layers->width, layers->height, &setup);
    if (status == SNELL_OK && stage->on_gpu) {
        status = find_first_hits(&setup, options, &work, &total.trace_seconds);
    }
    if (status == SNELL_OK) {
        snl_set_samples(&setup, 1);
        status = snl_run_tiles(&setup, options, work.tiles_across * tiles_along(layers->height),
                               fill_tile, &work, &total);
    }
    free(work.first_hits);
    total.seconds = snl_seconds() - start;
    if (stats && status == SNELL_OK) {
        *stats = total;
    }
    snl_leave_standard_floats(mode);
    return status;
}
