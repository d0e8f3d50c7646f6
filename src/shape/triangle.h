/* One ray against one triangle, exactly: in doubles where they prove the answer, else in exact
 * arithmetic. */
#ifndef SNELL_SHAPE_TRIANGLE_H
#define SNELL_SHAPE_TRIANGLE_H

#include "base/vec3.h"
#include "shape/ray.h"

typedef struct snl_triangle {
    float vertices[3][3];
} snl_triangle;

typedef struct snl_contact {
    float t, u, v;
} snl_contact;

/* For a good ray and a triangle in range: true on a hit whose rounded t lies in the span. Counts
 * each call that needed exact arithmetic in *exact_tests. */
bool snl_hit_triangle(const snl_triangle *triangle, const snell_ray *ray, snl_span span,
                      snl_contact *contact, uint64_t *exact_tests);

/* (v1 - v0) x (v2 - v0), to within 2^-36 of its length; so it is zero only if the area is. */
vec3 snl_triangle_normal(const snl_triangle *triangle);

#endif
