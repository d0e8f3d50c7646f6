/* Maps, on a square that fills an orthographic view. */
#include "render/studio.h"

static const float square[4][3] = {{-1, 1, 0}, {1, 1, 0}, {-1, -1, 0}, {1, -1, 0}};
static const uint32_t halves[6] = {0, 2, 1, 1, 2, 3};
static const float upright[4][2] = {{0, 0}, {1, 0}, {0, 1}, {1, 1}};
static const snell_mesh panel = {square, 4, .indices = halves, .triangle_count = 2};

#define FRONT "{'camera': {'eye': [0, 0, 5], 'at': [0, 0, 0], 'height': 2}, "

static uint32_t add_bytes(snell_world *world, uint32_t width, uint32_t height, const void *rgba) {
    uint32_t id = 0;
    assert_ok(snell_world_add_image(
        world, &(snell_picture){(void *)rgba, width, height, .format = SNELL_RGBA_SRGB8}, &id));
    return id;
}

static void add_panel(snell_world *world, const snell_material *material,
                      snell_mesh_options options) {
    assert_ok(snell_world_add_material(world, material, &options.material));
    options.uv[0] = options.uv[0] ? options.uv[0] : upright[0];
    assert_ok(snell_world_add_mesh(world, &panel, &options));
}

/* An unlit panel of `columns` square pixels, whose u spans `scale` from `offset` on. */
static shot show_row(const uint8_t *rgba, uint32_t width, snell_texture texture, uint32_t columns) {
    snell_world *world =
        scene("{'camera': {'eye': [0, 0, 5], 'at': [0, 0, 0], 'height': %.17g}}", 2.0 / columns);
    snell_material material = {SNELL_UNLIT, .color = {1, 1, 1}};
    texture.image = add_bytes(world, width, 1, rgba);
    material.maps[SNELL_MAP_COLOR] = texture;
    add_panel(world, &material, (snell_mesh_options){0});
    return shoot(world, columns, 1, (snell_render_options){0});
}

static void wrap_modes_and_srgb_are_right(void **state) {
    (void)state;
    static const uint8_t row[] = {0, 0, 0, 255, 188, 188, 188, 255};
    const float grey = 0.502886F; /* code 188 */
    const float expected[3][6] = {
        {0, grey, 0, grey, 0, grey}, {0, 0, 0, grey, grey, grey}, {grey, 0, 0, grey, grey, 0}};
    for (snell_wrap wrap = SNELL_WRAP_REPEAT; wrap <= SNELL_WRAP_MIRROR; wrap++) {
        shot taken = show_row(
            row, 2, (snell_texture){.wrap = {wrap, wrap}, .matrix = {3, 0, -1, 0, 1, 0}}, 6);
        for (int i = 0; i < 6; i++) {
            assert_near(taken.pixels[i].green, expected[wrap][i], 1e-5);
        }
        free(taken.pixels);
    }
}

static void near_pixels_blend_in_linear_light_or_not_at_all(void **state) {
    (void)state;
    static const uint8_t row[] = {0, 0, 0, 255, 255, 255, 255, 255};
    shot smooth = show_row(row, 2, (snell_texture){.wrap = {SNELL_WRAP_CLAMP}}, 4);
    shot blocky = show_row(row, 2, (snell_texture){.flags = SNELL_TEXTURE_NEAREST}, 4);
    for (int i = 0; i < 4; i++) {
        assert_near(smooth.pixels[i].red, ((double[]){0, 0.25, 0.75, 1})[i], 1e-6);
        assert_near(blocky.pixels[i].red, i / 2 == 1, 0);
    }
    free(smooth.pixels);
    free(blocky.pixels);
}

static void every_pixel_of_an_odd_image_counts_alike(void **state) {
    (void)state;
    for (size_t lit = 0; lit < 7; lit++) {
        uint8_t row[7][4] = {{0}};
        row[lit][GREEN] = 255;
        shot taken = show_row(row[0], 7, (snell_texture){.matrix = {1000, 0, 0, 0, 1000, 0}}, 1);
        assert_near(taken.pixels[0].green, 1.0 / 7, 0.003);
        free(taken.pixels);
    }
}

/* A floor that runs to the horizon, seen directly and in a mirror, with one sample a pixel. */
static void a_fine_texture_far_away_is_its_mean(void **state) {
    (void)state;
    static const uint8_t checker[] = {0,   0,   0,   255, 255, 255, 255, 255,
                                      255, 255, 255, 255, 0,   0,   0,   255};
    for (int mirrored = 0; mirrored < 2; mirrored++) {
        snell_world *world =
            scene("{'camera': {'eye': [0, 1, 0], 'at': [0.3, 0.6, %d], 'fov': 20}, 'sky': 0.5,"
                  "'materials': {'m': {'type': 'metal'}}, 'objects': [{'lower': [-9, 0, 0.01], "
                  "'upper': [9, 9, 1], 'material': 'm'}]}",
                  mirrored ? 2 : -2);
        snell_material material = {SNELL_UNLIT, .color = {1, 1, 1}};
        material.maps[SNELL_MAP_COLOR] =
            (snell_texture){add_bytes(world, 2, 2, checker), .matrix = {2e5F, 0, 0, 0, 2e5F, 0}};
        add_panel(
            world, &material,
            (snell_mesh_options){.matrix = (double[]){1e3, 0, 0, 0, 0, 0, 1, 0, 0, -1e3, 0, 0}});
        shot taken = shoot(world, 32, 32, (snell_render_options){0});
        for (int i = 0; i < 32 * 32; i++) {
            assert_near(taken.pixels[i].red, 0.5, 0.01);
        }
        free(taken.pixels);
    }
}

/* A sun at 45 degrees throws the panel's shadow on a wall, two units to the right. */
static void alpha_cuts_and_blends_what_is_seen_and_its_shadow(void **state) {
    (void)state;
    static const uint8_t row[] = {0, 0, 0, 51, 0, 0, 0, 204};
    const struct {
        float cutoff;
        uint32_t flags;
        double seen[2], lit[2];
    } cases[] = {{0, 0, {0.8, 0.2}, {0.8, 0.2}},
                 {0.5F, 0, {1, 0}, {1, 0}},
                 {0.5F, SNELL_RENDER_OPAQUE_SHADOWS, {1, 0}, {1, 0}},
                 {0, SNELL_RENDER_OPAQUE_SHADOWS, {0.8, 0.2}, {0, 0}}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        snell_world *world = scene("{'camera': {'eye': [1, 0, 5], 'at': [1, 0, 0], 'height': 1},"
                                   "'lights': [{'direction': [1, 0, -1], 'intensity': %.17g}], "
                                   "'objects': [{'lower': [-9, -9, -3], 'upper': [9, 9, -2]}]}",
                                   M_PI * sqrt(2) / 0.8);
        snell_material material = {.cutoff = cases[i].cutoff};
        material.maps[SNELL_MAP_OPACITY] =
            (snell_texture){add_bytes(world, 2, 1, row), SNELL_TEXTURE_NEAREST, .channel = ALPHA};
        add_panel(world, &material, (snell_mesh_options){0});
        shot taken = shoot(world, 4, 1, (snell_render_options){.flags = cases[i].flags});
        for (int side = 0; side < 2; side++) {
            assert_near(taken.pixels[side].red, cases[i].seen[side], 1e-5);
            assert_near(taken.pixels[2 + side].red, cases[i].lit[side], 1e-5);
        }
        free(taken.pixels);
    }
}

static void assert_normal(snell_mesh_options options, float turn, double x, double y) {
    snell_world *world = scene(FRONT "'sky': 1}");
    const float leaning[3] = {(1 + 0.48F) / 2, (1 + 0.6F) / 2, (1 + 0.64F) / 2};
    snell_material material = {0};
    snell_texture *map = &material.maps[SNELL_MAP_NORMAL];
    *map = (snell_texture){.matrix = {1 - turn, turn, 0, -turn, 1 - turn, 0}};
    assert_ok(snell_world_add_image(world, &(snell_picture){(void *)leaning, 1, .height = 1},
                                    &map->image));
    add_panel(world, &material, options);
    snell_stage *stage = NULL;
    float normal[3];
    assert_ok(snell_stage_build(world, NULL, &stage));
    assert_ok(snell_render_layers(stage, NULL, &(snell_layers){1, 1, .normal = normal}, NULL));
    assert_color(as_pixel(rgb_from_floats(normal)), x, y, 0.64, 1e-6);
    snell_stage_destroy(stage);
    snell_world_destroy(world);
}

static void normal_maps_follow_their_image_however_it_is_mirrored(void **state) {
    (void)state;
    static const float mirrored[4][2] = {{1, 0}, {0, 0}, {1, 1}, {0, 1}};
    static const float ahead[4][3] = {{0, 0, 1}, {0, 0, 1}, {0, 0, 1}, {0, 0, 1}};
    static const float right[4][4] = {{1, 0, 0, 1}, {1, 0, 0, 1}, {1, 0, 0, 1}, {1, 0, 0, 1}};
    static const float left[4][4] = {
        {-1, 0, 0, -1}, {-1, 0, 0, -1}, {-1, 0, 0, -1}, {-1, 0, 0, -1}};
    assert_normal((snell_mesh_options){0}, 0, 0.48, 0.6);
    assert_normal((snell_mesh_options){.uv = {mirrored[0]}}, 0, -0.48, 0.6);
    assert_normal((snell_mesh_options){0}, 1, 0.6, -0.48); /* the image's right points down */
    assert_normal((snell_mesh_options){.normals = ahead[0], .tangents = left[0]}, 0, -0.48, 0.6);
    double matrices[9][12]; /* all but the first are out of sight */
    for (size_t i = 0; i < COUNT(matrices); i++) {
        memcpy(matrices[i], (double[]){-1, 0, 0, 5.0 * (double)i, 0, 1, 0, 0, 0, 0, 1, 0},
               sizeof *matrices);
    }
    for (size_t copies = 1; copies <= COUNT(matrices); copies += COUNT(matrices) - 1) {
        snell_mesh_options options = {.matrix = matrices[0], .copies = copies};
        assert_normal(options, 0, -0.48, 0.6);
        options.normals = ahead[0];
        options.tangents = right[0];
        assert_normal(options, 0, -0.48, 0.6);
    }
    /* From behind, a bump is a dent. */
    assert_normal((snell_mesh_options){.matrix = (double[]){-1, 0, 0, 0, 0, 1, 0, 0, 0, 0, -1, 0}},
                  0, 0.48, -0.6);
}

/* Were the map to decide the side, rays would be lost or absorbed without end. */
static void a_normal_map_never_changes_what_is_inside(void **state) {
    (void)state;
    need_stb();
    static const uint8_t wild[] = {255, 128, 0, 255, 0,   255, 128, 255,
                                   128, 0,   0, 255, 128, 128, 255, 255};
    save_png("wild.png", 2, 2, wild);
    snell_world *world = scene(FRONT "'sky': 1, 'materials': {'g': {'type': 'glass', 'maps': "
                                     "{'normal': {'file': 'wild.png', 'scale': 3}}}},"
                                     "'objects': [{'material': 'g'}]}");
    snell_stage *stage = NULL;
    assert_ok(snell_stage_build(world, NULL, &stage));
    size_t inside = 0;
    for (uint32_t pixel = 0; pixel < 64; pixel++) {
        snell_explained_ray rays[64];
        size_t count = 0;
        assert_ok(snell_explain_pixel(stage, &(snell_render_options){.depth = 4}, 8, 8, pixel % 8,
                                      pixel / 8, rays, COUNT(rays), &count));
        for (size_t i = 0; i < count; i++) {
            const vec3 middle = vec3_scale(
                vec3_add(vec3_from_doubles(rays[i].start), vec3_from_doubles(rays[i].end)), 0.5);
            assert_int_equal(rays[i].medium == 1,
                             i && !rays[i].escapes && vec3_length(middle) <= 1);
            inside += rays[i].medium == 1;
        }
    }
    assert_true(inside > 100);
    snell_stage_destroy(stage);
    snell_world_destroy(world);
}

static void spheres_and_boxes_show_an_image_upright(void **state) {
    (void)state;
    need_stb();
    static const uint8_t quarters[] = {255, 0, 0,   255, 0,   255, 0,   255,
                                       0,   0, 255, 255, 255, 255, 255, 255};
    save_png("quarters.png", 2, 2, quarters);
    const char *shapes[] = {"'radius': 1", "'lower': [-1, -1, -1]",
                            "'lower': [-1, -1, -1], 'rotate': [0, 90, 0]"};
    for (size_t i = 0; i < COUNT(shapes); i++) {
        shot taken = shoot(scene(FRONT "'materials': {'m': {'type': 'unlit', 'maps': {'color': "
                                       "{'file': 'quarters.png', 'nearest': true}}}},"
                                       "'objects': [{%s, 'material': 'm'}]}",
                                 shapes[i]),
                           4, 4, (snell_render_options){0});
        assert_color(taken.pixels[5], 1, 0, 0, 0);
        assert_color(taken.pixels[6], 0, 1, 0, 0);
        assert_color(taken.pixels[9], 0, 0, 1, 0);
        free(taken.pixels);
    }
}

static void material_files_have_textures(void **state) {
    (void)state;
    need_stb();
    static const uint8_t quarters[] = {255, 0, 0,   255, 0,   255, 0,   255,
                                       0,   0, 255, 0,   255, 255, 255, 255};
    static const uint8_t ramp[] = {0,   0,   0,   255, 64,  64,  64,  255,
                                   128, 128, 128, 255, 192, 192, 192, 255};
    save_png("my map.png", 2, 2, quarters);
    save_png("2.png", 4, 1, ramp);
    save_text("a.obj", "mtllib a.mtl\nusemtl m\nv -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nvt 0 0\nvt "
                       "1 0 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/-2 4/4\n");
    const char *model = FRONT "'sky': 1, 'objects': [{'file': 'a.obj'}]}";
    save_text("a.mtl", "newmtl m\nKd 0 0 0\nmap_Kd -blendu off -o 0.5 0 C:\\Users\\me\\my "
                       "map.png\nmap_d \"my map.png\"\n");
    shot taken = shoot(scene("%s", model), 2, 2, (snell_render_options){0});
    assert_color(taken.pixels[0], 0, 1, 0, 1e-6);
    assert_color(taken.pixels[1], 1, 0, 0, 1e-6);
    assert_color(taken.pixels[3], 0, 0, 1, 1e-6);
    assert_int_equal(taken.stats.camera_hits, 4);
    free(taken.pixels);
    /* A surface that rises to the right faces left, where the sun is. */
    save_text("a.mtl", "newmtl m\nKd 1 1 1\nmap_Bump -bm 0.5 2.png\n");
    const double slope = 0.5 * 4 * 64 / 255;
    snell_world *world = scene("{'camera': {'eye': [0, 0, 5], 'at': [0, 0, 0], 'height': 0.01}, "
                               "'objects': [{'file': 'a.obj'}],"
                               "'lights': [{'direction': [%.17g, 0, -1], 'intensity': %.17g}]}",
                               slope, M_PI);
    assert_near(look(world, 1).red, 1, 0.002);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wrap_modes_and_srgb_are_right),
        cmocka_unit_test(near_pixels_blend_in_linear_light_or_not_at_all),
        cmocka_unit_test(every_pixel_of_an_odd_image_counts_alike),
        cmocka_unit_test(a_fine_texture_far_away_is_its_mean),
        cmocka_unit_test(alpha_cuts_and_blends_what_is_seen_and_its_shadow),
        cmocka_unit_test(normal_maps_follow_their_image_however_it_is_mirrored),
        cmocka_unit_test(a_normal_map_never_changes_what_is_inside),
        cmocka_unit_test(spheres_and_boxes_show_an_image_upright),
        cmocka_unit_test(material_files_have_textures),
    };
    return run_test_array(tests);
}
