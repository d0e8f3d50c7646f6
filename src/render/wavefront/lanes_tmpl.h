/* Points and colours with one in each lane. Include an instruction set's header first. */
#ifndef SNELL_RENDER_WAVEFRONT_LANES_TMPL_H
#define SNELL_RENDER_WAVEFRONT_LANES_TMPL_H

#include "render/renderer.h"
#include "simd/transpose.h"

#include <math.h>

typedef struct triples {
    vfloat x, y, z;
} triples;

SNL_INLINE triples triples_all(vfloat a) {
    return (triples){a, a, a};
}

SNL_INLINE triples triples_of(const vfloat a[3]) {
    return (triples){a[0], a[1], a[2]};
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

SNL_INLINE vint choose_ints(vmask mask, vint yes, vint no) {
    return (vint)choose(mask, (vfloat)yes, (vfloat)no);
}

SNL_INLINE vfloat to_floats(vint a) {
    return __builtin_convertvector(a, vfloat);
}

SNL_INLINE vfloat unit_part(vfloat a) {
    return at_most_one(positive_part(a));
}

/* Unlike vmax, it gives b for a NaN on every instruction set. */
SNL_INLINE vfloat larger(vfloat a, vfloat b) {
    return choose(less(b, a), a, b);
}

SNL_INLINE vfloat triples_peak(triples a) {
    return larger(larger(a.x, a.y), a.z);
}

SNL_INLINE triples triples_unit(triples a) {
    return triples_scale(a, 1 / square_roots(triples_dot(a, a)));
}

/* Zero outside the mask. */
SNL_INLINE triples triples_where(vmask mask, triples a) {
    return triples_choose(mask, a, triples_all(splat(0)));
}

SNL_INLINE quad get_lane(triples all, unsigned lane) {
    return (quad){all.x[lane], all.y[lane], all.z[lane]};
}

SNL_INLINE void set_lane(triples *all, unsigned lane, quad value) {
    all->x[lane] = value[0];
    all->y[lane] = value[1];
    all->z[lane] = value[2];
}

typedef struct shading_frame {
    triples x, y, z;
} shading_frame;

/* Duff and others, "Building an Orthonormal Basis, Revisited", 2017. */
SNL_INLINE shading_frame frame_about(triples z) {
    const vfloat sign = with_sign_of(splat(1), z.z);
    const vfloat scale = -1 / (sign + z.z);
    const vfloat shear = z.x * z.y * scale;
    return (shading_frame){{1 + sign * z.x * z.x * scale, sign * shear, -sign * z.x},
                           {shear, sign + z.y * z.y * scale, -z.y},
                           z};
}

SNL_INLINE triples into_frame(const shading_frame *axes, triples a) {
    return (triples){triples_dot(a, axes->x), triples_dot(a, axes->y), triples_dot(a, axes->z)};
}

SNL_INLINE triples out_of_frame(const shading_frame *axes, triples a) {
    return triples_along(triples_along(triples_scale(axes->x, a.x), axes->y, a.y), axes->z, a.z);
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

/* Points each lane at its element of an array of structs of `size` bytes. */
SNL_INLINE void point_into(const void *array, size_t size, vint indices,
                           const float *sources[LANES]) {
    for (int lane = 0; lane < LANES; lane++) {
        sources[lane] = (const float *)array + (uint32_t)indices[lane] * size / sizeof(float);
    }
}

#endif
