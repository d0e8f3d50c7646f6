/* Crossings: each once, in order, and even in number on a closed surface. */
#include "solids.h"

#include <stdlib.h>

static void check_crossings(const snell_scene *scene, snell_ray ray, size_t count,
                            const float *expected) {
    snell_crossing_list *list = NULL;
    uint32_t counted = 0;
    assert_done(snell_count_crossings(scene, &ray, &counted, 1, NULL));
    assert_done(snell_list_crossings(scene, &ray, &list, 1, NULL));
    assert_int_equal(counted, count);
    assert_int_equal(list->starts[1], count);
    for (size_t i = 0; i < count; i++) {
        assert_same_bits(list->crossings[i].t, expected[i]);
    }
    snell_crossing_list_destroy(list);
}

static void corners_and_diagonals_count_once(void **state) {
    (void)state;
    soup octahedron = {0};
    for (int i = 0; i < 8; i++) {
        add_triangle(&octahedron, (vec3){i & 1 ? .7 : -.7, 0, 0}, (vec3){0, i & 2 ? .9 : -.9, 0},
                     (vec3){0, 0, i & 4 ? 1.3 : -1.3});
    }
    soup sheets = {0};
    add_parallelogram(&sheets, (vec3){0, 0, 100000}, (vec3){1, 0, 0}, (vec3){0, 1, 0});
    add_parallelogram(&sheets, (vec3){0, 0, 100000.5}, (vec3){1, 0, 0}, (vec3){0, 1, 0});
    snell_scene *scenes[] = {scene_of(octahedron, NULL), scene_of(make_cube(), NULL),
                             scene_of(sheets, NULL)};
    check_crossings(scenes[0], make_ray((vec3){0, 0, -3}, (vec3){0, 0, 1}), 2,
                    (float[]){1.70000005F, 4.30000019F});
    check_crossings(scenes[1], make_ray((vec3){1, 1, 5}, (vec3){0, 0, -1}), 2, (float[]){3, 5});
    check_crossings(scenes[1], (snell_ray){{1, 1, 5}, 3, {0, 0, -1}, 4.9F}, 1, (float[]){3});
    check_crossings(scenes[1], (snell_ray){{1, 1, NAN}, 0, {0, 0, -1}, 9}, 0, NULL);
    check_crossings(scenes[2], make_ray((vec3){.25, .5, 0}, (vec3){0, 0, 1}), 2,
                    (float[]){100000, 100000.5F});
    for (size_t i = 0; i < COUNT(scenes); i++) {
        snell_scene_destroy(scenes[i]);
    }
}

static void tangents_hit_but_do_not_cross(void **state) {
    (void)state;
    soup shapes = {0};
    add_sphere(&shapes, (vec3){0, 0, 0}, 1);
    add_box(&shapes, (vec3){10, 0, 0}, (vec3){12, 2, 2});
    snell_scene *scene = scene_of(shapes, NULL);
    const vec3 down = {0, 0, -1};
    check_crossings(scene, make_ray((vec3){0, 0, 5}, down), 2, (float[]){4, 6});
    check_crossings(scene, make_ray((vec3){1, 0, 5}, down), 0, NULL);
    assert_same_bits(trace_one(scene, ray_between((vec3){1, 0, 5}, down), NULL).t, 5);
    /* As for a cube of triangles, the shift takes the ray into one face and out of the other. */
    check_crossings(scene, make_ray((vec3){10, 1, 5}, down), 2, (float[]){3, 5});
    check_crossings(scene, make_ray((vec3){12, 1, 5}, down), 0, NULL);
    snell_scene_destroy(scene);
}

static void check_turns(const snell_crossing *crossings, size_t count) {
    int depth = 0;
    for (size_t i = 0; i < count; i++) {
        const snell_crossing *crossing = &crossings[i];
        depth += crossing->side == SNELL_FRONT ? 1 : -1;
        if (i + 1 < count && crossing[1].t == crossing->t) {
            assert_true(crossing->primitive < crossing[1].primitive);
        } else {
            assert_true(i + 1 == count || crossing->t < crossing[1].t);
            assert_in_range(depth, 0, 1);
        }
    }
    assert_int_equal(depth, 0);
}

/* Every such line meets edges and corners. */
static void lattice_lines_enter_and_leave_in_turn(void **state) {
    (void)state;
    enum { RAYS = 2048 };
    static snell_ray rays[RAYS];
    static uint32_t counts[RAYS];
    rng random = {1};
    snell_build_options builds[MAX_BUILDS];
    size_t total = 0;
    for (size_t build = list_builds(false, builds); build-- > 0;) {
        snell_scene *scene =
            scene_of(make_voxel_skin(&random, &(voxels){0}, false), &builds[build]);
        vec3 direction = {0, 0, 1};
        for (size_t i = 0; i < RAYS; i++) {
            direction =
                i < RAYS / 2 || i % RUN_LENGTH == 0 ? random_lattice_point(&random, 2) : direction;
            rays[i] =
                make_ray(vec3_add(random_lattice_point(&random, 3), (vec3){2, 2, 2}), direction);
            rays[i].origin[2] -= i < RAYS / 2 ? 0 : 20 * rays[i].direction[2];
            rays[i].tmin = i < RAYS / 2 || rays[i].direction[2] == 0 ? -INFINITY : 0;
        }
        snell_crossing_list *list = NULL;
        assert_done(snell_count_crossings(scene, rays, counts, RAYS, NULL));
        assert_done(snell_list_crossings(scene, rays, &list, RAYS, NULL));
        for (size_t i = 0; i < RAYS; i++) {
            assert_int_equal(counts[i], list->starts[i + 1] - list->starts[i]);
            check_turns(list->crossings + list->starts[i], counts[i]);
        }
        total += list->starts[RAYS];
        snell_crossing_list_destroy(list);
        snell_scene_destroy(scene);
    }
    assert_true(total > (size_t)8 * RAYS);
}

static void their_number_has_no_cap(void **state) {
    (void)state;
    enum { SHEETS = 20000, RAYS = 20 };
    soup sheets = {0};
    for (int i = 0; i < SHEETS; i++) {
        add_parallelogram(&sheets, (vec3){0, 0, i}, (vec3){1, 0, 0}, (vec3){0, 1, 0});
    }
    snell_ray rays[RAYS];
    for (int i = 0; i < RAYS; i++) {
        rays[i] = make_ray((vec3){i % 2 ? .5 : .25, .5, -1}, (vec3){0, 0, 1});
    }
    for (snell_structure structure = SNELL_SAH; structure <= SNELL_GRID; structure++) {
        snell_scene *scene = must_build(&sheets, &(snell_build_options){.structure = structure});
        snell_crossing_list *list = NULL;
        assert_done(snell_list_crossings(scene, rays, &list, RAYS, NULL));
        assert_int_equal(list->starts[RAYS], SHEETS * RAYS);
        for (size_t i = 0; i < (size_t)SHEETS * RAYS; i++) {
            assert_true(list->crossings[i].t == (double)(i % SHEETS + 1));
        }
        snell_crossing_list_destroy(list);
        snell_scene_destroy(scene);
    }
    free_soup(&sheets);
}

static void rays_from_inside_cross_an_odd_number_of_times(void **state) {
    (void)state;
    for (soup_place place = PLACE_AS_MADE; place <= PLACE_RESCALED; place++) {
        trial test = start_large_trial(1, place, 20000, 30000);
        uint32_t *counts = must_allocate(test.count, sizeof *counts);
        snell_scene *scene = must_build(&test.shapes, &(snell_build_options){.quality = 2 * place});
        assert_done(snell_count_crossings(scene, test.rays, counts, test.count,
                                          &(snell_query){.threads = 3}));
        for (size_t i = 0; i < test.count; i++) {
            assert_int_equal(counts[i] % 2, 1);
        }
        snell_scene_destroy(scene);
        free(counts);
        end_trial(&test);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(corners_and_diagonals_count_once),
        cmocka_unit_test(tangents_hit_but_do_not_cross),
        cmocka_unit_test(lattice_lines_enter_and_leave_in_turn),
        cmocka_unit_test(their_number_has_no_cap),
        cmocka_unit_test(rays_from_inside_cross_an_odd_number_of_times),
    };
    return run_test_array(tests);
}
