/* The files that a model may name, and how they are found. */
#include "render/studio.h"

#include <sys/stat.h>
#include <unistd.h>

#define TRIANGLE "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl paint\nf 1/1 2/1 3/1\n"
#define FLAG "--allow-folder"

enum { ALLOWED = 'a', SECRET = 's', LEFT_OUT = 0 };

static const char
    *swapped_after; /* the path whose resolving lets the folder "home/m/maps" change */

char *real_realpath(const char *path, char *real) __asm__("__real_realpath");
char *wrapped_realpath(const char *path, char *real) __asm__("__wrap_realpath");
char *wrapped_realpath(const char *path, char *real) {
    char *found = real_realpath(path, real);
    if (swapped_after && strcmp(path, swapped_after) == 0) {
        swapped_after = NULL;
        assert_int_equal(rename("home/m/maps", "home/m/earlier"), 0);
        assert_int_equal(symlink("../private", "home/m/maps"), 0);
    }
    return found;
}

static const char *absolute(const char *path) {
    static char whole[2048];
    char folder[1024];
    assert_non_null(getcwd(folder, sizeof folder));
    (void)snprintf(whole, sizeof whole, "%s/%s", folder, path);
    return whole;
}

/* Makes the folders on the way too. */
static void put(const char *path, const char *text) {
    enter_scratch_folder();
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        char folder[256];
        (void)snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        (void)mkdir(folder, 0700);
    }
    save_text(path, text);
}

/* One grey pixel, whose value tells the pictures apart. */
static void put_picture(const char *path, char value) {
    put(path, (char[]){'P', '5', ' ', '1', ' ', '1', ' ', '2', '5', '5', '\n', value, 0});
}

static void link_to(const char *target, const char *path) {
    assert_int_equal(symlink(target, path), 0);
}

static void name_texture(const char *name) {
    char text[4096];
    (void)snprintf(text, sizeof text, "newmtl paint\nmap_Kd %s\n", name);
    put("home/m/a.mtl", text);
}

static int lay_out_home(void **state) {
    (void)state;
    put("home/m/a.obj", "mtllib a.mtl\n" TRIANGLE);
    put_picture("home/private/key.pgm", SECRET);
    put_picture("home/top.pgm", SECRET);
    return 0;
}

static char warning[SNL_MESSAGE_SIZE];

/* The value of the world's one picture. The first warning is kept. */
static int texture_of(const char *path, const char *folder) {
    snell_world *world = NULL;
    const snell_load_options options = {.folders = &folder, .folder_count = folder != NULL};
    assert_ok(snell_world_load(path, &options, &world));
    const char *first = snell_world_warning(world, 0);
    (void)snprintf(warning, sizeof warning, "%s", first ? first : "");
    const int value = world->images.count ? image_code(world_image(world, 1), 0) : LEFT_OUT;
    snell_world_destroy(world);
    return value;
}

static void assert_is_read(const char *name) {
    name_texture(name);
    assert_int_equal(texture_of("home/m/a.obj", NULL), ALLOWED);
    assert_string_equal(warning, "");
}

static void assert_is_outside(const char *name) {
    name_texture(name);
    assert_int_equal(texture_of("home/m/a.obj", NULL), LEFT_OUT);
    assert_contains(warning, FLAG);
}

static void a_model_reads_its_folder_and_the_textures_beside_that(void **state) {
    (void)state;
    put_picture("home/m/near.pgm", ALLOWED);
    put_picture("home/m/deep/down/far.pgm", ALLOWED);
    put_picture("home/TeXtures/sub/wood.pgm", ALLOWED);
    link_to("deep/down/far.pgm", "home/m/inner_link.pgm");
    assert_is_read("near.pgm");
    assert_is_read("deep\\down\\far.pgm");
    assert_is_read("../m/deep/down/far.pgm");
    assert_is_read("../TeXtures/sub/wood.pgm");
    assert_is_read("inner_link.pgm");
    assert_is_read(absolute("home/m/deep/down/far.pgm"));
    assert_int_equal(chdir("home/m"), 0);
    assert_int_equal(texture_of("a.obj", NULL), ALLOWED);
    assert_int_equal(chdir("../.."), 0);
}

static void anything_else_is_named_with_the_flag(void **state) {
    (void)state;
    static const char *const decoys[] = {"home/m2/key.pgm", "home/textures2/key.pgm",
                                         "textures/key.pgm", "home/private/textures/key.pgm",
                                         "home/TEXTURES"};
    for (size_t i = 0; i < COUNT(decoys); i++) {
        char name[256];
        (void)snprintf(name, sizeof name, "../../%s", decoys[i]);
        put_picture(decoys[i], SECRET);
        assert_is_outside(name);
    }
    link_to("../private/key.pgm", "home/m/link.pgm");
    link_to("../private", "home/m/linked");
    link_to("private", "home/Textures");
    assert_is_outside("../top.pgm");
    assert_is_outside("..\\PRIVATE\\Key.pgm");
    assert_is_outside("link.pgm");
    assert_is_outside("C:\\work\\link.pgm");
    assert_is_outside("linked/key.pgm");
    assert_is_outside("linked/../top.pgm");
    assert_is_outside("../Textures/key.pgm");
    assert_int_equal(unlink("home/Textures") | unlink("home/TEXTURES"), 0);

    assert_is_outside(absolute("home/private/key.pgm"));
    assert_contains(warning, absolute("home/private (allow_folders"));
    assert_int_equal(texture_of("home/m/a.obj", "home/m2"), LEFT_OUT);
    assert_int_equal(texture_of("home/m/a.obj", "home/private/"), SECRET);
    assert_int_equal(texture_of("home/m/a.obj", "home/m/linked"), SECRET);
    assert_int_equal(texture_of("home/m/a.obj", "/"), SECRET);
}

static void material_files_and_buffers_are_confined_too(void **state) {
    (void)state;
    put("home/private/b.mtl", "newmtl paint\nmap_Kd key.pgm\n");
    put("home/m/b.obj", "mtllib ../private/b.mtl\n" TRIANGLE);
    assert_int_equal(texture_of("home/m/b.obj", NULL), LEFT_OUT);
    assert_contains(warning, FLAG);
    assert_int_equal(texture_of("home/m/b.obj", "home/private"), SECRET);

    put("home/private/c.bin", "thirty-six bytes of somebody's words");
    save_scene(
        "home/m/c.gltf",
        "{'asset': {'version': '2.0'}, 'scenes': [{'nodes': [0]}], 'nodes': [{'mesh': 0}],"
        "'meshes': [{'primitives': [{'attributes': {'POSITION': 0}}]}],"
        "'accessors': [{'bufferView': 0, 'componentType': 5126, 'type': 'VEC3', 'count': 3}],"
        "'bufferViews': [{'buffer': 0, 'byteLength': 36}],"
        "'buffers': [{'uri': '%2e%2e%2fprivate%5cc.bin', 'byteLength': 36}]}");
    snell_world *world = NULL;
    assert_ok(snell_world_create(&world));
    assert_refused(snell_world_add_model(world, "home/m/c.gltf", NULL), SNELL_IO_FAILED, FLAG);
    assert_null(snell_world_input(world, 0));
    const char *folder = "home/private";
    const snell_model_options options = {.folders = &folder, .folder_count = 1};
    assert_ok(snell_world_add_model(world, "home/m/c.gltf", &options));
    folder = "home/privat";
    assert_refused(snell_world_add_model(world, "home/m/c.gltf", &options), SNELL_IO_FAILED,
                   "home/privat: cannot allow");
    snell_world_destroy(world);
}

static void a_scene_file_names_any_path_but_its_models_do_not(void **state) {
    (void)state;
    save_scene("home/m/sky.json", "{'sky': '../private/key.pgm'}");
    assert_int_equal(texture_of("home/m/sky.json", NULL), SECRET);
    name_texture("../private/key.pgm");
    save_scene("home/private/places.json", "{'objects': [{'file': '../m/a.obj'}]}");
    assert_int_equal(texture_of("home/private/places.json", NULL), LEFT_OUT);
    assert_contains(warning, FLAG);
    assert_int_equal(texture_of("home/private/places.json", "home/private"), SECRET);
}

static void a_cache_of_links_is_read(void **state) {
    (void)state;
    put("cache/blobs/1", "mtllib a.mtl\n" TRIANGLE);
    put("cache/blobs/2", "newmtl paint\nmap_Kd wood.pgm\n");
    put_picture("cache/blobs/3", ALLOWED);
    put("cache/snapshots/main/README", "");
    link_to("../../blobs/1", "cache/snapshots/main/a.obj");
    link_to("../../blobs/2", "cache/snapshots/main/a.mtl");
    link_to("../../blobs/3", "cache/snapshots/main/wood.pgm");
    assert_int_equal(texture_of("cache/snapshots/main/a.obj", NULL), ALLOWED);
}

static void a_link_that_appears_after_the_check_is_not_followed(void **state) {
    (void)state;
    put_picture("home/m/maps/key.pgm", ALLOWED);
    assert_is_read("maps/key.pgm");
    swapped_after = "home/m/maps/key.pgm";
    assert_int_equal(texture_of("home/m/a.obj", NULL), LEFT_OUT);
    assert_null(swapped_after);
}

static void paths_from_the_authors_machine_are_found_nearby(void **state) {
    (void)state;
    put_picture("home/m/oak.pgm", ALLOWED);
    put_picture("home/m/textures/ash.pgm", ALLOWED);
    put_picture("home/TeXtures/elm.pgm", ALLOWED);
    assert_is_read("C:\\Users\\Ann\\OAK.PGM");
    assert_is_read("/home/ann/maps/oak.pgm");
    assert_is_read("\\\\server\\maps\\oak.pgm");
    assert_is_read("file:///C:/maps/ash.pgm");
    assert_is_read("elm.pgm");
    put_picture("home/private/oak.pgm", SECRET);
    assert_is_outside("../private/oak.pgm");
    name_texture(absolute("home/private/oak.pgm"));
    assert_int_equal(texture_of("home/m/a.obj", NULL), ALLOWED);
    assert_contains(warning, "home/m/oak.pgm is read in its place");
}

static void letter_case_may_differ_unless_that_is_ambiguous(void **state) {
    (void)state;
    put_picture("home/m/Woods/\xc3\x84hre.pgm", ALLOWED);
    assert_is_read("WOODS/\xc3\xa4HRE.PGM");
    put("home/m/upper.obj", "mtllib A.MTL\n" TRIANGLE);
    assert_int_equal(texture_of("home/m/upper.obj", NULL), ALLOWED);
    name_texture("woods\\\xe4hre.pgm"); /* Latin-1 */
    assert_int_equal(texture_of("home/m/a.obj", NULL), LEFT_OUT);
    assert_contains(warning, "not UTF-8");
    put_picture("home/m/Fir.pgm", ALLOWED);
    put_picture("home/m/FIR.pgm", SECRET);
    assert_is_read("Fir.pgm");
    name_texture("fir.pgm");
    assert_int_equal(texture_of("home/m/a.obj", NULL), LEFT_OUT);
    assert_contains(warning, "only in letter case");
}

static void inputs_are_listed_whether_or_not_they_are_read(void **state) {
    (void)state;
    put_picture("list/wood.pgm", ALLOWED);
    put_picture("list/sky.pgm", ALLOWED);
    put("list/a.obj", "mtllib a.mtl\n" TRIANGLE);
    put("list/a.mtl", "newmtl paint\nmap_Kd WOOD.pgm\nmap_Ke wood.pgm\nmap_d lost.png\n");
    save_scene("list/a.json", "{'sky': 'sky.pgm', 'objects': [{'file': 'a.obj'}]}");
    static const char *const expected[] = {"list/a.json", "list/sky.pgm",  "list/a.obj",
                                           "list/a.mtl",  "list/wood.pgm", "list/lost.png"};
    for (uint64_t flags = 0; flags <= SNELL_LOAD_NO_IMAGES; flags++) {
        snell_world *world = NULL;
        assert_ok(snell_world_load("list/a.json", &(snell_load_options){.flags = flags}, &world));
        for (size_t i = 0; i < COUNT(expected); i++) {
            assert_string_equal(snell_world_input(world, i), expected[i]);
        }
        assert_null(snell_world_input(world, COUNT(expected)));
        snell_world_destroy(world);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_model_reads_its_folder_and_the_textures_beside_that, lay_out_home),
        cmocka_unit_test_setup(anything_else_is_named_with_the_flag, lay_out_home),
        cmocka_unit_test_setup(material_files_and_buffers_are_confined_too, lay_out_home),
        cmocka_unit_test_setup(a_scene_file_names_any_path_but_its_models_do_not, lay_out_home),
        cmocka_unit_test(a_cache_of_links_is_read),
        cmocka_unit_test_setup(a_link_that_appears_after_the_check_is_not_followed, lay_out_home),
        cmocka_unit_test_setup(paths_from_the_authors_machine_are_found_nearby, lay_out_home),
        cmocka_unit_test_setup(letter_case_may_differ_unless_that_is_ambiguous, lay_out_home),
        cmocka_unit_test(inputs_are_listed_whether_or_not_they_are_read),
    };
    return run_test_array(tests);
}
