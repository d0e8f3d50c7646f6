/* From a hit to its surface, and from there to the next ray. */
#include "base/float_mode.h"
#include "query/checks.h"
#include "query/surfaces/finders.h"

enum { HITS_PER_TASK = 8192 };

SNL_INLINE size_t block_length(size_t first, size_t end) {
    return end - first < SNL_SURFACE_BLOCK ? end - first : SNL_SURFACE_BLOCK;
}

typedef struct surface_job {
    const snell_scene *scene;
    const snell_ray *rays;
    const snell_hit *hits;
    snell_surface *surfaces;
    size_t count;
} surface_job;

static void find_some_surfaces(void *context, size_t task, unsigned worker) {
    (void)worker;
    const surface_job job = *(const surface_job *)context;
    size_t end =
        job.count - task * HITS_PER_TASK < HITS_PER_TASK ? job.count : (task + 1) * HITS_PER_TASK;
    const snl_surface_finder *finder = surface_finder(job.scene->isa);
    for (size_t i = task * HITS_PER_TASK; i < end; i += SNL_SURFACE_BLOCK) {
        finder->find_surfaces(job.scene, job.rays + i, job.hits + i, job.surfaces + i,
                              block_length(i, end));
    }
}

snell_status snell_find_surfaces(const snell_scene *scene, const snell_ray *rays,
                                 const snell_hit *hits, snell_surface *surfaces, size_t count,
                                 const snell_query *query) {
    snell_status status = check_query(scene, rays, surfaces, "surfaces", count, query);
    if (status != SNELL_OK || count == 0) {
        return status;
    }
    if (!hits) {
        return check_given(hits, "hits");
    }
    for (size_t first = 0; first < count; first += SNL_SURFACE_BLOCK) {
        const size_t length = block_length(first, count);
        size_t i = first + surface_finder(scene->isa)->find_stranger(scene, hits + first, length);
        if (i < first + length) {
            return SNL_FAIL(SNELL_BAD_ARGUMENT,
                            "the ids of hit %zu, geometry %lu and primitive %lu, are not of a hit "
                            "on this scene",
                            i, (unsigned long)hits[i].geometry, (unsigned long)hits[i].primitive);
        }
    }
    const snl_workers workers = workers_for_query(query, count / HITS_PER_TASK);
    snl_parallel_for(&workers, (count + HITS_PER_TASK - 1) / HITS_PER_TASK, find_some_surfaces,
                     &(surface_job){scene, rays, hits, surfaces, count});
    return SNELL_OK;
}

SNL_OUT_OF_LINE void step_off(const snell_surface *surface, const float direction[3],
                              snell_ray *ray) {
    vec3 normal = vec3_from_floats(surface->normal);
    vec3 along = vec3_from_floats(direction);
    /* The surface must lie far enough behind that its t does not round to zero. */
    double step = greater(surface->clearance, 0x1p-146 * vec3_max_norm(along));
    step = vec3_dot(normal, along) < 0 ? -step : step;
    vec3_to_floats(vec3_along(vec3_from_doubles(surface->position), normal, step), ray->origin);
}

snell_ray snell_spawn_ray(const snell_surface *surface, const float direction[3]) {
    snell_ray ray = {.direction = {direction[0], direction[1], direction[2]}, .tmax = INFINITY};
    snl_float_mode mode = snl_enter_standard_floats();
    step_off(surface, direction, &ray);
    snl_leave_standard_floats(mode);
    return ray;
}
