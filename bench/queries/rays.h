/* The rays of each row. */
#ifndef SNELL_BENCH_RAYS_H
#define SNELL_BENCH_RAYS_H

#include "model.h"
#include "rows.h"

typedef struct ray_set {
    snell_ray *rays;
    size_t count;
    bool occlusion;
    bool one_at_a_time;
    bool crossings; /* to be counted */
} ray_set;

/* `scene` is built from `geometry`, and finds the hits from which secondary rays start. */
ray_set make_rays(row kind, const model *geometry, const snell_scene *scene, unsigned side);

/* Cosine-weighted, from the camera's hits on any scene. */
ray_set make_diffuse_rays(const view *camera, const snell_scene *scene, unsigned side);

/* One in `stride` of the set's runs of neighbouring rays, so as coherent as the whole. */
ray_set sample_rays(const ray_set *set, size_t stride);

#endif
