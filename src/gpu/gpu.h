/* What the queries ask of the GPU back end. Each failure records its sentence. */
#ifndef SNELL_GPU_GPU_H
#define SNELL_GPU_GPU_H

#include "scene/scene.h"

typedef struct snl_gpu_scene snl_gpu_scene;

/* Gives a finished scene its `gpu`, on the device that its options name. */
snell_status snl_copy_to_gpu(snell_scene *scene);

/* NULL is allowed. */
void snl_free_gpu_scene(snl_gpu_scene *copy);

size_t snl_gpu_bytes(const snl_gpu_scene *copy);

/* Exactly one of rays and pixels is not NULL, unless the count is zero. */
typedef struct snl_gpu_rays {
    const snell_ray *rays;
    const snell_pixel_rays *pixels;
    void *answers; /* bools if any_hit, else hits */
    bool any_hit;
    size_t count;
} snl_gpu_rays;

snell_status snl_trace_on_gpu(const snell_scene *scene, const snl_gpu_rays *given,
                              const snell_query *query);

/* For the benchmark: the same, and the time that the GPU spent tracing, by its own clock. */
snell_status snl_time_gpu(const snell_scene *scene, const snl_gpu_rays *given,
                          const snell_query *query, double *seconds);

snell_status snl_list_gpus(snell_gpu_info *gpus, size_t room, size_t *count);

#endif
