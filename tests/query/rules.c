/* Choosing what counts: skips, masks, culling and filters. */
#include "solids.h"

#include <stdlib.h>

static const vec3 ABOVE = {0.5, 1, 5};
static const vec3 DOWN = {0, 0, -1};

static void culling_takes_one_side(void **state) {
    (void)state;
    soup shapes = make_cube();
    add_sphere(&shapes, (vec3){10, 0, 0}, 1);
    snell_scene *scene = scene_of(shapes, NULL);
    const double expected[4][2] = {{3, 4}, {3, 4}, {5, 6}, {INFINITY, INFINITY}};
    for (uint32_t flags = 0; flags < 4; flags++) {
        const snell_query query = {.flags = flags};
        assert_same_bits(trace_one(scene, ray_between(ABOVE, DOWN), &query).t, expected[flags][0]);
        assert_same_bits(trace_one(scene, ray_between((vec3){10, 0, 5}, DOWN), &query).t,
                         expected[flags][1]);
    }
    const snell_query fronts = {.flags = SNELL_CULL_BACK_FACES};
    assert_same_bits(trace_one(scene, ray_between((vec3){1, 1, 1}, DOWN), &fronts).t, INFINITY);
    snell_scene_destroy(scene);
}

static void a_ray_on_a_surface_skips_it_by_id(void **state) {
    (void)state;
    snell_scene *scene = scene_of(make_cube(), NULL);
    snell_ray rays[2] = {make_ray(ABOVE, DOWN), make_ray((vec3){1, .5, 5}, DOWN)};
    snell_hit first[2];
    snell_hit second[2];
    assert_done(snell_trace(scene, rays, first, 2, NULL));
    rays[0].origin[2] = rays[1].origin[2] = 2;
    snell_query query = {.skip = (const snell_id *)&first->primitive, sizeof *first};
    assert_done(snell_trace(scene, rays, second, 2, &query));
    assert_same_bits(second[0].t, 2);
    assert_same_bits(second[1].t, 2);
    query.skip_stride = 8;
    assert_fails(snell_trace(scene, rays, second, 2, &query), SNELL_BAD_ARGUMENT, "skip_stride");
    snell_scene_destroy(scene);
}

static void masks_need_a_bit_in_common(void **state) {
    (void)state;
    const float sheets[2][9] = {{-9, -9, 1, 9, -9, 1, 0, 9, 1}, {-9, -9, 0, 9, -9, 0, 0, 9, 0}};
    snell_builder *builder = new_builder();
    add_triangles(builder, sheets[0], SNELL_FLOAT, 1);
    add_triangles(builder, sheets[1], SNELL_FLOAT, 1);
    assert_done(snell_set_geometry_mask(builder, 0, 1));
    assert_done(snell_set_geometry_mask(builder, 1, 6));
    assert_fails(snell_set_geometry_mask(builder, 2, 1), SNELL_BAD_ARGUMENT, "geometry 2");
    snell_scene *part = build_scene(builder, NULL);
    assert_done(
        snell_add_instance(builder, part, (double[12]){1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 2}, NULL));
    assert_done(snell_set_instance_mask(builder, 0, 4));
    snell_scene *scene = build_scene(builder, NULL);
    const struct {
        uint32_t mask;
        double t;
    } cases[] = {{0, 2}, {1, 4}, {2, 5}, {4, 3}, {5, 3}, {8, INFINITY}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        const snell_query shared = {.mask = cases[i].mask};
        const snell_query each = {.masks = &cases[i].mask, .mask = 1};
        assert_same_bits(trace_one(scene, ray_between(ABOVE, DOWN), &shared).t, cases[i].t);
        assert_same_bits(trace_one(scene, ray_between(ABOVE, DOWN), &each).t,
                         i ? cases[i].t : INFINITY);
        snell_nearest found;
        assert_done(
            snell_find_nearest(scene, (double[3]){ABOVE.x, ABOVE.y, ABOVE.z}, &found, 1, &shared));
        assert_near(found.distance, cases[i].t, 1e-14);
    }
    snell_scene_destroy(scene);
    snell_scene_destroy(part);
    snell_builder_destroy(builder);
}

static bool is_opaque(void *context, size_t ray, const snell_crossing *candidate) {
    (void)context;
    return (ray + candidate->primitive + candidate->side) % 3 != 0 && candidate->u < 0.75F;
}

/* Random rays meet no edge, so their hits are their crossings. */
static void a_filter_leaves_the_first_hit_that_it_accepts(void **state) {
    (void)state;
    enum { RAYS = 3000 };
    static snell_ray rays[RAYS];
    static snell_hit hits[RAYS];
    rng random = {1};
    soup shapes = make_voxel_skin(&random, &(voxels){0}, true);
    add_sphere(&shapes, (vec3){2, 2, 2}, 1.7);
    snell_scene *scene = scene_of(shapes, NULL);
    for (size_t i = 0; i < RAYS; i++) {
        rays[i] = make_ray(
            (vec3){2.1, 2.3, -9},
            vec3_add((vec3){0, 0, 1}, random_in_cube(&random, i % 512 < 256 ? 0.3 : 0.01)));
    }
    snell_crossing_list *list = NULL;
    assert_done(snell_list_crossings(scene, rays, &list, RAYS, NULL));
    assert_done(snell_trace(scene, rays, hits, RAYS, &(snell_query){.filter = is_opaque}));
    size_t rejected = 0;
    for (size_t i = 0; i < RAYS; i++) {
        size_t at = list->starts[i];
        for (; at < list->starts[i + 1] && !is_opaque(NULL, i, &list->crossings[at]); at++) {
            rejected++;
        }
        assert_same_bits(hits[i].t, at < list->starts[i + 1] ? list->crossings[at].t : INFINITY);
    }
    assert_true(rejected > RAYS / 4);
    snell_crossing_list_destroy(list);
    snell_scene_destroy(scene);
}

static void each_hit_of_stacked_cubes_comes_after_the_last(void **state) {
    (void)state;
    soup shapes = {0};
    for (int z = 0; z < 3; z++) {
        add_cube(&shapes, (vec3){0, 0, z}, 1);
    }
    snell_scene *scene = scene_of(shapes, NULL);
    const snell_ray64 ray = {{.3, .6, -1}, 0, {0, 0, 1}, INFINITY};
    const double expected[] = {1, 2, 2, 3, 3, 4, INFINITY, INFINITY};
    snell_hit64 hit = {.t = -INFINITY};
    for (size_t i = 0; i < COUNT(expected); i++) {
        const snell_query query = {.after = &hit};
        bool occluded;
        uint32_t left;
        assert_done(snell_occluded64(scene, &ray, &occluded, 1, &query));
        assert_done(snell_count_crossings64(scene, &ray, &left, 1, &query));
        assert_done(snell_trace64(scene, &ray, &hit, 1, &query));
        assert_same_bits(hit.t, expected[i]);
        assert_int_equal(occluded, i < 6);
        assert_int_equal(left, i < 6 ? 6 - i : 0);
    }
    assert_fails(snell_contains(scene, ray.origin, &(bool){0}, 1, &(snell_query){.after = &hit}),
                 SNELL_UNSUPPORTED, "after");
    snell_scene_destroy(scene);
}

/* Every face is there three times: in the scene, and in two instances. Random rays meet no edge, so
 * their hits are their crossings. */
static void a_loop_with_after_meets_the_listed_crossings_in_order(void **state) {
    (void)state;
    enum { RAYS = 1000 };
    static snell_ray rays[RAYS];
    static snell_hit hits[RAYS];
    rng random = {2};
    soup skin = make_voxel_skin(&random, &(voxels){0}, false);
    snell_builder *builder = new_builder();
    add_triangles(builder, skin.triangles, SNELL_FLOAT, skin.triangle_count);
    snell_scene *part = build_scene(builder, NULL);
    for (int i = 0; i < 2; i++) {
        assert_done(snell_add_instance(builder, part,
                                       (double[12]){1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, i}, NULL));
    }
    snell_scene *scene = build_scene(builder, NULL);
    for (size_t i = 0; i < RAYS; i++) {
        rays[i] = make_ray(
            (vec3){2.1, 2.3, -9},
            vec3_add((vec3){0, 0, 1}, random_in_cube(&random, i % 512 < 256 ? 0.3 : 0.01)));
        hits[i].t = -INFINITY;
    }
    snell_crossing_list *list = NULL;
    assert_done(snell_list_crossings(scene, rays, &list, RAYS, NULL));
    size_t met = 0;
    for (size_t step = 0; step < 20; step++) {
        assert_done(snell_trace(scene, rays, hits, RAYS, &(snell_query){.after = hits}));
        for (size_t i = 0; i < RAYS; i++) {
            const bool is_hit = list->starts[i] + step < list->starts[i + 1];
            const snell_crossing *crossing =
                is_hit ? &list->crossings[list->starts[i] + step] : NULL;
            assert_same_bits(hits[i].t, is_hit ? crossing->t : INFINITY);
            assert_int_equal(hits[i].primitive, is_hit ? crossing->primitive : SNELL_NONE);
            assert_int_equal(hits[i].instance, is_hit ? crossing->instance : SNELL_NONE);
            met += is_hit;
        }
    }
    assert_true(met == list->starts[RAYS] && met > RAYS);
    snell_crossing_list_destroy(list);
    snell_scene_destroy(scene);
    snell_scene_destroy(part);
    snell_builder_destroy(builder);
    free_soup(&skin);
}

static void every_path_follows_the_rules_alike(void **state) {
    (void)state;
    enum { RAYS = 3 * RUN_LENGTH };
    static snell_hit64 first[RAYS];
    static uint32_t masks[RAYS];
    for (uint64_t round = 0; round < 8 * seed_count(); round++) {
        const soup_form form = round % 2 ? FORM_MIXED : (soup_form)(round / 2 % FORM_COUNT);
        wide_trial test =
            start_wide_trial(round, form, (wide_form){round % 3 ? 1 : 0.3, {0, 0, 0}, 1}, 80, RAYS);
        assert_done(snell_set_geometry_mask(test.builder, 0, 3));
        snell_scene *part = build_scene(test.builder, NULL);
        assert_done(snell_trace64(part, test.rays, first, RAYS, NULL));
        if (round % 4 > 1) {
            assert_done(snell_add_instance(test.builder, part,
                                           (double[12]){0, 1, 0, 0, 1, 0, 0, 0, 0, 0, 1, 0}, NULL));
            assert_done(snell_set_instance_mask(test.builder, 0, 6));
        }
        for (uint32_t i = 0; i < RAYS; i++) {
            masks[i] = i % 8;
        }
        const snell_query rules = {.flags = (uint32_t)(round % 3),
                                   .skip = (const snell_id *)&first->primitive,
                                   sizeof *first,
                                   masks,
                                   is_opaque};
        check_every_build(test.builder, test.rays, RAYS, &rules, test.floats.name);
        snell_scene_destroy(part);
        end_wide_trial(&test);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(culling_takes_one_side),
        cmocka_unit_test(a_ray_on_a_surface_skips_it_by_id),
        cmocka_unit_test(masks_need_a_bit_in_common),
        cmocka_unit_test(a_filter_leaves_the_first_hit_that_it_accepts),
        cmocka_unit_test(each_hit_of_stacked_cubes_comes_after_the_last),
        cmocka_unit_test(a_loop_with_after_meets_the_listed_crossings_in_order),
        cmocka_unit_test(every_path_follows_the_rules_alike),
    };
    return run_test_array(tests);
}
