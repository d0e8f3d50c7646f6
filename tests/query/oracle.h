/* The library's promise, worked out in GMP's whole numbers. It shares no code and no formula
 * with the library. */
#ifndef SNELL_TESTS_QUERY_ORACLE_H
#define SNELL_TESTS_QUERY_ORACLE_H

#include "rational.h"
#include "soup.h"

typedef struct oracle oracle;

typedef struct verdict {
    snell_hit hit;          /* u and v are the exact values, rounded */
    const triangle *shape;  /* NULL unless a triangle is hit */
    double weight_error;    /* how far u and v may stray in a sound formula in doubles */
    bool on_edge, half_way; /* of the triangle; between two floats */
    bool tied;              /* another shape has the same t */
    bool in_a_plane;        /* the ray lies in the plane of some triangle */
} verdict;

/* Borrows the soup. */
oracle *oracle_create(const soup *shapes);
void oracle_destroy(oracle *judge);

verdict oracle_trace(oracle *judge, const snell_ray *ray);

/* The functions of rational.h, for floats. */
rational_chord cut_sphere(const snell_sphere *sphere, const snell_ray *ray);
rational_chord cut_box(const snell_box *box, const snell_ray *ray);

size_t oracle_dropped(const oracle *judge);

/* For the soup's triangle with this index: the unit vector along (v1 - v0) x (v2 - v0), and the
 * exact side of its plane on which a point lies, 1 being the normal's. */
vec3 oracle_normal(const oracle *judge, size_t index);
int oracle_side(oracle *judge, size_t index, const float point[3]);

/* False for a bad ray. */
bool is_sound(const snell_ray *ray);

extern const snell_hit MISS;

#endif
