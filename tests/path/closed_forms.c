/* Scenes whose radiance a formula gives. */
#include "mean.h"
#include "world/elementary.h"

/* A white floor's origin, seen from low down through a very narrow lens. */
static pixel_color floor_under(const char *lights, const char *objects, uint32_t samples) {
    return mean_of(
        scene("{'camera': {'eye': [3, 0.3, 0], 'at': [0, 0, 0], 'fov': 0.001}, 'sky': [0, 0, 0],"
              "'lights': [%s], 'materials': {'floor': {'color': 1},"
              "'lamp': {'color': 0, 'emission': 1},"
              "'faint': {'color': 0, 'emission': 1, 'transparency': 0.75},"
              "'glass': {'type': 'glass'},"
              "'pane': {'type': 'glass', 'thin': true}, 'veil': {'color': 0, 'transparency': 0.3}},"
              "'objects': [{'type': 'box', 'lower': [-9, -1, -9], 'upper': [9, 0, 9],"
              "'material': 'floor'}%s]}",
              lights, objects),
        samples, 1);
}

#define SQUARE(material)                                                                           \
    ", {'type': 'box', 'lower': [-1, 1, -1], 'upper': [1, 1, 1], 'material': '" material "'}"

static void lamps_follow_the_units(void **state) {
    (void)state;
    assert_grey(floor_under("{'position': [0, 4, 3], 'intensity': 50}", "", 2),
                50 * 0.8 / 25 / SNL_PI, 1e-4);
    assert_grey(floor_under("{'type': 'sun', 'direction': [0, -3, 4], 'intensity': 2},"
                            "{'position': [0, 2, 0], 'intensity': 5, 'falloff': false},"
                            "{'type': 'spot', 'position': [0, 2, 0], 'intensity': 4},"
                            "{'type': 'spot', 'position': [0, 1, 0], 'direction': [1, 0, 0]}",
                            "", 256),
                (2 * 0.6 + 5 + 1) / SNL_PI, 0.005);
}

static void glowing_shapes_give_their_form_factors(void **state) {
    (void)state;
    const double square = 4 / SNL_PI * sqrt(0.5) * atan(sqrt(0.5));
    assert_grey(floor_under("", SQUARE("lamp"), 256), square, 0.002);
    assert_grey(floor_under("", SQUARE("faint"), 256), square / 4, 0.001);
    assert_grey(floor_under("",
                            ", {'type': 'mesh', 'vertices': [[-1, 1, -1], [1, 1, -1], [1, 1, 1],"
                            "[-1, 1, 1]], 'triangles': [[0, 1, 2], [0, 2, 3]], 'material': 'lamp'}",
                            256),
                square, 0.002);
    assert_grey(
        floor_under("", ", {'type': 'sphere', 'center': [0, 4, 3], 'material': 'lamp'}", 64),
        0.8 / 25, 1e-4);
}

static void light_passes_panes_and_veils(void **state) {
    (void)state;
    const char *sun = "{'type': 'sun', 'intensity': 1}";
    assert_grey(floor_under(sun, SQUARE("pane"), 4), 0.96 / SNL_PI, 1e-5);
    assert_grey(floor_under(sun, SQUARE("veil"), 4), 0.3 / SNL_PI, 1e-5);
}

#define SLAB(material)                                                                             \
    ", {'lower': [-99, 1, -99], 'upper': [99, 1.1, 99], 'material': '" material "'}"

static void suns_and_lamps_shine_through_solid_glass(void **state) {
    (void)state;
    const char *sun = "{'type': 'sun', 'intensity': 1}";
    assert_grey(floor_under(sun, SLAB("glass"), 4), 0.9216 / SNL_PI, 1e-5);
    assert_grey(floor_under("{'position': [0, 2, 0], 'intensity': 4}", SLAB("glass"), 4),
                0.9216 / SNL_PI, 1e-4);
    /* Paths through frosted glass could find the sun again. A dark floor adds next to no bounces.
     */
    const pixel_color frosted =
        mean_of(scene("{'camera': {'eye': [3, 0.3, 0], 'at': [0, 0, 0], 'fov': 0.001},"
                      "'lights': [%s], 'materials': {'floor': {'color': 0.01},"
                      "'frosted': {'type': 'glass', 'roughness': 0.3}}, 'objects': [{'material':"
                      "'floor', 'lower': [-9, -1, -9], 'upper': [9, 0, 9]}" SLAB("frosted") "]}",
                      sun),
                256, 0);
    assert_grey(frosted, 0.01 * 0.9216 / SNL_PI, 0.01 * 0.08 / SNL_PI);
}

static void thousands_of_lamps_add_up(void **state) {
    (void)state;
    snell_world *world = scene("{'camera': {'eye': [3, 0.3, 0], 'at': [0, 0, 0], 'fov': 0.001},"
                               "'materials': {'floor': {'color': 1}}, 'objects': [{'type': 'box',"
                               "'lower': [-1, -1, -1], 'upper': [1, 0, 1], 'material': 'floor'}]}");
    uint32_t lamp = 0;
    assert_ok(snell_world_add_material(world, &(snell_material){.emission = {99, 99, 99}}, &lamp));
    double expected = 0;
    for (int x = -32; x < 32; x++) {
        for (int z = -32; z < 32; z++) {
            assert_ok(snell_world_add_sphere(world, (double[]){x, 2, z}, 0.02, lamp));
            expected += 99 * 0.02 * 0.02 * 2 / pow(x * x + 4 + z * z, 1.5);
        }
    }
    /* One sample for each lamp would be far too few, if they were chosen evenly. */
    assert_grey(mean_of(world, 64, 1), expected, 0.02 * expected);
}

static pixel_color in_glowing_room(double scale, uint32_t depth) {
    return mean_of(scene("{'camera': {'eye': [0, 0, 0], 'at': [0, 0, %g]}, 'materials': {'m':"
                         "{'color': [0.2, 0.5, 0.8], 'emission': 1}}, 'objects': [{'type': 'box',"
                         "'lower': [%g, %g, %g], 'upper': [%g, %g, %g], 'material': 'm'}]}",
                         scale, -scale, -scale, -scale, scale, scale, scale),
                   1024, depth);
}

static void bounces_make_a_geometric_series(void **state) {
    (void)state;
    for (int power = -6; power <= 6; power += 6) {
        assert_color(in_glowing_room(pow(10, power), 0), 1.25, 2, 5, 0.03);
    }
    assert_color(in_glowing_room(1, 1), 1.2, 1.5, 1.8, 0.003);
    assert_color(in_glowing_room(1, 2), 1.24, 1.75, 2.44, 0.005);
}

static pixel_color through(const char *glass, const char *more) {
    return mean_of(
        scene("{'camera': {'eye': [0, 0, 5], 'at': [0, 0, 0], 'fov': 0.001}, 'materials': {"
              "'glass': {'type': 'glass' %s}, 'water': {'type': 'glass', 'ior': 1.33},"
              "'lamp': {'color': 0, 'emission': 1}}, 'objects': ["
              "{'type': 'box', 'lower': [-9, -9, -5], 'upper': [9, 9, -4], 'material': 'lamp'},"
              "{'type': 'box', 'lower': [-9, -9, -1], 'upper': [9, 9, 1], 'material': 'glass'}%s]}",
              glass, more),
        1024, 0);
}

static void slabs_transmit_as_fresnel_says(void **state) {
    (void)state;
    const char *water =
        ", {'type': 'box', 'lower': [-8, -8, -0.5], 'upper': [8, 8, 0.5], 'material': 'water'}";
    assert_grey(through("", ""), 0.923077, 0.001);
    assert_grey(through("", water), 0.916946, 0.001);
    assert_grey(through(", 'priority': 1", water), 0.923077, 0.001);
    assert_color(through(", 'ior': 1, 'absorption': [0, 0.1, 1]", ""), 1, exp(-0.2), exp(-2), 1e-4);
}

/* A lens of diameter 2 that is focused at 10 blurs a point at 5 over a disc of radius 0.5. */
static void a_lens_blurs_what_is_out_of_focus(void **state) {
    (void)state;
    for (int focus = 5; focus <= 10; focus += 5) {
        const pixel_color seen = mean_of(
            scene("{'camera': {'eye': [0, 0, 5], 'at': [0, 0, 0], 'fov': 0.001, 'aperture': 2,"
                  "'focus': %d}, 'materials': {'m': {'color': 0, 'emission': 1}}, 'objects': [{"
                  "'type': 'box', 'lower': [-0.2, -0.2, 0], 'upper': [0.2, 0.2, 0],"
                  "'material': 'm'}]}",
                  focus),
            256, 0);
        assert_grey(seen, focus == 5 ? 1 : 0.16 / (SNL_PI * 0.25), 0.003);
    }
}

static void own_rays_see_the_same_light(void **state) {
    (void)state;
    snell_world *world = scene("{'sky': [1, 2, 3], 'materials': {'m': {'color': 0.5}},"
                               "'objects': [{'type': 'sphere', 'material': 'm'}]}");
    snell_stage *stage = NULL;
    assert_ok(snell_stage_build(world, NULL, &stage));
    const snell_ray rays[] = {{{0, 0, 5}, 0, {0, 0, -7}, INFINITY},
                              {{0, 0, 5}, 0, {0, 0, -2}, 1.9F},
                              {{0, 0, 5}, 0, {0, 0, 0}, INFINITY},
                              {{0, 0, 5}, 0, {NAN, 0, 1}, INFINITY},
                              {{0, 0, 0}, 0, {0, 0, 1}, INFINITY}};
    pixel_color seen[COUNT(rays)];
    assert_ok(snell_trace_radiance(stage, NULL, rays, &seen->red, COUNT(rays), NULL));
    assert_color(seen[0], 0.5, 1, 1.5, 1e-5);
    assert_color(seen[1], 1, 2, 3, 0);
    for (size_t i = 2; i < COUNT(rays); i++) {
        assert_grey(seen[i], 0, 0);
    }
    assert_ok(snell_trace_radiance(stage, &(snell_render_options){.clamp = 1.5F}, rays + 1,
                                   &seen->red, 1, NULL));
    assert_color(seen[0], 0.5, 1, 1.5, 1e-6);
    snell_stage_destroy(stage);
    snell_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(lamps_follow_the_units),
                                       cmocka_unit_test(glowing_shapes_give_their_form_factors),
                                       cmocka_unit_test(light_passes_panes_and_veils),
                                       cmocka_unit_test(suns_and_lamps_shine_through_solid_glass),
                                       cmocka_unit_test(thousands_of_lamps_add_up),
                                       cmocka_unit_test(bounces_make_a_geometric_series),
                                       cmocka_unit_test(slabs_transmit_as_fresnel_says),
                                       cmocka_unit_test(a_lens_blurs_what_is_out_of_focus),
                                       cmocka_unit_test(own_rays_see_the_same_light)};
    return run_test_array(tests);
}
