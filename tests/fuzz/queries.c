/* A small scene in any structure must answer with the bits of brute force. */
#include "fuzz/fuzz.h"
#include "fuzz/script.h"

#include <snell/snell.h>

enum { GEOMETRIES = 3, MOST_SHAPES = 256, MOST_RAYS = 288, MOST_PAIRS = 2048, POINTS = 4 };
enum { MESH, SPHERES, BOXES, CONES };

typedef struct geometry {
    unsigned kind, flags, mask;
    bool in_doubles;
    size_t count;
    double doubles[MOST_SHAPES * 9];
    float floats[MOST_SHAPES * 9];
} geometry;

typedef struct trial {
    geometry geometries[GEOMETRIES]; /* the first is also the part that instances place */
    unsigned geometry_count, instance_count;
    double matrices[3][12];
    size_t ray_count;
    snell_ray64 rays64[MOST_RAYS];
    snell_ray rays[MOST_RAYS];
    double points[POINTS][3], directions[MOST_RAYS][3];
    snell_query query;
} trial;

static const size_t widths[] = {9, 4, 6, 8};

static void take_shape(script *from, unsigned kind, double *numbers) {
    for (size_t i = 0; i < widths[kind]; i += kind % 2 ? 4 : 3) {
        take_point(from, numbers + i);
        if (kind % 2) {
            numbers[i + 3] = fabs(take_length(from));
        }
    }
    for (int axis = 0; kind == BOXES && axis < 3; axis++) {
        const double lower = fmin(numbers[axis], numbers[axis + 3]);
        numbers[axis + 3] = fmax(numbers[axis], numbers[axis + 3]);
        numbers[axis] = lower;
    }
}

/* A few shapes, doubled again and again by a step or a factor, so that short inputs make trees. */
static void take_geometry(script *from, geometry *shapes) {
    const unsigned choice = take_byte(from);
    shapes->kind = choice % 8 < 4 ? MESH : choice % 4;
    shapes->in_doubles = choice / 8 % 4 == 3;
    shapes->flags = shapes->kind == CONES && choice / 32 % 2 ? SNELL_CONE_CAPS : 0;
    shapes->mask = choice / 64 == 3 ? 2 : UINT32_MAX;
    shapes->count = take_below(from, 9);
    const size_t width = widths[shapes->kind];
    for (size_t i = 0; i < shapes->count; i++) {
        take_shape(from, shapes->kind, shapes->doubles + i * width);
    }
    for (unsigned times = take_below(from, 6); times; times--, shapes->count *= 2) {
        const size_t axis = take_below(from, 4);
        const double step = take_length(from);
        for (size_t i = 0; i < shapes->count * width; i++) {
            const bool moves = i % width % (shapes->kind % 2 ? 4 : 3) == axis;
            shapes->doubles[shapes->count * width + i] =
                axis == 3 ? shapes->doubles[i] * 0.375 : shapes->doubles[i] + (moves ? step : 0);
        }
    }
    for (size_t i = 0; i < shapes->count * width; i++) {
        shapes->floats[i] = (float)shapes->doubles[i];
    }
}

static void take_matrix(script *from, double matrix[12]) {
    static const double factors[] = {0, 1, -1, 0.6, -0.8, 10, 1e-6, 0};
    const unsigned choice = take_byte(from);
    for (int i = 0; i < 12; i++) {
        const bool is_free = choice % 2 || (i % 5 == 0 && choice & 2);
        matrix[i] = i % 4 == 3 ? take_length(from)
                    : is_free  ? factors[take_below(from, 8)]
                               : i % 5 == 0;
    }
}

/* Brute force under the sanitizers is slow, so the more shapes there are, the fewer rays. */
static size_t count_affordable_rays(const trial *test) {
    size_t shapes = 1 + test->instance_count * test->geometries[0].count;
    for (unsigned i = 0; i < test->geometry_count; i++) {
        shapes += test->geometries[i].count;
    }
    return MOST_PAIRS / shapes < MOST_RAYS ? MOST_PAIRS / shapes : MOST_RAYS;
}

/* Each ray that is written out may stand for a square of neighbours, which go as a packet. */
static void take_rays(script *from, trial *test) {
    const size_t room = count_affordable_rays(test);
    test->ray_count = 0;
    for (unsigned left = 1 + take_below(from, 8); left; left--) {
        const unsigned choice = take_byte(from);
        const unsigned side = choice % 8 == 7 ? 17 : choice % 8 == 6 ? 4 : 1;
        const double step = side > 1 ? take_length(from) / 8 : 0;
        snell_ray64 first = {.tmin = choice & 8 ? take_length(from) : 0};
        first.tmax = choice & 16 ? 1 : INFINITY;
        take_point(from, first.direction);
        take_point(from, first.origin);
        for (unsigned i = 0; i < side * side && test->ray_count < room; i++) {
            snell_ray64 *ray = &test->rays64[test->ray_count];
            snell_ray *rounded = &test->rays[test->ray_count];
            const unsigned offsets[3] = {i % side, i / side, 0};
            *ray = first;
            *rounded = (snell_ray){.tmin = (float)ray->tmin, .tmax = (float)ray->tmax};
            for (unsigned axis = 0; axis < 3; axis++) {
                ray->direction[axis] -= ray->origin[axis];
                (choice & 32 ? ray->origin : ray->direction)[axis] +=
                    step * offsets[(axis + choice / 64) % 3];
                rounded->origin[axis] = (float)ray->origin[axis];
                rounded->direction[axis] = (float)ray->direction[axis];
            }
            memcpy(test->directions[test->ray_count++], ray->direction, sizeof ray->direction);
        }
    }
}

static snell_build_options take_options(script *from) {
    const unsigned choice = take_byte(from);
    const unsigned detail = take_byte(from);
    snell_build_options options = {.structure = choice % 8 < 4 ? choice % 8 : SNELL_SAH,
                                   .quality = choice / 8 % 3,
                                   .isa = choice / 24 % 2,
                                   .threads = 1};
    options.branches = detail % 4 == 3 ? 2 : 0;
    if (options.branches || options.structure == SNELL_KD_TREE) {
        options.leaf_size = detail / 4 % 4;
        options.max_depth = detail / 16;
    }
    for (unsigned axis = 0; detail % 2 && axis < 3; axis++) {
        options.grid_cells[axis] = detail >> (2 * axis + 1) & 7;
    }
    return options;
}

static snell_status add_geometry(snell_builder *builder, const geometry *shapes) {
    const void *numbers = shapes->in_doubles ? (const void *)shapes->doubles : shapes->floats;
    const snell_scalar type = shapes->in_doubles ? SNELL_DOUBLE : SNELL_FLOAT;
    const size_t count = shapes->count;
    uint32_t id = 0;
    const snell_status status =
        shapes->kind == MESH
            ? snell_add_mesh(
                  builder, &(snell_mesh){numbers, 3 * count, 0, type, .triangle_count = count}, &id)
        : shapes->kind == SPHERES
            ? snell_add_spheres(builder, &(snell_sphere_set){numbers, count, .type = type}, &id)
        : shapes->kind == BOXES
            ? snell_add_boxes(builder, &(snell_box_set){numbers, count, .type = type}, &id)
            : snell_add_cones(
                  builder, &(snell_cone_set){numbers, count, 0, type, .flags = shapes->flags}, &id);
    return status == SNELL_OK ? snell_set_geometry_mask(builder, id, shapes->mask) : status;
}

/* What is refused, such as a flat matrix, is left out. With a part, instances are added. */
static snell_scene *build(const trial *test, const snell_build_options *options,
                          const snell_scene *part, bool refit) {
    snell_builder *builder = NULL;
    snell_scene *scene = NULL;
    EXPECT(snell_builder_create(&builder) == SNELL_OK, "%s", snell_last_error());
    for (unsigned i = 0; i < (part ? test->geometry_count : 1); i++) {
        (void)add_geometry(builder, &test->geometries[i]);
    }
    for (unsigned i = 0; part && i < test->instance_count; i++) {
        (void)snell_add_instance(builder, part, test->matrices[i], NULL);
    }
    EXPECT(snell_build(builder, options, &scene) == SNELL_OK, "%s", snell_last_error());
    if (refit) {
        snell_scene *old = scene;
        EXPECT(snell_refit(old, builder, &(snell_build_options){.threads = 1}, &scene) == SNELL_OK,
               "%s", snell_last_error());
        snell_scene_destroy(old);
    }
    snell_builder_destroy(builder);
    return scene;
}

/* A query's status, and then each number of its answers. */
typedef struct answers {
    double numbers[1 + 8 * MOST_RAYS];
    size_t count;
} answers;

#define NOTE(list, ...)                                                                            \
    do {                                                                                           \
        const double noted[] = {__VA_ARGS__};                                                      \
        memcpy((list)->numbers + (list)->count, noted, sizeof noted);                              \
        (list)->count += COUNT(noted);                                                             \
    } while (0)

static void ask_rays(const snell_scene *scene, const trial *test, answers *list) {
    snell_hit hits[MOST_RAYS] = {0};
    bool occluded[MOST_RAYS] = {0};
    uint32_t counts[MOST_RAYS] = {0};
    NOTE(list,
         snell_trace(scene, test->rays, hits, test->ray_count, &test->query) |
             snell_occluded(scene, test->rays, occluded, test->ray_count, &test->query) |
             snell_count_crossings(scene, test->rays, counts, test->ray_count % 16, &test->query));
    for (size_t i = 0; i < test->ray_count; i++) {
        const snell_hit *hit = &hits[i];
        EXPECT(occluded[i] == (hit->primitive != SNELL_NONE), "ray %zu", i);
        NOTE(list, hit->t, hit->u, hit->v, hit->primitive, hit->geometry, hit->instance, counts[i]);
    }
}

static void ask_rays64(const snell_scene *scene, const trial *test, answers *list) {
    snell_hit64 hits[MOST_RAYS] = {0};
    bool occluded[MOST_RAYS] = {0};
    uint32_t counts[MOST_RAYS] = {0};
    NOTE(list, snell_trace64(scene, test->rays64, hits, test->ray_count, &test->query) |
                   snell_occluded64(scene, test->rays64, occluded, test->ray_count, &test->query) |
                   snell_count_crossings64(scene, test->rays64, counts, test->ray_count % 16,
                                           &test->query));
    for (size_t i = 0; i < test->ray_count; i++) {
        const snell_hit64 *hit = &hits[i];
        EXPECT(occluded[i] == (hit->primitive != SNELL_NONE), "ray %zu", i);
        NOTE(list, hit->t, hit->u, hit->v, hit->primitive, hit->geometry, hit->instance, counts[i]);
    }
}

static void ask_points(const snell_scene *scene, const trial *test, answers *list) {
    snell_nearest nearest[POINTS] = {0};
    bool inside[POINTS] = {0};
    double unblocked[POINTS] = {0};
    const snell_query query = {.threads = 1, .mask = test->query.mask};
    const snell_exposure exposure = {.points = test->points[0],
                                     .point_count = POINTS,
                                     .directions = test->directions[0],
                                     .direction_count = test->ray_count % 20};
    NOTE(list, snell_find_nearest(scene, test->points[0], nearest, POINTS, &query));
    NOTE(list, snell_contains(scene, test->points[0], inside, POINTS, &query));
    NOTE(list, snell_find_exposure(scene, &exposure, unblocked, NULL, &query));
    for (size_t i = 0; i < POINTS; i++) {
        const snell_nearest *near = &nearest[i];
        NOTE(list, near->distance, near->point[0], near->point[1], near->point[2], near->primitive,
             near->geometry, near->instance, inside[i], unblocked[i]);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static void (*const askers[])(const snell_scene *, const trial *,
                                  answers *) = {ask_rays, ask_rays, ask_rays64, ask_points};
    static trial test;
    static answers lists[2];
    script from = open_script(data, size);
    snell_build_options options[2] = {
        {.structure = SNELL_BRUTE_FORCE, .isa = SNELL_ISA_PORTABLE, .threads = 1},
        take_options(&from)};
    const unsigned choice = take_byte(&from);
    const unsigned rules = take_byte(&from);
    options[0].flags = options[1].flags = rules % 4 == 3 ? SNELL_BUILD_DROP_DUPLICATES : 0;
    test.query =
        (snell_query){.threads = 1, .flags = rules / 4 % 4 % 3, .mask = rules / 16 % 4 == 3};
    test.geometry_count = 1 + choice / 4 % 4 % GEOMETRIES;
    test.instance_count = choice & 64 ? choice / 16 % 4 : 0;
    for (unsigned i = 0; i < test.geometry_count; i++) {
        take_geometry(&from, &test.geometries[i]);
    }
    for (unsigned i = 0; i < test.instance_count; i++) {
        take_matrix(&from, test.matrices[i]);
    }
    take_rays(&from, &test);
    for (size_t i = 0; i < POINTS; i++) {
        take_point(&from, test.points[i]);
    }
    for (int i = 0; i < 2; i++) {
        snell_scene *part = build(&test, &options[i], NULL, false);
        snell_scene *scene = build(&test, &options[i], part, i && choice >= 128);
        lists[i].count = 0;
        askers[choice % 4](scene, &test, &lists[i]);
        snell_scene_destroy(scene);
        snell_scene_destroy(part);
    }
    for (size_t i = 0; i < lists[0].count; i++) {
        const double expected = lists[0].numbers[i];
        const double actual = lists[1].numbers[i];
        EXPECT(actual == expected && !signbit(actual) == !signbit(expected),
               "number %zu of query %u is %a, not %a", i, choice % 4, actual, expected);
    }
    return 0;
}
