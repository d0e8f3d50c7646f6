/* Cuts a grid's rows along z into runs of points with no surface between them. All points of a run
 * are in the same closed shells, so one ray answers for it. */
#ifndef SNELL_QUERY_POINTS_GRID_RUNS_H
#define SNELL_QUERY_POINTS_GRID_RUNS_H

#include "scene/shells/winding.h"

typedef struct snl_grid_axis {
    const double *at; /* its coordinates, which never fall */
    size_t count;
    double per_step;
} snl_grid_axis;

typedef struct snl_grid_runs {
    snl_grid_axis axes[3];
    /* A bit for each point, in the order of the grid, set where a run may begin. */
    _Atomic uint64_t *starts;
} snl_grid_runs;

/* Sets those bits, which start as zero, wherever a surface may touch a row at that point or since
 * the point before it. False if the host cancelled it. */
bool snl_mark_runs(const snell_scene *scene, const snl_grid_runs *runs,
                   const snl_preparation *preparation);

/* The first point from `first` on at which a run begins, or else `end`. */
static inline size_t next_run(const snl_grid_runs *runs, size_t first, size_t end) {
    for (; first < end; first = (first | 63) + 1) {
        const uint64_t bits =
            atomic_load_explicit(&runs->starts[first / 64], memory_order_relaxed) >> first % 64;
        if (bits) {
            first += (size_t)__builtin_ctzll(bits);
            break;
        }
    }
    return first < end ? first : end;
}

/* At least how far rounding can take the scene's surface from where doubles put it, or beyond its
 * bounds. */
double snl_grid_margin(const snell_scene *scene);

#endif
