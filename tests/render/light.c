/* Units, shadows and glowing surfaces, against closed forms. */
#include "render/studio.h"

#define CAMERA "'camera': {'eye': [0, 0.5, 0.5], 'at': [0, 0, 0]}"
#define FLOOR "{'material': 'floor', 'lower': [-50, -1, -50], 'upper': [50, 0, 50]}"
#define MATERIALS                                                                                  \
    "'materials': {'floor': {'color': [1, 0.5, 0.25]}, 'lamp': {'color': 0, 'emission': 3}}"

/* The radiance of the floor at the origin. */
static pixel_color floor_with(const char *keys, const char *objects) {
    return look(scene("{" CAMERA ", " MATERIALS ", %s 'objects': [" FLOOR "%s]}", keys, objects),
                0);
}

static void lights_have_their_units(void **state) {
    (void)state;
    double point = 40 * 0.8 / 25 / M_PI;
    double sun = 2 * 0.8 / M_PI;
    assert_color(floor_with("'lights': [{'position': [3, 4, 0], 'intensity': 40}],", ""), point,
                 point / 2, point / 4, 1e-6);
    assert_color(floor_with("'lights': [{'direction': [6, -8, 0], 'intensity': [2, 4, 0]}],", ""),
                 sun, sun, 0, 1e-6);
    assert_near(
        floor_with("'lights': [{'position': [3, 4, 0], 'intensity': 2, 'falloff': false}],", "")
            .red,
        sun, 1e-6);
    assert_color(floor_with("'sky': [1, 2, 3],", ""), 1, 1, 0.75, 1e-6);
    assert_color(floor_with("'lights': [{'position': [0, 4, 0], 'intensity': 0}],", ""), 0, 0, 0,
                 0);
}

static void a_shadow_leaves_only_the_ambient_light(void **state) {
    (void)state;
    const char *ball = ", {'center': [0, 2, 0], 'radius': 0.5}";
    assert_near(
        floor_with("'sky': {'ambient': 0.25}, 'lights': [{'position': [0, 4, 0]}],", ball).red,
        0.25, 1e-7);
    assert_near(floor_with("'lights': [{'position': [0, 4, 0], 'shadow': false}],", ball).red,
                1 / (16 * M_PI), 1e-7);
    assert_near(floor_with("'lights': [{'position': [0, 1, 0]}],", ball).red, 1 / M_PI, 1e-6);
}

static void white_and_clear_things_vanish_under_a_white_sky(void **state) {
    (void)state;
    const char *materials[] = {"'color': 1",
                               "'type': 'plastic', 'color': 1",
                               "'type': 'plastic', 'color': 1, 'roughness': 0.1",
                               "'type': 'metal'",
                               "'type': 'metal', 'roughness': 0.2",
                               "'type': 'glass'",
                               "'type': 'metal', 'roughness': 0.7"};
    for (size_t i = 0; i < COUNT(materials); i++) {
        snell_world *world = scene(
            "{'sky': 1, 'materials': {'it': {%s}}, 'objects': [{'material': 'it'}]}", materials[i]);
        shot taken = shoot(world, 24, 24, (snell_render_options){.depth = 200});
        assert_in_range(taken.stats.camera_hits, 300, 500);
        for (size_t pixel = 0; pixel < 24 * 24; pixel++) {
            assert_near(taken.pixels[pixel].green, 1, 1e-4);
        }
        free(taken.pixels);
    }
}

static void a_lamp_on_a_sloping_ceiling_is_not_shadowed_by_it(void **state) {
    (void)state;
    const char *text = "{'camera': {'eye': [0.3, 1, 0.2], 'at': [0, 0, 0], 'fov': 100}, " MATERIALS
                       ", 'lights': [{'position': [0.7, 2.073, 0.1]}], 'objects': [" FLOOR "%s]}";
    const char *ceiling = ", {'vertices': [[-9, 0.83, -9], [9, 2.63, -9], [0, 2.27, 9]]}";
    shot open = shoot(scene(text, ""), 48, 48, (snell_render_options){0});
    shot covered = shoot(scene(text, ceiling), 48, 48, (snell_render_options){0});
    for (size_t i = 0; i < 48 * 48; i++) {
        assert_true(open.pixels[i].red > 0);
        assert_near(covered.pixels[i].red, open.pixels[i].red, 1e-6);
    }
    free(open.pixels);
    free(covered.pixels);
}

/* From a point to a parallel square that is centred above it. */
static double form_factor(double half_side, double height) {
    double sine = half_side / hypot(half_side, height);
    return 4 / M_PI * sine * atan(sine);
}

#define SQUARE_LAMP                                                                                \
    ", {'material': 'lamp', 'vertices': [[-1, 2, -1], [1, 2, -1], [1, 2, 1], [-1, 2, 1]],"         \
    "'triangles': [[0, 1, 2], [0, 2, 3]]}"
#define CEILING ", {'lower': [-9, 2, -9], 'upper': [9, 3, 9]}"

static void glowing_surfaces_light_the_floor(void **state) {
    (void)state;
    double square = 3 * form_factor(1, 2);
    const char *lamps[] = {SQUARE_LAMP, CEILING SQUARE_LAMP,
                           ", {'material': 'lamp', 'lower': [-1, 2, -1], 'upper': [1, 2, 1]}",
                           ", {'material': 'lamp', 'lower': [-1, 2, -1], 'upper': [1, 2.5, 1]}"};
    for (size_t i = 0; i < COUNT(lamps); i++) {
        assert_near(floor_with("", lamps[i]).red, square, 0.03 * square);
    }
    assert_near(floor_with("", ", {'material': 'lamp', 'center': [3, 4, 0]}").red, 3 * 0.8 / 25,
                1e-6);
    assert_near(floor_with("", ", {'material': 'lamp', 'radius': 99}").red, 3, 1e-5);
    assert_near(floor_with("", SQUARE_LAMP ", {'lower': [-5, 1, -5], 'upper': [5, 1.1, 5]}").red, 0,
                0);
}

/* The light on the floor by each integrator, from a shape that emits only on one side. */
static void assert_side_gives(const char *side, const char *shape, double expected) {
    for (snell_integrator integrator = SNELL_WHITTED; integrator <= SNELL_PATH; integrator++) {
        snell_world *world =
            scene("{'camera': {'eye': [0, 0.5, 0.5], 'at': [0, 0, 0], 'fov': 0.01}, 'materials':"
                  "{'floor': {'color': 1}, 'lamp': {'color': 0, 'emission': 1, 'sides': '%s'}},"
                  "'objects': [" FLOOR ", {'material': 'lamp', %s}]}",
                  side, shape);
        const snell_render_options options = {
            .samples = integrator ? 4096 : 1, integrator ? 1 : 0, .integrator = integrator};
        const shot taken = shoot(world, 1, 1, options);
        assert_near(taken.pixels[0].red, expected, 0.04 * expected);
        free(taken.pixels);
    }
}

static void emission_follows_the_materials_sides(void **state) {
    (void)state;
    const double square = form_factor(1, 2);
    const struct {
        const char *shape;
        double from_front, from_back;
    } cases[] = {
        {"'vertices': [[-1, 2, -1], [1, 2, -1], [1, 2, 1], [-1, 2, 1]],"
         "'triangles': [[0, 1, 2], [0, 2, 3]]",
         square, 0},
        {"'vertices': [[-1, 2, -1], [1, 2, -1], [1, 2, 1], [-1, 2, 1]],"
         "'triangles': [[0, 2, 1], [0, 3, 2]]",
         0, square},
        {"'lower': [-1, 2, -1], 'upper': [1, 2, 1]", square, 0},
        {"'lower': [-1, 2, -1], 'upper': [1, 2.5, 1]", square, 0},
        {"'center': [0, 4, 0]", 1.0 / 16, 0},
        {"'radius': 9", 0, 1},
        {"'type': 'cone', 'base': [0, 2, 0], 'apex': [0, 2.1, 0], 'apex_radius': 1", 1.0 / 5, 0}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_side_gives("front", cases[i].shape, cases[i].from_front);
        assert_side_gives("back", cases[i].shape, cases[i].from_back);
    }
}

/* A matte point looks the same from everywhere, whichever camera the picture has. */
static void automatic_lights_do_not_move_with_the_camera(void **state) {
    (void)state;
    snell_world *world = scene("{'objects': [{'lower': [-3, -1, -3], 'upper': [3, 0, 3]},"
                               "{'center': [1.5, 1, 0]}]}");
    snell_stage *stage = NULL;
    assert_ok(snell_stage_build(world, NULL, &stage));
    pixel_color first = {0};
    for (int view = 0; view < 6; view++) {
        const snell_camera camera = {.eye = {4 * cos(view), 9, 4 * sin(view)}, .at = {-1, 0, 0.5}};
        const shot taken = shoot_stage(stage, 1, 1, (snell_render_options){.camera = &camera});
        first = view ? first : taken.pixels[0];
        assert_color(taken.pixels[0], first.red, first.green, first.blue, 1e-5);
        free(taken.pixels);
    }
    assert_true(first.red > 0.2);
    snell_stage_destroy(stage);
    snell_world_destroy(world);
}

static void samples_share_out_the_points_of_a_lamp(void **state) {
    (void)state;
    const char *text = "{'camera': {'eye': [0, 1, 1], 'at': [0, 0, 0], 'fov': 0.001}, " MATERIALS
                       ", 'objects': [" FLOOR SQUARE_LAMP "]}";
    shot one = shoot(scene(text, ""), 1, 1, (snell_render_options){.samples = 1});
    shot four = shoot(scene(text, ""), 1, 1, (snell_render_options){.samples = 4});
    assert_near(four.pixels[0].red, one.pixels[0].red, 1e-5);
    assert_int_equal(four.stats.shadow_rays, one.stats.shadow_rays);
    free(one.pixels);
    free(four.pixels);
}

static void a_lamp_shows_on_the_ceiling_that_it_lies_on(void **state) {
    (void)state;
    snell_world *world = scene("{'camera': {'eye': [0.1, 1, 0.3], 'at': [0, 2, 0]}, " MATERIALS
                               ", 'objects': [" FLOOR CEILING SQUARE_LAMP "]}");
    assert_near(look(world, 0).red, 3, 0);
}

static void smooth_metal_sees_a_lamp_once(void **state) {
    (void)state;
    for (int tenths = 0; tenths < 2; tenths++) {
        snell_world *world = scene(
            "{'camera': {'eye': [0, 1, 0.1], 'at': [0, 0, 0]}, 'materials': {'floor': {'type': "
            "'metal', 'roughness': %g}, 'lamp': {'color': 0, 'emission': 3}}, 'objects': [" FLOOR
                SQUARE_LAMP "]}",
            tenths / 10.0);
        assert_near(look(world, 0).red, 3, tenths ? 0.4 : 1e-6);
    }
}

static void a_highlight_has_the_ggx_peak(void **state) {
    (void)state;
    /* Head on, the model gives F / (4 pi alpha^2), where alpha is the roughness squared. */
    const char *text =
        "{'camera': {'eye': [0, 1, 0], 'at': [0, 0, 0]}, 'lights': [{'type': 'sun'}],"
        "'materials': {'floor': {'type': '%s', 'color': 0.5, 'roughness': 0.5}},"
        "'objects': [" FLOOR "]}";
    double peak = 1 / (4 * M_PI * 0.0625);
    assert_near(look(scene(text, "metal"), 0).red, 0.5 * peak, 1e-6);
    assert_near(look(scene(text, "plastic"), 0).red, 0.04 * peak + 0.96 * 0.5 / M_PI, 1e-6);
}

static void automatic_lights_come_only_when_there_is_nothing_else(void **state) {
    (void)state;
    assert_true(floor_with("", "").red > 0.2);
    assert_near(floor_with("'sky': 0,", "").red, 0, 0);
    assert_near(floor_with("'lights': [{'position': [0, -5, 0]}],", "").red, 0, 0);
    assert_near(floor_with("", ", {'material': 'lamp', 'center': [0, -5, 0]}").red, 0, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lights_have_their_units),
        cmocka_unit_test(a_shadow_leaves_only_the_ambient_light),
        cmocka_unit_test(white_and_clear_things_vanish_under_a_white_sky),
        cmocka_unit_test(a_lamp_on_a_sloping_ceiling_is_not_shadowed_by_it),
        cmocka_unit_test(glowing_surfaces_light_the_floor),
        cmocka_unit_test(emission_follows_the_materials_sides),
        cmocka_unit_test(automatic_lights_do_not_move_with_the_camera),
        cmocka_unit_test(samples_share_out_the_points_of_a_lamp),
        cmocka_unit_test(a_lamp_shows_on_the_ceiling_that_it_lies_on),
        cmocka_unit_test(smooth_metal_sees_a_lamp_once),
        cmocka_unit_test(a_highlight_has_the_ggx_peak),
        cmocka_unit_test(automatic_lights_come_only_when_there_is_nothing_else),
    };
    return run_test_array(tests);
}
