#include "render/studio.h"

#define FACET                                                                                      \
    "facet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 0.5 "                    \
    "0\nendloop\nendfacet\n"

static void assert_two_clean_facets(const char *name) {
    snell_world *actual = load_file(name);
    snell_world *clean = load_text("clean.obj", "v 0 0 0\nv 1 0 0\nv 0 .5 0\nf 1 2 3\nf 1 2 3\n");
    assert_same_triangles(actual, clean);
    snell_world_destroy(actual);
    snell_world_destroy(clean);
}

static void ascii_as_programs_write_it(void **state) {
    (void)state;
    const char *texts[] = {
        "solid a\n" FACET FACET "endsolid a\n",
        "solid facet one\n" FACET "endsolid facet one\n\nsolid\n" FACET "end solid",
        "\xef\xbb\xbf  SOLID Ü\r\n" FACET
        "\tFACET NORMAL -1.#IND00 nan 0\r\n OUTER LOOP\r\nVERTEX 0. 0 0\r\n"
        "Vertex\t1E0 0 0 VERTEX 0 +.5 0\r\nENDLOOP\r\nENDFACET\r\nENDSOLID\r\n\x1a"};
    for (size_t i = 0; i < COUNT(texts); i++) {
        save_text("part.STL", texts[i]);
        assert_two_clean_facets("part.STL");
    }
}

static void binary_with_any_title_and_tail(void **state) {
    (void)state;
    char bytes[84 + 2 * 50 + 7] = "solid exported\n facet";
    bytes[80] = 2;
    for (size_t facet = 0; facet < 2; facet++) {
        memcpy(bytes + 84 + 50 * facet + 24 + 2, (char[]){(char)0x80, 0x3f}, 2); /* 1.0 */
        bytes[84 + 50 * facet + 40 + 3] = 0x3f;                                  /* 0.5 */
    }
    for (size_t tail = 0; tail <= 7; tail += 7) {
        save_bytes("binary.stl", bytes, sizeof bytes - tail);
        assert_two_clean_facets("binary.stl");
    }
    save_bytes("cut.stl", bytes, 84 + 99);
    assert_bad_file("cut.stl", "cut short, with 1 of its 2 triangles");
    memset(bytes + 80, 0xff, 4);
    save_bytes("huge.stl", bytes, sizeof bytes);
    assert_bad_file("huge.stl", "4294967295");
}

static void damage_is_refused_with_its_place(void **state) {
    (void)state;
    assert_bad_text("bad.stl", "solid\n" FACET,
                    "line 9: expected \"facet\" or \"endsolid\", but the file ends");
    assert_bad_text("bad.stl", "solid\nfacet normal 0 0 1\nouter loop\nvertex 0 0",
                    "line 4: expected a number");
    assert_bad_text("bad.stl", "solid\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nendloop\n",
                    "\"vertex\"");
    assert_bad_text("bad.stl", "solid\nendsolid\n", "no faces");
    assert_bad_text("bad.stl", "hello", "neither");
}

static void the_public_sample_reads_alike_in_both_forms(void **state) {
    (void)state;
    snell_world *ascii = load_file(data_path("formats/stl/Spider_ascii.stl"));
    snell_world *binary = load_file(data_path("formats/stl/Spider_binary.stl"));
    assert_int_equal(ascii->triangle_count, 1368);
    assert_int_equal(binary->triangle_count, 1368);
    for (size_t i = 0; i < 3 * 1368; i++) {
        vec3 apart = vec3_sub(ascii->meshes.items->positions.items[i],
                              binary->meshes.items->positions.items[i]);
        assert_near(vec3_length(apart), 0, 2e-6);
    }
    snell_world_destroy(ascii);
    snell_world_destroy(binary);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ascii_as_programs_write_it),
        cmocka_unit_test(binary_with_any_title_and_tail),
        cmocka_unit_test(damage_is_refused_with_its_place),
        cmocka_unit_test(the_public_sample_reads_alike_in_both_forms),
    };
    return run_test_array(tests);
}
