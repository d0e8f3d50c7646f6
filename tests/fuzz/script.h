/* An input as a source of choices and of coordinates. After its end it gives zeros. */
#ifndef SNELL_TESTS_FUZZ_SCRIPT_H
#define SNELL_TESTS_FUZZ_SCRIPT_H

#include <math.h>
#include <stdint.h>
#include <string.h>

enum { REMEMBERED = 16 };

typedef struct script {
    const uint8_t *at, *end;
    double scale, shift;
    double points[REMEMBERED][3];
    unsigned point_count;
} script;

static inline unsigned take_byte(script *from) {
    return from->at < from->end ? *from->at++ : 0;
}

static inline unsigned take_below(script *from, unsigned limit) {
    return take_byte(from) % limit;
}

static inline script open_script(const uint8_t *data, size_t size) {
    static const double scales[] = {1, 0.1, 1e-4, 1e-20, 1e-39, 1e7, 1e15, 0.7};
    static const double shifts[] = {0, 0, 1e3, 5400000.1};
    script from = {.at = data, .end = data + size};
    const unsigned choice = take_byte(&from);
    from.scale = scales[choice % 8];
    from.shift = shifts[choice / 8 % 4];
    return from;
}

/* Mostly on a small lattice, where ties are common, and now and then any float at all. */
static inline double take_length(script *from) {
    const unsigned choice = take_byte(from);
    if (choice < 240) {
        return from->scale *
               (choice < 160 ? (int)((choice + 4) % 9) - 4 : ((int)choice - 200) / 7.0);
    }
    uint32_t bits = 0;
    for (int i = 0; i < 4; i++) {
        bits = bits << 8 | take_byte(from);
    }
    float number = 0;
    memcpy(&number, &bits, sizeof number);
    return number;
}

/* A new point; or an earlier one, the middle of two, or one that is a float's step aside. */
static inline void take_point(script *from, double point[3]) {
    const unsigned choice = take_byte(from);
    const unsigned kind = from->point_count ? choice % 8 : 0;
    const double *first =
        from->points[(from->point_count - 1 - choice / 8 % REMEMBERED) % REMEMBERED];
    const double *second = kind == 6 ? from->points[take_below(from, REMEMBERED)] : first;
    for (int axis = 0; axis < 3; axis++) {
        point[axis] = kind < 4 ? from->shift + take_length(from) : (first[axis] + second[axis]) / 2;
    }
    if (kind == 7) {
        const unsigned way = take_byte(from);
        point[way % 3] = nextafterf((float)point[way % 3], way & 4 ? INFINITY : -INFINITY);
    }
    memcpy(from->points[from->point_count++ % REMEMBERED], point, sizeof from->points[0]);
}

#endif
