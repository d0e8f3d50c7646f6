/* A built scene, and what every structure offers to the queries. */
#ifndef SNELL_SCENE_SCENE_H
#define SNELL_SCENE_SCENE_H

#include "math/bounds.h"
#include "scene/contents.h"
#include "scene/leaves.h"

struct snl_point_search;
struct snl_search;
struct snl_tree_visit;

/* What every structure offers. A traversal only chooses leaves, and the kernels do the rest. */
typedef struct snl_structure_type {
    /* Takes a good ray to every leaf that may hold a hit, until its search has ended. */
    void (*traverse)(struct snl_search *search);
    /* Takes a point to every leaf that may be within its radius. The scene is not empty. */
    void (*find_closest)(struct snl_point_search *search);
    /* Shows every box and leaf to a visitor. The scene is not empty. */
    void (*visit_tree)(const struct snl_tree_visit *visit);
    /* Optional: a box around the structure's top few boxes, times a matrix whose entries are from
     * 2^-60 to 1 in size. It may be too small by 2^-20 of the scene's largest coordinate. */
    snl_bounds (*bound_transformed)(const snell_scene *scene, const float rows[3][3]);
} snl_structure_type;

typedef enum snl_layout {
    SNL_BVH8,
    SNL_BINARY_BVH,
    SNL_KD_TREE,
    SNL_GRID,
    SNL_NO_STRUCTURE,
    SNL_LAYOUTS
} snl_layout;

/* Where a node or a leaf of the BVH8 lies, found without a branch. */
typedef struct address_map {
    uintptr_t base[2], step[2];
} address_map;

enum { SNL_NODE_BYTES = 256, SNL_REGIONS = 3 };

/* A full leaf is a little larger than a node, but asking for its last line costs more than it
 * saves. */
SNL_INLINE void prefetch_child(const address_map *map, snl_reference child) {
    size_t is_leaf = child / SNL_IS_LEAF & 1;
    prefetch_bytes(map->base[is_leaf] + (child >> SNL_REFERENCE_SHIFT) * map->step[is_leaf],
                   SNL_NODE_BYTES);
}

/* What that leaves out of a leaf of triangles, for when the leaf is sure to be read. */
SNL_INLINE void prefetch_rest_of_leaf(const snl_leaves *leaves, snl_reference leaf) {
    prefetch_bytes((uintptr_t)open_leaf_of_kind(leaves, leaf, SNL_TRIANGLE).rows + SNL_NODE_BYTES,
                   SNL_NODE_BYTES / 2);
}

struct snell_scene {
    snl_memory memory;
    const struct snl_kernels *kernels;
    const snl_structure_type *structure;

    /* The structure, whose floats are relative to the anchor. */
    union {
        struct snl_node *nodes;
        struct snl_binary_node *binary_nodes;
        struct snl_kd_node *kd_nodes;
        struct snl_grid *grid;
    };
    size_t node_count;
    snl_layout layout;
    snl_reference root; /* of a BVH8; the other structures start at their first node */
    snl_reference *bucket_lists;
    snl_leaves leaves;
    address_map addresses;
    snl_bounds bounds;      /* empty if there is no primitive */
    size_t primitive_count; /* in the leaves, each counted once; an instance is one */
    float reach;            /* at least 1, and at least the size of every coordinate */
    struct snl_base_tree {
        snl_reference root; /* of the tree without the inserted subtree */
        float wear;         /* see bvh/wear.c */
        size_t node_count;
        uint32_t slots[SNL_SHAPE_KINDS];
        float costs[2]; /* as it was built; zero until a refit measures them. See bvh/wear.h. */
    } base_tree;        /* see bvh/builders/refit_tmpl.h */
    /* NULL, or what stands for the nodes and slots of a scene that only a refit reads. */
    const struct snl_saved_tree *saved_tree;
    struct snl_region *regions[SNL_REGIONS]; /* of an edited scene; see query/edit/tiers.h */

    /* Instances have the ids of one more geometry, after the caller's. */
    snl_id_map ids;
    uint32_t geometry_count, instance_count;
    struct snl_geometry_facts {
        uint32_t mask;
        uint32_t count; /* of its primitives. In an edited scene, unused ids may follow theirs. */
        snl_shape_kind kind;
        bool has_doubles, capped;
        snl_user_callbacks user;
    } * geometries;
    snl_geometry *arrays; /* NULL without SNELL_BUILD_KEEP_ARRAYS */
    void *storage;        /* NULL, or the library's own memory that some of those lie in */
    void *notes;          /* NULL, or as in query/saved/notes.h */
    struct snl_instance *instances;
    struct snl_motion *motion; /* NULL unless one of its own meshes moves */
    bool is_one_instance; /* and nothing else, and its part is a BVH8 too; nothing nests or moves */
    /* Shapes other than triangles meet the ray as it was moved into their instance. That ray can be
     * off by this share of its origin's size, beyond what box tests allow for anyway. */
    float extra_ray_error;
    /* NULL with a single geometry. Else, for each run of 1 << index_shift ids, the geometry of its
     * first, and one more entry for the end. */
    uint32_t *geometry_index;
    unsigned index_shift;

    /* NULL, or every primitive's numbers by id. The leaves then hold only roundings of those. */
    double *doubles;
    double anchor[4]; /* zero unless there are doubles; the last is always zero */
    bool rounds_rays; /* a ray of floats has errors here, as one of doubles has anywhere */

    bool floats_are_exact; /* the leaves' floats and the anchor add up to the caller's numbers */

    /* A ray that starts farther than this from the anchor is traversed as a nearby ray, which is
     * off by up to far_ray_error times that distance. With sites, every ray is. */
    float far_origin;
    double far_ray_error;
    /* NULL, or copies of the scene that each have a structure of their own; see sites.h. */
    struct snell_scene *sites;
    size_t site_count;
    _Atomic snl_reference *flat_nodes; /* NULL, or one for each node; see bvh/flat_nodes.h */

    snl_array needles; /* of snl_needle */

    snl_contents contents;
    size_t bytes;
    snell_build_options options; /* with the isa in use, and nothing of the host's */
    struct snl_gpu_scene *gpu;   /* NULL, or the copy that answers rays */
    atomic_size_t holders;
    _Atomic(struct snl_lattice *) lattice; /* made on first use; see lattice.h */

    /* For inside tests. Each is made on first use. */
    _Atomic(struct snl_winding_tree *) own_wound_tree; /* of its own triangles, as they are wound */
    _Atomic(struct snl_winding_tree *) wound_tree;     /* of that and its instances' */
    _Atomic(struct snl_shells *) shells;
    _Atomic(struct snl_interior *) interior;
    _Atomic(struct snl_volumes *) volumes;
    /* NULL, or an earlier version with the same primitives of its own, under the same ids and at
     * the same scale. That one makes and owns `shells` and `own_wound_tree`. */
    const struct snell_scene *same_primitives;
    /* NULL, or the copy that query/building/still_scene.h made last, which has its time. */
    _Atomic(struct snell_scene *) still;
    double still_time;

    /* See query/building/merged_levels.h. `merged` is NULL until it is chosen, and may be the
     * scene. */
    _Atomic(struct snell_scene *) merged;
    _Atomic(struct snell_scene *) own_shapes;
    atomic_size_t rays_so_far;
    atomic_bool has_merged_levels;
    bool is_merged; /* it is another's `merged` */
    bool is_view;   /* it is another's `own_shapes`, and owns nothing but its nodes */
};

static inline struct snl_geometry_facts facts_of(const snl_geometry *geometry) {
    return (struct snl_geometry_facts){geometry->mask,   geometry->count,
                                       geometry->kind,   geometry->type == SNELL_DOUBLE,
                                       geometry->capped, geometry->user};
}

/* One more snell_scene_destroy is then needed to free it. */
static inline void hold_scene(const snell_scene *scene) {
    ((snell_scene *)scene)->holders++;
}

/* A power of two that keeps products of lengths in the scene within a double's range. */
static inline double scene_scale(const snell_scene *scene) {
    const vec3 extent = vec3_sub(vec3_from_doubles(scene->contents.upper),
                                 vec3_from_doubles(scene->contents.lower));
    return scene->primitive_count > 0 ? safe_scale(vec3_max_norm(extent)) : 1;
}

/* The caller's own numbers. */
SNL_INLINE void read_shape(const snell_scene *scene, snl_leaf leaf, size_t lane, snl_shape *shape) {
    if (scene->doubles) {
        *shape = (snl_shape){.kind = leaf.kind};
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
    read_shape(scene, leaf, lane_of_id(leaf, id), shape);
    return true;
}

/* The geometry that an id belongs to. */
SNL_INLINE uint32_t find_geometry(const snell_scene *scene, uint32_t id) {
    if (!scene->geometry_index) {
        return 0;
    }
    const uint32_t *run = scene->geometry_index + ((id - SNL_FIRST_ID) >> scene->index_shift);
    return run[0] + geometry_of(&(snl_id_map){run[1] - run[0] + 1, scene->ids.first + run[0]}, id);
}

/* Gives a user shape that was read from the scene what it needs to meet rays. */
SNL_INLINE void attach_callbacks(const snell_scene *scene, uint32_t id, snl_shape *shape) {
    if (SNL_RARELY(shape->kind == SNL_USER_SHAPE)) {
        const uint32_t geometry = find_geometry(scene, id);
        shape->user = &scene->geometries[geometry].user;
        shape->primitive = id - scene->ids.first[geometry];
    }
}

/* The id after the last primitive's, which is the first instance's. */
SNL_INLINE uint32_t first_instance_id(const snell_scene *scene) {
    return scene->ids.first[scene->geometry_count];
}

#endif
