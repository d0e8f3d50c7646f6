/* From a hit to its surface, and from there to the next ray. */
#include "paths.h"

#include <float.h>
#include <stdlib.h>

static const vec3 UP = {0, 0, 1};

static snell_surface surface_hit_by(const snell_scene *scene, snell_ray ray) {
    snell_hit hit;
    snell_surface surface;
    assert_done(snell_trace(scene, &ray, &hit, 1, NULL));
    assert_done(snell_find_surfaces(scene, &ray, &hit, &surface, 1, NULL));
    return surface;
}

/* Frees the soup. */
static snell_surface surface_in(soup *shapes, snell_ray ray) {
    snell_scene *scene = must_build(shapes, NULL);
    snell_surface surface = surface_hit_by(scene, ray);
    snell_scene_destroy(scene);
    free_soup(shapes);
    return surface;
}

static double distance(vec3 a, vec3 b) {
    return vec3_length(vec3_sub(a, b));
}

static void check_surface(snell_surface surface, vec3 position, vec3 normal) {
    assert_near(distance(vec3_from_doubles(surface.position), position), 0, 1e-7);
    assert_near(distance(vec3_from_floats(surface.normal), normal), 0, 1e-7);
}

static void known_surfaces(void **state) {
    (void)state;
    soup shapes = {0};
    add_triangle(&shapes, (vec3){-2, 0, 0}, (vec3){0, 0, 1}, (vec3){0, 1, 0});
    check_surface(surface_in(&shapes, make_ray((vec3){-.5, .25, 3}, (vec3){0, 0, -1})),
                  (vec3){-.5, .25, .5}, (vec3){-1 / 3.0, 2 / 3.0, 2 / 3.0});
    add_sphere(&shapes, (vec3){0, 0, 1000}, .01);
    check_surface(surface_in(&shapes, make_ray((vec3){.006, 0, 0}, UP)), (vec3){.006, 0, 999.992},
                  (vec3){.6, 0, -.8});
    add_sphere(&shapes, (vec3){0, 0, 0}, 2);
    check_surface(surface_in(&shapes, make_ray((vec3){0, 0, 1}, UP)), (vec3){0, 0, 2}, UP);
    add_box(&shapes, (vec3){-1, -1, 2}, (vec3){1, 1, 3});
    check_surface(surface_in(&shapes, make_ray((vec3){.5, 0, 0}, UP)), (vec3){.5, 0, 2},
                  (vec3){0, 0, -1});
    add_box(&shapes, (vec3){-1, -1, 2}, (vec3){1, 1, 3});
    check_surface(surface_in(&shapes, make_ray((vec3){.5, 0, 2.5}, UP)), (vec3){.5, 0, 3}, UP);

    snell_surface nothing = surface_in(&shapes, make_ray(UP, UP));
    assert_memory_equal(&nothing, &(snell_surface){0}, sizeof nothing);
}

static void a_miss_has_no_point(void **state) {
    (void)state;
    snell_scene *scene = must_build(&(soup){0}, NULL);
    const snell_ray ray = make_ray(UP, UP);
    const snell_ray64 wide = {.direction = {0, 0, 1}};
    const snell_hit64 wide_miss = {INFINITY, 0, 0, SNELL_NONE, SNELL_NONE, SNELL_NONE};
    double points[2][3];
    float normal[3];
    double wide_normal[3];
    assert_done(snell_find_hit_points(scene, &ray, &MISS, points[0], normal, 1, NULL));
    assert_done(snell_find_hit_points64(scene, &wide, &wide_miss, points[1], wide_normal, 1, NULL));
    for (int axis = 0; axis < 3; axis++) {
        assert_true(isnan(points[0][axis]) && isnan(points[1][axis]));
        assert_true(normal[axis] == 0 && wide_normal[axis] == 0);
    }
    assert_fails(snell_find_hit_points(scene, &ray, &MISS, NULL, normal, 1, NULL),
                 SNELL_BAD_ARGUMENT, "points");
    assert_fails(snell_find_hit_points(scene, &ray, &(snell_hit){0}, points[0], NULL, 1, NULL),
                 SNELL_BAD_ARGUMENT, "hit 0");
    snell_scene_destroy(scene);
}

static void sensor_on_a_diagonal(void **state) {
    (void)state;
    soup shapes = {0};
    add_cube(&shapes, (vec3){0, 0, 0}, 2);
    snell_scene *scene = must_build(&shapes, NULL);
    snell_surface top = surface_hit_by(scene, make_ray((vec3){1, 1, 5}, (vec3){0, 0, -1}));
    assert_near(distance(vec3_from_doubles(top.position), (vec3){1, 1, 2}), 0, 2 * 0x1p-15);
    assert_same_bits(top.position[2], 2);
    const snell_ray rays[2] = {snell_spawn_ray(&top, (float[]){0, 0, 1}),
                               snell_spawn_ray(&top, (float[]){0, 0, -1})};
    assert_same_bits(rays[0].tmin, 0);
    assert_same_bits(rays[0].tmax, INFINITY);
    snell_hit hits[2];
    assert_done(snell_trace(scene, rays, hits, 2, NULL));
    assert_same_bits(hits[0].t, INFINITY);
    assert_near(hits[1].t, 2, 1e-5);
    snell_scene_destroy(scene);
    free_soup(&shapes);
}

typedef struct landing {
    const trial *test;
    size_t ray;
    oracle *judge;
    part run;
    size_t index; /* in the soup's list of that kind */
    snell_surface surface;
    vec3 point;
} landing;

static void require(bool holds, const landing *at, const char *what) {
    if (!holds) {
        const snell_surface *surface = &at->surface;
        print_error("position {%a, %a, %a}, normal {%a, %a, %a}, clearance %a\n",
                    surface->position[0], surface->position[1], surface->position[2],
                    surface->normal[0], surface->normal[1], surface->normal[2], surface->clearance);
        fail_on_ray(at->test, at->ray, &at->test->expected[at->ray], what);
    }
}

/* Returns its cosine with the normal. Closer to the surface than this, the normal's own rounding
 * could decide the side. */
static double spawn_at_random(rng *random, const snell_surface *surface, snell_ray *ray) {
    vec3 normal = vec3_from_floats(surface->normal);
    vec3 tangent = vec3_normalize(vec3_cross(normal, random_direction(random)));
    double lift = random_power_of_two(random, -18, 3);
    vec3 heading = vec3_along(tangent, normal, random_one_in(random, 2) ? lift : -lift);
    heading = vec3_normalize(heading);
    float direction[3];
    vec3_to_floats(heading, direction);
    *ray = snell_spawn_ray(surface, direction);
    assert_memory_equal(ray->direction, direction, sizeof direction);
    return vec3_dot(heading, normal);
}

static void check_on_triangle(const landing *at, const snell_ray *next, double cosine) {
    const triangle *shape = &at->test->shapes.triangles[at->index];
    require(distance(vec3_from_floats(at->surface.normal), oracle_normal(at->judge, at->index)) <
                2e-7,
            at, "the normal");
    require(oracle_side(at->judge, at->index, next->origin) == (cosine > 0 ? 1 : -1), at,
            "the new ray's side");
    snell_hit hit;
    require(!snell_intersect_triangle(next, shape->corners[0], shape->corners[1], shape->corners[2],
                                      &hit.t, &hit.u, &hit.v),
            at, "the new ray hits its own triangle");
}

static void check_on_sphere(const landing *at, const snell_ray *next, double cosine) {
    const snell_sphere *sphere = &at->test->shapes.spheres[at->index];
    double from_center = distance(vec3_from_floats(next->origin), vec3_from_floats(sphere->center));
    float roots[2];
    int count = snell_intersect_sphere(next, sphere, roots);
    if (cosine > 0) {
        require(from_center > sphere->radius, at, "the new ray starts inside");
        require(count == 0 || roots[1] < 0, at, "the new ray hits its own sphere");
    } else if (sphere->radius > 4 * at->surface.clearance) {
        require(from_center < sphere->radius, at, "the new ray starts outside");
        require(!is_sound(next) || (count == 2 && roots[0] < 0 && roots[1] > 0), at,
                "the new ray does not cross its sphere");
    }
}

static void check_on_box(const landing *at, const snell_ray *next, double cosine) {
    float interval[2];
    require(cosine < 0 || !snell_intersect_box(next, &at->test->shapes.boxes[at->index], interval),
            at, "the new ray hits its own box");
}

/* The largest of its coordinates. */
static double size_of_shape(const landing *at) {
    const soup *shapes = &at->test->shapes;
    if (at->run.kind == PART_SPHERES) {
        const snell_sphere *sphere = &shapes->spheres[at->index];
        return vec3_max_norm(vec3_from_floats(sphere->center)) + sphere->radius;
    }
    if (at->run.kind == PART_BOXES) {
        return greater(vec3_max_norm(vec3_from_floats(shapes->boxes[at->index].lower)),
                       vec3_max_norm(vec3_from_floats(shapes->boxes[at->index].upper)));
    }
    double largest = 0;
    for (int i = 0; i < 3; i++) {
        const float *corner = shapes->triangles[at->index].corners[i];
        largest = greater(largest, vec3_max_norm(vec3_from_floats(corner)));
    }
    return largest;
}

static void check_landing(rng *random, const landing *at) {
    require(fabs(vec3_length(vec3_from_floats(at->surface.normal)) - 1) < 2e-7, at,
            "the normal's length");
    const snell_ray *ray = &at->test->rays[at->ray];
    double t = at->test->expected[at->ray].t;
    vec3 direction = vec3_from_floats(ray->direction);
    double slack = (0x1p-22 * fabs(t) + FLT_TRUE_MIN) * vec3_length(direction);
    vec3 reached = vec3_along(vec3_from_floats(ray->origin), direction, t);
    require(distance(at->point, reached) <= slack + 0x1p-20 * size_of_shape(at), at, "the point");
    require(at->surface.clearance <= 0x1p-20 * size_of_shape(at) + 2 * FLT_MIN, at,
            "the clearance is needlessly wide");
    for (int i = 0; i < 4; i++) {
        snell_ray next;
        double cosine = spawn_at_random(random, &at->surface, &next);
        if (at->run.kind == PART_MESH) {
            check_on_triangle(at, &next, cosine);
        } else {
            (at->run.kind == PART_SPHERES ? check_on_sphere : check_on_box)(at, &next, cosine);
        }
    }
}

static void check_trial(rng *random, trial *test) {
    snell_scene *scene = must_build(&test->shapes, NULL);
    snell_surface *surfaces = must_allocate(test->count, sizeof *surfaces);
    assert_done(snell_trace(scene, test->rays, test->expected, test->count, NULL));
    assert_done(
        snell_find_surfaces(scene, test->rays, test->expected, surfaces, test->count, NULL));
    part parts[MAX_PARTS];
    list_parts(&test->shapes, parts);
    oracle *judge = oracle_create(&test->shapes);
    for (size_t i = 0; i < test->count; i++) {
        const snell_hit *hit = &test->expected[i];
        if (hit->primitive != SNELL_NONE) {
            part run = parts[hit->geometry];
            double point[3];
            assert_done(snell_find_hit_points(scene, &test->rays[i], hit, point, NULL, 1, NULL));
            check_landing(random, &(landing){test, i, judge, run, run.first + hit->primitive,
                                             surfaces[i], vec3_from_doubles(point)});
        }
    }
    oracle_destroy(judge);
    free(surfaces);
    snell_scene_destroy(scene);
}

static void new_rays_leave_cleanly_at_any_scale(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < seed_count(); seed++) {
        rng random = {seed};
        for (unsigned kind = 0; kind < FORM_COUNT * PLACE_COUNT; kind++) {
            trial test = start_hard_trial(seed, (soup_form)(kind / PLACE_COUNT),
                                          (soup_place)(kind % PLACE_COUNT), 20, 1024);
            check_trial(&random, &test);
            end_trial(&test);
        }
    }
}

static void surfaces_are_the_same_on_every_build(void **state) {
    (void)state;
    trial test = start_hard_trial(0, FORM_MIXED, PLACE_RESCALED, 2000, 40000);
    snell_surface *first = must_allocate(test.count, sizeof *first);
    snell_surface *again = must_allocate(test.count, sizeof *again);
    snell_build_options builds[MAX_BUILDS];
    size_t count = list_builds(true, builds);
    for (size_t i = 0; i < count; i++) {
        snell_scene *scene = must_build(&test.shapes, &builds[i]);
        if (i == 0) {
            assert_done(snell_trace(scene, test.rays, test.expected, test.count, NULL));
        }
        assert_done(snell_find_surfaces(scene, test.rays, test.expected, i ? again : first,
                                        test.count, &(snell_query){.threads = 1 + i % 3}));
        if (i > 0) {
            assert_memory_equal(again, first, test.count * sizeof *first);
        }
        snell_scene_destroy(scene);
    }
    free(first);
    free(again);
    end_trial(&test);
}

/* Hits go in vectors and blocks, and neighbours share their work. None of that may show. */
static void a_surface_does_not_depend_on_its_neighbours(void **state) {
    (void)state;
    enum { COUNT = 700 };
    trial test = start_hard_trial(1, FORM_MIXED, PLACE_RESCALED, 200, COUNT);
    rng random = {1};
    for (size_t i = 1; i < COUNT; i++) {
        test.rays[i] = test.rays[random_one_in(&random, i < COUNT / 2 ? 2 : 40) ? i : i - 1];
    }
    snell_build_options builds[MAX_BUILDS];
    for (size_t build = 0, count = list_builds(true, builds); build < count; build++) {
        snell_scene *scene = must_build(&test.shapes, &builds[build]);
        snell_hit *hits = test.expected;
        snell_surface together[COUNT];
        assert_done(snell_trace(scene, test.rays, hits, COUNT, NULL));
        assert_done(snell_find_surfaces(scene, test.rays, hits, together, COUNT, NULL));
        for (size_t i = 0; i < COUNT; i++) {
            snell_surface alone = surface_hit_by(scene, test.rays[i]);
            assert_memory_equal(&together[i], &alone, sizeof alone);
            if (hits[i].geometry != SNELL_NONE) {
                hits[i].instance = 0;
                assert_int_equal(snell_find_surfaces(scene, test.rays, hits, together, COUNT, NULL),
                                 SNELL_BAD_ARGUMENT);
                hits[i].instance = SNELL_NONE;
            }
        }
        snell_scene_destroy(scene);
    }
    end_trial(&test);
}

static snell_surface scaled_surface(part_kind kind, double scale) {
    soup shapes = {0};
    vec3 corner = vec3_scale((vec3){.1, .2, .3}, scale);
    if (kind == PART_MESH) {
        add_triangle(&shapes, corner, (vec3){scale, 0, 0}, (vec3){0, scale, scale});
    } else if (kind == PART_SPHERES) {
        add_sphere(&shapes, corner, .7 * scale);
    } else {
        add_box(&shapes, corner, (vec3){scale, scale, scale});
    }
    return surface_in(&shapes,
                      make_ray(vec3_scale((vec3){.3, .3, -3}, scale), (vec3){.01, .02, 1}));
}

static void there_is_no_fixed_epsilon(void **state) {
    (void)state;
    for (part_kind kind = PART_MESH; kind <= PART_BOXES; kind++) {
        snell_surface plain = scaled_surface(kind, 1);
        assert_true(plain.clearance > 0 && plain.clearance < 1e-6);
        for (int exponent = -60; exponent <= 50; exponent += 10) {
            snell_surface scaled = scaled_surface(kind, ldexp(1, exponent));
            assert_same_bits(scaled.clearance, ldexpf(plain.clearance, exponent));
            assert_memory_equal(scaled.normal, plain.normal, sizeof plain.normal);
            for (int axis = 0; axis < 3; axis++) {
                assert_same_bits(scaled.position[axis], ldexp(plain.position[axis], exponent));
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_surfaces),
        cmocka_unit_test(a_miss_has_no_point),
        cmocka_unit_test(sensor_on_a_diagonal),
        cmocka_unit_test(new_rays_leave_cleanly_at_any_scale),
        cmocka_unit_test(surfaces_are_the_same_on_every_build),
        cmocka_unit_test(a_surface_does_not_depend_on_its_neighbours),
        cmocka_unit_test(there_is_no_fixed_epsilon),
    };
    return run_test_array(tests);
}
