#include "render/studio.h"

#include <sys/stat.h>

#define SQUARE "v 0 0 0\nv 1 0 0\nv 1 0.5 0\nv 0 0.5 0\n"

static void as_people_and_programs_write_it(void **state) {
    (void)state;
    const char *texts[] = {
        SQUARE "f 1 2 3 4",
        "\xef\xbb\xbfv 0 0 0\r\n  v\t1. 0 0 1.0\r\n\r\nv 1e0 +.5 0 # note\r\nv 0 500e-3 "
        "0#note\r\nf 1 2 3 4\r\n",
        "v 0 0 0\rv 1 0 0\rv 1 0.5 0\rv 0 0.5 0\rf -4 -3 -2 -1\r",
        SQUARE "# C:\\models\\\nf 1 2 3 # ends in \\\nf 1 \\\n 3\\\r\n4\n",
        SQUARE
        "vt 0 0\nvn 0 0 1\no a b\ng \\\nf\ns off\nl 1 2\np 1\nf 1/1 2/1 3/1\nf 1//1 3/1/-1 4//1\n",
        "v 0,000 0,000 0,000\nv 1,000 0,000 0,000\nv 1,000 0,500 0,000\nv 0 5,0e-1 0\nf 1 2 3 4\n",
        "v 0 0 0\nv 0.1D+01 0 0\nv 1d0 5.0D-001 0\nv 0 0.5 0\nf 1 2 3 4\n",
        SQUARE "f 1//1 2//2 3//3\nf 1/7/-1 3/7/-1 4/7/-1\n",
        "f 1 2 3 4\nv 0 0 0 1 0 0\nv 1 0 0\nv 1 0.5 0 0 1 0 1\nv 0 0.5 0\n"};
    snell_world *clean = load_text("clean.obj", SQUARE "f 1 2 3\nf 1 3 4\n");
    for (size_t i = 0; i < COUNT(texts); i++) {
        snell_world *world = load_text("模型 1.Obj", texts[i]);
        assert_same_triangles(world, clean);
        assert_null(snell_world_warning(world, 0));
        snell_world_destroy(world);
    }
    snell_world_destroy(clean);
}

static void normals_and_colours_follow_their_corners(void **state) {
    (void)state;
    /* A dart, which a fan would cut wrongly. Normal i belongs to vertex 5 - i. */
    snell_world *world = load_text(
        "dart.obj", "v 0 0 0 255 0 0\nv 2 1 0\nv 4 0 0\nv 2 4 0 0 0 188\n"
                    "vn 0 0 1\nvn 0 0 1\nvn 0 0 1\nvn 0 0 1\nf 1 2 3\nf 1//4 2//3 3//2 4//1\n");
    const snl_mesh *mesh = world->meshes.items;
    assert_int_equal(mesh->normal_triangles.items[0].at[0], SNELL_NONE);
    for (size_t i = 3; i < 9; i++) {
        vec3 corners[3];
        assert_true(mesh_corners(mesh, i / 3, corners) && triangle_cross(corners).z > 0);
        assert_int_equal(mesh->normal_triangles.items[i / 3].at[i % 3],
                         3 - mesh->triangles.items[i / 3].at[i % 3]);
    }
    assert_color(as_pixel(mesh->vertex_colors.items[1]), 1, 1, 1, 0);
    assert_color(as_pixel(mesh->vertex_colors.items[3]), 0, 0, 0.5029, 1e-4);
    snell_world_destroy(world);
}

static snell_material material_of(const snell_world *world, size_t triangle) {
    return world->materials.items[mesh_material(world->meshes.items, triangle)];
}

static snell_material read_material(const char *fields) {
    char text[256];
    (void)snprintf(text, sizeof text, "newmtl it\n%s\n", fields);
    save_text("one.mtl", text);
    snell_world *world = load_text("one.obj", "mtllib one.mtl\nusemtl it\n" SQUARE "f 1 2 3\n");
    snell_material material = material_of(world, 0);
    snell_world_destroy(world);
    return material;
}

static void materials_become_the_nearest_kind(void **state) {
    (void)state;
    snell_material lamp = read_material("Kd 0.1 0.2 0.3 # blue\nKs 0 0 0\nKe 17 12 4\nillum 2");
    assert_int_equal(lamp.type, SNELL_MATTE);
    assert_color(as_pixel(rgb_from_floats(lamp.color)), 0.1, 0.2, 0.3, 1e-7);
    assert_color(as_pixel(rgb_from_floats(lamp.emission)), 17, 12, 4, 0);
    snell_material mirror = read_material("Kd 0.01\nKs 0.9 0.8 0.7\nNs 1000\nillum 5");
    assert_true(mirror.type == SNELL_METAL && mirror.roughness == 0 && mirror.color[2] == 0.7F);
    snell_material paint = read_material("Kd 1 0 0\nKs .5 .5 .5\nNs 30");
    assert_true(paint.type == SNELL_PLASTIC && paint.roughness == 0.5F);
    assert_near(paint.ior, 1.5, 1e-6);
    snell_material water = read_material("Tf 0.1 0.2 0.2\nNi 1.33\nillum 7");
    assert_true(water.type == SNELL_GLASS && water.ior == 1.33F);
    assert_color(as_pixel(rgb_from_floats(water.color)), 0.5, 1, 1, 1e-7);
    assert_int_equal(read_material("illum 4\nKd .5 .5 .5\nTf 1 1 1\nNi 1.00").type, SNELL_MATTE);
    assert_int_equal(read_material("illum 9\nd 0.2\nNi 1.45").type, SNELL_GLASS);
    assert_near(read_material("d 0.75\nTr 0.9").transparency, 0.25, 0);
    assert_near(read_material("Kd 0 0 0\nmap_Kd wood.png").color[0], 0.8, 1e-7);
    assert_near(read_material("Kd 0 0 0\nmap_Ks wood.png").color[0], 0, 0);
    assert_near(read_material("Tr 1").transparency, 0, 0);
}

static void a_corner_whose_normal_is_missing_has_none(void **state) {
    (void)state;
    snell_world *world =
        load_text("some.obj", SQUARE "vn 0 0 1\nf 1//1 2//1 3//1\nf 1//1 3//2 4//1\n");
    assert_memory_equal(world->meshes.items->normal_triangles.items,
                        ((uint32_t[]){0, 0, 0, 0, SNELL_NONE, 0}), 2 * sizeof(snl_triple));
    snell_world_destroy(world);
}

static void a_bad_value_spoils_only_its_own_line(void **state) {
    (void)state;
    const char *lines[] = {
        "Ns -nan(ind)", "Ns 1.#QNAN",   "Ni",         "d inf",    "Kd 0.5y",
        "Kd 0 1",       "Ks undefined", "illum None", "Ke 1e300", "Kd spectral sun.rfl"};
    for (size_t i = 0; i < COUNT(lines); i++) {
        char fields[64];
        (void)snprintf(fields, sizeof fields, "Kd 1,000 0,5 0\n%s\nTr 0,25", lines[i]);
        const snell_material material = read_material(fields);
        assert_color(as_pixel(rgb_from_floats(material.color)), 1, 0.5, 0, 0);
        assert_same_bits(material.transparency, 0.25);
        snell_world *world = load_file("one.obj");
        assert_contains(snell_world_warning(world, 0), lines[i]);
        snell_world_destroy(world);
    }
}

static void only_a_wholly_dissolved_model_is_shown(void **state) {
    (void)state;
    save_text("d.mtl", "newmtl a\nd 0\nnewmtl b\nd 0.0\nnewmtl solid\nd 1\n");
    const char *second[] = {"b", "solid"};
    for (size_t i = 0; i < COUNT(second); i++) {
        char text[256];
        (void)snprintf(text, sizeof text,
                       "mtllib d.mtl\n" SQUARE "usemtl a\nf 1 2 3\nusemtl %s\nf 1 3 4\n",
                       second[i]);
        snell_world *world = load_text("d.obj", text);
        assert_same_bits(material_of(world, 0).transparency, (double)i);
        assert_same_bits(material_of(world, 1).transparency, 0);
        snell_world_destroy(world);
    }
}

static void a_library_that_was_renamed_with_its_model_is_found(void **state) {
    (void)state;
    save_text("chair.v2.mtl", "newmtl a\nKd 0.25\nnewmtl b\nKd 0.25\n");
    save_text("other.mtl", "newmtl b\nKd 0.5\n");
    const struct {
        const char *libraries;
        float first, second;
    } cases[] = {{"mtllib untitled.mtl", 0.25F, 0.25F},
                 {"", 0.25F, 0.25F},
                 {"mtllib other.mtl C:\\old\\untitled.mtl", 0.25F, 0.5F},
                 {"mtllib other.mtl", 0.25F, 0.5F}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        char text[256];
        (void)snprintf(text, sizeof text, "%s\n" SQUARE "usemtl a\nf 1 2 3\nusemtl b\nf 1 3 4\n",
                       cases[i].libraries);
        snell_world *world = load_text("chair.v2.obj", text);
        assert_same_bits(material_of(world, 0).color[0], cases[i].first);
        assert_same_bits(material_of(world, 1).color[0], cases[i].second);
        snell_world_destroy(world);
    }
}

static bool has_input(const snell_world *world, const char *name) {
    size_t i = 0;
    while (snell_world_input(world, i) && !strstr(snell_world_input(world, i), name)) {
        i++;
    }
    return snell_world_input(world, i);
}

static void textures_that_are_not_used_are_still_inputs(void **state) {
    (void)state;
    save_text("maps.mtl",
              "newmtl a\nmap_Kd kd.png\nmap_Ka -s 1,5 2 ka.png\ndisp -mm 0 1 disp.png\n");
    save_text("maps.obj", "mtllib maps.mtl\nusemtl a\n" SQUARE "f 1 2 3\n");
    snell_world *worlds[] = {
        load_file("maps.obj"),
        scene("{'materials': {'a': {}}, 'objects': [{'file': 'maps.obj', 'material': 'a'}]}")};
    for (size_t i = 0; i < COUNT(worlds); i++) {
        assert_true(has_input(worlds[i], "maps.mtl") && has_input(worlds[i], "kd.png") &&
                    has_input(worlds[i], "ka.png") && has_input(worlds[i], "disp.png"));
        assert_false(has_input(worlds[i], " ka.png"));
        snell_world_destroy(worlds[i]);
    }
}

static void a_library_outside_the_folder_is_not_read(void **state) {
    (void)state;
    save_text("private.mtl", "newmtl a\nKd 0.25\n");
    assert_int_equal(mkdir("inner", 0700), 0);
    snell_world *world =
        load_text("inner/a.obj", "mtllib ../private.mtl\nusemtl a\n" SQUARE "f 1 2 3\n");
    assert_same_bits(material_of(world, 0).color[0], 0.8F);
    assert_contains(snell_world_warning(world, 0), "--allow-folder");
    snell_world_destroy(world);
}

static void names_may_hold_spaces_and_come_in_any_order(void **state) {
    (void)state;
    enter_scratch_folder();
    assert_int_equal(mkdir("my parts", 0700), 0);
    save_text("my parts/red paint.mtl",
              "\xef\xbb\xbfnewmtl Material #1\r\nKd .25\r\nnewmtl Material #2\r\nKd .5");
    save_text("b.mtl", "newmtl old  oak # note\nKd .75\nmap_Kd -s 1 1 1 -clamp on maps\\oak.png\n");
    snell_world *world =
        load_text("names.obj", SQUARE "f 1 2 3\nusemtl Material #2\nf 1 2 3\nusemtl Material #1\n"
                                      "f 1 2 3\nusemtl old  oak \nf 1 2 3\nusemtl none\nf 1 2 3\n"
                                      "mtllib my parts\\red paint.mtl b.mtl\n");
    const float expected[] = {0.8F, 0.5F, 0.25F, 0.75F, 0.8F};
    for (size_t i = 0; i < COUNT(expected); i++) {
        assert_same_bits(material_of(world, i).color[1], expected[i]);
    }
    assert_contains(snell_world_warning(world, 0), "maps/oak.png");
    assert_contains(snell_world_warning(world, 1), "\"none\"");
    snell_world_destroy(world);
}

static void a_material_file_that_cannot_be_read_is_a_warning(void **state) {
    (void)state;
    enter_scratch_folder();
    assert_int_equal(mkfifo("pipe.mtl", 0600), 0);
    snell_world *world =
        load_text("lost.obj", "mtllib lost.mtl\nmtllib pipe.mtl\nusemtl a\n" SQUARE "f 1 2 3\n");
    assert_contains(snell_world_warning(world, 0), "lost.mtl");
    assert_contains(snell_world_warning(world, 1), "not a regular file");
    assert_null(snell_world_warning(world, 2));
    snell_world_destroy(world);
}

static void damage_is_refused_with_its_place(void **state) {
    (void)state;
    const char *cases[][2] = {
        {SQUARE, "no faces"},
        {SQUARE "f 1 2 5\nf 1 2 3\n", "line 5: a face uses vertex 5, but the file has 4"},
        {SQUARE "f 0 1 2\n", "line 5: the index 0"},
        {SQUARE "f -5 1 2\n", "line 5: the index -5"},
        {SQUARE "f 1 2 99999999999999999999999\n", "line 5"},
        {SQUARE "f 1 2 x\n", "line 5: expected a corner"},
        {SQUARE "f 1 2 3\nf 1 2", "line 6: the file is cut short"},
        {SQUARE "v\xc2\xa0"
                "1 2 3\n",
         "line 5: the first word holds the byte 0xc2"},
        {"v 0 0\n", "line 1: expected a number, but the line ends"},
        {"v 0 0 0\r\nv 1,2,3\r\n", "line 2: expected a number with no comma but a decimal one"},
        {"v 1, 2, 3\n", "no comma but a decimal one"},
        {"v 1,234.5 0 0\n", "no comma but a decimal one"},
        {SQUARE "v 1,500 0 0\nf 1 2 5\n", "line 5: the comma in \"1,500\" may be decimal or"},
        {"v \x1b[2J 0 0\n", "\"?[2J\""},
        {"\xff\xfev", "UTF-16"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_bad_text("bad.obj", cases[i][0], cases[i][1]);
    }
    save_bytes("zero.obj", "v 0 0 0\n\0v", 10);
    assert_bad_file("zero.obj", "line 2: it holds a zero byte");
}

/* A file this large is mapped, and released as it is read. This one ends with a page. */
static void a_large_file_is_read_to_its_last_byte(void **state) {
    (void)state;
    enum { SIZE = 1 << 21, LINE = 8 };
    char *text = must_allocate(SIZE + 1, 1);
    for (size_t i = 0; i < SIZE; i += LINE) {
        (void)snprintf(text + i, LINE + 1, "%s", i + LINE < SIZE ? "v 1 2 3\n" : "f 1 2 -1");
    }
    snell_world *world = load_text("large.obj", text);
    assert_int_equal(world->meshes.items[0].triangles.items[0].at[2], SIZE / LINE - 2);
    snell_world_destroy(world);
    memcpy(text + SIZE - LINE, "f 1 2 3\x1a", LINE + 1); /* with DOS's mark at the end */
    snell_world_destroy(load_text("large.obj", text));
    text[SIZE - 1] = 'x';
    assert_bad_text("large.obj", text, "line 262144");
    free(text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(as_people_and_programs_write_it),
        cmocka_unit_test(normals_and_colours_follow_their_corners),
        cmocka_unit_test(materials_become_the_nearest_kind),
        cmocka_unit_test(a_corner_whose_normal_is_missing_has_none),
        cmocka_unit_test(a_bad_value_spoils_only_its_own_line),
        cmocka_unit_test(only_a_wholly_dissolved_model_is_shown),
        cmocka_unit_test(a_library_that_was_renamed_with_its_model_is_found),
        cmocka_unit_test(textures_that_are_not_used_are_still_inputs),
        cmocka_unit_test(a_library_outside_the_folder_is_not_read),
        cmocka_unit_test(a_large_file_is_read_to_its_last_byte),
        cmocka_unit_test(names_may_hold_spaces_and_come_in_any_order),
        cmocka_unit_test(a_material_file_that_cannot_be_read_is_a_warning),
        cmocka_unit_test(damage_is_refused_with_its_place),
    };
    return run_test_array(tests);
}
