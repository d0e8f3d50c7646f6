/* The uniform grid. A primitive is in every cell that it comes within `margin` of, so a traversal
 * that strays by less than that still finds it. */
#ifndef SNELL_STUDY_GRID_H
#define SNELL_STUDY_GRID_H

#include "study/buckets.h"

typedef struct snl_grid {
    quad lower, scale; /* a point's cell is (point - lower) * scale, rounded down */
    int_quad counts;
    double size[3]; /* of a cell */
    float margin;
    snl_reference cells[]; /* buckets; x runs fastest */
} snl_grid;

SNL_INLINE size_t cell_index(const snl_grid *grid, int_quad at) {
    return ((size_t)at[2] * (size_t)grid->counts[1] + (size_t)at[1]) * (size_t)grid->counts[0] +
           (size_t)at[0];
}

SNL_INLINE double plane_between_cells(const snl_grid *grid, int axis, int32_t place) {
    return grid->lower[axis] + place * grid->size[axis];
}

/* Of the cells from `first` up to `end`. */
static inline snl_bounds bounds_of_cells(const snl_grid *grid, int_quad first, int_quad end) {
    double lower[3];
    double upper[3];
    for (int axis = 0; axis < 3; axis++) {
        lower[axis] = plane_between_cells(grid, axis, first[axis]);
        upper[axis] = plane_between_cells(grid, axis, end[axis]);
    }
    return round_bounds_outward(lower, upper);
}

/* Sets *too_fine, and fails, if the cells that the options ask for would hold too much. */
bool snl_build_grid(snell_scene *scene, const snl_build_job *job, bool *too_fine);

#endif
