/* Eight lanes of AVX-512, for one ray against a node or leaf. portable.h says what each operation
 * means. */
#ifndef SNELL_SIMD_AVX512_EIGHT_H
#define SNELL_SIMD_AVX512_EIGHT_H

#include "simd/x86_eight.h"

typedef __mmask8 vmask;

SNL_INLINE vmask less(vfloat a, vfloat b) {
    return _mm256_cmp_ps_mask(a, b, _CMP_LT_OQ);
}

SNL_INLINE vmask at_most(vfloat a, vfloat b) {
    return _mm256_cmp_ps_mask(a, b, _CMP_LE_OQ);
}

SNL_INLINE vmask equal(vfloat a, vfloat b) {
    return _mm256_cmp_ps_mask(a, b, _CMP_EQ_OQ);
}

SNL_INLINE vmask less_ints(vint a, vint b) {
    return _mm256_cmplt_epi32_mask((__m256i)a, (__m256i)b);
}

SNL_INLINE vmask equal_ints(vint a, vint b) {
    return _mm256_cmpeq_epi32_mask((__m256i)a, (__m256i)b);
}

/* As in avx512.h. */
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
    return _mm256_movepi32_mask((__m256i)a);
}

SNL_INLINE vfloat choose(vmask mask, vfloat yes, vfloat no) {
    return _mm256_mask_blend_ps(mask, no, yes);
}

/* Merging into `a` avoids the false dependency that the zeroing form has on Zen 4 and 5. */
SNL_INLINE vint compress(vint a, unsigned bits) {
    return (vint)_mm256_mask_compress_epi32((__m256i)a, (__mmask8)bits, (__m256i)a);
}

#endif
