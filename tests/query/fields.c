/* Gradients, which volume holds a point, and data at hits. */
#include "placed.h"

#include <string.h>

static void check_gradient(const snell_scene *scene, vec3 at, vec3 expected) {
    double gradient[3];
    assert_done(snell_signed_distance_gradients(scene, (double[3]){at.x, at.y, at.z}, NULL,
                                                gradient, 1, NULL));
    assert_near(vec3_length(vec3_sub(vec3_from_doubles(gradient), vec3_normalize(expected))), 0,
                1e-9);
}

/* A cube's corner has one triangle of some faces and two of others, so only angles weigh it evenly.
 */
static void gradients_of_a_cube_at_faces_edges_and_corners(void **state) {
    (void)state;
    rng random = {1};
    for (int kind = 0; kind < 4; kind++) {
        soup shapes = {0};
        if (kind == 3) {
            add_box(&shapes, (vec3){0, 0, 0}, (vec3){2, 2, 2});
        } else {
            shapes = make_cube();
        }
        for (triangle *face = shapes.triangles; kind == 1 && face < shapes.triangles + 12; face++) {
            const triangle was = *face;
            const size_t second = 1 + random_one_in(&random, 2);
            memcpy(face->corners[1], was.corners[second], sizeof *was.corners);
            memcpy(face->corners[2], was.corners[3 - second], sizeof *was.corners);
        }
        snell_builder *builder = new_builder();
        add_placed(builder, &shapes, (double[12]){0, 1, 0, 0, 1, 0, 0, 0, 0, 0, 1, 0});
        snell_scene *scene = kind == 2 ? build_scene(builder, NULL) : must_build(&shapes, NULL);
        for (int i = 0; i < 27; i++) {
            const int steps[3] = {i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1};
            const vec3 outward = {steps[0], steps[1], steps[2]};
            for (int lift = 0; i != 13 && lift < 3; lift++) {
                const double scale = 1 + (lift == 2 ? 0.5 : lift * 0x1p-50);
                check_gradient(scene, vec3_along((vec3){1, 1, 1}, outward, scale), outward);
            }
        }
        check_gradient(scene, (vec3){1, 0.25, 0.75}, (vec3){0, -1, 0});
        snell_scene_destroy(scene);
        snell_builder_destroy(builder);
        free_soup(&shapes);
    }
}

static void gradients_match_differences_and_point_into_cavities(void **state) {
    (void)state;
    rng random = {2};
    soup hollow = {0};
    add_fine_ball(&hollow, (vec3){0, 0, 0}, -0.5, 4, false);
    add_cube(&hollow, (vec3){-1, -1, -1}, 2);
    snell_scene *scene = scene_of(hollow, NULL);
    check_gradient(scene, (vec3){0, 0, 0.5}, (vec3){0, 0, -1});
    for (int i = 0; i < 200; i++) {
        double points[7][3];
        const vec3 at = random_in_cube(&random, i % 2 ? 1.5 : 0.6);
        for (int j = 0; j < 7; j++) {
            vec3_to_doubles(at, points[j]);
            points[j][j % 3] += j < 3 ? 1e-7 : j < 6 ? -1e-7 : 0;
        }
        double distances[7];
        double gradients[7][3];
        assert_done(
            snell_signed_distance_gradients(scene, *points, distances, *gradients, 7, NULL));
        for (int axis = 0; axis < 3; axis++) {
            assert_near(gradients[6][axis], (distances[axis] - distances[3 + axis]) / 2e-7, 1e-6);
        }
    }
    double gradient[3] = {1, 1, 1};
    assert_done(snell_signed_distance_gradients(scene, (double[3]){9, 0, 0}, NULL, gradient, 1,
                                                &(snell_query){.max_distance = 1}));
    assert_memory_equal(gradient, (double[3]){0}, sizeof gradient);
    snell_scene_destroy(scene);
}

static void check_volume(const snell_scene *scene, vec3 at, uint32_t mask, uint32_t geometry,
                         uint32_t instance) {
    snell_volume found;
    assert_done(snell_find_volumes(scene, (double[3]){at.x, at.y, at.z}, &found, 1,
                                   &(snell_query){.mask = mask}));
    assert_int_equal(found.geometry, geometry);
    assert_int_equal(found.instance, instance);
}

static void the_innermost_volume_holds_a_point(void **state) {
    (void)state;
    soup shapes[6] = {make_holed_ball(6, 20)};
    add_cube(&shapes[1], (vec3){-2, -2, -2}, 4); /* two rooms that share a wall */
    add_cube(&shapes[2], (vec3){2, -2, -2}, 4);
    add_fine_ball(&shapes[3], (vec3){0, 0, 0}, -0.5, 2, false); /* inside out */
    add_cube(&shapes[3], (vec3){100, 0, 0}, 50); /* so that its whole volume is the largest */
    add_cube(&shapes[4], (vec3){-9, -9, -9}, 18);
    snell_builder *builder = new_builder();
    for (int i = 0; i < 5; i++) {
        add_triangles(builder, shapes[i].triangles, SNELL_FLOAT, shapes[i].triangle_count);
    }
    const snell_sphere ball = {{4, 0, 0}, 1.99F};
    assert_done(snell_add_spheres(builder, &(snell_sphere_set){&ball, .count = 1}, NULL));
    assert_done(snell_set_geometry_mask(builder, 5, 2));
    add_cube(&shapes[5], (vec3){-2, -2, -2}, 4); /* a part of two geometries */
    add_cube(&shapes[5], (vec3){-1, -1, -1}, 2);
    shapes[5].first_mesh_size = 12;
    add_placed(builder, &shapes[5], (double[12]){-.5, 0, 0, 0, 0, .5, 0, 6, 0, 0, .5, 0});
    snell_scene *scene = build_scene(builder, NULL);
    check_volume(scene, (vec3){0, 0, 0}, 0, 3, SNELL_NONE);
    check_volume(scene, (vec3){0.7, 0, 0}, 0, 0, SNELL_NONE);
    check_volume(scene, (vec3){1.9, 0, 0}, 0, 1, SNELL_NONE);
    check_volume(scene, (vec3){2, 1, 1}, 0, 1, SNELL_NONE);
    check_volume(scene, (vec3){2.1, 1, 1}, 0, 2, SNELL_NONE);
    check_volume(scene, (vec3){4, 0, 0}, 0, 5, SNELL_NONE);
    check_volume(scene, (vec3){4, 0, 0}, 1, 2, SNELL_NONE);
    check_volume(scene, (vec3){0.8, 6, 0}, 0, 0, 0);
    check_volume(scene, (vec3){0.2, 6, 0}, 0, 1, 0);
    check_volume(scene, (vec3){8, 8, 8}, 0, 4, SNELL_NONE);
    check_volume(scene, (vec3){20, 0, 0}, 0, SNELL_NONE, SNELL_NONE);
    check_volume(scene, (vec3){NAN, 0, 0}, 0, SNELL_NONE, SNELL_NONE);
    assert_fails(snell_find_volumes(scene, (double[3]){0}, &(snell_volume){0}, 1,
                                    &(snell_query){.inside = SNELL_EVEN_ODD}),
                 SNELL_UNSUPPORTED, "automatic");
    snell_scene_destroy(scene);
    snell_builder_destroy(builder);
    for (int i = 0; i < 6; i++) {
        free_soup(&shapes[i]);
    }
}

static void each_of_many_rooms_holds_its_own_points(void **state) {
    (void)state;
    enum { SIDE = 7, ROOMS = SIDE * SIDE * SIDE, POINTS = 2000 };
    snell_scene *room = scene_of(make_cube(), NULL);
    snell_builder *builder = new_builder();
    for (int i = 0; i < ROOMS; i++) {
        const int at[3] = {i / SIDE / SIDE, i / SIDE % SIDE, i % SIDE};
        const double matrix[12] = {.5, 0, 0, at[0], 0, .5, 0, at[1], 0, 0, .5, at[2]};
        assert_done(snell_add_instance(builder, room, matrix, NULL));
    }
    snell_scene *scene = build_scene(builder, NULL);
    rng random = {3};
    static double points[POINTS][3];
    static snell_volume found[POINTS];
    for (size_t i = 0; i < POINTS; i++) {
        vec3_to_doubles(vec3_abs(random_in_cube(&random, SIDE)), points[i]);
    }
    assert_done(snell_find_volumes(scene, *points, found, POINTS, &(snell_query){.threads = 2}));
    for (size_t i = 0; i < POINTS; i++) {
        assert_int_equal(found[i].instance,
                         ((int)points[i][0] * SIDE + (int)points[i][1]) * SIDE + (int)points[i][2]);
    }
    snell_scene_destroy(scene);
    snell_scene_destroy(room);
    snell_builder_destroy(builder);
}

static void interpolated_positions_are_the_nearest_points(void **state) {
    (void)state;
    soup cube = make_cube();
    snell_scene *scene = must_build(&cube, NULL);
    const double points[3][3] = {{0.3, 0.4, 5}, {-1, 1.7, 0.2}, {NAN, 0, 0}};
    snell_nearest nearest[3];
    assert_done(snell_find_nearest(scene, *points, nearest, 3, NULL));
    snell_attribute attribute = {cube.triangles, 36, 3, SNELL_FLOAT, .triangle_count = 12};
    double results[3][3] = {[2] = {7, 7, 7}};
    assert_done(snell_interpolate(&attribute, &nearest->u, sizeof *nearest, *results, 3));
    for (int i = 0; i < 9; i++) {
        assert_near(results[i / 3][i % 3], i < 6 ? nearest[i / 3].point[i % 3] : 7, 1e-6);
    }
    const double numbers[12] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
    attribute = (snell_attribute){
        numbers, 12, 1, SNELL_DOUBLE, .triangle_count = 12, .flags = SNELL_PER_FACE};
    assert_done(snell_interpolate(&attribute, &nearest->u, sizeof *nearest, *results, 2));
    assert_same_bits(results[0][1], nearest[1].primitive);
    attribute.row_count = 0;
    assert_fails(snell_interpolate(&attribute, &nearest->u, sizeof *nearest, *results, 2),
                 SNELL_BAD_ARGUMENT, "place 0");
    snell_scene_destroy(scene);
    free_soup(&cube);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gradients_of_a_cube_at_faces_edges_and_corners),
        cmocka_unit_test(gradients_match_differences_and_point_into_cavities),
        cmocka_unit_test(the_innermost_volume_holds_a_point),
        cmocka_unit_test(each_of_many_rooms_holds_its_own_points),
        cmocka_unit_test(interpolated_positions_are_the_nearest_points),
    };
    return run_test_array(tests);
}
