/* From a hit to its surface, and from there to the next ray. */
#include "accel/scene.h"
#include "base/float_mode.h"
#include "query/checks.h"

enum { HITS_PER_TASK = 8192 };

SNL_INLINE bool is_miss(const snell_hit *hit) {
    return hit->primitive == SNELL_NONE && hit->geometry == SNELL_NONE;
}

SNL_INLINE bool is_in_scene(const snell_scene *scene, const snell_hit *hit) {
    const uint32_t *first = scene->ids.first;
    return hit->instance == SNELL_NONE && hit->geometry < scene->ids.geometry_count &&
           hit->primitive < first[hit->geometry + 1] - first[hit->geometry] &&
           leaf_holding(&scene->leaves, first[hit->geometry] + hit->primitive);
}

typedef struct surface_job {
    const snell_scene *scene;
    const snell_ray *rays;
    const snell_hit *hits;
    snell_surface *surfaces;
    size_t count;
} surface_job;

/* Neighbouring rays often hit the same primitive, so the last one is kept. */
static void find_some_surfaces(void *context, size_t task, unsigned worker) {
    (void)worker;
    const surface_job job = *(const surface_job *)context;
    size_t end = job.count - task * HITS_PER_TASK < HITS_PER_TASK ? job.count
                                                                  : (task + 1) * HITS_PER_TASK;
    uint32_t held_id = SNELL_NONE;
    snl_shape_kind kind = SNL_TRIANGLE;
    snl_shape shape = {0};
    snl_plane plane = {0};
    for (size_t i = task * HITS_PER_TASK; i < end; i++) {
        const snell_hit *hit = &job.hits[i];
        if (is_miss(hit)) {
            job.surfaces[i] = (snell_surface){0};
            continue;
        }
        uint32_t id = job.scene->ids.first[hit->geometry] + hit->primitive;
        if (id != held_id) {
            held_id = id;
            kind = read_shape(&job.scene->leaves, id, &shape);
            if (kind == SNL_TRIANGLE) {
                plane = snl_triangle_plane(&shape.triangle);
            }
        }
        if (kind == SNL_TRIANGLE) {
            job.surfaces[i] = plane_surface(&plane, &job.rays[i], hit->t);
        } else if (kind == SNL_SPHERE) {
            job.surfaces[i] = snl_sphere_surface(&shape.sphere, &job.rays[i], hit->t);
        } else {
            job.surfaces[i] = snl_box_surface(&shape.box, &job.rays[i], hit->t);
        }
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
    for (size_t i = 0; i < count; i++) {
        if (!is_miss(&hits[i]) && !is_in_scene(scene, &hits[i])) {
            return SNL_FAIL(SNELL_BAD_ARGUMENT,
                            "The ids of hit %zu, geometry %lu and primitive %lu, are not of a hit "
                            "on this scene.",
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
