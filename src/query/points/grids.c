/* Inside tests and signed distances on a grid, a tile at a time. They are the point queries' own
 * steps, taken less often: one ray answers for a run of a row, and neighbours sum winding numbers
 * and search for the surface together. */
#include "base/float_mode.h"
#include "query/building/still_scene.h"
#include "query/points/distances.h"
#include "query/points/grid_runs.h"

enum {
    TILE_SIDE = 8,
    TILE_LENGTH = 256, /* along z */
    /* With more primitives for each point than this, finding the runs costs more than it saves. */
    PRIMITIVES_PER_POINT = 8
};

typedef struct grid_job {
    snl_inside_test test;
    snl_grid_runs runs; /* with no `starts` if every point needs its own ray */
    snell_query rules;
    double margin, limit;
    size_t tiles[3];
    bool *inside;
    void *distances;
    snell_scalar type;
    snl_progress progress;
    atomic_bool failed;
} grid_job;

/* A place within a tile is (x * TILE_SIDE + y) * TILE_LENGTH + z. */
typedef struct grid_tile {
    grid_job *job;
    size_t first[3], counts[3];
    snl_location locations[TILE_SIDE * TILE_SIDE * TILE_LENGTH];
    /* The batch's places are within the tile. Each stands for so many points along z. */
    snl_point_batch batch;
    uint16_t lengths[SNL_BATCH_POINTS];
    bool (*answer)(struct grid_tile *tile);
    bool failed;
} grid_tile;

SNL_INLINE size_t place_in_tile(size_t x, size_t y, size_t z) {
    return (x * TILE_SIDE + y) * TILE_LENGTH + z;
}

SNL_INLINE size_t place_in_grid(const grid_tile *tile, size_t place) {
    const snl_grid_axis *axes = tile->job->runs.axes;
    return ((tile->first[0] + place / TILE_LENGTH / TILE_SIDE) * axes[1].count + tile->first[1] +
            place / TILE_LENGTH % TILE_SIDE) *
               axes[2].count +
           tile->first[2] + place % TILE_LENGTH;
}

SNL_INLINE double coordinate(const grid_tile *tile, int axis, size_t index) {
    return tile->job->runs.axes[axis].at[tile->first[axis] + index];
}

static void flush_batch(grid_tile *tile) {
    if (tile->batch.count > 0 && !tile->failed) {
        tile->failed = !tile->answer(tile) || !snl_advance(&tile->job->progress, 0);
    }
    tile->batch.count = 0;
}

SNL_INLINE void queue_point(grid_tile *tile, size_t x, size_t y, size_t z, size_t length) {
    const size_t i = tile->batch.count++;
    tile->batch.points[i][0] = coordinate(tile, 0, x);
    tile->batch.points[i][1] = coordinate(tile, 1, y);
    tile->batch.points[i][2] = coordinate(tile, 2, z);
    tile->batch.places[i] = place_in_tile(x, y, z);
    tile->lengths[i] = (uint16_t)length;
    if (tile->batch.count == SNL_BATCH_POINTS) {
        flush_batch(tile);
    }
}

/* Goes through cubes in Morton order, so that each packet is compact. */
static void answer_points(grid_tile *tile, bool (*answer)(grid_tile *), bool only_outside) {
    tile->answer = answer;
    for (size_t i = 0; i / 64 * TILE_SIDE < tile->counts[2]; i++) {
        const size_t corner[3] = {(i >> 1 & 2) | (i >> 3 & 4), (i & 2) | (i >> 2 & 4),
                                  (i << 1 & 2) | (i >> 1 & 4) | i / 64 * TILE_SIDE};
#pragma GCC unroll 8
        for (size_t step = 0; step < 8; step++) {
            const size_t x = corner[0] + step / 4;
            const size_t y = corner[1] + step / 2 % 2;
            const size_t z = corner[2] + step % 2;
            if (x < tile->counts[0] && y < tile->counts[1] && z < tile->counts[2] &&
                (!only_outside || tile->locations[place_in_tile(x, y, z)] == SNL_OUTSIDE)) {
                queue_point(tile, x, y, z, 1);
            }
        }
    }
    flush_batch(tile);
}

static bool locate_runs(grid_tile *tile) {
    const grid_job *job = tile->job;
    snl_location found[SNL_BATCH_POINTS];
    const bool located = job->runs.starts
                             ? snl_locate_by_rays(&job->test, &tile->batch, found)
                             : snl_locate_points(&job->test, &tile->batch, found, NULL);
    for (size_t i = 0; located && i < tile->batch.count; i++) {
        memset(tile->locations + tile->batch.places[i], found[i], tile->lengths[i]);
    }
    return located;
}

SNL_INLINE bool is_beyond(const grid_tile *tile, int axis, size_t index) {
    const snl_contents *contents = &tile->job->test.scene->contents;
    return coordinate(tile, axis, index) < contents->lower[axis] - tile->job->margin ||
           coordinate(tile, axis, index) > contents->upper[axis] + tile->job->margin;
}

/* A run that reaches out of the scene's bounds needs no ray. */
static void locate_rows(grid_tile *tile) {
    tile->answer = locate_runs;
    const size_t length = tile->counts[2];
    for (size_t x = 0; x < tile->counts[0]; x++) {
        for (size_t y = 0; y < tile->counts[1]; y++) {
            memset(tile->locations + place_in_tile(x, y, 0), SNL_OUTSIDE, length);
            if (is_beyond(tile, 0, x) || is_beyond(tile, 1, y)) {
                continue;
            }
            const size_t row = place_in_grid(tile, place_in_tile(x, y, 0));
            for (size_t z = 0, end = 0; z < length; z = end) {
                end = next_run(&tile->job->runs, row + z + 1, row + length) - row;
                if (!is_beyond(tile, 2, z) && !is_beyond(tile, 2, end - 1)) {
                    queue_point(tile, x, y, z, end - z);
                }
            }
        }
    }
    flush_batch(tile);
}

static bool wind_points(grid_tile *tile) {
    snl_location found[SNL_BATCH_POINTS] = {SNL_OUTSIDE};
    const bool located = snl_locate_by_winding(&tile->job->test, &tile->batch, found);
    for (size_t i = 0; i < tile->batch.count; i++) {
        tile->locations[tile->batch.places[i]] = found[i];
    }
    return located;
}

static bool measure_points(grid_tile *tile) {
    const grid_job *job = tile->job;
    snl_closest closest[SNL_BATCH_POINTS];
    const bool measured = snl_measure_batch(&tile->batch, job->limit, closest);
    for (size_t i = 0; measured && i < tile->batch.count; i++) {
        const size_t place = tile->batch.places[i];
        const double distance = signed_distance_of(&closest[i], job->limit, tile->locations[place]);
        if (job->type == SNELL_FLOAT) {
            ((float *)job->distances)[place_in_grid(tile, place)] = (float)distance;
        } else {
            ((double *)job->distances)[place_in_grid(tile, place)] = distance;
        }
    }
    return measured;
}

static void write_inside(const grid_tile *tile) {
    const size_t length = tile->counts[2];
    for (size_t x = 0; x < tile->counts[0]; x++) {
        for (size_t y = 0; y < tile->counts[1]; y++) {
            const snl_location *row = tile->locations + place_in_tile(x, y, 0);
            bool *restrict target = tile->job->inside + place_in_grid(tile, place_in_tile(x, y, 0));
            for (size_t z = 0; z < length; z++) {
                target[z] = row[z] != SNL_OUTSIDE;
            }
        }
    }
}

static void answer_tile(void *context, size_t index, unsigned worker) {
    (void)worker;
    grid_job *job = context;
    if (job->failed) {
        return;
    }
    grid_tile tile;
    tile.job = job;
    tile.failed = false;
    tile.batch.scene = job->test.scene;
    tile.batch.rules = job->rules.mask ? &job->rules : NULL;
    tile.batch.progress = &job->progress;
    tile.batch.count = 0;
    for (int axis = 2; axis >= 0; index /= job->tiles[axis--]) {
        const size_t side = axis == 2 ? TILE_LENGTH : TILE_SIDE;
        tile.first[axis] = index % job->tiles[axis] * side;
        const size_t left = job->runs.axes[axis].count - tile.first[axis];
        tile.counts[axis] = left < side ? left : side;
    }
    if (job->runs.starts) {
        locate_rows(&tile);
    } else {
        answer_points(&tile, locate_runs, false);
    }
    if (job->runs.starts && job->test.tree) {
        answer_points(&tile, wind_points, true);
    }
    if (job->distances) {
        answer_points(&tile, measure_points, false);
    } else if (!tile.failed) {
        write_inside(&tile);
    }
    if (tile.failed ||
        !snl_advance(&job->progress, tile.counts[0] * tile.counts[1] * tile.counts[2])) {
        job->failed = true;
    }
}

/* With the operations of NumPy's linspace, and so with its bits. */
static snl_grid_axis fill_axis(double lower, double upper, size_t count, double *at) {
    const double steps = (double)(count - 1);
    const double step = count > 1 ? (upper - lower) / steps : 0;
    for (size_t i = 0; i < count; i++) {
        at[i] = (step > 0 || count == 1 ? (double)i * step : (double)i / steps * (upper - lower)) +
                lower;
    }
    at[count - 1] = count > 1 ? upper : at[0];
    return (snl_grid_axis){at, count, step > 0 ? 1 / step : 0};
}

/* Whether the rays' answer is the same for all points that no surface separates. Counts of
 * crossings are so only on closed meshes. */
static bool has_runs(const grid_job *job, const snl_preparation *preparation, bool *prepared) {
    const snell_scene *scene = job->test.scene;
    if (job->test.rule == SNELL_AUTOMATIC || job->test.rule == SNELL_WINDING_NUMBER) {
        return job->test.rule == SNELL_AUTOMATIC || !scene->contents.any_solids;
    }
    *prepared = snl_make_interior(scene, preparation);
    return *prepared && !job->rules.mask && scene->interior->report.open_edges == 0 &&
           (job->test.rule == SNELL_EVEN_ODD || scene->interior->report.miswound_edges == 0);
}

SNL_OUT_OF_LINE bool fill_grid(const snell_scene *scene, const snell_point_grid *grid, size_t count,
                               const snell_query *query, grid_job *job) {
    const snl_preparation preparation = {query, &job->progress};
    snl_memory memory = {.allocator = scene->memory.allocator};
    double *coordinates =
        snl_allocate(&memory, grid->counts[0] + grid->counts[1] + grid->counts[2], sizeof(double));
    bool filled =
        coordinates && snl_prepare_inside_test(scene, query ? query->inside : SNELL_AUTOMATIC,
                                               &preparation, &job->test);
    for (size_t axis = 0, used = 0; filled && axis < 3; used += grid->counts[axis++]) {
        job->runs.axes[axis] =
            fill_axis(grid->lower[axis], grid->upper[axis], grid->counts[axis], coordinates + used);
        job->tiles[axis] = (grid->counts[axis] - 1) / (axis == 2 ? TILE_LENGTH : TILE_SIDE) + 1;
    }
    if (filled && scene->contents.primitives / PRIMITIVES_PER_POINT < count &&
        has_runs(job, &preparation, &filled)) {
        job->margin = snl_grid_margin(scene);
        job->runs.starts = snl_allocate_zeros(&memory, count / 64 + 1, sizeof(uint64_t));
        filled = job->runs.starts && snl_mark_runs(scene, &job->runs, &preparation);
    }
    if (filled) {
        const snl_workers workers = workers_for_query(query, count / 4096);
        snl_parallel_for(&workers, job->tiles[0] * job->tiles[1] * job->tiles[2], answer_tile, job);
    }
    snl_release((void *)job->runs.starts);
    snl_release(coordinates);
    return filled && !job->failed;
}

static snell_status check_grid(const snell_point_grid *grid, size_t *count) {
    snell_status status = CHECK_UNUSED_FIELDS(grid, 0, "snell_point_grid");
    *count = grid->counts[0] && grid->counts[1] && grid->counts[2];
    for (int axis = 0; status == SNELL_OK && axis < 3; axis++) {
        if (!point_in_range(grid->lower) || !point_in_range(grid->upper) ||
            grid->lower[axis] > grid->upper[axis]) {
            return SNL_FAIL(SNELL_BAD_ARGUMENT,
                            "a grid's bounds must be finite and within 1e18, with no lower bound "
                            "above its upper one");
        }
        if (__builtin_mul_overflow(*count, grid->counts[axis], count) ||
            *count > PTRDIFF_MAX / sizeof(double)) {
            return SNL_FAIL(SNELL_OVER_LIMIT, "the grid has more points than any array can hold");
        }
    }
    return status;
}

static snell_status sample_grid(const snell_scene *scene, const snell_point_grid *grid,
                                const void *answers, const snell_query *query, grid_job *job) {
    size_t count = 0;
    snell_status status = check_given(grid, "grid");
    status = status ? status : check_grid(grid, &count);
    status = status ? status : CHECK_QUERY(scene, grid, answers, count, query);
    if (status == SNELL_OK && scene->contents.moves) {
        snell_scene *still;
        status = snl_make_still_scene(scene, query, &still);
        status = status ? status : sample_grid(still, grid, answers, query, job);
        snell_scene_destroy(still);
        return status;
    }
    status = status ? status : snl_check_flat_instances(scene);
    status = status ? status : snl_check_point_rules(query);
    status =
        status ? status : snl_check_inside_rule(scene, query ? query->inside : SNELL_AUTOMATIC);
    status = status || !job->distances ? status : check_distances(scene, query, &job->limit);
    if (status == SNELL_OK && query && (query->masks || query->skip)) {
        return SNL_FAIL(SNELL_UNSUPPORTED,
                        "a grid takes one mask for all its points, and no `skip`");
    }
    if (status != SNELL_OK || count == 0) {
        return status;
    }
    job->rules = (snell_query){.threads = 1, .mask = query ? query->mask : 0};
    snl_start_query(&job->progress, query, count);
    const snl_float_mode mode = snl_enter_standard_floats();
    const bool filled = fill_grid(scene, grid, count, query, job);
    snl_leave_standard_floats(mode);
    return snl_finish_query(&job->progress, filled);
}

snell_status snell_contains_grid(const snell_scene *scene, const snell_point_grid *grid,
                                 bool *inside, const snell_query *query) {
    return sample_grid(scene, grid, inside, query, &(grid_job){.inside = inside});
}

snell_status snell_signed_distance_grid(const snell_scene *scene, const snell_point_grid *grid,
                                        void *distances, snell_scalar type,
                                        const snell_query *query) {
    if ((unsigned)type > SNELL_DOUBLE) {
        return SNL_FAIL(SNELL_UNSUPPORTED, "%d is no snell_scalar", (int)type);
    }
    return sample_grid(scene, grid, distances, query,
                       &(grid_job){.distances = distances, .type = type});
}

SNL_OUT_OF_LINE void fit_grid(const snell_scene_info *info, snell_point_grid *grid) {
    double cells[3];
    for (int axis = 0; axis < 3; axis++) {
        cells[axis] =
            (info->upper[axis] - info->lower[axis]) / greater((double)grid->counts[axis] - 3, 1);
    }
    for (int axis = 0; axis < 3; axis++) {
        const double cell = cells[axis] > 0 ? cells[axis] : vec3_max_norm(vec3_from_doubles(cells));
        const double middle = 0.5 * (info->lower[axis] + info->upper[axis]);
        grid->lower[axis] = grid->counts[axis] == 1 ? middle : info->lower[axis] - cell;
        grid->upper[axis] = grid->counts[axis] == 1 ? middle : info->upper[axis] + cell;
    }
}

snell_status snell_fit_grid(const snell_scene *scene, snell_point_grid *grid) {
    if (!scene || !grid) {
        return check_given(NULL, scene ? "grid" : "scene");
    }
    const snell_scene_info info = snell_describe(scene);
    const snl_float_mode mode = snl_enter_standard_floats();
    fit_grid(&info, grid);
    snl_leave_standard_floats(mode);
    return SNELL_OK;
}
