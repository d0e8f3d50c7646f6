/* A ray through the grid, cell by cell (Amanatides and Woo 1987). Eight lanes. */
#ifndef SNELL_ACCEL_GRID_WALK_H
#define SNELL_ACCEL_GRID_WALK_H

#include "accel/glance.h"
#include "accel/grid/grid.h"
#include "accel/track.h"

SNL_INLINE bool visit_cell(snl_search *search, leaf_filter *filter, size_t cell, bool logged) {
    const snl_grid *grid = search->scene->grid;
    if (logged) {
        const int32_t row = (int32_t)cell / grid->counts[0];
        const int_quad at = {(int32_t)cell % grid->counts[0], row % grid->counts[1],
                             row / grid->counts[1], 0};
        snl_log_box(search, SNELL_STEP_TEST_BOX, bounds_of_cells(grid, at, at + 1), 1, true);
        snl_log_box(search, SNELL_STEP_ENTER_BOX, bounds_of_cells(grid, at, at + 1), 1, true);
    }
    return grid->cells[cell] && visit_bucket(search, filter, grid->cells[cell], logged);
}

/* Where the walk stands along each axis. The outermost cells reach on without end, so the next wall
 * is then at infinity. */
typedef struct stepper {
    double next[3]; /* the distance of the next wall */
    int32_t wall[3], step[3], left[3];
    ptrdiff_t stride[3];
    size_t cell;
} stepper;

SNL_INLINE void find_next_wall(stepper *own, const snl_grid *grid, const track *course, int axis) {
    const double distance = distance_to(course, (size_t)axis, wall_of(grid, axis, own->wall[axis]));
    own->next[axis] = own->left[axis] > 0 ? distance : INFINITY;
}

SNL_INLINE void start_stepper(stepper *own, const snl_grid *grid, const track *course,
                              double entry) {
    ptrdiff_t stride = 1;
    own->cell = 0;
    for (int axis = 0; axis < 3; axis++) {
        const int32_t last = grid->counts[axis] - 1;
        const double offset =
            course->origin[axis] - grid->lower[axis] + entry / course->inverse[axis];
        const int32_t at = (int32_t)lesser(greater(offset * grid->scale[axis], 0), last);
        const bool backward = course->backward[axis];
        own->wall[axis] = at + !backward;
        own->step[axis] = backward ? -1 : 1;
        own->left[axis] = backward ? at : last - at;
        own->stride[axis] = own->step[axis] * stride;
        own->cell += (size_t)(at * stride);
        stride *= grid->counts[axis];
        find_next_wall(own, grid, course, axis);
    }
}

/* Returns the distance at which the new cell begins. */
SNL_INLINE double take_step(stepper *own, const snl_grid *grid, const track *course) {
    int axis = own->next[1] < own->next[0];
    axis += (2 - axis) * (own->next[2] < own->next[axis]);
    const double entry = own->next[axis];
    own->cell += (size_t)own->stride[axis];
    own->wall[axis] += own->step[axis];
    own->left[axis]--;
    find_next_wall(own, grid, course, axis);
    return entry;
}

SNL_INLINE void walk_cells(snl_search *search, bool logged) {
    const snell_scene *scene = search->scene;
    const snl_grid *grid = scene->grid;
    track course = make_track(search);
    const stretch within = enter_scene(search, &course, logged);
    if (!(within.entry <= within.exit)) {
        return;
    }
    leaf_filter filter;
    const glance seen = glance_at_search(search);
    make_filter(search, &seen, &filter);
    /* From too far away, no walk can tell one cell from another. */
    if (SNL_RARELY(course.blur > 0.5 * grid->margin)) {
        for (size_t cell = 0; cell < scene->node_count && !is_over(search); cell++) {
            visit_cell(search, &filter, cell, logged);
        }
        return;
    }
    stepper place;
    start_stepper(&place, grid, &course, within.entry);
    for (;;) {
        const size_t cell = place.cell;
        const double next_entry = take_step(&place, grid, &course);
        if (next_entry <= within.exit) {
            prefetch_child(&scene->addresses, grid->cells[place.cell] | SNL_IS_LEAF);
        }
        if (visit_cell(search, &filter, cell, logged)) {
            shorten_track(&course, search);
        }
        if (!(next_entry <= lesser(within.exit, course.end)) || is_over(search)) {
            return;
        }
    }
}

static void walk_grid(snl_search *search) {
    if (search->log) {
        walk_cells(search, true);
    } else {
        walk_cells(search, false);
    }
}

#endif
