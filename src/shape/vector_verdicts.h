/* What the shapes' vector tests in doubles share. Include an instruction set's header first. */
#ifndef SNELL_SHAPE_VECTOR_VERDICTS_H
#define SNELL_SHAPE_VECTOR_VERDICTS_H

#include "shape/vector_filter.h"

typedef vdouble real;

typedef struct verdicts {
    vmask hit;     /* surely, at exactly this t, which lies in the span */
    vmask unknown; /* neither a sure hit nor a sure miss */
    vfloat t, u, v;
} verdicts;

/* Within 2^-24 of the true distance, which the error bounds have room for. They would underflow in
 * floats, so sizes cross into doubles first. */
SNL_INLINE vfloat distance_between(const vfloat a[3], const vfloat b[3]) {
    return max_of_three(vabs(a[0] - b[0]), vabs(a[1] - b[1]), vabs(a[2] - b[2]));
}

SNL_INLINE void widen_point(const vfloat point[3], int half, vdouble result[3]) {
    for (int axis = 0; axis < 3; axis++) {
        result[axis] = widen(half_of(point[axis], half));
    }
}

#endif
