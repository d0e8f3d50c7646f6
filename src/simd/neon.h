/* Eight lanes as two NEON registers. portable.h says what each operation means. */
#ifndef SNELL_SIMD_NEON_H
#define SNELL_SIMD_NEON_H

#include "simd/compress_table.h"
#include "simd/quad.h"

#define LANES 8
#include "simd/vector.h"

typedef vint vmask;

typedef union register_pair {
    vfloat floats;
    vdouble doubles;
    float32x4_t half[2];
    float64x2_t double_half[2];
    uint8x16x2_t bytes;
} register_pair;

SNL_INLINE vhalf half_of(vfloat a, int high) {
    return (register_pair){.floats = a}.half[high];
}

SNL_INLINE vfloat join(vhalf low, vhalf high) {
    return (register_pair){.half = {low, high}}.floats;
}

#define ON_HALVES(operation, a, b)                                                                 \
    join((vhalf)operation(half_of(a, 0), half_of(b, 0)),                                           \
         (vhalf)operation(half_of(a, 1), half_of(b, 1)))

SNL_INLINE vmask less(vfloat a, vfloat b) {
    return (vmask)ON_HALVES(vcltq_f32, a, b);
}

SNL_INLINE vmask at_most(vfloat a, vfloat b) {
    return (vmask)ON_HALVES(vcleq_f32, a, b);
}

SNL_INLINE vmask equal(vfloat a, vfloat b) {
    return (vmask)ON_HALVES(vceqq_f32, a, b);
}

SNL_INLINE uint32x4_t half_less_ints(vhalf a, vhalf b) {
    return vcltq_s32((int32x4_t)a, (int32x4_t)b);
}

SNL_INLINE uint32x4_t half_equal_ints(vhalf a, vhalf b) {
    return vceqq_s32((int32x4_t)a, (int32x4_t)b);
}

SNL_INLINE vmask less_ints(vint a, vint b) {
    return (vmask)ON_HALVES(half_less_ints, (vfloat)a, (vfloat)b);
}

SNL_INLINE vmask equal_ints(vint a, vint b) {
    return (vmask)ON_HALVES(half_equal_ints, (vfloat)a, (vfloat)b);
}

SNL_INLINE unsigned mask_bits(vmask mask) {
    vfloat weighed = (vfloat)(mask & (vint){1, 2, 4, 8, 16, 32, 64, 128});
    return vaddvq_u32((uint32x4_t)half_of(weighed, 0) | (uint32x4_t)half_of(weighed, 1));
}

SNL_INLINE vmask mask_of_bits(unsigned bits) {
    return -(splat_int(bits) >> lane_numbers() & 1);
}

SNL_INLINE vmask sign_is_set(vfloat a) {
    return (vint)a >> 31;
}

SNL_INLINE vfloat choose(vmask mask, vfloat yes, vfloat no) {
    return (vfloat)((vint)no ^ (mask & ((vint)yes ^ (vint)no)));
}

SNL_INLINE vfloat vmin(vfloat a, vfloat b) {
    return ON_HALVES(vminq_f32, a, b);
}

SNL_INLINE vfloat vmax(vfloat a, vfloat b) {
    return ON_HALVES(vmaxq_f32, a, b);
}

SNL_INLINE int32x4_t half_of_ints(vint a, int high) {
    return (int32x4_t)half_of((vfloat)a, high);
}

SNL_INLINE vint shift_right(vint a, uint32_t count) {
    return a >> (int32_t)count;
}

SNL_INLINE vint min_ints(vint a, vint b) {
    return (vint)join((vhalf)vminq_s32(half_of_ints(a, 0), half_of_ints(b, 0)),
                      (vhalf)vminq_s32(half_of_ints(a, 1), half_of_ints(b, 1)));
}

SNL_INLINE vint max_ints(vint a, vint b) {
    return (vint)join((vhalf)vmaxq_s32(half_of_ints(a, 0), half_of_ints(b, 0)),
                      (vhalf)vmaxq_s32(half_of_ints(a, 1), half_of_ints(b, 1)));
}

SNL_INLINE vfloat multiply_add(vfloat a, vfloat b, vfloat c) {
    return join(vfmaq_f32(half_of(c, 0), half_of(a, 0), half_of(b, 0)),
                vfmaq_f32(half_of(c, 1), half_of(a, 1), half_of(b, 1)));
}

SNL_INLINE vfloat multiply_subtract_from(vfloat a, vfloat b, vfloat c) {
    return multiply_add(-a, b, c);
}

/* NEON's own minimum treats a NaN and the zeros differently. */
SNL_INLINE vdouble choose_if_less(vdouble a, vdouble b, vdouble yes, vdouble no) {
    const register_pair in[4] = {{.doubles = a}, {.doubles = b}, {.doubles = yes}, {.doubles = no}};
    register_pair result;
    for (int i = 0; i < 2; i++) {
        result.double_half[i] = vbslq_f64(vcltq_f64(in[0].double_half[i], in[1].double_half[i]),
                                          in[2].double_half[i], in[3].double_half[i]);
    }
    return result.doubles;
}

SNL_INLINE vdouble lesser_double(vdouble a, vdouble b) {
    return choose_if_less(a, b, a, b);
}

SNL_INLINE vdouble greater_double(vdouble a, vdouble b) {
    return choose_if_less(b, a, a, b);
}

SNL_INLINE vfloat vsqrt(vfloat a) {
    return join(vsqrtq_f32(half_of(a, 0)), vsqrtq_f32(half_of(a, 1)));
}

SNL_INLINE vdouble sqrt_double(vdouble a) {
    register_pair pair = {.doubles = a};
    return (register_pair){
        .double_half = {vsqrtq_f64(pair.double_half[0]), vsqrtq_f64(pair.double_half[1])}}
        .doubles;
}

SNL_INLINE vdouble widen(vhalf a) {
    return (register_pair){.double_half = {vcvt_f64_f32(vget_low_f32(a)), vcvt_high_f64_f32(a)}}
        .doubles;
}

SNL_INLINE vhalf narrow_half(vdouble a) {
    register_pair pair = {.doubles = a};
    return vcvt_high_f32_f64(vcvt_f32_f64(pair.double_half[0]), pair.double_half[1]);
}

SNL_INLINE vfloat narrow(vdouble low, vdouble high) {
    return join(narrow_half(low), narrow_half(high));
}

SNL_INLINE vhalf fold_halves(vfloat a) {
    return vmaxq_f32(half_of(a, 0), half_of(a, 1));
}

SNL_INLINE float largest_lane(vfloat a) {
    return vmaxvq_f32(fold_halves(a));
}

SNL_INLINE vhalf largest_of_four(const vfloat rows[4]) {
    return vpmaxq_f32(vpmaxq_f32(fold_halves(rows[0]), fold_halves(rows[1])),
                      vpmaxq_f32(fold_halves(rows[2]), fold_halves(rows[3])));
}

SNL_INLINE vfloat largest_of_each(const vfloat rows[LANES]) {
    return join(largest_of_four(rows), largest_of_four(rows + 4));
}

SNL_INLINE void load_columns(const float *const source[LANES], int offset, vfloat columns[4]) {
    quad rows[LANES];
    for (int lane = 0; lane < LANES; lane++) {
        rows[lane] = quad_load(source[lane] + offset);
    }
    quad_transpose(rows);
    quad_transpose(rows + 4);
    for (int column = 0; column < 4; column++) {
        columns[column] = join(rows[column], rows[column + 4]);
    }
}

SNL_INLINE void store_rows_of_six(float *rows, const vfloat columns[6]) {
    for (int i = 0; i < 6 * LANES; i++) {
        memcpy(&rows[i], (const float *)&columns[i % 6] + i / 6, sizeof(float));
    }
}

SNL_INLINE vint permute(vint a, vint index) {
    uint8x16x2_t table = (register_pair){.floats = (vfloat)a}.bytes;
    register_pair bytes = {.floats = (vfloat)((index & 7) * 0x04040404 + 0x03020100)};
    return (vint)join((vhalf)vqtbl2q_u8(table, bytes.bytes.val[0]),
                      (vhalf)vqtbl2q_u8(table, bytes.bytes.val[1]));
}

SNL_INLINE vint compress(vint a, unsigned bits) {
    uint16x8_t positions = vmovl_u8(vcreate_u8(snl_compress_table[bits]));
    return permute(
        a, (vint)join((vhalf)vmovl_u16(vget_low_u16(positions)), (vhalf)vmovl_high_u16(positions)));
}

#include "simd/eight.h"

#endif
