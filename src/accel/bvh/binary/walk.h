/* A ray through the two-child hierarchy, the nearer child first. Eight lanes. */
#ifndef SNELL_ACCEL_BVH_BINARY_WALK_H
#define SNELL_ACCEL_BVH_BINARY_WALK_H

#include "accel/bvh/binary/binary.h"
#include "accel/glance.h"
#include "accel/track.h"

typedef struct binary_walk {
    snl_search *search;
    track course;
    leaf_filter filter;
} binary_walk;

/* The distance at which the ray enters, or a NaN. */
SNL_INLINE double test_binary_node(const binary_walk *walk, const snl_binary_node *node,
                                   uint32_t depth) {
    if (walk->search->log) {
        snl_log_box(walk->search, SNELL_STEP_TEST_BOX, binary_bounds(node), depth, !node->children);
    }
    const stretch within = pass_through(&walk->course, binary_bounds(node));
    return within.entry <= within.exit ? within.entry : NAN;
}

static void enter_binary_node(binary_walk *walk, const snl_binary_node *node, uint32_t depth) {
    snl_search *search = walk->search;
    if (search->log) {
        snl_log_box(search, SNELL_STEP_ENTER_BOX, binary_bounds(node), depth, !node->children);
    }
    if (!node->children) {
        visit_bucket(search, &walk->filter, node->bucket, search->log != NULL);
        shorten_track(&walk->course, search);
        return;
    }
    const snl_binary_node *children = search->scene->binary_nodes + node->children;
    double entries[2];
    for (int side = 0; side < 2; side++) {
        entries[side] = test_binary_node(walk, &children[side], depth + 1);
    }
    const bool second_first = entries[1] < entries[0];
    for (int turn = 0; turn < 2; turn++) {
        if (entries[turn ^ second_first] <= walk->course.end && !is_over(search)) {
            enter_binary_node(walk, &children[turn ^ second_first], depth + 1);
        }
    }
}

static void walk_binary_bvh(snl_search *search) {
    binary_walk walk = {search, .course = make_track(search)};
    const glance seen = glance_at_search(search);
    make_filter(search, &seen, &walk.filter);
    const snl_binary_node *root = search->scene->binary_nodes;
    if (search->scene->items > 0 && !isnan(test_binary_node(&walk, root, 0))) {
        enter_binary_node(&walk, root, 0);
    }
}

#endif
