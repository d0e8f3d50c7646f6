/* From vectors to a row for each lane. Include vector.h first. */
#ifndef SNELL_SIMD_TRANSPOSE_H
#define SNELL_SIMD_TRANSPOSE_H

#include "simd/quad.h"

#if LANES == 8
#define IN_EACH_QUAD(pattern) pattern(0), pattern(4)
#else
#define IN_EACH_QUAD(pattern) pattern(0), pattern(4), pattern(8), pattern(12)
#endif
#ifdef __clang__
#define INTERLEAVE(a, b, pattern) __builtin_shufflevector(a, b, IN_EACH_QUAD(pattern))
#else
#define INTERLEAVE(a, b, pattern) __builtin_shuffle(a, b, (vint){IN_EACH_QUAD(pattern)})
#endif

/* Shuffles that stay within each run of four lanes, which is what processors do fastest. */
#define LOW_SINGLES(i) (i), (i) + LANES, (i) + 1, (i) + 1 + LANES
#define HIGH_SINGLES(i) LOW_SINGLES((i) + 2)
#define LOW_PAIRS(i) (i), (i) + 1, (i) + LANES, (i) + 1 + LANES
#define HIGH_PAIRS(i) LOW_PAIRS((i) + 2)

/* A quad for each lane, which lane_quad reads. */
typedef union square {
    vfloat rows[4];
    quad quads[4][LANES / 4];
} square;

SNL_INLINE square transpose(vfloat a, vfloat b, vfloat c, vfloat d) {
#if LANES == 16 || defined(__AVX2__)
    vfloat low_ab = INTERLEAVE(a, b, LOW_SINGLES);
    vfloat low_cd = INTERLEAVE(c, d, LOW_SINGLES);
    vfloat high_ab = INTERLEAVE(a, b, HIGH_SINGLES);
    vfloat high_cd = INTERLEAVE(c, d, HIGH_SINGLES);
    return (square){{INTERLEAVE(low_ab, low_cd, LOW_PAIRS), INTERLEAVE(low_ab, low_cd, HIGH_PAIRS),
                     INTERLEAVE(high_ab, high_cd, LOW_PAIRS),
                     INTERLEAVE(high_ab, high_cd, HIGH_PAIRS)}};
#else
    /* A shuffle that is wider than a register would be done a lane at a time. */
    square all = {{a, b, c, d}};
    for (int i = 0; i < LANES / 4; i++) {
        quad rows[4] = {all.quads[0][i], all.quads[1][i], all.quads[2][i], all.quads[3][i]};
        quad_transpose(rows);
        for (int row = 0; row < 4; row++) {
            all.quads[row][i] = rows[row];
        }
    }
    return all;
#endif
}

SNL_INLINE quad lane_quad(const square *transposed, unsigned lane) {
    return transposed->quads[lane % 4][lane / 4];
}

#define LOW_LANES(i) (i) / 2, (i) / 2 + LANES, (i) / 2 + 1, (i) / 2 + 1 + LANES
#define HIGH_LANES(i) LOW_LANES((i) + LANES)

/* Writes each lane of eight vectors as a row of eight, one row after another. */
SNL_INLINE void store_rows_of_eight(float *rows, const vfloat columns[8]) {
#if LANES == 16
    /* Each round moves the top bit of every number's place to the bottom. */
    vfloat rounds[4][8];
    for (size_t i = 0; i < 8; i++) {
        rounds[0][i] = columns[i];
    }
    for (size_t round = 0; round < 3; round++) {
        for (size_t i = 0; i < 4; i++) {
            const vfloat *from = &rounds[round][i];
            rounds[round + 1][2 * i] = INTERLEAVE(from[0], from[4], LOW_LANES);
            rounds[round + 1][2 * i + 1] = INTERLEAVE(from[0], from[4], HIGH_LANES);
        }
    }
    for (size_t i = 0; i < 8; i++) {
        store(rows + i * LANES, rounds[3][i]);
    }
#else
    square first = transpose(columns[0], columns[1], columns[2], columns[3]);
    square second = transpose(columns[4], columns[5], columns[6], columns[7]);
    for (unsigned lane = 0; lane < LANES; lane++, rows += 8) {
        quad_store(rows, lane_quad(&first, lane));
        quad_store(rows + 4, lane_quad(&second, lane));
    }
#endif
}

#endif
