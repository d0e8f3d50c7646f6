/* The three tests of one ray against one shape. The triangle's is also held to the oracle on every
 * hit of the other programs. */
#include "paths.h"

static const vec3 ZERO = {0, 0, 0};
static const vec3 ALONG_X = {1, 0, 0};
static const float UNTOUCHED = 77;

static void triangle_values(void **state) {
    (void)state;
    const float corners[3][3] = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}};
    snell_ray ray = make_ray((vec3){.25, .5, 1}, (vec3){0, 0, -1});
    float t = 0;
    float u = 0;
    float v = 0;
    assert_true(snell_intersect_triangle(&ray, corners[0], corners[1], corners[2], &t, &u, &v));
    assert_same_bits(t, 1);
    assert_same_bits(u, .25);
    assert_same_bits(v, .5);

    t = u = v = UNTOUCHED;
    const float refused[3][3] = {{NAN, 1, 0}, {0, INFINITY, 0}, {0, 2e18F, 0}};
    for (size_t i = 0; i < COUNT(refused); i++) {
        assert_false(
            snell_intersect_triangle(&ray, corners[0], corners[1], refused[i], &t, &u, &v));
    }
    ray.tmax = nextafterf(1, 0);
    assert_false(snell_intersect_triangle(&ray, corners[0], corners[1], corners[2], &t, &u, &v));
    assert_true(t == UNTOUCHED && u == UNTOUCHED && v == UNTOUCHED);
}

static void triangle_misses_when_the_oracle_does(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 200 * seed_count(); seed++) {
        trial test = start_hard_trial(seed, (soup_form)(seed % FORM_GLOBE),
                                      (soup_place)(seed % PLACE_COUNT), 1, (size_t)4 * RUN_LENGTH);
        test.shapes.triangle_count = 1;
        test.shapes.first_mesh_size = 0;
        expect_oracle(&test, NULL);
        const triangle *shape = test.shapes.triangles;
        for (size_t i = 0; i < test.count; i++) {
            snell_hit hit;
            bool found =
                snell_intersect_triangle(&test.rays[i], shape->corners[0], shape->corners[1],
                                         shape->corners[2], &hit.t, &hit.u, &hit.v);
            check_answers(
                &(trial){"one triangle", test.shapes, 1, test.rays + i, test.expected + i}, NULL,
                &found, "snell_intersect_triangle");
        }
        end_trial(&test);
    }
}

static void check_roots(snell_ray ray, snell_sphere sphere, int count, float first, float second) {
    float roots[2] = {UNTOUCHED, UNTOUCHED};
    assert_int_equal(snell_intersect_sphere(&ray, &sphere, roots), count);
    assert_same_bits(roots[0], count ? first : UNTOUCHED);
    assert_same_bits(roots[1], count ? second : UNTOUCHED);
}

static void sphere_values(void **state) {
    (void)state;
    const snell_sphere ahead = {{3, 0, 0}, 1};
    check_roots(make_ray((vec3){0, 0, 5}, (vec3){0, 0, -1}), (snell_sphere){{0, 0, 0}, 1}, 2, 4, 6);
    check_roots(make_ray(ZERO, ALONG_X), ahead, 2, 2, 4);
    check_roots(make_ray(ZERO, (vec3){-2, 0, 0}), ahead, 2, -2, -1);
    check_roots(make_ray((vec3){4, 0, 0}, ALONG_X), ahead, 2, -2, 0);
    check_roots((snell_ray){{0, 0, 0}, 5, {1, 0, 0}, 6}, ahead, 2, 2, 4);
    check_roots(make_ray((vec3){0, 1, 0}, ALONG_X), ahead, 1, 3, 3);
    check_roots(make_ray((vec3){-4, 3, 0}, (vec3){.75, 1, 0}), (snell_sphere){{0, 0, 0}, 5}, 1, 0,
                0);
    check_roots(make_ray((vec3){2, 0, 0}, (vec3){0, 0, 1}), (snell_sphere){{0, 0, 10000}, 1}, 0, 0,
                0);
    static const float REFUSED_RADII[] = {0, -1, NAN, INFINITY, 2e18F};
    for (size_t i = 0; i < COUNT(REFUSED_RADII); i++) {
        check_roots(make_ray(ZERO, ALONG_X), (snell_sphere){{3, 0, 0}, REFUSED_RADII[i]}, 0, 0, 0);
    }
}

static void sphere_roots_are_exact_at_any_scale(void **state) {
    (void)state;
    size_t cuts = 0;
    size_t tangents = 0;
    for (uint64_t seed = 0; seed < 45 * seed_count(); seed++) {
        trial test = start_hard_trial(seed, FORM_SPHERES, (soup_place)(seed % PLACE_COUNT), 1,
                                      (size_t)4 * RUN_LENGTH);
        const snell_sphere *sphere = test.shapes.spheres;
        for (size_t i = 0; i < test.count && sphere->radius > 0; i++) {
            if (is_sound(&test.rays[i])) {
                const rational_chord chord = cut_sphere(sphere, &test.rays[i]);
                check_roots(test.rays[i], *sphere, chord.hit + chord.crosses, chord.rounded_t[0],
                            chord.rounded_t[1]);
                cuts += chord.crosses;
                tangents += chord.touches;
            }
        }
        end_trial(&test);
    }
    assert_true(cuts > 2000 && tangents > 20);
}

static void check_interval(snell_ray ray, snell_box box, bool hit, float enter, float leave) {
    float interval[2] = {UNTOUCHED, UNTOUCHED};
    assert_int_equal(snell_intersect_box(&ray, &box, interval), hit);
    assert_same_bits(interval[0], hit ? enter : UNTOUCHED);
    assert_same_bits(interval[1], hit ? leave : UNTOUCHED);
}

static void box_values(void **state) {
    (void)state;
    const snell_box ahead = {{2, -2, -2}, {5, 2, 2}};
    check_interval(make_ray(ZERO, (vec3){1, 1, 1}), (snell_box){{1, 1, 0}, {3, 4, 2}}, true, 1, 2);
    check_interval(make_ray(ZERO, ALONG_X), ahead, true, 2, 5);
    check_interval(make_ray((vec3){0, 2, 0}, ALONG_X), ahead, true, 2, 5);
    check_interval(make_ray((vec3){0, -2, 2}, (vec3){1, -0.0, -0.0}), ahead, true, 2, 5);
    check_interval(make_ray((vec3){0, nextafterf(2, 3), 0}, ALONG_X), ahead, false, 0, 0);
    check_interval(make_ray((vec3){5, 0, 0}, (vec3){-1, 0, 0}), ahead, true, 0, 3);
    check_interval((snell_ray){{0, 0, 0}, 3, {1, 0, 0}, 4}, ahead, true, 2, 5);
    check_interval((snell_ray){{0, 0, 0}, 0, {1, 0, 0}, 2}, ahead, true, 2, 5);
    check_interval((snell_ray){{0, 0, 0}, 0, {1, 0, 0}, 1.9F}, ahead, false, 0, 0);
    check_interval(make_ray((vec3){6, 0, 0}, ALONG_X), ahead, false, 0, 0);
    check_interval(make_ray(ZERO, ALONG_X), (snell_box){{2, -1, -1}, {2, 1, 1}}, true, 2, 2);
    static const snell_box REFUSED[] = {{{2, 0, -1}, {2, 0, 1}},
                                        {{5, -2, -2}, {2, 2, 2}},
                                        {{2, NAN, -2}, {5, 2, 2}},
                                        {{2, -2, -2}, {INFINITY, 2, 2}},
                                        {{2, -2, -2}, {2e18F, 2, 2}}};
    for (size_t i = 0; i < COUNT(REFUSED); i++) {
        check_interval(make_ray(ZERO, ALONG_X), REFUSED[i], false, 0, 0);
    }
}

/* At corners and edges, and within faces. */
static void box_agrees_with_its_triangles(void **state) {
    (void)state;
    soup cube = {0};
    add_cube(&cube, (vec3){-1, 0, 1}, 3);
    const snell_box box = {{-1, 0, 1}, {2, 3, 4}};
    oracle *judge = oracle_create(&cube);
    rng random = {1};
    for (int i = 0; i < 20000; i++) {
        vec3 origin = random_lattice_point(&random, 5);
        snell_ray ray = make_ray(origin, random_lattice_point(&random, 3));
        ray.tmin = -INFINITY;
        float interval[2] = {INFINITY, INFINITY};
        snell_intersect_box(&ray, &box, interval);
        assert_same_bits(interval[0], oracle_trace(judge, &ray).hit.t);
        vec3_to_floats(vec3_scale(vec3_from_floats(ray.direction), -1), ray.direction);
        assert_near(fabsf(interval[1]), fabsf(oracle_trace(judge, &ray).hit.t), 0);
    }
    oracle_destroy(judge);
    free_soup(&cube);
}

static void bad_rays_miss_every_shape(void **state) {
    (void)state;
    const float corners[3][3] = {{2, -9, -9}, {2, 9, -9}, {2, 0, 9}};
    rng random = {1};
    for (int i = 0; i < 200; i++) {
        snell_ray ray = make_ray(ZERO, ALONG_X);
        spoil_ray(&random, &ray);
        snell_hit hit;
        assert_false(snell_intersect_triangle(&ray, corners[0], corners[1], corners[2], &hit.t,
                                              &hit.u, &hit.v));
        check_roots(ray, (snell_sphere){{0, 0, 0}, 1}, 0, 0, 0);
        check_interval(ray, (snell_box){{-1, -1, -1}, {1, 1, 1}}, false, 0, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(triangle_values),
        cmocka_unit_test(triangle_misses_when_the_oracle_does),
        cmocka_unit_test(sphere_values),
        cmocka_unit_test(sphere_roots_are_exact_at_any_scale),
        cmocka_unit_test(box_values),
        cmocka_unit_test(box_agrees_with_its_triangles),
        cmocka_unit_test(bad_rays_miss_every_shape),
    };
    return run_test_array(tests);
}
