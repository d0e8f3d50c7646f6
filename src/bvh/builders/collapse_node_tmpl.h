/* Collapses a subtree of the binary BVH into one BVH8 node (Ylitie, Karras and Laine 2017), and
 * orders its children for each octant of ray directions. */
#ifndef SNELL_BVH_BUILDERS_COLLAPSE_NODE_TMPL_H
#define SNELL_BVH_BUILDERS_COLLAPSE_NODE_TMPL_H

#include "bvh/builders/context_tmpl.h"

/* The binary nodes that become the children of one BVH8 node. Hexadecimal digit s of a rank is the
 * child's position, from far to near, for rays whose direction has the sign bits s. */
typedef struct collapsed_node {
    uint32_t children[SNL_BRANCHES];
    uint32_t ranks[SNL_BRANCHES];
    uint32_t count;
    /* The inner children are numbered from here on: as nodes of the same task, or as the roots of
     * other tasks. */
    uint32_t first_node, first_task;
} collapsed_node;

#define EVERY_DIGIT UINT32_C(0x11111111)

/* Returns a 1 in the digit of each octant for which the first of two siblings is the nearer, judged
 * along the axis on which their centroids differ most. */
SNL_INLINE uint32_t first_is_nearer(const bvh2_node pair[2]) {
    static const uint32_t rising[3] = {0x01010101, 0x00110011, 0x00001111};
    quad step = high_quad(centroid_box(octet_subtract(node_box(&pair[1]), node_box(&pair[0]))));
    size_t axis = quad_largest_axis(quad_abs(step));
    return rising[axis] ^ (EVERY_DIGIT * (step[axis] < 0));
}

/* Opens binary nodes, as their decisions say, until the width of eight is given out. A node's ranks
 * advance by its width, so they may skip positions that stay empty. */
static void collapse_node(const build_context *build, uint32_t parent, collapsed_node *collapsed) {
    /* Each binary node is stored at the first of the positions that its width covers. */
    uint32_t children[SNL_BRANCHES] = {parent};
    uint32_t widths[SNL_BRANCHES] = {SNL_BRANCHES};
    uint32_t ranks[SNL_BRANCHES] = {0};
    unsigned taken = build->nodes[parent].count > 0;
    for (unsigned to_open = left_width(&build->nodes[parent], SNL_BRANCHES) != 0; to_open;) {
        const unsigned first = take_bit(&to_open);
        const bvh2_node *node = &build->nodes[children[first]];
        const bvh2_node *pair = children_of(build, node);
        const uint32_t left = left_width(node, widths[first]);
        const uint32_t right = widths[first] - left;
        const uint32_t nearer = first_is_nearer(pair);
        children[first] = node->children;
        children[first + left] = node->children + 1;
        widths[first] = left;
        widths[first + left] = right;
        ranks[first + left] = ranks[first] + (nearer ^ EVERY_DIGIT) * left;
        ranks[first] += nearer * right;
        taken |= 1U << (first + left);
        to_open |= (unsigned)(left_width(&pair[0], left) != 0) << first |
                   (unsigned)(left_width(&pair[1], right) != 0) << (first + left);
    }
    for (collapsed->count = 0; taken; collapsed->count++) {
        unsigned position = take_bit(&taken);
        collapsed->children[collapsed->count] = children[position];
        collapsed->ranks[collapsed->count] = ranks[position];
    }
}

SNL_INLINE void write_boxes(snl_node *node, const build_context *build,
                            const collapsed_node *collapsed) {
    snl_bounds boxes[SNL_BRANCHES];
    for (unsigned i = 0; i < SNL_BRANCHES; i++) {
        boxes[i] = i < collapsed->count
                       ? pad_bounds(unpack_bounds(node_box(&build->nodes[collapsed->children[i]])))
                       : empty_bounds();
    }
    write_planes(node, boxes);
}

/* Where the ranks skip a position, the order names child 7, whose box is then empty. */
SNL_INLINE void write_order(snl_node *node, const collapsed_node *collapsed) {
    enum { LAST_CHILD_EVERYWHERE = (1 << 3 * 8) - 1 };
    for (int position = 0; position < SNL_BRANCHES; position++) {
        node->order[position] = LAST_CHILD_EVERYWHERE;
    }
    for (uint32_t child = 0; child < collapsed->count; child++) {
        for (int signs = 0; signs < 8; signs++) {
            node->order[collapsed->ranks[child] >> 4 * signs & 7] ^= (child ^ 7) << 3 * signs;
        }
    }
}

#endif
