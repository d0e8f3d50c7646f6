/* What the builders share while they work: the items, the draft tree's memory, and its subtrees.
 *
 * The top of the tree is split by all workers together, until the ranges are small enough to share
 * out. Those are deferred, and each is then drafted by one worker. */
#ifndef SNELL_ACCEL_BVH_BUILD_SITE_H
#define SNELL_ACCEL_BVH_BUILD_SITE_H

#include "accel/bvh/build/draft.h"

#include <stdlib.h>

/* From this depth on, ranges are simply halved, which ends within SNL_MAX_DEPTH. */
enum { HALVING_DEPTH = 56 };

/* The root has no sibling, and the place beside it stays unused. */
enum { DRAFT_ROOT = 0, FIRST_CHILD_DRAFT = 2 };

/* Items that become one subtree. Splitting them copies them into the other buffer, anywhere within
 * their room, which has spare places only when primitives may be cut too. */
typedef struct item_range {
    hull bounds, centers; /* set by whoever needs them */
    uint32_t first, count;
    uint32_t room_first, room_end;
    uint32_t buffer, depth;
} item_range;

/* The draft nodes that one worker has claimed and not yet used. */
typedef struct draft_supply {
    _Alignas(64) uint32_t next;
    uint32_t end;
} draft_supply;

typedef struct deferred_subtree {
    item_range range;
    subtree_costs costs;
    draft_node root;
} deferred_subtree;

typedef struct build_site {
    const snl_job *job;
    const snl_source *source; /* these four are the job's */
    const snl_workers *workers;
    snl_memory *memory;
    snl_progress *progress;
    snl_item *buffers[2];
    uint32_t *ids; /* by place in the buffers, once a leaf is drafted */
    bool one_kind; /* of primitive, in the whole scene, and no instance */
    bool thorough; /* for SNELL_FAST_TRACE */
    tree_pricing pricing;
    uint32_t largest_subtree; /* a larger range is split by all workers */
    float least_overlap;      /* the area that makes a spatial split worth a try */

    draft_node *drafts;
    draft_supply *supplies; /* one for each worker */
    uint32_t claim_size;
    _Atomic uint32_t claimed;

    deferred_subtree *subtrees;
    size_t subtree_count, subtree_room;
    bool abandoned; /* memory ran out, or the host cancelled */
} build_site;

/* `room` is the number of places in each buffer. False if memory ran out; close it even then. */
static bool open_site(build_site *site, size_t room) {
    /* Workers that touched one huge page first would each wait for it to be cleared. */
    enum { PAIRS_IN_HUGE_PAGE = (2 << 20) / sizeof(draft_node[2]) };
    const size_t workers = site->workers->count;
    size_t pairs = room / workers / 8 + 1;
    site->claim_size = 2 * (uint32_t)(pairs < PAIRS_IN_HUGE_PAGE ? pairs : PAIRS_IN_HUGE_PAGE);
    site->claimed = FIRST_CHILD_DRAFT;
    site->supplies = snl_allocate(site->memory, workers, sizeof *site->supplies);
    if (!site->supplies) {
        return false;
    }
    memset(site->supplies, 0, workers * sizeof *site->supplies);
    site->ids = snl_allocate(site->memory, room, sizeof *site->ids);
    /* Enough for a leaf to each item. A usual tree never touches two thirds of this. */
    site->drafts =
        snl_allocate(site->memory, FIRST_CHILD_DRAFT + 2 * room + workers * site->claim_size,
                     sizeof *site->drafts);
    site->buffers[0] = snl_allocate(site->memory, room, sizeof(snl_item));
    site->buffers[1] = snl_allocate(site->memory, room, sizeof(snl_item));
    return site->ids && site->drafts && site->buffers[0] && site->buffers[1];
}

static void free_buffers(build_site *site) {
    for (int i = 0; i < 2; i++) {
        snl_release(site->buffers[i]);
        site->buffers[i] = NULL;
    }
}

static void close_site(build_site *site) {
    free_buffers(site);
    snl_release(site->drafts);
    snl_release(site->supplies);
    snl_release(site->ids);
    snl_release(site->subtrees);
}

SNL_INLINE draft_node *children_of(const build_site *site, const draft_node *draft) {
    return site->drafts + draft->children;
}

/* Gives a draft node two children to fill in, and returns them. */
SNL_INLINE draft_node *add_children(build_site *site, draft_supply *supply, draft_node *draft) {
    if (SNL_RARELY(supply->next == supply->end)) {
        supply->next =
            atomic_fetch_add_explicit(&site->claimed, site->claim_size, memory_order_relaxed);
        supply->end = supply->next + site->claim_size;
    }
    draft->children = supply->next;
    draft->plan = (uint32_t)DRAFT_NODE << BECOMES_SHIFT;
    supply->next += 2;
    return children_of(site, draft);
}

SNL_INLINE snl_item *items_of(const build_site *site, const item_range *range) {
    return site->buffers[range->buffer] + range->first;
}

/* An instance gets a leaf to itself, so that its box is tested and ordered as a child's is. */
SNL_INLINE bool are_one_kind(const build_site *site, const snl_item *items, uint32_t count) {
    bool alike = true;
    for (uint32_t i = 1; !site->one_kind && i < count; i++) {
        alike &= item_kind(&items[i]) == item_kind(items) && item_kind(items) != SNL_INSTANCE;
    }
    return alike;
}

/* Leaves a range for draft_subtrees. The costs that it returns mean nothing. */
static subtree_costs defer_range(build_site *site, const item_range *range, draft_node *draft) {
    const subtree_costs unknown = {quad_splat(1), quad_splat(1), DRAFT_NODE};
    *draft = (draft_node){.first = (uint32_t)site->subtree_count,
                          .plan = (uint32_t)DRAFT_DEFERRED << BECOMES_SHIFT};
    if (site->subtree_count == site->subtree_room) {
        size_t room = 2 * site->subtree_room + 16;
        deferred_subtree *grown = snl_grow(site->memory, site->subtrees, site->subtree_count, room,
                                           sizeof *site->subtrees);
        if (!grown) {
            site->abandoned = true;
            return unknown;
        }
        site->subtrees = grown;
        site->subtree_room = room;
    }
    site->subtrees[site->subtree_count++].range = *range;
    return unknown;
}

/* Reports a range that was split off `whole` items. If the host has cancelled, it is cut down to
 * one item, so that the draft ends soon. */
SNL_INLINE void report_range(const build_site *site, uint32_t whole, item_range *range) {
    if (SNL_RARELY(!snl_advance_by_part(site->progress, whole, range->count))) {
        range->count = 1;
    }
}

typedef subtree_costs subtree_drafter(build_site *site, draft_supply *supply, item_range *range,
                                      draft_node *draft);

typedef struct subtree_job {
    build_site *site;
    subtree_drafter *drafter;
} subtree_job;

enum { SIZE_CLASSES = 3 };

/* The loop passes over the subtrees once for each class of size, the largest first, so that no
 * worker is left with a large one at the end. */
static void draft_subtree(void *context, size_t index, unsigned worker) {
    const subtree_job *job = context;
    build_site *site = job->site;
    deferred_subtree *subtree = &site->subtrees[index % site->subtree_count];
    item_range range = subtree->range;
    size_t size_class = (size_t)(range.count <= site->largest_subtree / 2) +
                        (size_t)(range.count <= site->largest_subtree / 4);
    if (size_class == index / site->subtree_count) {
        report_range(site, UINT32_MAX, &range);
        subtree->costs = job->drafter(site, &site->supplies[worker], &range, &subtree->root);
    }
}

static subtree_costs finish_top(const build_site *site, draft_node *draft) {
    if (draft_becomes(draft) == DRAFT_DEFERRED) {
        const deferred_subtree *subtree = &site->subtrees[draft->first];
        *draft = subtree->root;
        return subtree->costs;
    }
    draft_node *children = children_of(site, draft);
    subtree_costs left = finish_top(site, &children[0]);
    subtree_costs right = finish_top(site, &children[1]);
    return join_children(draft, children, &left, &right, site->pricing);
}

/* Drafts all that was deferred, and finishes the nodes above it. */
static void draft_subtrees(build_site *site, subtree_drafter *drafter) {
    if (!site->abandoned) {
        snl_parallel_for(site->workers, SIZE_CLASSES * site->subtree_count, draft_subtree,
                         &(subtree_job){site, drafter});
        finish_top(site, &site->drafts[DRAFT_ROOT]);
    }
}

#endif
