/* Random numbers that spread evenly: Sobol's first two dimensions, shuffled and scrambled anew for
 * each pair that a path draws (Burley, "Practical Hash-based Owen Scrambling", 2020). Any 2^k
 * samples of a pixel, from a multiple of 2^k on, have one in each of 2^k equal boxes of the square.
 */
#ifndef SNELL_RENDER_WAVEFRONT_SAMPLER_TMPL_H
#define SNELL_RENDER_WAVEFRONT_SAMPLER_TMPL_H

#include "render/wavefront/lanes_tmpl.h"
#include "world/elementary.h"

typedef uint32_t vbits __attribute__((vector_size(4 * LANES)));

typedef struct pairs {
    vfloat u, v;
} pairs;

/* One sample of one stream, which stands for the seed and the pixel. */
typedef struct sample_id {
    vbits stream, index;
} sample_id;

SNL_INLINE vbits swap_bits(vbits a, unsigned distance, uint32_t lower) {
    return (a >> distance & lower) | (a << distance & ~lower);
}

SNL_INLINE vbits reverse_bits(vbits a) {
    a = swap_bits(swap_bits(a >> 16 | a << 16, 8, 0x00ff00ff), 4, 0x0f0f0f0f);
    return swap_bits(swap_bits(a, 2, 0x33333333), 1, 0x55555555);
}

SNL_INLINE vbits stir(vbits a) {
    a = (a ^ a >> 16) * 0x21f0aaadU;
    a = (a ^ a >> 15) * 0x735a2d97U;
    return a ^ a >> 15;
}

/* Whether a bit flips depends only on the key and the bits below it. The constants are Vegdahl's.
 */
SNL_INLINE vbits scramble(vbits a, vbits key) {
    a = ((a ^ a * 0x3d20adeaU) + key) * (key >> 16 | 1);
    a ^= a * 0x05526c56U;
    return a ^ a * 0x53a22864U;
}

/* The product with Pascal's triangle modulo 2, which is the matrix of Sobol's second dimension. */
SNL_INLINE vbits times_pascal(vbits a) {
    a ^= a >> 1 & 0x55555555;
    a ^= a >> 2 & 0x33333333;
    a ^= a >> 4 & 0x0f0f0f0f;
    a ^= a >> 8 & 0x00ff00ff;
    return a ^ a >> 16;
}

SNL_INLINE vfloat fraction_of(vbits reversed) {
    return to_floats((vint)(reverse_bits(reversed) >> 8)) * 0x1p-24F;
}

SNL_INLINE sample_id identify_sample(vint stream, vint index) {
    return (sample_id){(vbits)stream, (vbits)index};
}

/* Both are at least 0 and below 1. Pairs of different numbers are independent. */
SNL_INLINE pairs draw_pair(sample_id from, vbits number) {
    const vbits key = stir(from.stream + number * 0x9e3779b9U);
    const vbits index = reverse_bits(scramble(reverse_bits(from.index), key));
    const vbits second_key = stir(key + 1);
    return (pairs){fraction_of(scramble(index, second_key)),
                   fraction_of(scramble(times_pascal(index), stir(second_key + 1)))};
}

/* A point at this radius, and a share of the way around the circle. */
SNL_INLINE pairs on_circle(vfloat radius, vfloat share) {
    const vfloat half = (share - 0.5F) * (float)SNL_PI;
    const vfloat square = half * half;
    vfloat cosine = splat(1);
    vfloat sine = splat(1);
#pragma GCC unroll 6
    for (int n = 12; n >= 2; n -= 2) {
        cosine = 1 - cosine * square * (1.0F / (float)(n * (n - 1)));
        sine = 1 - sine * square * (1.0F / (float)(n * (n + 1)));
    }
    sine *= half;
    return (pairs){radius * (cosine * cosine - sine * sine), radius * (2 * sine * cosine)};
}

/* The MIS weight of a sample that was drawn with the pdf `own`, where the other strategy has
 * `other`: Veach's power heuristic. */
SNL_INLINE vfloat mis_weight(vfloat own, vfloat other) {
    const vfloat ratio = other / own;
    return positive_part(1 / (1 + ratio * ratio));
}

#endif
