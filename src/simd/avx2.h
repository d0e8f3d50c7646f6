/* Eight lanes of AVX2 with FMA. portable.h says what each operation means. */
#ifndef SNELL_SIMD_AVX2_H
#define SNELL_SIMD_AVX2_H

#include "simd/compress_table.h"
#include "simd/x86_eight.h"

/* Only a lane's sign bit counts. */
typedef vint vmask;

SNL_INLINE vmask less(vfloat a, vfloat b) {
    return (vmask)_mm256_cmp_ps(a, b, _CMP_LT_OQ);
}

SNL_INLINE vmask at_most(vfloat a, vfloat b) {
    return (vmask)_mm256_cmp_ps(a, b, _CMP_LE_OQ);
}

SNL_INLINE vmask equal(vfloat a, vfloat b) {
    return (vmask)_mm256_cmp_ps(a, b, _CMP_EQ_OQ);
}

SNL_INLINE vmask less_ints(vint a, vint b) {
    return a < b;
}

SNL_INLINE vmask equal_ints(vint a, vint b) {
    return a == b;
}

SNL_INLINE unsigned mask_bits(vmask mask) {
    return (unsigned)_mm256_movemask_ps((__m256)mask);
}

SNL_INLINE vmask mask_of_bits(unsigned bits) {
    return less_ints(splat_int(0), splat_int(bits) & splat_int(1) << lane_numbers());
}

SNL_INLINE vmask sign_is_set(vfloat a) {
    return (vmask)a;
}

SNL_INLINE vfloat choose(vmask mask, vfloat yes, vfloat no) {
    return _mm256_blendv_ps(no, yes, (__m256)mask);
}

SNL_INLINE vint compress(vint a, unsigned bits) {
    __m128i positions = _mm_loadl_epi64((const void *)&snl_compress_table[bits]);
    return permute(a, (vint)_mm256_cvtepu8_epi32(positions));
}

#endif
