/* One thread's batches. The camera's rays come in, and the radiance along each comes out. */
#ifndef SNELL_RENDER_WAVEFRONT_H
#define SNELL_RENDER_WAVEFRONT_H

#include "render/lighting.h"
#include "render/relay.h"
#include "render/survey.h"
#include "render/texturing.h"
#include "render/wide/loops.h"

#include <stdatomic.h>

/* A branch that weighs less than this is dropped, and so is a shadow ray that keeps less. */
#define SNL_LEAST_WEIGHT 0x1p-16F

/* What all the threads of one render share. */
typedef struct snl_setup {
    const snell_stage *stage;
    const snl_loops *loops;
    snl_pinhole pinhole;
    snl_lighting lighting;
    snl_look sky;
    snl_media media_at_eye;
    uint32_t samples, depth;
    uint32_t shift_mask; /* a slot's bits that tell its shift; 0: samples take no turns */
    /* A camera ray's cone is first_width + spread * its length wide. */
    float first_width, spread;
    bool opaque_shadows;
    bool exhaustive; /* no ray is dropped for its weight */
    /* What the camera's rays miss adds to the radiance's fourth lane, and not to its colour. */
    bool transparent;
    atomic_int *status; /* set to stop every thread */
} snl_setup;

/* What a ray carries. */
typedef struct snl_path {
    rgb weight;
    uint32_t slot; /* its camera ray's place in the batch */
    uint32_t depth;
    snl_media inside;
    float length;   /* from the camera to the ray's origin */
    bool reflected; /* at any hit so far */
} snl_path;

/* Fewer shadow rays than this wait for the next lamp's. */
enum { SNL_WORTHWHILE_SHADOWS = 128 };

/* The shadow rays from some lanes of one vector of lit points to one lamp. */
typedef struct snl_volley {
    snl_lit_points *list;
    uint32_t first, lanes;
} snl_volley;

/* What a shadow ray that is followed through glass still brings. */
typedef struct snl_parcel {
    rgb radiance;
    float least; /* at this it is dropped */
    uint32_t slot;
    snl_media inside;
} snl_parcel;

/* Those that wait have a ray each, and the last lamp adds one for each vector of eight or more. */
enum { SNL_MOST_VOLLEYS = SNL_WORTHWHILE_SHADOWS + SNL_BATCH / 8 };

typedef struct snl_shadow_batch {
    _Alignas(64) snell_ray rays[SNL_BATCH + SNL_MOST_LANES];
    float radiances[SNL_MOST_VOLLEYS * 3 * SNL_MOST_LANES]; /* three vectors for each volley */
    snl_volley volleys[SNL_MOST_VOLLEYS];
    bool occluded[SNL_BATCH + SNL_MOST_LANES];
    size_t count, volley_count;

    size_t followed; /* these rays move to the front */
    snl_parcel parcels[SNL_BATCH];
    uint16_t parcel_of[SNL_BATCH];
    float shares[SNL_BATCH], strengths[SNL_BATCH];
} snl_shadow_batch;

typedef struct snl_wavefront {
    _Alignas(64) snell_ray rays[SNL_BATCH];
    snl_path paths[SNL_BATCH];
    snell_hit hits[SNL_BATCH];
    snell_surface surfaces[SNL_BATCH];
    snl_media beyond[SNL_BATCH];  /* for the hits on glass */
    float reflectance[SNL_BATCH]; /* by Fresnel's law, in green, for the hits that are glossy */
    rgb radiance[SNL_BATCH];      /* by slot */

    snl_lit_points lit[SNL_SHIFTS];
    snl_shadow_batch shadows;
    snl_survey survey;

    const snl_setup *setup;
    snl_relay *relay; /* NULL unless its rays go to a GPU */
    snell_render_stats stats;
    struct snl_tracer *tracer; /* NULL, or the further batches of the path tracer */
    bool saw_only_sky;         /* then the radiance is not filled in */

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

/* Traces and shades the first `count` rays and paths. It leaves the rays that they lead to waiting,
 * and the lit points for light_points. */
snell_status snl_shade_batch(snl_wavefront *wave, size_t count);

/* Fills the hits for these rays, and counts the time. */
void snl_find_hits(snl_wavefront *wave, const snell_ray *rays, size_t count);

/* Fills the shadow batch's verdicts, and counts the time. */
void snl_find_occluded(snl_wavefront *wave);

/* Takes charge of a shadow ray that glass may dim. Call it for rays in rising order. */
void snl_follow_shadow(snl_wavefront *wave, size_t index, rgb radiance, uint32_t slot,
                       const snl_media *inside);

/* Delivers what gets through of those rays. It overwrites the hits, surfaces and survey. */
void snl_trace_through_glass(snl_wavefront *wave);

/* The glasses that a point of the stage is inside. */
snl_media snl_find_media_at(const snell_stage *stage, vec3 point);

static inline snl_path camera_path(const snl_setup *setup, uint32_t slot) {
    return (snl_path){
        .weight = rgb_grey(1), .slot = slot, .depth = 1, .inside = setup->media_at_eye};
}

/* For a surveyed hit that has no look of its own yet. `length` is as in a path. */
static inline snl_sight wave_sight(const snl_wavefront *wave, const snell_ray *rays, size_t index,
                                   float length) {
    const snl_setup *setup = wave->setup;
    return (snl_sight){setup->stage,
                       surveyed_finish(&wave->survey, index),
                       &rays[index],
                       &wave->hits[index],
                       &wave->surfaces[index],
                       surveyed_curve(setup->stage, &wave->survey, index),
                       setup->first_width + setup->spread * (length + wave->hits[index].t)};
}

static inline void add_radiance(snl_wavefront *wave, uint32_t slot, rgb radiance) {
    wave->radiance[slot] += radiance;
}

#endif
