#include "accel/bvh/binary/binary.h"
#include "accel/bvh/median.h"
#include "accel/forks.h"

/* From HALVING_DEPTH on the heuristic gives way to the median, which ends within the greatest
 * depth. */
enum { BINS = 16, LEAF_SIZE = 2, HALVING_DEPTH = 56 };

static bool choose_median(const snell_build_options *options, const snl_branch *whole,
                          snl_split *split) {
    (void)options;
    *split =
        (snl_split){{0, .plane = NAN}, {whole->count / 2, whole->count - whole->count / 2}, false};
    return true;
}

typedef struct bin {
    snl_bounds box;
    uint32_t count;
    float first_center;
} bin;

static bin merge(bin a, bin b) {
    return (bin){unite(a.box, b.box), a.count + b.count,
                 a.first_center < b.first_center ? a.first_center : b.first_center};
}

/* Improves on *cost, if a split along this axis can. Each side costs its area times its count. */
static void try_axis(const snl_branch *whole, snl_bounds centers, uint32_t axis, float *cost,
                     snl_split *split) {
    const bin nothing = {empty_bounds(), 0, INFINITY};
    const double scale = (BINS - 0.01) / ((double)centers.upper[axis] - centers.lower[axis]);
    bin bins[BINS];
    bin above[BINS + 1];
    for (int i = 0; i < BINS; i++) {
        bins[i] = nothing;
    }
    for (const snl_item *item = whole->items; item < whole->items + whole->count; item++) {
        const float center = item_center(item)[axis];
        bin *own = &bins[(int)(((double)center - centers.lower[axis]) * scale)];
        *own = merge(*own, (bin){item_bounds(item), 1, center});
    }
    above[BINS] = nothing;
    for (int i = BINS - 1; i > 0; i--) {
        above[i] = merge(bins[i], above[i + 1]);
    }
    const float unit = unit_scale_of(whole->cell);
    bin below = nothing;
    for (int i = 1; i < BINS; i++) {
        below = merge(below, bins[i - 1]);
        const float both = half_area(below.box, unit) * (float)below.count +
                           half_area(above[i].box, unit) * (float)above[i].count;
        if (both < *cost) {
            *cost = both;
            *split = (snl_split){
                {axis, .plane = above[i].first_center}, {below.count, above[i].count}, false};
        }
    }
}

static bool choose_by_area(const snell_build_options *options, const snl_branch *whole,
                           snl_split *split) {
    choose_median(options, whole, split);
    const snl_bounds centers = bounds_of_hull(bound_centers(whole->items, whole->count));
    float cost = INFINITY;
    for (uint32_t axis = 0; axis < 3 && whole->depth < HALVING_DEPTH; axis++) {
        if (centers.lower[axis] < centers.upper[axis]) {
            try_axis(whole, centers, axis, &cost, split);
        }
    }
    return true;
}

/* A plane that is a NaN stands for the median. Its keys fit in the second side's room. */
static void divide(const snl_source *source, const snl_branch *whole, const snl_split *split,
                   snl_branch sides[2]) {
    (void)source;
    snl_item *next[2] = {sides[0].items, sides[1].items};
    if (isnan(split->fork.plane)) {
        hull centers[2];
        part_at_median(whole->items, whole->count, bound_centers(whole->items, whole->count),
                       (float *)(void *)next[1], next, centers);
    } else {
        for (const snl_item *item = whole->items; item < whole->items + whole->count; item++) {
            *next[item_center(item)[split->fork.axis] >= split->fork.plane]++ = *item;
        }
    }
    for (int side = 0; side < 2; side++) {
        sides[side].cell = bounds_of_hull(bound_items(sides[side].items, sides[side].count));
    }
}

typedef struct planting {
    snell_scene *scene;
    const snl_source *source;
    const snl_fork *next_fork;
    uint32_t next_node;
} planting;

static snl_bounds bound_bucket(const planting *job, snl_reference bucket) {
    snl_bounds all = empty_bounds();
    for (bucket_reader reader = open_bucket(job->scene, bucket); reader.leaf; read_on(&reader)) {
        const snl_leaf leaf = open_leaf(&job->scene->leaves, reader.leaf);
        for (size_t lane = 0; lane < leaf.count; lane++) {
            snl_bounds box;
            (void)snl_bound_primitive(job->source, leaf_id(leaf, lane), &box);
            all = unite(all, pad_bounds(box));
        }
    }
    return all;
}

static snl_bounds plant(planting *job, snl_binary_node *node) {
    const snl_fork fork = *job->next_fork++;
    const bool is_leaf = fork.axis == SNL_NO_AXIS;
    *node = (snl_binary_node){.children = is_leaf ? 0 : job->next_node,
                              .bucket = is_leaf ? fork.bucket : 0};
    job->next_node += is_leaf ? 0 : 2;
    snl_bounds box = bound_bucket(job, node->bucket);
    for (uint32_t side = 0; side < 2 && !is_leaf; side++) {
        box = unite(box, plant(job, &job->scene->binary_nodes[node->children + side]));
    }
    memcpy(node->lower, &box.lower, sizeof node->lower);
    memcpy(node->upper, &box.upper, sizeof node->upper);
    return box;
}

bool snl_build_binary_bvh(snell_scene *scene, const snl_job *job) {
    const snl_split_rule rule = {scene->options.structure == SNELL_MEDIAN ? choose_median
                                                                          : choose_by_area,
                                 divide, LEAF_SIZE, SNELL_MAX_TREE_DEPTH};
    snl_fork *forks = snl_build_forks(scene, job, &rule);
    scene->binary_nodes =
        forks ? snl_allocate(job->memory, scene->node_count, sizeof(snl_binary_node)) : NULL;
    if (scene->binary_nodes) {
        plant(&(planting){scene, job->source, forks, 1}, scene->binary_nodes);
    }
    snl_release(forks);
    return scene->binary_nodes != NULL;
}
