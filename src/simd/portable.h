/* Eight lanes in plain loops, for any processor. This header defines what each operation means. */
#ifndef SNELL_SIMD_PORTABLE_H
#define SNELL_SIMD_PORTABLE_H

#include <math.h>

#define LANES 8
#include "simd/vector.h"

/* One truth value a lane. Masks combine with &, | and ~. */
typedef vint vmask;

/* Where registers hold four lanes, GCC compares eight one at a time, but four at once. */
typedef int32_t half_ints __attribute__((vector_size(sizeof(vhalf))));

typedef union halves {
    vfloat floats;
    vint ints;
    vhalf of_floats[2];
    half_ints of_ints[2];
} halves;

#define COMPARE_HALVES(type, a, comparison, b)                                                     \
    ((halves){                                                                                     \
        .of_ints =                                                                                 \
            {(halves){.type = (a)}.of_##type[0] comparison(halves){.type = (b)}.of_##type[0],      \
             (halves){.type = (a)}.of_##type[1] comparison(halves){.type = (b)}.of_##type[1]}}     \
         .ints)

/* False where either side is a NaN. */
SNL_INLINE vmask less(vfloat a, vfloat b) {
    return COMPARE_HALVES(floats, a, <, b);
}

SNL_INLINE vmask at_most(vfloat a, vfloat b) {
    return COMPARE_HALVES(floats, a, <=, b);
}

SNL_INLINE vmask equal(vfloat a, vfloat b) {
    return COMPARE_HALVES(floats, a, ==, b);
}

SNL_INLINE vmask less_ints(vint a, vint b) {
    return COMPARE_HALVES(ints, a, <, b);
}

SNL_INLINE vmask equal_ints(vint a, vint b) {
    return COMPARE_HALVES(ints, a, ==, b);
}

/* Bit i is lane i. */
SNL_INLINE unsigned mask_bits(vmask mask) {
    const halves bits = {.ints = mask & (vint){1, 2, 4, 8, 16, 32, 64, 128}};
    const half_ints both = bits.of_ints[0] | bits.of_ints[1];
    return (unsigned)(both[0] | both[1] | both[2] | both[3]);
}

/* The lanes whose bits are set. Higher bits do not matter. */
SNL_INLINE vmask mask_of_bits(unsigned bits) {
    return -(splat_int(bits) >> lane_numbers() & 1);
}

SNL_INLINE vmask sign_is_set(vfloat a) {
    return (vint)a >> 31;
}

SNL_INLINE vfloat choose(vmask mask, vfloat yes, vfloat no) {
    return (vfloat)((mask & (vint)yes) | (~mask & (vint)no));
}

/* With a NaN, or zeros of both signs, either side may come back. */
SNL_INLINE vfloat vmin(vfloat a, vfloat b) {
    return choose(less(a, b), a, b);
}

SNL_INLINE vfloat vmax(vfloat a, vfloat b) {
    return choose(less(b, a), a, b);
}

/* For eight lanes only. The bits that come in at the top differ between the sets. */
SNL_INLINE vint shift_right(vint a, uint32_t count) {
    return a >> (int32_t)count;
}

SNL_INLINE vint min_ints(vint a, vint b) {
    return (vint)choose(less_ints(a, b), (vfloat)a, (vfloat)b);
}

SNL_INLINE vint max_ints(vint a, vint b) {
    return (vint)choose(less_ints(b, a), (vfloat)a, (vfloat)b);
}

/* a * b + c and c - a * b, rounded once or twice. They serve only tests that allow for both. */
SNL_INLINE vfloat multiply_add(vfloat a, vfloat b, vfloat c) {
    return a * b + c;
}

SNL_INLINE vfloat multiply_subtract_from(vfloat a, vfloat b, vfloat c) {
    return c - a * b;
}

/* With a NaN, or zeros of both signs, b comes back. */
SNL_INLINE vdouble lesser_double(vdouble a, vdouble b) {
    return (vdouble){a[0] < b[0] ? a[0] : b[0], a[1] < b[1] ? a[1] : b[1],
                     a[2] < b[2] ? a[2] : b[2], a[3] < b[3] ? a[3] : b[3]};
}

SNL_INLINE vdouble greater_double(vdouble a, vdouble b) {
    return (vdouble){a[0] > b[0] ? a[0] : b[0], a[1] > b[1] ? a[1] : b[1],
                     a[2] > b[2] ? a[2] : b[2], a[3] > b[3] ? a[3] : b[3]};
}

SNL_INLINE vfloat vsqrt(vfloat a) {
    vfloat roots = {0};
    for (int lane = 0; lane < LANES; lane++) {
        roots[lane] = sqrtf(a[lane]);
    }
    return roots;
}

SNL_INLINE vdouble sqrt_double(vdouble a) {
    return (vdouble){sqrt(a[0]), sqrt(a[1]), sqrt(a[2]), sqrt(a[3])};
}

SNL_INLINE vdouble widen(vhalf a) {
    return __builtin_convertvector(a, vdouble);
}

/* The low or the high half of the lanes. */
SNL_INLINE vhalf half_of(vfloat a, int high) {
    return high ? (vhalf){a[4], a[5], a[6], a[7]} : (vhalf){a[0], a[1], a[2], a[3]};
}

/* Rounds two vectors of doubles into one of floats. */
SNL_INLINE vfloat narrow(vdouble low, vdouble high) {
    vfloat result = {0};
    for (int lane = 0; lane < HALF; lane++) {
        result[lane] = (float)low[lane];
        result[lane + HALF] = (float)high[lane];
    }
    return result;
}

SNL_INLINE float largest_lane(vfloat a) {
    float largest = a[0];
    for (int lane = 0; lane < LANES; lane++) {
        largest = a[lane] > largest ? a[lane] : largest;
    }
    return largest;
}

/* Lane i is the largest lane of rows[i]. */
SNL_INLINE vfloat largest_of_each(const vfloat rows[LANES]) {
    vfloat result = {0};
    for (int lane = 0; lane < LANES; lane++) {
        result[lane] = largest_lane(rows[lane]);
    }
    return result;
}

/* Reads four floats at each lane's address, as four vectors. */
SNL_INLINE void load_columns(const float *const source[LANES], int offset, vfloat columns[4]) {
    for (int column = 0; column < 4; column++) {
        vfloat values = {0};
        for (int lane = 0; lane < LANES; lane++) {
            values[lane] = source[lane][offset + column];
        }
        columns[column] = values;
    }
}

/* Writes each lane of six vectors as a row of six, one row after another. */
SNL_INLINE void store_rows_of_six(float *rows, const vfloat columns[6]) {
    for (int i = 0; i < 6 * LANES; i++) {
        memcpy(&rows[i], (const float *)&columns[i % 6] + i / 6, sizeof(float));
    }
}

/* Lane i is a[index[i] mod LANES]. */
SNL_INLINE vint permute(vint a, vint index) {
    vint result = {0};
    for (int lane = 0; lane < LANES; lane++) {
        result[lane] = a[index[lane] & (LANES - 1)];
    }
    return result;
}

/* Packs the lanes named in `bits` at the low end. The other lanes hold anything. */
SNL_INLINE vint compress(vint a, unsigned bits) {
    vint result = {0};
    for (int lane = 0; bits; lane++) {
        result[lane] = a[take_bit(&bits)];
    }
    return result;
}

#include "simd/eight.h"

#endif
