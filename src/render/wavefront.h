/* One thread's batches. The camera's rays come in, and the radiance along each comes out. */
#ifndef SNELL_RENDER_WAVEFRONT_H
#define SNELL_RENDER_WAVEFRONT_H

#include "render/lighting.h"

#include <stdatomic.h>

/* Small enough that all of a batch's arrays stay in a core's second-level cache. */
enum { SNL_BATCH = 1024 };

/* A branch that weighs less than this is dropped. */
#define SNL_LEAST_WEIGHT 0x1p-16F

/* What all the threads of one render share. */
typedef struct snl_setup {
    const snell_stage *stage;
    snl_pinhole pinhole;
    snl_lighting lighting;
    snl_media media_at_eye;
    uint32_t samples, depth;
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

/* A hit that lamps may light. Its colours are already weighted by its path. */
typedef struct snl_lit_point {
    quad origin, normal; /* with zero in the fourth lane */
    rgb diffuse;         /* radiance for each unit of irradiance */
    const snl_media *inside;
    uint16_t slot;
    bool lifted, glossy; /* whether it has those parts of a snl_lit_extra */
} snl_lit_point;

/* What most lit points do without. */
typedef struct snl_lit_extra {
    quad lift, to_viewer;
    rgb gloss_head_on, gloss_grazing;
    float alpha;
    float glow_gloss; /* the share of a glowing surface's reflection that no ray will find */
} snl_lit_extra;

/* What a shadow ray brings if it gets through. */
typedef struct snl_delivery {
    rgb radiance;
    uint32_t slot;
} snl_delivery;

typedef struct snl_shadow_batch {
    size_t count;
    snell_ray rays[SNL_BATCH];
    snl_delivery deliveries[SNL_BATCH];
    bool occluded[SNL_BATCH];
    snl_media inside[SNL_BATCH]; /* only on a stage with glass */
} snl_shadow_batch;

typedef struct snl_wavefront {
    const snl_setup *setup;
    snell_render_stats stats;
    rgb radiance[SNL_BATCH]; /* by slot */

    snell_ray rays[SNL_BATCH];
    snl_path paths[SNL_BATCH];
    snell_hit hits[SNL_BATCH];
    snell_surface surfaces[SNL_BATCH];

    size_t lit_count;
    snl_lit_point lit[SNL_BATCH];
    snl_lit_extra extras[SNL_BATCH];
    snl_shadow_batch shadows;

    /* The rays that are yet to be traced, as a stack. */
    SNL_LIST(snell_ray) waiting_rays;
    SNL_LIST(snl_path) waiting_paths;
} snl_wavefront;

/* Follows the first `count` rays, which are the camera's, and all that they lead to. It fails only
 * for lack of memory, and returns early once the setup's status is set. */
snell_status snl_trace_whitted(snl_wavefront *wave, size_t count);

/* Adds what the lamps give the lit points, and empties that list. It overwrites the hits and
 * surfaces. */
void snl_light_points(snl_wavefront *wave);

/* Delivers what gets through of the shadow batch, and empties it. */
void snl_trace_shadows(snl_wavefront *wave);

/* Fills the hits and surfaces for these rays, and counts the time. */
void snl_find_hits(snl_wavefront *wave, const snell_ray *rays, size_t count);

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
