#include "rows.h"

#include <math.h>

const row_goal ROW_GOALS[ROW_COUNT] = {
    [ROW_CAMERA] = {"camera", "camera", 1.6, 2.5},
    [ROW_SCANLINE] = {"scanline", "scanline", 1.3, 2},
    [ROW_PARALLEL] = {"parallel", "parallel", 1.1, 2},
    [ROW_SHADOW] = {"shadow", "shadow", 1.2, 2},
    [ROW_MIRROR] = {"mirror", "mirror", 1.1, 1.5},
    [ROW_DIFFUSE] = {"diffuse", "diffuse", 1.7, 2.5},
    [ROW_SHUFFLED] = {"shuffled", "shuffled", 1.7, 2.5},
    [ROW_BOUNCE_SHADOW] = {"bounce-shadow", "bounce shadow", 1.4, 2},
    [ROW_SINGLE] = {"single", "single", 0.9, 1.2},
    [ROW_BUILD] = {"build", "default build", 1.7, 2.5},
    [ROW_FAST_BUILD] = {"fast-build", "fast build", 1.0, 1.5},
    [ROW_MEMORY] = {"memory", "memory", 1.25, 1.6},
    [ROW_THREADED_TRACE] = {"threaded-trace", "tracing, 2 threads over 1", 1.8, 1.95},
    [ROW_THREADED_BUILD] = {"threaded-build", "building, 2 threads over 1", 1.5, 1.8},
    [ROW_DOUBLE_CAMERA] = {"double-camera", "camera rays, doubles over floats", 0.7, 0.9},
    [ROW_DOUBLE_DIFFUSE] = {"double-diffuse", "diffuse rays, doubles over floats", 0.7, 0.9},
    [ROW_INSTANCES] = {"instances", "diffuse rays among instances", 1.2, 2},
    [ROW_CAMERA_CROSSINGS] = {"camera-crossings", "crossings of camera rays", 1.5, 3},
    [ROW_DIFFUSE_CROSSINGS] = {"diffuse-crossings", "crossings of diffuse rays", 1.5, 3},
    [ROW_EXPOSURE] = {"exposure", "exposure to 1,000 suns", 1.5, 3},
    [ROW_NEAREST] = {"nearest", "nearest point", 1.5, 3},
    [ROW_REFIT] = {"refit", "refit over the fast build", 3, 3},
    [ROW_MEDIAN_BUILD] = {"median-build", "median build over the default", 1, 1},
    [ROW_GRID_BUILD] = {"grid-build", "grid build over the default", 1, 1},
    [ROW_MEDIAN_SINGLE] = {"median-single", "single rays, median over the default", 0.5, 0.5},
    [ROW_KD_SINGLE] = {"kd-single", "single rays, kd-tree over the default", 0.5, 0.5},
    [ROW_GRID_SINGLE] = {"grid-single", "single rays in even dust, grid over the default", 0.5,
                         0.5},
};

double figure_ratio(const figure *measured, row kind) {
    if (measured->baseline == 0) {
        return 0;
    }
    return kind == ROW_MEMORY ? measured->baseline / measured->snell
                              : measured->snell / measured->baseline;
}

summary summarize(const scene_figures *scenes, size_t count, row kind) {
    summary all = {.mean = 1, .robust_mean = 1, .worst = INFINITY, .worst_scene = ""};
    for (size_t i = 0; i < count; i++) {
        const figure *measured = &scenes[i].rows[kind];
        double ratio = figure_ratio(measured, kind);
        if (ratio == 0) {
            continue;
        }
        all.scenes++;
        all.mean *= ratio;
        all.robust_mean *= measured->robust > 0 ? measured->snell / measured->robust : 0;
        if (ratio < all.worst) {
            all.worst = ratio;
            all.worst_scene = scenes[i].name;
        }
    }
    if (all.scenes > 0) {
        all.mean = pow(all.mean, 1 / (double)all.scenes);
        all.robust_mean = pow(all.robust_mean, 1 / (double)all.scenes);
    }
    return all;
}
