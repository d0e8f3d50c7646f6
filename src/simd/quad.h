/* Four floats, for x, y, z and a spare, in the vectors that every processor of a family has. */
#ifndef SNELL_SIMD_QUAD_H
#define SNELL_SIMD_QUAD_H

#include "base/bits.h"

#if defined(__SSE4_1__)
#include <smmintrin.h>
#elif defined(__SSE2__)
#include <emmintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

typedef float quad __attribute__((vector_size(16)));
typedef int32_t int_quad __attribute__((vector_size(16)));

/* Lanes 0 to 3 are a's and 4 to 7 are b's. */
#ifdef __clang__
#define QUAD_SHUFFLE(a, b, i, j, k, l) __builtin_shufflevector(a, b, i, j, k, l)
#else
#define QUAD_SHUFFLE(a, b, i, j, k, l) __builtin_shuffle(a, b, (int_quad){i, j, k, l})
#endif

SNL_INLINE quad quad_splat(float value) {
    return (quad){value, value, value, value};
}

SNL_INLINE quad quad_load(const void *source) {
    quad value;
    memcpy(&value, source, sizeof value);
    return value;
}

SNL_INLINE void quad_store(void *target, quad value) {
    memcpy(target, &value, sizeof value);
}

/* Reads three floats and no further. */
SNL_INLINE quad quad_load_xyz(const float *source) {
#if defined(__SSE2__)
    return _mm_movelh_ps((quad)_mm_loadl_epi64((const void *)source), _mm_load_ss(source + 2));
#else
    return (quad){source[0], source[1], source[2], 0};
#endif
}

SNL_INLINE quad quad_select(int_quad mask, quad yes, quad no) {
    return (quad)((mask & (int_quad)yes) | (~mask & (int_quad)no));
}

/* What these two make of a NaN differs between processors. */
SNL_INLINE quad quad_min(quad a, quad b) {
#if defined(__SSE2__)
    return _mm_min_ps(a, b);
#elif defined(__aarch64__)
    return vminq_f32(a, b);
#else
    return quad_select(a < b, a, b);
#endif
}

SNL_INLINE quad quad_max(quad a, quad b) {
#if defined(__SSE2__)
    return _mm_max_ps(a, b);
#elif defined(__aarch64__)
    return vmaxq_f32(a, b);
#else
    return quad_select(a > b, a, b);
#endif
}

SNL_INLINE int_quad int_quad_min(int_quad a, int_quad b) {
#if defined(__SSE4_1__)
    return (int_quad)_mm_min_epi32((__m128i)a, (__m128i)b);
#else
    return (int_quad)quad_select(a < b, (quad)a, (quad)b);
#endif
}

/* Of a comparison's result. */
SNL_INLINE int any_lane(int_quad mask) {
#if defined(__SSE2__)
    return _mm_movemask_ps((quad)mask);
#else
    return mask[0] | mask[1] | mask[2] | mask[3];
#endif
}

SNL_INLINE quad quad_abs(quad a) {
    return (quad)((int_quad)a & INT32_MAX);
}

SNL_INLINE int_quad quad_truncate(quad a) {
    return __builtin_convertvector(a, int_quad);
}

SNL_INLINE quad quad_yzx(quad a) {
    return (quad)QUAD_SHUFFLE((int_quad)a, (int_quad)a, 1, 2, 0, 3);
}

/* The largest of x, y and z, in each of those three lanes. */
SNL_INLINE quad quad_max_xyz(quad a) {
    quad turned = quad_yzx(a);
    return quad_max(quad_max(a, turned), quad_yzx(turned));
}

/* Which of x, y and z is largest, found without a branch. The first wins a tie. */
SNL_INLINE size_t quad_largest_axis(quad a) {
    size_t axis = a[1] > a[0];
    return axis + (2 - axis) * (a[2] > a[axis]);
}

SNL_INLINE void quad_transpose(quad rows[4]) {
    quad low01 = QUAD_SHUFFLE(rows[0], rows[1], 0, 4, 1, 5);
    quad low23 = QUAD_SHUFFLE(rows[2], rows[3], 0, 4, 1, 5);
    quad high01 = QUAD_SHUFFLE(rows[0], rows[1], 2, 6, 3, 7);
    quad high23 = QUAD_SHUFFLE(rows[2], rows[3], 2, 6, 3, 7);
    rows[0] = QUAD_SHUFFLE(low01, low23, 0, 1, 4, 5);
    rows[1] = QUAD_SHUFFLE(low01, low23, 2, 3, 6, 7);
    rows[2] = QUAD_SHUFFLE(high01, high23, 0, 1, 4, 5);
    rows[3] = QUAD_SHUFFLE(high01, high23, 2, 3, 6, 7);
}

#endif
