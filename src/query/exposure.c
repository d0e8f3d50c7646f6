/* Sums over the rays from many points in many directions. Both are sorted so that neighbours lie
 * together, and each task takes a patch of points through all the directions, a window of them at a
 * time: as fans first, and then ray by ray for what those left in doubt. A point's sum has the
 * order of the directions alone, so its bits depend on nothing else. */
#include "accel/fan.h"
#include "accel/sheaf.h"
#include "base/float_mode.h"
#include "query/checks.h"
#include "query/neighbours.h"

/* With few directions, sorting the points costs more than it saves. */
enum { FEWEST_FOR_FANS = 16, FEWEST_TO_SORT_FOR = 8, RAYS_PER_WORKER = 4096 };

typedef struct exposure_job {
    const snell_exposure *given;
    snl_errand errand;
    double limit;
    double *unblocked, *landed;
    size_t columns; /* of `landed` */
    snl_sorted_place *points, *directions;
    size_t patch_size;
} exposure_job;

static bool is_direction(const double *numbers) {
    return point_in_range(numbers) && vec3_max_norm(vec3_from_doubles(numbers)) > 0;
}

typedef struct sensor {
    double position[3];
    vec3 axes[3]; /* the last is its unit normal */
    size_t place;
    double sum;
} sensor;

typedef struct heading {
    vec3 direction, unit;
    double weight, per_length, tmax;
} heading;

/* One task's points, the window of directions that it is at, and the sheaf that it is filling. */
typedef struct patch {
    snl_sheaf sheaf;
    uint8_t owners[SNL_BLOCK_RAYS], turns[SNL_BLOCK_RAYS]; /* each ray's sensor and heading */
    sensor sensors[SNL_BLOCK_RAYS];
    uint64_t open[SNL_BLOCK_RAYS];     /* the headings that count and are not known to be blocked */
    uint64_t to_trace[SNL_BLOCK_RAYS]; /* those of them that are not known to be free */
    size_t count;
    unsigned fan_pause, last_fan_pause; /* in windows */
    heading headings[SNL_FAN_RAYS];
    snl_window window;
    snl_pilot pilot;
} patch;

SNL_INLINE bool is_about_normals(const exposure_job *job) {
    return job->given->flags & SNELL_EXPOSURE_ABOUT_NORMALS;
}

SNL_INLINE double cosine_at(const exposure_job *job, const sensor *from, const heading *way) {
    return is_about_normals(job) ? way->unit.z : vec3_dot(way->unit, from->axes[2]);
}

SNL_INLINE double weight_at(const exposure_job *job, const sensor *from, const heading *way) {
    return job->given->flags & SNELL_EXPOSURE_COSINE ? way->weight * cosine_at(job, from, way)
                                                     : way->weight;
}

static void add_landed(const exposure_job *job, const patch *own, size_t ray) {
    const snell_scene *scene = job->errand.scene;
    const snell_id name = public_id(scene, own->sheaf.instance[ray], own->sheaf.id[ray]);
    const size_t column =
        name.instance == SNELL_NONE ? name.geometry : (size_t)scene->geometry_count + name.instance;
    job->landed[own->sheaf.place[ray] * job->columns + column] +=
        weight_at(job, &own->sensors[own->owners[ray]], &own->headings[own->turns[ray]]);
}

static void trace_patch(const exposure_job *job, patch *own) {
    snl_sheaf *sheaf = &own->sheaf;
    snl_answer_sheaf(job->errand.scene, sheaf, &own->pilot);
    for (size_t ray = 0; ray < sheaf->length; ray++) {
        const uint64_t blocked = sheaf->id[ray] != SNELL_NONE;
        own->open[own->owners[ray]] &= ~(blocked << own->turns[ray]);
        if (job->landed && blocked) {
            add_landed(job, own, ray);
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

SNL_INLINE vec3 turn_to(const sensor *from, vec3 direction) {
    const vec3 level =
        vec3_along(vec3_scale(from->axes[0], direction.x), from->axes[1], direction.y);
    return vec3_along(level, from->axes[2], direction.z);
}

/* In the frame of `from`, if there is one. */
static void fill_window(patch *own, const sensor *from, size_t count) {
    for (size_t i = 0; i < SNL_FAN_RAYS; i++) {
        const heading *way = &own->headings[i < count ? i : 0];
        const vec3 unit =
            from ? vec3_scale(turn_to(from, way->direction), way->per_length) : way->unit;
        own->window.unit[0][i] = (float)unit.x;
        own->window.unit[1][i] = (float)unit.y;
        own->window.unit[2][i] = (float)unit.z;
    }
    finish_window(&own->window);
}

/* Settles what fans can. After a window where that was little, they sit out a growing number. */
static void send_fans(const exposure_job *job, patch *own, size_t count) {
    enum { LONGEST_PAUSE = 15 };
    if (own->fan_pause > 0) {
        own->fan_pause--;
        return;
    }
    const snell_scene *scene = job->errand.scene;
    int asked = 0;
    int left = 0;
    for (size_t owner = 0; owner < own->count; owner++) {
        if (owner == 0 || is_about_normals(job)) {
            fill_window(own, is_about_normals(job) ? &own->sensors[owner] : NULL, count);
        }
        const snl_fan_verdicts verdicts = scene->walks.fan(
            scene, own->sensors[owner].position, &own->window, own->open[owner], job->limit);
        asked += __builtin_popcountll(own->open[owner]);
        left += __builtin_popcountll(verdicts.doubtful);
        own->open[owner] &= ~verdicts.blocked;
        own->to_trace[owner] = verdicts.doubtful;
    }
    own->last_fan_pause = 3 * left > 2 * asked ? (2 * own->last_fan_pause + 1) & LONGEST_PAUSE : 0;
    own->fan_pause = own->last_fan_pause;
}

/* A direction so short that a hit's t could overflow is not for a fan. */
static void open_window(const exposure_job *job, patch *own, size_t first, size_t count) {
    const snell_exposure *given = job->given;
    bool suits_fans = job->errand.scene->walks.fan && !job->errand.rules && !job->landed &&
                      count >= FEWEST_FOR_FANS;
    for (size_t i = 0; i < count; i++) {
        const size_t place = job->directions[first + i].place;
        const vec3 direction = vec3_from_doubles(given->directions + 3 * place);
        const double length = safe_length(direction);
        own->headings[i] =
            (heading){direction, unit_vector(direction), given->weights ? given->weights[place] : 1,
                      1 / length, job->limit / length};
        suits_fans &= length > 1e-200;
    }
    for (size_t owner = 0; owner < own->count; owner++) {
        uint64_t open = UINT64_MAX >> (SNL_FAN_RAYS - count);
        for (size_t i = 0; given->normals && i < count; i++) {
            open ^= (uint64_t) !(cosine_at(job, &own->sensors[owner], &own->headings[i]) > 0) << i;
        }
        own->open[owner] = own->to_trace[owner] = open;
    }
    if (suits_fans) {
        send_fans(job, own, count);
    }
}

/* `busy` lists the sensors that have anything to trace. */
static void add_heading(const exposure_job *job, patch *own, size_t turn, const uint8_t *busy,
                        size_t busy_count) {
    uint8_t owners[SNL_BLOCK_RAYS + 1] = {0};
    size_t count = 0;
    for (size_t i = 0; i < busy_count; i++) {
        owners[count] = busy[i];
        count += own->to_trace[busy[i]] >> turn & 1;
    }
    if (own->sheaf.length + count > SNL_BLOCK_RAYS) {
        trace_patch(job, own);
    }
    const heading way = own->headings[turn];
    const bool about_normals = is_about_normals(job);
    snell_ray64 ray = {.direction = {way.direction.x, way.direction.y, way.direction.z},
                       .tmax = way.tmax};
    const size_t first = own->sheaf.length;
    for (size_t i = 0; i < count; i++) {
        const sensor *from = &own->sensors[owners[i]];
        if (about_normals) {
            vec3_to_doubles(turn_to(from, way.direction), ray.direction);
        }
        memcpy(ray.origin, from->position, sizeof ray.origin);
        put_ray(&own->sheaf, first + i, &ray, from->place);
    }
    memcpy(own->owners + first, owners, count);
    memset(own->turns + first, (int)turn, count);
    own->sheaf.length += count;
}

static void expose_window(const exposure_job *job, patch *own, size_t first, size_t count) {
    open_window(job, own, first, count);
    uint8_t busy[SNL_BLOCK_RAYS + 1];
    size_t busy_count = 0;
    for (size_t owner = 0; owner < own->count; owner++) {
        busy[busy_count] = (uint8_t)owner;
        busy_count += own->to_trace[owner] != 0;
    }
    for (size_t turn = 0; turn < count && busy_count > 0; turn++) {
        add_heading(job, own, turn, busy, busy_count);
    }
    if (own->sheaf.length > 0) {
        trace_patch(job, own);
    }
    for (size_t owner = 0; owner < own->count; owner++) {
        sensor *from = &own->sensors[owner];
        double sum = from->sum;
        for (uint64_t open = own->open[owner]; open; open &= open - 1) {
            sum += weight_at(job, from, &own->headings[__builtin_ctzll(open)]);
        }
        from->sum = sum;
    }
}

static void expose_patch(void *context, size_t task, unsigned worker) {
    (void)worker;
    const exposure_job *job = context;
    const size_t directions = job->given->direction_count;
    patch own;
    own.pilot = (snl_pilot){0};
    own.fan_pause = own.last_fan_pause = own.window.hint_count = 0;
    start_sheaf(&own.sheaf, &job->errand, (snl_rays){0});
    open_patch(job, task * job->patch_size, &own);
    for (size_t first = 0; first < directions; first += SNL_FAN_RAYS) {
        expose_window(job, &own, first,
                      directions - first < SNL_FAN_RAYS ? directions - first : SNL_FAN_RAYS);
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
        snl_allocate(&memory, given->direction_count + sorted_points, sizeof(snl_sorted_place));
    if (!job->directions) {
        return SNL_FAIL(SNELL_OUT_OF_MEMORY,
                        "there is no memory to sort the points and directions");
    }
    snl_sort_vectors(given->directions, given->direction_count, true, job->directions);
    if (sorted_points) {
        job->points = job->directions + given->direction_count;
        snl_sort_vectors(given->points, given->point_count, false, job->points);
    }
    const double rays = (double)given->point_count * (double)given->direction_count;
    const snl_workers workers =
        workers_for_query(query, (size_t)lesser(rays / RAYS_PER_WORKER, SNL_MAX_WORKERS));
    job->patch_size = SNL_BLOCK_RAYS;
    while (job->patch_size > 1 && job->patch_size * (2 * workers.count - 1) > given->point_count) {
        job->patch_size /= 2;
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
