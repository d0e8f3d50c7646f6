#include "format/models.h"

#define XYZ "property float x\nproperty float y\nproperty float z\n"
#define FACES(count) "element face " #count "\nproperty list uchar int vertex_indices\n"
#define HEAD "ply\nformat ascii 1.0\nelement vertex 4\n"
#define POINTS "10 0 0\n1 0 0\n1 2 0\n10 2 0\n"

static const double points[4][3] = {{10, 0, 0}, {1, 0, 0}, {1, 2, 0}, {10, 2, 0}};

static void assert_clean(const char *name) {
    snell_world *actual = load_file(name);
    snell_world *clean =
        load_text("clean.obj", "v 10 0 0\nv 1 0 0\nv 1 2 0\nv 10 2 0\nf 1 2 3\nf 1 3 4\n");
    assert_same_triangles(actual, clean);
    snell_world_destroy(actual);
    snell_world_destroy(clean);
}

static void ascii_as_programs_write_it(void **state) {
    (void)state;
    const char *texts[] = {
        HEAD XYZ FACES(2) "end_header\n" POINTS "3 0 1 2\n3 0 2 3\n",
        HEAD XYZ FACES(
            1) "end_header\n10,0 0 0\n1,000 0 0\n1\n0.2D1\n0\n10 2 0\n4\n0 1\n2 3\n# end\n",
        HEAD XYZ FACES(1) "end_header\n1e1\t0 +0\n\n 1. .0 0 \n1 2 0\n10 2 0\n4 0 1 2 3",
        "\xef\xbb\xbfply\r\nformat ascii 1.0\r\ncomment end_header\r\nobj_info x\r\nMade by "
        "hand\r\n"
        "element face 1\r\nproperty list int uint16 vertex_index\r\nproperty list uchar float "
        "uv\r\n"
        "element edge 1\r\nproperty int a\r\nelement vertex 4\r\nproperty double z\r\nproperty int "
        "quality\r\n"
        "property float32 x\r\nproperty short y\r\nend_header\r\n4 0 1 2 3 2 .5 .5\r\n9\r\n"
        "0 5 10 0\r\n0 5 1 0\r\n0 5 1 2\r\n0 5 10 2\r\n"};
    for (size_t i = 0; i < COUNT(texts); i++) {
        save_text("мой файл.PLY", texts[i]);
        assert_clean("мой файл.PLY");
    }
}

typedef struct binary {
    char bytes[1024];
    size_t size;
    bool big_endian;
} binary;

static void put(binary *file, const char *type, double value) {
    union {
        double wide;
        float narrow;
        uint64_t bits;
        uint32_t narrow_bits;
    } number = {.wide = value};
    size_t size = strstr(type, "64") ? 8 : strstr(type, "32") ? 4 : strstr(type, "16") ? 2 : 1;
    if (strcmp(type, "float32") == 0) {
        number.narrow = (float)value;
        number.bits = number.narrow_bits;
    } else if (strcmp(type, "float64") != 0) {
        number.bits = (uint64_t)(int64_t)value;
    }
    for (size_t i = 0; i < size; i++) {
        file->bytes[file->size++] =
            (char)(number.bits >> 8 * (file->big_endian ? size - 1 - i : i));
    }
}

/* With byte coordinates, the data begins with a newline. */
static binary make_binary(bool big_endian, const char *line_end, const char *coordinate,
                          const char *index) {
    binary file = {.big_endian = big_endian};
    file.size =
        (size_t)snprintf(file.bytes, sizeof file.bytes,
                         "ply%sformat binary_%s_endian 1.0\nelement vertex 4\nproperty %s "
                         "x\nproperty %s y\nproperty %s z\n"
                         "element face 2\nproperty list uint8 %s vertex_indices\nend_header%s",
                         line_end, big_endian ? "big" : "little", coordinate, coordinate,
                         coordinate, index, line_end);
    for (int i = 0; i < 12; i++) {
        put(&file, coordinate, points[i / 3][i % 3]);
    }
    const int faces[] = {3, 0, 1, 2, 3, 0, 2, 3};
    for (int i = 0; i < 8; i++) {
        put(&file, i % 4 ? index : "uint8", faces[i]);
    }
    return file;
}

static void binary_in_every_type_and_order(void **state) {
    (void)state;
    const char *types[] = {"int8",   "uint8", "int16",  "uint16",  "int32",
                           "uint32", "int64", "uint64", "float32", "float64"};
    const char *line_ends[] = {"\n", "\r\n", "\r"};
    for (size_t i = 0; i < 6 * COUNT(types); i++) {
        binary file =
            make_binary(i % 2, line_ends[i / 2 % 3], types[i / 6], types[(i / 6 + 6) % 10]);
        save_bytes("binary.ply", file.bytes, file.size);
        assert_clean("binary.ply");
    }
}

static void doubles_normals_colours_and_strips_are_kept(void **state) {
    (void)state;
    snell_world *world = load_text(
        "rich.ply",
        "ply\nformat ascii 1.0\nelement vertex 4\n" XYZ
        "property uchar red\nproperty uchar green\nproperty uchar blue\nproperty float "
        "nx\nproperty float ny\n"
        "property float nz\nelement tristrips 1\nproperty list int int vertex_indices\nend_header\n"
        "0 0 0 255 188 0 0 3 4\n1 0 0 0 0 0 0 0 1\n0 5400000.1 0 0 0 0 0 0 1\n1 1 0 0 0 0 0 0 1\n6 "
        "0 1 2 3 -1 0\n");
    const snl_mesh *mesh = world->meshes.items;
    assert_same_bits(snell_world_describe(world).upper[1], 5400000.1);
    assert_color(as_pixel(mesh->vertex_colors.items[0]), 1, 0.5029, 0, 1e-4);
    assert_near(mesh->normals.items[0].xyz[1], 0.6, 1e-7);
    assert_int_equal(mesh->triangles.count, 2);
    assert_memory_equal(mesh->triangles.items, ((uint32_t[]){0, 1, 2, 2, 1, 3}),
                        2 * sizeof(snl_triple));
    snell_world_destroy(world);

    world = load_text("faces.ply", HEAD XYZ FACES(1) "property float red\nproperty float green\n"
                                                     "property float blue\nend_header\n" POINTS
                                                     "4 0 1 2 3 0 1 0.5\n");
    assert_color(as_pixel(world->meshes.items->triangle_colors.items[1]), 0, 1, 0.2140, 1e-4);
    snell_world_destroy(world);

    /* Reals that run to 255, where a dark colour alone would pass for a bright one. */
    world = load_text("dark.ply", HEAD XYZ FACES(2) "property float red\nproperty float green\n"
                                                    "property float blue\nend_header\n" POINTS
                                                    "3 0 1 2 1 1 0\n3 0 2 3 255 0 0\n");
    assert_color(as_pixel(world->meshes.items->triangle_colors.items[0]), 0.0003, 0.0003, 0, 1e-5);
    snell_world_destroy(world);
}

static void damage_is_refused_with_its_place(void **state) {
    (void)state;
    const char *cases[][2] = {
        {"", "empty"},
        {"solid\n", "not a PLY"},
        {HEAD XYZ, "before \"end_header\""},
        {HEAD "property flot x\n", "line 4: expected a type"},
        {HEAD XYZ "end_header\n" POINTS, "no faces"},
        {HEAD "property float x\nend_header\n1\n1\n1\n1\n", "lack x, y or z"},
        {HEAD XYZ FACES(4000000000000) "end_header\n" POINTS, "cut short"},
        {HEAD XYZ FACES(2) "end_header\n" POINTS "3 0 1 2\n", "face 1: the file is cut short"},
        {HEAD XYZ FACES(1) "end_header\n" POINTS "3 0 1 4\n", "line 14: face 0: it uses vertex 4"},
        {HEAD XYZ FACES(1) "end_header\n" POINTS "3 0 -1 2\n", "vertex -1"},
        {HEAD XYZ FACES(1) "end_header\n" POINTS "999999999 0 1 2\n", "999999999"},
        {HEAD XYZ FACES(1) "end_header\n0 0 0 0\n" POINTS, "line 10: vertex 0: the line has more"},
        {HEAD XYZ FACES(1) "end_header\n0 0 1,500\n1 0 0\n1 2 0\n0 2 0\n3 0 1 2\n", "thousands"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_bad_text("bad.ply", cases[i][0], cases[i][1]);
    }
    binary file = make_binary(false, "\n", "float32", "int32");
    for (size_t size = 0; size < file.size; size++) {
        save_bytes("cut.ply", file.bytes, size);
        assert_bad_file("cut.ply", size + 74 >= file.size ? "cut short" : "");
    }
    file.bytes[file.size - 1] = (char)0x80;
    save_bytes("index.ply", file.bytes, file.size);
    assert_bad_file("index.ply", "face 1: it uses vertex -2147483645");
}

#define COLORS "property uchar red\nproperty uchar green\nproperty uchar blue\n"
#define TWO_FACES "3 0 1 2\n3 0 2 3\n"

static void data_that_does_not_match_the_header_is_refused(void **state) {
    (void)state;
    const char *cases[][2] = {
        {HEAD XYZ FACES(1) "end_header\n" POINTS TWO_FACES, "line 15: more numbers follow"},
        {HEAD XYZ FACES(3) "end_header\n" POINTS TWO_FACES, "cut short"},
        {HEAD XYZ COLORS FACES(2) "end_header\n" POINTS TWO_FACES, "line 13: the line has too few"},
        {HEAD XYZ FACES(2) "end_header\n0 0 0\n1 0 0\n1 1 0\n" TWO_FACES, "vertex 3: the line has"},
        {HEAD XYZ FACES(2) "end_header\n" POINTS "0.5 1 1\n" TWO_FACES, "list of 0.5 items"},
        {HEAD XYZ FACES(2) "end_header\n0 0 zero\n" POINTS, "\"zero\" is not a number"},
        {HEAD XYZ COLORS FACES(1) "end_header\n0 0 0 0.5 0 0\n" POINTS, "not a whole number"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_bad_text("bad.ply", cases[i][0], cases[i][1]);
        assert_contains(snell_render_last_error(), "the data does not match the header");
    }
    const char *edits[][2] = {{"vertex 4", "vertex 3"},
                              {"vertex 4", "vertex 5"},
                              {"face 2", "face 1"},
                              {"face 2", "face 3"},
                              {"float64 x", "float32 x"},
                              {"float64 z", "uint8   z"},
                              {"uint8 int32", "int32 int32"},
                              {"uint8 int32", "uint8 int16"},
                              {"little_endian", "big_endian   "},
                              {"binary_little_endian", "ascii               "}};
    for (size_t i = 0; i < COUNT(edits); i++) {
        binary file = make_binary(false, "\n", "float64", "int32");
        memcpy(strstr(file.bytes, edits[i][0]), edits[i][1], strlen(edits[i][0]));
        save_bytes("bad.ply", file.bytes, file.size);
        assert_bad_file("bad.ply", "the data does not match the header");
    }
    binary padded = make_binary(false, "\n", "float32", "int32");
    padded.bytes[padded.size] = '\n';
    save_bytes("padded.ply", padded.bytes, padded.size + 4);
    assert_clean("padded.ply");
}

static void an_invisible_character_in_the_header_is_named(void **state) {
    (void)state;
#define WITH_FACES(lines)                                                                          \
    "ply\nformat ascii 1.0\ncomment \xc3\xa9\nelement vertex 3\n" XYZ lines                        \
    "\nend_header\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n"
    assert_bad_text("bad.ply",
                    WITH_FACES("element face 1\nproperty\xc2\xa0list uchar int vertex_indices"),
                    "line 9 holds the byte 0xc2");
    assert_bad_text("bad.ply",
                    WITH_FACES("element face 1\nproperty list uchar int vertex_indices\x1b[0m"),
                    "line 9 holds the byte 0x1b");
}

#define TEXTURED "ply\nformat ascii 1.0\ncomment TextureFile my scan.png\n"
#define UNIT_SQUARE "0 0 0\n1 0 0\n1 1 0\n0 1 0\n"
#define WITH_UVS(u, v)                                                                             \
    TEXTURED "element vertex 4\n" XYZ COLORS "property float " u "\nproperty float " v             \
             "\n" FACES(2) "end_header\n0 0 0 9 9 9 0 0\n1 0 0 9 9 9 1 0\n1 1 0 9 9 9 1 1\n"       \
                           "0 1 0 9 9 9 0 1\n" TWO_FACES

static void textures_show_by_vertex_or_by_face(void **state) {
    (void)state;
    need_stb();
    save_png("my scan.png", 1, 2, (const uint8_t[]){255, 0, 0, 255, 0, 0, 255, 255});
    save_png("blue.png", 1, 1, (const uint8_t[]){0, 0, 255, 255});
    const char *texts[] = {
        WITH_UVS("s", "t"), WITH_UVS("u", "v"), WITH_UVS("texture_u", "texture_v"),
        TEXTURED "element vertex 4\n" XYZ FACES(1) "property list uchar float texcoord\n"
                                                   "end_header\n" UNIT_SQUARE
                                                   "4 0 1 2 3 8 0 0 1 0 1 1 0 1\n",
        TEXTURED "comment TextureFile blue.png\nelement vertex 4\n" XYZ FACES(
            2) "property list uchar float texcoord\nproperty int "
               "texnumber\nend_header\n" UNIT_SQUARE
               "3 0 1 2 6 0 .75 0 .75 0 .75 1\n3 0 2 3 6 0 .75 0 .75 0 .75 0\n"};
    for (size_t i = 0; i < COUNT(texts); i++) {
        save_text("scan.ply", texts[i]);
        assert_color(albedo_at("scan.ply", 0.5, 0.75, 1), 1, 0, 0, 0.01);
        assert_color(albedo_at("scan.ply", 0.5, 0.25, 1), 0, 0, 1, 0.01);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ascii_as_programs_write_it),
        cmocka_unit_test(binary_in_every_type_and_order),
        cmocka_unit_test(doubles_normals_colours_and_strips_are_kept),
        cmocka_unit_test(data_that_does_not_match_the_header_is_refused),
        cmocka_unit_test(an_invisible_character_in_the_header_is_named),
        cmocka_unit_test(textures_show_by_vertex_or_by_face),
        cmocka_unit_test(damage_is_refused_with_its_place),
    };
    return run_test_array(tests);
}
