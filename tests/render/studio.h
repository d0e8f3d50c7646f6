/* Scenes from text, and pictures of them, for tests. Files go in a scratch folder, which is the
 * current one from the first call on and is removed at exit. */
#ifndef SNELL_TESTS_RENDER_STUDIO_H
#define SNELL_TESTS_RENDER_STUDIO_H

#include "support/check.h"
#include "world/world.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define assert_ok(call) check_ok(call, __FILE__, __LINE__)
void check_ok(snell_status status, const char *file, int line);

#define assert_refused(call, status, part)                                                         \
    do {                                                                                           \
        assert_int_equal(call, status);                                                            \
        assert_contains(snell_render_last_error(), part);                                          \
    } while (0)

typedef struct pixel_color {
    float red, green, blue;
} pixel_color;

static inline pixel_color as_pixel(rgb color) {
    return (pixel_color){color[RED], color[GREEN], color[BLUE]};
}

#define assert_color(color, red_level, green_level, blue_level, tolerance)                         \
    do {                                                                                           \
        pixel_color checked_color = color;                                                         \
        assert_near(checked_color.red, red_level, tolerance);                                      \
        assert_near(checked_color.green, green_level, tolerance);                                  \
        assert_near(checked_color.blue, blue_level, tolerance);                                    \
    } while (0)

void enter_scratch_folder(void);
void save_bytes(const char *name, const void *bytes, size_t size);
void save_text(const char *name, const char *text);

/* Ends in a zero byte, and is freed by the caller. `size` may be NULL. */
char *read_bytes(const char *name, size_t *size);

snell_world *load_file(const char *name);
snell_world *load_text(const char *name, const char *text);

/* Loading fails, with a message that holds the file's name and `part`. */
void assert_bad_file(const char *name, const char *part);
void assert_bad_text(const char *name, const char *text, const char *part);

/* The same corners in the same order, in the first mesh of each. */
void assert_same_triangles(const snell_world *actual, const snell_world *expected);

/* A scene file in which ' stands for ". */
__attribute__((format(printf, 1, 2))) snell_world *scene(const char *format, ...);
void save_scene(const char *name, const char *text);

typedef struct shot {
    uint32_t width, height;
    pixel_color *pixels; /* freed by the caller */
    snell_render_stats stats;
} shot;

/* One sample a pixel, unless the options say otherwise. Both destroy the world. */
shot shoot(snell_world *world, uint32_t width, uint32_t height, snell_render_options options);
pixel_color look(snell_world *world, uint32_t depth);

shot shoot_stage(const snell_stage *stage, uint32_t width, uint32_t height,
                 snell_render_options options);

/* Each skips the running test if this build lacks that library. */
void need_stb(void);
void need_openexr(void);
void need_assimp(void);

/* Through libpng, from four bytes a pixel. */
void save_png(const char *name, uint32_t width, uint32_t height, const uint8_t *pixels);

/* Through libpng, as three bytes a pixel that the caller frees. */
uint8_t *read_png(const char *name, uint32_t width, uint32_t height);

#endif
