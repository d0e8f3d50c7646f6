/* Layers, cameras and names, against distances worked out by hand. */
#include "render/studio.h"

typedef struct all_layers {
    snell_layers view;
    float depth[64], range[64], normal[64][3], albedo[64][3];
    int32_t id[64];
} all_layers;

static void fill_layers(snell_world *world, const snell_camera *camera, uint32_t width,
                        uint32_t height, all_layers *out) {
    snell_stage *stage = NULL;
    assert_ok(snell_stage_build(world, NULL, &stage));
    out->view = (snell_layers){width,          height,         out->depth,   out->range,
                               out->normal[0], out->albedo[0], .id = out->id};
    assert_ok(
        snell_render_layers(stage, &(snell_render_options){.camera = camera}, &out->view, NULL));
    snell_stage_destroy(stage);
    snell_world_destroy(world);
}

static const double identity[16] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1};

static void a_calibrated_camera_follows_opencv(void **state) {
    (void)state;
    snell_camera camera = {.projection = SNELL_CALIBRATED,
                           .width = 4,
                           .height = 3,
                           .focal = {2, 2},
                           .principal = {1, 1}};
    assert_ok(snell_pose_camera(&camera, identity));
    all_layers got;
    /* The wall is missing where y, which points down, is above 0.5. */
    fill_layers(
        scene(
            "{'materials': {'red': {'color': [0.5, 0.25, 0]}}, 'objects': [{'center': [0, 0, -9]},"
            "{'lower': [-9, -9, 2], 'upper': [9, 0.5, 3], 'material': 'red'}]}"),
        &camera, 4, 3, &got);
    assert_near(got.depth[7], 2, 1e-6);
    assert_near(got.range[7], sqrt(8), 1e-6);
    assert_near(got.range[5], 2, 0);
    assert_near(got.range[0], sqrt(6), 1e-6);
    assert_int_equal(got.id[7], 1);
    assert_near(got.normal[7][2], -1, 0);
    assert_near(got.albedo[7][1], 0.25, 0);
    assert_near(got.depth[9], INFINITY, 0);
    assert_true(got.id[9] == -1 && got.normal[9][2] == 0 && got.albedo[9][0] == 0);

    uint8_t pixels[12][3];
    snell_picture picture = {pixels, 4, 3, .format = SNELL_RGB_SRGB8};
    double ends[2];
    assert_ok(snell_draw_layer(&got.view, SNELL_LAYER_RANGE, NULL, &picture, ends));
    assert_near(ends[0], 2, 0);
    assert_near(ends[1], 3, 1e-6);
    assert_true(pixels[5][0] == 255 && pixels[3][0] == 38 && pixels[9][0] == 0);
    assert_ok(snell_draw_layer(&got.view, SNELL_LAYER_NORMAL, NULL, &picture, NULL));
    assert_memory_equal(pixels[7], "\x80\x80\x00", 3);
    assert_refused(snell_draw_layer(&got.view, SNELL_LAYER_COST, NULL, &picture, NULL),
                   SNELL_BAD_ARGUMENT, "cost");

    double mirrored[16];
    memcpy(mirrored, identity, sizeof mirrored);
    mirrored[0] = -1;
    assert_refused(snell_pose_camera(&camera, mirrored), SNELL_BAD_ARGUMENT, "mirrors");
}

static void orthographic_rays_are_parallel(void **state) {
    (void)state;
    snell_camera camera = {.eye = {0, 0, 5}, .projection = SNELL_ORTHOGRAPHIC, .view_height = 3};
    all_layers got;
    fill_layers(scene("{'objects': [{'radius': 1.25}]}"), &camera, 3, 3, &got);
    assert_near(got.depth[4], 3.75, 1e-6);
    assert_near(got.depth[5], 5 - 0.75, 1e-6);
    assert_near(got.normal[5][0], 0.8, 1e-6);
    assert_near(got.normal[1][1], 0.8, 1e-6);
    assert_int_equal(got.id[0], -1);
}

static void brute_force_costs_every_primitive(void **state) {
    (void)state;
    enum { WIDTH = 200, HEIGHT = 80 };
    static uint32_t costs[HEIGHT][WIDTH];
    static uint8_t pixels[2][HEIGHT][WIDTH][3];
    snell_world *world = scene("{'objects': [{}, {'center': [3, 0, 0]}, {'lower': [-9, 0, 0]}]}");
    snell_stage *stage = NULL;
    assert_ok(
        snell_stage_build(world, &(snell_build_options){.structure = SNELL_BRUTE_FORCE}, &stage));
    const snell_layers layers = {WIDTH, HEIGHT, .cost = costs[0]};
    assert_ok(snell_render_layers(stage, NULL, &layers, NULL));
    assert_int_equal(costs[HEIGHT / 2][WIDTH / 2], 3);
    double ends[2];
    for (unsigned plain = 0; plain < 2; plain++) {
        assert_ok(snell_draw_layer(
            &layers, SNELL_LAYER_COST, &(snell_draw_options){.flags = plain * SNELL_DRAW_NO_SCALE},
            &(snell_picture){pixels[plain], WIDTH, HEIGHT, .format = SNELL_RGB_SRGB8}, ends));
    }
    uint8_t color[3];
    snell_heat_color(0.75, color);
    assert_true(ends[0] == 0 && ends[1] == 4);
    assert_memory_equal(pixels[1][HEIGHT - 1][0], color, 3);
    assert_memory_not_equal(pixels[0][HEIGHT - 1][0], color, 3);
    assert_memory_equal(pixels[0][0], pixels[1][0], sizeof pixels[0][0]);
    snell_stage_destroy(stage);
    snell_world_destroy(world);
}

static void groups_and_faces_keep_their_names_and_numbers(void **state) {
    (void)state;
    snell_world *world =
        load_text("named.obj", "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nv 2 0 0\nv 3 0 0\n"
                               "g empty\ng caf\xe9 table\nf 1 2 3 4\nf 1 2\n"
                               "g b\nf 2 5 3\ng caf\xe9 table\nf 5 6 3\n");
    assert_int_equal(snell_world_describe(world).objects, 2);
    assert_string_equal(snell_world_object_name(world, 0), "caf? table");
    assert_contains(snell_world_warning(world, 0), "not UTF-8");
    assert_string_equal(snell_world_object_name(world, 1), "b");
    assert_null(snell_world_object_name(world, 2));
    assert_ok(snell_world_set_object_name(world, 1, "bench"));
    assert_string_equal(snell_world_object_name(world, 1), "bench");
    assert_refused(snell_world_set_object_name(world, 2, "c"), SNELL_BAD_ARGUMENT, "no object 2");
    snell_stage *stage = NULL;
    assert_ok(snell_stage_build(world, NULL, &stage));
    static const uint32_t faces[] = {0, 0, 2, 3, SNELL_NONE};
    static const uint32_t objects[] = {0, 0, 1, 0, SNELL_NONE};
    for (uint32_t i = 0; i < COUNT(faces); i++) {
        snell_identity found = snell_stage_identify(stage, (snell_id){i, 0, SNELL_NONE});
        assert_int_equal(found.face, faces[i]);
        assert_int_equal(found.object, objects[i]);
    }
    snell_stage_destroy(stage);
    snell_world_destroy(world);
}

static void an_explained_pixel_has_fresnels_weights(void **state) {
    (void)state;
    snell_world *world = scene(
        "{'camera': {'eye': [0, 2, 2], 'at': [0, 0, 0]}, 'sky': 0.5,"
        "'lights': [{'direction': [0, -1, 0]}, {'position': [0, -3, 0]}, {'position': [0, 9, 30]}],"
        "'materials': {'pane': {'type': 'glass'}},"
        "'objects': [{'lower': [-9, -1, -9], 'upper': [9, 0, 9], 'material': 'pane'},"
        "{'lower': [-9, -5, -9], 'upper': [9, -4, 9]}, {'center': [0, 9, 30], 'radius': 1}]}");
    snell_stage *stage = NULL;
    assert_ok(snell_stage_build(world, NULL, &stage));
    snell_explained_ray rays[16];
    size_t count = 0;
    snell_render_options options = {.depth = 3};
    assert_ok(snell_explain_pixel(stage, &options, 1, 1, 0, 0, rays, COUNT(rays), &count));
    static const snell_ray_kind kinds[] = {
        SNELL_CAMERA_RAY,    SNELL_REFLECTED_RAY, SNELL_REFRACTED_RAY, SNELL_REFLECTED_RAY,
        SNELL_REFRACTED_RAY, SNELL_SHADOW_RAY,    SNELL_SHADOW_RAY,    SNELL_SHADOW_RAY};
    static const uint32_t parents[] = {SNELL_NONE, 0, 0, 2, 2, 4, 4, 4};
    assert_int_equal(count, COUNT(kinds));
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(rays[i].kind, kinds[i]);
        assert_int_equal(rays[i].parent, parents[i]);
    }
    assert_true(rays[1].escapes && !rays[2].escapes);
    assert_near(rays[1].fresnel, 0.050240, 1e-6);
    assert_near(rays[2].ior, 1.5, 0);
    assert_string_equal(snell_world_material_name(world, rays[2].medium), "pane");
    assert_near(rays[2].end[2], -tan(28.1255 * M_PI / 180), 1e-5);
    assert_near(rays[4].weight[0], (1 - 0.050240) * (1 - 0.050240), 1e-5);
    assert_int_equal(rays[4].medium, SNELL_NONE);
    assert_near(rays[5].throughput[0], 0.96 * 0.96, 1e-6);
    assert_near(rays[6].throughput[0], 1, 0);
    assert_int_equal(rays[7].lamp, 2);
    assert_int_equal(rays[7].identity.object, 2);
    assert_near(rays[7].throughput[0], 0, 0);
    snell_stage_destroy(stage);
    snell_world_destroy(world);
}

static void explained_rays_add_up_to_the_picture(void **state) {
    (void)state;
    enum { WIDTH = 9, HEIGHT = 7, ROOM = 8192 };
    snell_world *world = scene("{'camera': {'eye': [0, 1, 5], 'at': [0, 0, 0]}, 'sky': 0.2,"
                               "'lights': [{'position': [2, 4, 3], 'intensity': 30}, {'direction': "
                               "[1, -1, 0], 'shadow': false}],"
                               "'materials': {'g': {'type': 'glass', 'absorption': [1, 0, 0]}, "
                               "'p': {'type': 'plastic', 'roughness': 0.1},"
                               "'e': {'emission': 3}, 't': {'transparency': 0.5}},"
                               "'objects': [{'material': 'g'}, {'center': [1.5, 0, -1], "
                               "'material': 'e'}, {'center': [-1.5, 0, 0], 'material': 't'},"
                               "{'lower': [-9, -2, -9], 'upper': [9, -1, 9], 'material': 'p'}]}");
    snell_stage *stage = NULL;
    assert_ok(snell_stage_build(world, NULL, &stage));
    shot taken = shoot_stage(stage, WIDTH, HEIGHT, (snell_render_options){0});
    snell_ray camera_rays[WIDTH * HEIGHT];
    assert_ok(snell_camera_rays(stage, NULL, WIDTH, HEIGHT, camera_rays));
    snell_explained_ray *rays = must_allocate(ROOM, sizeof *rays);
    uint64_t counts[SNELL_ONWARD_RAY + 1] = {0};
    for (uint32_t pixel = 0; pixel < WIDTH * HEIGHT; pixel++) {
        size_t count = 0;
        assert_ok(snell_explain_pixel(stage, NULL, WIDTH, HEIGHT, pixel % WIDTH, pixel / WIDTH,
                                      rays, ROOM, &count));
        assert_memory_equal(&rays[0].ray, &camera_rays[pixel], sizeof(snell_ray));
        rgb sum = {0};
        for (size_t i = 0; i < count; i++) {
            sum += rgb_from_floats(rays[i].radiance);
            counts[rays[i].kind]++;
        }
        assert_color(taken.pixels[pixel], sum[RED], sum[GREEN], sum[BLUE], 1e-5);
    }
    /* The picture also counts the rays to the sky, which its pixels share. */
    assert_in_range(counts[SNELL_SHADOW_RAY], WIDTH * HEIGHT, taken.stats.shadow_rays);
    assert_int_equal(counts[SNELL_REFLECTED_RAY], taken.stats.reflection_rays);
    assert_int_equal(counts[SNELL_REFRACTED_RAY], taken.stats.refraction_rays);
    assert_true(counts[SNELL_ONWARD_RAY] > 0);
    free(rays);
    free(taken.pixels);
    snell_stage_destroy(stage);
    snell_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_calibrated_camera_follows_opencv),
        cmocka_unit_test(orthographic_rays_are_parallel),
        cmocka_unit_test(brute_force_costs_every_primitive),
        cmocka_unit_test(groups_and_faces_keep_their_names_and_numbers),
        cmocka_unit_test(an_explained_pixel_has_fresnels_weights),
        cmocka_unit_test(explained_rays_add_up_to_the_picture)};
    return run_test_array(tests);
}
