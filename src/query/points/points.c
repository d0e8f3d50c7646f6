/* The queries about points: what is inside, and how far the surface is. */
#include "base/float_mode.h"
#include "query/checks.h"
#include "query/points/interior.h"
#include "query/points/point_batches.h"

/* What a query wants of each point. */
typedef struct point_job {
    const snell_scene *scene;
    const double *points;
    size_t count;
    snl_mode mode;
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

typedef struct batch_job {
    const point_job *job;
    const snl_point_batch *points;
    bool inside[SNL_BATCH_POINTS], on_surface[SNL_BATCH_POINTS];
} batch_job;

static bool judge_points(const snl_ray_query *query, const snl_batch *batch, size_t index) {
    (void)index;
    batch_job *own = query->context;
    const point_job *job = own->job;
    const int32_t *counts = batch->answers;
    snl_array enclosures = {0};
    bool answered = true;
    for (size_t ray = 0, next = 0; answered && ray < batch->count; ray++) {
        const size_t i = place_of_ray(batch, ray);
        const double *point = own->points->points[i];
        own->on_surface[i] = counts[ray] == SNL_ON_SURFACE;
        const int32_t count = own->on_surface[i] ? 0 : counts[ray];
        double number = 0;
        if (!point_in_range(point)) {
            own->inside[i] = false;
        } else if (batch->mode == SNL_LIST_AROUND) {
            answered = snl_list_enclosures(batch, ray, &next, &enclosures);
            own->inside[i] = answered && !own->on_surface[i] &&
                             snl_is_inside(job->scene, point, batch->rules, i, &enclosures);
        } else if (batch->mode == SNL_SOLIDS_AROUND) {
            number = snl_wound_winding_number(job->scene, point, batch->rules, i) + count;
            own->inside[i] = fabs(number) >= 0.5;
        } else {
            own->inside[i] = batch->mode == SNL_COUNT_AROUND ? count % 2 != 0 : count != 0;
        }
        if (job->winding_numbers) {
            job->winding_numbers[own->points->places[i]] = number;
        }
    }
    snl_release(enclosures.elements);
    return answered;
}

static bool answer_points(void *context, snl_point_batch *batch) {
    const point_job *job = context;
    batch_job own = {job, .points = batch};
    const snl_ray_query rays = {job->mode, .points = *batch->points, .handler = judge_points,
                                .context = &own};
    if (!job->nearest && snl_run_ray_query(job->scene, &rays, batch->count, batch->rules)) {
        return false;
    }
    snl_closest closest[SNL_BATCH_POINTS];
    if ((job->nearest || job->distances) && !snl_measure_batch(batch, job->limit, closest)) {
        return true;
    }
    for (size_t i = 0; i < batch->count; i++) {
        const size_t place = batch->places[i];
        if (job->inside) {
            job->inside[place] = own.inside[i] || own.on_surface[i];
        } else if (job->distances) {
            const double distance =
                own.on_surface[i] ? 0 : distance_within(&closest[i], job->limit);
            job->distances[place] = own.inside[i] && distance > 0 ? -distance : distance;
        } else if (job->nearest) {
            const snell_nearest found =
                snl_describe_closest(job->scene, batch->points[i], job->limit, &closest[i]);
            /* Its padding is written too, so that answers compare as bytes. */
            memset(&job->nearest[place], 0, sizeof found);
            memcpy(&job->nearest[place], &found,
                   offsetof(snell_nearest, instance) + sizeof found.instance);
        }
    }
    return true;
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
    if (rule == SNELL_AUTOMATIC && job->count > 0) {
        status = snl_make_interior(job->scene);
        if (status != SNELL_OK) {
            return status;
        }
        rule = job->scene->interior->follows_non_zero && !has_rules(query) ? SNELL_NON_ZERO : rule;
    }
    if (rule == SNELL_WINDING_NUMBER && job->count > 0 && !make_winding_trees(job->scene)) {
        return SNL_FAIL(SNELL_OUT_OF_MEMORY, "there is no memory to prepare winding numbers");
    }
    job->mode = modes[rule];
    return snl_for_points(job->scene, job->points, job->count, query, answer_points, job);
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

snell_status snell_find_nearest(const snell_scene *scene, const double *points,
                                snell_nearest *nearest, size_t count, const snell_query *query) {
    snell_status status = CHECK_QUERY(scene, points, nearest, count, query);
    point_job job = {scene, points, count, .nearest = nearest};
    status = status ? status : check_distances(&job, query);
    return status ? status : snl_for_points(scene, points, count, query, answer_points, &job);
}
