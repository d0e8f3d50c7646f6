#define _XOPEN_SOURCE 700 /* NOLINT: the C library's own switch for nftw */
#include "render/studio.h"

#include <ftw.h>
#include <png.h>
#include <unistd.h>

static char scratch[] = "/tmp/snell-test-XXXXXX";

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void remove_scratch_folder(void) {
    (void)nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void enter_scratch_folder(void) {
    static bool entered;
    if (!entered) {
        entered = true;
        assert_non_null(mkdtemp(scratch));
        assert_int_equal(chdir(scratch), 0);
        assert_int_equal(atexit(remove_scratch_folder), 0);
    }
}

void check_ok(snell_status status, const char *file, int line) {
    if (status != SNELL_OK) {
        print_error("status %d: %s\n", status, snell_render_last_error());
        _fail(file, line);
    }
}

void save_bytes(const char *name, const void *bytes, size_t size) {
    enter_scratch_folder();
    FILE *file = fopen(name, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

void save_text(const char *name, const char *text) {
    save_bytes(name, text, strlen(text));
}

char *read_bytes(const char *name, size_t *size) {
    FILE *file = fopen(name, "rb");
    assert_non_null(file);
    assert_int_equal(fseek(file, 0, SEEK_END), 0);
    size_t length = (size_t)ftell(file);
    rewind(file);
    char *bytes = must_allocate(length + 1, 1);
    assert_int_equal(fread(bytes, 1, length, file), length);
    assert_int_equal(fclose(file), 0);
    if (size) {
        *size = length;
    }
    return bytes;
}

snell_world *load_file(const char *name) {
    snell_world *world = NULL;
    assert_ok(snell_world_load(name, NULL, &world));
    return world;
}

snell_world *load_text(const char *name, const char *text) {
    save_text(name, text);
    return load_file(name);
}

void assert_bad_file(const char *name, const char *part) {
    snell_world *world = NULL;
    assert_refused(snell_world_load(name, NULL, &world), SNELL_BAD_FILE, part);
    assert_contains(snell_render_last_error(), name);
    assert_null(world);
}

void assert_bad_text(const char *name, const char *text, const char *part) {
    save_text(name, text);
    assert_bad_file(name, part);
}

void assert_same_triangles(const snell_world *actual, const snell_world *expected) {
    assert_int_equal(actual->triangle_count, expected->triangle_count);
    for (size_t i = 0; i < expected->triangle_count; i++) {
        vec3 corners[2][3];
        assert_true(mesh_corners(actual->meshes.items, i, corners[0]));
        assert_true(mesh_corners(expected->meshes.items, i, corners[1]));
        assert_memory_equal(corners[0], corners[1], sizeof corners[0]);
    }
}

void save_scene(const char *name, const char *text) {
    char *json = must_allocate(strlen(text) + 1, 1);
    for (size_t i = 0; text[i]; i++) {
        json[i] = (char)(text[i] == '\'' ? '"' : text[i]);
    }
    save_text(name, json);
    free(json);
}

snell_world *scene(const char *format, ...) {
    char text[8192];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    assert_in_range(length, 0, sizeof text - 1);
    save_scene("scene.json", text);
    return load_file("scene.json");
}

shot shoot_stage(const snell_stage *stage, uint32_t width, uint32_t height,
                 snell_render_options options) {
    shot taken = {width, height, must_allocate((size_t)width * height, sizeof(pixel_color)), {0}};
    options.samples = options.samples ? options.samples : 1;
    snell_picture picture = {.pixels = taken.pixels, .width = width, .height = height};
    assert_ok(snell_render(stage, &options, &picture, &taken.stats));
    return taken;
}

shot shoot(snell_world *world, uint32_t width, uint32_t height, snell_render_options options) {
    snell_stage *stage = NULL;
    assert_ok(snell_stage_build(world, NULL, &stage));
    shot taken = shoot_stage(stage, width, height, options);
    snell_stage_destroy(stage);
    snell_world_destroy(world);
    return taken;
}

pixel_color look(snell_world *world, uint32_t depth) {
    shot taken = shoot(world, 1, 1, (snell_render_options){.depth = depth});
    pixel_color color = taken.pixels[0];
    free(taken.pixels);
    return color;
}

uint8_t *read_png(const char *name, uint32_t width, uint32_t height) {
    png_image image = {.version = PNG_IMAGE_VERSION};
    assert_true(png_image_begin_read_from_file(&image, name));
    assert_int_equal(image.width, width);
    assert_int_equal(image.height, height);
    assert_int_equal(image.format, PNG_FORMAT_RGB);
    uint8_t *pixels = must_allocate((size_t)width * height, 3);
    assert_true(png_image_finish_read(&image, NULL, pixels, 0, NULL));
    assert_int_equal(image.warning_or_error, 0);
    return pixels;
}

void save_png(const char *name, uint32_t width, uint32_t height, const uint8_t *pixels) {
    enter_scratch_folder();
    png_image image = {
        .version = PNG_IMAGE_VERSION, .width = width, .height = height, .format = PNG_FORMAT_RGBA};
    assert_true(png_image_write_to_file(&image, name, 0, pixels, 0, NULL));
}

/* CI has them all, so there a lack is a failure. */
static void need(snell_status status) {
    if (status == SNELL_UNSUPPORTED) {
        assert_contains(snell_render_last_error(), "built without");
        assert_null(getenv("CI"));
        skip_because(snell_render_last_error());
    }
}

void need_stb(void) {
    snell_pixel_format format;
    need(snell_picture_file_format("a.jpg", false, &format));
}

void need_openexr(void) {
    snell_pixel_format format;
    need(snell_picture_file_format("a.exr", false, &format));
}

void need_assimp(void) {
    snell_world *world = NULL;
    save_text("probe.dae", "not a model");
    need(snell_world_load("probe.dae", NULL, &world));
}
