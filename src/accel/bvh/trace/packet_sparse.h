/* A packet against a leaf that few of its rays enter: each of those against all the triangles. */
#ifndef SNELL_ACCEL_BVH_TRACE_PACKET_SPARSE_H
#define SNELL_ACCEL_BVH_TRACE_PACKET_SPARSE_H

#include "accel/bvh/trace/packet_sight.h"

/* Returns the groups that may have found a hit. */
SNL_INLINE unsigned test_ray_by_ray(packet *own, snl_leaf leaf, const facing_triangles *faced,
                                    unsigned triangles, const uint32_t *rays, size_t count,
                                    bool any_hit) {
    snl_block *block = own->block;
    unsigned touched = 0;
    uint16_t hopeful[SNL_BLOCK_RAYS + LANES]; /* a ray, then the lanes that passed */
    size_t hopeful_count = 0;
    for (size_t i = 0; i < count; i += RUNS) {
        sighting sight = sight_listed(own, faced, rays + i, any_hit);
        unsigned passed = mask_bits(may_be_inside(&sight));
        unsigned sure = 0;
        if (any_hit) {
            prospects found = judge_listed(own, &sight, rays + i);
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
