/* Each structure's shape, its counters, and its memory on the cases that defeat it. */
#include "solids.h"

#include <stdlib.h>

/* Unit spheres along x, three apart. */
static soup row_of_spheres(int count) {
    soup row = {0};
    for (int i = 0; i < count; i++) {
        add_sphere(&row, (vec3){3 * ((i * 7) % count), 0, 0}, 1);
    }
    return row;
}

static snell_cost cost_of(const snell_scene *scene, snell_ray ray) {
    snell_cost cost = {9, 9, 9};
    assert_done(snell_trace(scene, &ray, &(snell_hit){0}, 1, &(snell_query){.costs = &cost}));
    return cost;
}

static void check_cost(snell_build_options options, snell_ray ray, size_t nodes,
                       snell_cost expected) {
    snell_scene *scene = scene_of(row_of_spheres(16), &options);
    const snell_cost cost = cost_of(scene, ray);
    assert_int_equal(snell_describe(scene).nodes, nodes);
    assert_int_equal(cost.boxes_tested, expected.boxes_tested);
    assert_int_equal(cost.boxes_entered, expected.boxes_entered);
    assert_int_equal(cost.primitives_tested, expected.primitives_tested);
    snell_scene_destroy(scene);
}

static void counts_that_can_be_worked_out(void **state) {
    (void)state;
    const snell_ray across = make_ray((vec3){15, 0, 9}, (vec3){0, 0, -1});
    const snell_ray along = make_ray((vec3){-9, 0.9, 0.9}, (vec3){1, 0, 0}); /* through every box */
    check_cost((snell_build_options){.structure = SNELL_BRUTE_FORCE}, across, 0,
               (snell_cost){0, 0, 16});
    for (snell_structure rule = SNELL_SAH; rule <= SNELL_MEDIAN; rule++) {
        check_cost((snell_build_options){rule, .branches = 2, .leaf_size = 1}, across, 31,
                   (snell_cost){9, 5, 1});
        check_cost((snell_build_options){rule, .branches = 2, .leaf_size = 1}, along, 31,
                   (snell_cost){31, 31, 16});
        check_cost((snell_build_options){rule, .branches = 2, .leaf_size = 4}, across, 7,
                   (snell_cost){5, 3, 4});
        check_cost((snell_build_options){rule, .branches = 2, .max_depth = 1}, across, 3,
                   (snell_cost){3, 2, 8});
    }
    check_cost((snell_build_options){.structure = SNELL_MEDIAN}, across, 1, (snell_cost){2, 1, 8});
    check_cost((snell_build_options){SNELL_KD_TREE, .leaf_size = 8}, across, 3,
               (snell_cost){3, 2, 8});
    check_cost((snell_build_options){SNELL_GRID, .grid_cells = {2, 1, 1}}, across, 2,
               (snell_cost){2, 1, 8});
    check_cost((snell_build_options){SNELL_GRID, .grid_cells = {2, 1, 3}}, along, 6,
               (snell_cost){3, 2, 16});
    check_cost((snell_build_options){0}, (snell_ray){0}, 1, (snell_cost){0, 0, 0});
}

static void vertical_rays_on_a_flat_grid_test_few(void **state) {
    (void)state;
    enum { SIDE = 100 };
    soup flat = {0};
    for (int i = 0; i < SIDE * SIDE; i++) {
        const int row = i / SIDE;
        add_parallelogram(&flat, (vec3){i % SIDE, row, 0}, (vec3){1, 0, 0}, (vec3){0, 1, 0});
    }
    for (snell_structure structure = SNELL_SAH; structure <= SNELL_GRID; structure++) {
        snell_scene *scene = must_build(&flat, &(snell_build_options){.structure = structure});
        for (int i = 0; i <= 2 * SIDE; i++) {
            const snell_cost cost =
                cost_of(scene, make_ray((vec3){0.5 * i, 50, 1}, (vec3){0, 0, -1}));
            assert_in_range(cost.primitives_tested, 1, 80);
        }
        snell_scene_destroy(scene);
    }
    free_soup(&flat);
}

enum { DIAGONALS, STADIUM, IDENTICAL, GROWING, FAN, NESTED_BALLS, DEFEATS };

static soup make_defeat(rng *random, int kind, size_t count) {
    soup shapes =
        kind == STADIUM ? make_hard_soup(random, FORM_GLOBE, PLACE_AS_MADE, count) : (soup){0};
    for (size_t i = 0; i < count && kind != STADIUM; i++) {
        const vec3 at = random_in_cube(random, 1);
        const double size = kind == GROWING ? pow(1e30, (double)i / (double)count) * 1e-15 : 1;
        if (kind == DIAGONALS) {
            add_triangle(&shapes, at, vec3_add(at, (vec3){9, 9, 9}),
                         vec3_add(at, (vec3){9, 9.001, 9}));
        } else if (kind == FAN) {
            add_triangle(&shapes, (vec3){0, 0, 0}, at, vec3_add(at, (vec3){0.01, 0, 0}));
        } else if (kind == NESTED_BALLS) {
            add_sphere(&shapes, vec3_scale(at, 0.1), 1);
        } else {
            add_triangle(&shapes, (vec3){size, 0, 0}, (vec3){0, size, 0}, (vec3){0, 0, size});
        }
    }
    if (kind == STADIUM) {
        add_cube(&shapes, (vec3){-1e5, -1e5, -1e5}, 2e5);
    }
    return shapes;
}

static void memory_stays_bounded(void **state) {
    (void)state;
    enum { COUNT = 30000, BYTES_EACH = 600, SPARE = 4000000 };
    for (int kind = 0; kind < DEFEATS; kind++) {
        rng random = {1};
        trial test = start_trial("a defeat", make_defeat(&random, kind, COUNT), 24);
        make_hard_rays(&random, &test.shapes, test.rays, test.count);
        expect_brute_force(&test);
        for (snell_structure structure = SNELL_SAH; structure <= SNELL_GRID; structure++) {
            const snell_build_options options = {structure,
                                                 .memory_limit = (size_t)COUNT * BYTES_EACH + SPARE,
                                                 .branches = structure ? 0 : 2};
            snell_scene *scene = must_build(&test.shapes, &options);
            check_queries(&test, scene, NULL);
            snell_scene_destroy(scene);
        }
        end_trial(&test);
    }
}

static void study_options_have_limits(void **state) {
    (void)state;
    rng random = {1};
    soup shapes = make_defeat(&random, DIAGONALS, 1000);
    snell_scene *scene = NULL;
    assert_fails(build_soup(&shapes,
                            &(snell_build_options){SNELL_GRID, .grid_cells = {600, 600, 600}},
                            &scene),
                 SNELL_OVER_LIMIT, "fewer cells");
    assert_fails(
        build_soup(&shapes,
                   &(snell_build_options){SNELL_GRID, .grid_cells = {UINT32_MAX, UINT32_MAX, 2}},
                   &scene),
        SNELL_OVER_LIMIT, "at most");
    assert_fails(
        build_soup(&shapes,
                   &(snell_build_options){SNELL_KD_TREE, .max_depth = SNELL_MAX_TREE_DEPTH + 1},
                   &scene),
        SNELL_OVER_LIMIT, "depth");
    assert_null(scene);
    free_soup(&shapes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_that_can_be_worked_out),
        cmocka_unit_test(vertical_rays_on_a_flat_grid_test_few),
        cmocka_unit_test(memory_stays_bounded),
        cmocka_unit_test(study_options_have_limits),
    };
    return run_test_array(tests);
}
