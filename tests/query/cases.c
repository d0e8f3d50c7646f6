/* Small cases whose answers are known beforehand, many of the kinds that other ray tracers have
 * been reported to get wrong. Each checks the oracle as well as every path of the library. */
#include "paths.h"

static const vec3 DOWN = {0, 0, -1};
static const vec3 UP = {0, 0, 1};

/* A whole run of copies of the ray, so that it reaches the packet kernel too. */
static snell_hit answer(const soup *shapes, snell_ray ray) {
    trial test = start_trial("a known case", *shapes, RUN_LENGTH);
    for (size_t i = 0; i < test.count; i++) {
        test.rays[i] = ray;
    }
    expect_oracle(&test, NULL);
    check_every_path(&test, true);
    snell_hit hit = test.expected[0];
    test.shapes = (soup){0};
    end_trial(&test);
    return hit;
}

static snell_ray beyond(snell_ray ray, float t) {
    ray.tmin = nextafterf(t, INFINITY);
    return ray;
}

/* The ray meets the soup at exactly these two values of t. */
static void check_two_hits(const soup *shapes, snell_ray ray, float first, float second) {
    assert_same_bits(answer(shapes, ray).t, first);
    assert_same_bits(answer(shapes, beyond(ray, first)).t, second);
    assert_same_bits(answer(shapes, beyond(ray, second)).t, INFINITY);
}

static void octahedron(void **state) {
    (void)state;
    soup shapes = {0};
    for (int face = 0; face < 8; face++) {
        add_triangle(&shapes, (vec3){face & 1 ? -.7 : .7, 0, 0}, (vec3){0, face & 2 ? -.9 : .9, 0},
                     (vec3){0, 0, face & 4 ? -1.3 : 1.3});
    }
    snell_ray at_edge = make_ray((vec3){-.2, -.2, -.2}, (vec3){.550000012, .649999976, .200000003});
    assert_same_bits(answer(&shapes, at_edge).t, 1);
    check_two_hits(&shapes, make_ray((vec3){0, 0, -3}, UP), 1.70000005F, 4.30000019F);
    assert_int_equal(answer(&shapes, make_ray((vec3){0, 0, -3}, UP)).primitive, 4);
    assert_same_bits(answer(&shapes, make_ray((vec3){.1, .2, .1}, (vec3){.3, .5, .7})).t,
                     0x1.774668p-2);
    free_soup(&shapes);
}

static void cube(void **state) {
    (void)state;
    soup shapes = {0};
    add_cube(&shapes, (vec3){0, 0, 0}, 2);
    check_two_hits(&shapes, make_ray((vec3){1, 1, 5}, DOWN), 3, 5);
    check_two_hits(&shapes, make_ray((vec3){.5, 1, 5}, (vec3){-0.0, -0.0, -1}), 3, 5);
    check_two_hits(&shapes, make_ray((vec3){0, 1, 5}, DOWN), 3, 5);
    check_two_hits(&shapes, make_ray((vec3){-1, 1, 0}, (vec3){1, 0, 0}), 1, 3);
    check_two_hits(&shapes, make_ray((vec3){1, 1, 2}, DOWN), 0, 2);

    snell_ray whole_line = make_ray((vec3){1, 1, 5}, UP);
    whole_line.tmin = -INFINITY;
    check_two_hits(&shapes, whole_line, -5, -3);
    free_soup(&shapes);
}

static void nearly_in_the_plane(void **state) {
    (void)state;
    soup shapes = {0};
    add_triangle(&shapes, (vec3){.1, .2, .3}, (vec3){.7, .1, .8}, (vec3){.2, .9, 1.1});
    snell_hit hit = answer(&shapes, make_ray((vec3){3, 5, 8}, (vec3){-.1, -.3, -.4}));
    assert_memory_equal(&hit, &MISS, sizeof hit);
    free_soup(&shapes);
}

static void close_sheets_far_away(void **state) {
    (void)state;
    soup shapes = {0};
    add_parallelogram(&shapes, (vec3){0, 0, 100000.5}, (vec3){1, 0, 0}, (vec3){0, 1, 0});
    add_parallelogram(&shapes, (vec3){0, 0, 100000}, (vec3){1, 0, 0}, (vec3){0, 1, 0});
    check_two_hits(&shapes, make_ray((vec3){.25, .5, 0}, UP), 100000, 100000.5F);
    free_soup(&shapes);
}

static void one_triangle_at_any_scale(void **state) {
    (void)state;
    static const float SIZES[] = {0x1p-147F, 1e-20F, 1e-4F, 1, 1e15F, 1e18F};
    for (size_t i = 0; i < COUNT(SIZES); i++) {
        double size = SIZES[i];
        soup shapes = {0};
        add_triangle(&shapes, (vec3){0, 0, 0}, (vec3){size, 0, 0}, (vec3){0, size, 0});
        snell_hit hit = answer(&shapes, make_ray((vec3){size / 4, size / 4, size}, DOWN));
        assert_memory_equal(&hit, (&(snell_hit){SIZES[i], .25F, .25F, 0, 0, SNELL_NONE}),
                            sizeof hit);
        free_soup(&shapes);
    }
}

static void weights_on_an_edge(void **state) {
    (void)state;
    soup shapes = {0};
    add_triangle(&shapes, (vec3){2, -1, 0}, (vec3){2, 1, 0}, (vec3){4, 0, 1});
    snell_hit hit = answer(&shapes, make_ray((vec3){0, 0, 0}, (vec3){1, 0, 0}));
    assert_same_bits(hit.t, 2);
    assert_same_bits(hit.u, .5);
    assert_same_bits(hit.v, 0);
    free_soup(&shapes);
}

static void seam_between_meshes(void **state) {
    (void)state;
    soup shapes = {.first_mesh_size = 2};
    add_parallelogram(&shapes, (vec3){0, 0, 0}, (vec3){1, 0, 0}, (vec3){0, 1, 0});
    add_parallelogram(&shapes, (vec3){1, 0, 0}, (vec3){1, 0, 0}, (vec3){0, 1, 0});
    assert_same_bits(answer(&shapes, make_ray((vec3){.2, .5, 1}, (vec3){4, 0, -5})).t, .2F);
    snell_hit on_seam = answer(&shapes, make_ray((vec3){1, .5, 1}, DOWN));
    assert_int_equal(on_seam.geometry, 0);
    assert_int_equal(on_seam.primitive, 0);
    free_soup(&shapes);
}

static void spheres(void **state) {
    (void)state;
    static const struct {
        vec3 center, origin, direction;
        float first, second;
    } CASES[] = {{{0, 0, 0}, {0, 0, 5}, {0, 0, -1}, 4, 6},
                 {{0, 0, -5}, {0, 0, 0}, {0, 0, -1}, 4, 6},
                 {{3, 0, 0}, {0, 0, 0}, {1, 0, 0}, 2, 4},
                 {{3, 0, 0}, {0, 1, 0}, {2, 0, 0}, 1.5F, INFINITY},
                 {{0, 0, 10000}, {2, 0, 0}, {0, 0, 1}, INFINITY, INFINITY}};
    for (size_t i = 0; i < COUNT(CASES); i++) {
        soup shapes = {0};
        add_sphere(&shapes, CASES[i].center, 1);
        check_two_hits(&shapes, make_ray(CASES[i].origin, CASES[i].direction), CASES[i].first,
                       CASES[i].second);
        free_soup(&shapes);
    }
}

static void boxes(void **state) {
    (void)state;
    soup shapes = {0};
    add_box(&shapes, (vec3){1, 1, 0}, (vec3){3, 4, 2});
    check_two_hits(&shapes, make_ray((vec3){0, 0, 0}, (vec3){1, 1, 1}), 1, 2);
    free_soup(&shapes);
    add_box(&shapes, (vec3){2, -2, -2}, (vec3){5, 2, 2});
    check_two_hits(&shapes, make_ray((vec3){0, 0, 0}, (vec3){1, 0, 0}), 2, 5);
    check_two_hits(&shapes, make_ray((vec3){0, 2, 0}, (vec3){1, 0, 0}), 2, 5);

    snell_ray inside = make_ray((vec3){3, 0, 0}, (vec3){1, 0, 0});
    inside.tmax = 1;
    assert_same_bits(answer(&shapes, inside).t, INFINITY);
    free_soup(&shapes);
}

static void nearly_equal_spheres(void **state) {
    (void)state;
    const vec3 center = {1, -2, 3};
    soup shapes = {0};
    add_sphere(&shapes, center, 2);
    add_sphere(&shapes, center, 2.00005);
    trial test = start_trial("nearly equal spheres", shapes, (size_t)64 * RUN_LENGTH);
    rng random = {1};
    vec3 eye = center;
    for (size_t i = 0; i < test.count; i++) {
        eye = i % RUN_LENGTH ? eye : vec3_along(center, random_direction(&random), 30);
        vec3 target = vec3_along(center, random_direction(&random), 2);
        test.rays[i] = make_ray(eye, vec3_normalize(vec3_sub(target, eye)));
    }
    expect_oracle(&test, NULL);
    for (size_t i = 0; i < test.count; i++) {
        assert_int_equal(test.expected[i].primitive, 1);
    }
    check_every_path(&test, true);
    end_trial(&test);
}

static void up_to_twenty_triangles(void **state) {
    (void)state;
    for (size_t size = 0; size <= 20; size++) {
        trial test = start_hard_trial(size, FORM_SCATTER, PLACE_AS_MADE, size ? size : 1,
                                      (size_t)4 * RUN_LENGTH);
        test.shapes.triangle_count = size;
        expect_oracle(&test, NULL);
        check_every_path(&test, true);
        end_trial(&test);
    }
}

static void bad_rays_miss_without_a_test(void **state) {
    (void)state;
    trial test = start_hard_trial(0, FORM_VOXELS, PLACE_AS_MADE, 100, (size_t)4 * RUN_LENGTH);
    rng random = {1};
    for (size_t i = 0; i < test.count; i++) {
        spoil_ray(&random, &test.rays[i]);
        test.expected[i] = MISS;
    }
    check_every_path(&test, true);
    snell_scene *scene = must_build(&test.shapes, NULL);
    snell_cost costs[4 * RUN_LENGTH];
    assert_done(
        snell_trace(scene, test.rays, test.expected, test.count, &(snell_query){.costs = costs}));
    for (size_t i = 0; i < test.count; i++) {
        assert_int_equal(costs[i].boxes_tested + costs[i].primitives_tested, 0);
    }
    snell_scene_destroy(scene);
    end_trial(&test);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(octahedron),
        cmocka_unit_test(cube),
        cmocka_unit_test(nearly_in_the_plane),
        cmocka_unit_test(close_sheets_far_away),
        cmocka_unit_test(one_triangle_at_any_scale),
        cmocka_unit_test(weights_on_an_edge),
        cmocka_unit_test(seam_between_meshes),
        cmocka_unit_test(spheres),
        cmocka_unit_test(boxes),
        cmocka_unit_test(nearly_equal_spheres),
        cmocka_unit_test(up_to_twenty_triangles),
        cmocka_unit_test(bad_rays_miss_without_a_test),
    };
    return run_test_array(tests);
}
