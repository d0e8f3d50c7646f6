#include "io/bytes.h"
#include "render/studio.h"

#define POINTS "0 0 0\n1 0 0\n1 0.5 0\n0 0.5 0\n"

static void as_people_and_programs_write_it(void **state) {
    (void)state;
    const char *texts[] = {
        "OFF\n4 2 5\n" POINTS "3 0 1 2\n3 0 2 3\n",
        "OFF4 1 0\n" POINTS "4 0 1 2 3",
        "OFF 4 1 0\n" POINTS "4 0 1 2 3 7\n0 1\n1 2\n",
        "4 1\n" POINTS "4 0 1 2 3\n",
        "\xef\xbb\xbf# a part\r\n\r\noff # keyword\r\n# counts\r\n 4\t3 0\r\n\r\n" POINTS
        "1 0 1 0 0\r\n2 0 1\r\n4 0 1 2 3 # face\r\n",
        "OFF\n4 1 0\n0,0 0,0 0,0\n1,000 0 0\n0.1D+01 0,5 0\n0 5d-1 0\n4 0 1 2 3\n",
        "4OFF\n4 1 0\n0 0 0 1\n2 0 0 2\n4 2 0 4\n0 0.5 0 1\n4 0 1 2 3\n",
        "nOFF\n3\n4 1 0\n" POINTS "4 0 1 2 3\n"};
    snell_world *clean =
        load_text("clean.obj", "v 0 0 0\nv 1 0 0\nv 1 .5 0\nv 0 .5 0\nf 1 2 3\nf 1 3 4\n");
    for (size_t i = 0; i < COUNT(texts); i++) {
        snell_world *world = load_text("part.OFF", texts[i]);
        assert_same_triangles(world, clean);
        assert_int_equal(world->meshes.items->triangle_colors.count, 0);
        snell_world_destroy(world);
    }
    snell_world_destroy(clean);
}

static void the_keyword_says_what_each_vertex_has(void **state) {
    (void)state;
    const char *cases[][2] = {{"COFF", "255 188 0"},
                              {"COFF", "1 0.737255 0 1"},
                              {"NOFF", "0 3 4"},
                              {"STOFF", "0.5 0.25"},
                              {"CNOFF", "0 3 4 255 188 0 255"},
                              {"NCOFF", "255 188 0 255 0 3 4"},
                              {"STCNOFF", "0 3 4 255 188 0 0.5 0.25"},
                              {"NCSTOFF", "255 188 0 255 0 3 4 0.5 0.25"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *keyword = cases[i][0];
        const char *rest = cases[i][1];
        char text[256];
        (void)snprintf(text, sizeof text, "%s\n3 1 0\n0 0 0 %s\n1 0 0 %s\n0 1 0 %s\n3 0 1 2\n",
                       keyword, rest, rest, rest);
        snell_world *world = load_text("rich.off", text);
        const snl_mesh *mesh = world->meshes.items;
        assert_int_equal(mesh->vertex_colors.count, strchr(keyword, 'C') ? 3 : 0);
        assert_int_equal(mesh->normals.count, strchr(keyword, 'N') ? 3 : 0);
        assert_int_equal(mesh->uvs[0].count, strchr(keyword, 'S') ? 3 : 0);
        if (mesh->vertex_colors.count) {
            assert_color(as_pixel(mesh->vertex_colors.items[2]), 1, 0.5029, 0, 1e-4);
        }
        assert_true(!mesh->normals.count || fabs(mesh->normals.items[2].xyz[1] - 0.6) < 1e-6);
        assert_true(!mesh->uvs[0].count || mesh->uvs[0].items[2].v == 0.75);
        snell_world_destroy(world);
    }
}

static void faces_keep_their_colours_and_numbers(void **state) {
    (void)state;
    const char *texts[] = {"OFF\n4 4 0\n" POINTS "3 0 1 2\n2 0 1\n4 0 1 2 3 255 188 0\n3 0 1 2\n",
                           "OFF\n4 4 0\n" POINTS
                           "3 0 1 2\n2 0 1\n4 0 1 2 3 1.0 0.737255 0.0 1.0\n3 0 1 2 5\n"};
    for (size_t i = 0; i < COUNT(texts); i++) {
        snell_world *world = load_text("faces.off", texts[i]);
        const snl_mesh *mesh = world->meshes.items;
        assert_int_equal(mesh->triangle_colors.count, 4);
        assert_color(as_pixel(mesh->triangle_colors.items[0]), 1, 1, 1, 0);
        assert_color(as_pixel(mesh->triangle_colors.items[2]), 1, 0.5029, 0, 1e-4);
        assert_color(as_pixel(mesh->triangle_colors.items[3]), 1, 1, 1, 0);
        assert_int_equal(snl_mesh_face(mesh, 2), 2);
        snell_world_destroy(world);
    }
}

static void damage_is_refused_with_its_place(void **state) {
    (void)state;
    const char *cases[][2] = {
        {"ply\n", "line 1: expected \"OFF\""},
        {"OFF\n", "the number of vertices"},
        {"OFF\n-4 1 0\n", "line 2: expected the number of vertices"},
        {"OFF\n4000000000000 1 0\n" POINTS, "cut short"},
        {"OFF\n4 0 0\n" POINTS, "no faces"},
        {"OFF\n4 2 0\n" POINTS "3 0 1 2\n", "cut short, with 1 of its 2 faces"},
        {"OFF\n4 2 0\n" POINTS "3 0 1 2\n3 0 2", "cut short, with 1 of its 2 faces"},
        {"OFF\n4 1 0\n" POINTS "3 0 1 2\n3 0 2 3\n", "line 8: there are more faces than"},
        {"OFF\n3 1 0\n" POINTS "3 0 1 2\n", "line 7: there are more faces than"},
        {"OFF\n4 1 0\n" POINTS "3 2 3 4\n", "line 7: a face uses vertex 4, but there are 4"},
        {"OFF\n4 1 0\n" POINTS "4 0 1 2\n", "line 7: expected the index of a vertex"},
        {"OFF\n4 1 0\n" POINTS "3 0 1 2 3 0 2 3 3\n", "line 7: a face has more numbers"},
        {"NOFF\n4 1 0\n" POINTS "3 0 1 2\n", "line 3: expected a number"},
        {"nOFF 2\n4 1 0\n" POINTS, "2 dimensions"},
        {"OFF\n5 1 0\n" POINTS "1,500 0 0\n3 0 1 4\n", "line 7: the comma in \"1,500\""}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_bad_text("bad.off", cases[i][0], cases[i][1]);
    }
}

static void the_binary_form_holds_the_same(void **state) {
    (void)state;
    /* Counts; four vertices with a colour each; and one quad, with the size of its colour. */
    static const float numbers[] = {4, 1, 0, 0, 0,    0, 1, 1, 1, 1, 1, 0,    0, 1,
                                    1, 1, 1, 1, 0.5F, 0, 1, 1, 1, 1, 0, 0.5F, 0, 1,
                                    1, 1, 1, 4, 0,    1, 2, 3, 3, 1, 0, 0};
    static const char keyword[] = "COFF BINARY # a comment\n";
    char bytes[sizeof keyword + 2 * sizeof numbers] = "";
    size_t size = sizeof keyword - 1;
    memcpy(bytes, keyword, size);
    for (size_t i = 0; i < COUNT(numbers); i++, size += 4) {
        uint32_t bits = (uint32_t)numbers[i];
        if (i >= 3 && (i < 31 || i > 36)) {
            memcpy(&bits, &numbers[i], sizeof bits);
        }
        store_32(bytes + size, bits, true);
    }
    save_bytes("binary.off", bytes, size);
    snell_world *world = load_file("binary.off");
    snell_world *text = load_text("text.off", "OFF 4 1 0\n" POINTS "4 0 1 2 3\n");
    assert_same_triangles(world, text);
    assert_color(as_pixel(world->meshes.items->triangle_colors.items[1]), 1, 0, 0, 0);
    snell_world_destroy(world);
    snell_world_destroy(text);
    for (size_t kept = sizeof keyword; kept < size; kept += 7) {
        save_bytes("binary.off", bytes, kept);
        assert_bad_file("binary.off", "cut short");
    }
    save_bytes("binary.off", bytes, size + 20);
    assert_bad_file("binary.off", "byte 184: there are more faces");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(as_people_and_programs_write_it),
        cmocka_unit_test(the_keyword_says_what_each_vertex_has),
        cmocka_unit_test(faces_keep_their_colours_and_numbers),
        cmocka_unit_test(the_binary_form_holds_the_same),
        cmocka_unit_test(damage_is_refused_with_its_place),
    };
    return run_test_array(tests);
}
