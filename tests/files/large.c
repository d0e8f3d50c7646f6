/* Files that are large enough to be read in parts: they give every number, and one that is
 * shortened meanwhile is refused. */
#include "render/studio.h"

#include <unistd.h>

enum { TRIANGLES = 40000, VERTICES = 3 * TRIANGLES };

static const char *shortened; /* the file that loses its second half */
static long reads, shortening_read = -1;

ssize_t real_pread(int descriptor, void *bytes, size_t size, off_t offset) __asm__("__real_pread");
ssize_t wrapped_pread(int descriptor, void *bytes, size_t size,
                      off_t offset) __asm__("__wrap_pread");
ssize_t wrapped_pread(int descriptor, void *bytes, size_t size, off_t offset) {
    if (reads++ == shortening_read) {
        assert_int_equal(truncate(shortened, 500000), 0);
    }
    return real_pread(descriptor, bytes, size, offset);
}

/* No two are alike, and none is zero, as a part that was not loaded would be. */
static float coordinate(int vertex, int axis) {
    return (float)(3 * vertex + axis + 1);
}

#define PUT(file, type, ...)                                                                       \
    assert_int_equal(fwrite((type[]){__VA_ARGS__}, sizeof(type[]){__VA_ARGS__}, 1, file), 1)
#define PRINT(...) assert_true(fprintf(__VA_ARGS__) > 0)

static void put_vertex(FILE *file, int vertex) {
    PUT(file, float, coordinate(vertex, 0), coordinate(vertex, 1), coordinate(vertex, 2));
}

static void print_vertex(FILE *file, const char *before, int vertex, const char *after) {
    PRINT(file, "%s%d %d %d%s", before, 3 * vertex + 1, 3 * vertex + 2, 3 * vertex + 3, after);
}

static void write_obj(FILE *file) {
    for (int i = 0; i < VERTICES; i++) {
        print_vertex(file, i % 2 ? "v \\\r\n" : "v ", i,
                     i % 3 == 2 ? "\r\nf -3 -2 -1\r\n" : "\r\n");
        if (i == 5000) {
            PRINT(file, "#%700000s\r\n", "a line that is longer than the window");
        }
    }
    PUT(file, char, 0x1a, 0, 0);
}

static void write_lines(FILE *file) {
    for (int i = 0; i < VERTICES; i++) {
        print_vertex(file, "", i, "\n");
    }
    for (int i = 0; i < VERTICES; i += 3) {
        PRINT(file, "3 %d %d %d\n", i, i + 1, i + 2);
    }
}

static void write_off(FILE *file) {
    PRINT(file, "OFF\n%d %d 0\n", VERTICES, TRIANGLES);
    write_lines(file);
}

static void write_ply_header(FILE *file, const char *format, const char *more) {
    PRINT(
        file,
        "ply\nformat %s 1.0\nelement vertex %d\nproperty float x\nproperty float y\n"
        "property float z\n%selement face %d\nproperty list uchar int vertex_indices\nend_header\n",
        format, VERTICES, more, TRIANGLES);
}

static void write_ascii_ply(FILE *file) {
    write_ply_header(file, "ascii", "");
    write_lines(file);
}

static void write_ply_with(FILE *file, bool has_extra) {
    write_ply_header(file, "binary_little_endian", has_extra ? "property uchar extra\n" : "");
    for (int i = 0; i < VERTICES; i++) {
        put_vertex(file, i);
        if (has_extra) {
            PUT(file, char, 1);
        }
    }
    for (int i = 0; i < VERTICES; i += 3) {
        PUT(file, char, 3);
        PUT(file, int32_t, i, i + 1, i + 2);
    }
}

static void write_plain_ply(FILE *file) {
    write_ply_with(file, false);
}

static void write_wider_ply(FILE *file) {
    write_ply_with(file, true);
}

static void write_ascii_stl(FILE *file) {
    PRINT(file, "solid\n");
    for (int i = 0; i < VERTICES; i++) {
        print_vertex(file, i % 3 ? "vertex " : "facet\nouter loop\nvertex ", i,
                     i % 3 == 2 ? "\nend\nloop\nendfacet\n" : "\n");
    }
    PRINT(file, "endsolid\n");
}

static void write_binary_stl(FILE *file) {
    PRINT(file, "%80s", "");
    PUT(file, int32_t, TRIANGLES);
    for (int i = 0; i < VERTICES; i += 3) {
        PUT(file, float, 0, 0, 0);
        for (int corner = 0; corner < 3; corner++) {
            put_vertex(file, i + corner);
        }
        PUT(file, int16_t, 0);
    }
}

/* Indices, then positions, which serve as normals too. */
static void write_buffer(FILE *file) {
    for (int i = 0; i < VERTICES; i++) {
        PUT(file, int32_t, i);
    }
    for (int i = 0; i < VERTICES; i++) {
        put_vertex(file, i);
    }
}

static void print_gltf(FILE *file, const char *uri, const char *positions) {
    PRINT(file,
          "{\"asset\": {\"version\": \"2.0\"}, \"scenes\": [{\"nodes\": [0]}],"
          "\"nodes\": [{\"mesh\": 0}], \"meshes\": [{\"primitives\": [{\"indices\": 0,"
          "\"attributes\": {\"POSITION\": 1, \"NORMAL\": 1}}]}], \"accessors\": ["
          "{\"bufferView\": 0, \"componentType\": 5125, \"type\": \"SCALAR\", \"count\": %d},"
          "{%s, \"componentType\": 5126, \"type\": \"VEC3\", \"count\": %d}],"
          "\"bufferViews\": [{\"buffer\": 0, \"byteLength\": %d},"
          "{\"buffer\": 0, \"byteOffset\": %d, \"byteLength\": %d}],"
          "\"buffers\": [{%s\"byteLength\": %d}]}",
          VERTICES, positions, VERTICES, 4 * VERTICES, 4 * VERTICES, 12 * VERTICES, uri,
          16 * VERTICES);
}

static void write_glb(FILE *file) {
    enum { JSON_SIZE = 600000 };
    PRINT(file, "glTF");
    PUT(file, int32_t, 2, 28 + JSON_SIZE + 16 * VERTICES, JSON_SIZE);
    PRINT(file, "JSON%500000s", "");
    print_gltf(file, "", "\"bufferView\": 1");
    PRINT(file, "%*s", (int)(20 + JSON_SIZE - ftell(file)), "");
    PUT(file, int32_t, 16 * VERTICES);
    PUT(file, char, 'B', 'I', 'N', 0);
    write_buffer(file);
}

static void write_sparse_gltf(FILE *file) {
    print_gltf(file, "\"uri\": \"a.bin\", ",
               "\"sparse\": {\"count\": 120000, \"values\": {\"bufferView\": 1},"
               "\"indices\": {\"bufferView\": 0, \"componentType\": 5125}}");
}

static void save(const char *name, void (*write_to)(FILE *)) {
    enter_scratch_folder();
    FILE *file = fopen(name, "wb");
    assert_non_null(file);
    write_to(file);
    assert_int_equal(fclose(file), 0);
}

static const struct {
    const char *name;
    void (*write_to)(FILE *);
    const char *model; /* if the large file is not the model itself */
} kinds[] = {{"a.obj", .write_to = write_obj},
             {"a.off", .write_to = write_off},
             {"ascii.ply", .write_to = write_ascii_ply},
             {"plain.ply", .write_to = write_plain_ply},
             {"wider.ply", .write_to = write_wider_ply},
             {"ascii.stl", .write_to = write_ascii_stl},
             {"binary.stl", .write_to = write_binary_stl},
             {"a.glb", .write_to = write_glb},
             {"a.bin", write_buffer, "a.gltf"}};

static void assert_is_whole(snell_world *world) {
    const snl_mesh *mesh = &world->meshes.items[0];
    assert_int_equal(mesh->triangles.count, TRIANGLES);
    for (int i = 0; i < 3 * VERTICES; i++) {
        const uint32_t vertex = mesh->triangles.items[i / 9].at[i / 3 % 3];
        assert_near(point_on_axis(mesh->positions.items[vertex], i % 3), coordinate(i / 3, i % 3),
                    0);
        assert_true(!mesh->normals.count || mesh->normals.items[vertex].xyz[i % 3] > 0);
    }
    snell_world_destroy(world);
}

static void each_format_is_read_whole_or_refused_if_it_is_shortened(void **state) {
    (void)state;
    save("a.gltf", write_sparse_gltf);
    for (size_t i = 0; i < COUNT(kinds); i++) {
        const char *model = kinds[i].model ? kinds[i].model : kinds[i].name;
        save(kinds[i].name, kinds[i].write_to);
        size_t size = 0;
        char *bytes = read_bytes(kinds[i].name, &size);
        reads = 0;
        assert_is_whole(load_file(model));
        const long moments[] = {1, reads / 2, reads - 1};
        assert_true(size > 1 << 20 && reads > 2);
        for (size_t moment = 0; moment < COUNT(moments); moment++) {
            save_bytes(shortened = kinds[i].name, bytes, size);
            reads = 0;
            shortening_read = moments[moment];
            snell_world *world = NULL;
            assert_refused(snell_world_load(model, NULL, &world), SNELL_IO_FAILED, "shortened");
            shortening_read = -1;
        }
        free(bytes);
    }
}

static void a_fault_far_into_a_text_has_its_line(void **state) {
    (void)state;
    save("a.off", write_off);
    FILE *file = fopen("a.off", "r+b");
    assert_non_null(file);
    assert_int_equal(fseek(file, -2, SEEK_END), 0);
    PRINT(file, "x");
    assert_int_equal(fclose(file), 0);
    assert_bad_file("a.off", "line 160002:");
}

static void a_picture_that_is_shortened_is_refused(void **state) {
    (void)state;
    save_text(shortened = "a.pgm", "P5 2000 1000 255\n");
    assert_int_equal(truncate("a.pgm", 17 + 2000 * 1000), 0);
    snell_world *world = NULL;
    uint32_t id = 0;
    assert_ok(snell_world_create(&world));
    assert_ok(snell_world_load_image(world, "a.pgm", &id));
    shortening_read = reads + 1;
    assert_refused(snell_world_load_image(world, "a.pgm", &id), SNELL_IO_FAILED, "shortened");
    shortening_read = -1;
    snell_world_destroy(world);
}

/* The files are sparse, and take no room. */
static void a_file_past_a_limit_is_refused_after_one_read(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"vast.pgm", "P5 70000 70000 255\n", "65536 pixels a side"},
        {"vast.json", "{}", "4 GiB"},
        {"vast.gltf", "{}", "4 GiB"},
        {"vast.off", "OFF\n3 200000001 0\n", "200000000"}};
    snell_world *world = NULL;
    uint32_t id = 0;
    assert_ok(snell_world_create(&world));
    for (size_t i = 0; i < COUNT(cases); i++) {
        save_text(cases[i][0], cases[i][1]);
        assert_int_equal(truncate(cases[i][0], 5000000000), 0);
        reads = 0;
        snell_world *loaded = NULL;
        assert_refused(i ? snell_world_load(cases[i][0], NULL, &loaded)
                         : snell_world_load_image(world, cases[i][0], &id),
                       SNELL_OVER_LIMIT, cases[i][2]);
        assert_int_equal(reads, 1);
    }
    snell_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_format_is_read_whole_or_refused_if_it_is_shortened),
        cmocka_unit_test(a_fault_far_into_a_text_has_its_line),
        cmocka_unit_test(a_picture_that_is_shortened_is_refused),
        cmocka_unit_test(a_file_past_a_limit_is_refused_after_one_read),
    };
    return run_test_array(tests);
}
