/* Winding numbers and their error bounds, against sums over every triangle in long doubles. */
#include "placed.h"
#include "query/points/inside.h"

#include <stdlib.h>

enum { MOST_COPIES = 40 };

typedef struct forest {
    soup part;
    size_t count;
    double matrices[MOST_COPIES][12];
} forest;

static long double dot(const long double a[3], const long double b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static long double determinant(const long double a[3], const long double b[3],
                               const long double c[3]) {
    return dot(a, (long double[3]){b[1] * c[2] - b[2] * c[1], b[2] * c[0] - b[0] * c[2],
                                   b[0] * c[1] - b[1] * c[0]});
}

static double exact_number(const forest *all, const double point[3]) {
    long double sum = 0;
    for (size_t copy = 0; copy < all->count; copy++) {
        long double rows[3][3];
        for (int i = 0; i < 9; i++) {
            rows[i / 3][i % 3] = all->matrices[copy][i / 3 * 4 + i % 3];
        }
        const int sign = determinant(rows[0], rows[1], rows[2]) < 0 ? -1 : 1;
        for (size_t face = 0; face < all->part.triangle_count; face++) {
            long double to[3][3];
            long double lengths[3];
            for (int corner = 0; corner < 3; corner++) {
                const float *at = all->part.triangles[face].corners[corner];
                for (int axis = 0; axis < 3; axis++) {
                    to[corner][axis] = dot(rows[axis], (long double[3]){at[0], at[1], at[2]}) +
                                       all->matrices[copy][4 * axis + 3] - point[axis];
                }
                lengths[corner] = sqrtl(dot(to[corner], to[corner]));
            }
            sum += sign *
                   atan2((double)determinant(to[0], to[1], to[2]),
                         (double)(lengths[0] * lengths[1] * lengths[2] +
                                  dot(to[0], to[1]) * lengths[2] + dot(to[1], to[2]) * lengths[0] +
                                  dot(to[2], to[0]) * lengths[1]));
        }
    }
    return (double)(sum / (2 * M_PI));
}

/* With no copies, the part stands for itself. */
static snell_scene *plant(forest *all, soup part, size_t copies, snell_isa isa) {
    rng random = {copies};
    *all = (forest){part, copies ? copies : 1, {{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0}}};
    snell_scene *built = must_build(&part, &(snell_build_options){.isa = isa});
    if (copies == 0) {
        return built;
    }
    snell_builder *builder = new_builder();
    for (size_t i = 0; i < copies; i++) {
        pick_matrix(&random, cbrt((double)copies), all->matrices[i]);
        assert_done(snell_add_instance(builder, built, all->matrices[i], NULL));
    }
    snell_scene_destroy(built);
    built = build_scene(builder, &(snell_build_options){.isa = isa});
    snell_builder_destroy(builder);
    return built;
}

static snl_winding_sum sum_at(const snell_scene *scene, const double point[3], double tolerance,
                              double limit) {
    snl_memory memory = {0};
    const snl_winding_tree *tree =
        snl_make_wound_tree(scene, &(snl_preparation){NULL, &(snl_progress){0}});
    const snl_tree_link link = snl_link_tree(scene, SNELL_NONE, tree, NULL);
    snl_winding_sum sum = {&link, 1,         SNL_UNMASKED,     {point[0], point[1], point[2]},
                           limit, tolerance, .memory = &memory};
    assert_true(scene->kernels->sum_winding_trees(&sum));
    snl_release(sum.visits.elements);
    return sum;
}

/* A limit that is far from every angle stops the sum after one pass, with its triangles in floats.
 */
static void errors_stay_within_their_bounds(void **state) {
    (void)state;
    rng random = {1};
    for (size_t copies = 0; copies <= MOST_COPIES; copies += MOST_COPIES) {
        forest all;
        snell_scene *scene = plant(&all, make_holed_ball(copies ? 4 : 20, 7), copies, 0);
        for (int i = 0; i < 40; i++) {
            double point[3];
            vec3_to_doubles(random_in_cube(&random, copies ? 6 : 1.5), point);
            const double exact = 4 * M_PI * exact_number(&all, point);
            for (int digits = 0; digits <= 7; digits++) {
                const snl_winding_sum sum = sum_at(scene, point, pow(10, -digits), 1e9);
                assert_near(sum.angle, exact, sum.error);
                assert_true(sum.error < 500 * pow(10, -0.6 * digits));
            }
        }
        snell_scene_destroy(scene);
        free_soup(&all.part);
    }
}

/* From afar only a cluster or two count, so that no bound can hide behind the others. */
static void the_bound_of_a_cluster_holds_and_is_tight(void **state) {
    (void)state;
    rng random = {5};
    double closest = 0;
    for (int turn = 0; turn < 24; turn++) {
        soup heap = {0};
        for (int i = 0; i < (turn % 4 ? 1 + turn / 2 : 300); i++) {
            const vec3 at = random_in_cube(&random, 1);
            add_triangle(&heap, at, vec3_add(at, random_in_cube(&random, 1)),
                         vec3_add(at, random_in_cube(&random, 0.5)));
        }
        forest all;
        snell_scene *scene = plant(&all, heap, turn % 3 == 2, 0);
        for (int i = 0; i < 40; i++) {
            double point[3];
            vec3_to_doubles(vec3_scale(vec3_normalize(random_in_cube(&random, 1)), 6 + i), point);
            const snl_winding_sum sum = sum_at(scene, point, 1, 1e9);
            closest = greater(closest,
                              fabs(sum.angle - 4 * M_PI * exact_number(&all, point)) / sum.error);
        }
        snell_scene_destroy(scene);
        free_soup(&heap);
    }
    assert_near(closest, 0.65, 0.35);
}

/* Sums a packet of points within `width` of a middle, in the vectors of two instruction sets.
 * Returns the greatest share of its bound that an error takes, and counts the finite bounds. */
static double check_packet(rng *random, const forest *all, const snell_scene *scene, vec3 middle,
                           double width, float tolerance, size_t *bounded) {
    const snl_winding_tree *tree =
        snl_make_wound_tree(scene, &(snl_preparation){NULL, &(snl_progress){0}})->links->tree;
    snl_winding_packet packet = {.count = 4 + random_below(random, SNL_WINDING_POINTS - 3),
                                 tolerance};
    double exact[SNL_WINDING_POINTS];
    for (size_t i = 0; i < packet.count; i++) {
        vec3_to_doubles(vec3_add(middle, random_in_cube(random, width)), packet.points[i]);
        exact[i] = i % 4 == 0 ? 4 * M_PI * exact_number(all, packet.points[i]) : 0;
    }
    double closest = 0;
    for (int turn = 0; turn < 2; turn++) {
        (turn ? &snl_kernels_portable : scene->kernels)->sum_winding_packet(tree, &packet);
        for (size_t i = 0; i < packet.count; i += 4) {
            if (packet.errors[i] < INFINITY) {
                assert_near(packet.angles[i], exact[i], packet.errors[i]);
                closest = greater(closest, fabs(packet.angles[i] - exact[i]) / packet.errors[i]);
                ++*bounded;
            }
        }
    }
    return closest;
}

static void packets_stay_within_their_bounds(void **state) {
    (void)state;
    rng random = {4};
    size_t bounded = 0;
    for (int steps = 1; steps <= 9; steps *= 3) {
        forest all;
        snell_scene *scene = plant(&all, make_holed_ball(steps, 40), 0, 0);
        for (int turn = 0; turn < 24; turn++) {
            check_packet(&random, &all, scene, random_in_cube(&random, 1.2),
                         ldexp(0.2, -(turn % 6)), ldexpf(1, -3 * (turn / 6)), &bounded);
        }
        snell_scene_destroy(scene);
        free_soup(&all.part);
    }
    assert_true(bounded > 3000);
}

/* With few sources no bound hides behind the others, so a wrong gradient shows. A small tolerance
 * takes triangles into the expansion, and a large one their cluster. */
static void the_bounds_of_local_expansions_hold_and_are_tight(void **state) {
    (void)state;
    rng random = {6};
    for (int kind = 0; kind < 2; kind++) {
        double closest = 0;
        size_t bounded = 0;
        for (int turn = 0; turn < 200; turn++) {
            soup heap = {0};
            const vec3 at = random_in_cube(&random, 1);
            const vec3 to = vec3_add(at, random_in_cube(&random, 1));
            add_triangle(&heap, at, to, vec3_add(at, random_in_cube(&random, turn % 2 ? 1 : 0.01)));
            if (kind == 1) { /* back to back, so that the later terms of the series prevail */
                add_triangle(&heap, to, at, vec3_add(at, random_in_cube(&random, 0.5)));
            }
            forest all;
            snell_scene *scene = plant(&all, heap, 0, 0);
            const vec3 away = vec3_normalize(random_in_cube(&random, 1));
            const vec3 middle = vec3_along(at, away, kind ? 3 + turn % 16 : 0.3 + 0.2 * (turn % 5));
            closest = greater(closest, check_packet(&random, &all, scene, middle,
                                                    kind ? 0.3 * (1 + turn % 3) : 0.004,
                                                    kind ? 1 : 0.002F, &bounded));
            snell_scene_destroy(scene);
            free_soup(&heap);
        }
        assert_true(bounded > 5000);
        assert_near(closest, 0.6, 0.4);
    }
}

static bool holds(const snell_scene *scene, const double point[3], snell_inside_rule rule) {
    bool inside = false;
    assert_done(snell_contains(scene, point, &inside, 1, &(snell_query){.inside = rule}));
    return inside;
}

/* Bisection closes in on one half, across the mouth of a bowl, so that every tier has to decide. */
static void inside_agrees_with_the_exact_sum_up_to_one_half(void **state) {
    (void)state;
    for (size_t copies = 0; copies < 2; copies++) {
        soup bowl = make_holed_ball(8, 50);
        bowl.triangle_count -= bowl.triangle_count / 6;
        forest all;
        snell_scene *scene = plant(&all, bowl, copies, 0);
        double ends[2] = {0, 2};
        double number = 0;
        for (int step = 0; step < 45; step++) {
            const double height = 0.5 * (ends[0] + ends[1]);
            double point[3];
            for (size_t axis = 0; axis < 3; axis++) {
                const double *row = all.matrices[0] + 4 * axis;
                point[axis] = 0.1 * row[0] + height * row[2] + row[3];
            }
            number = exact_number(&all, point);
            const bool inside = number >= 0.5 - 1e-9;
            ends[!inside] = height;
            if (fabs(number - (0.5 - 1e-9)) > 1e-12) {
                assert_int_equal(holds(scene, point, SNELL_AUTOMATIC), inside);
                assert_int_equal(holds(scene, point, SNELL_WINDING_NUMBER), inside);
            }
        }
        assert_near(number, 0.5 - 1e-9, 1e-11);
        snell_scene_destroy(scene);
        free_soup(&bowl);
    }
}

static void the_mouth_of_an_open_box_is_inside(void **state) {
    (void)state;
    soup box = make_cube();
    const triangle lid = box.triangles[11];
    box.triangle_count = 10;
    snell_scene *scene = scene_of(box, NULL);
    rng random = {2};
    for (int i = 0; i < 100; i++) {
        const vec3 start = vec3_from_floats(lid.corners[0]);
        const vec3 edges[2] = {vec3_sub(vec3_from_floats(lid.corners[1]), start),
                               vec3_sub(vec3_from_floats(lid.corners[2]), start)};
        const vec3 at = vec3_along(vec3_along(start, edges[0], random_between(&random, 0, 0.5)),
                                   edges[1], random_between(&random, 0, 0.5));
        const vec3 above = vec3_along(at, vec3_cross(edges[0], edges[1]), 1e-7);
        for (snell_inside_rule rule = SNELL_AUTOMATIC; rule <= SNELL_WINDING_NUMBER; rule += 2) {
            assert_true(holds(scene, (double[3]){at.x, at.y, at.z}, rule));
            assert_false(holds(scene, (double[3]){above.x, above.y, above.z}, rule));
        }
    }
    snell_scene_destroy(scene);
}

static void numbers_have_their_accuracy_and_the_same_bits(void **state) {
    (void)state;
    enum { POINTS = 1100 };
    static double points[POINTS][3];
    static double numbers[2][POINTS];
    for (size_t copies = 0; copies <= MOST_COPIES; copies += MOST_COPIES) {
        rng random = {3};
        for (size_t i = 0; i < POINTS; i++) {
            vec3_to_doubles(random_in_cube(&random, copies ? 4 : 1.2), points[i]);
        }
        forest all;
        soup part = make_holed_ball(copies ? 3 : 30, 9);
        for (unsigned other = 0; other < 2; other++) {
            snell_scene *scene = plant(&all, part, copies, (snell_isa)other);
            assert_done(snell_winding_numbers(scene, *points, numbers[other], POINTS,
                                              &(snell_query){.threads = 1 + 2 * other}));
            snell_scene_destroy(scene);
        }
        assert_memory_equal(numbers[0], numbers[1], sizeof *numbers);
        for (size_t i = 0; i < POINTS; i += 20) {
            assert_near(numbers[0][i], exact_number(&all, points[i]), 0.003);
        }
        free_soup(&part);
    }
}

static void work_grows_slowly_with_the_instances(void **state) {
    (void)state;
    soup ball = make_holed_ball(2, 7);
    snell_scene *part = scene_of(ball, NULL);
    size_t work[2];
    for (size_t turn = 0; turn < 2; turn++) {
        const int side = turn ? 64 : 8;
        snell_builder *builder = new_builder();
        for (int i = 0; i < side * side; i++) {
            const int row = i / side;
            const double matrix[12] = {1, 0, 0, 3 * (i % side), 0, 1, 0, 3 * row, 0, 0, 1, 0};
            assert_done(snell_add_instance(builder, part, matrix, NULL));
        }
        snell_scene *scene = build_scene(builder, NULL);
        work[turn] = sum_at(scene, (double[3]){12.1, 12.2, 0.3}, 0.5, 2 * M_PI).work;
        assert_true(holds(scene, (double[3]){12.1, 12.2, 0.3}, SNELL_AUTOMATIC));
        snell_scene_destroy(scene);
        snell_builder_destroy(builder);
    }
    assert_in_range(work[1], 1, 4 * work[0]);
    snell_scene_destroy(part);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(errors_stay_within_their_bounds),
        cmocka_unit_test(the_bound_of_a_cluster_holds_and_is_tight),
        cmocka_unit_test(packets_stay_within_their_bounds),
        cmocka_unit_test(the_bounds_of_local_expansions_hold_and_are_tight),
        cmocka_unit_test(inside_agrees_with_the_exact_sum_up_to_one_half),
        cmocka_unit_test(the_mouth_of_an_open_box_is_inside),
        cmocka_unit_test(numbers_have_their_accuracy_and_the_same_bits),
        cmocka_unit_test(work_grows_slowly_with_the_instances),
    };
    return run_test_array(tests);
}
