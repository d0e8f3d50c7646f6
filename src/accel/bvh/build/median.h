/* The draft of SNELL_MEDIAN. */
#ifndef SNELL_ACCEL_BVH_BUILD_MEDIAN_H
#define SNELL_ACCEL_BVH_BUILD_MEDIAN_H

#include "accel/bvh/build/area_subtree.h"
#include "accel/bvh/median.h"

/* Until a range's leaves are drafted, its stretch of site->ids is free to hold its keys. */
SNL_OUT_OF_LINE void halve_at_median(const build_site *site, const item_range *range,
                                     item_range sides[2]) {
    const uint32_t half = range->count / 2;
    snl_item *room = room_for(site, range) + range->first;
    hull centers[2];
    part_at_median(items_of(site, range), range->count, range->centers,
                   (float *)(void *)(site->ids + range->first), (snl_item *[2]){room, room + half},
                   centers);
    for (uint32_t side = 0; side < 2; side++) {
        sides[side].centers = centers[side];
        sides[side].first = range->first + side * half;
        sides[side].count = side ? range->count - half : half;
        sides[side].buffer = !range->buffer;
        sides[side].depth = range->depth + 1;
    }
}

static subtree_costs draft_by_medians(build_site *site, draft_supply *supply, item_range *range,
                                      draft_node *draft) {
    const snl_item *items = items_of(site, range);
    if (range->count <= SNL_LEAF_SIZE && are_one_kind(site, items, range->count)) {
        return draft_leaf(draft, items, range->first, range->count, SNL_LEAF_SIZE, site->ids,
                          site->pricing);
    }
    item_range sides[2];
    halve_at_median(site, range, sides);
    draft_node *children = add_children(site, supply, draft);
    subtree_costs costs[2];
    for (int side = 0; side < 2; side++) {
        report_range(site, range->count, &sides[side]);
        costs[side] = draft_by_medians(site, supply, &sides[side], &children[side]);
    }
    return join_children(draft, children, &costs[0], &costs[1], site->pricing);
}

/* The top is a full binary tree, whose ranges are numbered as in a heap. */
typedef struct median_level {
    const build_site *site;
    item_range *ranges;
    size_t first;
} median_level;

static void halve_in_level(void *context, size_t index, unsigned worker) {
    (void)worker;
    const median_level *level = context;
    index += level->first;
    halve_at_median(level->site, &level->ranges[index], &level->ranges[2 * index]);
}

static void draft_median_top(const median_level *last, build_site *site, size_t index,
                             draft_node *draft) {
    if (index >= last->first) {
        defer_range(site, &last->ranges[index], draft);
        return;
    }
    draft_node *children = add_children(site, site->supplies, draft);
    draft_median_top(last, site, 2 * index, &children[0]);
    draft_median_top(last, site, 2 * index + 1, &children[1]);
}

/* Reports a failure in site->abandoned. */
static void draft_tree_by_medians(build_site *site, const item_range *all) {
    size_t subtrees = 1;
    while (all->count / subtrees > site->largest_subtree) {
        subtrees *= 2;
    }
    median_level level = {site, snl_allocate(site->memory, 2 * subtrees, sizeof *all), 1};
    if (!level.ranges) {
        site->abandoned = true;
        return;
    }
    level.ranges[1] = *all;
    for (; level.first < subtrees && snl_advance(site->progress, 0); level.first *= 2) {
        snl_parallel_for(site->workers, level.first, halve_in_level, &level);
    }
    draft_median_top(&level, site, 1, &site->drafts[DRAFT_ROOT]);
    snl_release(level.ranges);
    draft_subtrees(site, draft_by_medians);
}

#endif
