/* Pictures that are read, and those that other libraries write for Snell. */
#include "render/studio.h"

enum { WIDTH = 21, HEIGHT = 37 };

static float ramp[HEIGHT][WIDTH][4];

static snell_picture make_ramp(snell_pixel_format format) {
    for (int row = 0; row < HEIGHT; row++) {
        for (int column = 0; column < WIDTH; column++) {
            quad_store(ramp[row][column], (quad){(float)column / 32, (float)row / 64, 0.25F, 1});
        }
    }
    return (snell_picture){ramp, WIDTH, HEIGHT, .format = format};
}

static void assert_image_is_ramp(const char *name, double tolerance) {
    snell_world *world = NULL;
    uint32_t id = 0;
    assert_ok(snell_world_create(&world));
    assert_ok(snell_world_load_image(world, name, &id));
    assert_ok(snell_world_set_sky(world, &(snell_sky){.image = id}));
    const snl_pyramid *image = image_pyramid(world_image(world, id), SNL_SRGB);
    assert_true(image->levels[0].width == WIDTH && image->levels[0].height == HEIGHT);
    for (size_t i = 0; i < (size_t)WIDTH * HEIGHT; i++) {
        const float *expected = ramp[i / WIDTH][i % WIDTH];
        assert_color(as_pixel(pyramid_pixel(image, image->levels, i % WIDTH, i / WIDTH)),
                     expected[0], expected[1], expected[2], tolerance);
    }
    snell_world_destroy(world);
}

/* Every beginning of the file is refused. */
static void assert_cuts_are_refused(const char *name, size_t spare) {
    size_t size = 0;
    char *bytes = read_bytes(name, &size);
    snell_world *world = NULL;
    uint32_t id = 0;
    assert_ok(snell_world_create(&world));
    for (size_t kept = 0; kept + spare < size; kept += 1 + size / 40) {
        save_bytes("cut", bytes, kept);
        assert_refused(snell_world_load_image(world, "cut", &id), SNELL_BAD_FILE, "cut: ");
    }
    snell_world_destroy(world);
    free(bytes);
}

static void exr_is_read_back_as_it_was_written(void **state) {
    (void)state;
    need_openexr();
    need_stb();
    enter_scratch_folder();
    const snell_picture picture = make_ramp(SNELL_RGBA_FLOAT);
    static int32_t ids[HEIGHT * WIDTH];
    const snell_layers layers = {WIDTH, HEIGHT, .normal = ramp[0][0], .id = ids};
    assert_ok(snell_write_picture("ramp.exr", &picture, &(snell_write_options){.layers = &layers}));
    assert_image_is_ramp("ramp.exr", 0);
    size_t size = 0;
    char *bytes = read_bytes("ramp.exr", &size);
    /* The header lists the channels in order, each with 16 bytes after its name. */
    const char *channel = bytes;
    while (strcmp(channel, "chlist") != 0) {
        assert_true(++channel < bytes + size);
    }
    channel += sizeof "chlist" + 4;
    const char *names[] = {"A", "B", "G", "R", "id", "normal.X", "normal.Y", "normal.Z", ""};
    for (size_t i = 0; i < COUNT(names); channel += strlen(names[i++]) + 17) {
        assert_string_equal(channel, names[i]);
    }
    free(bytes);
    assert_cuts_are_refused("ramp.exr", 0);
}

static void jpeg_and_png_are_read_back_closely(void **state) {
    (void)state;
    need_stb();
    enter_scratch_folder();
    snell_picture picture = make_ramp(SNELL_RGBA_FLOAT);
    assert_ok(snell_write_picture("ramp.png", &picture, NULL));
    assert_image_is_ramp("ramp.png", 0.004);
    assert_cuts_are_refused("ramp.png", 12);
    assert_refused(snell_write_picture("ramp.jpg", &picture, NULL), SNELL_UNSUPPORTED,
                   "transparent");
    static float packed[HEIGHT * WIDTH][3];
    for (size_t i = 0; i < COUNT(packed); i++) {
        memcpy(packed[i], ramp[i / WIDTH][i % WIDTH], sizeof *packed);
    }
    assert_ok(
        snell_write_picture("ramp.JPEG", &(snell_picture){packed, WIDTH, .height = HEIGHT}, NULL));
    assert_image_is_ramp("ramp.JPEG", 0.04);
    assert_cuts_are_refused("ramp.JPEG", 2);
}

static void jpegs_that_would_crash_or_stall_stb_are_refused(void **state) {
    (void)state;
    need_stb();
    snell_world *world = NULL;
    uint32_t id = 0;
    assert_ok(snell_world_create(&world));
    char bytes[1024] = "\xff\xd8\xff\xc4\x00\x13\x13";
    memset(bytes + 7, 0xff, 16);
    save_bytes("codes.jpg", bytes, sizeof bytes);
    assert_refused(snell_world_load_image(world, "codes.jpg", &id), SNELL_BAD_FILE, "4080 codes");
    static const char scan[10] = "\xff\xda\x00\x08\x01\x01";
    for (size_t i = 0; i <= 100; i++) {
        memcpy(bytes + 2 + i * sizeof scan, scan, sizeof scan);
    }
    save_bytes("scans.jpg", bytes, sizeof bytes);
    assert_refused(snell_world_load_image(world, "scans.jpg", &id), SNELL_OVER_LIMIT, "100 scans");
    snell_world_destroy(world);
}

static void radiance_files_keep_what_is_brighter_than_white(void **state) {
    (void)state;
    need_stb();
    /* A pixel is three mantissas over 256, and an exponent that is 128 too high. */
    save_text("sun.hdr",
              "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 2\n\x80\x40\x20\x8a\x80\x40\x20\x8a");
    assert_color(look(scene("{'sky': {'file': 'sun.hdr', 'radiance': 0.5}}"), 1), 256, 128, 64,
                 1e-3);
    save_text("vast.hdr", "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 16000 +X 16000\n\x80");
    save_scene("vast.json", "{'sky': 'vast.hdr'}");
    assert_bad_file("vast.json", "cannot hold its 16000 x 16000 pixels");
    assert_cuts_are_refused(data_path("formats/hdr/aristea_wreck_puresky_1k.hdr"), 0);
}

static void a_layers_numbers_are_written_as_they_are(void **state) {
    (void)state;
    enter_scratch_folder();
    int32_t ids[2] = {-1, 7};
    const snell_layers layers = {1, 2, .id = ids};
    assert_ok(snell_write_layer("id.npy", &layers, SNELL_LAYER_ID, NULL));
    assert_ok(snell_write_layer("id.pfm", &layers, SNELL_LAYER_ID, NULL));
    size_t size = 0;
    char *bytes = read_bytes("id.npy", &size);
    assert_contains(bytes + 10, "{'descr': '<i4', 'fortran_order': False, 'shape': (2, 1), }");
    assert_int_equal(size, 10 + (size_t)bytes[8] + sizeof ids);
    assert_memory_equal(bytes + size - sizeof ids, ids, sizeof ids);
    free(bytes);
    bytes = read_bytes("id.pfm", &size);
    assert_memory_equal(bytes, "Pf\n1 2\n-1.0\n", 12);
    assert_memory_equal(bytes + 12, ((float[]){7, -1}), 8);
    free(bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exr_is_read_back_as_it_was_written),
        cmocka_unit_test(jpeg_and_png_are_read_back_closely),
        cmocka_unit_test(jpegs_that_would_crash_or_stall_stb_are_refused),
        cmocka_unit_test(radiance_files_keep_what_is_brighter_than_white),
        cmocka_unit_test(a_layers_numbers_are_written_as_they_are),
    };
    return run_test_array(tests);
}
