/* Prepares a stream's rays that count crossings exactly along an axis. */
#ifndef SNELL_BVH_TRAVERSE_STREAM_AXIS_RAYS_TMPL_H
#define SNELL_BVH_TRAVERSE_STREAM_AXIS_RAYS_TMPL_H

#include "bvh/traverse/stream/state_tmpl.h"

/* A ray on a lattice touches the boxes on all four sides of it. Shifted upward on this axis, it
 * crosses nothing in a box that ends where it is, so its slab is made to reject those. A box that
 * ends even one float further has a padded plane above `last_rejected`. A power of two as the
 * inverse makes the test exact, and one float's step longer than any ray. */
SNL_INLINE void make_half_open_slab(ray_columns *rays, ray_stream *stream, size_t ray, int axis) {
    const float origin = rays->origin[axis][ray];
    if (fabsf(origin) >= 0x1p-8F) {
        const float next = nextafterf(origin, INFINITY);
        const float last_rejected = nextafterf(next + fabsf(next) * BOX_PADDING, -INFINITY);
        const float inverse = ldexpf(1, 118 - ilogbf(origin));
        rays->inverse[axis][ray] = inverse;
        rays->near_offset[axis][ray] = -origin * inverse;
        rays->far_offset[axis][ray] = -last_rejected * inverse;
        stream->near_row[axis][ray] = 0;
    }
}

/* Only a ray with no slope needs a closer look. */
SNL_INLINE void prepare_axis_rays(batch_state *state, ray_stream *stream, size_t first,
                                  unsigned lanes) {
    ray_columns *rays = &state->rays;
    const bool has_only_triangles = !rays->scene->contents.solids && !rays->scene->instances;
    store(stream->tie_order + first, splat(0));
    lanes &= mask_bits(equal(load(stream->sheared.slope[0] + first), splat(0)) &
                       equal(load(stream->sheared.slope[1] + first), splat(0)));
    while (lanes) {
        const size_t ray = first + take_bit(&lanes);
        stream->tie_order[ray] = find_tie_order(state->batch, ray, rays->instance);
        for (int i = 0; i < 2 && has_only_triangles && stream->tie_order[ray] != 0; i++) {
            make_half_open_slab(rays, stream, ray, (int)stream->sheared.renamed_axis[i][ray]);
        }
    }
}

#endif
