/* Sixteen lanes of AVX-512, for packets. portable.h says what each operation means. */
#ifndef SNELL_SIMD_AVX512_H
#define SNELL_SIMD_AVX512_H

#include <immintrin.h>

#define LANES 16
#include "simd/vector.h"

#include "simd/transpose.h"

typedef __mmask16 vmask;

SNL_INLINE vmask less(vfloat a, vfloat b) {
    return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ);
}

SNL_INLINE vmask at_most(vfloat a, vfloat b) {
    return _mm512_cmp_ps_mask(a, b, _CMP_LE_OQ);
}

SNL_INLINE vmask equal(vfloat a, vfloat b) {
    return _mm512_cmp_ps_mask(a, b, _CMP_EQ_OQ);
}

SNL_INLINE vmask less_ints(vint a, vint b) {
    return _mm512_cmplt_epi32_mask((__m512i)a, (__m512i)b);
}

SNL_INLINE vmask equal_ints(vint a, vint b) {
    return _mm512_cmpeq_epi32_mask((__m512i)a, (__m512i)b);
}

/* GCC 12 may fuse a comparison with the widening of its mask, spill that as 16 bits, and load 32.
 * Hiding where the mask came from keeps the two apart. */
SNL_INLINE unsigned mask_bits(vmask mask) {
#ifndef __clang__
    __asm__("" : "+k"(mask));
#endif
    return mask;
}

SNL_INLINE vmask mask_of_bits(unsigned bits) {
    return (vmask)bits;
}

SNL_INLINE vmask sign_is_set(vfloat a) {
    return _mm512_movepi32_mask((__m512i)a);
}

SNL_INLINE vfloat choose(vmask mask, vfloat yes, vfloat no) {
    return _mm512_mask_blend_ps(mask, no, yes);
}

SNL_INLINE vfloat vmin(vfloat a, vfloat b) {
    return _mm512_min_ps(a, b);
}

SNL_INLINE vfloat vmax(vfloat a, vfloat b) {
    return _mm512_max_ps(a, b);
}

SNL_INLINE vint min_ints(vint a, vint b) {
    return (vint)_mm512_min_epi32((__m512i)a, (__m512i)b);
}

SNL_INLINE vint max_ints(vint a, vint b) {
    return (vint)_mm512_max_epi32((__m512i)a, (__m512i)b);
}

SNL_INLINE vfloat multiply_add(vfloat a, vfloat b, vfloat c) {
    return _mm512_fmadd_ps(a, b, c);
}

SNL_INLINE vfloat multiply_subtract_from(vfloat a, vfloat b, vfloat c) {
    return _mm512_fnmadd_ps(a, b, c);
}

SNL_INLINE vdouble lesser_double(vdouble a, vdouble b) {
    return _mm512_min_pd(a, b);
}

SNL_INLINE vdouble greater_double(vdouble a, vdouble b) {
    return _mm512_max_pd(a, b);
}

SNL_INLINE vfloat vsqrt(vfloat a) {
    return _mm512_sqrt_ps(a);
}

SNL_INLINE vdouble sqrt_double(vdouble a) {
    return _mm512_sqrt_pd(a);
}

SNL_INLINE vdouble widen(vhalf a) {
    return _mm512_cvtps_pd(a);
}

SNL_INLINE vhalf half_of(vfloat a, int high) {
    return high ? _mm512_extractf32x8_ps(a, 1) : _mm512_castps512_ps256(a);
}

SNL_INLINE vfloat join(vhalf low, vhalf high) {
    return _mm512_insertf32x8(_mm512_castps256_ps512(low), high, 1);
}

SNL_INLINE vfloat narrow(vdouble low, vdouble high) {
    return join(_mm512_cvtpd_ps(low), _mm512_cvtpd_ps(high));
}

SNL_INLINE vfloat load_eight(const float *source) {
    return _mm512_broadcast_f32x8(load_half(source));
}

SNL_INLINE vfloat splat_eights(const float *values, const uint32_t *index) {
    return choose(0xff00, splat(values[index[1]]), splat(values[index[0]]));
}

SNL_INLINE vfloat load_eights(const float *const sources[RUNS]) {
    return join(load_half(sources[0]), load_half(sources[1]));
}

SNL_INLINE float largest_lane(vfloat a) {
    return _mm512_reduce_max_ps(a);
}

/* In each quarter, lane i is the largest that rows[i] has in that quarter. */
SNL_INLINE vfloat largest_in_quarters(const vfloat rows[4]) {
    vfloat low = vmax(_mm512_unpacklo_ps(rows[0], rows[1]), _mm512_unpackhi_ps(rows[0], rows[1]));
    vfloat high = vmax(_mm512_unpacklo_ps(rows[2], rows[3]), _mm512_unpackhi_ps(rows[2], rows[3]));
    return vmax(_mm512_shuffle_ps(low, high, 0x44), _mm512_shuffle_ps(low, high, 0xee));
}

/* Merges neighbouring quarters: a's results come first, then b's. */
SNL_INLINE vfloat merge_quarters(vfloat a, vfloat b) {
    return vmax(_mm512_shuffle_f32x4(a, b, 0x88), _mm512_shuffle_f32x4(a, b, 0xdd));
}

SNL_INLINE vfloat largest_of_each(const vfloat rows[LANES]) {
    return merge_quarters(
        merge_quarters(largest_in_quarters(rows), largest_in_quarters(rows + 4)),
        merge_quarters(largest_in_quarters(rows + 8), largest_in_quarters(rows + 12)));
}

SNL_INLINE void load_columns(const float *const source[LANES], int offset, vfloat columns[4]) {
    vfloat rows[4];
    for (int i = 0; i < 4; i++) {
        rows[i] = join(_mm256_loadu2_m128(source[i + 4] + offset, source[i] + offset),
                       _mm256_loadu2_m128(source[i + 12] + offset, source[i + 8] + offset));
    }
    const square turned = transpose(rows[0], rows[1], rows[2], rows[3]);
    for (int i = 0; i < 4; i++) {
        columns[i] = turned.rows[i];
    }
}

SNL_INLINE void load_rows_of_eight(const float *rows, vfloat columns[8]) {
    const __m512i even = (__m512i)(lane_numbers() * 2);
    const __m512i odd = (__m512i)(lane_numbers() * 2 + 1);
    for (size_t i = 0; i < 8; i++) {
        columns[i] = load(rows + i * LANES);
    }
    /* Each round moves the lowest bit of every number's place to the top. */
    for (int round = 0; round < 3; round++) {
        vfloat dealt[8];
        for (size_t i = 0; i < 4; i++) {
            dealt[i] = _mm512_permutex2var_ps(columns[2 * i], even, columns[2 * i + 1]);
            dealt[i + 4] = _mm512_permutex2var_ps(columns[2 * i], odd, columns[2 * i + 1]);
        }
        for (size_t i = 0; i < 8; i++) {
            columns[i] = dealt[i];
        }
    }
}

SNL_INLINE void store_rows_of_six(float *rows, const vfloat columns[6]) {
    const vint pair_up = {0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23};
    const vlong first_two[3] = {
        {0, 8, 0, 1, 9, 1, 2, 10}, {2, 3, 11, 3, 4, 12, 4, 5}, {13, 5, 6, 14, 6, 7, 15, 7}};
    const __mmask8 third[3] = {0x24, 0x49, 0x92};
    for (int half = 0; half < 2; half++) {
        __m512d pairs[3];
        for (size_t i = 0; i < 3; i++) {
            pairs[i] = (__m512d)_mm512_permutex2var_ps(
                columns[2 * i], (__m512i)(pair_up + half * HALF), columns[2 * i + 1]);
        }
        for (int i = 0; i < 3; i++, rows += LANES) {
            __m512i index = (__m512i)first_two[i];
            store(rows, (vfloat)_mm512_mask_permutexvar_pd(
                            _mm512_permutex2var_pd(pairs[0], index, pairs[1]), third[i], index,
                            pairs[2]));
        }
    }
}

SNL_INLINE vint permute(vint a, vint index) {
    return (vint)_mm512_permutexvar_epi32((__m512i)index, (__m512i)a);
}

/* Merging into `a` avoids the false dependency that the zeroing form has on Zen 4 and 5. */
SNL_INLINE vint compress(vint a, unsigned bits) {
    return (vint)_mm512_mask_compress_epi32((__m512i)a, (__mmask16)bits, (__m512i)a);
}

#endif
