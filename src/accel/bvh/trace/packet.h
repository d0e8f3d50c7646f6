/* A packet: those groups of a block that run one way, with a beam around each group and one around
 * them all. This file forms it. */
#ifndef SNELL_ACCEL_BVH_TRACE_PACKET_H
#define SNELL_ACCEL_BVH_TRACE_PACKET_H

#include "accel/bvh/trace/beam.h"
#include "accel/filter_leaf.h"

#if GENERAL
#include "accel/bvh/general/candidates.h"
#else
#include "accel/bvh/trace/candidates.h"
#endif

enum { GROUP_VECTORS = GROUPS / LANES };

/* Within these nothing that a packet computes can overflow. */
#define LARGEST_PACKET_COORDINATE 0x1p50F
#define STEEPEST_PACKET_SLOPE 8.0F
/* Enough below that for rounding not to cost the whole packet. */
#define STEEPEST_MEMBER_SLOPE 6.0F

typedef struct packet {
    /* Each ray is the line (x, y) = position + slope * depth, at the depth start + t * speed. */
    _Alignas(64) float position[2][COLUMN];
    float slope[2][COLUMN], start[COLUMN], speed[COLUMN], slowness[COLUMN];
    beams groups[GROUP_VECTORS], whole; /* `whole` is the same in every lane */
    thick_rays thick_groups[GROUP_VECTORS], thick_whole;
    candidates triangles, spheres;

    snl_block *block;
    unsigned members;
    size_t depth_axis, signs;
    float anchor[3]; /* in renamed axes */
    float forward;   /* 1 or -1: the way that the rays run along the depth axis */
    bool one_origin; /* then that is the anchor, and every position and start is 0 */
    packet_scale scale;
    float origin_spread, direction_size; /* no ray's is larger; the first is about the anchor */
    /* At depth d no ray is farther from the middle line, in x and y together, than
     * stray + stray_growth * |d|. This holds beyond the beam's ends too. */
    float stray, stray_growth;
    float
        sure_depths[2]; /* if crossings are counted: those between these are in every ray's span */
} packet;

/* A depth that is surely not before the ray's best hit, whose t was rounded. */
SNL_INLINE vfloat farthest_depth(const packet *own, size_t first) {
    vfloat depth = multiply_add(load(own->block->t + first), load(own->speed + first),
                                load(own->start + first));
    return multiply_add(depth, splat(1 + 0x1p-20F), splat(0x1p-80F + largest_blur(own->block)));
}

SNL_INLINE vfloat nearest_depth(const packet *own, size_t first) {
    vfloat depth = multiply_add(load(own->block->tmin + first), load(own->speed + first),
                                load(own->start + first));
    return multiply_add(depth, splat(1 - 0x1p-20F), splat(-0x1p-80F - largest_blur(own->block)));
}

/* Takes the depth axis from the first member's first ray, and puts depth 0 at the hindmost origin.
 * A group that is too steep for that axis is a member no more. */
SNL_INLINE void choose_frame(packet *own) {
    const snl_block *block = own->block;
    const size_t leader = first_of_group(first_bit(own->members));
    own->depth_axis = quad_largest_axis(quad_abs(point_at(block->direction, leader)));
    own->signs = 0;
    for (size_t axis = 0; axis < 3; axis++) {
        own->signs |= (size_t)(block->direction[axis][leader] < 0) << axis;
    }
    own->forward = block->direction[own->depth_axis][leader] < 0 ? -1 : 1;
    vfloat hindmost = splat(-INFINITY);
    for (unsigned left = own->members; left;) {
        unsigned group = take_bit(&left);
        unsigned too_steep = 0;
        for (size_t i = 0; i < GROUP_RAYS; i += LANES) {
            const size_t first = first_of_group(group) + i;
            hindmost = vmax(hindmost, load(block->origin[own->depth_axis] + first) * -own->forward);
            vfloat direction[3];
            load_point(block->direction, first, direction);
            vfloat speed = load(block->direction[own->depth_axis] + first) * own->forward;
            too_steep |= mask_bits(less(speed * STEEPEST_MEMBER_SLOPE, size_of(direction)));
        }
        own->members &= ~((unsigned)(too_steep != 0) << group);
    }
    own->anchor[0] = block->origin[renamed_axes[own->depth_axis][0]][leader];
    own->anchor[1] = block->origin[renamed_axes[own->depth_axis][1]][leader];
    own->anchor[2] = largest_lane(hindmost) * -own->forward;
}

/* Fills the columns of lines and the scale. False if some ray does not suit a packet after all. */
SNL_INLINE bool shear_rays(packet *own) {
    const snl_block *block = own->block;
    const uint8_t *renamed = renamed_axes[own->depth_axis];
    vfloat offsets = splat(0);
    vfloat slopes = splat(0);
    vfloat length = splat(0);
    vfloat slowest = splat(INFINITY);
    vfloat fastest = splat(0);
    vfloat starts = splat(0);
    for (unsigned left = own->members; left;) {
        size_t group_start = first_of_group(take_bit(&left));
        for (size_t first = group_start; first < group_start + GROUP_RAYS; first += LANES) {
            vfloat speed = load(block->direction[renamed[2]] + first) * own->forward;
            vfloat start =
                (load(block->origin[renamed[2]] + first) - own->anchor[2]) * own->forward;
            vfloat slowness = 1 / speed;
            for (int axis = 0; axis < 2; axis++) {
                vfloat slope = load(block->direction[renamed[axis]] + first) * slowness;
                vfloat offset = load(block->origin[renamed[axis]] + first) - own->anchor[axis];
                store(own->slope[axis] + first, slope);
                store(own->position[axis] + first, multiply_subtract_from(slope, start, offset));
                offsets = vmax(offsets, multiply_add(vabs(slope), start, vabs(offset)));
                slopes = vmax(slopes, vabs(slope));
            }
            store(own->speed + first, speed);
            store(own->start + first, start);
            store(own->slowness + first, slowness);
            slowest = vmin(slowest, speed);
            fastest = vmax(fastest, speed);
            starts = vmax(starts, start);
            length = vmax(length, farthest_depth(own, first));
        }
    }
    own->one_origin = largest_lane(vmax(offsets, starts)) == 0;
    offsets = vmax(offsets, splat(0x1p-60F));
    snl_bounds scene = pad_bounds(block->scene->bounds);
    float far_side = own->forward > 0 ? scene.upper[renamed[2]] : scene.lower[renamed[2]];
    float scene_depth = (far_side - own->anchor[2]) * own->forward * (1 + 0x1p-20F);
    own->scale = (packet_scale){largest_lane(offsets), largest_lane(slopes), largest_lane(length)};
    if (GENERAL) {
        own->scale.offsets += (1 + own->scale.slopes) * largest_blur(block) * 0x1p20F;
    }
    own->scale.length = (float)greater(lesser(own->scale.length, scene_depth), own->scale.offsets);
    own->origin_spread = largest_lane(vmax(offsets, starts));
    own->direction_size = largest_lane(fastest) * (float)greater(own->scale.slopes, 1);
    return -largest_lane(-slowest) > 0x1p-100F && own->scale.slopes <= STEEPEST_PACKET_SLOPE &&
           own->scale.offsets <= LARGEST_PACKET_COORDINATE &&
           fabsf(own->anchor[0]) + fabsf(own->anchor[1]) + fabsf(own->anchor[2]) <=
               LARGEST_PACKET_COORDINATE;
}

/* What a beam is made from. Each is the largest of its kind among the rays. */
enum { AT_START = 0, AT_END = SIDES, MINUS_NEAR = 2 * SIDES, FAR, EXTREMES };

SNL_INLINE void find_extremes(const packet *own, size_t first, vfloat extremes[EXTREMES]) {
    for (size_t axis = 0; axis < 2; axis++) {
        vfloat start = load(own->position[axis] + first);
        vfloat end = multiply_add(load(own->slope[axis] + first), splat(own->scale.length), start);
        extremes[AT_START + 2 * axis] = start;
        extremes[AT_START + 2 * axis + 1] = -start;
        extremes[AT_END + 2 * axis] = end;
        extremes[AT_END + 2 * axis + 1] = -end;
    }
    extremes[MINUS_NEAR] = -nearest_depth(own, first);
    extremes[FAR] = farthest_depth(own, first);
}

SNL_INLINE void shape_beams(beams *made, const vfloat extremes[EXTREMES],
                            const packet_scale *scale) {
    for (int side = 0; side < SIDES; side++) {
        shape_side(made, side, extremes[AT_START + side], extremes[AT_END + side], scale);
    }
    made->near = -extremes[MINUS_NEAR];
    made->far = vmin(extremes[FAR], splat(scale->length));
}

/* A group that is no member repeats the first member, so that it widens nothing. */
SNL_INLINE void find_group_extremes(const packet *own, unsigned first_group, bool one_origin,
                                    vfloat extremes[EXTREMES]) {
    vfloat by_group[EXTREMES][LANES];
    for (unsigned lane = 0; lane < LANES; lane++) {
        unsigned group = first_group + lane;
        size_t first = first_of_group(own->members >> group & 1 ? group : first_bit(own->members));
        fetch_ahead(own->block);
        vfloat largest[EXTREMES];
        find_extremes(own, first, largest);
        for (size_t more = LANES; more < GROUP_RAYS; more += LANES) {
            vfloat others[EXTREMES];
            find_extremes(own, first + more, others);
            for (int kind = 0; kind < EXTREMES; kind++) {
                largest[kind] = vmax(largest[kind], others[kind]);
            }
        }
        for (int kind = 0; kind < EXTREMES; kind++) {
            by_group[kind][lane] = largest[kind];
        }
    }
    for (int kind = 0; kind < EXTREMES; kind++) {
        extremes[kind] = kind < AT_END && one_origin ? splat(0) : largest_of_each(by_group[kind]);
    }
}

/* Writes the whole vector, since reading one soon after a write to a lane would stall. */
SNL_INLINE void cut_beam(packet *own, unsigned group, float far) {
    vfloat *fars = &own->groups[group / LANES].far;
    vmask others = less_ints(splat_int(0), lane_numbers() ^ splat_int(group % LANES));
    *fars = choose(others, *fars, vmin(splat(far), *fars));
}

/* The group enters no more boxes. */
SNL_INLINE void retire_group(packet *own, unsigned group) {
    cut_beam(own, group, -FLT_MAX);
}

SNL_INLINE void make_beams(packet *own) {
    vfloat whole[EXTREMES];
    for (int kind = 0; kind < EXTREMES; kind++) {
        whole[kind] = splat(-INFINITY);
    }
    for (unsigned vector = 0; vector < GROUP_VECTORS; vector++) {
        vfloat extremes[EXTREMES];
        if (own->one_origin) {
            find_group_extremes(own, vector * LANES, true, extremes);
        } else {
            find_group_extremes(own, vector * LANES, false, extremes);
        }
        shape_beams(&own->groups[vector], extremes, &own->scale);
        own->thick_groups[vector] = thicken(&own->groups[vector]);
        for (int kind = 0; kind < EXTREMES; kind++) {
            whole[kind] = vmax(whole[kind], extremes[kind]);
        }
    }
    for (unsigned others = ~own->members & low_bits(GROUPS); others;) {
        retire_group(own, take_bit(&others));
    }
    for (int kind = 0; kind < EXTREMES; kind++) {
        whole[kind] = splat(largest_lane(whole[kind]));
    }
    shape_beams(&own->whole, whole, &own->scale);
    own->thick_whole = thicken(&own->whole);
    const thick_rays *thick = &own->thick_whole;
    own->stray = thick->width[0][0] + thick->width[1][0];
    own->stray_growth =
        thick->growth[0][0] + thick->growth[1][0] + 2 * own->stray / own->scale.length;
}

/* The members' rays are good, with tmin >= 0. False if they cannot make a packet. */
SNL_INLINE bool form_packet(packet *own, snl_block *block, unsigned members) {
    own->block = block;
    own->members = members;
    choose_frame(own);
    if (!own->members || !shear_rays(own)) {
        return false;
    }
    make_beams(own);
    own->triangles.count = own->spheres.count = 0;
    own->sure_depths[0] = NAN;
    return true;
}

SNL_INLINE vfloat farthest_in_group(const packet *own, unsigned group) {
    vfloat far = farthest_depth(own, first_of_group(group));
    for (size_t i = LANES; i < GROUP_RAYS; i += LANES) {
        far = vmax(far, farthest_depth(own, first_of_group(group) + i));
    }
    return far;
}

/* Shortens the beams of groups that have found hits. */
SNL_INLINE void shorten_beams(packet *own, unsigned groups) {
    while (groups) {
        unsigned group = take_bit(&groups);
        cut_beam(own, group, largest_lane(vmax(farthest_in_group(own, group), splat(-FLT_MAX))));
    }
    vfloat far = own->groups[0].far;
    for (int vector = 1; vector < GROUP_VECTORS; vector++) {
        far = vmax(far, own->groups[vector].far);
    }
    own->whole.far = splat(largest_lane(far));
}

#endif
