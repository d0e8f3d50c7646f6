/* Every builder first drafts a binary tree. As each draft node is finished it works out the
 * cheapest way to become part of an eight-wide tree (Ylitie, Karras and Laine 2017), so that
 * collapse.c only has to follow the plans. */
#ifndef SNELL_ACCEL_BVH_BUILD_DRAFT_H
#define SNELL_ACCEL_BVH_BUILD_DRAFT_H

#include "accel/bvh/bvh.h"
#include "accel/items.h"

/* The time to visit a leaf, where a node takes 1. */
#ifndef LEAF_COST
#define LEAF_COST 1.5F
#endif
#define PRIMITIVE_COST 0.02F

/* What a draft node becomes if it gets one child's place, unless that is a leaf of some kind. */
enum { DRAFT_NODE = SNL_SHAPE_KINDS, DRAFT_DEFERRED };

typedef struct snl_draft {
    float lower[3];
    uint32_t first; /* of its ids, if it could be a leaf; of a deferred subtree, its task */
    float upper[3];
    uint32_t count;
    struct snl_draft *children; /* two, or NULL */
    /* Given n + 2 places, the left child takes left_places[n] of them; 0 means staying whole. The
     * last entry is for filling a node of its own. */
    uint8_t left_places[SNL_BRANCHES - 1];
    uint8_t becomes;
} snl_draft;

/* Lane n is a subtree's least cost in at most n + 1 places, for n up to 6. */
typedef struct snl_costs {
    quad low, high;
    int kind; /* of all its primitives, if they could share one leaf; else DRAFT_NODE */
} snl_costs;

SNL_INLINE snl_bounds draft_bounds(const snl_draft *draft) {
    const int_quad xyz = {-1, -1, -1, 0};
    return (snl_bounds){(quad)((int_quad)quad_load(draft->lower) & xyz),
                        (quad)((int_quad)quad_load(draft->upper) & xyz)};
}

SNL_INLINE void describe_draft(snl_draft *draft, snl_bounds bounds, uint32_t first,
                               uint32_t count) {
    quad_store(draft->lower, bounds.lower);
    quad_store(draft->upper, bounds.upper);
    draft->first = first;
    draft->count = count;
}

/* How costs are measured throughout one tree. */
typedef struct snl_pricing {
    float scale;       /* of lengths, to keep areas in range */
    float node_charge; /* for a node's memory, whatever its area */
} snl_pricing;

SNL_INLINE float leaf_cost(float area, uint32_t count) {
    return area * (LEAF_COST + PRIMITIVE_COST * (float)count);
}

/* The items are of one kind. Their ids go to ids[first] and on. */
SNL_INLINE snl_costs draft_leaf(snl_draft *draft, const snl_item *items, uint32_t first,
                                uint32_t count, uint32_t *ids, snl_pricing pricing) {
    snl_bounds bounds = empty_bounds();
    for (uint32_t i = 0; i < count; i++) {
        bounds = unite(bounds, items[i]);
        ids[first + i] = item_id(&items[i]);
    }
    describe_draft(draft, bounds, first, count);
    draft->children = NULL;
    memset(draft->left_places, 0, sizeof draft->left_places);
    draft->becomes = (uint8_t)item_kind(items);
    quad cost = quad_splat(leaf_cost(half_area(bounds, pricing.scale), count) + FLT_MIN);
    return (snl_costs){cost, cost, (int)item_kind(items)};
}

/* The choice rides in the cost's three lowest bits, so a minimum picks both. */
SNL_INLINE quad priced_choice(quad right_costs, float left_cost, int left_places) {
    return (quad)(((int_quad)(right_costs + left_cost) & ~7) | left_places);
}

/* Lane n of the result is the least cost of sharing n + 2 places between two subtrees. */
SNL_INLINE void share_places(const snl_costs *left, const snl_costs *right, quad shared[2]) {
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

/* Finishes a draft node whose two children are finished. */
SNL_INLINE snl_costs join_children(snl_draft *draft, const snl_costs *left, const snl_costs *right,
                                   snl_pricing pricing) {
    const snl_draft *children = draft->children;
    snl_bounds bounds = unite(draft_bounds(&children[0]), draft_bounds(&children[1]));
    uint32_t count = children[0].count + children[1].count;
    describe_draft(draft, bounds, children[0].first, count);
    quad shared[2];
    share_places(left, right, shared);

    float area = half_area(bounds, pricing.scale);
    float as_node = shared[1][2] + area + pricing.node_charge;
    bool fits_leaf = (count <= SNL_LEAF_SIZE) & (left->kind == right->kind) &
                     (children[0].first + children[0].count == children[1].first);
    int kind = fits_leaf ? left->kind : DRAFT_NODE;
    float as_leaf = kind == DRAFT_NODE ? INFINITY : leaf_cost(area, count) + FLT_MIN;
    draft->becomes = (uint8_t)(as_leaf <= as_node ? kind : DRAFT_NODE);

    quad whole = quad_splat(as_leaf < as_node ? as_leaf : as_node);
    int_quad low = (int_quad)shared[0] & 7 & (shared[0] < whole);
    int_quad high = (int_quad)shared[1] & 7 & ((shared[1] < whole) | (int_quad){0, 0, -1, 0});
    for (int i = 0; i < SNL_BRANCHES - 1; i++) {
        draft->left_places[i] = (uint8_t)(i < 4 ? low[i] : high[i - 4]);
    }
    return (snl_costs){quad_min(whole, QUAD_SHUFFLE(whole, shared[0], 3, 4, 5, 6)),
                       quad_min(whole, QUAD_SHUFFLE(shared[0], shared[1], 3, 4, 5, 6)), kind};
}

#endif
