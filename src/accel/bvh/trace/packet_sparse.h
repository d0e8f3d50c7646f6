/* A packet against a leaf that few of its rays enter: each of those against all the triangles. */
#ifndef SNELL_ACCEL_BVH_TRACE_PACKET_SPARSE_H
#define SNELL_ACCEL_BVH_TRACE_PACKET_SPARSE_H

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

/* Returns the groups that may have found a hit. */
SNL_INLINE unsigned test_ray_by_ray(packet *own, snl_leaf leaf, const facing_triangles *faced,
                                    unsigned triangles, const uint32_t *rays, size_t count,
                                    bool any_hit) {
    snl_block *block = own->block;
    unsigned touched = 0;
    uint16_t hopeful[SNL_BLOCK_RAYS + LANES]; /* a ray, then the lanes that passed */
    size_t hopeful_count = 0;
    for (size_t i = 0; i < count; i += RUNS) {
        const vfloat position[2] = {splat_eights(own->position[0], rays + i),
                                    splat_eights(own->position[1], rays + i)};
        const vfloat slope[2] = {splat_eights(own->slope[0], rays + i),
                                 splat_eights(own->slope[1], rays + i)};
        sighting sight = sight_along(faced, position, slope, any_hit);
        unsigned passed = mask_bits(may_be_inside(&sight));
        unsigned sure = 0;
        if (any_hit) {
            prospects found =
                judge_range(&sight,
                            range_along(&sight, splat_eights(own->start, rays + i),
                                        splat_eights(own->slowness, rays + i)),
                            splat_eights(block->tmin, rays + i), splat_eights(block->t, rays + i));
            passed = mask_bits(found.possible);
            sure = mask_bits(found.sure);
        }
        for (size_t part = 0; part < RUNS; part++) {
            unsigned lanes = passed >> (8 * part) & triangles;
            if (any_hit) {
                bool blocked = sure >> (8 * part) & triangles;
                size_t target = blocked ? rays[i + part] : NO_RAY;
                block->t[target] = -INFINITY;
                block->id[target] = SNL_FIRST_ID;
                touched |= (unsigned)blocked << rays[i + part] / GROUP_RAYS;
                lanes &= blocked - 1U;
            }
            hopeful[hopeful_count] = (uint16_t)(rays[i + part] << 8 | lanes);
            hopeful_count += (lanes != 0) & (i + part < count);
        }
    }
    for (size_t i = 0; i < hopeful_count; i++) {
        uint32_t ray = hopeful[i] >> 8;
        add_candidates(own->block, &own->triangles, ray, leaf, hopeful[i] & 0xffU);
        touched |= 1U << ray / GROUP_RAYS;
    }
    return touched;
}

#endif
