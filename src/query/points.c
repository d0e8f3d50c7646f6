/* The queries about points: what is inside, and how far the surface is. */
#include "base/float_mode.h"
#include "query/checks.h"
#include "query/interior.h"
#include "scene/closest_point.h"

enum { POINTS_PER_TASK = 512 };

/* What a query wants of each point. */
typedef struct point_job {
    const snell_scene *scene;
    const double *points;
    size_t count;
    const snell_query *rules;
    double limit;
    bool *inside;
    double *winding_numbers, *distances;
    snell_nearest *nearest;
} point_job;

static snell_status check_rules(const snell_query *query) {
    if (query && (query->flags & ~SNELL_ON_CPU || query->filter || query->costs || query->after)) {
        return SNL_FAIL(
            SNELL_UNSUPPORTED,
            "culling, a filter, costs and `after` are for rays; points take masks and `skip`");
    }
    return SNELL_OK;
}

/* By one of the explicit rules, for a good point. `count` is that of the batch's mode. */
static bool follows_rule(const point_job *job, snl_mode mode, size_t place, int32_t count) {
    if (mode != SNL_SOLIDS_AROUND) {
        return mode == SNL_COUNT_AROUND ? count % 2 != 0 : count != 0;
    }
    const double number =
        snl_wound_winding_number(job->scene, job->points + 3 * place, job->rules, place) + count;
    if (job->winding_numbers) {
        job->winding_numbers[place] = number;
    }
    return fabs(number) >= 0.5;
}

static void answer_point(const point_job *job, size_t place, bool inside, bool on_surface) {
    const double *point = job->points + 3 * place;
    if (job->inside) {
        job->inside[place] = inside || on_surface;
    }
    if (job->distances) {
        const double distance =
            on_surface
                ? 0
                : snl_find_nearest(job->scene, point, job->limit, job->rules, place).distance;
        job->distances[place] = inside && distance > 0 ? -distance : distance;
    }
}

static bool answer_points(const snl_ray_query *query, const snl_batch *batch, size_t index) {
    (void)index;
    const point_job *job = query->context;
    const int32_t *counts = batch->answers;
    snl_array enclosures = {0};
    bool answered = true;
    for (size_t ray = 0, next = 0; answered && ray < batch->count; ray++) {
        const size_t place = place_of_ray(batch, ray);
        const double *point = job->points + 3 * place;
        const bool on_surface = counts[ray] == SNL_ON_SURFACE;
        bool inside = false;
        if (!point_in_range(point)) {
            if (job->winding_numbers) {
                job->winding_numbers[place] = 0;
            }
        } else if (batch->mode != SNL_LIST_AROUND) {
            /* A search that ended on the surface may not have met every solid. */
            inside = follows_rule(job, batch->mode, place, on_surface ? 0 : counts[ray]);
        } else {
            answered = snl_list_enclosures(batch, ray, &next, &enclosures);
            inside = answered && !on_surface &&
                     snl_is_inside(job->scene, point, job->rules, place, &enclosures);
        }
        answer_point(job, place, inside, on_surface);
    }
    snl_release(enclosures.elements);
    return answered;
}

SNL_OUT_OF_LINE bool make_winding_trees(const snell_scene *scene) {
    const snl_float_mode mode = snl_enter_standard_floats();
    const bool made = snl_make_winding_trees(scene);
    snl_leave_standard_floats(mode);
    return made;
}

static snell_status test_inside(point_job *job, snell_inside_rule rule, const snell_query *query) {
    static const snl_mode modes[] = {[SNELL_AUTOMATIC] = SNL_LIST_AROUND,
                                     [SNELL_NON_ZERO] = SNL_SUM_AROUND,
                                     [SNELL_WINDING_NUMBER] = SNL_SOLIDS_AROUND,
                                     [SNELL_EVEN_ODD] = SNL_COUNT_AROUND};
    snell_status status = check_rules(query);
    if (status != SNELL_OK) {
        return status;
    }
    if ((unsigned)rule > SNELL_EVEN_ODD) {
        return SNL_FAIL(SNELL_UNSUPPORTED, "%d is no snell_inside_rule", (int)rule);
    }
    if (job->scene->contents.open_shape) {
        return SNL_FAIL(
            SNELL_UNSUPPORTED,
            "an open %s has no inside; only closed shapes do, such as a cone with SNELL_CONE_CAPS",
            job->scene->contents.open_shape);
    }
    job->rules = has_rules(query) ? query : NULL;
    if (rule == SNELL_AUTOMATIC && job->count > 0) {
        status = snl_make_interior(job->scene);
        if (status != SNELL_OK) {
            return status;
        }
        rule = job->scene->interior->follows_non_zero && !job->rules ? SNELL_NON_ZERO : rule;
    }
    if (rule == SNELL_WINDING_NUMBER && job->count > 0 && !make_winding_trees(job->scene)) {
        return SNL_FAIL(SNELL_OUT_OF_MEMORY, "there is no memory to prepare winding numbers");
    }
    const snl_ray_query rays = {modes[rule], .points = job->points, .handler = answer_points,
                                .context = job};
    return snl_run_ray_query(job->scene, &rays, job->count, query);
}

/* The workers write the answers. NOLINTBEGIN(readability-non-const-parameter) */
snell_status snell_contains(const snell_scene *scene, const double *points, bool *inside,
                            size_t count, const snell_query *query) {
    const snell_status status = CHECK_QUERY(scene, points, inside, count, query);
    point_job job = {scene, points, count, .inside = inside};
    return status ? status : test_inside(&job, query ? query->inside : SNELL_AUTOMATIC, query);
}

snell_status snell_winding_numbers(const snell_scene *scene, const double *points, double *numbers,
                                   size_t count, const snell_query *query) {
    const snell_status status = CHECK_QUERY(scene, points, numbers, count, query);
    point_job job = {scene, points, count, .winding_numbers = numbers};
    return status ? status : test_inside(&job, SNELL_WINDING_NUMBER, query);
}

static snell_status check_distances(point_job *job, const snell_query *query) {
    if (job->scene->contents.uneven_solids) {
        return SNL_FAIL(SNELL_UNSUPPORTED,
                        "an instance scales shapes other than triangles unevenly; "
                        "distances work with even scales, and with triangles");
    }
    const snell_status status = check_rules(query);
    return status ? status : read_max_distance(query, &job->limit);
}

snell_status snell_signed_distance(const snell_scene *scene, const double *points,
                                   double *distances, size_t count, const snell_query *query) {
    snell_status status = CHECK_QUERY(scene, points, distances, count, query);
    point_job job = {scene, points, count, .distances = distances};
    status = status ? status : check_distances(&job, query);
    return status ? status : test_inside(&job, query ? query->inside : SNELL_AUTOMATIC, query);
}
/* NOLINTEND(readability-non-const-parameter) */

static void find_some_nearest(void *context, size_t task, unsigned worker) {
    (void)worker;
    const point_job *job = context;
    for (size_t i = task * POINTS_PER_TASK; i < (task + 1) * POINTS_PER_TASK && i < job->count;
         i++) {
        const snell_nearest found =
            snl_find_nearest(job->scene, job->points + 3 * i, job->limit, job->rules, i);
        memset(&job->nearest[i], 0,
               sizeof found); /* its padding too, so that answers compare as bytes */
        memcpy(&job->nearest[i], &found, offsetof(snell_nearest, instance) + sizeof found.instance);
    }
}

snell_status snell_find_nearest(const snell_scene *scene, const double *points,
                                snell_nearest *nearest, size_t count, const snell_query *query) {
    snell_status status = CHECK_QUERY(scene, points, nearest, count, query);
    point_job job = {scene, points, count, has_rules(query) ? query : NULL, .nearest = nearest};
    status = status ? status : check_distances(&job, query);
    if (status == SNELL_OK) {
        const snl_workers workers = workers_for_query(query, count / POINTS_PER_TASK);
        snl_parallel_for(&workers, (count + POINTS_PER_TASK - 1) / POINTS_PER_TASK,
                         find_some_nearest, &job);
    }
    return status;
}
