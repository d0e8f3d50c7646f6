/* A packet against a leaf. Triangles that are large beside a group are taken one at a time, against
 * a vector of rays. Small ones are taken all at once, against one ray at a time. */
#ifndef SNELL_ACCEL_BVH_TRACE_PACKET_LEAF_H
#define SNELL_ACCEL_BVH_TRACE_PACKET_LEAF_H

#include "accel/bvh/trace/packet.h"
#include "accel/bvh/trace/settle.h"

/* The box of one child, in the scene's coordinates. */
typedef struct child_box {
    const snl_node *parent;
    size_t child;
} child_box;

/* Lists the rays of these groups that enter the box, and returns how many do. */
SNL_INLINE size_t list_entering_rays(packet *own, child_box box, unsigned groups, uint32_t *rays) {
    const snl_block *block = own->block;
    prepare_slabs(own->block, groups);
    size_t count = 0;
    while (groups) {
        size_t group_start = first_of_group(take_bit(&groups));
        for (size_t first = group_start; first < group_start + GROUP_RAYS; first += LANES) {
            slab slabs[3];
            vfloat near[3];
            vfloat far[3];
            for (int axis = 0; axis < 3; axis++) {
                slabs[axis] = (slab){load(block->inverse[axis] + first),
                                     load(block->near_offset[axis] + first),
                                     load(block->far_offset[axis] + first)};
                vfloat lower = splat(box.parent->planes[axis][0][box.child]);
                vfloat upper = splat(box.parent->planes[axis][1][box.child]);
                near[axis] = choose(sign_is_set(slabs[axis].inverse), upper, lower);
                far[axis] = choose(sign_is_set(slabs[axis].inverse), lower, upper);
            }
            box_visits visits =
                visit_boxes(slabs, near, far, load(block->tmin + first), load(block->t + first));
            unsigned entering = mask_bits(at_most(visits.entry, visits.exit));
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

/* Returns the groups that may have found a hit. */
SNL_INLINE unsigned test_ray_by_ray(packet *own, snl_leaf leaf, const facing_triangles *faced,
                                    unsigned triangles, const uint32_t *rays, size_t count) {
    uint16_t hopeful[SNL_BLOCK_RAYS + LANES]; /* a ray, then the lanes that passed */
    size_t hopeful_count = 0;
    for (size_t i = 0; i < count; i += RUNS) {
        const vfloat position[2] = {splat_eights(own->position[0], rays + i),
                                    splat_eights(own->position[1], rays + i)};
        const vfloat slope[2] = {splat_eights(own->slope[0], rays + i),
                                 splat_eights(own->slope[1], rays + i)};
        outline seen = outline_along(faced, position, slope);
        sighting sight = sight_outline(&seen, faced->depth, faced->tolerance, faced->drift);
        unsigned passed = mask_bits(may_be_inside(&sight));
        for (size_t part = 0; part < RUNS; part++) {
            unsigned lanes = passed >> (8 * part) & triangles;
            hopeful[hopeful_count] = (uint16_t)(rays[i + part] << 8 | lanes);
            hopeful_count += (lanes != 0) & (i + part < count);
        }
    }
    unsigned touched = 0;
    for (size_t i = 0; i < hopeful_count; i++) {
        uint32_t ray = hopeful[i] >> 8;
        add_candidates(own->block, &own->candidates, ray, leaf, hopeful[i] & 0xffU);
        touched |= 1U << ray / GROUP_RAYS;
    }
    return touched;
}

/* One triangle in every lane, for the second tier. */
typedef struct spread_triangle {
    triangle_frame frame;
    vfloat corner[3], edge_size;
} spread_triangle;

SNL_INLINE void spread_out(snl_leaf leaf, size_t lane, spread_triangle *spread) {
    vfloat vertices[3][3];
    splat_triangle(leaf.rows + lane, leaf.count, vertices);
    spread->frame = frame_half(vertices, 0);
    spread->edge_size = edge_size_of(vertices);
    memcpy(spread->corner, vertices[0], sizeof spread->corner);
}

/* Settles a vector of rays against one triangle. `hopeful` are those that passed the first tier. */
SNL_INLINE void settle_vector(snl_block *block, size_t first, unsigned hopeful,
                              const spread_triangle *spread, snl_leaf leaf, size_t lane) {
    verdicts judged =
        judge_in_block(block, first, (const triangle_frame *[]){&spread->frame, &spread->frame},
                       spread->corner, spread->edge_size);
    block->tally->double_tests += count_bits(hopeful);
    keep_winners(block, first, &judged, splat_int(leaf_id(leaf, lane)));
    for (unsigned unknown = mask_bits(judged.unknown) & hopeful; SNL_RARELY(unknown);) {
        search_leaf_in_block(block, first + take_bit(&unknown), leaf, 1U << lane);
    }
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

SNL_INLINE unsigned groups_touching(const packet *own, const facing_triangles *triangle,
                                    unsigned groups) {
    unsigned touching = 0;
    for (unsigned vector = 0; vector < GROUP_VECTORS; vector++) {
        const thick_rays *thick = &own->thick_groups[vector];
        outline seen = outline_along(triangle, thick->position, thick->slope);
        touching |= may_touch(&own->groups[vector], thick, triangle, &seen) << vector * LANES;
    }
    return touching & groups;
}

/* Returns the groups that may have found a hit. */
SNL_INLINE unsigned test_one_triangle(packet *own, snl_leaf leaf, size_t lane,
                                      const facing_triangles *triangle, unsigned groups) {
    uint32_t hopeful[SNL_BLOCK_RAYS / LANES + 1]; /* a vector's first ray, then its lanes */
    size_t hopeful_count = 0;
    while (groups) {
        size_t group_start = first_of_group(take_bit(&groups));
        for (size_t first = group_start; first < group_start + GROUP_RAYS; first += LANES) {
            const vfloat position[2] = {load(own->position[0] + first),
                                        load(own->position[1] + first)};
            const vfloat slope[2] = {load(own->slope[0] + first), load(own->slope[1] + first)};
            outline seen = outline_along(triangle, position, slope);
            sighting sight =
                sight_outline(&seen, triangle->depth, triangle->tolerance, triangle->drift);
            unsigned lanes = mask_bits(may_be_inside(&sight) &
                                       at_most(triangle->near, farthest_depth(own, first)));
            hopeful[hopeful_count] = (uint32_t)first << 16 | lanes;
            hopeful_count += lanes != 0;
        }
    }
    if (hopeful_count == 0) {
        return 0;
    }
    spread_triangle spread;
    spread_out(leaf, lane, &spread);
    unsigned touched = 0;
    for (size_t i = 0; i < hopeful_count; i++) {
        size_t first = hopeful[i] >> 16;
        settle_vector(own->block, first, hopeful[i] & 0xffffU, &spread, leaf, lane);
        touched |= 1U << first / GROUP_RAYS;
    }
    return touched;
}

#ifndef RAY_MAJOR
#define RAY_MAJOR 1.0F
#endif

SNL_OUT_OF_LINE void test_triangle_leaf(packet *own, snl_leaf leaf, child_box box,
                                        unsigned groups) {
    facing_triangles faced;
    unsigned triangles = face_triangles(own, leaf, &faced);
    unsigned touched = 0;
    if ((float)count_bits(groups) < RAY_MAJOR * (float)count_bits(triangles)) {
        uint32_t rays[SNL_BLOCK_RAYS + LANES];
        size_t count = list_entering_rays(own, box, groups, rays);
        rays[count] = (uint32_t)first_of_group(first_bit(groups));
        touched = test_ray_by_ray(own, leaf, &faced, triangles, rays, count);
        if (touched) {
            settle_candidates(own->block, &own->candidates);
        }
    } else {
        while (triangles) {
            size_t lane = take_bit(&triangles);
            facing_triangles triangle = one_of(&faced, lane);
            touched |= test_one_triangle(own, leaf, lane, &triangle,
                                         groups_touching(own, &triangle, groups));
        }
    }
    if (touched) {
        shorten_beams(own, touched);
    }
}

/* The sphere filter needs slopes of at most 1, so each ray takes its own depth axis. */
SNL_OUT_OF_LINE void test_other_leaf(packet *own, snl_leaf leaf, child_box box, unsigned groups) {
    uint32_t rays[SNL_BLOCK_RAYS + LANES];
    size_t count = list_entering_rays(own, box, groups, rays);
    for (size_t i = 0; i < count; i++) {
        sheared_ray sheared;
        size_t depth_axis = shear_ray(ray_in_block(own->block, rays[i]), &sheared);
        unsigned passed = filter_other_leaf(leaf, &sheared, depth_axis);
        if (passed) {
            search_leaf_in_block(own->block, rays[i], leaf, passed);
        }
    }
    shorten_beams(own, groups);
}

#endif
