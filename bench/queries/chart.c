/* The README's chart: a bar for each row's mean, and a dot for each scene. */
#include "base/vec3.h"
#include "report.h"
#include "utility.h"

#include <stdio.h>

enum { WIDTH = 760, LEFT = 130, RIGHT = 690, TOP = 78, ROW_HEIGHT = 27, LAST_ROW = ROW_FAST_BUILD };

typedef struct chart {
    FILE *file;
    double largest; /* the ratio at the right end */
    int bottom;
} chart;

static double place(const chart *plot, double ratio) {
    return LEFT + (RIGHT - LEFT) * ratio / plot->largest;
}

static void draw_text(const chart *plot, double x, int y, const char *style, const char *text) {
    fprintf(plot->file, "<text x='%.1f' y='%d' %s>", x, y, style);
    for (; *text; text++) {
        if (*text == '<' || *text == '&') {
            fprintf(plot->file, "&#%d;", *text);
        } else {
            fputc(*text, plot->file);
        }
    }
    fputs("</text>\n", plot->file);
}

static void draw_rule(const chart *plot, double ratio, const char *color) {
    fprintf(plot->file, "<path d='M%.1f %dV%d' stroke='%s'/>\n", place(plot, ratio), TOP - 4,
            plot->bottom + 4, color);
}

static void draw_axis(const chart *plot) {
    for (int ratio = 0; ratio <= plot->largest; ratio++) {
        char label[16];
        snprintf(label, sizeof label, "%d×", ratio);
        draw_rule(plot, ratio, "#d8dee4");
        draw_text(plot, place(plot, ratio), plot->bottom + 20, "text-anchor='middle'",
                  ratio == 1 ? "1× Embree" : label);
    }
}

static void draw_row(const chart *plot, const scene_figures *scenes, size_t count, row kind,
                     int middle) {
    double mean = summarize(scenes, count, kind, OVER_REFERENCE).mean;
    char label[16];
    snprintf(label, sizeof label, "%.2f×", mean);
    draw_text(plot, LEFT - 10, middle + 5, "text-anchor='end'", ROW_GOALS[kind].title);
    draw_text(plot, WIDTH - 20, middle + 5, "text-anchor='end' font-weight='bold'", label);
    fprintf(plot->file, "<rect x='%d' y='%d' width='%.1f' height='18' fill='%s'/>\n", LEFT,
            middle - 9, place(plot, mean) - LEFT, kind < RAY_ROW_COUNT ? "#6cb2ee" : "#f0b868");
    for (size_t i = 0; i < count; i++) {
        double ratio = figure_ratio(&scenes[i].rows[kind], kind, OVER_REFERENCE);
        if (ratio > 0) {
            fprintf(plot->file, "<circle cx='%.1f' cy='%d' r='2.5' opacity='.65'/>\n",
                    place(plot, ratio), middle);
        }
    }
}

void write_chart(const char *path, const scene_figures *scenes, size_t count, const char *machine) {
    chart plot = {.file = fopen(path, "w"), .largest = 2, .bottom = TOP};
    if (!plot.file) {
        die("cannot write %s", path);
    }
    row shown[LAST_ROW + 1];
    int rows = 0;
    for (row kind = 0; kind <= (row)LAST_ROW; kind++) {
        if (summarize(scenes, count, kind, OVER_REFERENCE).scenes > 0) {
            shown[rows++] = kind;
            plot.bottom += ROW_HEIGHT;
        }
        for (size_t i = 0; i < count; i++) {
            plot.largest = greater(plot.largest,
                                   figure_ratio(&scenes[i].rows[kind], kind, OVER_REFERENCE) + 0.1);
        }
    }
    fprintf(plot.file,
            "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %d' width='%d' role='img' "
            "font-family='Helvetica,Arial,sans-serif' font-size='13' fill='#1f2328'>\n"
            "<rect width='100%%' height='100%%' rx='8' fill='white'/>\n",
            WIDTH, plot.bottom + 36, WIDTH);
    draw_text(&plot, 20, 28, "font-size='17' font-weight='bold'",
              "Snell's speed as a multiple of Embree's fastest mode");
    draw_text(&plot, 20, 47, "fill='#59636e'",
              "One thread. Bars are geometric means, and dots are scenes.");
    draw_text(&plot, 20, 63, "fill='#59636e'", machine);
    draw_axis(&plot);
    for (int i = 0; i < rows; i++) {
        draw_row(&plot, scenes, count, shown[i], TOP + i * ROW_HEIGHT + ROW_HEIGHT / 2);
    }
    draw_rule(&plot, 1, "#1f2328");
    fputs("</svg>\n", plot.file);
    if (fclose(plot.file) != 0) {
        die("cannot write %s", path);
    }
}
