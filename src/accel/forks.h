/* What the builders of two-child trees share: the recursion, its threads, and the buckets. Each
 * brings its own rule for a split. */
#ifndef SNELL_ACCEL_FORKS_H
#define SNELL_ACCEL_FORKS_H

#include "accel/buckets.h"
#include "accel/items.h"

enum { SNL_NO_AXIS = 3 };

typedef struct snl_fork {
    uint32_t axis; /* SNL_NO_AXIS at a leaf */
    union {
        float plane;
        snl_reference bucket;
    };
} snl_fork;

/* Items that become one subtree. */
typedef struct snl_branch {
    snl_bounds cell;
    snl_item *items;
    uint32_t count, depth;
    size_t budget; /* how many items its leaves may hold, where a split copies some to both sides */
} snl_branch;

typedef struct snl_split {
    snl_fork fork;
    uint32_t counts[2];
    bool flat_items_go_up; /* those that lie in a kd-tree's plane */
} snl_split;

typedef struct snl_split_rule {
    /* False for a leaf. It may reorder the items. */
    bool (*choose)(const snell_build_options *options, const snl_branch *whole, snl_split *split);
    /* Sets the sides' cells and items, for which they have room. */
    void (*divide)(const snl_source *source, const snl_branch *whole, const snl_split *split,
                   snl_branch sides[2]);
    uint32_t leaf_size, max_depth; /* where the options give none */
} snl_split_rule;

/* Fills the scene's bounds, leaves and node_count. Returns that many forks, each followed by its
 * two subtrees, for the caller to release; or NULL. */
snl_fork *snl_build_forks(snell_scene *scene, const snl_job *job, const snl_split_rule *rule);

#endif
