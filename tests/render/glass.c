/* Reflection, refraction and media, measured through whole renders. */
#include "render/studio.h"

#define MATERIALS                                                                                  \
    "'materials': {'lamp': {'color': 0, 'emission': 1}, 'black': {'color': 0},"                    \
    "'white': {'color': 1}, 'glass': {'type': 'glass'}, 'water': {'type': 'glass', 'ior': 1.33},"  \
    "'first': {'type': 'glass', 'priority': 1}, 'pane': {'type': 'glass', 'thin': true},"          \
    "'ink': {'type': 'glass', 'ior': 1, 'absorption': [0, 0.5, 1]},"                               \
    "'red': {'type': 'glass', 'color': [1, 0.5, 0]}, 'veil': {'color': 0, 'transparency': 0.25},"  \
    "'mirror': {'type': 'metal', 'color': [1, 0.5, 0.25]}}"

/* A wide layer between two depths along z. */
#define SLAB(material, lower, upper)                                                               \
    "{'material': '" #material "', 'lower': [-99, -99, " #lower "], 'upper': [99, 99, " #upper "]" \
    "}"
#define SHEET(material, z)                                                                         \
    "{'material': '" #material "', 'vertices': [[-99, -99, " #z "], [99, -99, " #z                 \
    "], [0, 99, " #z "]]}"

/* Looks at the origin from 10 away, this many degrees from the z axis. */
static snell_world *seen_at(double degrees, const char *more, const char *objects) {
    return scene("{'camera': {'eye': [%.17g, 0, %.17g], 'at': [0, 0, 0]}, %s" MATERIALS
                 ", 'objects': [%s]}",
                 10 * sin(degrees * M_PI / 180), 10 * cos(degrees * M_PI / 180), more, objects);
}

static float through(const char *objects, uint32_t depth) {
    return look(seen_at(0, "", objects), depth).red;
}

static void a_surface_reflects_by_fresnel(void **state) {
    (void)state;
    const char *glass_on_black = SLAB(glass, -2, 0) "," SLAB(black, -3, -1);
    const double expected[][2] = {{0, 0.04}, {45, 0.050240}, {80, 0.387704}};
    for (size_t i = 0; i < COUNT(expected); i++) {
        snell_world *world = seen_at(expected[i][0], "'sky': 1,", glass_on_black);
        assert_near(look(world, 2).red, expected[i][1], 1e-6);
    }
}

static void from_inside_reflection_becomes_total(void **state) {
    (void)state;
    /* The camera is in the glass, and the reflected ray meets a lamp that is in there too. */
    const char *objects = SLAB(glass, 0, 20) "," SLAB(lamp, 15, 16);
    assert_near(look(seen_at(41, "", objects), 2).red, 0.379751, 2e-5);
    assert_near(look(seen_at(41.82, "", objects), 2).red, 1, 1e-6);
}

static void a_refracted_ray_lands_where_snell_says(void **state) {
    (void)state;
    double x = -tan(28.1255 * M_PI / 180);
    char objects[512];
    (void)snprintf(
        objects, sizeof objects,
        SLAB(glass, -5, 0) ", {'material': 'lamp', 'center': [%.9f, 0, -1], 'radius': 1e-4}", x);
    assert_near(look(seen_at(45, "", objects), 2).red, 1 - 0.050240, 1e-6);
}

static void a_slab_transmits_with_all_inner_bounces(void **state) {
    (void)state;
    const char *objects = SLAB(glass, -1, 0) "," SLAB(lamp, -9, -8);
    assert_near(through(objects, 0), 0.923077, 3e-6); /* the branch that is dropped */
    assert_near(through(objects, 2), 0, 0);           /* the camera's ray counts as the first */
    assert_near(through(objects, 3), 0.96 * 0.96, 1e-6);
}

static void water_in_glass_refracts_against_the_glass(void **state) {
    (void)state;
    const char *objects = SLAB(glass, -3, 0) "," SLAB(water, -2, -1) "," SLAB(lamp, -9, -8);
    assert_near(through(objects, 5), 0.96 * 0.96 * pow(1 - 0.0036085, 2), 1e-6);
    /* The branches under 2^-16 that are dropped come to 3e-5. */
    assert_near(through(objects, 64), 0.916946, 5e-5);
}

static void priority_then_order_of_entry_decide_overlaps(void **state) {
    (void)state;
    /* Water inside glass that outranks it is not there at all, and costs no depth. */
    assert_near(through(SLAB(first, -3, 0) "," SLAB(water, -2, -1) "," SLAB(lamp, -9, -8), 3),
                0.96 * 0.96, 1e-6);
    /* Ink shows where it is in force: from z = -1 as the last one in, or from -2 if outranked. */
    const char *late = SLAB(glass, -2, 0) "," SLAB(ink, -4, -1) "," SLAB(lamp, -9, -8);
    const char *outranked = SLAB(first, -2, 0) "," SLAB(ink, -4, -1) "," SLAB(lamp, -9, -8);
    assert_near(look(seen_at(0, "", late), 4).blue, 0.96 * 0.96 * exp(-3), 1e-6);
    assert_near(look(seen_at(0, "", outranked), 4).blue, 0.96 * 0.96 * exp(-2), 1e-6);
}

static void the_camera_may_start_in_nested_media(void **state) {
    (void)state;
    assert_color(look(seen_at(0, "", SLAB(ink, 7, 20) "," SLAB(lamp, -9, -8)), 0), 1, exp(-1.5),
                 exp(-3), 1e-6);
    const char *nested = SLAB(glass, 0, 30) "," SLAB(water, 5, 20) "," SLAB(lamp, -9, -8);
    assert_near(through(nested, 3), (1 - 0.0036085) * 0.96, 1e-6);
    /* The back of one open sheet is no volume around the camera. */
    const char *behind = SHEET(ink, 11) "," SLAB(lamp, -9, -8);
    assert_color(look(seen_at(0, "", behind), 0), 1, 1, 1, 1e-6);
}

static void tints_mirrors_panes_and_veils_pass_their_share(void **state) {
    (void)state;
    assert_color(look(seen_at(0, "", SLAB(red, -1, 0) "," SLAB(lamp, -9, -8)), 3), 0.9216, 0.2304,
                 0, 1e-6);
    assert_color(look(seen_at(0, "'sky': 2,", SHEET(mirror, 0)), 0), 2, 1, 0.5, 1e-6);
    assert_near(through(SHEET(veil, 0) "," SHEET(veil, -1) "," SLAB(lamp, -9, -8), 1), 0.0625,
                1e-7);
    const char *unbent =
        SHEET(pane, 0) ", {'material': 'lamp', 'center': [-1, 0, -1], 'radius': 1e-4}";
    assert_near(look(seen_at(45, "", unbent), 0).red, 1 - 0.050240, 1e-6);
}

static pixel_color floor_under(const char *cover, const char *sun_direction, uint32_t flags) {
    snell_world *world = scene("{'camera': {'eye': [0, 0, 1], 'at': [0, 0, 0]}, " MATERIALS
                               ", 'lights': [{'direction': [%s],"
                               "'intensity': %.17g}], 'objects': [" SLAB(white, -1, 0) ", %s]}",
                               sun_direction, M_PI, cover);
    shot taken = shoot(world, 1, 1, (snell_render_options){.flags = flags});
    pixel_color color = taken.pixels[0];
    free(taken.pixels);
    return color;
}

static void glass_dims_a_shadow_ray(void **state) {
    (void)state;
    assert_color(floor_under(SLAB(red, 2, 3), "0, 0, -1", 0), 0.9216, 0.2304, 0, 1e-6);
    assert_color(floor_under(SLAB(ink, 2, 4), "0, 0, -1", 0), 1, exp(-1), exp(-2), 1e-6);
    assert_near(floor_under(SLAB(glass, 2, 5) "," SLAB(water, 3, 4), "0, 0, -1", 0).red,
                0.9216 * pow(1 - 0.0036085, 2), 1e-6);
    /* Past the critical angle, a pane still lets the light through. */
    assert_near(floor_under(SLAB(glass, 2, 3), "1, 0, -1", 0).red, pow(1 - 0.050240, 2) * sqrt(0.5),
                1e-6);
    assert_near(floor_under(SHEET(veil, 2), "0, 0, -1", 0).red, 0.25, 1e-6);
    assert_near(floor_under(SLAB(glass, 2, 3) "," SHEET(black, 4), "0, 0, -1", 0).red, 0, 0);
    assert_near(floor_under(SLAB(glass, 2, 3), "0, 0, -1", SNELL_RENDER_OPAQUE_SHADOWS).red, 0, 0);
}

static float floor_under_veils(int count) {
    char cover[2048] = "";
    for (int i = 0; i < count; i++) {
        size_t length = strlen(cover);
        (void)snprintf(cover + length, sizeof cover - length,
                       "%s{'material': 'veil', 'vertices': [[-9, -9, 2], [9, -9, 2], [0, 9, 2]], "
                       "'translate': [0, 0, %d]}",
                       i ? "," : "", i);
    }
    return floor_under(cover, "0, 0, -1", 0).red;
}

static void a_shadow_ray_is_dropped_once_it_is_faint(void **state) {
    (void)state;
    assert_near(floor_under_veils(7), 0x1p-14, 1e-10);
    assert_near(floor_under_veils(9), 0, 0);
}

static void glass_that_stands_on_a_floor_shows_it(void **state) {
    (void)state;
    snell_world *world = seen_at(0, "'sky': {'radiance': 1, 'ambient': 1},",
                                 SLAB(glass, 0, 1) "," SLAB(white, -1, 0));
    assert_near(look(world, 0).red, 1, 1e-6);
}

static void light_branches_are_dropped(void **state) {
    (void)state;
    /* Inner reflections weigh .96 * .04^n, and the third is the last above 2^-16. */
    shot taken = shoot(seen_at(0, "'sky': 1,", SLAB(glass, -1, 0)), 1, 1,
                       (snell_render_options){.depth = 1000});
    assert_int_equal(taken.stats.reflection_rays, 1 + 3);
    assert_int_equal(taken.stats.refraction_rays, 1 + 4);
    free(taken.pixels);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_surface_reflects_by_fresnel),
        cmocka_unit_test(from_inside_reflection_becomes_total),
        cmocka_unit_test(a_refracted_ray_lands_where_snell_says),
        cmocka_unit_test(a_slab_transmits_with_all_inner_bounces),
        cmocka_unit_test(water_in_glass_refracts_against_the_glass),
        cmocka_unit_test(priority_then_order_of_entry_decide_overlaps),
        cmocka_unit_test(the_camera_may_start_in_nested_media),
        cmocka_unit_test(tints_mirrors_panes_and_veils_pass_their_share),
        cmocka_unit_test(glass_dims_a_shadow_ray),
        cmocka_unit_test(a_shadow_ray_is_dropped_once_it_is_faint),
        cmocka_unit_test(glass_that_stands_on_a_floor_shows_it),
        cmocka_unit_test(light_branches_are_dropped),
    };
    return run_test_array(tests);
}
