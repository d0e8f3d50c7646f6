#include "render/path/pixels.h"

enum { SAMPLES_AT_ONCE = SNL_SLOTS / SNL_PATH_TILE_PIXELS, GUIDE_SAMPLES = 16 };

/* Each pixel's samples have slots in a row, and the pixels come in Morton order. */
typedef struct plan {
    snl_square square;
    uint32_t first_sample, samples;
    size_t count;
    uint8_t columns[SNL_PATH_TILE_PIXELS], rows[SNL_PATH_TILE_PIXELS];
} plan;

static unsigned even_bits(unsigned bits) {
    return (bits & 1) | (bits >> 1 & 2) | (bits >> 2 & 4) | (bits >> 3 & 8);
}

static plan make_plan(snl_square square) {
    plan made = {.square = square};
    for (unsigned i = 0; i < SNL_PATH_TILE_PIXELS; i++) {
        made.columns[made.count] = (uint8_t)even_bits(i);
        made.rows[made.count] = (uint8_t)even_bits(i >> 1);
        made.count += square.left + even_bits(i) < square.width &&
                      square.top + even_bits(i >> 1) < square.height;
    }
    return made;
}

static size_t place_in_picture(const plan *of, size_t pixel) {
    return (size_t)(of->square.top + of->rows[pixel]) * of->square.width + of->square.left +
           of->columns[pixel];
}

/* Moves a ray's start to a point of the lens, and keeps its point on the plane in focus. */
static void pass_lens(const snl_pinhole *pinhole, float u, float v, snell_ray *ray) {
    const snl_turn turn = snl_turn_by_degrees(360.0 * v);
    const double radius = pinhole->lens_radius * sqrt((double)u);
    const vec3 shift = pinhole_vector(pinhole, radius * turn.cosine, radius * turn.sine, 0);
    const vec3 direction = vec3_from_floats(ray->direction);
    const vec3 to_focus =
        vec3_scale(direction, pinhole->focus_distance / vec3_dot(direction, pinhole->forward));
    vec3_to_floats(vec3_add(vec3_from_floats(ray->origin), shift), ray->origin);
    vec3_to_floats(vec3_normalize(vec3_sub(to_focus, shift)), ray->direction);
}

static void aim_paths(const void *context, snl_tracer *tracer, size_t slot, size_t count) {
    const plan *own = context;
    const snl_path_setup *setup = tracer->setup;
    const snl_pinhole *pinhole = &setup->base.pinhole;
    snl_pool *pool = &tracer->pool;
    snl_places places;
    for (size_t i = 0, pixel = slot / own->samples, sample = slot % own->samples; i < count;
         pixel++, sample = 0) {
        const uint32_t stream = stream_of(setup->seed, place_in_picture(own, pixel));
        for (; sample < own->samples && i < count; sample++, i++) {
            begin_path(tracer, i, stream, own->first_sample + (uint32_t)sample);
            places.rights[i] = own->columns[pixel];
            places.downs[i] = own->rows[pixel];
        }
    }
    float u[SNL_BATCH];
    float v[SNL_BATCH];
    setup->loops->draw(pool, pool->count, count, SNL_DRAW_PIXEL, u, v);
    for (size_t i = 0; i < count; i++) {
        places.rights[i] += setup->aims_at_centers ? 0.5 : u[i];
        places.downs[i] += setup->aims_at_centers ? 0.5 : v[i];
    }
    for (size_t i = count; i % SNL_MOST_LANES; i++) {
        places.rights[i] = places.downs[i] = 0;
    }
    const double corner[2] = {own->square.left - own->square.width / 2.0,
                              own->square.top - own->square.height / 2.0};
    setup->base.loops->aim_rays(pinhole, corner, &places, count, pool->rays + pool->count);
    if (pinhole->lens_radius > 0) {
        setup->loops->draw(pool, pool->count, count, SNL_DRAW_LENS, u, v);
        for (size_t i = 0; i < count; i++) {
            pass_lens(pinhole, u[i], v[i], &pool->rays[pool->count + i]);
        }
    }
    for (size_t i = 0; setup->base.stage->media.count > 1 && i < count; i++) {
        tracer->inside[slot + i] = setup->base.media_at_eye;
    }
}

snell_status snl_sample_square(snl_tracer *tracer, snl_square square, uint64_t *done, uint32_t goal,
                               double sums[][4]) {
    plan own = make_plan(square);
    for (; *done < goal; *done += own.samples) {
        own.first_sample = (uint32_t)*done;
        own.samples = (uint32_t)lesser(goal - own.first_sample, SAMPLES_AT_ONCE);
        SNL_REQUIRE(snl_follow_paths(tracer, own.count * own.samples, aim_paths, &own));
        for (size_t i = 0; i < own.count; i++) {
            snl_sum_samples(tracer, i * own.samples, own.samples,
                            sums[own.rows[i] * SNL_PATH_TILE_SIDE + own.columns[i]]);
        }
    }
    return SNELL_OK;
}

/* Returns the albedo. What a ray may pass through shows other things, so it gives no guidance. */
static rgb guide_at(const snl_tracer *tracer, size_t index, quad *normal) {
    if (!is_hit(&tracer->wave->hits[index])) {
        return rgb_grey(1);
    }
    const snl_sight sight = snl_path_sight(tracer, 0, index);
    snl_coat coat;
    if (!snl_find_coat(&sight, SNL_ALL_MAPS, &coat, normal) && sight.curve) {
        *normal = curve_normal(sight.curve, sight.hit->u, sight.hit->v);
    }
    *normal = quad_dot(*normal, *normal) > 0 ? *normal : quad_load_xyz(sight.surface->normal);
    *normal *=
        quad_dot(*normal, quad_load_xyz(sight.ray->direction)) > 0 ? -coat.opacity : coat.opacity;
    return quad_min(coat.color + coat.emission, quad_splat(1)) * coat.opacity + (1 - coat.opacity);
}

void snl_guide_square(snl_tracer *tracer, snl_square square, float *albedo, float *normal) {
    snl_pool *pool = &tracer->pool;
    plan own = make_plan(square);
    own.samples = GUIDE_SAMPLES;
    for (size_t slot = 0, total = own.count * GUIDE_SAMPLES; slot < total; slot += SNL_BATCH) {
        const size_t count = total - slot < SNL_BATCH ? total - slot : SNL_BATCH;
        pool->count = 0;
        aim_paths(&own, tracer, slot, count);
        snl_start_paths(tracer, slot, count);
        snl_survey_paths(tracer, 0);
        for (size_t i = 0; i < count; i++) {
            const size_t place = 3 * place_in_picture(&own, (slot + i) / GUIDE_SAMPLES);
            quad facing = {0};
            const rgb color = guide_at(tracer, i, &facing);
            for (size_t channel = 0; channel < 3; channel++) {
                albedo[place + channel] += color[channel] / GUIDE_SAMPLES;
                normal[place + channel] += facing[channel] / GUIDE_SAMPLES;
            }
        }
    }
}
