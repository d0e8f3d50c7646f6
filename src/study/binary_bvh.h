/* The textbook's bounding volume hierarchy, with two children a node. It is for study. */
#ifndef SNELL_STUDY_BINARY_BVH_H
#define SNELL_STUDY_BINARY_BVH_H

#include "study/buckets.h"

typedef struct snl_binary_node {
    float lower[3], upper[3]; /* padded by pad_bounds */
    uint32_t children;        /* the index of the first of two; 0 at a leaf */
    snl_reference bucket;
} snl_binary_node;

SNL_INLINE snl_bounds binary_bounds(const snl_binary_node *node) {
    return (snl_bounds){quad_load_xyz(node->lower), quad_load_xyz(node->upper)};
}

bool snl_build_binary_bvh(snell_scene *scene, const snl_build_job *job);

#endif
