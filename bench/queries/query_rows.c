/* The further queries. As in the other rows, the two sides alternate and their answers are
 * compared. */
#include "base/platform.h"
#include "measure.h"
#include "report.h"
#include "subject.h"
#include "support/random.h"
#include "utility.h"

typedef struct arena {
    const settings *chosen;
    const peer *embree;
    const model *geometry;
    const snell_scene *scene;
    RTCScene trees[2]; /* of medium and of high quality, once a row needs them */
    row kind;
} arena;

static const snell_query ONE_THREAD = {.threads = 1};

#define TIME(seconds, call)                                                                        \
    do {                                                                                           \
        const double start = snl_seconds();                                                        \
        require_ok(call);                                                                          \
        (seconds) = snl_seconds() - start;                                                         \
    } while (0)

static RTCScene *trees_of(arena *field) {
    for (int high = 0; high < 2 && !field->trees[1]; high++) {
        field->trees[high] =
            peer_build(field->embree, field->geometry,
                       high ? RTC_BUILD_QUALITY_HIGH : RTC_BUILD_QUALITY_MEDIUM, false, NULL);
    }
    return field->trees;
}

/* The model and its rays are moved to survey coordinates. */
static void race_doubles(arena *field, figure *result) {
    static const double shift[3] = {500000.1, 5400000.2, 300.3};
    const model *geometry = field->geometry;
    double *vertices = allocate(geometry->vertex_count, sizeof(double[3]));
    for (size_t i = 0; i < 3 * geometry->vertex_count; i++) {
        vertices[i] = geometry->vertices[i / 3][i % 3] + shift[i % 3];
    }
    const snell_mesh mesh = {vertices, geometry->vertex_count, .vertex_type = SNELL_DOUBLE,
                             .indices = (const uint32_t *)geometry->triangles,
                             geometry->primitives};
    const snell_build_options options =
        subject_options(field->chosen, field->chosen->trace_quality);
    snell_builder *builder = NULL;
    snell_scene *scene = NULL;
    require_ok(snell_builder_create(&builder));
    require_ok(snell_add_mesh(builder, &mesh, NULL));
    require_ok(snell_build(builder, &options, &scene));
    snell_builder_destroy(builder);

    ray_set set = make_rays(field->kind == ROW_DOUBLE_CAMERA ? ROW_CAMERA : ROW_DIFFUSE, geometry,
                            field->scene, field->chosen->side);
    snell_ray64 *rays = allocate(set.count, sizeof *rays);
    snell_hit64 *hits = allocate(set.count, sizeof *hits);
    for (size_t i = 0; i < 8 * set.count; i++) {
        ((double *)rays)[i] = ((const float *)set.rays)[i] + (i % 8 < 3 ? shift[i % 8] : 0);
    }
    answers found = allocate_answers(&set);
    for (unsigned round = 0; round < field->chosen->rounds; round++) {
        double seconds = 0;
        TIME(seconds, snell_trace64(scene, rays, hits, set.count, &ONE_THREAD));
        note_round(result, set.count, seconds, subject_trace(field->scene, &set, 1, &found));
    }
    for (; result->rays < set.count; result->rays++) {
        result->differing += distances_differ(&set.rays[result->rays], hits[result->rays].t,
                                              found.hits[result->rays].t);
    }
    free_answers(&found);
    release(hits);
    release(rays);
    release(set.rays);
    release(vertices);
    snell_scene_destroy(scene);
}

enum { FIELD_SIDE = 32, COPIES = FIELD_SIDE * FIELD_SIDE };

/* Copies about one unit across stand on a square field, each turned and scaled, and nearly touch.
 */
static void scatter_copies(const snell_scene *part, double matrices[COPIES][12]) {
    const snell_scene_info info = snell_describe(part);
    const vec3 center =
        vec3_scale(vec3_add(vec3_from_doubles(info.lower), vec3_from_doubles(info.upper)), 0.5);
    const double size = 2 * vec3_max_norm(vec3_sub(vec3_from_doubles(info.upper), center));
    rng random = {4};
    for (int i = 0; i < COPIES; i++) {
        const int line = i / FIELD_SIDE;
        const double scale = random_between(&random, 0.7, 1.1) / size;
        const double angle = random_between(&random, 0, 2 * M_PI);
        const vec3 rows[3] = {{cos(angle), 0, sin(angle)}, {0, 1, 0}, {-sin(angle), 0, cos(angle)}};
        const double place[3] = {i % FIELD_SIDE - FIELD_SIDE / 2.0, random_between(&random, 0, 0.5),
                                 line - FIELD_SIDE / 2.0};
        for (size_t j = 0; j < 12; j++) {
            double entries[4];
            vec3_to_doubles(vec3_scale(rows[j / 4], scale), entries);
            entries[3] = place[j / 4] - scale * vec3_dot(rows[j / 4], center);
            matrices[i][j] = (float)entries[j % 4];
        }
    }
}

static void race_instances(arena *field, figure *result) {
    static double matrices[COPIES][12];
    scatter_copies(field->scene, matrices);
    const snell_build_options options =
        subject_options(field->chosen, field->chosen->trace_quality);
    snell_builder *builder = NULL;
    snell_scene *scene = NULL;
    require_ok(snell_builder_create(&builder));
    for (size_t i = 0; i < COPIES; i++) {
        require_ok(snell_add_instance(builder, field->scene, matrices[i], NULL));
    }
    require_ok(snell_build(builder, &options, &scene));
    snell_builder_destroy(builder);
    RTCScene trees[2];
    for (int high = 0; high < 2; high++) {
        trees[high] = peer_place(field->embree, field->geometry,
                                 high ? RTC_BUILD_QUALITY_HIGH : RTC_BUILD_QUALITY_MEDIUM,
                                 (const double(*)[12])matrices, COPIES);
    }
    const view camera = {.eye = {3, 7, 16}, .at = {0, 0, 4}, .up = {0, 1, 0}, .fov_degrees = 45};
    ray_set set = make_diffuse_rays(&camera, scene, field->chosen->side);
    const peer_mode mode = choose_peer_mode(field->chosen, field->embree, trees, &set);
    answers found = allocate_answers(&set);
    float *distances = allocate(set.count, sizeof *distances);
    for (unsigned round = 0; round < field->chosen->rounds; round++) {
        const double theirs = peer_trace(&mode, &set, distances);
        note_round(result, set.count, subject_trace(scene, &set, 1, &found), theirs);
    }
    for (; result->rays < set.count; result->rays++) {
        result->differing += distances_differ(&set.rays[result->rays], found.hits[result->rays].t,
                                              distances[result->rays]);
    }
    name_peer_mode(&mode, result);
    release(distances);
    free_answers(&found);
    release(set.rays);
    rtcReleaseScene(trees[0]);
    rtcReleaseScene(trees[1]);
    snell_scene_destroy(scene);
}

/* Embree's filter rejects every hit, of a search for the nearest or for any, whichever is faster.
 * Spatial splits only hinder counting, so neither side has them unless --quality says so. */
static void race_crossings(arena *field, figure *result) {
    snell_scene *scene =
        subject_build(field->chosen, field->geometry, field->chosen->growth_quality, 1, NULL);
    RTCScene tree = peer_build_for_filters(field->embree, field->geometry);
    ray_set set = make_rays(field->kind == ROW_CAMERA_CROSSINGS ? ROW_CAMERA : ROW_DIFFUSE,
                            field->geometry, field->scene, field->chosen->side);
    set.crossings = true;
    uint32_t *ours = allocate(set.count, sizeof *ours);
    float *theirs = allocate(set.count + PEER_SPARE, sizeof *theirs);
    peer_mode modes[2];
    double best[2];
    for (int any = 0; any < 2; any++) {
        set.occlusion = any;
        modes[any] =
            choose_peer_mode(field->chosen, field->embree, (RTCScene[2]){tree, tree}, &set);
        modes[any].high_quality = false;
        best[any] = peer_trace(&modes[any], &set, theirs);
    }
    set.occlusion = best[1] < best[0];
    for (unsigned round = 0; round < field->chosen->rounds; round++) {
        double seconds = 0;
        TIME(seconds, snell_count_crossings(scene, set.rays, ours, set.count, &ONE_THREAD));
        note_round(result, set.count, seconds,
                   round ? peer_trace(&modes[set.occlusion], &set, theirs) : best[set.occlusion]);
    }
    /* Its coherent packets miscount up to one ray in a hundred, so single rays are the check. */
    peer_trace(&(peer_mode){.scene = tree, .width = 1}, &set, theirs);
    for (; result->rays < set.count; result->rays++) {
        result->differing += (float)ours[result->rays] != theirs[result->rays];
    }
    name_peer_mode(&modes[set.occlusion], result);
    release(ours);
    release(theirs);
    release(set.rays);
    rtcReleaseScene(tree);
    snell_scene_destroy(scene);
}

enum { SUN_DAYS = 40, SUN_HOURS = 25, SUNS = SUN_DAYS * SUN_HOURS };

/* From sunrise to sunset through a year, at 48 degrees north. They are floats, for Embree's sake.
 */
static void place_suns(vec3 up, double suns[SUNS][3]) {
    const vec3 east = vec3_normalize(vec3_cross((vec3){0.3, 0.4, -0.9}, up));
    const vec3 north = vec3_cross(up, east);
    const double latitude = 48 * M_PI / 180;
    for (int i = 0; i < SUNS; i++) {
        const int day = i / SUN_HOURS;
        const double declination = 23.44 * M_PI / 180 * sin(2 * M_PI * (day + 0.3) / SUN_DAYS);
        const double hour =
            acos(-tan(latitude) * tan(declination)) * ((2 * (i % SUN_HOURS) + 1.0) / SUN_HOURS - 1);
        vec3 sun = vec3_scale(east, -cos(declination) * sin(hour));
        sun = vec3_along(sun, north,
                         cos(latitude) * sin(declination) -
                             sin(latitude) * cos(declination) * cos(hour));
        sun = vec3_along(sun, up,
                         sin(latitude) * sin(declination) +
                             cos(latitude) * cos(declination) * cos(hour));
        float rounded[3];
        vec3_to_floats(sun, rounded);
        vec3_to_doubles(vec3_from_floats(rounded), suns[i]);
    }
}

static void list_sun_rays(const snell_exposure *exposure, bool by_point, snell_ray *rays) {
    for (size_t i = 0; i < exposure->point_count * SUNS; i++) {
        const size_t point = by_point ? i / SUNS : i % exposure->point_count;
        const size_t sun = by_point ? i % SUNS : i / exposure->point_count;
        rays[i] = (snell_ray){.tmax = INFINITY};
        vec3_to_floats(vec3_from_doubles(exposure->points + 3 * point), rays[i].origin);
        vec3_to_floats(vec3_from_doubles(exposure->directions + 3 * sun), rays[i].direction);
    }
}

/* The points are a coarse view's hits, in tiles. Embree gets its rays ready made, point by point or
 * sun by sun, whichever is faster, and need not sum them. */
static void race_exposure(arena *field, figure *result) {
    static double suns[SUNS][3];
    place_suns(field->geometry->camera.up, suns);
    ray_set starts = make_rays(ROW_DIFFUSE, field->geometry, field->scene,
                               (field->chosen->side / 16 + 15) / 16 * 16);
    double *points = allocate(starts.count, sizeof(double[4]));
    double *hours = points + 3 * starts.count;
    for (size_t i = 0; i < starts.count; i++) {
        vec3_to_doubles(vec3_from_floats(starts.rays[i].origin), points + 3 * i);
    }
    const snell_exposure exposure = {points, NULL, starts.count, *suns, .direction_count = SUNS};
    ray_set set = {allocate(starts.count * SUNS, sizeof(snell_ray)), starts.count * SUNS,
                   .occlusion = true};
    float *distances = allocate(set.count, sizeof *distances);
    peer_mode modes[2];
    double best[2];
    for (int by_point = 0; by_point < 2; by_point++) {
        list_sun_rays(&exposure, by_point, set.rays);
        modes[by_point] = choose_peer_mode(field->chosen, field->embree, trees_of(field), &set);
        best[by_point] = peer_trace(&modes[by_point], &set, distances);
    }
    const bool by_point = best[1] < best[0];
    list_sun_rays(&exposure, by_point, set.rays);
    for (unsigned round = 0; round < field->chosen->rounds; round++) {
        double seconds = 0;
        TIME(seconds, snell_find_exposure(field->scene, &exposure, hours, NULL, &ONE_THREAD));
        note_round(result, set.count, seconds, peer_trace(&modes[by_point], &set, distances));
    }
    for (size_t i = 0; i < set.count; i++) {
        hours[by_point ? i / SUNS : i % starts.count] -= distances[i] == INFINITY;
    }
    for (size_t i = 0; i < starts.count; i++) {
        result->differing += (size_t)fabs(hours[i]);
    }
    result->rays = set.count;
    name_peer_mode(&modes[by_point], result);
    release(distances);
    release(set.rays);
    release(points);
    release(starts.rays);
}

/* Every other point is anywhere in the bounds, and the rest lie near a vertex. */
static void race_nearest(arena *field, figure *result) {
    const model *geometry = field->geometry;
    const snell_scene_info info = snell_describe(field->scene);
    const size_t count = (size_t)field->chosen->side * field->chosen->side / 16;
    double *points = allocate(count, sizeof(double[3]));
    snell_nearest *ours = allocate(count, sizeof *ours);
    float *theirs = allocate(count, sizeof *theirs);
    rng random = {5};
    for (size_t i = 0; i < count; i++) {
        const float *vertex = geometry->vertices[random_below(&random, geometry->vertex_count)];
        for (size_t axis = 0; axis < 3; axis++) {
            const double anywhere = random_between(&random, info.lower[axis], info.upper[axis]);
            points[3 * i + axis] =
                (float)(i % 2 ? anywhere : vertex[axis] + 0.02 * (anywhere - vertex[axis]));
        }
    }
    for (unsigned round = 0; round < field->chosen->rounds; round++) {
        double seconds = 0;
        TIME(seconds, snell_find_nearest(field->scene, points, ours, count, &ONE_THREAD));
        for (int high = 0; high < 2; high++) {
            note_round(result, count, seconds,
                       peer_find_nearest(trees_of(field)[high], geometry, points, count, theirs));
        }
    }
    for (; result->rays < count; result->rays++) {
        const double reach = vec3_max_norm(vec3_from_doubles(points + 3 * result->rays));
        result->differing += !(fabs(ours[result->rays].distance - theirs[result->rays]) <=
                               1e-4 * (reach + theirs[result->rays]));
    }
    release(points);
    release(ours);
    release(theirs);
}

/* The model is sheared, and the old scene is a default build. */
static void race_refit(arena *field, figure *result) {
    model moved = *field->geometry;
    moved.vertices = allocate(moved.vertex_count, sizeof *moved.vertices);
    for (size_t i = 0; i < 3 * moved.vertex_count; i++) {
        const float *vertex = field->geometry->vertices[i / 3];
        moved.vertices[i / 3][i % 3] = vertex[i % 3] + 0.1F * vertex[(i + 1) % 3];
    }
    snell_scene *old = subject_build(field->chosen, field->geometry, SNELL_BALANCED, 1, NULL);
    const snell_build_options options = subject_options(field->chosen, SNELL_FAST_BUILD);
    for (unsigned round = 0; round < field->chosen->rounds; round++) {
        double seconds[2];
        snell_scene_destroy(subject_make(&moved, options, old, &seconds[0]));
        snell_scene_destroy(subject_make(&moved, options, NULL, &seconds[1]));
        note_round(result, moved.primitives, seconds[0], seconds[1]);
    }
    snell_scene_destroy(old);
    release(moved.vertices);
}

void measure_queries(const settings *chosen, const peer *embree, const model *geometry,
                     scene_figures *figures) {
    static void (*const races[])(arena *, figure *) = {
        race_doubles,   race_doubles,  race_instances, race_crossings,
        race_crossings, race_exposure, race_nearest,   race_refit};
    arena field = {chosen, embree, .geometry = geometry};
    snell_scene *scene = NULL;
    for (field.kind = FIRST_QUERY_ROW; field.kind < FIRST_STRUCTURE_ROW; field.kind++) {
        const bool needs_embree = field.kind >= ROW_INSTANCES && field.kind <= ROW_NEAREST;
        if (!chosen->rows[field.kind] || (needs_embree && !embree)) {
            continue;
        }
        if (!scene && field.kind != ROW_REFIT) {
            field.scene = scene = subject_build(chosen, geometry, chosen->trace_quality, 1, NULL);
        }
        races[field.kind - FIRST_QUERY_ROW](&field, &figures->rows[field.kind]);
        report_progress(figures, field.kind);
    }
    for (int high = 0; high < 2 && field.trees[1]; high++) {
        rtcReleaseScene(field.trees[high]);
    }
    snell_scene_destroy(scene);
}
