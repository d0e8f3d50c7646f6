/* The kd-tree. Its root cell is the scene's bounds. Every point of a primitive lies in or on some
 * leaf that holds it; one that only touches a cell need not be in that. */
#ifndef SNELL_ACCEL_KDTREE_KDTREE_H
#define SNELL_ACCEL_KDTREE_KDTREE_H

#include "accel/forks.h"

enum { SNL_KD_LEVELS = 3, SNL_KD_CELLS = 1 << SNL_KD_LEVELS, SNL_IS_TREELET = 1 };

/* Three levels of the tree in one cache line, which a ray crosses in one step. With 2 branches,
 * only the first level has a plane. The two sides of plane i have the planes 2i + 1 and 2i + 2. */
typedef struct snl_treelet {
    float planes[SNL_KD_CELLS - 1];
    /* Two bits for each plane. One with SNL_NO_AXIS parts nothing: it lies at the end of the x
     * axis, with nothing above it. */
    uint16_t axes;
    uint8_t on_y, on_z; /* the same again, as a bit for each plane */
    /* A bucket, or a treelet's index << SNL_REFERENCE_SHIFT | SNL_IS_TREELET. */
    snl_reference cells[SNL_KD_CELLS];
} snl_treelet;

/* For each set of planes that a ray meets from above, the cells from the farthest to the nearest,
 * in four bits each. */
extern const uint32_t snl_kd_orders[1 << (SNL_KD_CELLS - 1)];

SNL_INLINE bool is_treelet(snl_reference reference) {
    return (reference & (SNL_IS_LEAF | SNL_IS_TREELET)) == SNL_IS_TREELET;
}

SNL_INLINE const snl_treelet *treelet_at(const snell_scene *scene, snl_reference reference) {
    return scene->treelets + (reference >> SNL_REFERENCE_SHIFT);
}

/* The part of a cell on one side of a plane. */
SNL_INLINE snl_bounds side_of_cell(snl_bounds cell, size_t axis, float plane, bool upper) {
    const int_quad on_axis = (int_quad){0, 1, 2, 3} == (int32_t)axis;
    return upper ? (snl_bounds){quad_select(on_axis, quad_splat(plane), cell.lower), cell.upper}
                 : (snl_bounds){cell.lower, quad_select(on_axis, quad_splat(plane), cell.upper)};
}

typedef struct snl_kd_cell {
    snl_bounds box;
    uint32_t depth;
} snl_kd_cell;

/* One of a treelet's cells, which is not empty, from the treelet's own. */
static inline snl_kd_cell cell_within(const snl_treelet *treelet, snl_kd_cell cell,
                                      unsigned index) {
    for (unsigned level = 0, plane = 0; level < SNL_KD_LEVELS; level++) {
        const unsigned upper = index >> (SNL_KD_LEVELS - 1 - level) & 1;
        const unsigned axis = treelet->axes >> 2 * plane & 3;
        if (axis != SNL_NO_AXIS) {
            cell = (snl_kd_cell){side_of_cell(cell.box, axis, treelet->planes[plane], upper),
                                 cell.depth + 1};
        }
        plane = 2 * plane + 1 + upper;
    }
    return cell;
}

bool snl_build_kd_tree(snell_scene *scene, const snl_job *job);

/* Logs the entry to a cell, and the tests of those within it. */
void snl_log_kd_cell(const struct snl_search *search, snl_reference reference, snl_kd_cell cell);

/* The walk for a ray that floats cannot stand for. */
void snl_walk_kd_tree_in_doubles(struct snl_search *search);

#endif
