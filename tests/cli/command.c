/* The snell command and the examples, run as a user runs them. */
#include "render/studio.h"

#include <jansson.h>
#include <sys/wait.h>
#include <unistd.h>

#define SNELL "'" SNELL_COMMAND "' "
#define WALL "v -9 -9 0\nv 9 -9 0\nv 0 9 0\nv 0 -9 0\nf 1 2 3\nf 1 2 4\n"
#define AHEAD " --eye 0,0,2 --at 0,0,0 --size 1x1 --samples 1 "

static char *output, *messages;

static int run(const char *command) {
    enter_scratch_folder();
    char line[2048];
    (void)snprintf(line, sizeof line, "(%s) >output 2>messages", command);
    int status = system(line); /* NOLINT(cert-env33-c): the test's own words */
    assert_true(WIFEXITED(status));
    free(output);
    free(messages);
    output = read_bytes("output", NULL);
    messages = read_bytes("messages", NULL);
    return WEXITSTATUS(status);
}

static void assert_pixel(const char *name, int red, int green, int blue) {
    uint8_t *pixel = read_png(name, 1, 1);
    assert_memory_equal(pixel, ((uint8_t[]){red, green, blue}), 3);
    free(pixel);
}

static void without_flags_it_writes_a_png_named_after_the_file(void **state) {
    (void)state;
    save_text("my.wall.obj", WALL);
    assert_int_equal(run("mkdir elsewhere && cd elsewhere && " SNELL "render ../my.wall.obj"), 0);
    assert_string_equal(output, "");
    assert_string_equal(messages, "wrote my.wall.png\n");
    free(read_png("elsewhere/my.wall.png", 1280, 960));
}

static void flags_reach_the_picture(void **state) {
    (void)state;
    save_text("wall.obj", WALL);
    /* The wall's colour is 0.8, and sRGB codes 170, 124 and 231 are 0.4, 0.2 and 0.8. */
    assert_int_equal(run(SNELL "render wall.obj" AHEAD "--sky 0.5,0.25,1 -o a.png"), 0);
    assert_pixel("a.png", 170, 124, 231);
    assert_int_equal(
        run(SNELL "render --exposure -1 --sky=1,0.5,2 -q wall.obj" AHEAD "--output a.png"), 0);
    assert_pixel("a.png", 170, 124, 231);
    assert_string_equal(messages, "");
    assert_int_equal(run(SNELL "render wall.obj" AHEAD "--sky 0,0,0 --light 0,0,500 -o a.png"), 0);
    assert_pixel("a.png", 220, 220, 220);
    save_scene("aside.json", "{'camera': {'eye': [0, 0, 2], 'at': [0, 0, 9]}, 'sky': 1, 'objects': "
                             "[{'file': 'wall.obj'}]}");
    assert_int_equal(run(SNELL "render aside.json --at 0,0,0 --size 1x1"), 0);
    assert_pixel("aside.png", 231, 231, 231);
    assert_int_equal(
        run(SNELL "render wall.obj --size 40x30 -o a.pfm && " SNELL
                  "render wall.obj --size 40x30 -o b.pfm "
                  "--exposure 3 --threads 3 --structure brute --isa portable --quality fast-build "
                  "--integrator whitted --device cpu --up y && cmp a.pfm b.pfm"),
        0);
}

static void stats_count_rays_and_seconds(void **state) {
    (void)state;
    save_scene("pane.json", "{'lights': [{'position': [0, 0, 1]}], 'materials': {'glass': {'type': "
                            "'glass'}}, 'objects': "
                            "[{'material': 'glass', 'radius': 0.1}, {'center': [0, 0, -2]}]}");
    assert_int_equal(
        run(SNELL "render pane.json" AHEAD "--depth 3 --stats stats.json && cat stats.json"), 0);
    json_t *stats = json_loads(output, 0, NULL);
    int rays[5] = {0};
    double seconds[5] = {0};
    assert_int_equal(json_unpack(stats, "{s{sisisisisi}s{sfsfsfsfsf}}", "rays", "camera", &rays[0],
                                 "camera_hits", &rays[1], "shadow", &rays[2], "reflection",
                                 &rays[3], "refraction", &rays[4], "seconds", "load", &seconds[0],
                                 "build", &seconds[1], "render", &seconds[2], "trace", &seconds[3],
                                 "write", &seconds[4]),
                     0);
    assert_memory_equal(rays, ((int[]){1, 1, 1, 2, 2}), sizeof rays);
    assert_true(seconds[3] <= seconds[2]);
    json_decref(stats);
}

static void info_counts_what_is_dropped_and_keeps_doubles(void **state) {
    (void)state;
    save_text("survey.obj",
              "v 0.1 5400000.1 0\nv 1 5400000.1 0\nv 2 5400000.1 0\nv 0.5 5400001 3\nv nan 0 0\n"
              "f 1 2 4\nf 1 2 3\nf 1 2 5\n");
    assert_int_equal(run(SNELL "info survey.obj --json"), 0);
    assert_contains(output, "{\"triangles\": 3, \"dropped\": 2, \"spheres\": 0, \"boxes\": 0, ");
    assert_contains(output, "\"lower\": [0.1, 5400000.1, 0], \"upper\": [2, 5400001, 3]}\n");
    assert_int_equal(run(SNELL "info survey.obj"), 0);
    assert_contains(output, "triangles        3\n");
}

static float pfm_pixel(const char *name) {
    size_t size = 0;
    char *bytes = read_bytes(name, &size);
    float last = 0;
    memcpy(&last, bytes + size - sizeof last, sizeof last);
    free(bytes);
    return last;
}

static void calibrated_views_and_their_layers_get_files(void **state) {
    (void)state;
    save_text("wall.obj", "o north\n" WALL);
    assert_int_equal(run(SNELL "render wall.obj --size 1x1 --intrinsics 2,2,-2,0 --pose "
                               "'[[1,0,0,0], [0,1,0,0], [0,0,1,-2], [0,0,0,1]]' "
                               "--layers depth,range,id -o one.pfm && cat one.id.json"),
                     0);
    assert_near(pfm_pixel("one.depth.pfm"), 2, 1e-6);
    assert_near(pfm_pixel("one.range.pfm"), sqrt(8), 1e-6);
    assert_string_equal(output, "{\n  \"0\": \"north\"\n}\n");
    save_scene("views.json", "{'cameras': [{'name': '../near', 'eye': [0, 0, 1], 'at': [0, 0, 0], "
                             "'size': [1, 1]}, {'name': 'far', 'size': [1, 1],"
                             "'intrinsics': [[9, 0, 0], [0, 9, 0], [0, 0, 1]], 'pose': [1, 0, 0, "
                             "0, 0, 1, 0, 0, 0, 0, 1, -7, 0, 0, 0, 1]}]}");
    assert_int_equal(run(SNELL "render wall.obj --cameras views.json --layers depth --layer-format "
                               "pfm --only-layers -o views/ && LC_ALL=C ls views"),
                     0);
    assert_string_equal(output, "wall.___near.depth.pfm\nwall.far.depth.pfm\n");
    assert_near(pfm_pixel("views/wall.far.depth.pfm"), 7, 0);
    assert_int_equal(
        run(SNELL "render wall.obj --cameras views.json --camera 1 --ortho 3 --stats -"), 0);
    assert_contains(output, "\"eye\": [0, 0, -7]");
    assert_contains(output, "\"height\": 3");
}

static void many_files_go_on_past_a_bad_one_and_can_be_resumed(void **state) {
    (void)state;
    save_text("wall.obj", WALL);
    save_text("bad.obj", "f 1 2 3\n");
    save_text("list", "\xef\xbb\xbf"
                      "a/Same.obj\r\n\r\nbad.obj\r\"b/same.obj\"\r\nwall.obj");
    assert_int_equal(run("mkdir a b && cp wall.obj a/Same.obj && cp wall.obj b/same.obj && " SNELL
                         "render wall.obj --list list --size 2x2 -o deep/out --stats -"),
                     1);
    assert_contains(messages, "bad.obj: line 1");
    assert_contains(messages, "wrote deep/out/wall.png from wall.obj");
    assert_contains(output, "\"pictures\": 3");
    assert_int_equal(run("ls deep/out | tr A-Z a-z | sort -u | wc -l"), 0);
    assert_string_equal(output, "3\n");
    assert_int_equal(run("cp wall.obj bad.obj && " SNELL
                         "render --list - --size 2x2 -o deep/out --skip-existing < list"),
                     0);
    assert_string_equal(messages, "wrote deep/out/bad.png from bad.obj\n");
}

static void a_scenes_output_holds_unless_a_flag_is_given(void **state) {
    (void)state;
    save_scene("set.json", "{'sky': 0.1, 'output': {'size': [1, 1], 'exposure': 2}}");
    assert_int_equal(run(SNELL "render set.json"), 0);
    assert_pixel("set.png", 170, 170, 170);
    assert_int_equal(run(SNELL "render set.json --exposure 1"), 0);
    assert_pixel("set.png", 124, 124, 124);
    save_text("dot.nff",
              "v from 0 0 5 at 0 0 0 up 0 1 0 angle 9 hither 1 resolution 4 4 s 0 0 0 1");
    assert_int_equal(run(SNELL "render dot.nff --spd --structure kd --leaf-size 2 --stats -"), 0);
    assert_contains(output, "\"camera\": 25,");
}

static void assert_one_line(const char *words, int status, const char *part) {
    char command[1024];
    (void)snprintf(command, sizeof command, SNELL "%s", words);
    assert_int_equal(run(command), status);
    assert_contains(messages, part);
    assert_string_equal(strchr(messages, '\n'), "\n");
    assert_string_equal(output, "");
    assert_int_not_equal(access("never.png", F_OK), 0);
}

static void a_wrong_call_exits_with_2(void **state) {
    (void)state;
    save_text("never.obj", WALL);
    const char *cases[][2] = {
        {"draw never.obj", "no command \"draw\""},
        {"never.obj", "snell render never.obj"},
        {"render", "needs a file"},
        {"render ''", "needs a file"},
        {"render never.obj -o ''", "--output needs a value"},
        {"render never.obj b.obj -o never.png", "give a folder"},
        {"info never.obj --size 1x1", "unknown flag --size"},
        {"render never.obj -z", "unknown flag -z"},
        {"render never.obj --sam 4", "unknown flag --sam; did you mean --samples?"},
        {"render --exp=1 never.obj", "did you mean --exposure?"},
        {"info never.obj --js", "did you mean --json?"},
        {"render never.obj --size", "--size needs a value"},
        {"render never.obj --size 0x5", "\"0x5\""},
        {"render never.obj --size 60000x60000", "limit"},
        {"render never.obj --samples 0", "from 1"},
        {"render never.obj --seed -1", "--seed"},
        {"render never.obj --fov 180", "--fov"},
        {"render never.obj --eye 1,2", "three numbers"},
        {"render never.obj --eye 1,2,nan", "three numbers"},
        {"render never.obj --eye 1,2,3 --at 1,2,3", "same point"},
        {"render never.obj --up 0,0,0", "direction"},
        {"render never.obj --isa sse", "one of best, portable"},
        {"render never.obj --transparent -o never.jpg", "only .png and .exr"},
        {"render never.obj --camera 0", "has none"},
        {"render never.obj --fov 9 --ortho 2", "only one of"},
        {"render never.obj --intrinsics 1,1,0,0", "--size"},
        {"render never.obj --pose 1,0,0", "16 numbers"},
        {"render never.obj --only-layers", "needs --layers"},
        {"render never.obj --denoise", "needs --integrator path"},
        {"render never.obj --layers depth,z", "depth,range"},
        {"render never.obj -o never.gif", "only .png, .jpg"},
        {"render never.obj --stats ./never.obj", "overwrite"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_one_line(cases[i][0], 2, cases[i][1]);
    }
}

static void a_bad_file_or_path_exits_with_1(void **state) {
    (void)state;
    save_text("never.obj", "v 0 0 0\nf 1 2 3\n");
    assert_one_line("render never.obj", 1, "never.obj: line 2");
    assert_one_line("info absent.ply", 1, "absent.ply: cannot read it");
    /* The path is found wanting before the model is. */
    assert_one_line("render never.obj -o absent/a.png", 1, "absent/a.png: cannot write it");
    assert_one_line("render never.obj --stats absent/a.json", 1, "absent/a.json");
    assert_one_line("--version >&-", 1, "standard output");
}

static void help_has_examples(void **state) {
    (void)state;
    const char *commands[] = {SNELL "--help", SNELL "render --help", SNELL "info -h"};
    for (size_t i = 0; i < COUNT(commands); i++) {
        assert_int_equal(run(commands[i]), 0);
        assert_contains(output, "Example");
    }
    assert_int_equal(run(SNELL), 2);
}

static void the_examples_run(void **state) {
    (void)state;
    assert_int_equal(run("'" FIRST_PICTURE "'"), 0);
    uint8_t *pixels = read_png("first_picture.png", 640, 480);
    assert_memory_equal(pixels, ((uint8_t[]){149, 170, 203}), 3); /* its sky */
    free(pixels);
    assert_int_equal(
        run(SNELL "example . >/dev/null && " SNELL "render scene.json --size 64x36 --stats -"), 0);
    assert_contains(output, "\"camera_hits\": 9216");
    assert_string_equal(messages, "wrote scene.png\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_flags_it_writes_a_png_named_after_the_file),
        cmocka_unit_test(flags_reach_the_picture),
        cmocka_unit_test(stats_count_rays_and_seconds),
        cmocka_unit_test(info_counts_what_is_dropped_and_keeps_doubles),
        cmocka_unit_test(calibrated_views_and_their_layers_get_files),
        cmocka_unit_test(many_files_go_on_past_a_bad_one_and_can_be_resumed),
        cmocka_unit_test(a_scenes_output_holds_unless_a_flag_is_given),
        cmocka_unit_test(a_wrong_call_exits_with_2),
        cmocka_unit_test(a_bad_file_or_path_exits_with_1),
        cmocka_unit_test(help_has_examples),
        cmocka_unit_test(the_examples_run),
    };
    return run_test_array(tests);
}
