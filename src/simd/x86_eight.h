/* The eight-lane operations that AVX2 and AVX-512 share: all but masks and compression. */
#ifndef SNELL_SIMD_X86_EIGHT_H
#define SNELL_SIMD_X86_EIGHT_H

#include <immintrin.h>

#define LANES 8
#include "simd/vector.h"

#include "simd/transpose.h"

SNL_INLINE vfloat vmin(vfloat a, vfloat b) {
    return _mm256_min_ps(a, b);
}

SNL_INLINE vfloat vmax(vfloat a, vfloat b) {
    return _mm256_max_ps(a, b);
}

SNL_INLINE vint min_ints(vint a, vint b) {
    return (vint)_mm256_min_epi32((__m256i)a, (__m256i)b);
}

SNL_INLINE vint max_ints(vint a, vint b) {
    return (vint)_mm256_max_epi32((__m256i)a, (__m256i)b);
}

SNL_INLINE vfloat multiply_add(vfloat a, vfloat b, vfloat c) {
    return _mm256_fmadd_ps(a, b, c);
}

SNL_INLINE vfloat multiply_subtract_from(vfloat a, vfloat b, vfloat c) {
    return _mm256_fnmadd_ps(a, b, c);
}

SNL_INLINE vdouble lesser_double(vdouble a, vdouble b) {
    return _mm256_min_pd(a, b);
}

SNL_INLINE vdouble greater_double(vdouble a, vdouble b) {
    return _mm256_max_pd(a, b);
}

SNL_INLINE vfloat vsqrt(vfloat a) {
    return _mm256_sqrt_ps(a);
}

SNL_INLINE vdouble sqrt_double(vdouble a) {
    return _mm256_sqrt_pd(a);
}

SNL_INLINE vdouble widen(vhalf a) {
    return _mm256_cvtps_pd(a);
}

SNL_INLINE vhalf half_of(vfloat a, int high) {
    return high ? _mm256_extractf128_ps(a, 1) : _mm256_castps256_ps128(a);
}

SNL_INLINE vfloat narrow(vdouble low, vdouble high) {
    return _mm256_set_m128(_mm256_cvtpd_ps(high), _mm256_cvtpd_ps(low));
}

SNL_INLINE float largest_lane(vfloat a) {
    __m128 four = _mm_max_ps(half_of(a, 0), half_of(a, 1));
    __m128 two = _mm_max_ps(four, _mm_movehl_ps(four, four));
    return _mm_cvtss_f32(_mm_max_ss(two, _mm_movehdup_ps(two)));
}

/* In each half, lane i is the largest that rows[i] has in that half. */
SNL_INLINE vfloat largest_in_halves(const vfloat rows[4]) {
    vfloat low = vmax(_mm256_unpacklo_ps(rows[0], rows[1]), _mm256_unpackhi_ps(rows[0], rows[1]));
    vfloat high = vmax(_mm256_unpacklo_ps(rows[2], rows[3]), _mm256_unpackhi_ps(rows[2], rows[3]));
    return vmax(_mm256_shuffle_ps(low, high, 0x44), _mm256_shuffle_ps(low, high, 0xee));
}

SNL_INLINE vfloat largest_of_each(const vfloat rows[LANES]) {
    vfloat low = largest_in_halves(rows);
    vfloat high = largest_in_halves(rows + 4);
    return _mm256_set_m128(_mm_max_ps(half_of(high, 0), half_of(high, 1)),
                           _mm_max_ps(half_of(low, 0), half_of(low, 1)));
}

SNL_INLINE void load_columns(const float *const source[LANES], int offset, vfloat columns[4]) {
    vfloat rows[4];
    for (int i = 0; i < 4; i++) {
        rows[i] = _mm256_loadu2_m128(source[i + 4] + offset, source[i] + offset);
    }
    const square turned = transpose(rows[0], rows[1], rows[2], rows[3]);
    for (int i = 0; i < 4; i++) {
        columns[i] = turned.rows[i];
    }
}

SNL_INLINE void store_rows_of_six(float *rows, const vfloat columns[6]) {
    for (int odd = 0; odd < 2; odd++) {
        vfloat pairs[3];
        for (size_t i = 0; i < 3; i++) {
            pairs[i] = odd ? _mm256_unpackhi_ps(columns[2 * i], columns[2 * i + 1])
                           : _mm256_unpacklo_ps(columns[2 * i], columns[2 * i + 1]);
        }
        /* Each half of these holds two rows. */
        const vfloat parts[3] = {_mm256_shuffle_ps(pairs[0], pairs[1], 0x44),
                                 _mm256_blend_ps(pairs[2], pairs[0], 0xcc),
                                 _mm256_shuffle_ps(pairs[1], pairs[2], 0xee)};
        for (int i = 0; i < 3; i++, rows += 4) {
            _mm256_storeu2_m128(rows + 24, rows, parts[i]);
        }
    }
}

SNL_INLINE vint shift_right(vint a, uint32_t count) {
    return (vint)_mm256_srlv_epi32((__m256i)a, (__m256i)splat_int(count));
}

SNL_INLINE vint permute(vint a, vint index) {
    return (vint)_mm256_permutevar8x32_ps((__m256)a, (__m256i)index);
}

#include "simd/eight.h"

#endif
