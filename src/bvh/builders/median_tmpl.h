/* The object-median builder, for SNELL_MEDIAN. It splits each range into equal halves along the
 * longest axis of the centroids. */
#ifndef SNELL_BVH_BUILDERS_MEDIAN_TMPL_H
#define SNELL_BVH_BUILDERS_MEDIAN_TMPL_H

#include "bvh/builders/context_tmpl.h"
#include "bvh/builders/median_partition_tmpl.h"

/* Until a range's leaves are made, its part of build->ids is free to hold its keys. */
SNL_OUT_OF_LINE void halve_at_median(const build_context *build, const ref_range *range,
                                     ref_range sides[2]) {
    const uint32_t half = range->count / 2;
    snl_primitive_ref *target = other_buffer(build, range) + range->first;
    packed_box centroids[2];
    partition_at_median(refs_of(build, range), range->count, range->centroids,
                        (float *)(void *)(build->ids + range->first),
                        (snl_primitive_ref *[2]){target, target + half}, centroids);
    for (uint32_t side = 0; side < 2; side++) {
        set_side(&sides[side], range, side, half, centroids[side]);
    }
}

static subtree_costs build_median_subtree(build_context *build, node_allocator *allocator,
                                          ref_range *range, bvh2_node *node) {
    if (range->count <= SNL_LEAF_SIZE && are_one_kind(build, range)) {
        return make_leaf(build, range, SNL_LEAF_SIZE, node);
    }
    ref_range sides[2];
    halve_at_median(build, range, sides);
    bvh2_node *children = add_children(build, allocator, node);
    subtree_costs costs[2];
    for (int side = 0; side < 2; side++) {
        report_range(build, range->count, &sides[side]);
        costs[side] = build_median_subtree(build, allocator, &sides[side], &children[side]);
    }
    return join_children(node, children, &costs[0], &costs[1], build->model);
}

/* The top is a full binary tree, whose ranges are numbered as in a heap. */
typedef struct median_level {
    const build_context *build;
    ref_range *ranges;
    size_t first;
} median_level;

static void halve_in_level(void *context, size_t index, unsigned worker) {
    (void)worker;
    const median_level *level = context;
    index += level->first;
    halve_at_median(level->build, &level->ranges[index], &level->ranges[2 * index]);
}

static void build_median_top(const median_level *last, build_context *build, size_t index,
                             bvh2_node *node) {
    if (index >= last->first) {
        defer_range(build, &last->ranges[index], node);
        return;
    }
    bvh2_node *children = add_children(build, build->allocators, node);
    build_median_top(last, build, 2 * index, &children[0]);
    build_median_top(last, build, 2 * index + 1, &children[1]);
}

/* It sets build->failed if it fails. */
static void build_median_bvh(build_context *build, const ref_range *all) {
    size_t subtrees = 1;
    while (all->count / subtrees > build->largest_subtree) {
        subtrees *= 2;
    }
    median_level level = {build, snl_allocate(build->job.memory, 2 * subtrees, sizeof *all), 1};
    if (!level.ranges) {
        build->failed = true;
        return;
    }
    level.ranges[1] = *all;
    for (; level.first < subtrees && snl_advance(build->job.progress, 0); level.first *= 2) {
        snl_parallel_for(build->job.workers, level.first, halve_in_level, &level);
    }
    build_median_top(&level, build, 1, &build->nodes[BVH2_ROOT]);
    snl_release(level.ranges);
    build_deferred_subtrees(build, build_median_subtree);
}

#endif
