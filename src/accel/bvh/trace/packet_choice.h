/* Which of a block's groups go into packets. The angles only steer: form_packet checks what it
 * needs, and the walk hands back a group that turns out to be a poor guess. */
#ifndef SNELL_ACCEL_BVH_TRACE_PACKET_CHOICE_H
#define SNELL_ACCEL_BVH_TRACE_PACKET_CHOICE_H

#include "accel/bvh/trace/packet_walk.h"

/* Squared cosines: of the angle within a tight group, within a loose one, and between a group and
 * the packet's first. */
#define TIGHT_COSINE 0.9995F
#define LOOSE_COSINE 0.5F
#define PACKET_COSINE 0.4F

/* Two rays start near each other if they are within this share of the scene's size. */
#define NEAR_SHARE 0x1p-6F

enum { FEWEST_GROUPS = 2, LONGEST_PAUSE_LOG2 = 4 };

/* False where the squares leave a float's range, which leaves those rays to the stream. */
SNL_INLINE vmask run_alike(const vfloat directions[3], quad leader, float squared_cosine) {
    const vfloat lead[3] = {splat(leader[0]), splat(leader[1]), splat(leader[2])};
    vfloat along = dot_product(directions, lead);
    return less(dot_product(directions, directions) * (dot_product(lead, lead) * squared_cosine),
                along * vabs(along));
}

SNL_INLINE unsigned find_coherent_groups(const snl_block *block, unsigned groups,
                                         float squared_cosine) {
    unsigned coherent = 0;
    while (groups) {
        unsigned group = take_bit(&groups);
        size_t group_start = first_of_group(group);
        unsigned alike = block->pending[group] == WHOLE_GROUP ? ALL_LANES : 0;
        for (size_t first = group_start; first < group_start + GROUP_RAYS; first += LANES) {
            vfloat directions[3];
            load_point(block->direction, first, directions);
            alike &= mask_bits(
                run_alike(directions, point_at(block->direction, group_start), squared_cosine) &
                at_most(splat(0), load(block->tmin + first)));
        }
        coherent |= (unsigned)(alike == ALL_LANES) << group;
    }
    return coherent;
}

/* The groups in which most rays start near their neighbour, as those from a picture's hits do. */
SNL_INLINE unsigned find_huddled_groups(const snl_block *block, unsigned groups) {
    const vfloat near = splat(quad_max_xyz(extent_of(block->scene->bounds))[0] * NEAR_SHARE);
    unsigned huddled = 0;
    while (groups) {
        unsigned group = take_bit(&groups);
        unsigned count = 0;
        for (size_t i = 0; i < GROUP_RAYS; i += LANES) {
            vfloat origins[3];
            vfloat neighbours[3];
            load_point(block->origin, first_of_group(group) + i, origins);
            for (int axis = 0; axis < 3; axis++) {
                neighbours[axis] = (vfloat)permute((vint)origins[axis], lane_numbers() ^ 1);
            }
            count += count_bits(mask_bits(at_most(distance_between(origins, neighbours), near)));
        }
        huddled |= (unsigned)(count > GROUP_RAYS / 2) << group;
    }
    return huddled;
}

/* The first of these groups, and those that run its way. */
SNL_INLINE unsigned gather_members(const snl_block *block, unsigned groups) {
    const quad leader = point_at(block->direction, first_of_group(first_bit(groups)));
    unsigned alike = 1U << first_bit(groups);
    for (unsigned first_group = 0; first_group < GROUPS; first_group += LANES) {
        float leaders[3][LANES];
        for (unsigned lane = 0; lane < LANES; lane++) {
            const unsigned group = first_group + lane < block->group_count ? first_group + lane : 0;
            for (int axis = 0; axis < 3; axis++) {
                leaders[axis][lane] = block->direction[axis][first_of_group(group)];
            }
        }
        const vfloat directions[3] = {load(leaders[0]), load(leaders[1]), load(leaders[2])};
        alike |= mask_bits(run_alike(directions, leader, PACKET_COSINE)) << first_group;
    }
    return alike & groups;
}

/* After packets have failed, they sit out a growing number of blocks. */
SNL_INLINE void learn_from_packets(snl_pilot *pilot, bool paid) {
    if (paid) {
        pilot->packet_failures = 0;
    } else if (pilot->kernel == SNL_KERNEL_AUTOMATIC) {
        pilot->packet_pause = low_bits(pilot->packet_failures);
        pilot->packet_failures += pilot->packet_failures < LONGEST_PAUSE_LOG2;
    }
}

/* Traces what suits packets, and returns those groups. */
SNL_OUT_OF_LINE unsigned trace_packets(snl_block *block, snl_pilot *pilot) {
    if (pilot->kernel == SNL_KERNEL_STREAM || block->scene->reach > LARGEST_PACKET_COORDINATE ||
        (GENERAL && block->scene->looseness > 1)) {
        return 0;
    }
    if (pilot->packet_pause > 0) {
        pilot->packet_pause--;
        return 0;
    }
    bool forced = pilot->kernel == SNL_KERNEL_PACKET;
    unsigned tried = 0;
    unsigned finished = 0;
    int64_t loss = 0;
    const unsigned all = low_bits((unsigned)block->group_count);
    const unsigned tight = find_coherent_groups(block, all, TIGHT_COSINE);
    const unsigned loose = find_coherent_groups(block, all & ~tight, LOOSE_COSINE);
    unsigned left = tight | (forced ? loose : find_huddled_groups(block, loose));
    while (left) {
        unsigned members = gather_members(block, left);
        left &= ~members;
        packet own;
        if ((forced || count_bits(members) >= FEWEST_GROUPS) && form_packet(&own, block, members)) {
            tried |= own.members;
            finished |= walk_packet(&own, loose, forced, &loss);
        }
    }
    if (tried) {
        learn_from_packets(pilot, loss <= 0 && 2 * count_bits(finished) >= count_bits(tried));
    }
    return finished;
}

#endif
