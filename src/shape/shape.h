/* A primitive of any kind, as a short list of numbers. A new kind of shape starts here. */
#ifndef SNELL_SHAPE_SHAPE_H
#define SNELL_SHAPE_SHAPE_H

#include "shape/solid.h"
#include "shape/triangle.h"

/* To a structure an instance is one more kind, of which it knows only a box. */
typedef enum snl_shape_kind {
    SNL_TRIANGLE,
    SNL_SPHERE,
    SNL_BOX,
    SNL_CONE,
    SNL_INSTANCE,
    SNL_SHAPE_KINDS
} snl_shape_kind;

enum { SNL_SHAPE_NUMBERS = 9 };

typedef struct snl_shape {
    snl_shape_kind kind;
    double numbers[SNL_SHAPE_NUMBERS];
} snl_shape;

/* How many of the numbers a kind uses. */
SNL_INLINE unsigned shape_numbers(snl_shape_kind kind) {
    return kind == SNL_TRIANGLE || kind == SNL_CONE ? 9 : kind == SNL_SPHERE ? 4 : 6;
}

/* For any kind but triangles. */
SNL_INLINE const snl_solid *solid_of(snl_shape_kind kind) {
    return kind == SNL_SPHERE ? &snl_sphere : kind == SNL_CONE ? &snl_cone : &snl_box;
}

/* From numbers that lie `stride` apart. */
SNL_INLINE void widen_shape(snl_shape_kind kind, const float *numbers, size_t stride,
                            snl_shape *shape) {
    shape->kind = kind;
    for (size_t i = 0; i < SNL_SHAPE_NUMBERS; i++) {
        shape->numbers[i] = i < shape_numbers(kind) ? numbers[i * stride] : 0;
    }
}

/* False for a shape that a scene drops or refuses. The functions below take only good ones. */
bool snl_shape_is_good(const snl_shape *shape);

/* Its box, relative to `anchor`. */
void snl_bound_shape(const snl_shape *shape, const double anchor[3], double lower[3],
                     double upper[3]);

int snl_meet_solid(const snl_shape *shape, const snl_aim *aim, snl_meeting meetings[2]);

/* Where a good ray meets the shape within its span, in order. Returns how often. */
SNL_INLINE int meet_shape(const snl_shape *shape, const snl_aim *aim, snl_meeting meetings[2],
                          uint64_t *exact_tests) {
    return shape->kind == SNL_TRIANGLE
               ? snl_meet_triangle(shape->numbers, aim, meetings, exact_tests)
               : snl_meet_solid(shape, aim, meetings);
}

/* The spot at which the ray was reported to hit at t. */
snl_spot snl_land_on_shape(const snl_shape *shape, const snl_aim *aim, double t);

#endif
