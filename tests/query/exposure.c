/* Exposure, and the safe origins that it starts from. */
#include "solids.h"

#include <stdlib.h>

/* Evenly over the sphere, or over its upper half. */
static double *spiral_of_directions(size_t count, bool upper_half) {
    double *directions = must_allocate(count, sizeof(double[3]));
    for (size_t i = 0; i < count; i++) {
        const double z = 1 - ((double)i + 0.5) / (double)count * (upper_half ? 1 : 2);
        const double angle = (double)i * M_PI * (3 - sqrt(5));
        vec3_to_doubles((vec3){sqrt(1 - z * z) * cos(angle), sqrt(1 - z * z) * sin(angle), z},
                        directions + 3 * i);
    }
    return directions;
}

static void opposed_squares_have_their_view_factor(void **state) {
    (void)state;
    enum { SIDE = 16, POINTS = SIDE * SIDE, DIRECTIONS = 4000 };
    soup squares = {.first_mesh_size = 2};
    add_parallelogram(&squares, (vec3){0, 0, 0}, (vec3){0, 1, 0}, (vec3){0, 0, 1});
    add_parallelogram(&squares, (vec3){1, 0, 0}, (vec3){0, 1, 0}, (vec3){0, 0, 1});
    snell_scene *scene = scene_of(squares, NULL);
    double points[POINTS][3];
    double normals[POINTS][3];
    for (int i = 0; i < POINTS; i++) {
        const int row = i / SIDE;
        const snell_ray64 ray =
            ray_between((vec3){0.5, (i % SIDE + 0.5) / SIDE, (row + 0.5) / SIDE}, (vec3){-1, 0, 0});
        const snell_hit64 hit = trace_one(scene, ray, NULL);
        const snell_site site = {hit.u,        hit.v,        hit.primitive,
                                 hit.geometry, hit.instance, SNELL_FRONT};
        assert_done(snell_safe_origins64(scene, &site, points[i], normals[i], 1, NULL));
    }
    for (int about_normals = 0; about_normals < 2; about_normals++) {
        double *directions = spiral_of_directions(DIRECTIONS, about_normals);
        const snell_exposure exposure = {
            *points,
            *normals,
            POINTS,
            directions,
            NULL,
            DIRECTIONS,
            .flags = SNELL_EXPOSURE_COSINE | (about_normals ? SNELL_EXPOSURE_ABOUT_NORMALS : 0)};
        double sky[POINTS];
        double landed[POINTS][2];
        assert_done(snell_find_exposure(scene, &exposure, sky, *landed, NULL));
        const double whole = DIRECTIONS / (about_normals ? 2.0 : 4.0);
        double mean = 0;
        for (int i = 0; i < POINTS; i++) {
            assert_same_bits(landed[i][0], 0);
            assert_near((sky[i] + landed[i][1]) / whole, 1, 1e-3);
            mean += landed[i][1] / whole / POINTS;
        }
        assert_near(mean, 0.1998, 3e-4);
        free(directions);
    }
    snell_scene_destroy(scene);
}

static void sums_equal_those_of_single_rays(void **state) {
    (void)state;
    enum { POINTS = 700, DIRECTIONS = 150 };
    rng random = {1};
    soup skin = make_voxel_skin(&random, &(voxels){0}, false);
    snell_scene *scenes[2] = {must_build(&skin, NULL),
                              must_build(&skin, &(snell_build_options){.structure = SNELL_GRID})};
    double points[POINTS][3];
    double directions[DIRECTIONS][3];
    double weights[DIRECTIONS];
    for (int i = 0; i < POINTS; i++) {
        vec3_to_doubles(
            vec3_add(vec3_scale(random_lattice_point(&random, 8), 0.5), (vec3){2.25, 2, 2}),
            points[i]);
        vec3_to_doubles(vec3_add(random_lattice_point(&random, 3), (vec3){0, 0, 0.5}),
                        directions[i % DIRECTIONS]);
        weights[i % DIRECTIONS] = random_between(&random, 0, 1);
    }
    points[5][1] = NAN;
    snell_exposure exposure = {*points,     NULL,    POINTS,
                               *directions, weights, .direction_count = DIRECTIONS};
    double sums[2][POINTS];
    for (unsigned i = 0; i < 2; i++) {
        assert_done(snell_find_exposure(scenes[i], &exposure, sums[i], NULL,
                                        &(snell_query){1 + 4 * i, .max_distance = 3}));
    }
    assert_memory_equal(sums[0], sums[1], sizeof sums[0]);
    exposure.point_count = 3;
    assert_done(snell_find_exposure(scenes[0], &exposure, sums[1], NULL,
                                    &(snell_query){.max_distance = 3}));
    assert_memory_equal(sums[0], sums[1], sizeof sums[0]);
    for (int i = 0; i < POINTS; i++) {
        double sum = 0;
        for (int j = 0; j < DIRECTIONS && i != 5; j++) {
            snell_ray64 ray =
                ray_between(vec3_from_doubles(points[i]), vec3_from_doubles(directions[j]));
            ray.tmax = 3 / vec3_length(vec3_from_doubles(directions[j]));
            sum += trace_one(scenes[0], ray, NULL).t == INFINITY ? weights[j] : 0;
        }
        assert_near(sums[0][i], sum, 1e-12);
    }
    exposure.flags = SNELL_EXPOSURE_COSINE;
    assert_fails(snell_find_exposure(scenes[0], &exposure, sums[0], NULL, NULL), SNELL_BAD_ARGUMENT,
                 "normals");
    exposure.flags = 0;
    directions[7][0] = directions[7][1] = directions[7][2] = 0;
    assert_fails(snell_find_exposure(scenes[0], &exposure, sums[0], NULL, NULL), SNELL_BAD_ARGUMENT,
                 "direction 7");
    snell_scene_destroy(scenes[0]);
    snell_scene_destroy(scenes[1]);
    free_soup(&skin);
}

/* The point is the ray's origin, its hit, or just short of that, in turn. */
static void sample_ray(const snell_scene *scene, const snell_ray64 *ray, size_t turn,
                       double point[3], double direction[3]) {
    const bool is_good =
        point_in_range(ray->direction) && vec3_max_norm(vec3_from_doubles(ray->direction)) > 0;
    const vec3 way = is_good ? vec3_from_doubles(ray->direction) : (vec3){0, 0, 1};
    const double t = turn % 2 ? trace_one(scene, *ray, NULL).t * (turn % 4 == 1 ? 1 : 0.999) : 0;
    vec3_to_doubles(way, direction);
    vec3_to_doubles(vec3_along(vec3_from_doubles(ray->origin), way, t < INFINITY ? t : 0), point);
}

/* From hard rays' origins and hits, in their directions, which the fans must not get wrong. */
static void fans_agree_with_brute_force(void **state) {
    (void)state;
    enum { POINTS = 48, DIRECTIONS = 2 * RUN_LENGTH };
    static const wide_form changes[] = {{1, {0, 0, 0}, 1},
                                        {0.1, {500000.1, 5400000.7, 312.3}, 1},
                                        {1e-19, {0, 0, 0}, 1},
                                        {1.0 / 3, {9, 0, 0}, 1}};
    for (uint64_t round = 0; round < 2 * seed_count() * FORM_COUNT; round++) {
        wide_trial test = start_wide_trial(round, (soup_form)(round % FORM_COUNT),
                                           changes[round % 4], 60, DIRECTIONS);
        snell_scene *scenes[2] = {
            build_scene(test.builder, &(snell_build_options){.structure = SNELL_BRUTE_FORCE}),
            build_scene(test.builder, &(snell_build_options){
                                          .quality = SNELL_FAST_TRACE,
                                          .isa = round % 5 ? SNELL_ISA_BEST : SNELL_ISA_PORTABLE})};
        double points[POINTS][3];
        double directions[DIRECTIONS][3];
        for (size_t i = 0; i < DIRECTIONS; i++) {
            sample_ray(scenes[1], &test.rays[i], i, points[i % POINTS], directions[i]);
        }
        const bool turned = round % 3 == 2;
        const snell_exposure exposure = {*points,
                                         turned ? *directions : NULL,
                                         POINTS,
                                         *directions,
                                         NULL,
                                         DIRECTIONS,
                                         .flags = turned ? SNELL_EXPOSURE_ABOUT_NORMALS : 0};
        double sums[2][POINTS];
        for (int i = 0; i < 2; i++) {
            const snell_query query = {.max_distance =
                                           round % 7 < 2 ? 3 * changes[round % 4].scale : 0};
            assert_done(snell_find_exposure(scenes[i], &exposure, sums[i], NULL, &query));
            snell_scene_destroy(scenes[i]);
        }
        assert_memory_equal(sums[0], sums[1], sizeof sums[0]);
        end_wide_trial(&test);
    }
}

/* A ray outward is free, and one inward hits at once. */
static void check_site(const snell_scene *scene, snell_site site, double size, rng *random) {
    double origin[3];
    double normal[3];
    float narrow[3];
    assert_done(snell_safe_origins64(scene, &site, origin, normal, 1, NULL));
    assert_done(snell_safe_origins(scene, &site, narrow, NULL, 1, NULL));
    const vec3 outward = vec3_along(vec3_from_doubles(normal), random_direction(random), 0.9);
    for (int in_floats = 0; in_floats < 2; in_floats++) {
        const vec3 start = in_floats ? vec3_from_floats(narrow) : vec3_from_doubles(origin);
        assert_same_bits(trace_one(scene, ray_between(start, outward), NULL).t, INFINITY);
        const double back =
            trace_one(scene, ray_between(start, vec3_scale(vec3_from_doubles(normal), -1)), NULL).t;
        assert_true(back > 0 &&
                    back < (in_floats ? 1e-5 * (vec3_max_norm(start) + size) : 1e-8 * size));
    }
}

/* Sites lie on the diagonal that a tilted square's two triangles share. */
static void safe_origins_clear_flat_neighbours(void **state) {
    (void)state;
    rng random = {2};
    for (int round = 0; round < 400; round++) {
        const double size = random_power_of_two(&random, -30, 30);
        const vec3 side = vec3_scale(random_direction(&random), size);
        const vec3 other =
            vec3_cross(side, vec3_normalize(vec3_cross(side, random_direction(&random))));
        soup square = {0};
        add_parallelogram(&square, random_in_cube(&random, 30 * size), side, other);
        snell_scene *scene = scene_of(square, NULL);
        if (round % 2) {
            snell_builder *builder = new_builder();
            assert_done(snell_add_instance(
                builder, scene,
                (double[12]){0.6, 0.8, 0, 900 * size, 1.6, -1.2, 0, 0, 0, 0.1, 1, 0}, NULL));
            snell_scene_destroy(scene);
            scene = build_scene(builder, NULL);
            snell_builder_destroy(builder);
        }
        const float along = (float)random_between(&random, 0.1, 0.9);
        const uint32_t instance = round % 2 ? 0 : SNELL_NONE;
        check_site(scene, (snell_site){0, along, 0, 0, instance, SNELL_FRONT}, size, &random);
        check_site(scene, (snell_site){along, 0, 1, 0, instance, SNELL_BACK}, size, &random);
        snell_scene_destroy(scene);
    }
}

static void a_sensor_on_a_diagonal_of_a_cube(void **state) {
    (void)state;
    soup shapes = make_cube();
    add_sphere(&shapes, (vec3){9, 9, 9}, 1);
    snell_scene *scene = scene_of(shapes, NULL);
    snell_nearest found;
    assert_done(snell_find_nearest(scene, (double[3]){1, 1, 2}, &found, 1, NULL));
    snell_site site = {found.u,        found.v,        found.primitive,
                       found.geometry, found.instance, SNELL_FRONT};
    snell_ray up = {.direction = {0, 0, 1}, .tmax = INFINITY};
    bool occluded = true;
    assert_done(snell_safe_origins(scene, &site, up.origin, NULL, 1, NULL));
    assert_done(snell_occluded(scene, &up, &occluded, 1, NULL));
    assert_false(occluded);
    assert_near(up.origin[2], 2, 1e-5);
    site.u = 1.5F;
    assert_fails(snell_safe_origins(scene, &site, up.origin, NULL, 1, NULL), SNELL_BAD_ARGUMENT,
                 "outside");
    site = (snell_site){.instance = SNELL_NONE};
    assert_fails(snell_safe_origins(scene, &site, up.origin, NULL, 1, NULL), SNELL_UNSUPPORTED,
                 "triangle");
    site.instance = 0;
    assert_fails(snell_safe_origins(scene, &site, up.origin, NULL, 1, NULL), SNELL_BAD_ARGUMENT,
                 "site 0");
    snell_scene_destroy(scene);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(opposed_squares_have_their_view_factor),
        cmocka_unit_test(sums_equal_those_of_single_rays),
        cmocka_unit_test(fans_agree_with_brute_force),
        cmocka_unit_test(safe_origins_clear_flat_neighbours),
        cmocka_unit_test(a_sensor_on_a_diagonal_of_a_cube),
    };
    return run_test_array(tests);
}
