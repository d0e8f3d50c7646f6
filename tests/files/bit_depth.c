/* Pictures with more than eight bits a number keep them. */
#include "render/studio.h"

#include <math.h>
#include <png.h>

/* Two pixels. Each number differs from its 8-bit neighbours, and from itself with swapped bytes. */
static const uint16_t codes[2][3] = {{0x0080, 0x8001, 0x80fe}, {0x1234, 0x4080, 0xfe10}};

#define ROW "\x00\x80\x80\x01\x80\xfe\x12\x34\x40\x80\xfe\x10"
#define PSD_HEADER "8BPS\0\1\0\0\0\0\0\0\0\3\0\0\0\1\0\0\0\2\0\x10\0\3\0\0\0\0\0\0\0\0\0\0\0\0"
#define SAVE(name, bytes) save_bytes(name, bytes, sizeof(bytes) - 1)

static double from_srgb(double level) {
    return level <= 0.04045 ? level / 12.92 : pow((level + 0.055) / 1.055, 2.4);
}

static void save_wide_png(const char *name, const uint16_t *numbers, uint32_t width,
                          uint32_t format) {
    png_image image = {.version = PNG_IMAGE_VERSION, .width = width, .height = 1, .format = format};
    enter_scratch_folder();
    assert_true(png_image_write_to_file(&image, name, 0, numbers, 0, NULL));
}

/* As the colour map and the roughness map of one material. The smaller level is the pixels' mean.
 */
static void assert_holds_the_codes(const char *name) {
    snell_world *world =
        scene("{'materials': {'m': {'type': 'pbr', 'maps': {'color': '%s', 'roughness': '%s'}}}}",
              name, name);
    for (snl_encoding encoding = SNL_PLAIN; encoding <= SNL_SRGB; encoding++) {
        const snl_pyramid *pyramid = image_pyramid(world_image(world, 1), encoding);
        assert_int_equal(pyramid->count, 2);
        for (int channel = RED; channel <= BLUE; channel++) {
            double mean = 0;
            for (size_t column = 0; column < 2; column++) {
                const double plain = codes[column][channel] / 65535.0;
                const double expected = encoding == SNL_SRGB ? from_srgb(plain) : plain;
                assert_near(pyramid_pixel(pyramid, pyramid->levels, column, 0)[channel], expected,
                            1e-7);
                mean += expected / 2;
            }
            assert_near(pyramid_pixel(pyramid, pyramid->levels + 1, 0, 0)[channel], mean, 1e-7);
        }
        assert_near(pyramid_pixel(pyramid, pyramid->levels, 0, 0)[ALPHA], 1, 0);
    }
    snell_world_destroy(world);
}

static void png_pnm_and_psd_keep_16_bits(void **state) {
    (void)state;
    need_stb();
    save_wide_png("a.png", (const uint16_t *)codes, 2, PNG_FORMAT_LINEAR_RGB);
    assert_holds_the_codes("a.png");
    SAVE("a.ppm", "P6\n# a comment\n2 1\n65535\n" ROW);
    assert_holds_the_codes("a.ppm");
    SAVE("a.psd", PSD_HEADER "\0\0\x00\x80\x12\x34\x80\x01\x40\x80\x80\xfe\xfe\x10");
    assert_holds_the_codes("a.psd");
}

static void a_sky_is_srgb_up_to_the_files_own_white(void **state) {
    (void)state;
    need_stb();
    save_wide_png("sky.png", &codes[0][2], 1, PNG_FORMAT_LINEAR_Y);
    double expected = from_srgb(codes[0][2] / 65535.0);
    assert_color(look(scene("{'sky': 'sky.png'}"), 1), expected, expected, expected, 1e-6);
    SAVE("sky.pgm", "P5 1 1 1023\n\x02\x01");
    expected = from_srgb(513.0 / 1023);
    assert_color(look(scene("{'sky': 'sky.pgm'}"), 1), expected, expected, expected, 1e-5);
}

/* The slope is too gentle for eight bits. White stands four pixels above black. */
static void heights_keep_16_bits_as_normals(void **state) {
    (void)state;
    SAVE("heights.pgm", "P5 3 1 65535\n\x80\x00\x80\x10\x80\x20");
    save_text("a.mtl", "newmtl m\nbump heights.pgm\n");
    snell_world *world = load_text(
        "a.obj", "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl m\nf 1/1 2/1 3/1\n");
    const uint32_t id = world->materials.items[1].maps[SNELL_MAP_NORMAL].image;
    const snl_pyramid *normals = image_pyramid(world_image(world, id), SNL_PLAIN);
    assert_near(2 * pyramid_pixel(normals, normals->levels, 1, 0)[RED] - 1, -4 * 16 / 65535.0,
                2e-5);
    snell_world_destroy(world);
}

static void what_would_be_misread_is_refused(void **state) {
    (void)state;
    need_stb();
    snell_world *world = NULL;
    uint32_t id = 0;
    assert_ok(snell_world_create(&world));
    SAVE("a.psd", PSD_HEADER "\0\1" ROW);
    assert_refused(snell_world_load_image(world, "a.psd", &id), SNELL_UNSUPPORTED, "16-bit PSD");
    SAVE("a.ppm", "P6 3 1 65535\n" ROW);
    assert_refused(snell_world_load_image(world, "a.ppm", &id), SNELL_BAD_FILE, "cut short");
    snell_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(png_pnm_and_psd_keep_16_bits),
        cmocka_unit_test(a_sky_is_srgb_up_to_the_files_own_white),
        cmocka_unit_test(heights_keep_16_bits_as_normals),
        cmocka_unit_test(what_would_be_misread_is_refused),
    };
    return run_test_array(tests);
}
