/* What is inside, and what is nearest. */
#include "solids.h"

#include <stdlib.h>
#include <string.h>

static double signed_distance(const snell_scene *scene, vec3 at, snell_query query) {
    const double point[3] = {at.x, at.y, at.z};
    double distance = NAN;
    bool inside = false;
    assert_done(snell_signed_distance(scene, point, &distance, 1, &query));
    assert_done(snell_contains(scene, point, &inside, 1, &query));
    assert_int_equal(inside, distance <= 0);
    return distance;
}

/* To the nearest cube that is, or is not, full. */
static double distance_to_voxels(const voxels *solid, const double point[3], bool full) {
    enum { SIDE = VOXEL_SIDE + 4 };
    double least = INFINITY;
    for (int i = 0; i < SIDE * SIDE * SIDE; i++) {
        const int at[3] = {i % SIDE - 2, i / SIDE % SIDE - 2, i / SIDE / SIDE - 2};
        double squared = 0;
        for (int axis = 0; axis < 3; axis++) {
            const double gap =
                greater(greater(at[axis] - point[axis], point[axis] - at[axis] - 1), 0);
            squared += gap * gap;
        }
        least = is_full(solid, at[0], at[1], at[2]) == full ? lesser(least, squared) : least;
    }
    return sqrt(least);
}

/* Most points lie on corners, edges or faces, or the least step beside one. */
static void lattice_solids_are_known_exactly(void **state) {
    (void)state;
    enum { POINTS = 600 };
    rng random = {1};
    snell_build_options builds[MAX_BUILDS];
    for (size_t build = list_builds(true, builds); build-- > 0;) {
        const snell_query query = {.inside = (snell_inside_rule)(build % 4)};
        voxels solid;
        snell_scene *scene = scene_of(
            make_voxel_skin(&random, &solid, query.inside == SNELL_EVEN_ODD), &builds[build]);
        double points[POINTS][3];
        for (int i = 0; i < 3 * POINTS; i++) {
            const double on_lattice = 0.5 * random_integer(&random, -2, 2 * VOXEL_SIDE + 2);
            points[i / 3][i % 3] =
                on_lattice + (i / 3 % 2 ? random_integer(&random, -1, 1) * 0x1p-50 : 0);
        }
        bool inside[POINTS];
        double distances[POINTS];
        snell_nearest nearest[POINTS];
        assert_done(snell_contains(scene, *points, inside, POINTS, &query));
        assert_done(snell_signed_distance(scene, *points, distances, POINTS, &query));
        assert_done(snell_find_nearest(scene, *points, nearest, POINTS, &query));
        for (int i = 0; i < POINTS; i++) {
            const double to_full = distance_to_voxels(&solid, points[i], true);
            assert_int_equal(inside[i], to_full == 0);
            assert_near(distances[i], to_full - distance_to_voxels(&solid, points[i], false),
                        1e-14);
            assert_near(nearest[i].distance, fabs(distances[i]), 1e-14);
        }
        snell_scene_destroy(scene);
    }
}

/* A point of a convex set is the nearest if no corner lies ahead of it, seen from the other. */
static void nearest_points_of_triangles_are_optimal(void **state) {
    (void)state;
    rng random = {2};
    for (int i = 0; i < 3000; i++) {
        vec3 at[3];
        double corners[9];
        for (size_t corner = 0; corner < 3; corner++) {
            at[corner] = random_in_cube(&random, 1);
            if (corner == 2 && i % 3 == 0) { /* a sliver */
                at[2] = vec3_along(vec3_scale(vec3_add(at[0], at[1]), 0.5), at[2],
                                   random_power_of_two(&random, -45, 0));
            }
            vec3_to_doubles(at[corner], corners + 3 * corner);
        }
        snell_builder *builder = new_builder();
        add_triangles(builder, corners, SNELL_DOUBLE, 1);
        snell_scene *scene = build_scene(builder, NULL);
        const vec3 point = random_in_cube(&random, i % 2 ? 0.5 : 3);
        snell_nearest found;
        assert_done(
            snell_find_nearest(scene, (double[3]){point.x, point.y, point.z}, &found, 1, NULL));
        const vec3 nearest = vec3_from_doubles(found.point);
        const vec3 weighed = vec3_along(vec3_along(at[0], vec3_sub(at[1], at[0]), found.u),
                                        vec3_sub(at[2], at[0]), found.v);
        assert_near(vec3_length(vec3_sub(weighed, nearest)), 0, 1e-6);
        assert_near(found.distance, vec3_length(vec3_sub(point, nearest)), 1e-14);
        for (int corner = 0; corner < 3; corner++) {
            assert_true(vec3_dot(vec3_sub(point, nearest), vec3_sub(at[corner], nearest)) < 1e-7);
        }
        snell_scene_destroy(scene);
        snell_builder_destroy(builder);
    }
}

static void overlaps_and_solids(void **state) {
    (void)state;
    soup shapes = make_cube();
    add_cube(&shapes, (vec3){1, 0.5, 0.5}, 2);
    add_sphere(&shapes, (vec3){10, 0, 0}, 2);
    add_box(&shapes, (vec3){20, 0, 0}, (vec3){24, 2, 6});
    snell_scene *scene = scene_of(shapes, NULL);
    for (snell_inside_rule rule = SNELL_AUTOMATIC; rule <= SNELL_EVEN_ODD; rule++) {
        const snell_query query = {.inside = rule};
        assert_same_bits(signed_distance(scene, (vec3){-1, 1, 0}, query), 1);
        assert_same_bits(signed_distance(scene, (vec3){1.25, 1, 1}, query),
                         rule == SNELL_EVEN_ODD ? 0.25 : -0.25);
        assert_same_bits(signed_distance(scene, (vec3){10, 0, 0}, query), -2);
        assert_same_bits(signed_distance(scene, (vec3){10, 0, 2}, query), 0);
        assert_same_bits(signed_distance(scene, (vec3){10, 0, 5}, query), 3);
        assert_same_bits(signed_distance(scene, (vec3){22, 0.5, 3}, query), -0.5);
        assert_same_bits(signed_distance(scene, (vec3){27, 6, 3}, query), 5);
        assert_same_bits(signed_distance(scene, (vec3){NAN, 0, 0}, query), INFINITY);
    }
    assert_same_bits(signed_distance(scene, (vec3){10, 0, 5}, (snell_query){.max_distance = 3}), 3);
    assert_same_bits(signed_distance(scene, (vec3){10, 0, 5}, (snell_query){.max_distance = 2.999}),
                     INFINITY);
    assert_same_bits(signed_distance(scene, (vec3){10, 0, 0}, (snell_query){.max_distance = 1}),
                     -INFINITY);
    const double origin[3] = {0, 0, 0};
    snell_nearest found;
    assert_fails(snell_find_nearest(scene, origin, &found, 1, &(snell_query){.max_distance = -1}),
                 SNELL_BAD_ARGUMENT, "max_distance");
    assert_fails(snell_find_nearest(scene, origin, &found, 1,
                                    &(snell_query){.flags = SNELL_CULL_BACK_FACES}),
                 SNELL_UNSUPPORTED, "masks");
    assert_fails(snell_contains(scene, origin, &(bool){0}, 1,
                                &(snell_query){.inside = (snell_inside_rule)4}),
                 SNELL_UNSUPPORTED, "rule");
    snell_scene_destroy(scene);
}

static void check_report(const snell_scene *scene, size_t open, size_t miswound,
                         size_t duplicates) {
    snell_mesh_report report;
    assert_done(snell_check_meshes(scene, &report));
    assert_int_equal(report.open_edges, open);
    assert_int_equal(report.miswound_edges, miswound);
    assert_int_equal(report.duplicate_faces, duplicates);
}

static void add_reversed(soup *shapes, size_t index) {
    const triangle copy = shapes->triangles[index];
    add_triangle(shapes, vec3_from_floats(copy.corners[1]), vec3_from_floats(copy.corners[0]),
                 vec3_from_floats(copy.corners[2]));
}

static void faults_of_meshes_are_reported(void **state) {
    (void)state;
    soup cube = make_cube();
    for (size_t i = 0; i < 12; i++) {
        add_reversed(&cube, i);
    }
    /* Closed; with a hole; with its first triangle turned; with every face twice. */
    const size_t runs[4][2] = {{0, 12}, {0, 11}, {1, 12}, {0, 24}};
    const size_t expected[4][3] = {{0, 0, 0}, {3, 0, 0}, {0, 3, 0}, {0, 0, 12}};
    for (size_t i = 0; i < 4; i++) {
        snell_scene *scene =
            must_build(&(soup){cube.triangles + runs[i][0], .triangle_count = runs[i][1]}, NULL);
        check_report(scene, expected[i][0], expected[i][1], expected[i][2]);
        snell_scene_destroy(scene);
    }
    snell_scene *once =
        scene_of(cube, &(snell_build_options){.flags = SNELL_BUILD_DROP_DUPLICATES});
    check_report(once, 0, 0, 0);
    assert_int_equal(snell_describe(once).dropped, 12);
    assert_same_bits(signed_distance(once, (vec3){1, 1, 1}, (snell_query){0}), -1);
    snell_scene_destroy(once);

    /* One face is split at the middle of an edge, and a triangle without area closes the gap. */
    const vec3 at[5] = {{0, 0, 0}, {2, 0, 0}, {0, 2, 0}, {0, 0, 2}, {1, 0, 0}};
    const int faces[6][3] = {{0, 2, 1}, {0, 3, 2}, {1, 2, 3}, {0, 4, 3}, {4, 1, 3}, {0, 1, 4}};
    soup needled = {0};
    for (size_t i = 0; i < 6; i++) {
        add_triangle(&needled, at[faces[i][0]], at[faces[i][1]], at[faces[i][2]]);
    }
    snell_scene *scene = scene_of(needled, NULL);
    assert_int_equal(snell_describe(scene).dropped, 1);
    check_report(scene, 0, 0, 0);
    snell_scene_destroy(scene);
}

/* By the angles of the spherical triangle. */
static double solid_angle(const triangle *shape, vec3 point) {
    vec3 to[3];
    for (int i = 0; i < 3; i++) {
        to[i] = vec3_normalize(vec3_sub(vec3_from_floats(shape->corners[i]), point));
    }
    double excess = -M_PI;
    for (int i = 0; i < 3; i++) {
        const vec3 first = vec3_cross(to[i], to[(i + 1) % 3]);
        const vec3 second = vec3_cross(to[i], to[(i + 2) % 3]);
        excess += atan2(vec3_length(vec3_cross(first, second)), vec3_dot(first, second));
    }
    const double volume = vec3_dot(to[0], vec3_cross(to[1], to[2]));
    return volume == 0 ? 0 : copysign(excess, volume);
}

static void winding_numbers_of_a_scan_with_holes(void **state) {
    (void)state;
    enum { POINTS = 300 };
    rng random = {3};
    soup globe = make_hard_soup(&random, FORM_GLOBE, PLACE_AS_MADE, 4000);
    globe.triangle_count -= globe.triangle_count / 5;
    globe.first_mesh_size = 0;
    for (triangle *shape = globe.triangles; shape < globe.triangles + globe.triangle_count;
         shape++) {
        const triangle was = *shape;
        if (solid_angle(shape, (vec3){0, 0, 0}) < 0) {
            memcpy(shape->corners[0], was.corners[1], sizeof *was.corners);
            memcpy(shape->corners[1], was.corners[0], sizeof *was.corners);
        }
    }
    double points[POINTS][3];
    double numbers[2][POINTS];
    for (int i = 0; i < POINTS; i++) {
        const vec3 on_surface =
            pick_point(&random, &globe.triangles[random_below(&random, globe.triangle_count)]);
        vec3_to_doubles(vec3_scale(on_surface, random_between(&random, 0, 1.5)), points[i]);
    }
    for (int other = 0; other < 2; other++) {
        snell_scene *scene =
            must_build(&globe, &(snell_build_options){other ? SNELL_KD_TREE : SNELL_SAH,
                                                      .isa = (snell_isa)other});
        assert_done(snell_winding_numbers(scene, *points, numbers[other], POINTS, NULL));
        snell_scene_destroy(scene);
    }
    assert_memory_equal(numbers[0], numbers[1], sizeof numbers[0]);
    size_t partly_inside = 0;
    for (int i = 0; i < POINTS; i++) {
        double sum = 0;
        for (size_t j = 0; j < globe.triangle_count; j++) {
            sum += solid_angle(&globe.triangles[j], vec3_from_doubles(points[i]));
        }
        assert_near(numbers[0][i], sum / (4 * M_PI), 0.003);
        partly_inside += fabs(numbers[0][i]) > 0.55 && fabs(numbers[0][i]) < 0.95;
    }
    assert_true(partly_inside > 10);
    free_soup(&globe);

    soup open_box = make_cube();
    open_box.triangle_count = 10;
    snell_scene *scene = scene_of(open_box, NULL);
    assert_done(snell_winding_numbers(scene, (double[3]){1, 1, 1}, *numbers, 1, NULL));
    assert_near(**numbers, 5.0 / 6, 1e-12);
    snell_scene_destroy(scene);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lattice_solids_are_known_exactly),
        cmocka_unit_test(nearest_points_of_triangles_are_optimal),
        cmocka_unit_test(overlaps_and_solids),
        cmocka_unit_test(faults_of_meshes_are_reported),
        cmocka_unit_test(winding_numbers_of_a_scan_with_holes),
    };
    return run_test_array(tests);
}
