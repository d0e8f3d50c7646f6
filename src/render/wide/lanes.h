/* Points and colours with one in each lane, and the way there and back from quads. */
#ifndef SNELL_RENDER_WIDE_LANES_H
#define SNELL_RENDER_WIDE_LANES_H

#include "simd/quad.h"
#include "simd/vector.h"

#include <math.h>
#include <stdbool.h>

enum { QUADS = LANES / 4 };

typedef struct triples {
    vfloat x, y, z;
} triples;

SNL_INLINE triples triples_splat(quad a) {
    return (triples){splat(a[0]), splat(a[1]), splat(a[2])};
}

SNL_INLINE triples triples_add(triples a, triples b) {
    return (triples){a.x + b.x, a.y + b.y, a.z + b.z};
}

SNL_INLINE triples triples_sub(triples a, triples b) {
    return (triples){a.x - b.x, a.y - b.y, a.z - b.z};
}

SNL_INLINE triples triples_scale(triples a, vfloat factor) {
    return (triples){a.x * factor, a.y * factor, a.z * factor};
}

SNL_INLINE vfloat triples_dot(triples a, triples b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

SNL_INLINE vfloat pick(vint mask, vfloat yes, vfloat no) {
    return (vfloat)((mask & (vint)yes) | (~mask & (vint)no));
}

SNL_INLINE triples triples_pick(vint mask, triples yes, triples no) {
    return (triples){pick(mask, yes.x, no.x), pick(mask, yes.y, no.y), pick(mask, yes.z, no.z)};
}

/* A NaN becomes zero. */
SNL_INLINE vfloat positive_part(vfloat a) {
    return (vfloat)((vint)a & (a > 0));
}

/* The compiler makes this one instruction. */
SNL_INLINE vfloat square_roots(vfloat a) {
    float lanes[LANES];
    store(lanes, a);
    for (int lane = 0; lane < LANES; lane++) {
        lanes[lane] = sqrtf(lanes[lane]);
    }
    return load(lanes);
}

SNL_INLINE bool any_lane(vint mask) {
    int_quad parts[QUADS];
    memcpy(parts, &mask, sizeof parts);
    for (int i = 1; i < QUADS; i++) {
        parts[0] |= parts[i];
    }
    uint64_t halves[2];
    memcpy(halves, parts, sizeof halves);
    return halves[0] | halves[1];
}

/* Shuffles that stay within each run of four lanes, which is what processors do fastest. */
#if LANES == 4
#define IN_EACH_QUAD(pattern) pattern(0)
#elif LANES == 8
#define IN_EACH_QUAD(pattern) pattern(0), pattern(4)
#else
#define IN_EACH_QUAD(pattern) pattern(0), pattern(4), pattern(8), pattern(12)
#endif
#define LOW_SINGLES(i) (i), (i) + LANES, (i) + 1, (i) + 1 + LANES
#define HIGH_SINGLES(i) LOW_SINGLES((i) + 2)
#define LOW_PAIRS(i) (i), (i) + 1, (i) + LANES, (i) + 1 + LANES
#define HIGH_PAIRS(i) LOW_PAIRS((i) + 2)
#ifdef __clang__
#define INTERLEAVE(a, b, pattern) __builtin_shufflevector(a, b, IN_EACH_QUAD(pattern))
#else
#define INTERLEAVE(a, b, pattern) __builtin_shuffle(a, b, (vint){IN_EACH_QUAD(pattern)})
#endif

/* Four vectors, or the quads that they are made of. */
typedef union square {
    vfloat rows[4];
    quad quads[4][QUADS];
} square;

/* Transposes each run of four lanes, as quad_transpose does. */
SNL_INLINE square transpose(vfloat a, vfloat b, vfloat c, vfloat d) {
    vfloat low_ab = INTERLEAVE(a, b, LOW_SINGLES);
    vfloat low_cd = INTERLEAVE(c, d, LOW_SINGLES);
    vfloat high_ab = INTERLEAVE(a, b, HIGH_SINGLES);
    vfloat high_cd = INTERLEAVE(c, d, HIGH_SINGLES);
    return (square){{INTERLEAVE(low_ab, low_cd, LOW_PAIRS), INTERLEAVE(low_ab, low_cd, HIGH_PAIRS),
                     INTERLEAVE(high_ab, high_cd, LOW_PAIRS),
                     INTERLEAVE(high_ab, high_cd, HIGH_PAIRS)}};
}

/* A quad for each lane, which lane_quad reads. */
SNL_INLINE square to_quads(triples xyz, vfloat fourth) {
    return transpose(xyz.x, xyz.y, xyz.z, fourth);
}

SNL_INLINE quad lane_quad(const square *transposed, int lane) {
    return transposed->quads[lane % 4][lane / 4];
}

typedef struct columns {
    triples xyz;
    vfloat fourth;
} columns;

/* From LANES quads that lie `stride` bytes apart. */
SNL_INLINE void from_quads(columns *target, const quad *first, size_t stride) {
    for (size_t i = 0; i < QUADS; i++) {
        quad rows[4];
        for (size_t row = 0; row < 4; row++) {
            rows[row] = quad_load((const char *)first + (4 * i + row) * stride);
        }
        quad_transpose(rows);
        for (size_t row = 0; row < 4; row++) {
            quad_store((char *)target + row * sizeof(vfloat) + i * sizeof(quad), rows[row]);
        }
    }
}

#endif
