/* Seeded random numbers with the same bits on every machine. Start one as `rng random = {seed}`.
 *
 * C leaves the order of a call's arguments and of an initialiser's members open, so code that must
 * repeat under another compiler draws once a statement. */
#ifndef SNELL_TESTS_SUPPORT_RANDOM_H
#define SNELL_TESTS_SUPPORT_RANDOM_H

#include "base/vec3.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct rng {
    uint64_t state;
} rng;

/* SplitMix64. */
static inline uint64_t random_bits(rng *random) {
    uint64_t bits = random->state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

static inline size_t random_below(rng *random, size_t limit) {
    return limit > 1 ? (size_t)(random_bits(random) % limit) : 0;
}

/* Both ends included. */
static inline int random_integer(rng *random, int lowest, int highest) {
    return lowest + (int)random_below(random, (size_t)(highest - lowest) + 1);
}

static inline bool random_one_in(rng *random, size_t odds) {
    return random_below(random, odds) == 0;
}

/* In [lower, upper). */
static inline double random_between(rng *random, double lower, double upper) {
    return lower + (upper - lower) * ((double)(random_bits(random) >> 11) * 0x1p-53);
}

/* Each component in [-reach, reach). */
static inline vec3 random_in_cube(rng *random, double reach) {
    vec3 point;
    point.x = random_between(random, -reach, reach);
    point.y = random_between(random, -reach, reach);
    point.z = random_between(random, -reach, reach);
    return point;
}

/* Uniform on the unit sphere. */
static inline vec3 random_direction(rng *random) {
    for (;;) {
        vec3 point = random_in_cube(random, 1);
        double square = vec3_dot(point, point);
        if (square <= 1 && square > 1e-6) {
            return vec3_normalize(point);
        }
    }
}

/* Fills `order` with 0 to count - 1, shuffled. */
static inline void random_permutation(rng *random, size_t *order, size_t count) {
    for (size_t i = 0; i < count; i++) {
        size_t other = random_below(random, i + 1);
        order[i] = i;
        order[i] = order[other];
        order[other] = i;
    }
}

#endif
