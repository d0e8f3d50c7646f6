#include "state.h"

#include <stdlib.h>
#include <time.h>

double viewer_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

const built_stage *find_stage(viewer *app, snell_structure structure, bool binary) {
    bool is_hierarchy = structure == SNELL_SAH || structure == SNELL_MEDIAN;
    snell_build_options options = app->options.build;
    options.structure = structure;
    options.branches = binary ? 2 : 8;
    if (is_hierarchy && !binary) {
        options.leaf_size = options.max_depth = 0;
    }
    built_stage *built = &app->stages[structure][is_hierarchy && binary];
    pthread_mutex_lock(&built->lock);
    bool ready = built->stage;
    if (!ready) {
        double start = viewer_seconds();
        ready = snell_stage_build(app->options.world, &options, &built->stage) == SNELL_OK;
        built->seconds = viewer_seconds() - start;
    }
    pthread_mutex_unlock(&built->lock);
    return ready ? built : NULL;
}

void forget_plane(circle_plane *plane) {
    for (int structure = 0; structure < STRUCTURES; structure++) {
        snell_scene_destroy(plane->scenes[structure]);
        plane->scenes[structure] = NULL;
    }
    free(plane->circles);
    plane->circles = NULL;
}

viewer *viewer_create(const viewer_options *options) {
    viewer *app = calloc(1, sizeof *app);
    if (!app) {
        return NULL;
    }
    app->options = *options;
    app->world_info = snell_world_describe(options->world);
    pthread_mutex_init(&app->plane.lock, NULL);
    for (int i = 0; i < 2 * STRUCTURES; i++) {
        pthread_mutex_init(&app->stages[i / 2][i % 2].lock, NULL);
    }
    if (!find_stage(app, options->build.structure, options->build.branches == 2)) {
        viewer_destroy(app);
        return NULL;
    }
    return app;
}

void viewer_destroy(viewer *app) {
    if (!app) {
        return;
    }
    for (int i = 0; i < 2 * STRUCTURES; i++) {
        snell_stage_destroy(app->stages[i / 2][i % 2].stage);
        pthread_mutex_destroy(&app->stages[i / 2][i % 2].lock);
    }
    forget_plane(&app->plane);
    free(app->plane.preset_circles);
    forget_film(app->last_film);
    pthread_mutex_destroy(&app->plane.lock);
    free(app);
}

void forget_film(kept_film *kept) {
    if (kept) {
        snell_film_destroy(kept->film);
        free(kept);
    }
}
