/* The kd-tree. Its root cell is the scene's bounds. Every point of a primitive lies in or on some
 * leaf that holds it; one that only touches a cell need not be in that. */
#ifndef SNELL_STUDY_KD_TREE_H
#define SNELL_STUDY_KD_TREE_H

#include "study/binary_tree.h"

/* The nodes lie in depth-first order, as in pbrt: the root comes first, the child below a plane
 * follows its parent, and `above` is the index of the other child. A leaf has the axis SNL_NO_AXIS
 * and a bucket, which is 0 if it is empty. */
typedef struct snl_kd_node {
    union {
        float plane;
        snl_reference bucket;
    };
    uint32_t axis : 2, above : 30;
} snl_kd_node;

_Static_assert(sizeof(snl_kd_node) == 8, "eight nodes share a cache line");

enum { SNL_MAX_KD_NODES = 1 << 30 };

/* Returns the part of a cell on one side of a plane. */
SNL_INLINE snl_bounds side_of_cell(snl_bounds cell, size_t axis, float plane, bool upper) {
    const int_quad on_axis = (int_quad){0, 1, 2, 3} == (int32_t)axis;
    return upper ? (snl_bounds){quad_select(on_axis, quad_splat(plane), cell.lower), cell.upper}
                 : (snl_bounds){cell.lower, quad_select(on_axis, quad_splat(plane), cell.upper)};
}

/* Fills the scene's kd_nodes, leaves and bounds. There is always a root. */
bool snl_build_kd_tree(snell_scene *scene, const snl_build_job *job);

#endif
