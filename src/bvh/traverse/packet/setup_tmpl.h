/* Forms a packet: those groups of a batch that run one way, with a frustum around each group and
 * one around them all. */
#ifndef SNELL_BVH_TRAVERSE_PACKET_SETUP_TMPL_H
#define SNELL_BVH_TRAVERSE_PACKET_SETUP_TMPL_H

#include "bvh/traverse/batch_state_tmpl.h"
#include "bvh/traverse/packet/frustum_tmpl.h"

enum { GROUP_VECTORS = GROUPS / LANES, PACKET_COLUMN = SNL_BATCH_RAYS + 16 };

/* Within these nothing that a packet computes can overflow. */
#define LARGEST_PACKET_COORDINATE 0x1p50F
#define STEEPEST_PACKET_SLOPE 8.0F
/* Enough below that for rounding not to cost the whole packet. */
#define STEEPEST_MEMBER_SLOPE 6.0F

typedef struct packet {
    /* Each ray is the line (x, y) = position + slope * depth, at the depth start + t * direction_z.
     */
    _Alignas(64) float position[2][PACKET_COLUMN];
    float slope[2][PACKET_COLUMN], start[PACKET_COLUMN];
    float direction_z[PACKET_COLUMN], inverse_z[PACKET_COLUMN];
    frusta groups[GROUP_VECTORS], whole; /* `whole` is the same in every lane */
    centered_frusta centered_groups[GROUP_VECTORS], centered_whole;

    batch_state *state;
    ray_columns *rays; /* in the space of the scene that the packet traverses */
    unsigned members;
    bool one_group; /* then `whole` is its frustum, and `groups` holds only where that ends */
    size_t depth_axis, signs; /* the second is the octant of the first ray */
    float anchor[3];          /* in renamed axes */
    float forward;            /* 1 or -1: the way that the rays run along the depth axis */
    float origin_error;       /* the largest of the members' */
    bool one_origin;          /* then that is the anchor, and every position and start is 0 */
    packet_scale scale;
    /* At depth d no ray is farther from the middle line, in x and y together, than
     * radius + radius_growth * |d|. This holds beyond the frustum's ends too. */
    float radius, radius_growth;
} packet;

/* A depth that is surely not before the ray's best hit, whose t was rounded. */
SNL_INLINE vfloat farthest_depth(const packet *own, size_t first) {
    vfloat depth = multiply_add(load(own->state->t + first), load(own->direction_z + first),
                                load(own->start + first));
    return multiply_add(depth, splat(1 + 0x1p-20F), splat(0x1p-80F + own->origin_error));
}

SNL_INLINE vfloat nearest_depth(const packet *own, size_t first) {
    vfloat depth = multiply_add(load(own->state->tmin + first), load(own->direction_z + first),
                                load(own->start + first));
    return multiply_add(depth, splat(1 - 0x1p-20F), splat(-0x1p-80F - own->origin_error));
}

/* Takes the depth axis from the first member's first ray, and puts depth 0 at the rearmost origin.
 * A group that is too steep for that axis is a member no more. */
SNL_INLINE void choose_frame(packet *own) {
    const ray_columns *rays = own->rays;
    const size_t first_ray = first_of_group(first_bit(own->members));
    own->depth_axis = quad_largest_axis(quad_abs(point_at(rays->direction, first_ray)));
    own->signs = 0;
    for (size_t axis = 0; axis < 3; axis++) {
        own->signs |= (size_t)(rays->direction[axis][first_ray] < 0) << axis;
    }
    own->forward = rays->direction[own->depth_axis][first_ray] < 0 ? -1 : 1;
    vfloat rearmost = splat(-INFINITY);
    vfloat origin_error = splat(0);
    for (unsigned left = own->members; left;) {
        unsigned group = take_bit(&left);
        unsigned too_steep = 0;
        for (size_t i = 0; i < GROUP_RAYS; i += LANES) {
            const size_t first = first_of_group(group) + i;
            rearmost = vmax(rearmost, load(rays->origin[own->depth_axis] + first) * -own->forward);
            origin_error = vmax(origin_error, load(rays->origin_error + first));
            vfloat direction[3];
            load_point(rays->direction, first, direction);
            vfloat direction_z = load(rays->direction[own->depth_axis] + first) * own->forward;
            too_steep |= mask_bits(less(direction_z * STEEPEST_MEMBER_SLOPE, max_norm(direction)));
        }
        own->members &= ~((unsigned)(too_steep != 0) << group);
    }
    own->origin_error = largest_lane(origin_error);
    own->anchor[0] = rays->origin[renamed_axes[own->depth_axis][0]][first_ray];
    own->anchor[1] = rays->origin[renamed_axes[own->depth_axis][1]][first_ray];
    own->anchor[2] = largest_lane(rearmost) * -own->forward;
}

/* Fills the columns of lines and the scale. False if some ray does not suit a packet after all. */
SNL_INLINE bool shear_rays(packet *own) {
    const ray_columns *rays = own->rays;
    const uint8_t *renamed = renamed_axes[own->depth_axis];
    vfloat offsets = splat(0);
    vfloat slopes = splat(0);
    vfloat length = splat(0);
    vfloat least_z = splat(INFINITY);
    vfloat starts = splat(0);
    for (unsigned left = own->members; left;) {
        size_t group_start = first_of_group(take_bit(&left));
        for (size_t first = group_start; first < group_start + GROUP_RAYS; first += LANES) {
            vfloat direction_z = load(rays->direction[renamed[2]] + first) * own->forward;
            vfloat start = (load(rays->origin[renamed[2]] + first) - own->anchor[2]) * own->forward;
            vfloat inverse_z = 1 / direction_z;
            for (int axis = 0; axis < 2; axis++) {
                vfloat slope = load(rays->direction[renamed[axis]] + first) * inverse_z;
                vfloat offset = load(rays->origin[renamed[axis]] + first) - own->anchor[axis];
                store(own->slope[axis] + first, slope);
                store(own->position[axis] + first, multiply_subtract_from(slope, start, offset));
                offsets = vmax(offsets, multiply_add(vabs(slope), start, vabs(offset)));
                slopes = vmax(slopes, vabs(slope));
            }
            store(own->direction_z + first, direction_z);
            store(own->start + first, start);
            store(own->inverse_z + first, inverse_z);
            least_z = vmin(least_z, direction_z);
            starts = vmax(starts, start);
            length = vmax(length, farthest_depth(own, first));
        }
    }
    own->one_origin = largest_lane(vmax(offsets, starts)) == 0;
    offsets = vmax(offsets, splat(0x1p-60F));
    snl_bounds scene = pad_bounds(rays->scene->bounds);
    float far_side = own->forward > 0 ? scene.upper[renamed[2]] : scene.lower[renamed[2]];
    float scene_depth = (far_side - own->anchor[2]) * own->forward * (1 + 0x1p-20F);
    own->scale = (packet_scale){largest_lane(offsets), largest_lane(slopes), largest_lane(length)};
    own->scale.offsets += (1 + own->scale.slopes) * own->origin_error * 0x1p20F;
    own->scale.length = (float)greater(lesser(own->scale.length, scene_depth), own->scale.offsets);
    return -largest_lane(-least_z) > 0x1p-100F && own->scale.slopes <= STEEPEST_PACKET_SLOPE &&
           own->scale.offsets <= LARGEST_PACKET_COORDINATE &&
           fabsf(own->anchor[0]) + fabsf(own->anchor[1]) + fabsf(own->anchor[2]) <=
               LARGEST_PACKET_COORDINATE;
}

/* What a frustum is made from. Each is the largest of its kind among the rays. */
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

SNL_INLINE void find_extremes_of_group(const packet *own, unsigned group,
                                       vfloat largest[EXTREMES]) {
    find_extremes(own, first_of_group(group), largest);
    for (size_t more = LANES; more < GROUP_RAYS; more += LANES) {
        vfloat others[EXTREMES];
        find_extremes(own, first_of_group(group) + more, others);
        for (int kind = 0; kind < EXTREMES; kind++) {
            largest[kind] = vmax(largest[kind], others[kind]);
        }
    }
}

SNL_INLINE void shape_frusta(frusta *made, const vfloat extremes[EXTREMES],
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
        prefetch_next_batch(own->state);
        vfloat largest[EXTREMES];
        find_extremes_of_group(own, own->members >> group & 1 ? group : first_bit(own->members),
                               largest);
        for (int kind = 0; kind < EXTREMES; kind++) {
            by_group[kind][lane] = largest[kind];
        }
    }
    for (int kind = 0; kind < EXTREMES; kind++) {
        extremes[kind] = kind < AT_END && one_origin ? splat(0) : largest_of_each(by_group[kind]);
    }
}

/* The group enters no more boxes. The whole vector is written, since reading one soon after a write
 * to a lane would stall. */
SNL_INLINE void retire_group(packet *own, unsigned group) {
    vfloat *far = &own->groups[group / LANES].far;
    *far = choose(mask_of_bits(1U << group % LANES), splat(-FLT_MAX), *far);
}

/* Shapes each group's frustum, and gives the extremes of them all. Out of line, its large arrays
 * are off the stack while the packet is traversed. */
SNL_OUT_OF_LINE void make_group_frusta(packet *own, vfloat whole[EXTREMES]) {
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
        shape_frusta(&own->groups[vector], extremes, &own->scale);
        own->centered_groups[vector] = center_frusta(&own->groups[vector]);
        for (int kind = 0; kind < EXTREMES; kind++) {
            whole[kind] = vmax(whole[kind], extremes[kind]);
        }
    }
}

SNL_INLINE void make_frusta(packet *own) {
    vfloat whole[EXTREMES];
    own->one_group = count_bits(own->members) == 1;
    if (own->one_group) {
        find_extremes_of_group(own, first_bit(own->members), whole);
    } else {
        make_group_frusta(own, whole);
    }
    for (int kind = 0; kind < EXTREMES; kind++) {
        whole[kind] = splat(kind < AT_END && own->one_origin ? 0 : largest_lane(whole[kind]));
    }
    shape_frusta(&own->whole, whole, &own->scale);
    for (unsigned vector = 0; vector < GROUP_VECTORS; vector++) {
        vfloat *far = &own->groups[vector].far;
        *far = choose(mask_of_bits(own->members >> vector * LANES),
                      own->one_group ? own->whole.far : *far, splat(-FLT_MAX));
    }
    own->centered_whole = center_frusta(&own->whole);
    const centered_frusta *centered = &own->centered_whole;
    own->radius = centered->width[0][0] + centered->width[1][0];
    own->radius_growth =
        centered->growth[0][0] + centered->growth[1][0] + 2 * own->radius / own->scale.length;
}

/* The members' rays are good, with tmin >= 0. False if they cannot make a packet. */
SNL_INLINE bool form_packet(packet *own, batch_state *state, ray_columns *rays, unsigned members) {
    own->state = state;
    own->rays = rays;
    own->members = members;
    choose_frame(own);
    if (!own->members || rays->scene->reach > LARGEST_PACKET_COORDINATE || !shear_rays(own)) {
        return false;
    }
    make_frusta(own);
    return true;
}

SNL_INLINE vfloat farthest_in_group(const packet *own, unsigned group) {
    vfloat far = farthest_depth(own, first_of_group(group));
    for (size_t i = LANES; i < GROUP_RAYS; i += LANES) {
        far = vmax(far, farthest_depth(own, first_of_group(group) + i));
    }
    return far;
}

/* Shortens the frusta of groups that have found hits. */
SNL_INLINE void shorten_frusta(packet *own, unsigned groups) {
    vfloat far = splat(-FLT_MAX);
    for (unsigned vector = 0; vector < GROUP_VECTORS; vector++) {
        vfloat ends = splat(INFINITY);
        for (unsigned lanes = groups >> vector * LANES & ALL_LANES; lanes;) {
            const unsigned lane = take_bit(&lanes);
            ends = choose(mask_of_bits(1U << lane),
                          splat(largest_lane(farthest_in_group(own, vector * LANES + lane))), ends);
        }
        own->groups[vector].far = vmin(own->groups[vector].far, vmax(ends, splat(-FLT_MAX)));
        far = vmax(far, own->groups[vector].far);
    }
    own->whole.far = splat(largest_lane(far));
}

#endif
