/* A built scene, and what every structure offers to the queries. */
#ifndef SNELL_ACCEL_SCENE_H
#define SNELL_ACCEL_SCENE_H

#include "accel/bounds.h"
#include "accel/leaves.h"

/* Counts for the benchmark and the tests. */
typedef struct snl_tally {
    uint64_t single_rays, stream_rays, packet_rays; /* which kernel finished each ray */
    uint64_t double_tests, exact_tests;             /* ray-primitive pairs that reached each tier */
} snl_tally;

typedef enum snl_kernel {
    SNL_KERNEL_AUTOMATIC,
    SNL_KERNEL_SINGLE,
    SNL_KERNEL_STREAM,
    SNL_KERNEL_PACKET /* for the rays that it can take; the stream gets the rest */
} snl_kernel;

/* What one thread carries from each block of rays to the next. */
typedef struct snl_pilot {
    snl_kernel kernel;
    unsigned packet_failures; /* in a row */
    unsigned packet_pause;    /* blocks to go before packets get another try */
    snl_tally tally;
} snl_pilot;

/* Rays, and where their answers go. Exactly one of hits and occluded is not NULL. */
typedef struct snl_batch {
    const snell_ray *rays;
    snell_hit *hits;
    bool *occluded;
    size_t count;
} snl_batch;

SNL_INLINE snl_batch batch_part(snl_batch whole, size_t first, size_t at_most) {
    size_t left = whole.count - first;
    return (snl_batch){whole.rays + first, whole.hits ? whole.hits + first : NULL,
                       whole.hits ? NULL : whole.occluded + first, left < at_most ? left : at_most};
}

enum { SNL_BLOCK_RAYS = 256 };

/* These take any rays, bad ones too, under the standard floating-point mode. */
typedef struct snl_kernels {
    void (*trace_one)(const snell_scene *scene, const snell_ray *ray, snell_hit *hit,
                      snl_tally *tally);
    bool (*occluded_one)(const snell_scene *scene, const snell_ray *ray, snl_tally *tally);
    /* 1 to SNL_BLOCK_RAYS rays. NULL if the structure gains nothing from batches. */
    void (*answer_block)(const snell_scene *scene, const snl_batch *batch, snl_pilot *pilot);
} snl_kernels;

struct snell_scene {
    snl_kernels kernels;
    struct snl_node *nodes; /* of a hierarchy; the root comes first */
    snl_leaves leaves;
    snl_id_map ids;
    snl_bounds bounds; /* empty if there is no primitive */
    float reach;       /* at least 1, and at least the size of every coordinate */
    size_t primitives, bytes;
    snell_structure structure;
    snell_isa isa;
};

#endif
