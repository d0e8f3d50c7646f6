/* Every builder first drafts a binary tree. As each draft node is finished it works out the
 * cheapest way to become part of an eight-wide tree (Ylitie, Karras and Laine 2017), so that the
 * collapse only has to follow the plans. */
#ifndef SNELL_ACCEL_BVH_BUILD_DRAFT_H
#define SNELL_ACCEL_BVH_BUILD_DRAFT_H

#include "accel/bvh/bvh.h"
#include "accel/hull.h"

/* The time to visit a leaf, where a node takes 1. */
#define LEAF_COST 1.5F
#define PRIMITIVE_COST 0.02F

/* What a draft node becomes if it gets one child's place, unless that is a leaf of some kind. */
enum { DRAFT_NODE = SNL_SHAPE_KINDS, DRAFT_DEFERRED };

typedef struct draft_node {
    float box[8];      /* a hull */
    uint32_t count;    /* of the items below */
    uint32_t first;    /* of its ids, if it could be a leaf; of a deferred subtree, its task */
    uint32_t children; /* the index of the first of two; 0 if it has none */
    uint32_t plan;     /* see left_places and draft_becomes */
} draft_node;

enum { BECOMES_SHIFT = 28 };

SNL_INLINE unsigned draft_becomes(const draft_node *draft) {
    return draft->plan >> BECOMES_SHIFT;
}

/* How many of its 1 to 8 places a draft node gives to its left child; 0 if it stays whole. Eight
 * places are those of a wide node of its own. */
SNL_INLINE unsigned left_places(const draft_node *draft, unsigned places) {
    return draft->plan << 4 >> 4 * (places - 1) & 7;
}

SNL_INLINE hull draft_hull(const draft_node *draft) {
    return octet_load(draft->box);
}

/* Lane n is a subtree's least cost in at most n + 1 places, for n up to 6. */
typedef struct subtree_costs {
    quad low, high;
    unsigned kind; /* of all its primitives, if they could share one leaf; else DRAFT_NODE */
} subtree_costs;

/* How costs are measured throughout one tree. */
typedef struct tree_pricing {
    float scale;       /* of lengths, to keep areas in range */
    float node_charge; /* for a node's memory, whatever its area */
} tree_pricing;

SNL_INLINE float leaf_cost(float area, uint32_t count) {
    return area * (LEAF_COST + PRIMITIVE_COST * (float)count) + FLT_MIN;
}

SNL_INLINE subtree_costs price_leaf(const draft_node *leaf, tree_pricing pricing) {
    quad cost = quad_splat(leaf_cost(hull_area(draft_hull(leaf), pricing.scale), leaf->count));
    const unsigned kind = draft_becomes(leaf);
    return (subtree_costs){cost, cost, kind == SNL_INSTANCE ? DRAFT_NODE : kind};
}

SNL_INLINE subtree_costs finish_leaf(draft_node *draft, hull box, uint32_t first, uint32_t count,
                                     snl_shape_kind kind, tree_pricing pricing) {
    octet_store(draft->box, box);
    draft->count = count;
    draft->first = first;
    draft->children = 0;
    draft->plan = (uint32_t)kind << BECOMES_SHIFT;
    return price_leaf(draft, pricing);
}

/* The items are of one kind, and there are at most `most`. Their ids go to ids[first] and on. The
 * loop repeats the last item, so that its length never surprises the processor. */
SNL_INLINE subtree_costs draft_leaf(draft_node *draft, const snl_item *items, uint32_t first,
                                    uint32_t count, uint32_t most, uint32_t *ids,
                                    tree_pricing pricing) {
    hull box = hull_of_item(items);
    ids[first] = item_id(items);
    for (uint32_t step = 1; step < most; step++) {
        uint32_t i = step < count ? step : count - 1;
        box = hull_around(box, hull_of_item(&items[i]));
        ids[first + i] = item_id(&items[i]);
    }
    return finish_leaf(draft, box, first, count, item_kind(items), pricing);
}

/* The choice rides in the cost's three lowest bits, so a minimum picks both. */
SNL_INLINE quad priced_choice(quad right_costs, float left_cost, int left_share) {
    return (quad)(((int_quad)(right_costs + left_cost) & ~7) | left_share);
}

/* Lane n of the result is the least cost of sharing n + 2 places between two subtrees. */
SNL_INLINE void share_places(const subtree_costs *left, const subtree_costs *right,
                             quad shared[2]) {
    const quad never = quad_splat(FLT_MAX / 2);
    const quad low[4] = {right->low, QUAD_SHUFFLE(never, right->low, 3, 4, 5, 6),
                         QUAD_SHUFFLE(never, right->low, 2, 3, 4, 5),
                         QUAD_SHUFFLE(never, right->low, 1, 2, 3, 4)};
    const quad high[4] = {right->high, QUAD_SHUFFLE(right->low, right->high, 3, 4, 5, 6),
                          QUAD_SHUFFLE(right->low, right->high, 2, 3, 4, 5),
                          QUAD_SHUFFLE(right->low, right->high, 1, 2, 3, 4)};
    shared[0] = shared[1] = never;
    for (int i = 0; i < 4; i++) {
        shared[0] = quad_min(shared[0], priced_choice(low[i], left->low[i], i + 1));
        shared[1] = quad_min(shared[1], priced_choice(high[i], left->low[i], i + 1));
    }
    for (int i = 0; i < 3; i++) {
        shared[1] = quad_min(shared[1], priced_choice(low[i], left->high[i], i + 5));
    }
}

/* Eight lanes as the digits of a hexadecimal number, the first lowest. */
SNL_INLINE uint32_t pack_digits(int_quad low, int_quad high) {
    int_quad digits = low | high << 16;
    digits |= (int_quad)QUAD_SHUFFLE(digits, digits, 1, 0, 3, 2) << 4;
    digits |= (int_quad)QUAD_SHUFFLE(digits, digits, 2, 3, 0, 1) << 8;
    return (uint32_t)digits[0];
}

/* Finishes a draft node whose two children are finished. */
SNL_INLINE subtree_costs join_children(draft_node *draft, const draft_node children[2],
                                       const subtree_costs *left, const subtree_costs *right,
                                       tree_pricing pricing) {
    hull box = hull_around(draft_hull(&children[0]), draft_hull(&children[1]));
    uint32_t count = children[0].count + children[1].count;
    quad shared[2];
    share_places(left, right, shared);

    float area = hull_area(box, pricing.scale);
    float as_node = shared[1][2] + area + pricing.node_charge;
    bool fits_leaf = (count <= SNL_LEAF_SIZE) & (left->kind == right->kind) &
                     (children[0].first + children[0].count == children[1].first);
    unsigned kind = fits_leaf ? left->kind : DRAFT_NODE;
    static const float barred[2] = {0, FLT_MAX};
    float as_leaf = leaf_cost(area, count) + barred[kind == DRAFT_NODE];
    unsigned becomes = as_leaf <= as_node ? kind : DRAFT_NODE;

    quad whole = quad_min(quad_splat(as_leaf), quad_splat(as_node));
    int_quad low = (int_quad)shared[0] & 7 & (shared[0] < whole);
    int_quad high = (int_quad)shared[1] & (int_quad){7, 7, 7, 0} &
                    ((shared[1] < whole) | (int_quad){0, 0, -1, 0});
    octet_store(draft->box, box);
    draft->count = count;
    draft->first = children[0].first;
    draft->plan = pack_digits(low, high) | becomes << BECOMES_SHIFT;
    return (subtree_costs){quad_min(whole, QUAD_SHUFFLE(whole, shared[0], 3, 4, 5, 6)),
                           quad_min(whole, QUAD_SHUFFLE(shared[0], shared[1], 3, 4, 5, 6)), kind};
}

#endif
