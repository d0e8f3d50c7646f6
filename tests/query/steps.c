/* What the library tells of a ray's steps, of its trees, and of their splits. */
#include "solids.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RAYS = RUN_LENGTH, MOST_STEPS = 40000 };

typedef struct step_list {
    snell_step *steps;
    size_t count;
} step_list;

static step_list list_steps(const snell_scene *scene, const snell_ray *ray, uint32_t flags) {
    const snell_query query = {.flags = flags};
    step_list list = {NULL, 0};
    assert_done(snell_list_steps(scene, ray, NULL, 0, &list.count, &query));
    list.steps = must_allocate(list.count + 1, sizeof *list.steps);
    assert_done(snell_list_steps(scene, ray, list.steps, list.count, &list.count, &query));
    return list;
}

static bool keep_step(void *context, const snell_step *step) {
    step_list *list = context;
    assert_true(list->count < MOST_STEPS);
    list->steps[list->count++] = *step;
    return true;
}

static step_list list_tree(const snell_scene *scene) {
    step_list list = {must_allocate(MOST_STEPS, sizeof *list.steps), 0};
    assert_done(snell_visit_tree(scene, keep_step, &list));
    return list;
}

static size_t count_kind(step_list list, snell_step_kind kind) {
    size_t count = 0;
    for (size_t i = 0; i < list.count; i++) {
        count += list.steps[i].kind == kind;
    }
    return count;
}

/* Unit spheres at x = 0, 3, 6 and so on. */
static soup row_of_spheres(int count) {
    soup row = {0};
    for (int i = 0; i < count; i++) {
        add_sphere(&row, (vec3){3 * i, 0, 0}, 1);
    }
    return row;
}

/* A letter for each step's kind, and the whole distance at which it starts, or a dash. */
static void check_story(const snell_scene *scene, snell_ray ray, uint32_t flags,
                        const char *expected) {
    const step_list list = list_steps(scene, &ray, flags);
    char story[256] = "";
    for (size_t i = 0; i < list.count; i++) {
        const snell_step *step = &list.steps[i];
        const size_t length = strlen(story);
        (void)snprintf(story + length, sizeof story - length,
                       isfinite(step->entry) ? " %c%.0f" : " %c-", "TEpHDP"[step->kind],
                       step -> entry);
    }
    assert_string_equal(story + 1, expected);
    free(list.steps);
}

static void steps_that_can_be_worked_out(void **state) {
    (void)state;
    snell_scene *scene =
        scene_of(row_of_spheres(2), &(snell_build_options){.branches = 2, .leaf_size = 1});
    const snell_ray back = make_ray((vec3){9, 0, 0}, (vec3){-1, 0, 0});
    check_story(scene, back, 0, "T5 E5 T8 T5 D8 E5 p5 H5 P8");
    check_story(scene, back, SNELL_STEPS_UNPRUNED, "T5 E5 T8 T5 D8 E5 p5 H5 E8 p8");
    check_story(scene, back, SNELL_STEPS_UNORDERED, "T5 E5 T8 T5 D5 E8 p8 H8 E5 p5 H5");
    check_story(scene, make_ray((vec3){0.9, 0.9, 9}, (vec3){0, 0, -2}), 0, "T4 E4 T4 T- E4 p-");

    const snell_ray slanted = make_ray((vec3){-3, -9, 0}, (vec3){1, 2, 0.125});
    const step_list list = list_steps(scene, &slanted, 0);
    const double slabs[3][2] = {{2, 7}, {4, 5}, {-8, 8}};
    for (int i = 0; i < 6; i++) {
        assert_near(list.steps->slabs[i / 2][i % 2], slabs[i / 2][i % 2], 1e-4);
    }
    assert_near(list.steps->entry, 4, 1e-4);
    assert_near(list.steps->exit, 5, 1e-4);
    free(list.steps);

    assert_fails(snell_trace(scene, &back, &(snell_hit){0}, 1,
                             &(snell_query){.flags = SNELL_STEPS_UNPRUNED}),
                 SNELL_UNSUPPORTED, "flags");
    snell_scene_destroy(scene);
}

/* Each deferred box is later entered or pruned, the last one first. */
static void check_stack(step_list list) {
    const snell_step *stack[1024];
    size_t height = 0;
    for (const snell_step *step = list.steps; step < list.steps + list.count; step++) {
        const bool takes_box =
            step->kind == SNELL_STEP_ENTER_BOX || step->kind == SNELL_STEP_PRUNE_BOX;
        if (step->kind == SNELL_STEP_DEFER_BOX) {
            assert_true(height < 1024);
            stack[height++] = step;
        } else if (takes_box && height > 0 && stack[height - 1]->box == step->box) {
            height--;
        }
    }
    assert_int_equal(height, 0);
}

/* Returns the number of boxes that were pruned. */
static size_t check_steps(const snell_scene *scene, const snell_ray *ray, uint32_t flags,
                          snell_cost cost, snell_hit hit) {
    const step_list list = list_steps(scene, ray, flags);
    snell_step last_hit = {.primitive = SNELL_NONE};
    double nearest = INFINITY;
    for (size_t i = 0; i < list.count; i++) {
        const snell_step *step = &list.steps[i];
        last_hit = step->kind == SNELL_STEP_HIT ? *step : last_hit;
        nearest = step->kind == SNELL_STEP_TEST_PRIMITIVE ? fmin(nearest, step->entry) : nearest;
        assert_true(i == 0 || step->t <= step[-1].t);
        assert_true(step->lower[0] <= step->upper[0] && step->entry <= step->exit);
        assert_true(step->kind != SNELL_STEP_PRUNE_BOX || last_hit.primitive != SNELL_NONE);
    }
    assert_int_equal(last_hit.primitive, hit.primitive);
    assert_true(hit.t == INFINITY || (last_hit.t == hit.t && (float)nearest == hit.t));
    check_stack(list);
    if (!flags) {
        assert_int_equal(count_kind(list, SNELL_STEP_TEST_BOX), cost.boxes_tested);
        assert_int_equal(count_kind(list, SNELL_STEP_ENTER_BOX), cost.boxes_entered);
        assert_int_equal(count_kind(list, SNELL_STEP_TEST_PRIMITIVE), cost.primitives_tested);
        assert_true(cost.boxes_entered <= cost.boxes_tested);
    }
    const size_t pruned = count_kind(list, SNELL_STEP_PRUNE_BOX);
    free(list.steps);
    return pruned;
}

static void steps_add_up_to_costs_and_change_no_answer(void **state) {
    (void)state;
    trial test = start_hard_trial(1, FORM_MIXED, PLACE_AS_MADE, 300, RAYS);
    expect_brute_force(&test);
    snell_cost costs[RAYS];
    snell_build_options builds[MAX_BUILDS];
    for (size_t build = list_builds(true, builds); build-- > 0;) {
        snell_scene *scene = must_build(&test.shapes, &builds[build]);
        check_queries(&test, scene, &(snell_query){.costs = costs});
        assert_done(snell_trace(scene, test.rays, (snell_hit[RAYS]){{0}}, RAYS,
                                &(snell_query){.costs = costs}));
        size_t pruned = 0;
        size_t awkward = 0; /* rays that start far away or lie in a plane take another way */
        for (size_t i = 0; i < RAYS; i++) {
            const snell_ray *ray = &test.rays[i];
            snell_cost own;
            assert_done(
                snell_list_steps(scene, ray, NULL, 0, &(size_t){0}, &(snell_query){.costs = &own}));
            awkward += memcmp(&own, &costs[i], sizeof own) != 0;
            pruned += check_steps(scene, ray, 0, own, test.expected[i]);
            if (i % 4 == 0) {
                (void)check_steps(scene, ray, SNELL_STEPS_UNORDERED, costs[i], test.expected[i]);
                assert_int_equal(
                    check_steps(scene, ray, SNELL_STEPS_UNPRUNED, costs[i], test.expected[i]), 0);
            }
        }
        assert_true(awkward < RAYS / 3);
        assert_int_equal(pruned > 0, builds[build].structure != SNELL_BRUTE_FORCE);
        snell_scene_destroy(scene);
    }
    end_trial(&test);
}

/* A row of 20 spheres, placed twice. */
static snell_scene *two_rows(const snell_build_options *options, const double matrices[2][12]) {
    snell_scene *row = scene_of(row_of_spheres(20), options);
    snell_builder *builder = new_builder();
    for (int i = 0; i < 2; i++) {
        assert_done(snell_add_instance(builder, row, matrices[i], NULL));
    }
    snell_scene *scene = build_scene(builder, options);
    snell_builder_destroy(builder);
    snell_scene_destroy(row);
    return scene;
}

static bool tree_has(step_list tree, const snell_step *step) {
    for (const snell_step *own = tree.steps; own < tree.steps + tree.count; own++) {
        if (own->box == step->box && own->instance == step->instance &&
            own->primitive == step->primitive && own->depth == step->depth &&
            own->is_leaf == step->is_leaf && own->lower[0] == step->lower[0] &&
            own->upper[1] == step->upper[1]) {
            return true;
        }
    }
    return false;
}

static bool count_outermost(void *context, const snell_step *step) {
    *(size_t *)context += step->kind == SNELL_STEP_TEST_PRIMITIVE;
    return false;
}

static void the_tree_holds_every_step_and_primitive(void **state) {
    (void)state;
    const double matrices[2][12] = {{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0},
                                    {0, -2, 0, 30, 2, 0, 0, 4, 0, 0, 2, 0}};
    const snell_ray ray = make_ray((vec3){29, 200, 0}, (vec3){0.004, -1, 0});
    for (int i = 0; i <= 2 * SNELL_BRUTE_FORCE; i++) {
        const snell_build_options options = {(snell_structure)(i / 2), .branches = i % 2 ? 2 : 8};
        snell_scene *scene = two_rows(&options, matrices);
        const step_list tree = list_tree(scene);
        uint64_t seen = 0;
        for (const snell_step *own = tree.steps; own < tree.steps + tree.count; own++) {
            const bool is_box = own->kind == SNELL_STEP_ENTER_BOX;
            seen |= is_box ? 0 : (uint64_t)1 << (20 * own->instance + own->primitive);
            assert_true(own == tree.steps || own->depth <= own[-1].depth + is_box);
        }
        assert_int_equal(seen, ((uint64_t)1 << 40) - 1);
        const step_list list = list_steps(scene, &ray, SNELL_STEPS_UNPRUNED);
        assert_true(count_kind(list, SNELL_STEP_TEST_PRIMITIVE) >= 21);
        for (size_t step = 0; step < list.count; step++) {
            assert_true(tree_has(tree, &list.steps[step]));
        }
        size_t outermost = 0;
        assert_done(snell_visit_tree(scene, count_outermost, &outermost));
        assert_int_equal(outermost, options.structure == SNELL_BRUTE_FORCE ? 40 : 0);
        double matrix[12];
        assert_done(snell_instance_matrix(scene, 1, matrix));
        assert_memory_equal(matrix, matrices[1], sizeof matrix);
        assert_fails(snell_instance_matrix(scene, 2, matrix), SNELL_BAD_ARGUMENT, "no instance 2");
        free(tree.steps);
        free(list.steps);
        snell_scene_destroy(scene);
    }
}

static void split_costs_follow_the_formula(void **state) {
    (void)state;
    snell_scene *scene = scene_of(row_of_spheres(5), &(snell_build_options){.branches = 2});
    snell_split splits[SNELL_MAX_SPLITS];
    size_t count = 0;
    assert_done(snell_list_splits(scene, 0, splits, &count));
    assert_int_equal(count, 5);
    for (uint32_t i = 0; i < 5; i++) {
        /* The box around n of the spheres is 3n - 1 by 2 by 2, so half its area is 12n. */
        const double below = i ? i : 2;
        assert_int_equal(splits[i].counts[0], below);
        assert_near(splits[i].plane, 3 * below - 1.5, 1e-5);
        assert_near(splits[i].shares[0], below / 5, 1e-5);
        assert_near(splits[i].cost, (below * below + (5 - below) * (5 - below)) / 5, 1e-5);
    }
    assert_fails(snell_list_splits(scene, 99, splits, &count), SNELL_BAD_ARGUMENT, "no box 99");
    snell_scene_destroy(scene);
    scene = scene_of(row_of_spheres(5), NULL);
    assert_fails(snell_list_splits(scene, 0, splits, &count), SNELL_UNSUPPORTED, "2 branches");
    snell_scene_destroy(scene);
}

static uint32_t primitives_below(const snell_step *box, const snell_step *end) {
    uint32_t count = 0;
    for (const snell_step *own = box + 1;
         own < end && (own->kind != SNELL_STEP_ENTER_BOX || own->depth > box->depth); own++) {
        count += own->kind != SNELL_STEP_ENTER_BOX;
    }
    return count;
}

static void the_tree_has_the_splits_that_are_said_to_be_taken(void **state) {
    (void)state;
    trial test = start_hard_trial(2, FORM_MIXED, PLACE_AS_MADE, 300, 1);
    for (snell_structure rule = SNELL_SAH; rule <= SNELL_MEDIAN; rule++) {
        snell_scene *scene = must_build(&test.shapes, &(snell_build_options){rule, .branches = 2});
        const step_list tree = list_tree(scene);
        const snell_step *end = tree.steps + tree.count;
        assert_true(count_kind(tree, SNELL_STEP_ENTER_BOX) > 100);
        for (const snell_step *box = tree.steps; box < end; box++) {
            if (box->kind != SNELL_STEP_ENTER_BOX || box->is_leaf) {
                continue;
            }
            snell_split splits[SNELL_MAX_SPLITS];
            size_t count = 0;
            assert_done(snell_list_splits(scene, box->box, splits, &count));
            const snell_split *taken = splits;
            while (rule == SNELL_SAH && !taken->is_cheapest) {
                assert_true(++taken < splits + count);
            }
            assert_int_equal(taken->counts[0], primitives_below(box + 1, end));
            assert_int_equal(taken->counts[0] + taken->counts[1], primitives_below(box, end));
            for (size_t i = 1; rule == SNELL_SAH && i < count; i++) {
                assert_true(taken->cost <= splits[i].cost * (1 + 1e-6));
            }
        }
        free(tree.steps);
        snell_scene_destroy(scene);
    }
    end_trial(&test);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steps_that_can_be_worked_out),
        cmocka_unit_test(steps_add_up_to_costs_and_change_no_answer),
        cmocka_unit_test(the_tree_holds_every_step_and_primitive),
        cmocka_unit_test(split_costs_follow_the_formula),
        cmocka_unit_test(the_tree_has_the_splits_that_are_said_to_be_taken),
    };
    return run_test_array(tests);
}
