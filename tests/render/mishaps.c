/* From a file to a picture, with each allocation failing in turn, and with each byte of the files
 * spoilt in turn. The sanitized build also finds what that leaks or overruns. */
#include "render/studio.h"

static long requests, failing_request = -1;

/* The linker's --wrap sends the libraries' calls here. */
#define FAIL_IN_TURN(name, parameters, arguments)                                                  \
    void *real_##name parameters __asm__("__real_" #name);                                         \
    void *wrapped_##name parameters __asm__("__wrap_" #name);                                      \
    void *wrapped_##name parameters {                                                              \
        return requests++ == failing_request ? NULL : real_##name arguments;                       \
    }

FAIL_IN_TURN(malloc, (size_t size), (size))
FAIL_IN_TURN(calloc, (size_t count, size_t size), (count, size))
FAIL_IN_TURN(realloc, (void *memory, size_t size), (memory, size))
FAIL_IN_TURN(aligned_alloc, (size_t alignment, size_t size), (alignment, size))

static const char *const files[][2] = {
    {"a.mtl", "newmtl lamp\nKe 1 2 3\nnewmtl glass\nillum 7\nNi 1.5\n"},
    {"a.obj", "mtllib a.mtl\nv 0 0 0 1 0 0\nv 2 1 0\nv 4 0 0\nv 2 4 0\nvn 0 0 1\nusemtl lamp\n"
              "f 1 2 4\nusemtl glass\nf 1//1 2//1 3//1 -1//1\n"},
    {"a.ply", "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\n"
              "property float z\nelement face 1\nproperty list uchar int vertex_indices\n"
              "end_header\n0 0 1\n1 0 1\n0 1 1\n3 0 1 2\n"},
    {"a.stl", "solid\nfacet normal 0 0 1\nouter loop\nvertex 0 0 2\nvertex 1 0 2\nvertex 0 1 2\n"
              "endloop\nendfacet\nendsolid\n"},
    {"a.gltf",
     "{'asset':{'version':'2.0'},'scenes':[{'nodes':[0]}],'nodes':[{'children':[1]},{'mesh':0}],"
     "'meshes':[{'primitives':[{'attributes':{'POSITION':0,'NORMAL':0},'mode':5,'material':0}]}],'"
     "materials':[{}],"
     "'accessors':[{'bufferView':0,'componentType':5121,'type':'VEC3','count':3}],"
     "'bufferViews':[{'buffer':0,'byteLength':9}],'buffers':[{'uri':'data:;base64,AAAAAQAAAAEA'}]"
     "}"},
    {"a.nff",
     "l 1 2 3\nf 1 1 1 1 0 1 0 1\nc 0 0 0 1 0 1 0 1\npp 3 0 0 0 0 0 1 1 0 0 0 0 1 0 1 0 0 0 1\n"},
    {"a.json", "{'lights': [{'position': [1, 2, 9]}], 'sky': 1,"
               "'materials': {'m': {'type': 'metal', 'roughness': 0.5}},"
               "'objects': [{'file': 'a.obj'}, {'file': 'a.ply'}, {'file': 'a.stl'},"
               "{'radius': 1e0, 'material': 'm'}, {'upper': [1, 2, 3]},"
               "{'vertices': [[0, 0, 0], [1, 0, 0], [0, 1, 3]], 'triangles': [[0, 1, 2]]}]}"}};

static void save_files(void) {
    for (size_t i = 0; i < COUNT(files); i++) {
        save_scene(files[i][0], files[i][1]);
    }
}

static snell_status make_picture(const char *path, snell_integrator integrator) {
    uint8_t pixels[6][8][3];
    snell_picture picture = {pixels, 8, 6, .format = SNELL_RGB_SRGB8};
    snell_world *world = NULL;
    snell_stage *stage = NULL;
    snell_status status = snell_world_load(path, NULL, &world);
    if (status == SNELL_OK) {
        status = snell_stage_build(world, &(snell_build_options){.threads = 1}, &stage);
    }
    if (status == SNELL_OK) {
        const snell_render_options options = {.samples = 1, .threads = 1, .integrator = integrator};
        status = snell_render(stage, &options, &picture, NULL);
    }
    if (status == SNELL_OK) {
        status = snell_write_picture("a.png", &picture, &(snell_write_options){.threads = 1});
    }
    snell_stage_destroy(stage);
    snell_world_destroy(world);
    return status;
}

static void any_allocation_may_fail(void **state) {
    (void)state;
    const char *paths[] = {"a.json", "a.nff", "a.gltf",
                           "a.ply"}; /* the last two have automatic lights */
    save_files();
    for (size_t i = 0; i <= COUNT(paths); i++) { /* the first comes again, to be path-traced */
        const char *path = paths[i % COUNT(paths)];
        const snell_integrator integrator = i < COUNT(paths) ? SNELL_WHITTED : SNELL_PATH;
        requests = 0;
        assert_ok(make_picture(path, integrator));
        long needed = requests;
        assert_true(needed > 20);
        for (long failing = 0; failing < needed; failing++) {
            requests = 0;
            failing_request = failing;
            snell_status status = make_picture(path, integrator);
            failing_request = -1;
            assert_refused(status, SNELL_OUT_OF_MEMORY, "memory");
        }
    }
}

static void any_byte_may_be_wrong_or_the_last(void **state) {
    (void)state;
    static const char replacements[] = {0 /* the file ends here */, '9', '-', '\n'};
    save_files();
    for (size_t file = 0; file < COUNT(files); file++) {
        const char *name = files[file][0];
        size_t size = strlen(files[file][1]);
        size_t refusals = 0;
        char *text = must_allocate(size + 1, 1);
        for (size_t i = 0; i < size * sizeof replacements; i++) {
            memcpy(text, files[file][1], size + 1);
            text[i % size] = replacements[i / size];
            save_scene(name, text);
            if (make_picture(file ? name : "a.obj", SNELL_WHITTED) != SNELL_OK) {
                assert_contains(snell_render_last_error(), name);
                refusals++;
            }
        }
        /* A bad value in the first file, the materials, is passed over with a warning. */
        assert_in_range(refusals, file ? 1 : 0, size * sizeof replacements - 1);
        save_scene(name, files[file][1]);
        free(text);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_allocation_may_fail),
        cmocka_unit_test(any_byte_may_be_wrong_or_the_last),
    };
    return run_test_array(tests);
}
