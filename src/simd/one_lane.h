/* One lane, for a GPU, where each thread has one ray or point and the hardware makes the vectors.
 * It has those of portable.h's operations that the templates of a GPU's kernels use. A half is the
 * whole lane, and so is a run. */
#ifndef SNELL_SIMD_ONE_LANE_H
#define SNELL_SIMD_ONE_LANE_H

#include <math.h>

#define LANES 1
#include "simd/vector.h"

typedef vint vmask;
typedef vlong half_mask;

SNL_INLINE vmask less(vfloat a, vfloat b) {
    return (vmask){-(a[0] < b[0])};
}

SNL_INLINE vmask at_most(vfloat a, vfloat b) {
    return (vmask){-(a[0] <= b[0])};
}

SNL_INLINE vmask equal(vfloat a, vfloat b) {
    return (vmask){-(a[0] == b[0])};
}

SNL_INLINE vmask less_ints(vint a, vint b) {
    return (vmask){-(a[0] < b[0])};
}

SNL_INLINE vmask equal_ints(vint a, vint b) {
    return (vmask){-(a[0] == b[0])};
}

SNL_INLINE unsigned mask_bits(vmask mask) {
    return mask[0] != 0;
}

SNL_INLINE vmask mask_of_bits(unsigned bits) {
    return (vmask){-(int32_t)(bits & 1)};
}

SNL_INLINE vmask sign_is_set(vfloat a) {
    return (vint)a >> 31;
}

SNL_INLINE vfloat choose(vmask mask, vfloat yes, vfloat no) {
    return mask[0] ? yes : no;
}

SNL_INLINE vfloat vmin(vfloat a, vfloat b) {
    return (vfloat){__builtin_fminf(a[0], b[0])};
}

SNL_INLINE vfloat vmax(vfloat a, vfloat b) {
    return (vfloat){__builtin_fmaxf(a[0], b[0])};
}

SNL_INLINE vint min_ints(vint a, vint b) {
    return a[0] < b[0] ? a : b;
}

SNL_INLINE vint max_ints(vint a, vint b) {
    return a[0] > b[0] ? a : b;
}

SNL_INLINE vfloat multiply_add(vfloat a, vfloat b, vfloat c) {
    return (vfloat){__builtin_fmaf(a[0], b[0], c[0])};
}

SNL_INLINE vfloat multiply_subtract_from(vfloat a, vfloat b, vfloat c) {
    return multiply_add(-a, b, c);
}

SNL_INLINE vdouble lesser_double(vdouble a, vdouble b) {
    return a[0] < b[0] ? a : b;
}

SNL_INLINE vdouble greater_double(vdouble a, vdouble b) {
    return a[0] > b[0] ? a : b;
}

SNL_INLINE vfloat vsqrt(vfloat a) {
    return (vfloat){sqrtf(a[0])};
}

SNL_INLINE vdouble sqrt_double(vdouble a) {
    return (vdouble){sqrt(a[0])};
}

SNL_INLINE vdouble widen(vhalf a) {
    return (vdouble){a[0]};
}

SNL_INLINE vhalf half_of(vfloat a, int high) {
    (void)high;
    return a;
}

SNL_INLINE vfloat narrow(vdouble low, vdouble high) {
    (void)high;
    return (vfloat){(float)low[0]};
}

SNL_INLINE float largest_lane(vfloat a) {
    return a[0];
}

SNL_INLINE vfloat load_eight(const float *source) {
    return load(source);
}

SNL_INLINE vfloat load_eights(const float *const sources[RUNS]) {
    return load(sources[0]);
}

SNL_INLINE vfloat splat_eights(const float *values, const uint32_t *index) {
    return splat(values[index[0]]);
}

/* ---- As in doubles.h ------------------------------------------------------------------------- */

SNL_INLINE half_mask less_double(vdouble a, vdouble b) {
    return (half_mask){-(a[0] < b[0])};
}

SNL_INLINE half_mask at_most_double(vdouble a, vdouble b) {
    return (half_mask){-(a[0] <= b[0])};
}

SNL_INLINE vdouble choose_double(half_mask mask, vdouble yes, vdouble no) {
    return mask[0] ? yes : no;
}

SNL_INLINE vmask narrow_mask(half_mask low, half_mask high) {
    (void)high;
    return (vmask){(int32_t)low[0]};
}

SNL_INLINE unsigned half_mask_bits(half_mask mask) {
    return mask[0] != 0;
}

SNL_INLINE half_mask widen_mask(vmask mask, int half) {
    (void)half;
    return (half_mask){mask[0]};
}

SNL_INLINE void load_double_columns(const double *const source[HALF], vdouble columns[8]) {
    for (int column = 0; column < 8; column++) {
        columns[column] = splat_double(source[0][column]);
    }
}

#endif
