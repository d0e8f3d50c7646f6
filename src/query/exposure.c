/* Sums over the rays from many points in many directions. Both are sorted so that neighbours lie
 * together, and each task takes a patch of points through all the directions, a sheaf at a time.
 * A point's sum has the order of the directions alone, so its bits depend on nothing else. */
#include "accel/sheaf.h"
#include "base/float_mode.h"
#include "query/checks.h"

#include <stdlib.h>

/* With fewer points each goes alone, and its directions make the packets. With fewer directions,
 * sorting the points costs more than it saves. */
enum { FEWEST_IN_PATCH = 16, FEWEST_TO_SORT_FOR = 8, RAYS_PER_WORKER = 4096, CODE_BITS = 21 };

typedef struct sorted_place {
    uint64_t code;
    size_t place;
} sorted_place;

typedef struct exposure_job {
    const snell_exposure *given;
    snl_errand errand;
    double limit;
    double *unblocked, *landed;
    size_t columns; /* of `landed` */
    sorted_place *points, *directions;
    size_t patch_size;
} exposure_job;

static int by_code(const void *first, const void *second) {
    const sorted_place *a = first;
    const sorted_place *b = second;
    return a->code != b->code ? (a->code > b->code) - (a->code < b->code)
                              : (a->place > b->place) - (a->place < b->place);
}

/* Puts two zeros after each bit. */
static uint64_t spread_bits(uint64_t bits) {
    bits = (bits | bits << 32) & 0x1f00000000ffffU;
    bits = (bits | bits << 16) & 0x1f0000ff0000ffU;
    bits = (bits | bits << 8) & 0x100f00f00f00f00fU;
    bits = (bits | bits << 4) & 0x10c30c30c30c30c3U;
    return (bits | bits << 2) & 0x1249249249249249U;
}

static bool is_direction(const double *numbers) {
    return point_in_range(numbers) && vec3_max_norm(vec3_from_doubles(numbers)) > 0;
}

/* Morton order, within the points' bounds or among unit vectors. */
static void sort_vectors(const double *vectors, size_t count, bool are_directions,
                         sorted_place *order) {
    double lower[3] = {-1, -1, -1};
    double size = 2;
    if (!are_directions) {
        snl_contents bounds = {.lower = {INFINITY, INFINITY, INFINITY},
                               .upper = {-INFINITY, -INFINITY, -INFINITY}};
        for (const double *point = vectors; point < vectors + 3 * count; point += 3) {
            if (point_in_range(point)) {
                widen_contents(&bounds, point, point);
            }
        }
        memcpy(lower, bounds.lower, sizeof lower);
        size = vec3_max_norm(vec3_sub(vec3_from_doubles(bounds.upper), vec3_from_doubles(lower)));
    }
    for (size_t i = 0; i < count; i++) {
        double at[3];
        const vec3 given = vec3_from_doubles(vectors + 3 * i);
        vec3_to_doubles(are_directions ? unit_vector(given) : given, at);
        order[i] = (sorted_place){0, i};
        for (int axis = 0; axis < 3; axis++) {
            const double share = lesser(greater((at[axis] - lower[axis]) / size, 0), 1);
            order[i].code |= spread_bits((uint64_t)(share * ((1 << CODE_BITS) - 1))) << axis;
        }
    }
    qsort(order, count, sizeof *order, by_code);
}

typedef struct sensor {
    double position[3];
    vec3 axes[3]; /* the last is its unit normal */
    size_t place;
    double sum;
} sensor;

/* One task's points, and the sheaf that it is filling. */
typedef struct patch {
    snl_sheaf sheaf;
    double weights[SNL_BLOCK_RAYS];
    uint8_t owners[SNL_BLOCK_RAYS];
    sensor sensors[SNL_BLOCK_RAYS];
    size_t count;
    snl_pilot pilot;
} patch;

static void trace_patch(const exposure_job *job, patch *own) {
    snl_sheaf *sheaf = &own->sheaf;
    const snell_scene *scene = job->errand.scene;
    snl_answer_sheaf(scene, sheaf, &own->pilot);
    for (size_t ray = 0; ray < sheaf->length; ray++) {
        own->sensors[own->owners[ray]].sum += sheaf->id[ray] == SNELL_NONE ? own->weights[ray] : 0;
    }
    for (size_t ray = 0; job->landed && ray < sheaf->length; ray++) {
        const snell_id name = public_id(scene, sheaf->instance[ray], sheaf->id[ray]);
        if (name.geometry != SNELL_NONE) {
            const size_t column = name.instance == SNELL_NONE
                                      ? name.geometry
                                      : (size_t)scene->geometry_count + name.instance;
            job->landed[sheaf->place[ray] * job->columns + column] += own->weights[ray];
        }
    }
    sheaf->length = 0;
}

/* Bad points, and those with a bad normal, get no rays. */
static void open_patch(const exposure_job *job, size_t first, patch *own) {
    const snell_exposure *given = job->given;
    own->count = 0;
    for (size_t i = first; i < first + job->patch_size && i < given->point_count; i++) {
        const size_t place = job->points ? job->points[i].place : i;
        if (job->unblocked) {
            job->unblocked[place] = 0;
        }
        if (job->landed) {
            memset(job->landed + place * job->columns, 0, job->columns * sizeof(double));
        }
        if (!point_in_range(given->points + 3 * place) ||
            (given->normals && !is_direction(given->normals + 3 * place))) {
            continue;
        }
        sensor *added = &own->sensors[own->count++];
        *added = (sensor){.place = place};
        memcpy(added->position, given->points + 3 * place, sizeof added->position);
        if (given->normals) {
            added->axes[2] = unit_vector(vec3_from_doubles(given->normals + 3 * place));
            added->axes[0] = perpendicular_to(added->axes[2]);
            added->axes[1] = vec3_cross(added->axes[2], added->axes[0]);
        }
    }
}

static void add_direction(const exposure_job *job, patch *own, size_t index) {
    const snell_exposure *given = job->given;
    const vec3 direction = vec3_from_doubles(given->directions + 3 * index);
    const vec3 unit = unit_vector(direction);
    const double weight = given->weights ? given->weights[index] : 1;
    const bool about_normals = given->flags & SNELL_EXPOSURE_ABOUT_NORMALS;
    const bool by_cosine = given->flags & SNELL_EXPOSURE_COSINE;
    const bool has_normals = given->normals != NULL;
    snell_ray64 ray = {.direction = {direction.x, direction.y, direction.z},
                       .tmax = job->limit / safe_length(direction)};
    size_t length = own->sheaf.length;
    for (size_t i = 0; i < own->count; i++) {
        const sensor *from = &own->sensors[i];
        const double cosine = about_normals ? unit.z
                              : has_normals ? vec3_dot(unit, from->axes[2])
                                            : 1;
        if (about_normals) {
            vec3_to_doubles(vec3_along(vec3_along(vec3_scale(from->axes[0], direction.x),
                                                  from->axes[1], direction.y),
                                       from->axes[2], direction.z),
                            ray.direction);
        }
        memcpy(ray.origin, from->position, sizeof ray.origin);
        put_ray(&own->sheaf, length, &ray, from->place);
        own->weights[length] = by_cosine ? weight * cosine : weight;
        own->owners[length] = (uint8_t)i;
        length += cosine > 0;
    }
    own->sheaf.length = length;
}

static void expose_patch(void *context, size_t task, unsigned worker) {
    (void)worker;
    const exposure_job *job = context;
    patch own;
    own.pilot = (snl_pilot){0};
    own.sheaf.length = 0;
    own.sheaf.errand = &job->errand;
    own.sheaf.ledger = NULL;
    own.sheaf.coming = own.sheaf.going = (uintptr_t)&own.sheaf;
    open_patch(job, task * job->patch_size, &own);
    for (size_t i = 0; own.count > 0 && i < job->given->direction_count; i++) {
        add_direction(job, &own, job->directions[i].place);
        if (own.sheaf.length + own.count > SNL_BLOCK_RAYS || i + 1 == job->given->direction_count) {
            trace_patch(job, &own);
        }
    }
    for (size_t i = 0; job->unblocked && i < own.count; i++) {
        job->unblocked[own.sensors[i].place] = own.sensors[i].sum;
    }
}

static snell_status check_exposure(const snell_exposure *given, const snell_query *query) {
    const uint64_t known = SNELL_EXPOSURE_ABOUT_NORMALS | SNELL_EXPOSURE_COSINE;
    snell_status status = CHECK_UNUSED_FIELDS(given, given->flags & ~known, "snell_exposure");
    status = status || given->point_count == 0 ? status : check_given(given->points, "points");
    status = status || given->direction_count == 0 ? status
                                                   : check_given(given->directions, "directions");
    if (status == SNELL_OK && given->flags && given->point_count > 0 && !given->normals) {
        return SNL_FAIL(SNELL_BAD_ARGUMENT,
                        "the exposure's flags need normals, but those are NULL");
    }
    if (status == SNELL_OK && query && query->costs) {
        return SNL_FAIL(SNELL_UNSUPPORTED,
                        "exposure has no costs; snell_trace and snell_occluded have");
    }
    for (size_t i = 0; status == SNELL_OK && i < given->direction_count; i++) {
        if (!is_direction(given->directions + 3 * i) ||
            (given->weights && !isfinite(given->weights[i]))) {
            return SNL_FAIL(
                SNELL_BAD_ARGUMENT,
                "direction %zu is zero or beyond 1e18, or it or its weight is not finite", i);
        }
    }
    return status;
}

SNL_OUT_OF_LINE snell_status expose(exposure_job *job, const snell_query *query) {
    const snell_exposure *given = job->given;
    snell_status status = check_exposure(given, query);
    status = status ? status : read_max_distance(query, &job->limit);
    if (status != SNELL_OK || given->point_count == 0 || (!job->unblocked && !job->landed)) {
        return status;
    }
    snl_memory memory = {.allocator = job->errand.scene->memory.allocator};
    const size_t sorted_points =
        given->direction_count >= FEWEST_TO_SORT_FOR ? given->point_count : 0;
    job->directions =
        snl_allocate(&memory, given->direction_count + sorted_points, sizeof(sorted_place));
    if (!job->directions) {
        return SNL_FAIL(SNELL_OUT_OF_MEMORY,
                        "there is no memory to sort the points and directions");
    }
    sort_vectors(given->directions, given->direction_count, true, job->directions);
    if (sorted_points) {
        job->points = job->directions + given->direction_count;
        sort_vectors(given->points, given->point_count, false, job->points);
    }
    const double rays = (double)given->point_count * (double)given->direction_count;
    const snl_workers workers =
        workers_for_query(query, (size_t)lesser(rays / RAYS_PER_WORKER, SNL_MAX_WORKERS));
    job->patch_size = SNL_BLOCK_RAYS;
    while (job->patch_size > 1 && job->patch_size * (2 * workers.count - 1) > given->point_count) {
        job->patch_size = job->patch_size > FEWEST_IN_PATCH ? job->patch_size / 2 : 1;
    }
    snl_parallel_for(&workers, (given->point_count + job->patch_size - 1) / job->patch_size,
                     expose_patch, job);
    snl_release(job->directions);
    return SNELL_OK;
}

/* The workers write the sums. NOLINTBEGIN(readability-non-const-parameter) */
snell_status snell_find_exposure(const snell_scene *scene, const snell_exposure *exposure,
                                 double *unblocked, double *landed, const snell_query *query) {
    /* NOLINTEND(readability-non-const-parameter) */
    snell_status status = CHECK_QUERY(scene, exposure, exposure, 1, query);
    if (status != SNELL_OK) {
        return status;
    }
    exposure_job job = {
        exposure,
        {scene, landed ? SNL_NEAREST_HIT : SNL_ANY_HIT, .rules = has_rules(query) ? query : NULL},
        .unblocked = unblocked,
        .landed = landed,
        .columns = (size_t)scene->geometry_count + scene->instance_count};
    const snl_float_mode mode = snl_enter_standard_floats();
    status = expose(&job, query);
    snl_leave_standard_floats(mode);
    return status;
}
