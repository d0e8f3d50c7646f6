/* Reading the ambient cache, and the fixed directions in which it samples the sky. */
#ifndef SNELL_RENDER_WHITTED_AMBIENT_TMPL_H
#define SNELL_RENDER_WHITTED_AMBIENT_TMPL_H

#include "render/light/sky_tmpl.h"
#include "render/wavefront/shadow_tmpl.h"

/* Points at which to interpolate. */
typedef struct cache_points {
    pairs place; /* in the picture, where the centre of a cell is its column and row */
    triples position, normal;
    vfloat width, branch; /* as in a record */
} cache_points;

typedef struct cache_sums {
    vfloat values[SNL_RECORD_VALUES], weight;
} cache_sums;

/* A mirror may show a far part of the very wall that lies beside it in the picture. This number
 * tells such hits apart. */
SNL_INLINE vfloat branch_of(const ray_state *ray) {
    return to_floats(ray->depth * 4 + (ray->flags & SNL_REFLECTED));
}

/* It falls as the normals part, and as the record leaves the point's tangent plane. It is never
 * zero, so that where no record suits a point, the nearest ones serve. */
SNL_INLINE vfloat similarity(const cache_points *at, vfloat inverse_width,
                             const snl_record *record) {
    vfloat alike = positive_part(triples_dot(at->normal, triples_splat(quad_load(record->normal))));
    alike *= alike;
    alike *= alike;
    const triples offset = triples_sub(triples_splat(quad_load(record->position)), at->position);
    const vfloat height = triples_dot(offset, at->normal) * inverse_width;
    const vfloat near = alike / (1 + height * height);
    const vfloat related =
        choose(equal(at->branch, splat(record->branch)), splat(1), splat(0x1p-8F));
    return positive_part(near * near) * related + 0x1p-24F;
}

/* The weighted sums of the first `count` values of the records less than `reach` cells from each
 * point. A reach of 1 interpolates bilinearly, and one of 2.5 is a box of 4 x 4. The lanes in each
 * square of `side` cells go through the same records, and one out of a lane's reach adds zero. */
SNL_INLINE cache_sums sum_values(const snl_ambient_cache *cache, snl_cache_step step, int count,
                                 unsigned lanes, const cache_points *at, float reach, int side) {
    const int before = (int)(reach - 0.5F);
    const int after = side - 1 + (int)reach;
    /* A place is at least -1/2, so with `side` added, truncating it rounds it down. */
    const vint left = (__builtin_convertvector(at->place.u + (float)side, vint) & -side) - side;
    const vint top = (__builtin_convertvector(at->place.v + (float)side, vint) & -side) - side;
    const vfloat inverse_width = 2 / at->width;
    cache_sums sums = {0};
    while (lanes) {
        const int x = left[__builtin_ctz(lanes)];
        const int y = top[__builtin_ctz(lanes)];
        const vmask group = mask_of(lanes) & equal(to_floats((left ^ x) | (top ^ y)), splat(0));
        lanes &= ~mask_bits(group);
        for (int row = y < before ? 0 : y - before; row <= y + after && row < cache->rows; row++) {
            const vfloat down =
                choose(group, unit_part(reach - vabs(at->place.v - (float)row)), splat(0));
            for (int column = x < before ? 0 : x - before;
                 column <= x + after && column < cache->columns; column++) {
                const vfloat kernel = down * unit_part(reach - vabs(at->place.u - (float)column));
                const snl_record *record = cache->cells[(size_t)row * cache->columns + column];
                for (; record; record = record->next) {
                    const vfloat weight = kernel * similarity(at, inverse_width, record);
                    sums.weight += weight;
#pragma GCC unroll 8
                    for (int i = 0; i < count; i++) {
                        sums.values[i] += weight * record->values[step][i];
                    }
                }
            }
        }
    }
    return sums;
}

SNL_INLINE cache_sums sum_records(const snl_ambient_cache *cache, snl_cache_step step,
                                  unsigned lanes, const cache_points *at, float reach, int side) {
    return cache->has_glossy ? sum_values(cache, step, SNL_RECORD_VALUES, lanes, at, reach, side)
                             : sum_values(cache, step, SNL_IS_GLOSSY, lanes, at, reach, side);
}

/* A point of the one fixed sequence. Each run of 2^k from a multiple of 2^k is evenly spread. */
SNL_INLINE pairs fixed_pair(vint index) {
    return draw_pair(identify_sample(splat_int(0), index), (vbits)splat_int(0));
}

/* Shadow ray number `index` of the fixed set toward the sky. Its radiance estimates what a white
 * diffuse surface would show. If the room has portals, every other ray is aimed through them. */
SNL_INLINE ray_lanes aim_at_sky(const snl_lights *lights, unsigned lanes, const interaction *at,
                                vint index, triples *radiance) {
    const pairs random = fixed_pair(lights->portal_count ? index >> 1 : index);
    const shading_frame axes = frame_about(at->smooth);
    triples direction = out_of_frame(&axes, diffuse_sample(random));
    vfloat weight = splat(1);
    if (lights->portal_count) {
        const triples point = triples_scale(at->origin, splat(lights->stage->inverse_unit));
        direction =
            triples_choose(has_any(index, 1), sample_portals(lights, point, random), direction);
        const vfloat pdf = diffuse_pdf(triples_dot(direction, at->smooth));
        weight = positive_part(2 * pdf / (pdf + portals_pdf(lights, point, direction)));
    }
    weight = choose(is_positive(triples_dot(direction, at->geometric)), weight, splat(0));
    *radiance = triples_scale(ambient_radiance(lights, lanes, direction, splat(0)), weight);
    return ray_from(at->origin, direction);
}

#endif
