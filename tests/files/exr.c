/* EXR against OpenEXR's C++ library, which shares no code with the core library in version 3.1. */
#include "render/studio.h"

#include <ImfCRgbaFile.h>
#include <zlib.h>

enum { WIDTH = 20, HEIGHT = 16, PIXELS = WIDTH * HEIGHT };

/* Whether ZIP gives a chunk that is just as large as these bytes, at OpenEXR's level: it puts the
 * even bytes before the odd ones, and deflates their differences. */
static bool compresses_to_its_own_size(const uint8_t *raw, size_t size) {
    uint8_t differences[PIXELS * sizeof(float[3])];
    uint8_t deflated[2 * sizeof differences];
    uint8_t previous = 128;
    for (size_t i = 0; i < size; i++) {
        const uint8_t byte = raw[i < size / 2 ? 2 * i : 2 * (i - size / 2) + 1];
        differences[i] = (uint8_t)(byte - previous + 128);
        previous = byte;
    }
    uLongf deflated_size = sizeof deflated;
    assert_int_equal(compress2(deflated, &deflated_size, differences, size, 4), Z_OK);
    return deflated_size == size;
}

static void assert_openexr_reads_row(const char *name, const float *expected, int width) {
    ImfRgba halves[PIXELS];
    ImfInputFile *input = ImfOpenInputFile(name);
    assert_non_null(input);
    assert_true(ImfInputSetFrameBuffer(input, halves, 1, (size_t)width));
    assert_true(ImfInputReadPixels(input, 0, 0) && ImfCloseInputFile(input));
    for (int i = 0; i < width; i++, expected += 3) {
        const pixel_color found = {ImfHalfToFloat(halves[i].r), ImfHalfToFloat(halves[i].g),
                                   ImfHalfToFloat(halves[i].b)};
        assert_color(found, expected[RED], expected[GREEN], expected[BLUE], 1e-3);
    }
}

/* Noise grows under ZIP and black shrinks. This writes rows of both that keep their size. */
static void a_chunk_that_zip_leaves_as_large_is_stored_raw(void **state) {
    (void)state;
    need_openexr();
    enter_scratch_folder();
    uint32_t noise = 17;
    int ties = 0;
    for (int trial = 0; trial < 2000 && ties < 5; trial++) {
        const int width = 10 + trial % 40;
        float pixels[3 * PIXELS];
        float planes[3 * PIXELS]; /* in the file's order: blue, green, red */
        for (int i = 0; i < 3 * width; i++) {
            noise = noise * 1664525 + 1013904223;
            pixels[i] = planes[(2 - i % 3) * width + i / 3] =
                i / 3 < trial % 7 ? 0 : (float)(noise >> 8) * 0x1p-24F;
        }
        if (compresses_to_its_own_size((const uint8_t *)planes, (size_t)width * sizeof(float[3]))) {
            ties++;
            assert_ok(snell_write_picture(
                "a.exr", &(snell_picture){pixels, (uint32_t)width, .height = 1}, NULL));
            assert_openexr_reads_row("a.exr", pixels, width);
        }
    }
    assert_true(ties > 0);
}

static const float *load_pixels(snell_world **world, const char *name) {
    uint32_t id = 0;
    assert_ok(snell_world_create(world));
    assert_ok(snell_world_load_image(*world, name, &id));
    return world_image(*world, id)->base.pixels;
}

static void floats_keep_every_bit(void **state) {
    (void)state;
    need_openexr();
    enter_scratch_folder();
    float sun[4] = {1e6F, 1.0001F, 1e-9F, 1};
    assert_ok(snell_write_picture("a.exr", &(snell_picture){sun, 1, .height = 1}, NULL));
    snell_world *world = NULL;
    assert_memory_equal(load_pixels(&world, "a.exr"), sun, sizeof sun);
    snell_world_destroy(world);
}

static void write_with_openexr(int compression, int channels, bool tiled) {
    ImfRgba halves[PIXELS];
    for (int i = 0; i < PIXELS; i++) {
        const float pixel[4] = {(float)(1 + i) / 64, (float)(1 + i % WIDTH) / 8, 0.25F, 0.5F};
        ImfFloatToHalfArray(4, pixel, (ImfHalf *)&halves[i]);
    }
    ImfHeader *header = ImfNewHeader();
    ImfHeaderSetDataWindow(header, 0, 0, WIDTH - 1, HEIGHT - 1);
    ImfHeaderSetCompression(header, compression);
    if (tiled) {
        ImfTiledOutputFile *output =
            ImfOpenTiledOutputFile("a.exr", header, channels, 8, 6, IMF_ONE_LEVEL, IMF_ROUND_DOWN);
        assert_true(output && ImfTiledOutputSetFrameBuffer(output, halves, 1, WIDTH));
        assert_true(ImfTiledOutputWriteTiles(output, 0, 2, 0, 2, 0, 0));
        assert_true(ImfCloseTiledOutputFile(output));
    } else {
        ImfOutputFile *output = ImfOpenOutputFile("a.exr", header, channels);
        assert_true(output && ImfOutputSetFrameBuffer(output, halves, 1, WIDTH));
        assert_true(ImfOutputWritePixels(output, HEIGHT) && ImfCloseOutputFile(output));
    }
    ImfDeleteHeader(header);
}

static void assert_both_read_the_same(void) {
    ImfRgba halves[PIXELS];
    ImfInputFile *input = ImfOpenInputFile("a.exr");
    assert_true(input && ImfInputSetFrameBuffer(input, halves, 1, WIDTH));
    assert_true(ImfInputReadPixels(input, 0, HEIGHT - 1) && ImfCloseInputFile(input));
    float expected[4 * PIXELS];
    ImfHalfToFloatArray(4 * PIXELS, (const ImfHalf *)halves, expected);
    snell_world *world = NULL;
    const float *found = load_pixels(&world, "a.exr");
    for (size_t i = 0; i < COUNT(expected); i++) {
        assert_near(found[i], greater(expected[i], 0), 0);
    }
    snell_world_destroy(world);
}

static void every_compression_and_layout_is_read(void **state) {
    (void)state;
    need_openexr();
    enter_scratch_folder();
    static const int channels[] = {IMF_WRITE_RGB, IMF_WRITE_RGBA, IMF_WRITE_Y, IMF_WRITE_YC};
    for (int compression = IMF_NO_COMPRESSION; compression <= IMF_DWAB_COMPRESSION; compression++) {
        for (size_t i = 0; i < 2 * COUNT(channels) - 1; i++) { /* tiles cannot hold chroma */
            write_with_openexr(compression, channels[i / 2], i % 2);
            assert_both_read_the_same();
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_chunk_that_zip_leaves_as_large_is_stored_raw),
        cmocka_unit_test(floats_keep_every_bit),
        cmocka_unit_test(every_compression_and_layout_is_read),
    };
    return run_test_array(tests);
}
