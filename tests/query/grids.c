/* Grids give the bits of the point queries. */
#include "placed.h"

#include <stdlib.h>

static size_t count_of(const snell_point_grid *grid) {
    return grid->counts[0] * grid->counts[1] * grid->counts[2];
}

static double *list_points(const snell_point_grid *grid) {
    double *points = must_allocate(count_of(grid), sizeof(double[3]));
    for (size_t i = 0; i < count_of(grid); i++) {
        for (size_t axis = 3, rest = i; axis-- > 0; rest /= grid->counts[axis]) {
            const size_t index = rest % grid->counts[axis];
            const double step =
                (grid->upper[axis] - grid->lower[axis]) / (double)(grid->counts[axis] - 1);
            points[3 * i + axis] = index == 0 ? grid->lower[axis]
                                   : index == grid->counts[axis] - 1
                                       ? grid->upper[axis]
                                       : (double)index * step + grid->lower[axis];
        }
    }
    return points;
}

/* Returns how many points are inside. */
static size_t check_grid(const snell_scene *scene, snell_point_grid grid, snell_query query,
                         bool with_distances) {
    const size_t count = count_of(&grid);
    double *points = list_points(&grid);
    bool *inside = must_allocate(count, 2);
    assert_done(snell_contains_grid(scene, &grid, inside, &query));
    assert_done(snell_contains(scene, points, inside + count, count, &query));
    assert_memory_equal(inside, inside + count, count);
    double *distances = must_allocate(count, sizeof(double[2]));
    float *narrow = must_allocate(count, sizeof *narrow);
    if (with_distances) {
        assert_done(snell_signed_distance_grid(scene, &grid, distances, SNELL_DOUBLE, &query));
        assert_done(snell_signed_distance_grid(scene, &grid, narrow, SNELL_FLOAT, &query));
        query.mask = query.mask ? query.mask : UINT32_MAX; /* which takes no packets */
        assert_done(snell_signed_distance(scene, points, distances + count, count, &query));
        assert_memory_equal(distances, distances + count, count * sizeof *distances);
    }
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        assert_true(!with_distances || narrow[i] == (float)distances[i]);
        total += inside[i];
    }
    free(narrow);
    free(distances);
    free(inside);
    free(points);
    return total;
}

static snell_point_grid fitted(const snell_scene *scene, size_t x, size_t y, size_t z) {
    snell_point_grid grid = {.counts = {x, y, z}};
    assert_done(snell_fit_grid(scene, &grid));
    return grid;
}

/* Every row lies in faces, along edges, or through the diagonals of faces. */
static void voxels_on_their_own_lattice(void **state) {
    (void)state;
    rng random = {1};
    for (snell_inside_rule rule = SNELL_AUTOMATIC; rule <= SNELL_EVEN_ODD; rule++) {
        voxels solid;
        snell_scene *scene = scene_of(make_voxel_skin(&random, &solid, false), NULL);
        const snell_point_grid grid = {{15, 15, 29}, {-1, -1, -1}, .upper = {6, 6, 6}};
        assert_true(check_grid(scene, grid, (snell_query){.inside = rule}, rule == 0) > 500);
        const snell_point_grid middles = {{5, 5, 5}, {.5, .5, .5}, .upper = {4.5, 4.5, 4.5}};
        bool inside[5][5][5];
        assert_done(snell_contains_grid(scene, &middles, **inside, &(snell_query){.inside = rule}));
        assert_memory_equal(inside, solid.full, sizeof inside);
        snell_scene_destroy(scene);
    }
}

static void open_meshes_under_every_rule(void **state) {
    (void)state;
    soup bowl = make_holed_ball(10, 20);
    bowl.triangle_count -= bowl.triangle_count / 6;
    snell_scene *scene = scene_of(bowl, NULL);
    for (snell_inside_rule rule = SNELL_AUTOMATIC; rule <= SNELL_EVEN_ODD; rule++) {
        assert_true(
            check_grid(scene, fitted(scene, 13, 9, 17), (snell_query){.inside = rule}, true));
    }
    /* Its rows are longer than a tile, and its blocks small enough for their corners to decide
     * them. */
    const snell_point_grid fine = {{9, 10, 300}, {0, 0, -1.2}, .upper = {0.06, 0.07, 1.2}};
    assert_in_range(check_grid(scene, fine, (snell_query){.threads = 3}, false), 15000, 21000);
    assert_true(
        check_grid(scene, fitted(scene, 20, 1, 20), (snell_query){.max_distance = 0.1}, true));
    snell_scene_destroy(scene);
}

static void instances_solids_and_masks(void **state) {
    (void)state;
    rng random = {2};
    soup shapes[3] = {make_holed_ball(3, 1000), make_cube(), {0}};
    add_fine_ball(&shapes[2], (vec3){0, 0, 0}, 1, 3, false);
    snell_builder *builder = new_builder();
    for (uint32_t i = 0; i < 6; i++) {
        double matrix[12];
        pick_matrix(&random, 2, matrix);
        add_placed(builder, &shapes[i % 3], matrix);
        assert_done(snell_set_instance_mask(builder, i, 1U << i % 2));
    }
    const snell_sphere ball = {{1, 1, 1}, 1.5F};
    assert_done(snell_add_spheres(builder, &(snell_sphere_set){&ball, .count = 1}, NULL));
    add_triangles(builder, shapes[1].triangles, SNELL_FLOAT, 10);
    add_triangles(builder, shapes[1].triangles + 10, SNELL_FLOAT, 2);
    assert_done(snell_set_geometry_mask(builder, 2, 2));
    snell_scene *scene = build_scene(builder, NULL);
    for (uint32_t i = 0; i < 6; i++) {
        const snell_query query = {.mask = i % 3, .inside = i < 3 ? 0 : SNELL_WINDING_NUMBER};
        assert_true(check_grid(scene, fitted(scene, 17, 18, 19), query, i < 2) > 100);
    }
    snell_scene_destroy(scene);
    snell_builder_destroy(builder);
    for (int i = 0; i < 3; i++) {
        free_soup(&shapes[i]);
    }
}

static void hard_soups_at_every_scale(void **state) {
    (void)state;
    const wide_form forms[] = {
        {1, {0}, 1}, {1e-3, {5e6, -4e5, 100}, 1}, {1e-120, {0}, 1}, {1e15, {0}, 1}};
    for (size_t i = 0; i < 2 * sizeof forms / sizeof *forms; i++) {
        wide_trial test =
            start_wide_trial(i, i % 2 ? FORM_LATTICE : FORM_GLOBE, forms[i / 2], 60, 1);
        snell_scene *scene = build_scene(test.builder, NULL);
        check_grid(scene, fitted(scene, 11, 11, 19), (snell_query){0}, true);
        snell_scene_destroy(scene);
        end_wide_trial(&test);
    }
}

static bool stop_half_way(void *context, double done) {
    *(double *)context = done;
    return done < 0.5;
}

static void bounds_progress_and_refusals(void **state) {
    (void)state;
    snell_scene *scene = scene_of(make_cube(), NULL);
    snell_point_grid grid = fitted(scene, 7, 2, 1);
    assert_memory_equal(grid.lower, ((double[3]){-0.5, -2, 1}), sizeof grid.lower);
    assert_memory_equal(grid.upper, ((double[3]){2.5, 4, 1}), sizeof grid.upper);
    static bool inside[32 * 32 * 32];
    grid = fitted(scene, 32, 32, 32);
    double done = 0;
    const snell_query stopping = {
        .threads = 1, .progress = stop_half_way, .progress_context = &done};
    assert_fails(snell_contains_grid(scene, &grid, inside, &stopping), SNELL_CANCELLED,
                 "cancelled");
    assert_near(done, 0.55, 0.05);
    assert_fails(snell_contains_grid(scene, &grid, inside, &(snell_query){.masks = &(uint32_t){1}}),
                 SNELL_UNSUPPORTED, "one mask");
    assert_fails(snell_contains_grid(scene, &grid, NULL, NULL), SNELL_BAD_ARGUMENT, "NULL");
    grid.counts[0] = grid.counts[1] = SIZE_MAX / 2;
    assert_fails(snell_contains_grid(scene, &grid, inside, NULL), SNELL_OVER_LIMIT, "more points");
    grid.counts[2] = 0;
    assert_done(snell_contains_grid(scene, &grid, NULL, NULL));
    grid.lower[1] = 9;
    assert_fails(snell_contains_grid(scene, &grid, inside, NULL), SNELL_BAD_ARGUMENT, "bounds");
    snell_scene_destroy(scene);
    scene = scene_of((soup){0}, NULL);
    assert_int_equal(check_grid(scene, fitted(scene, 3, 3, 3), (snell_query){0}, true), 0);
    snell_scene_destroy(scene);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(voxels_on_their_own_lattice),
        cmocka_unit_test(open_meshes_under_every_rule),
        cmocka_unit_test(instances_solids_and_masks),
        cmocka_unit_test(hard_soups_at_every_scale),
        cmocka_unit_test(bounds_progress_and_refusals),
    };
    return run_test_array(tests);
}
