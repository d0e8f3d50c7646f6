/* Cones and cylinders, against their signed distance in long doubles. */
#include "survey.h"

static snell_scene *cone_scene(const snell_cone *cones, size_t count, uint32_t flags) {
    snell_builder *builder = new_builder();
    assert_done(snell_add_cones(builder, &(snell_cone_set){cones, count, .flags = flags}, NULL));
    snell_scene *scene = build_scene(builder, NULL);
    snell_builder_destroy(builder);
    return scene;
}

static double distance_along(const snell_scene *scene, vec3 origin, vec3 direction) {
    return trace_one(scene, ray_between(origin, direction), NULL).t;
}

static void known_hits(void **state) {
    (void)state;
    const snell_cone shapes[2] = {{{0, 0, 0}, 1, {0, 0, 4}, 1}, {{10, 0, 0}, 2, {10, 0, 2}, 0}};
    snell_scene *open = cone_scene(shapes, 2, 0);
    snell_scene *capped = cone_scene(shapes, 2, SNELL_CONE_CAPS);
    const vec3 east = {1, 0, 0};
    const vec3 down = {0, 0, -1};
    assert_same_bits(distance_along(open, (vec3){-5, 0, 3}, east), 4);
    assert_same_bits(distance_along(open, (vec3){0, 0, 3}, east), 1);
    assert_same_bits(distance_along(open, (vec3){-5, 1, 3}, east), 5);
    assert_same_bits(distance_along(open, (vec3){-5, 0, 4.001}, east), INFINITY);
    assert_same_bits(distance_along(open, (vec3){0.5, 0, 9}, down), INFINITY);
    assert_same_bits(distance_along(capped, (vec3){0.5, 0, 9}, down), 5);
    assert_near(distance_along(open, (vec3){0, 0, 5}, (vec3){1, 0, -2}), 1, 1e-15);
    assert_near(distance_along(open, (vec3){5, 0, 1}, east), 4, 1e-15);
    assert_near(distance_along(open, (vec3){10, 0, 9}, down), 7, 1e-15);
    assert_near(distance_along(open, (vec3){11, 0, -3}, (vec3){0, 0, 1}), 4, 1e-15);
    assert_near(distance_along(open, (vec3){13, 0, 3}, (vec3){-1, 0, -1}), 2,
                1e-15);                                                      /* along its slant */
    assert_same_bits(distance_along(open, (vec3){5, 0, 3}, east), INFINITY); /* its other half */
    uint32_t count = 9;
    const snell_ray tangent = make_ray((vec3){-5, 1, 3}, east);
    assert_done(snell_count_crossings(open, &tangent, &count, 1, NULL));
    assert_int_equal(count, 0);
    assert_fails(snell_contains(open, (double[3]){0}, &(bool){0}, 1, NULL), SNELL_UNSUPPORTED,
                 "SNELL_CONE_CAPS");
    snell_nearest found;
    assert_done(snell_find_nearest(open, (double[3]){0, 0, 4}, &found, 1, NULL));
    assert_near(found.distance, 1, 1e-15);
    snell_scene_destroy(open);
    snell_scene_destroy(capped);
}

static void bad_cones_are_dropped(void **state) {
    (void)state;
    const snell_cone shapes[] = {{{0, 0, 0}, 0, {0, 0, 1}, 0},
                                 {{0, 0, 0}, -1, {0, 0, 1}, 2},
                                 {{1, 2, 3}, 1, {1, 2, 3}, 2},
                                 {{0, 0, 0}, NAN, {0, 0, 1}, 1},
                                 {{0, 0, 0}, 0, {3, 0, 0}, 1}};
    snell_scene *scene = cone_scene(shapes, COUNT(shapes), 0);
    const snell_scene_info info = snell_describe(scene);
    assert_int_equal(info.dropped, 4);
    assert_memory_equal(info.upper, ((double[]){3, 1, 1}), sizeof info.upper);
    snell_scene_destroy(scene);
}

/* A capped cone's profile is a quadrilateral, of which the axis is no part of the surface. */
static double true_distance(const snell_cone *cone, vec3 point) {
    const vec3 axis = vec3_sub(vec3_from_floats(cone->apex), vec3_from_floats(cone->base));
    const vec3 offset = vec3_sub(point, vec3_from_floats(cone->base));
    const long double length = vec3_length(axis);
    const long double x = vec3_dot(offset, axis) / length;
    const long double y = vec3_length(vec3_cross(offset, axis)) / length;
    const long double profile[4][2] = {
        {0, 0}, {0, cone->base_radius}, {length, cone->apex_radius}, {length, 0}};
    long double least = INFINITY;
    for (int i = 0; i < 3; i++) {
        const long double dx = profile[i + 1][0] - profile[i][0];
        const long double dy = profile[i + 1][1] - profile[i][1];
        const long double share = fminl(
            fmaxl(((x - profile[i][0]) * dx + (y - profile[i][1]) * dy) / (dx * dx + dy * dy), 0),
            1);
        least =
            fminl(least, hypotl(x - profile[i][0] - share * dx, y - profile[i][1] - share * dy));
    }
    const bool inside =
        x > 0 && x < length &&
        y < cone->base_radius + (cone->apex_radius - (long double)cone->base_radius) * x / length;
    return (double)(inside ? -least : least);
}

static void check_line(const snell_scene *scene, const snell_cone *cone, vec3 through,
                       vec3 direction, double from) {
    const snell_ray64 ray = ray_between(vec3_along(through, direction, -from), direction);
    const double tolerance = 1e-12 * from;
    snell_crossing_list *list = NULL;
    assert_done(snell_list_crossings64(scene, &ray, &list, 1, NULL));
    const size_t count = list->starts[1];
    assert_true(count == 2 || (count == 0 && true_distance(cone, through) > -tolerance));
    for (size_t i = 0; i < count; i++) {
        const snell_hit64 hit = {list->crossings[i].t, .instance = SNELL_NONE};
        snell_surface surface;
        assert_done(snell_find_surfaces64(scene, &ray, &hit, &surface, 1, NULL));
        const vec3 position = vec3_from_doubles(surface.position);
        assert_near(
            true_distance(cone, vec3_along(vec3_from_doubles(ray.origin), direction, hit.t)), 0,
            tolerance);
        assert_near(true_distance(cone, position), 0, 1e-13);
        assert_near(
            true_distance(cone, vec3_along(position, vec3_from_floats(surface.normal), 1e-3)), 1e-3,
            1e-9);
        assert_int_equal(list->crossings[i].side, i ? SNELL_BACK : SNELL_FRONT);
        assert_int_equal(vec3_dot(vec3_from_floats(surface.normal), direction) > 0, i);
    }
    snell_crossing_list_destroy(list);
}

static void random_cones(void **state) {
    (void)state;
    rng random = {1};
    size_t inside = 0;
    for (uint64_t round = 0; round < 300 * seed_count(); round++) {
        snell_cone cone;
        const vec3 base = random_in_cube(&random, 1);
        const vec3 axis = vec3_scale(random_direction(&random), round % 7 ? 1 : 1e-3);
        vec3_to_floats(base, cone.base);
        vec3_to_floats(vec3_add(base, axis), cone.apex);
        cone.base_radius = (float)random_power_of_two(&random, round % 5 ? -2 : -14, 0);
        cone.apex_radius = cone.base_radius * (float)(round % 4) * 0.5F;
        snell_scene *scene = cone_scene(&cone, 1, SNELL_CONE_CAPS);
        for (int i = 0; i < 40; i++) {
            vec3 point = vec3_along(base, axis, random_between(&random, -0.2, 1.2));
            point = vec3_add(point, random_in_cube(&random, cone.base_radius));
            double distance = 0;
            assert_done(snell_signed_distance(scene, (double[3]){point.x, point.y, point.z},
                                              &distance, 1, NULL));
            assert_near(distance, true_distance(&cone, point), 1e-13);
            inside += distance < 0;
            const vec3 direction = i % 4 ? random_direction(&random) : vec3_normalize(axis);
            check_line(scene, &cone, point, direction, i % 3 ? 8 : 1e4);
        }
        snell_scene_destroy(scene);
    }
    assert_true(inside > 2000);
}

/* Such a cone is a ring in the plane z = 0, to the last bit of any ray. */
static void flat_cones_are_washers(void **state) {
    (void)state;
    rng random = {5};
    const float heights[] = {1e-12F, 1e-16F, 1e-20F, 1e-28F, 1e-40F};
    for (size_t i = 0; i < 2 * COUNT(heights); i++) {
        const snell_cone washer = {{0, 0, 0}, i % 2 ? 1 : 2, {0, 0, heights[i / 2]}, i % 2 ? 2 : 1};
        snell_scene *scene = cone_scene(&washer, 1, 0);
        for (int turn = 0; turn < 400; turn++) {
            vec3 target = random_in_cube(&random, 2);
            target.z = 0;
            const vec3 direction = random_direction(&random);
            const double t = distance_along(scene, vec3_along(target, direction, -3), direction);
            const double radius = vec3_length(target);
            if (radius > 1 && radius < 2) {
                assert_near(t, 3, 1e-8);
            } else {
                assert_same_bits(t, INFINITY);
            }
        }
        snell_scene_destroy(scene);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_hits),
        cmocka_unit_test(bad_cones_are_dropped),
        cmocka_unit_test(random_cones),
        cmocka_unit_test(flat_cones_are_washers),
    };
    return run_test_array(tests);
}
