/* The operation of the table of shapes that is compiled once for each instruction set: a test in
 * doubles, with a ray and a shape of floats in each lane. What it cannot prove is left to the
 * shape's `intersect`, whose bits it matches. */
#ifndef SNELL_GEOMETRY_SHAPE_DOUBLES_TMPL_H
#define SNELL_GEOMETRY_SHAPE_DOUBLES_TMPL_H

#include "geometry/shape.h"
#include "geometry/sphere_formula_tmpl.h"

/* The most numbers of a shape that has such a test. */
enum { WIDE_SHAPE_NUMBERS = 4 };

/* Lanes in neither mask are undecided. */
typedef struct wide_chords {
    half_mask hit, miss;   /* of the whole line */
    vdouble t[2], t_error; /* for a hit, where it enters and leaves */
} wide_chords;

/* Floats cannot leave the range of the formula's squares. */
SNL_INLINE wide_chords intersect_spheres(const vdouble *sphere, const vdouble origin[3],
                                         const vdouble direction[3]) {
    const sphere_terms terms = solve_sphere(sphere, sphere[3], origin, direction);
    const sphere_chord chord =
        bound_sphere_chord(&terms, sphere[3], SPHERE_LINE_ERROR * terms.size);
    return (wide_chords){less_double(chord.sure_hit, terms.discriminant),
                         less_double(terms.discriminant, -chord.discriminant_error),
                         {terms.middle - chord.half_length, terms.middle + chord.half_length},
                         chord.t_error};
}

/* The kinds that have the test, with each one's function. */
#define EACH_WIDE_TEST(X) X(SNL_SPHERE, intersect_spheres)

SNL_INLINE bool has_wide_test(snl_shape_kind kind) {
#define IS_KIND(own, test) || kind == (own)
    return false EACH_WIDE_TEST(IS_KIND);
}

/* For another kind it decides nothing. */
SNL_INLINE wide_chords intersect_wide(snl_shape_kind kind, const vdouble *numbers,
                                      const vdouble origin[3], const vdouble direction[3]) {
#define TEST_IF_KIND(own, test) kind == (own) ? test(numbers, origin, direction):
    return EACH_WIDE_TEST(TEST_IF_KIND)(wide_chords){0};
}

#endif
