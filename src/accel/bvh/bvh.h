/* The eight-wide bounding volume hierarchy. */
#ifndef SNELL_ACCEL_BVH_H
#define SNELL_ACCEL_BVH_H

#include "accel/search.h"
#include "base/parallel.h"

enum {
    SNL_BRANCHES = 8,
    /* The builders keep every path from the root shorter than this. */
    SNL_MAX_DEPTH = 96,
    /* A visit takes one entry and adds up to eight, and writes eight whatever it adds. */
    SNL_FULL_STACK = (SNL_BRANCHES - 1) * SNL_MAX_DEPTH + SNL_BRANCHES
};

/* Four cache lines, the same for every instruction set. An unused child has an empty box. */
typedef struct snl_node {
    float planes[3][2][SNL_BRANCHES];     /* by axis: lower, upper; padded by pad_bounds */
    snl_reference children[SNL_BRANCHES]; /* a leaf, or a node's index << SNL_REFERENCE_SHIFT */
    /* For rays whose direction has the sign bits s (x lowest), bits 3s to 3s + 2 of these name the
     * children from the farthest to the nearest, which is the order to push them in. Unused places
     * name child 7, which is then empty. */
    uint32_t order[SNL_BRANCHES];
} snl_node;

enum { SNL_ROOT = 0 };

SNL_INLINE const snl_node *node_at(const snl_node *nodes, snl_reference node) {
    size_t offset = (size_t)node * (sizeof(snl_node) >> SNL_REFERENCE_SHIFT);
    return (const snl_node *)(const void *)((const char *)nodes + offset);
}

/* Where a node or a leaf lies, found without a branch. */
typedef struct address_map {
    uintptr_t base[2], step[2];
} address_map;

SNL_INLINE address_map map_addresses(const snell_scene *scene) {
    return (address_map){{(uintptr_t)scene->nodes, (uintptr_t)scene->leaves.slots},
                         {sizeof(snl_node), sizeof(float[SNL_SLOT_FLOATS])}};
}

/* A full leaf is a little larger than a node, but asking for its last line costs more than it
 * saves. */
SNL_INLINE void prefetch_child(const address_map *map, snl_reference child) {
    size_t is_leaf = child / SNL_IS_LEAF & 1;
    prefetch_bytes(map->base[is_leaf] + (child >> SNL_REFERENCE_SHIFT) * map->step[is_leaf],
                   sizeof(snl_node));
}

/* Fills the scene's nodes, leaves, bounds and kernels, for its isa. False if memory ran out. */
bool snl_build_bvh(snell_scene *scene, const snl_source *source, snell_quality quality,
                   const snl_workers *workers);

/* For a good ray whose direction is so short that its box distances could overflow a float. */
snl_best snl_search_in_doubles(const snell_scene *scene, const snell_ray *ray, bool any_hit,
                               snl_tally *tally);

#endif
