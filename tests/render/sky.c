/* Skies from images, spot lights, and what becomes of the picture afterwards. */
#include "render/studio.h"

enum { COLUMNS = 128, ROWS = 64 };

static float sky_pixels[ROWS][COLUMNS][3];

static snell_world *under_sky(snell_world *world, double turn) {
    snell_sky sky = {{1, 1, 1}, .turn = turn};
    assert_ok(snell_world_add_image(world, &(snell_picture){sky_pixels, COLUMNS, .height = ROWS},
                                    &sky.image));
    assert_ok(snell_world_set_sky(world, &sky));
    return world;
}

static void the_images_middle_is_toward_x_and_it_is_not_mirrored(void **state) {
    (void)state;
    for (int i = 0; i < ROWS * COLUMNS; i++) {
        const int row = i / COLUMNS;
        sky_pixels[row][i % COLUMNS][RED] = ((float)(i % COLUMNS) + 0.5F) / COLUMNS;
        sky_pixels[row][i % COLUMNS][GREEN] = ((float)row + 0.5F) / ROWS;
    }
    const struct {
        const char *view;
        double turn, u, v;
    } cases[] = {{"[1, 0, 0]", 0, 0.5, 0.5},
                 {"[0, 1, 1]", 0, 0.75, 0.25},
                 {"[0, 0, -1]", 90, 0.5, 0.5},
                 {"[0, -1, -1], 'up': [0, 0, 1]", 0, 0.75, 0.75}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        snell_world *world =
            scene("{'camera': {'eye': [0, 0, 0], 'fov': 0.1, 'at': %s}}", cases[i].view);
        assert_color(look(under_sky(world, cases[i].turn), 1), cases[i].u, cases[i].v, 0, 1e-5);
    }
}

/* A sky of 1 + y gives a normal n the irradiance pi (1 + 2 n.y / 3). */
static void a_matte_surface_gets_the_skys_irradiance(void **state) {
    (void)state;
    for (int i = 0; i < ROWS * COLUMNS; i++) {
        const int row = i / COLUMNS;
        rgb_to_floats((rgb){1 + cosf((float)M_PI * ((float)row + 0.5F) / ROWS), 1, 0},
                      sky_pixels[row][i % COLUMNS]);
    }
    for (int y = -2; y <= 2; y += 2) {
        const double rise = y / hypot(y, 3);
        snell_world *world =
            scene("{'camera': {'eye': [0, %d, 3], 'at': [0, 0, 0]}, 'objects': [{}]}", y);
        assert_color(look(under_sky(world, 0), 1), 0.8 * (1 + 2 * rise / 3), 0.8, 0, 2e-3);
    }
}

static void a_bright_spot_casts_a_shadow_and_keeps_its_light(void **state) {
    (void)state;
    memset(sky_pixels, 0, sizeof sky_pixels);
    sky_pixels[16][64][RED] = 1000;
    const double from_top = M_PI * 16.5 / ROWS;
    const double solid_angle = 2 * M_PI / COLUMNS * (cos(M_PI * 16 / ROWS) - cos(M_PI * 17 / ROWS));
    const double lit = 0.8 / M_PI * 1000 * solid_angle * cos(from_top);
    for (int shaded = 0; shaded < 2; shaded++) {
        snell_world *world = scene("{'camera': {'eye': [0, 1, 1], 'at': [0, 0, 0]}, 'objects': "
                                   "[{'lower': [-9, -1, -9], 'upper': [9, 0, 9]},"
                                   "{'center': [%d, 3, 0]}]}",
                                   shaded ? 3 : -3);
        assert_near(look(under_sky(world, 0), 1).red, shaded ? 0 : lit, 0.005 * lit);
    }
}

static void a_spot_and_a_range_follow_gltfs_curves(void **state) {
    (void)state;
    for (int degrees = 5; degrees < 60; degrees += 10) {
        const double angle = degrees * M_PI / 180;
        const double cone = fmin(fmax((cos(angle) - cos(M_PI * 40 / 180)) /
                                          (cos(M_PI * 20 / 180) - cos(M_PI * 40 / 180)),
                                      0),
                                 1);
        const double distance = 2 / cos(angle);
        const double expected = 0.8 / M_PI * 10 * cos(angle) / (distance * distance) * cone * cone *
                                (1 - pow(distance / 4, 4));
        snell_world *world =
            scene("{'camera': {'eye': [0, 1, 1], 'at': [%.17g, 0, 0]}, 'objects': [{'lower': [-9, "
                  "-1, -9], 'upper': [9, 0, 9]}],"
                  "'lights': [{'type': 'spot', 'position': [0, 2, 0], 'intensity': 10, "
                  "'inner_angle': 20, 'outer_angle': 40, 'range': 4}]}",
                  2 * tan(angle));
        assert_near(look(world, 1).red, expected, 2e-6);
    }
}

static void render_pixel(snell_world *world, snell_picture picture, uint32_t samples) {
    snell_stage *stage = NULL;
    picture.width = picture.height = 1;
    assert_ok(snell_stage_build(world, NULL, &stage));
    assert_ok(snell_render(stage, &(snell_render_options){.samples = samples}, &picture, NULL));
    snell_stage_destroy(stage);
    snell_world_destroy(world);
}

static void a_transparent_background_leaves_no_fringe(void **state) {
    (void)state;
    const char *half = "{'camera': {'eye': [0, 0, 5], 'at': [0, 0, 0], 'height': 1}, 'sky': [0, 9, "
                       "0], 'materials': {'m': {'type': 'unlit', 'color': [1, 0, 0],"
                       "'transparency': %g}}, 'objects': [{'lower': [%d, -1, 0], 'upper': [2, 1, "
                       "0], 'material': 'm'}]}";
    float floats[4];
    uint8_t bytes[4];
    render_pixel(scene(half, 0.0, 0), (snell_picture){floats, .format = SNELL_RGBA_FLOAT}, 4);
    assert_memory_equal(floats, ((float[]){0.5F, 0, 0, 0.5F}), sizeof floats);
    render_pixel(scene(half, 0.5, 0), (snell_picture){bytes, .format = SNELL_RGBA_SRGB8}, 4);
    assert_memory_equal(bytes, ((uint8_t[]){255, 0, 0, 64}), sizeof bytes);
    render_pixel(scene(half, 0.0, 1), (snell_picture){bytes, .format = SNELL_RGBA_SRGB8}, 4);
    assert_memory_equal(bytes, ((uint8_t[]){0, 0, 0, 0}), sizeof bytes);
}

/* By the specification's formulas: F90 = 0.04, Ks = 0.76, Kd = 0.15. */
static void the_neutral_curve_is_khronoss(void **state) {
    (void)state;
    assert_color(as_pixel(snl_neutral_tone((rgb){0.54F, 0.34F, 0.14F})), 0.5, 0.3, 0.1, 1e-6);
    assert_color(as_pixel(snl_neutral_tone((rgb){0.04F, 0.5F, 0.04F})), 0.01, 0.47, 0.01, 1e-6);
    const double peak = 1 - 0.24 * 0.24 / (4 + 1 - 2 * 0.76);
    const double white = peak * (1 - 1 / (0.15 * (4 - peak) + 1));
    assert_color(as_pixel(snl_neutral_tone((rgb){4, 0, 0})), peak, white, white, 1e-6);
    uint8_t bytes[3];
    render_pixel(scene("{'sky': 0.27}"),
                 (snell_picture){bytes, .format = SNELL_RGB_SRGB8, .exposure = 1,
                                 .tone = SNELL_TONE_NEUTRAL},
                 1);
    assert_int_equal(bytes[0], 188);
}

static void the_chosen_exposure_undoes_any_strength_of_light(void **state) {
    (void)state;
    for (int power = -6; power <= 9; power += 5) {
        snell_world *world = scene("{'camera': {'eye': [0, 0, 9], 'at': [0, 0, 0]}, 'lights': "
                                   "[{'direction': [0, 0, -1], 'intensity': 1e%d}],"
                                   "'objects': [{'lower': [-1, -1, -1]}]}",
                                   power);
        snell_stage *stage = NULL;
        float exposure = 0;
        assert_ok(snell_stage_build(world, NULL, &stage));
        assert_ok(snell_choose_exposure(stage, NULL, 640, 480, &exposure));
        assert_near(0.8 / M_PI * pow(10, power) * exp2((double)exposure), 0.6, 0.2);
        snell_stage_destroy(stage);
        snell_world_destroy(world);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_images_middle_is_toward_x_and_it_is_not_mirrored),
        cmocka_unit_test(a_matte_surface_gets_the_skys_irradiance),
        cmocka_unit_test(a_bright_spot_casts_a_shadow_and_keeps_its_light),
        cmocka_unit_test(a_spot_and_a_range_follow_gltfs_curves),
        cmocka_unit_test(a_transparent_background_leaves_no_fringe),
        cmocka_unit_test(the_neutral_curve_is_khronoss),
        cmocka_unit_test(the_chosen_exposure_undoes_any_strength_of_light),
    };
    return run_test_array(tests);
}
