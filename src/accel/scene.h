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

/* Box distances stay below 2^126 if the direction's size times this is at least the size of every
 * coordinate. Other rays are walked in doubles. */
#define LONGEST_FLOAT_DISTANCE 0x1p84F

/* For plain queries: floats on floats, with no instances and no rules. These take any rays, bad
 * ones too, under the standard floating-point mode. */
typedef struct snl_kernels {
    void (*trace_one)(const snell_scene *scene, const snell_ray *ray, snell_hit *hit,
                      snl_tally *tally);
    bool (*occluded_one)(const snell_scene *scene, const snell_ray *ray, snl_tally *tally);
    /* 1 to SNL_BLOCK_RAYS rays. NULL if the structure gains nothing from that. */
    void (*answer_block)(const snell_scene *scene, const snl_batch *batch, snl_pilot *pilot);
} snl_kernels;

struct snl_probe;
struct snl_search;
struct snl_sheaf;
struct snl_window;

/* Shows a good ray every leaf that may hold a hit, until its search is over. */
typedef void snl_ray_walk(struct snl_search *search);
/* Shows a point every leaf that may be within its reach. The scene is not empty. */
typedef void snl_point_walk(struct snl_probe *probe);
/* Checks and answers many rays. */
typedef void snl_sheaf_walk(const snell_scene *scene, struct snl_sheaf *sheaf, snl_pilot *pilot);

/* See fan.h. The point is good, and `limit` is a distance. */
typedef struct snl_fan_verdicts snl_fan_walk(const snell_scene *scene, const double point[3],
                                             struct snl_window *window, uint64_t rays,
                                             double limit);

/* What every structure does for every other query. */
typedef struct snl_walks {
    snl_ray_walk *ray;
    snl_point_walk *point;
    snl_sheaf_walk *sheaf; /* these two are NULL if the structure gains nothing from them */
    snl_fan_walk *fan;
} snl_walks;

typedef enum snl_layout {
    SNL_EIGHT_WIDE,
    SNL_BINARY,
    SNL_KD_TREE,
    SNL_GRID,
    SNL_NO_STRUCTURE,
    SNL_LAYOUTS
} snl_layout;

/* Where a node or a leaf of the eight-wide hierarchy lies, found without a branch. */
typedef struct address_map {
    uintptr_t base[2], step[2];
} address_map;

enum { SNL_NODE_BYTES = 256 };

/* A full leaf is a little larger than a node, but asking for its last line costs more than it
 * saves. */
SNL_INLINE void prefetch_child(const address_map *map, snl_reference child) {
    size_t is_leaf = child / SNL_IS_LEAF & 1;
    prefetch_bytes(map->base[is_leaf] + (child >> SNL_REFERENCE_SHIFT) * map->step[is_leaf],
                   SNL_NODE_BYTES);
}

/* What a scene holds, its instances' parts included. */
typedef struct snl_contents {
    size_t primitives, dropped;
    bool solids, open_cones, uneven_solids; /* the last are in an instance that scales unevenly */
    bool repeats;                           /* some primitive may be in several leaves */
    double lower[3], upper[3];
} snl_contents;

static inline void widen_contents(snl_contents *contents, const double lower[3],
                                  const double upper[3]) {
    for (int axis = 0; axis < 3; axis++) {
        contents->lower[axis] = lesser(contents->lower[axis], lower[axis] + 0.0);
        contents->upper[axis] = greater(contents->upper[axis], upper[axis] + 0.0);
    }
}

struct snell_scene {
    snl_memory memory;
    snl_kernels
        kernels; /* all NULL where no query is plain, as on a GPU, or the structure has none */
    snl_walks walks;
    snl_layout layout;

    /* The structure, whose floats are relative to the anchor. */
    union {
        struct snl_node *nodes; /* the root comes first */
        struct snl_binary_node *binary_nodes;
        struct snl_treelet *treelets;
        struct snl_grid *grid;
    };
    size_t node_count;
    snl_reference *bucket_lists;
    snl_leaves leaves;
    address_map addresses;
    snl_bounds bounds; /* empty if there is no item */
    size_t items;      /* the primitives and instances in the leaves, each counted once */
    float reach;       /* at least 1, and at least the size of every coordinate */
    struct snl_stock {
        snl_reference root; /* of the tree without the graft */
        size_t node_count;
        uint32_t slots[SNL_SHAPE_KINDS];
    } stock; /* see bvh/build/refit.h */

    /* Instances have the ids of one more geometry, after the caller's. */
    snl_id_map ids;
    uint32_t geometry_count, instance_count;
    struct snl_geometry_facts {
        uint32_t mask;
        snl_shape_kind kind;
    } * geometries;
    struct snl_instance *instances;
    /* At least 1. Moving a ray into an instance errs by less than this times 2^-40 of its origin.
     */
    float looseness;

    /* NULL, or every primitive's numbers by id. The leaves then hold only roundings of those. */
    double *doubles;
    double anchor[3]; /* zero unless there are doubles */

    snl_array needles; /* of snl_needle */

    snl_contents contents;
    size_t bytes;
    snell_build_options options; /* with the isa in use, and nothing of the host's */
    struct snl_gpu_scene *gpu;   /* NULL, or the copy that answers rays */
    atomic_size_t holders;

    /* For inside tests. Each is made on first use. */
    _Atomic(struct snl_winding_tree *) winding_tree;
    _Atomic(struct snl_shells *) shells;
    _Atomic(struct snl_interior *) interior;
};

/* A power of two that keeps products of lengths in the scene within a double's range. */
static inline double scene_scale(const snell_scene *scene) {
    const vec3 extent = vec3_sub(vec3_from_doubles(scene->contents.upper),
                                 vec3_from_doubles(scene->contents.lower));
    return scene->items > 0 ? safe_scale(vec3_max_norm(extent)) : 1;
}

/* The caller's own numbers. */
SNL_INLINE void read_shape(const snell_scene *scene, snl_leaf leaf, size_t lane, snl_shape *shape) {
    if (scene->doubles) {
        shape->kind = leaf.kind;
        memcpy(shape->numbers, doubles_of(scene->doubles, leaf_id(leaf, lane)),
               sizeof shape->numbers);
    } else {
        read_leaf(leaf, lane, shape);
    }
}

/* False if the primitive was dropped. */
static inline bool find_shape(const snell_scene *scene, uint32_t id, snl_shape *shape) {
    const snl_reference reference = leaf_holding(&scene->leaves, id);
    if (!reference) {
        return false;
    }
    const snl_leaf leaf = open_leaf(&scene->leaves, reference);
    size_t lane = 0;
    while (leaf_id(leaf, lane) != id) {
        lane++;
    }
    read_shape(scene, leaf, lane, shape);
    return true;
}

/* The id after the last primitive's, which is the first instance's. */
SNL_INLINE uint32_t first_instance_id(const snell_scene *scene) {
    return scene->ids.first[scene->geometry_count];
}

#endif
