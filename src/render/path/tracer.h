/* The path tracer: a wavefront that keeps its batches full by starting paths as others end. */
#ifndef SNELL_RENDER_PATH_TRACER_H
#define SNELL_RENDER_PATH_TRACER_H

#include "render/job.h"
#include "render/path/lights.h"
#include "render/path/stuff.h"

/* The most samples in one call. Their paths wait in a pool until there is a batch of them. */
enum { SNL_SLOTS = 8192, SNL_POOL = 2 * SNL_BATCH + SNL_MOST_LANES };

enum { SNL_NEAR, SNL_FAR, SNL_LIGHT_GROUPS };

/* The pairs of random numbers that a path draws: two at the camera, and these at each hit. */
enum { SNL_DRAW_PIXEL, SNL_DRAW_LENS };
enum {
    SNL_DRAW_FATE,
    SNL_DRAW_MATTE,
    SNL_DRAW_FACET,
    SNL_DRAW_NEAR,
    SNL_DRAW_FAR,
    SNL_DRAW_SPARE,
    SNL_DRAWS
};

/* What a path carries, in columns. A path is the same wherever it lies in a batch. */
typedef struct snl_pool {
    _Alignas(64) snell_ray rays[SNL_POOL];
    float weight[3][SNL_POOL];
    float density[SNL_POOL];   /* of its direction; 0: no shadow ray could have found its end */
    float normal[3][SNL_POOL]; /* where it started, as in a receiver */
    uint32_t slot[SNL_POOL], depth[SNL_POOL];
    uint32_t stream[SNL_POOL], reversed_index[SNL_POOL];
    size_t count;
} snl_pool;

/* The hits on emitters whose light is shared with shadow rays. */
typedef struct snl_glows {
    snell_ray rays[SNL_BATCH + SNL_MOST_LANES]; /* tmax is at the hit */
    quad normals[SNL_BATCH + SNL_MOST_LANES];   /* then the path's density */
    uint32_t trails[SNL_BATCH + SNL_MOST_LANES], slots[SNL_BATCH];
    rgb radiances[SNL_BATCH];
    size_t count;
} snl_glows;

/* In a shadow ray's tag, above its hit's place in the batch and its slot. */
enum { SNL_STARTS_BEYOND = SNL_BATCH * SNL_SLOTS };

typedef struct snl_shadow_list {
    _Alignas(64) snell_ray rays[SNL_BATCH + SNL_MOST_LANES];
    snl_column radiance[3];
    uint32_t tags[SNL_BATCH + SNL_MOST_LANES];
    size_t count;
} snl_shadow_list;

struct snl_tracer;

typedef struct snl_path_loops {
    /* A pair for each path from `first` on. The arrays reach to a multiple of SNL_MOST_LANES. */
    void (*draw)(const snl_pool *pool, size_t first, size_t count, uint32_t number, float *u,
                 float *v);
    /* Adds the paths' share of the glows to the radiance. */
    void (*credit_glows)(struct snl_tracer *tracer);
    /* Replaces the paths from `first` on by those that go on, and lists their shadow rays. */
    void (*bounce)(struct snl_tracer *tracer, size_t first);
} snl_path_loops;

extern const snl_path_loops snl_path_loops_portable, snl_path_loops_avx2, snl_path_loops_avx512,
    snl_path_loops_neon;

/* What all the threads share. It points into itself, so it must stay where it is. */
typedef struct snl_path_setup {
    snl_setup base;
    const snl_path_loops *loops;
    snl_lights lights;
    snl_stuff *stuffs; /* for each material, before any map */
    /* If its geometry says all about each hit: the look of a miss, and of each. Or else NULL. */
    const snl_look **looks;
    uint64_t seed;
    float clamp;
    bool lets_shadows_through;
    bool aims_at_centers; /* of the pixels */
} snl_path_setup;

/* One worker's batches, beside those of its wavefront. */
typedef struct snl_tracer {
    snl_pool pool;
    snl_shadow_list shadows[SNL_LIGHT_GROUPS];
    snl_glows glows;
    const float *stuff_of[SNL_BATCH]; /* each points to a snl_stuff */
    snl_stuff own_stuffs[SNL_BATCH];
    uint16_t special[SNL_BATCH]; /* the hits that need more than their material's stuff */
    rgb radiance[SNL_SLOTS];     /* then the share of the background, if that is transparent */
    snl_media inside[SNL_SLOTS]; /* if the stage has media */
    const snl_path_setup *setup;
    snl_wavefront *wave;
} snl_tracer;

/* Completes a setup whose base is prepared. Free it with the next, even after a failure. */
snell_status snl_prepare_paths(snl_path_setup *setup, const snell_render_options *options);
void snl_free_paths(snl_path_setup *setup);

/* The wavefront's own, made when it is first needed. NULL when there is no memory. */
snl_tracer *snl_tracer_of(const snl_path_setup *setup, snl_wavefront *wave);

/* Writes `count` rays, for the slots from `slot` on, at the end of the pool, and begins each path.
 */
typedef void snl_path_source(const void *context, snl_tracer *tracer, size_t slot, size_t count);

/* `place` counts from the end of the pool. `stream` is from stream_of. */
static inline void begin_path(snl_tracer *tracer, size_t place, uint32_t stream, uint32_t sample) {
    uint32_t bits = __builtin_bswap32(sample);
    bits = (bits >> 4 & 0x0f0f0f0f) | (bits & 0x0f0f0f0f) << 4;
    bits = (bits >> 2 & 0x33333333) | (bits & 0x33333333) << 2;
    bits = (bits >> 1 & 0x55555555) | (bits & 0x55555555) << 1;
    tracer->pool.stream[tracer->pool.count + place] = stream;
    tracer->pool.reversed_index[tracer->pool.count + place] = bits;
}

/* The finaliser of SplitMix64, which takes no two numbers to the same. */
static inline uint64_t mix_bits(uint64_t bits) {
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

static inline uint32_t stream_of(uint64_t seed, uint64_t pixel) {
    return (uint32_t)(mix_bits(mix_bits(seed + 1) + pixel) >> 32);
}

/* Takes what a source has written into the pool. */
void snl_start_paths(snl_tracer *tracer, size_t slot, size_t count);

/* Follows up to SNL_SLOTS paths to their ends, and leaves what each found in the radiance. It
 * gives the setup's status, and stops early once that is set. */
snell_status snl_follow_paths(snl_tracer *tracer, size_t count, snl_path_source *source,
                              const void *context);

/* Adds `count` slots to the sums, one after another, so that no split into calls changes a bit. */
void snl_sum_samples(const snl_tracer *tracer, size_t slot, size_t count, double sums[4]);

/* Traces the paths from `first` on, and finds their surfaces and materials. */
void snl_survey_paths(snl_tracer *tracer, size_t first);

/* Adds what the surveyed paths see, and gives each hit its stuff. */
void snl_settle_hits(snl_tracer *tracer, size_t first);

/* The sight of one of those hits. */
snl_sight snl_path_sight(const snl_tracer *tracer, size_t first, size_t index);

/* The share of a shadow ray that goes straight through a surveyed hit, and the media beyond. */
rgb snl_pass_shadow(const snl_sight *sight, snl_media *inside);

/* Adds the light of the listed shadow rays that get through. */
void snl_deliver_shadows(snl_tracer *tracer, snl_shadow_list *list);

#endif
