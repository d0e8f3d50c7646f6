/* A packet against a leaf. */
#ifndef SNELL_ACCEL_BVH_TRACE_PACKET_LEAF_H
#define SNELL_ACCEL_BVH_TRACE_PACKET_LEAF_H

#include "accel/bvh/trace/packet_dense.h"
#include "accel/bvh/trace/packet_sparse.h"

SNL_INLINE void test_triangles(packet *own, snl_leaf leaf, child_box box, visitors admitted,
                               bool any_hit) {
    const unsigned groups = admitted.groups;
    facing_triangles faced;
    unsigned triangles = face_triangles(own, leaf, &faced);
    if (!triangles) {
        return;
    }
    unsigned touched = 0;
    if (are_sparse(admitted, triangles, any_hit)) {
        uint32_t rays[SNL_BLOCK_RAYS + LANES];
        size_t count = list_entering_rays(own, box, groups, rays);
        rays[count] = (uint32_t)first_of_group(first_bit(groups));
        touched = test_ray_by_ray(own, leaf, &faced, triangles, rays, count, any_hit);
        if (own->triangles.count) {
            settle_candidates(own->block, &own->triangles, SNL_TRIANGLE);
        }
    } else if (own->one_origin && !any_hit) {
        touched = test_triangle_by_triangle(own, leaf, &faced, triangles, groups, false, true);
    } else {
        touched = test_triangle_by_triangle(own, leaf, &faced, triangles, groups, any_hit, false);
    }
    if (touched) {
        shorten_beams(own, touched);
    }
}

SNL_OUT_OF_LINE void test_triangle_leaf(packet *own, snl_leaf leaf, child_box box,
                                        visitors admitted) {
    if (own->block->any_hit) {
        test_triangles(own, leaf, box, admitted, true);
    } else {
        test_triangles(own, leaf, box, admitted, false);
    }
}

/* The sphere filter needs slopes of at most 1, so each ray takes its own depth axis. */
SNL_OUT_OF_LINE void test_other_leaf(packet *own, snl_leaf leaf, child_box box, unsigned groups) {
    uint32_t rays[SNL_BLOCK_RAYS + LANES];
    size_t count = list_entering_rays(own, box, groups, rays);
    uint16_t hopeful[SNL_BLOCK_RAYS + 1]; /* a ray, then the lanes that passed */
    size_t hopeful_count = 0;
    for (size_t i = 0; i < count; i++) {
        sheared_ray sheared;
        size_t depth_axis = shear_ray(ray_in_block(own->block, rays[i]), &sheared);
        unsigned passed =
            filter_other_leaf(leaf, &sheared, depth_axis, span_in_block(own->block, rays[i]));
        hopeful[hopeful_count] = (uint16_t)(rays[i] << 8 | passed);
        hopeful_count += passed != 0;
    }
    for (size_t i = 0; i < hopeful_count; i++) {
        add_other_candidates(own->block, &own->spheres, hopeful[i] >> 8, leaf, hopeful[i] & 0xffU);
    }
    if (own->spheres.count) {
        settle_candidates(own->block, &own->spheres, SNL_SPHERE);
    }
    shorten_beams(own, groups);
}

#endif
