/* The scenes of circles that the plane starts from. */
#include "circles.h"

#include <math.h>
#include <stdlib.h>

typedef enum preset { EVEN, STADIUM, OVERLAP } preset;

const char *const preset_names[] = {"even", "stadium", "overlap", NULL};

static double random_unit(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U; /* Knuth's MMIX */
    return (double)(*state >> 11) * 0x1p-53;
}

static snell_sphere circle(double x, double y, double radius) {
    return (snell_sphere){{(float)x, (float)y, 0}, (float)radius};
}

static double gap_around(const snell_sphere *others, uint32_t count, double x, double y) {
    double gap = INFINITY;
    for (uint32_t i = 0; i < count; i++) {
        double across = x - others[i].center[0];
        double along = y - others[i].center[1];
        double squared = across * across + along * along;
        gap = squared < gap ? squared : gap;
    }
    return sqrt(gap);
}

/* Each circle takes the emptiest of a few random places. */
static void spread_evenly(uint32_t count, uint64_t *random, snell_sphere *circles) {
    double spacing = fmin(24, sqrt((double)PLANE_WIDTH * PLANE_HEIGHT / count));
    for (uint32_t i = 0; i < count; i++) {
        double radius = spacing * (0.1 + 0.13 * random_unit(random)) * pow(24.0 / count, 0.18);
        double widest = -1;
        for (int attempt = 0; attempt < 5; attempt++) {
            double x = 18 + radius + (PLANE_WIDTH - 22 - 2 * radius) * random_unit(random);
            double y = 4 + radius + (PLANE_HEIGHT - 8 - 2 * radius) * random_unit(random);
            double gap = gap_around(circles, i, x, y);
            if (gap > widest) {
                widest = gap;
                circles[i] = circle(x, y, radius);
            }
        }
    }
}

/* A teapot's outline, one unit from its middle to its spout, as `share` runs from 0 to 1. */
static void trace_teapot(double share, double *x, double *y) {
    if (share < 0.52) {
        double angle = TURN * share / 0.52;
        *x = 0.56 * cos(angle);
        *y = fmax(-0.36, 0.44 * sin(angle));
    } else if (share < 0.68) {
        double angle = TURN * (0.17 + 0.68 * (share - 0.52) / 0.16);
        *x = -0.66 + 0.26 * cos(angle);
        *y = 0.04 + 0.24 * sin(angle);
    } else if (share < 0.94) {
        double along = fabs(share - 0.81) / 0.13; /* 0 at the tip */
        *x = 0.98 - 0.44 * along;
        *y = 0.36 - 0.44 * sqrt(along) + (share < 0.81 ? 0.15 : -0.12) * along;
    } else {
        double angle = TURN * (share - 0.94) / 0.06;
        *x = 0.09 * cos(angle);
        *y = 0.53 + 0.09 * sin(angle);
    }
}

static void build_stadium(uint32_t count, uint64_t *random, snell_sphere *circles) {
    uint32_t seats = count / 3 < 48 ? count / 3 : 48;
    for (uint32_t i = 0; i < seats; i++) {
        double angle = TURN * (i + 0.5) / seats;
        circles[i] = circle(80 + 74 * cos(angle), 50 + 45 * sin(angle), 1.6);
    }
    uint32_t pieces = count - seats;
    for (uint32_t i = 0; i < pieces; i++) {
        double x = 0;
        double y = 0;
        trace_teapot((i + random_unit(random) / 2) / pieces, &x, &y);
        circles[seats + i] = circle(81 + x, 51 + y, fmin(0.1, fmax(0.012, 3.5 / pieces)));
    }
}

static void pile_up(uint32_t count, uint64_t *random, snell_sphere *circles) {
    for (uint32_t i = 0; i < count; i++) {
        double x = 77 + 6 * random_unit(random);
        double y = 47 + 6 * random_unit(random);
        circles[i] = circle(x, y, 34 + 3 * random_unit(random));
    }
}

snell_sphere *make_circles(circle_preset recipe) {
    static void (*const makers[])(uint32_t, uint64_t *, snell_sphere *) = {
        [EVEN] = spread_evenly, [STADIUM] = build_stadium, [OVERLAP] = pile_up};
    snell_sphere *circles = malloc(recipe.count * sizeof *circles);
    uint64_t random = recipe.seed * 0x9E3779B97F4A7C15U;
    if (circles) {
        makers[recipe.kind](recipe.count, &random, circles);
    }
    return circles;
}
