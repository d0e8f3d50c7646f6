/* Vectors of rays, from and to their queues. */
#ifndef SNELL_RENDER_WAVEFRONT_QUEUE_TMPL_H
#define SNELL_RENDER_WAVEFRONT_QUEUE_TMPL_H

#include "render/wavefront/sampler_tmpl.h"

typedef struct ray_lanes {
    triples origin, direction;
    vfloat tmin, tmax;
} ray_lanes;

/* What every ray carries. */
typedef struct ray_state {
    triples throughput; /* for a shadow ray, the radiance that it brings */
    vint slot, flags;
    /* From the camera to the ray's origin; below zero if textures are not filtered for it. For a
     * shadow ray it is the radiance at which the ray is dropped. */
    vfloat length;
    vint depth; /* 1 for the camera's ray */
} ray_state;

/* What a path carries besides. */
typedef struct path_state {
    vfloat pdf;     /* of its direction; 0: no light sample could have found its end */
    triples normal; /* where it started, as in a light_receiver */
    sample_id sample;
    vint hits; /* so far, counting those that it went straight through */
} path_state;

/* Which of its pixel's samples each slot is for. */
SNL_INLINE vint sample_numbers(const snl_camera_pass *pass, vint slots) {
    return (slots & ((1 << pass->sample_bits) - 1)) + (int32_t)pass->first_sample;
}

SNL_INLINE ray_lanes ray_from(triples origin, triples direction) {
    return (ray_lanes){origin, direction, splat(0), splat(INFINITY)};
}

SNL_INLINE ray_lanes load_rays(const snl_ray_queue *queue, size_t first) {
    const quads origin = LOAD_FIELD(queue->rays + first, snell_ray, origin);
    const quads direction = LOAD_FIELD(queue->rays + first, snell_ray, direction);
    return (ray_lanes){origin.xyz, direction.xyz, origin.fourth, direction.fourth};
}

/* As ray_beyond. */
SNL_INLINE ray_lanes rays_beyond(const snl_wavefront *wave, const snl_ray_queue *queue,
                                 size_t first) {
    ray_lanes rays = load_rays(queue, first);
    rays.tmin = (vfloat)((vint)LOAD_FIELD(wave->hits + first, snell_hit, t).xyz.x + 1);
    return rays;
}

SNL_INLINE vfloat load_column(const snl_ray_queue *queue, size_t column, size_t first) {
    return load(queue_floats(queue, column) + first);
}

SNL_INLINE triples load_three(const snl_ray_queue *queue, size_t column, size_t first) {
    return (triples){load_column(queue, column, first), load_column(queue, column + 1, first),
                     load_column(queue, column + 2, first)};
}

SNL_INLINE ray_state load_state(const snl_ray_queue *queue, size_t first) {
    return (ray_state){
        load_three(queue, SNL_THROUGHPUT, first), (vint)load_column(queue, SNL_SLOT, first),
        (vint)load_column(queue, SNL_FLAGS, first), load_column(queue, SNL_LENGTH, first),
        (vint)load_column(queue, SNL_DEPTH, first)};
}

SNL_INLINE path_state load_path(const snl_ray_queue *queue, size_t first) {
    return (path_state){load_column(queue, SNL_PDF, first),
                        load_three(queue, SNL_NORMAL, first),
                        {(vbits)load_column(queue, SNL_STREAM, first),
                         (vbits)load_column(queue, SNL_SAMPLE, first)},
                        (vint)load_column(queue, SNL_HITS, first)};
}

/* Writes the named lanes of `count` columns from `column` on, at the queue's end. */
SNL_INLINE void append_columns(const snl_ray_queue *queue, unsigned lanes, size_t column,
                               const vfloat *values, size_t count) {
    float *end = queue_floats(queue, column) + queue->count;
    const size_t capacity = queue->capacity;
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        store(end + i * capacity, lanes == ALL_LANES ? values[i] : packed(values[i], lanes));
    }
}

/* This and the next write at the queue's end, so they come before push_rays. */
SNL_INLINE void append_path(const snl_ray_queue *queue, unsigned lanes, const path_state *path) {
    const vfloat values[] = {path->pdf,
                             path->normal.x,
                             path->normal.y,
                             path->normal.z,
                             (vfloat)path->sample.stream,
                             (vfloat)path->sample.index,
                             (vfloat)path->hits};
    append_columns(queue, lanes, SNL_PDF, values, SNL_PATH_COLUMNS - SNL_COMMON_COLUMNS);
}

/* For rays that leave the hits of `from`. Those in `crossing` are in the media beyond their hit. */
SNL_INLINE void append_media(const snl_wavefront *wave, const snl_ray_queue *queue, unsigned lanes,
                             const snl_ray_queue *from, size_t first, unsigned crossing) {
    for (size_t end = queue->count; queue->media && lanes; end++) {
        const unsigned lane = take_bit(&lanes);
        queue->media[end] = (crossing >> lane & 1 ? wave->beyond : from->media)[first + lane];
    }
}

/* For rays that all start in the same media. */
SNL_INLINE void append_same_media(const snl_ray_queue *queue, unsigned lanes,
                                  const snl_media *media) {
    for (size_t i = 0; queue->media && i < count_bits(lanes); i++) {
        queue->media[queue->count + i] = *media;
    }
}

SNL_INLINE void push_rays(snl_ray_queue *queue, unsigned lanes, const ray_lanes *rays,
                          const ray_state *state) {
    vfloat rows[8] = {rays->origin.x,    rays->origin.y,    rays->origin.z,    rays->tmin,
                      rays->direction.x, rays->direction.y, rays->direction.z, rays->tmax};
    for (int i = 0; lanes != ALL_LANES && i < 8; i++) {
        rows[i] = packed(rows[i], lanes);
    }
    const vfloat values[] = {state->throughput.x, state->throughput.y,  state->throughput.z,
                             (vfloat)state->slot, (vfloat)state->flags, state->length,
                             (vfloat)state->depth};
    snell_ray *end = queue->rays + queue->count;
    append_columns(queue, lanes, SNL_THROUGHPUT, values, SNL_COMMON_COLUMNS);
    queue->count += count_bits(lanes);
    store_rows_of_eight((float *)end, rows);
}

/* Adds to the slots of the named lanes, in their order. `misses` goes to the fourth lane. */
SNL_INLINE void add_radiance(snl_wavefront *wave, unsigned lanes, vint slots, triples radiance,
                             vfloat misses) {
    const square rows = transpose(radiance.x, radiance.y, radiance.z, misses);
    rgb *all = wave->radiance;
    uint32_t places[LANES];
    store_ints(places, slots);
    if (lanes == ALL_LANES) {
#pragma GCC unroll 16
        for (unsigned lane = 0; lane < LANES; lane++) {
            all[places[lane]] += lane_quad(&rows, lane);
        }
        return;
    }
    while (lanes) {
        const unsigned lane = take_bit(&lanes);
        all[places[lane]] += lane_quad(&rows, lane);
    }
}

#endif
