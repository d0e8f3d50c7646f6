#include "render/studio.h"
#include "support/random.h"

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

enum { FACETS = 40, FILE_SIZE = 84 + 50 * FACETS };

typedef struct binary {
    char bytes[FILE_SIZE + 500];
} binary;

/* The attributes repeat in pairs. */
static binary make_binary(const char *title, uint32_t count, uint16_t even, uint16_t odd) {
    binary file = {{0}};
    memcpy(file.bytes, title, strlen(title));
    memcpy(file.bytes + 80, &count, sizeof count);
    for (size_t i = 0; i < FACETS; i++) {
        const float numbers[12] = {0, 0, 1, 0, 0, (float)i, 1, 0, (float)i, 0, 1, (float)i};
        memcpy(file.bytes + 84 + 50 * i, numbers, sizeof numbers);
        memcpy(file.bytes + 84 + 50 * i + 48, i % 2 ? &odd : &even, sizeof odd);
    }
    return file;
}

static snell_world *load_binary(const binary *file, size_t tail) {
    save_bytes("binary.stl", file->bytes, FILE_SIZE + tail);
    snell_world *world = load_file("binary.stl");
    assert_int_equal(world->triangle_count, FACETS);
    return world;
}

static void a_wrong_count_loses_no_facet_and_a_tail_adds_none(void **state) {
    (void)state;
    const uint32_t counts[] = {0, 1, FACETS - 1, UINT32_MAX, 0x20202020, FACETS << 24};
    for (size_t i = 0; i < COUNT(counts); i++) {
        const binary file = make_binary("solid part", counts[i], 0, 0);
        snell_world_destroy(load_binary(&file, 0));
    }
    rng random = {1};
    for (uint32_t count = 0; count <= FACETS; count += FACETS) {
        for (int kind = 0; kind < 4; kind++) {
            binary file = make_binary("solid part", count, 0, 0);
            for (size_t i = FILE_SIZE; i < sizeof file.bytes; i++) {
                const int fills[] = {0, ' ', "0123 45.6\n7"[i % 11],
                                     random_integer(&random, 0, 255)};
                file.bytes[i] = (char)fills[kind];
            }
            snell_world_destroy(load_binary(&file, 500));
        }
    }
}

static void colours_follow_each_convention(void **state) {
    (void)state;
    const struct {
        const char *title;
        uint16_t attributes[2];
        pixel_color colors[2];
    } cases[] = {
        {"VisCAM", {0x8000 | 31 << 10, 0x8000 | 31}, {{1, 0, 0}, {0, 0, 1}}},
        {"SolidView", {0x8000 | 31 << 5, 0}, {{0, 1, 0}, {0.8F, 0.8F, 0.8F}}},
        {"STLB COLOR=\xff\xff\xbc\xff", {31, 0x8000 | 31}, {{1, 0, 0}, {1, 1, 0.5029F}}},
        {"COLOR=\xff\xff\xbc\xff", {0, 0}, {{1, 1, 0.5029F}, {1, 1, 0.5029F}}},
        {"COLOR=\x7f\x7f\x7f MATERIAL=", {0x8000 | 31, 0x8000 | 31 << 10}, {{1, 0, 0}, {0, 0, 1}}}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        const binary file =
            make_binary(cases[i].title, FACETS, cases[i].attributes[0], cases[i].attributes[1]);
        snell_world *world = load_binary(&file, 0);
        assert_int_equal(world->meshes.items->triangle_colors.count, FACETS);
        for (size_t j = 0; j < 2; j++) {
            const pixel_color right = cases[i].colors[j];
            assert_color(as_pixel(world->meshes.items->triangle_colors.items[j]), right.red,
                         right.green, right.blue, 1e-4);
        }
        snell_world_destroy(world);
    }
}

static void junk_in_the_attributes_is_no_colour(void **state) {
    (void)state;
    const uint16_t fills[] = {0, 0x2020, 0x7fff, 0xcdcd, 0xffff, 1};
    rng random = {2};
    for (size_t i = 0; i < COUNT(fills); i++) {
        binary file = make_binary("part", FACETS, fills[i], fills[i]);
        for (size_t j = 0; fills[i] == 1 && j < 2 * FACETS; j++) {
            file.bytes[84 + j / 2 * 50 + 48 + j % 2] = (char)random_integer(&random, 0, 255);
        }
        snell_world *world = load_binary(&file, 0);
        assert_int_equal(world->meshes.items->triangle_colors.count, 0);
        snell_world_destroy(world);
    }
}

static void each_solid_is_an_object_with_its_name(void **state) {
    (void)state;
    snell_world *world =
        load_text("duct.stl", "solid inlet pipe \r\n" FACET FACET
                              "endsolid\nsolid empty\nendsolid\nsolid\n" FACET
                              "endsolid\nsolid \"wall\"\n" FACET "endsolid\nsolid last\nendsolid");
    const char *names[] = {"inlet pipe", "inlet pipe", "duct.stl", "wall"};
    for (uint32_t i = 0; i < COUNT(names); i++) {
        const snell_identity found = snell_world_identify(world, (snell_id){i, 0, SNELL_NONE});
        assert_string_equal(snell_world_object_name(world, found.object), names[i]);
    }
    assert_null(snell_world_object_name(world, 3));
    snell_world_destroy(world);
}

static void damage_is_refused_with_its_place(void **state) {
    (void)state;
    const char whole[] = "solid a\n" FACET FACET "endsolid";
    for (size_t size = strlen("solid"); size < strlen(whole); size++) {
        save_bytes("cut.stl", whole, size);
        assert_bad_file("cut.stl", "cut short");
    }
    assert_bad_text("bad.stl",
                    "solid\nfacet normal 0 0 1\nouter loop\nvertex 0 0\nendloop\nendfacet",
                    "line 5: expected a number");
    assert_bad_text("bad.stl",
                    "solid\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nendloop\nendfacet",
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
        cmocka_unit_test(a_wrong_count_loses_no_facet_and_a_tail_adds_none),
        cmocka_unit_test(colours_follow_each_convention),
        cmocka_unit_test(junk_in_the_attributes_is_no_colour),
        cmocka_unit_test(each_solid_is_an_object_with_its_name),
        cmocka_unit_test(damage_is_refused_with_its_place),
        cmocka_unit_test(the_public_sample_reads_alike_in_both_forms),
    };
    return run_test_array(tests);
}
