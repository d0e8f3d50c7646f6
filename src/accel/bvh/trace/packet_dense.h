/* A packet against triangles that are large beside a group: each against vectors of rays. */
#ifndef SNELL_ACCEL_BVH_TRACE_PACKET_DENSE_H
#define SNELL_ACCEL_BVH_TRACE_PACKET_DENSE_H

#include "accel/bvh/trace/packet_sight.h"
#include "accel/bvh/trace/settle.h"

/* A leaf's triangles as the second tier needs them. */
typedef struct leaf_frames {
    triangle_frame halves[SNL_LEAF_SIZE / HALF];
    triangle_errors errors[SNL_LEAF_SIZE / HALF]; /* for every ray of the packet */
} leaf_frames;

/* With `one_origin`, the corners are relative to it, which leaves less to do for each ray. */
SNL_INLINE void frame_leaf(const packet *own, snl_leaf leaf, const facing_triangles *faced,
                           bool one_origin, leaf_frames *frames) {
    vfloat vertices[3][3];
    for (size_t row = 0; row < 9; row++) {
        vertices[row / 3][row % 3] = load_eight(leaf_row(leaf, row));
    }
    const vfloat corner[3] = {faced->x[0], faced->y[0], faced->depth[0]};
    const vfloat sizes[3] = {edge_size_of(vertices), size_of(corner) + own->origin_spread,
                             splat(own->direction_size)};
    const float *origin = own->block->rays[first_of_group(first_bit(own->members))].origin;
    for (int half = 0; half < SNL_LEAF_SIZE / HALF; half++) {
        frames->halves[half] = frame_half(vertices, half);
        frames->errors[half] = errors_of_half(sizes, half);
        for (int axis = 0; one_origin && axis < 3; axis++) {
            frames->halves[half].corner[axis] -= origin[axis];
        }
    }
}

/* Settles a vector of rays against one triangle. `hopeful` are those that passed the first tier. */
SNL_INLINE void settle_vector(snl_block *block, size_t first, unsigned hopeful,
                              const leaf_frames *frames, snl_leaf leaf, size_t lane,
                              bool one_origin) {
    const triangle_frame *half = &frames->halves[lane / HALF];
    triangle_frame frame;
    for (size_t axis = 0; axis < 3; axis++) {
        frame.corner[axis] = splat_double(half->corner[axis][lane % HALF]);
        frame.back[axis] = splat_double(half->back[axis][lane % HALF]);
        frame.ahead[axis] = splat_double(half->ahead[axis][lane % HALF]);
        frame.normal[axis] = splat_double(half->normal[axis][lane % HALF]);
    }
    const triangle_errors *all_errors = &frames->errors[lane / HALF];
    const triangle_errors errors = {splat_double(all_errors->determinant[lane % HALF]),
                                    splat_double(all_errors->t[lane % HALF]),
                                    splat_double(all_errors->weights[lane % HALF])};
    vfloat origin[3] = {0};
    vfloat direction[3];
    if (!one_origin) {
        load_point(block->origin, first, origin);
    }
    load_point(block->direction, first, direction);
    verdicts judged = judge_estimates(estimate_half(&frame, errors, origin, direction, 0),
                                      estimate_half(&frame, errors, origin, direction, 1),
                                      load(block->tmin + first), load(block->t + first));
    block->tally->double_tests += count_bits(hopeful);
    keep_winners(block, first, &judged, splat_int(leaf_id(leaf, lane)));
    for (unsigned unknown = mask_bits(judged.unknown) & hopeful; SNL_RARELY(unknown);) {
        search_leaf_in_block(block, first + take_bit(&unknown), leaf, 1U << lane);
    }
}

/* The rays that the second tier must judge. For occlusion it pays to work out the range of t, since
 * a sure hit is then an answer. */
SNL_INLINE unsigned filter_vector(packet *own, size_t first, const facing_triangles *triangle,
                                  bool any_hit, bool one_origin, unsigned *touched) {
    const sighting seen = sight_vector(own, first, triangle, any_hit, one_origin);
    if (!any_hit) {
        return mask_bits(may_be_inside(&seen) &
                         at_most(triangle->near, farthest_depth(own, first)));
    }
    snl_block *block = own->block;
    vfloat tmax = load(block->t + first);
    prospects found = judge_vector(own, &seen, first);
    store(block->t + first, choose(found.sure, splat(-INFINITY), tmax));
    store_ints(block->id + first,
               choose_ints(found.sure, splat_int(SNL_FIRST_ID), load_ints(block->id + first)));
    *touched |= (unsigned)(mask_bits(found.sure) != 0) << first / GROUP_RAYS;
    return mask_bits(found.possible & ~found.sure & less(splat(-INFINITY), tmax));
}

/* Each step is a loop of its own, so that its slow results overlap. Returns the groups that may
 * have found a hit. */
SNL_INLINE unsigned test_triangle_by_triangle(packet *own, snl_leaf leaf,
                                              const facing_triangles *faced, unsigned triangles,
                                              unsigned groups, bool any_hit, bool one_origin) {
    unsigned touched = 0;
    uint32_t pairs[SNL_LEAF_SIZE * GROUPS + LANES];
    const size_t pair_count = list_pairs(own, faced, triangles, groups, pairs);
    uint32_t hopeful[MOST_PAIRS + 1];
    size_t hopeful_count = 0;
    for (size_t i = 0; i < pair_count; i++) {
        const facing_triangles triangle = one_of(faced, triangle_of(pairs[i]));
        for (uint32_t offset = 0; offset < GROUP_RAYS; offset += LANES) {
            uint32_t pair = pairs[i] + offset;
            unsigned lanes =
                filter_vector(own, first_ray_of(pair), &triangle, any_hit, one_origin, &touched);
            hopeful[hopeful_count] = pair | lanes << PAIR_LANES_SHIFT;
            hopeful_count += lanes != 0;
        }
    }
    if (hopeful_count == 0) {
        return touched;
    }
    leaf_frames frames;
    frame_leaf(own, leaf, faced, one_origin, &frames);
    for (size_t i = 0; i < hopeful_count; i++) {
        size_t first = first_ray_of(hopeful[i]);
        settle_vector(own->block, first, hopeful[i] >> PAIR_LANES_SHIFT, &frames, leaf,
                      triangle_of(hopeful[i]), one_origin);
        touched |= 1U << first / GROUP_RAYS;
    }
    return touched;
}

#endif
