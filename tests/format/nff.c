/* NFF, and the ray counts that Eric Haines published for his scenes. */
#include "render/studio.h"

#define VIEW "v from 0 0 5 at 0 0 0\nup 0 1 0 angle 90 hither 1 resolution 3 3 # a comment\n"

static void the_angle_runs_between_the_outermost_centres(void **state) {
    (void)state;
    snell_world *world = load_text("view.nff", VIEW "s\n0 0 0\n1");
    snell_stage *stage = NULL;
    snell_ray rays[9];
    assert_ok(snell_stage_build(world, NULL, &stage));
    assert_ok(snell_camera_rays(stage, NULL, 3, 3, rays));
    assert_near(rays[5].direction[0] / rays[5].direction[2], -1, 1e-6);
    assert_near(rays[5].tmin, 1, 0);
    snell_stage_destroy(stage);
    snell_world_destroy(world);
}

/* Four lights and the ambient term get a quarter each. */
static void light_is_shared_and_does_not_fall_off(void **state) {
    (void)state;
    const char *text = VIEW "b 0.5 0 1 l 0 0 9 l 0 0 900 l 0 0 -9 l 0 0 -9\nf 1 0.5 0 0.8 0.1 0 0 "
                            "0 p 3 -1 -1 0 1 -1 0 0 1 0";
    snell_world *world = load_text("lit.nff", text);
    world->materials.items[1].roughness = 0; /* no highlight */
    assert_color(look(world, 2), 0.8 * 0.75 + 0.05, 0.4 * 0.75, 0.1, 1e-6);
    assert_color(
        look(load_text("lit.nff", VIEW "l 0 0 9 1 0 0.5 f 1 1 1 0.5 0 0 0 0 s 0 0 0 1"), 1), 0.75,
        0.25, 0.5, 1e-6);
    /* A highlight's peak is the specular share of the light. */
    assert_near(
        look(load_text("lit.nff", VIEW "l 0 0 9 1 1 1 f 0 0 0 0 0.3 20 0 0 s 0 0 0 1"), 1).red, 0.3,
        1e-5);
}

static void a_negative_radius_shows_the_inside(void **state) {
    (void)state;
    const char *texts[] = {VIEW "s 0 0 0 -2", VIEW "c 0 -1 0 -2 0 1 0 -2"};
    for (size_t i = 0; i < COUNT(texts); i++) {
        snell_world *world = load_text("inside.nff", texts[i]);
        snell_stage *stage = NULL;
        float depth = 0;
        assert_ok(snell_stage_build(world, NULL, &stage));
        assert_ok(snell_render_layers(stage, NULL, &(snell_layers){1, 1, .depth = &depth}, NULL));
        assert_near(depth, 7, 1e-6);
        snell_stage_destroy(stage);
        snell_world_destroy(world);
    }
}

static void mistakes_have_their_line(void **state) {
    (void)state;
    assert_bad_text("bad.nff", VIEW "s 0 0 0", "line 3: expected a number, but the file ends");
    assert_bad_text("bad.nff", VIEW "\ntess 3", "line 4: expected one of v, b");
    assert_bad_text("bad.nff", VIEW "p 199999999 0 0 0", "line 3");
    assert_bad_text("bad.nff", "v from 0 0 0\nup 0 1 0", "line 2: expected at");
    assert_bad_text("bad.nff", VIEW "s 0 0 0 0", "line 3: a sphere needs");
    assert_bad_text("bad.nff", VIEW, "no shapes");
}

static void ray_counts_match_the_published_ones(void **state) {
    (void)state;
    char *table = read_bytes(data_path("spd/counts.tsv"), NULL);
    enter_scratch_folder();
    size_t scenes = 0;
    for (char *line = strchr(table, '\n') + 1; *line; line = strchr(line, '\n') + 1, scenes++) {
        char command[1024];
        const int length = (int)strcspn(line, "\t");
        (void)snprintf(command, sizeof command, "xz -dc '%s/%.*s.nff.xz' > scene.nff",
                       data_path("spd"), length, line);
        assert_int_equal(system(command), 0); /* NOLINT(cert-env33-c): the test's own words */
        shot taken = shoot(load_file("scene.nff"), 513, 513,
                           (snell_render_options){.flags = SNELL_RENDER_SPD});
        const uint64_t counts[] = {taken.stats.camera_hits, taken.stats.reflection_rays,
                                   taken.stats.refraction_rays, taken.stats.shadow_rays};
        char *at = line + length;
        for (size_t i = 0; i < COUNT(counts); i++) {
            /* His refractions include those that total reflection stops, which only gears has. */
            const double published = strtod(at, &at);
            assert_near((double)counts[i], published,
                        published * (i == 2 && *line == 'g' ? 0.04 : 0.001));
        }
        free(taken.pixels);
    }
    assert_int_equal(scenes, 7);
    free(table);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_angle_runs_between_the_outermost_centres),
        cmocka_unit_test(light_is_shared_and_does_not_fall_off),
        cmocka_unit_test(a_negative_radius_shows_the_inside),
        cmocka_unit_test(mistakes_have_their_line),
        cmocka_unit_test(ray_counts_match_the_published_ones),
    };
    return run_test_array(tests);
}
