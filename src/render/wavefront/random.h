/* Hashing, for seeds and checksums. */
#ifndef SNELL_RENDER_WAVEFRONT_RANDOM_H
#define SNELL_RENDER_WAVEFRONT_RANDOM_H

#include <stdint.h>

/* The finaliser of SplitMix64, which takes no two numbers to the same. */
static inline uint64_t mix_bits(uint64_t bits) {
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

#endif
