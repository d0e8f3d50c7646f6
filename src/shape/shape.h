/* A primitive of any kind, as a short list of floats. A new kind of shape starts here. */
#ifndef SNELL_SHAPE_SHAPE_H
#define SNELL_SHAPE_SHAPE_H

#include "shape/box.h"
#include "shape/sphere.h"
#include "shape/triangle.h"

typedef enum snl_shape_kind { SNL_TRIANGLE, SNL_SPHERE, SNL_BOX, SNL_SHAPE_KINDS } snl_shape_kind;

typedef union snl_shape {
    snl_triangle triangle;
    snell_sphere sphere;
    snell_box box;
    float numbers[9];
} snl_shape;

/* How many of the numbers a kind uses. */
SNL_INLINE unsigned shape_numbers(snl_shape_kind kind) {
    return kind == SNL_TRIANGLE ? 9 : kind == SNL_SPHERE ? 4 : 6;
}

/* False for a shape that a scene drops or refuses. */
SNL_INLINE bool shape_is_good(snl_shape_kind kind, const snl_shape *shape) {
    if (kind == SNL_TRIANGLE) {
        return coordinates_in_range(shape->numbers, 9) &&
               vec3_max_norm(snl_triangle_normal(&shape->triangle)) > 0;
    }
    return kind == SNL_SPHERE ? sphere_is_good(&shape->sphere) : box_is_good(&shape->box);
}

/* A good ray's first hit on a good shape within the span. */
SNL_INLINE bool hit_shape(snl_shape_kind kind, const snl_shape *shape, const snell_ray *ray,
                          snl_span span, snl_contact *contact, uint64_t *exact_tests) {
    if (kind == SNL_TRIANGLE) {
        return snl_hit_triangle(&shape->triangle, ray, span, contact, exact_tests);
    }
    float roots[2];
    bool meets = kind == SNL_SPHERE ? snl_sphere_roots(&shape->sphere, ray, roots) > 0
                                    : snl_box_interval(&shape->box, ray, roots);
    contact->u = contact->v = 0;
    return meets && first_in_span(span, roots, &contact->t);
}

#endif
