/* From a draft's plans to one eight-wide node. */
#ifndef SNELL_ACCEL_BVH_BUILD_FAMILY_H
#define SNELL_ACCEL_BVH_BUILD_FAMILY_H

#include "accel/bvh/build/site.h"

/* The draft nodes that are the children of one wide node. Digit s of a rank, in hexadecimal, is the
 * child's place from far to near for rays with the sign bits s. */
typedef struct node_family {
    uint32_t members[SNL_BRANCHES];
    uint32_t ranks[SNL_BRANCHES];
    uint32_t count;
    uint32_t first_node, first_part; /* of the members that are not leaves */
} node_family;

#define EVERY_DIGIT UINT32_C(0x11111111)

/* The digits for which the first of two draft nodes is the nearer, judged by the axis that parts
 * their centres most. */
SNL_INLINE uint32_t first_is_nearer(const draft_node pair[2]) {
    static const uint32_t rising[3] = {0x01010101, 0x00110011, 0x00001111};
    quad step = high_quad(center_hull(octet_subtract(draft_hull(&pair[1]), draft_hull(&pair[0]))));
    size_t axis = quad_largest_axis(quad_abs(step));
    return rising[axis] ^ (EVERY_DIGIT * (step[axis] < 0));
}

/* Opens draft nodes, as their plans say, until all eight places are given out. Each place is a
 * step in the order, so ranks may skip the places that stay empty. */
static void gather_family(const build_site *site, uint32_t parent, node_family *family) {
    /* Each draft node stands at the first of its places. */
    uint32_t members[SNL_BRANCHES] = {parent};
    uint32_t places[SNL_BRANCHES] = {SNL_BRANCHES};
    uint32_t ranks[SNL_BRANCHES] = {0};
    unsigned taken = site->drafts[parent].count > 0;
    for (unsigned to_open = left_places(&site->drafts[parent], SNL_BRANCHES) != 0; to_open;) {
        const unsigned first = take_bit(&to_open);
        const draft_node *draft = &site->drafts[members[first]];
        const draft_node *children = children_of(site, draft);
        const uint32_t left = left_places(draft, places[first]);
        const uint32_t right = places[first] - left;
        const uint32_t nearer = first_is_nearer(children);
        members[first] = draft->children;
        members[first + left] = draft->children + 1;
        places[first] = left;
        places[first + left] = right;
        ranks[first + left] = ranks[first] + (nearer ^ EVERY_DIGIT) * left;
        ranks[first] += nearer * right;
        taken |= 1U << (first + left);
        to_open |= (unsigned)(left_places(&children[0], left) != 0) << first |
                   (unsigned)(left_places(&children[1], right) != 0) << (first + left);
    }
    for (family->count = 0; taken; family->count++) {
        unsigned place = take_bit(&taken);
        family->members[family->count] = members[place];
        family->ranks[family->count] = ranks[place];
    }
}

SNL_INLINE void write_boxes(snl_node *node, const build_site *site, const node_family *family) {
    snl_bounds boxes[SNL_BRANCHES];
    for (unsigned i = 0; i < SNL_BRANCHES; i++) {
        boxes[i] = i < family->count
                       ? pad_bounds(bounds_of_hull(draft_hull(&site->drafts[family->members[i]])))
                       : empty_bounds();
    }
    write_planes(node, boxes);
}

/* Where ranks skip a place, the last child stands there, and its box is then empty. */
SNL_INLINE void write_order(snl_node *node, const node_family *family) {
    enum { LAST_CHILD_EVERYWHERE = (1 << 3 * 8) - 1 };
    for (int place = 0; place < SNL_BRANCHES; place++) {
        node->order[place] = LAST_CHILD_EVERYWHERE;
    }
    for (uint32_t child = 0; child < family->count; child++) {
        for (int signs = 0; signs < 8; signs++) {
            node->order[family->ranks[child] >> 4 * signs & 7] ^= (child ^ 7) << 3 * signs;
        }
    }
}

#endif
