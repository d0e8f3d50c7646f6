/* Points and colours with one in each lane. Include an instruction set's header first. */
#ifndef SNELL_RENDER_WIDE_LANES_H
#define SNELL_RENDER_WIDE_LANES_H

#include "render/lit_points.h"
#include "simd/transpose.h"

#include <math.h>

typedef struct triples {
    vfloat x, y, z;
} triples;

SNL_INLINE triples triples_all(vfloat a) {
    return (triples){a, a, a};
}

SNL_INLINE triples triples_splat(quad a) {
    return (triples){splat(a[0]), splat(a[1]), splat(a[2])};
}

SNL_INLINE triples triples_add(triples a, triples b) {
    return (triples){a.x + b.x, a.y + b.y, a.z + b.z};
}

SNL_INLINE triples triples_sub(triples a, triples b) {
    return (triples){a.x - b.x, a.y - b.y, a.z - b.z};
}

SNL_INLINE triples triples_multiply(triples a, triples b) {
    return (triples){a.x * b.x, a.y * b.y, a.z * b.z};
}

SNL_INLINE triples triples_scale(triples a, vfloat factor) {
    return triples_multiply(a, triples_all(factor));
}

SNL_INLINE triples triples_along(triples start, triples direction, vfloat t) {
    return triples_add(start, triples_scale(direction, t));
}

SNL_INLINE vfloat triples_dot(triples a, triples b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

SNL_INLINE triples triples_choose(vmask mask, triples yes, triples no) {
    return (triples){choose(mask, yes.x, no.x), choose(mask, yes.y, no.y),
                     choose(mask, yes.z, no.z)};
}

SNL_INLINE vmask is_positive(vfloat a) {
    return less(splat(0), a);
}

/* These two give the bound for a NaN, on every instruction set. */
SNL_INLINE vfloat positive_part(vfloat a) {
    return choose(is_positive(a), a, splat(0));
}

SNL_INLINE vfloat at_most_one(vfloat a) {
    return choose(less(a, splat(1)), a, splat(1));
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

SNL_INLINE vmask has_any(vint sets, uint32_t members) {
    return less_ints(splat_int(0), sets & (int32_t)members);
}

/* The reverse of mask_bits. */
SNL_INLINE vmask mask_of(unsigned lanes) {
    return less_ints(splat_int(0), splat_int(lanes) & (splat_int(1) << lane_numbers()));
}

/* The lanes named in `lanes`, at the low end. */
SNL_INLINE vfloat packed(vfloat a, unsigned lanes) {
    return (vfloat)compress((vint)a, lanes);
}

SNL_INLINE triples load_triples(const snl_column columns[3], size_t first) {
    return (triples){load(columns[0] + first), load(columns[1] + first), load(columns[2] + first)};
}

SNL_INLINE void store_triples(snl_column columns[3], size_t first, triples a) {
    store(columns[0] + first, a.x);
    store(columns[1] + first, a.y);
    store(columns[2] + first, a.z);
}

/* A quad from each lane, as its first three numbers and its fourth. */
typedef struct quads {
    triples xyz;
    vfloat fourth;
} quads;

SNL_INLINE quads load_quads(const float *const sources[LANES], size_t byte_offset) {
    vfloat columns[4];
    load_columns(sources, (int)(byte_offset / sizeof(float)), columns);
    return (quads){{columns[0], columns[1], columns[2]}, columns[3]};
}

/* From an array of structs of `size` bytes. */
SNL_INLINE quads load_field(const void *array, size_t size, size_t byte_offset) {
    const float *sources[LANES];
    for (size_t lane = 0; lane < LANES; lane++) {
        sources[lane] = (const float *)array + lane * size / sizeof(float);
    }
    return load_quads(sources, byte_offset);
}

#define LOAD_FIELD(array, type, field) load_field(array, sizeof(type), offsetof(type, field))

/* A quad for each lane, which lane_quad reads. */
SNL_INLINE square to_square(triples xyz, vfloat fourth) {
    return transpose(xyz.x, xyz.y, xyz.z, fourth);
}

/* Writes LANES rays, of which the first are those named in `lanes`. */
SNL_INLINE void store_rays(snell_ray *rays, unsigned lanes, triples origin, vfloat tmin,
                           triples direction, vfloat tmax) {
    vfloat columns[8] = {origin.x,    origin.y,    origin.z,    tmin,
                         direction.x, direction.y, direction.z, tmax};
    if (lanes != ALL_LANES) {
        for (int i = 0; i < 8; i++) {
            columns[i] = packed(columns[i], lanes);
        }
    }
    store_rows_of_eight((float *)rays, columns);
}

#endif
