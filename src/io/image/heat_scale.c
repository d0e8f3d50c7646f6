#include "io/image/encoders.h"

#include "base/vec3.h"

#include <stdio.h>
#include <string.h>

/* In dots, each of which is a square of pixels. */
enum { GLYPH_WIDTH = 5, GLYPH_HEIGHT = 7, ADVANCE = 6, MARGIN = 4, BAR_HEIGHT = 7, TICK = 2 };

typedef struct pen {
    const snell_picture *picture;
    size_t dot, left, top;
} pen;

static const uint8_t ink[3] = {255, 255, 255};

void snell_heat_color(double share, uint8_t color[3]) {
    /* Lightness rises all the way, so the order shows in grey and to the colour-blind. */
    static const double stops[][3] = {{8, 8, 40},    {70, 20, 120},  {160, 40, 120},
                                      {230, 90, 55}, {250, 180, 40}, {255, 252, 200}};
    const size_t last = sizeof stops / sizeof *stops - 1;
    const double place = lesser(greater(share, 0), 1) * (double)last;
    const size_t below = place < (double)last ? (size_t)place : last - 1;
    for (int i = 0; color && i < 3; i++) {
        double rise = stops[below + 1][i] - stops[below][i];
        color[i] = (uint8_t)(stops[below][i] + rise * (place - (double)below) + 0.5);
    }
}

static void fill(const pen *at, size_t x, size_t y, size_t width, size_t height,
                 const uint8_t color[3]) {
    for (size_t row = y * at->dot; row < (y + height) * at->dot; row++) {
        for (size_t column = x * at->dot; column < (x + width) * at->dot; column++) {
            memcpy(picture_pixel(at->picture, at->left + column, at->top + row), color, 3);
        }
    }
}

static void write_text(const pen *at, size_t x, size_t y, const char *text) {
    static const char letters[] = "0123456789-taeprsy";
    /* A row in each byte, from the top. */
    static const uint64_t glyphs[] = {
        0x0e11111111110e, 0x040c040404040e, 0x0e11010608101f, 0x0e11010601110e, 0x02060a121f0202,
        0x1f101e0101110e, 0x0e10101e11110e, 0x1f010204080808, 0x0e11110e11110e, 0x0e11110f01010e,
        0x0000000e000000, 0x08081e08080807, 0x00000e010f110f, 0x00000e111f100e, 0x00001e111e1010,
        0x00001718101010, 0x00000f100e011e, 0x000011110f010e};
    for (; *text; text++, x += ADVANCE) {
        const char *letter = strchr(letters, *text);
        for (size_t i = 0; letter && i < (size_t)GLYPH_WIDTH * GLYPH_HEIGHT; i++) {
            size_t row = i / GLYPH_WIDTH;
            size_t column = i % GLYPH_WIDTH;
            size_t bit = 8 * (GLYPH_HEIGHT - 1 - row) + GLYPH_WIDTH - 1 - column;
            if (glyphs[letter - letters] >> bit & 1) {
                fill(at, x + column, y + row, 1, 1, ink);
            }
        }
    }
}

void snl_draw_heat_scale(const snell_picture *picture, double low, double high) {
    enum {
        LABELS = 5,
        BAR_TOP = MARGIN + GLYPH_HEIGHT + 3,
        LABEL_TOP = BAR_TOP + BAR_HEIGHT + TICK + 1
    };
    char labels[LABELS][24];
    size_t label_width = 0;
    for (int i = 0; i < LABELS; i++) {
        double value = lesser(greater(low + (high - low) * i / (LABELS - 1), -1e18), 1e18);
        (void)snprintf(labels[i], sizeof labels[i], "%lld", (long long)floor(value + 0.5));
        label_width = (size_t)greater((double)(strlen(labels[i]) * ADVANCE), (double)label_width);
    }
    const size_t spacing = (size_t)greater((double)label_width + ADVANCE, 24);
    const size_t bar_left = MARGIN + strlen(labels[0]) * ADVANCE / 2;
    const size_t bar_width = (LABELS - 1) * spacing + 1;
    const size_t width = bar_left + bar_width + label_width / 2 + MARGIN;
    const size_t height = LABEL_TOP + GLYPH_HEIGHT + MARGIN;
    if (width > picture->width || 2 * height > picture->height) {
        return;
    }
    const size_t dot = (size_t)greater(
        lesser(picture->width / (2.5 * (double)width), picture->height / (7.0 * (double)height)),
        1);
    const pen at = {picture, dot, 0, picture->height - height * dot};
    fill(&at, 0, 0, width, height, (const uint8_t[]){40, 40, 44});
    write_text(&at, bar_left, MARGIN, "tests per ray");
    const pen fine = {picture, 1, bar_left * dot, at.top + BAR_TOP * dot};
    for (size_t x = 0; x < bar_width * dot; x++) {
        uint8_t color[3];
        snell_heat_color((double)x / (double)(bar_width * dot - 1), color);
        fill(&fine, x, 0, 1, BAR_HEIGHT * dot, color);
    }
    for (size_t i = 0; i < LABELS; i++) {
        const size_t x = bar_left + i * spacing;
        fill(&at, x, BAR_TOP + BAR_HEIGHT, 1, TICK, ink);
        write_text(&at, x + 1 - strlen(labels[i]) * ADVANCE / 2, LABEL_TOP, labels[i]);
    }
}
