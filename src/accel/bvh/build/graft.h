/* A small tree for the primitives that a refit brings back to life. Each has a leaf to itself. */
#ifndef SNELL_ACCEL_BVH_BUILD_GRAFT_H
#define SNELL_ACCEL_BVH_BUILD_GRAFT_H

#include "accel/bvh/bvh.h"
#include "accel/bvh/median.h"

SNL_INLINE void set_child_bounds(snl_node *node, size_t child, snl_bounds box) {
    for (int axis = 0; axis < 3; axis++) {
        node->planes[axis][0][child] = box.lower[axis];
        node->planes[axis][1][child] = box.upper[axis];
    }
}

/* A node with no children, which keeps one order for all rays. */
static void clear_node(snl_node *node) {
    for (uint32_t child = 0; child < SNL_BRANCHES; child++) {
        set_child_bounds(node, child, empty_bounds());
        node->children[child] = 0;
        node->order[child] = child * 011111111;
    }
}

typedef struct grafting {
    snell_scene *scene;
    const snl_source *source;
    float *keys;
    uint32_t next_slot[SNL_SHAPE_KINDS];
} grafting;

/* The most nodes that so many items take. Each but the last of a level has eight children. */
static size_t graft_nodes(size_t items) {
    size_t nodes = 0;
    for (size_t level = 1; level < items; level *= SNL_BRANCHES) {
        nodes += level;
    }
    return nodes;
}

/* Gives the items so many of a node's children, from `child` on. `spare` has room for them all. */
static void graft_items(grafting *job, snl_node *node, size_t child, size_t places, snl_item *items,
                        snl_item *spare, uint32_t count) {
    snell_scene *scene = job->scene;
    if (count > 1 && places > 1) {
        const uint32_t half = count / 2;
        hull centers[2];
        part_at_median(items, count, bound_centers(items, count), job->keys,
                       (snl_item *[2]){spare, spare + half}, centers);
        graft_items(job, node, child, places / 2, spare, items, half);
        graft_items(job, node, child + places / 2, places / 2, spare + half, items + half,
                    count - half);
        return;
    }
    set_child_bounds(node, child, pad_bounds(bounds_of_hull(bound_items(items, count))));
    if (count == 1) {
        node->children[child] = leaf_reference(job->next_slot[item_kind(items)]++, 1);
        snl_write_leaf(&scene->leaves, node->children[child], &(uint32_t){item_id(items)},
                       job->source);
        return;
    }
    node->children[child] = (snl_reference)scene->node_count << SNL_REFERENCE_SHIFT;
    snl_node *inner = &scene->nodes[scene->node_count++];
    clear_node(inner);
    graft_items(job, inner, 0, SNL_BRANCHES, items, spare, count);
}

#endif
