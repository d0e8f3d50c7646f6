/* The state that all the BVH builders share: the buffers of primitive references, the memory for
 * binary nodes, and the list of subtrees that are built in parallel.
 *
 * All workers split the top of the tree together, until its ranges are small enough to share out.
 * Those ranges are deferred, and one worker then builds each of them. */
#ifndef SNELL_BVH_BUILDERS_CONTEXT_TMPL_H
#define SNELL_BVH_BUILDERS_CONTEXT_TMPL_H

#include "bvh/builders/bvh2_tmpl.h"

#include <stdlib.h>

/* From this depth on, a range is simply halved, so that no leaf lies deeper than SNL_MAX_DEPTH. */
enum { HALVING_DEPTH = 56 };

/* Siblings lie in aligned pairs. The root has no sibling, so index 1 stays unused. */
enum { BVH2_ROOT = 0, BVH2_FIRST_CHILD = 2 };

/* The references that become one subtree. A split copies them into the other buffer, anywhere
 * within their extended range, which is longer than `count` only if spatial splits may add
 * references. */
typedef struct ref_range {
    packed_box bounds, centroids; /* These are set only by the builders that read them. */
    uint32_t first, count;
    uint32_t extended_first, extended_end;
    uint32_t buffer, depth;
} ref_range;

/* A block of binary nodes that one worker has reserved, so that it seldom touches a shared
 * counter. */
typedef struct node_allocator {
    _Alignas(64) uint32_t next;
    uint32_t end;
} node_allocator;

typedef struct deferred_subtree {
    ref_range range;
    subtree_costs costs;
    bvh2_node root;
} deferred_subtree;

typedef struct build_context {
    snl_build_job job;
    snl_primitive_ref *buffers[2];
    /* The leaves' primitive ids lie here, at the positions that their references had. */
    uint32_t *ids;
    bool one_kind;   /* All primitives are of one kind, and none is an instance. */
    bool fast_trace; /* The quality is SNELL_FAST_TRACE. */
    cost_model model;
    uint32_t largest_subtree; /* All workers split a larger range together. */
    float min_overlap;        /* A smaller overlap is not worth a spatial split. */

    bvh2_node *nodes;
    node_allocator *allocators; /* There is one for each worker. */
    uint32_t block_size;
    _Atomic uint32_t reserved_nodes;

    snl_array subtrees; /* Its elements are deferred_subtree. */
    bool failed;        /* Memory ran out, or the host cancelled. */
} build_context;

/* Each buffer holds `capacity` references. Returns false if memory ran out; the context must be
 * closed even then. */
static bool open_context(build_context *build, size_t capacity) {
    /* A block is up to one huge page, since workers that shared a fresh page would all wait while
     * the system clears it. */
    enum { PAIRS_IN_HUGE_PAGE = (2 << 20) / sizeof(bvh2_node[2]) };
    const size_t workers = build->job.workers->count;
    size_t pairs = capacity / workers / 8 + 1;
    build->block_size = 2 * (uint32_t)(pairs < PAIRS_IN_HUGE_PAGE ? pairs : PAIRS_IN_HUGE_PAGE);
    build->reserved_nodes = BVH2_FIRST_CHILD;
    build->allocators = snl_allocate_zeros(build->job.memory, workers, sizeof *build->allocators);
    build->ids = snl_allocate(build->job.memory, capacity, sizeof *build->ids);
    /* This allows a leaf for each reference. A usual tree never touches two thirds of it. */
    build->nodes = snl_allocate(build->job.memory,
                                BVH2_FIRST_CHILD + 2 * capacity + workers * build->block_size,
                                sizeof *build->nodes);
    build->buffers[0] = snl_allocate(build->job.memory, capacity, sizeof(snl_primitive_ref));
    build->buffers[1] = snl_allocate(build->job.memory, capacity, sizeof(snl_primitive_ref));
    return build->allocators && build->ids && build->nodes && build->buffers[0] &&
           build->buffers[1];
}

static void free_buffers(build_context *build) {
    for (int i = 0; i < 2; i++) {
        snl_release(build->buffers[i]);
        build->buffers[i] = NULL;
    }
}

static void close_context(build_context *build) {
    free_buffers(build);
    snl_release(build->nodes);
    snl_release(build->allocators);
    snl_release(build->ids);
    snl_release(build->subtrees.elements);
}

SNL_INLINE bvh2_node *children_of(const build_context *build, const bvh2_node *node) {
    return build->nodes + node->children;
}

/* Gives a node two children, and returns them for the caller to fill in. */
SNL_INLINE bvh2_node *add_children(build_context *build, node_allocator *allocator,
                                   bvh2_node *node) {
    if (SNL_RARELY(allocator->next == allocator->end)) {
        allocator->next = atomic_fetch_add_explicit(&build->reserved_nodes, build->block_size,
                                                    memory_order_relaxed);
        allocator->end = allocator->next + build->block_size;
    }
    node->children = allocator->next;
    node->decisions = (uint32_t)BVH2_INNER << KIND_SHIFT;
    allocator->next += 2;
    return children_of(build, node);
}

SNL_INLINE snl_primitive_ref *refs_of(const build_context *build, const ref_range *range) {
    return build->buffers[range->buffer] + range->first;
}

SNL_INLINE snl_primitive_ref *other_buffer(const build_context *build, const ref_range *range) {
    return build->buffers[!range->buffer];
}

/* Describes one side of a range that was partitioned into the other buffer without a gap. It sets
 * no other member, because clearing the whole struct is slow. */
SNL_INLINE void set_side(ref_range *child, const ref_range *range, uint32_t side,
                         uint32_t left_count, packed_box centroids) {
    child->centroids = centroids;
    child->first = range->first + side * left_count;
    child->count = side ? range->count - left_count : left_count;
    child->buffer = !range->buffer;
    child->depth = range->depth + 1;
}

/* A leaf holds only one kind of primitive. An instance gets a leaf to itself, so that the traversal
 * tests and orders its box as it does a node's. */
SNL_INLINE bool are_one_kind(const build_context *build, const ref_range *range) {
    const snl_primitive_ref *refs = refs_of(build, range);
    bool alike = true;
    for (uint32_t i = 1; !build->one_kind && i < range->count; i++) {
        alike &= ref_kind(&refs[i]) == ref_kind(refs) && ref_kind(refs) != SNL_INSTANCE;
    }
    return alike;
}

/* The range has at most `max_count` references, all of one kind. The loop repeats the last one, so
 * that its length is constant and its branch is never mispredicted. */
SNL_INLINE subtree_costs make_leaf(const build_context *build, const ref_range *range,
                                   uint32_t max_count, bvh2_node *node) {
    const snl_primitive_ref *refs = refs_of(build, range);
    const uint32_t count = range->count;
    uint32_t *ids = build->ids + range->first;
    packed_box box = ref_box(refs);
    ids[0] = ref_id(refs);
    for (uint32_t step = 1; step < max_count; step++) {
        uint32_t i = step < count ? step : count - 1;
        box = box_union(box, ref_box(&refs[i]));
        ids[i] = ref_id(&refs[i]);
    }
    return finish_leaf(node, box, range->first, count, ref_kind(refs), build->model);
}

/* Leaves a range for build_deferred_subtrees. The costs that it returns are placeholders, which
 * finish_top replaces. */
static subtree_costs defer_range(build_context *build, const ref_range *range, bvh2_node *node) {
    *node = (bvh2_node){.first = (uint32_t)build->subtrees.count,
                        .decisions = (uint32_t)BVH2_DEFERRED << KIND_SHIFT};
    deferred_subtree *subtree = snl_extend(build->job.memory, &build->subtrees, 1, sizeof *subtree);
    if (subtree) {
        subtree->range = *range;
    }
    build->failed |= !subtree;
    return (subtree_costs){quad_splat(1), quad_splat(1), BVH2_INNER};
}

SNL_INLINE deferred_subtree *subtree_at(const build_context *build, size_t index) {
    return (deferred_subtree *)build->subtrees.elements + index;
}

/* Reports the progress of a range that was split off `whole` references. If the host has cancelled,
 * the range shrinks to one reference, so that the recursion ends soon. */
SNL_INLINE void report_range(const build_context *build, uint32_t whole, ref_range *range) {
    if (SNL_RARELY(!snl_advance_by_part(build->job.progress, whole, range->count))) {
        range->count = 1;
    }
}

typedef subtree_costs subtree_builder(build_context *build, node_allocator *allocator,
                                      ref_range *range, bvh2_node *node);

typedef struct subtree_job {
    build_context *build;
    subtree_builder *builder;
} subtree_job;

enum { SIZE_CLASSES = 3 };

/* The loop passes over the subtrees once for each class of size, the largest first, so that no
 * worker is left with a large one at the end. */
static void build_deferred_subtree(void *context, size_t index, unsigned worker) {
    const subtree_job *job = context;
    build_context *build = job->build;
    deferred_subtree *subtree = subtree_at(build, index % build->subtrees.count);
    ref_range range = subtree->range;
    size_t size_class = (size_t)(range.count <= build->largest_subtree / 2) +
                        (size_t)(range.count <= build->largest_subtree / 4);
    if (size_class == index / build->subtrees.count) {
        report_range(build, UINT32_MAX, &range);
        subtree->costs = job->builder(build, &build->allocators[worker], &range, &subtree->root);
    }
}

static subtree_costs finish_top(const build_context *build, bvh2_node *node) {
    if (collapsed_kind(node) == BVH2_DEFERRED) {
        const deferred_subtree *subtree = subtree_at(build, node->first);
        *node = subtree->root;
        return subtree->costs;
    }
    bvh2_node *children = children_of(build, node);
    subtree_costs left = finish_top(build, &children[0]);
    subtree_costs right = finish_top(build, &children[1]);
    return join_children(node, children, &left, &right, build->model);
}

/* Builds all the deferred subtrees in parallel, and then the boxes and costs of the nodes above
 * them. */
static void build_deferred_subtrees(build_context *build, subtree_builder *builder) {
    if (!build->failed) {
        snl_parallel_for(build->job.workers, SIZE_CLASSES * build->subtrees.count,
                         build_deferred_subtree, &(subtree_job){build, builder});
        finish_top(build, &build->nodes[BVH2_ROOT]);
    }
}

#endif
