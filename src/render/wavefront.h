/* One thread's batches. The camera's rays come in, and the radiance along each comes out. */
#ifndef SNELL_RENDER_WAVEFRONT_H
#define SNELL_RENDER_WAVEFRONT_H

#include "render/lighting.h"
#include "render/wide/loops.h"

#include <stdatomic.h>

/* A branch that weighs less than this is dropped. */
#define SNL_LEAST_WEIGHT 0x1p-16F

/* What all the threads of one render share. */
typedef struct snl_setup {
    const snell_stage *stage;
    const snl_loops *loops;
    snl_pinhole pinhole;
    snl_lighting lighting;
    snl_media media_at_eye;
    uint32_t samples, depth;
    uint32_t shift_mask; /* a slot's bits that tell its shift; 0: samples take no turns */
    bool opaque_shadows;
    atomic_int *status; /* set to stop every thread */
} snl_setup;

/* What a ray carries. */
typedef struct snl_path {
    rgb weight;
    uint32_t slot; /* its camera ray's place in the batch */
    uint32_t depth;
    snl_media inside;
} snl_path;

typedef struct snl_shadow_batch {
    size_t count;
    snell_ray rays[SNL_BATCH];
    snl_parcel parcels[SNL_BATCH]; /* what each ray brings if it gets through */
    bool occluded[SNL_BATCH];
    snl_media inside[SNL_BATCH]; /* for the rays that are followed through glass */
} snl_shadow_batch;

typedef struct snl_wavefront {
    /* One list of lit points, as the wide loops lay it out. */
    _Alignas(64) float point_blocks[SNL_BATCH * sizeof(snl_lit_point) / sizeof(float)];
    _Alignas(64) float extra_blocks[SNL_BATCH * sizeof(snl_lit_extra) / sizeof(float)];
    _Alignas(64) float gathered[SNL_BATCH * 3]; /* from the lamps that cast no shadow */

    const snl_setup *setup;
    snell_render_stats stats;
    rgb radiance[SNL_BATCH]; /* by slot */

    snell_ray rays[SNL_BATCH];
    snl_path paths[SNL_BATCH];
    snell_hit hits[SNL_BATCH];
    snell_surface surfaces[SNL_BATCH];

    snl_lit_points lit[SNL_SHIFTS];
    snl_shadow_batch shadows;

    /* The rays that are yet to be traced, as a stack. */
    SNL_LIST(snell_ray) waiting_rays;
    SNL_LIST(snl_path) waiting_paths;
} snl_wavefront;

/* NULL when there is no memory. */
snl_wavefront *snl_create_wavefront(const snl_setup *setup);

/* NULL is allowed. */
void snl_destroy_wavefront(snl_wavefront *wave);

/* Follows the first `count` rays, which are the camera's, and all that they lead to. It fails only
 * for lack of memory, and returns early once the setup's status is set. */
snell_status snl_trace_whitted(snl_wavefront *wave, size_t count);

/* Shades any hit or miss. The stack of waiting rays has room for two more. */
void snl_shade(snl_wavefront *wave, size_t index, const snl_path *path);

/* Delivers what gets through of the shadow batch, and empties it. It overwrites the hits and
 * surfaces. */
void snl_trace_shadows(snl_wavefront *wave);

/* Fills the hits for these rays and counts the time, then fills the surfaces of those that hit.
 * False if none did. */
bool snl_find_hits(snl_wavefront *wave, const snell_ray *rays, size_t count);

/* The glasses that a point of the stage is inside. */
snl_media snl_find_media_at(const snell_stage *stage, vec3 point);

/* The fourth lanes hold tmin and tmax. */
static inline void store_ray(snell_ray *ray, quad origin, quad direction) {
    quad_store(ray, origin);
    quad_store((char *)ray + sizeof origin, direction);
}

static inline void add_radiance(snl_wavefront *wave, uint32_t slot, rgb radiance) {
    wave->radiance[slot] += radiance;
}

#endif
