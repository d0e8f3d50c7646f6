/* The textbook's bounding volume hierarchy, with two children a node. It is for study. */
#ifndef SNELL_STUDY_BINARY_BVH_H
#define SNELL_STUDY_BINARY_BVH_H

#include "study/binary_tree.h"

typedef struct snl_binary_node {
    float lower[3], upper[3]; /* padded by pad_bounds */
    uint32_t children;        /* the index of the first of two; 0 at a leaf */
    snl_reference bucket;
} snl_binary_node;

SNL_INLINE snl_bounds binary_bounds(const snl_binary_node *node) {
    return (snl_bounds){quad_load_xyz(node->lower), quad_load_xyz(node->upper)};
}

bool snl_build_binary_bvh(snell_scene *scene, const snl_build_job *job);

/* The builder's candidates for a subtree of two or more references, as snell_list_splits gives
 * them. `scratch` has room for twice that many references. Returns how many there are. */
size_t snl_describe_splits(const snl_subtree *whole, const double anchor[3],
                           snl_primitive_ref *scratch, snell_split splits[SNELL_MAX_SPLITS]);

/* The same for a node of a built scene, which is not empty. False if memory ran out. */
bool snl_list_splits(const snell_scene *scene, size_t node, snell_split splits[SNELL_MAX_SPLITS],
                     size_t *count);

#endif
