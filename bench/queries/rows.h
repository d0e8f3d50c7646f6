/* What is measured, and the figures that come of it. */
#ifndef SNELL_BENCH_ROWS_H
#define SNELL_BENCH_ROWS_H

#include "query/batch.h"

typedef enum row {
    ROW_CAMERA,
    ROW_SCANLINE,
    ROW_PARALLEL,
    ROW_SHADOW,
    ROW_MIRROR,
    ROW_DIFFUSE,
    ROW_SHUFFLED,
    ROW_BOUNCE_SHADOW,
    ROW_SINGLE,
    ROW_BUILD,
    ROW_FAST_BUILD,
    ROW_MEMORY,
    ROW_THREADED_TRACE,
    ROW_THREADED_BUILD,
    ROW_DOUBLE_CAMERA,
    ROW_DOUBLE_DIFFUSE,
    ROW_INSTANCES,
    ROW_CAMERA_CROSSINGS,
    ROW_DIFFUSE_CROSSINGS,
    ROW_EXPOSURE,
    ROW_NEAREST,
    ROW_REFIT,
    ROW_MEDIAN_BUILD,
    ROW_GRID_BUILD,
    ROW_MEDIAN_SINGLE,
    ROW_KD_SINGLE,
    ROW_GRID_SINGLE,
    ROW_COUNT
} row;

/* The rows of rays come first, and those of further queries and other structures last. */
#define RAY_ROW_COUNT ROW_BUILD
#define FIRST_QUERY_ROW ROW_DOUBLE_CAMERA
#define FIRST_STRUCTURE_ROW ROW_MEDIAN_BUILD

typedef struct row_goal {
    const char *name;  /* on the command line */
    const char *title; /* in tables */
    double floor, target;
} row_goal;

extern const row_goal ROW_GOALS[ROW_COUNT];

/* Millions of rays or primitives a second, or for ROW_MEMORY bytes a primitive. Zero where nothing
 * was measured. */
typedef struct figure {
    double snell;
    double baseline; /* Embree's fastest mode; or what a row's title names */
    double robust;   /* Embree's robust mode */
    char mode[48];   /* of Embree's, the one that was fastest */
    size_t rays, differing;
    snl_tally tally;
} figure;

typedef struct scene_figures {
    char name[64];
    size_t primitives;
    figure rows[ROW_COUNT];
} scene_figures;

/* Above 1 where Snell does better; zero without a baseline. */
double figure_ratio(const figure *measured, row kind);

typedef struct summary {
    size_t scenes;            /* those with a ratio; the rest means nothing without one */
    double mean, robust_mean; /* geometric */
    double worst;
    const char *worst_scene;
} summary;

summary summarize(const scene_figures *scenes, size_t count, row kind);

#endif
