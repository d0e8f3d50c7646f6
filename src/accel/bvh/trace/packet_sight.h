/* A packet's first tier: which of its rays enter a box, and which may hit a leaf's triangles. */
#ifndef SNELL_ACCEL_BVH_TRACE_PACKET_SIGHT_H
#define SNELL_ACCEL_BVH_TRACE_PACKET_SIGHT_H

#include "accel/bvh/trace/packet.h"

/* The box of one child, in the scene's coordinates. */
typedef struct child_box {
    const snl_node *parent;
    size_t child;
} child_box;

/* The groups that enter a box, and about how many of their rays do. */
typedef struct visitors {
    unsigned groups, rays;
} visitors;

/* The block has these rays' slabs. */
SNL_INLINE unsigned rays_entering(const snl_block *block, size_t first, child_box box) {
    slab slabs[3];
    vfloat near[3];
    vfloat far[3];
    for (int axis = 0; axis < 3; axis++) {
        slabs[axis] =
            (slab){load(block->inverse[axis] + first), load(block->near_offset[axis] + first),
                   load(block->far_offset[axis] + first)};
        vfloat lower = splat(box.parent->planes[axis][0][box.child]);
        vfloat upper = splat(box.parent->planes[axis][1][box.child]);
        near[axis] = choose(sign_is_set(slabs[axis].inverse), upper, lower);
        far[axis] = choose(sign_is_set(slabs[axis].inverse), lower, upper);
    }
    box_visits visits =
        visit_boxes(slabs, near, far, load(block->tmin + first), load(block->t + first), true);
    return mask_bits(at_most(visits.entry, visits.exit));
}

/* Lists the rays of these groups that enter the box, and returns how many do. */
SNL_INLINE size_t list_entering_rays(packet *own, child_box box, unsigned groups, uint32_t *rays) {
    prepare_slabs(own->block, groups);
    size_t count = 0;
    while (groups) {
        size_t group_start = first_of_group(take_bit(&groups));
        for (size_t first = group_start; first < group_start + GROUP_RAYS; first += LANES) {
            unsigned entering = rays_entering(own->block, first, box);
            store_ints(rays + count, compress(lane_numbers() + (int32_t)first, entering));
            count += count_bits(entering);
        }
    }
    return count;
}

/* Moves a leaf's triangles into the packet's frame. Returns those that the whole beam may touch. */
SNL_INLINE unsigned face_triangles(const packet *own, snl_leaf leaf, facing_triangles *faced) {
    for (size_t i = 0; i < 3; i++) {
        vfloat vertex[3];
        load_renamed(leaf, 3 * i, own->depth_axis, vertex);
        faced->x[i] = vertex[0] - own->anchor[0];
        faced->y[i] = vertex[1] - own->anchor[1];
        faced->depth[i] = (vertex[2] - own->anchor[2]) * own->forward;
    }
    faced->near = min_of_three(faced->depth[0], faced->depth[1], faced->depth[2]);
    faced->far = max_of_three(faced->depth[0], faced->depth[1], faced->depth[2]);
    vfloat deepest = vmax(-faced->near, faced->far);
    vfloat widest = vmax(size_of(faced->x), size_of(faced->y)) + own->scale.offsets;
    faced->drift = multiply_add(deepest, splat(own->scale.slopes + 2), widest) * 0x1p-20F;

    outline seen = outline_along(faced, own->thick_whole.position, own->thick_whole.slope);
    vfloat stray = multiply_add(deepest, splat(own->stray_growth), splat(own->stray));
    vfloat size = multiply_add(stray, splat(3), sum_of_sizes(seen.x) + sum_of_sizes(seen.y));
    faced->tolerance = weight_tolerance(size, faced->drift);
    return may_touch(&own->whole, &own->thick_whole, faced, &seen) & leaf_lanes(leaf);
}

/* Rays are taken one by one if they are few beside the groups and the triangles. The beams of
 * shadow rays are looser, so there it pays sooner. */
SNL_INLINE bool are_sparse(visitors admitted, unsigned triangles, bool any_hit) {
    return admitted.rays <
           4 * count_bits(admitted.groups) + (any_hit ? 7 : 4) * count_bits(triangles);
}

SNL_INLINE facing_triangles one_of(const facing_triangles *faced, size_t lane) {
    facing_triangles one;
    for (int i = 0; i < 3; i++) {
        one.x[i] = splat(faced->x[i][lane]);
        one.y[i] = splat(faced->y[i][lane]);
        one.depth[i] = splat(faced->depth[i][lane]);
    }
    one.near = splat(faced->near[lane]);
    one.far = splat(faced->far[lane]);
    one.drift = splat(faced->drift[lane]);
    one.tolerance = splat(faced->tolerance[lane]);
    return one;
}

/* A vector of rays and a triangle, packed: the first ray, the triangle's lane, and the lanes of the
 * rays that may hit it. */
enum {
    PAIR_TRIANGLE_SHIFT = 8,
    PAIR_LANES_SHIFT = 16,
    MOST_PAIRS = SNL_LEAF_SIZE * SNL_BLOCK_RAYS / LANES
};

SNL_INLINE size_t first_ray_of(uint32_t pair) {
    return (uint8_t)pair;
}

SNL_INLINE size_t triangle_of(uint32_t pair) {
    return (uint8_t)(pair >> PAIR_TRIANGLE_SHIFT);
}

/* Pairs each triangle with the first vector of each group that may touch it. */
SNL_INLINE size_t list_pairs(const packet *own, const facing_triangles *faced, unsigned triangles,
                             unsigned groups, uint32_t *pairs) {
    size_t count = 0;
    while (triangles) {
        unsigned lane = take_bit(&triangles);
        const facing_triangles triangle = one_of(faced, lane);
        for (unsigned vector = 0; vector < GROUP_VECTORS; vector++) {
            const thick_rays *thick = &own->thick_groups[vector];
            outline seen = outline_along(&triangle, thick->position, thick->slope);
            unsigned touching =
                may_touch(&own->groups[vector], thick, &triangle, &seen) & groups >> vector * LANES;
            vint firsts = (lane_numbers() + splat_int(vector * LANES)) * GROUP_RAYS;
            store_ints(pairs + count,
                       compress(firsts | splat_int(lane << PAIR_TRIANGLE_SHIFT), touching));
            count += count_bits(touching);
        }
    }
    return count;
}

SNL_INLINE sighting sight_vector(const packet *own, size_t first, const facing_triangles *triangle,
                                 bool any_hit, bool one_origin) {
    const vfloat position[2] = {one_origin ? splat(0) : load(own->position[0] + first),
                                one_origin ? splat(0) : load(own->position[1] + first)};
    const vfloat slope[2] = {load(own->slope[0] + first), load(own->slope[1] + first)};
    return sight_along(triangle, position, slope, any_hit);
}

/* For the rays that a list names, one in each run. */
SNL_INLINE sighting sight_listed(const packet *own, const facing_triangles *faced,
                                 const uint32_t *rays, bool any_hit) {
    const vfloat position[2] = {splat_eights(own->position[0], rays),
                                splat_eights(own->position[1], rays)};
    const vfloat slope[2] = {splat_eights(own->slope[0], rays), splat_eights(own->slope[1], rays)};
    return sight_along(faced, position, slope, any_hit);
}

SNL_INLINE prospects judge_listed(const packet *own, const sighting *seen, const uint32_t *rays) {
    return judge_range(
        seen, range_along(seen, splat_eights(own->start, rays), splat_eights(own->slowness, rays)),
        splat_eights(own->block->tmin, rays), splat_eights(own->block->t, rays));
}

SNL_INLINE prospects judge_vector(const packet *own, const sighting *seen, size_t first) {
    return judge_range(seen,
                       range_along(seen, load(own->start + first), load(own->slowness + first)),
                       load(own->block->tmin + first), load(own->block->t + first));
}

#endif
