/* What the builders share while they work: the items, the draft tree's memory, and its subtrees.
 *
 * The top of the tree is split by all workers together, until the ranges are small enough to share
 * out. Those are deferred, and each is then drafted by one worker. */
#ifndef SNELL_ACCEL_BVH_BUILD_SITE_H
#define SNELL_ACCEL_BVH_BUILD_SITE_H

#include "accel/bvh/build/draft.h"

/* From this depth on, ranges are simply halved, which ends within SNL_MAX_DEPTH. */
enum { SNL_HALVING_DEPTH = 56 };

/* Items that become one subtree. Splitting them copies them into the other buffer, anywhere within
 * their room, which has spare places only when primitives may be split too. */
typedef struct snl_range {
    snl_bounds bounds, centers; /* set by whoever needs them */
    uint32_t first, count;
    uint32_t room_first, room_end;
    uint32_t buffer, depth;
} snl_range;

/* One worker's supply of draft nodes. The first of each block links to the block before. */
typedef struct snl_arena {
    _Alignas(64) snl_draft *block;
    size_t used;
} snl_arena;

typedef struct snl_subtree {
    snl_range range;
    snl_costs costs;
    snl_draft root;
} snl_subtree;

typedef struct snl_site {
    const snl_source *source;
    const snl_workers *workers;
    snl_item *buffers[2];
    uint32_t *ids; /* by place in the buffers, once a leaf is drafted */
    snl_pricing pricing;
    uint32_t largest_subtree; /* a larger range is split by all workers */
    float least_overlap;      /* the area that makes a spatial split worth a try */

    snl_arena *arenas;
    size_t block_size;
    snl_subtree *subtrees;
    size_t subtree_count, subtree_room;
    atomic_bool out_of_memory;
} snl_site;

typedef snl_costs snl_drafter(snl_site *site, snl_arena *arena, snl_range *range, snl_draft *draft);

/* `room` is the number of places in each buffer. False if memory ran out; close it even then. */
bool snl_open_site(snl_site *site, size_t room);
void snl_free_buffers(snl_site *site);
void snl_close_site(snl_site *site);

bool snl_grow_arena(snl_site *site, snl_arena *arena);

/* Gives a draft node two children to fill in. False if memory ran out. */
SNL_INLINE bool add_children(snl_site *site, snl_arena *arena, snl_draft *draft) {
    if (SNL_RARELY(!arena->block || arena->used + 2 > site->block_size) &&
        !snl_grow_arena(site, arena)) {
        return false;
    }
    draft->children = arena->block + arena->used;
    draft->becomes = DRAFT_NODE;
    arena->used += 2;
    return true;
}

/* Stands in for a subtree that is not drafted, or not yet. */
SNL_INLINE snl_costs draft_nothing(snl_draft *draft) {
    *draft = (snl_draft){.becomes = DRAFT_DEFERRED};
    return (snl_costs){quad_splat(1), quad_splat(1), DRAFT_NODE};
}

SNL_INLINE snl_item *items_of(const snl_site *site, const snl_range *range) {
    return site->buffers[range->buffer] + range->first;
}

SNL_INLINE bool are_one_kind(const snl_item *items, uint32_t count) {
    bool alike = true;
    for (uint32_t i = 1; i < count; i++) {
        alike &= items[i].upper[3] == items[0].upper[3];
    }
    return alike;
}

/* Leaves a range for snl_draft_subtrees. */
snl_costs snl_defer(snl_site *site, const snl_range *range, snl_draft *draft);

/* Drafts all that was deferred, and finishes the nodes above it. */
void snl_draft_subtrees(snl_site *site, snl_drafter *drafter, snl_draft *root);

/* One subtree by the surface-area heuristic. It also parts primitives of different kinds. */
snl_drafter snl_draft_range_by_area;

/* The builders. They report a failure in site->out_of_memory. */
void snl_draft_by_area(snl_site *site, const snl_range *all, snl_draft *root);
void snl_draft_in_morton_order(snl_site *site, const snl_range *all, snl_draft *root);

/* Turns the draft into the scene's nodes and leaves. False if memory ran out. */
bool snl_collapse(const snl_site *site, const snl_draft *root, snell_scene *scene);

#endif
