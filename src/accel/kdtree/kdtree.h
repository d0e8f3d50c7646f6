/* The kd-tree. Its root cell is the scene's bounds. Every point of a primitive lies in or on some
 * leaf that holds it; one that only touches a cell need not be in that. */
#ifndef SNELL_ACCEL_KDTREE_KDTREE_H
#define SNELL_ACCEL_KDTREE_KDTREE_H

#include "accel/forks.h"

typedef struct snl_kd_node {
    uint32_t
        link; /* the index of the lower of two children << 2 | the axis; SNL_NO_AXIS at a leaf */
    union {
        float plane;
        snl_reference bucket;
    };
} snl_kd_node;

/* The part of a cell on one side of a plane. */
SNL_INLINE snl_bounds side_of_cell(snl_bounds cell, size_t axis, float plane, bool upper) {
    const int_quad on_axis = (int_quad){0, 1, 2, 3} == (int32_t)axis;
    return upper ? (snl_bounds){quad_select(on_axis, quad_splat(plane), cell.lower), cell.upper}
                 : (snl_bounds){cell.lower, quad_select(on_axis, quad_splat(plane), cell.upper)};
}

bool snl_build_kd_tree(snell_scene *scene, const snl_job *job);

#endif
