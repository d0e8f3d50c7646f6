/* Builds the textbook's binary BVH, by the binned surface-area heuristic or by the object
 * median. */
#include "bvh/builders/median_partition_tmpl.h"
#include "study/binary_bvh.h"
#include "study/binary_tree.h"

/* From HALVING_DEPTH on, the heuristic gives way to the median, so that no leaf lies deeper than
 * SNELL_MAX_TREE_DEPTH. */
enum { BINS = 16, LEAF_SIZE = 2, HALVING_DEPTH = 56 };

static bool choose_median(const snell_build_options *options, const snl_subtree *whole,
                          snl_split *split) {
    (void)options;
    *split =
        (snl_split){{0, .plane = NAN}, {whole->count / 2, whole->count - whole->count / 2}, false};
    return true;
}

typedef struct bin {
    snl_bounds box;
    uint32_t count;
    float first_centroid;
} bin;

static bin merge(bin a, bin b) {
    return (bin){unite(a.box, b.box), a.count + b.count,
                 a.first_centroid < b.first_centroid ? a.first_centroid : b.first_centroid};
}

/* Replaces *split if one along this axis costs less than *cost. Each side costs its area times its
 * count. */
static void try_axis(const snl_subtree *whole, snl_bounds centroids, uint32_t axis, float *cost,
                     snl_split *split) {
    const bin nothing = {empty_bounds(), 0, INFINITY};
    const double scale = (BINS - 0.01) / ((double)centroids.upper[axis] - centroids.lower[axis]);
    bin bins[BINS];
    bin above[BINS + 1];
    for (int i = 0; i < BINS; i++) {
        bins[i] = nothing;
    }
    for (const snl_primitive_ref *ref = whole->refs; ref < whole->refs + whole->count; ref++) {
        const float centroid = ref_centroid(ref)[axis];
        bin *own = &bins[(int)(((double)centroid - centroids.lower[axis]) * scale)];
        *own = merge(*own, (bin){ref_bounds(ref), 1, centroid});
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
                {axis, .plane = above[i].first_centroid}, {below.count, above[i].count}, false};
        }
    }
}

static bool choose_by_sah(const snell_build_options *options, const snl_subtree *whole,
                          snl_split *split) {
    choose_median(options, whole, split);
    const snl_bounds centroids = unpack_bounds(bound_centroids(whole->refs, whole->count));
    float cost = INFINITY;
    for (uint32_t axis = 0; axis < 3 && whole->depth < HALVING_DEPTH; axis++) {
        if (centroids.lower[axis] < centroids.upper[axis]) {
            try_axis(whole, centroids, axis, &cost, split);
        }
    }
    return true;
}

/* A plane that is a NaN stands for the median. The second side's memory is large enough to hold the
 * median's keys first. */
static void divide(const snl_source *source, const snl_subtree *whole, const snl_split *split,
                   snl_subtree sides[2]) {
    (void)source;
    snl_primitive_ref *next[2] = {sides[0].refs, sides[1].refs};
    if (isnan(split->node.plane)) {
        packed_box centroids[2];
        partition_at_median(whole->refs, whole->count, bound_centroids(whole->refs, whole->count),
                            (float *)(void *)next[1], next, centroids);
    } else {
        for (const snl_primitive_ref *ref = whole->refs; ref < whole->refs + whole->count; ref++) {
            *next[ref_centroid(ref)[split->node.axis] >= split->node.plane]++ = *ref;
        }
    }
    for (int side = 0; side < 2; side++) {
        sides[side].cell = unpack_bounds(bound_refs(sides[side].refs, sides[side].count));
    }
}

typedef struct layout_job {
    snell_scene *scene;
    const snl_source *source;
    const snl_tree_node *next_input;
    uint32_t next_node;
} layout_job;

static snl_bounds bound_bucket(const layout_job *job, snl_reference bucket) {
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

/* Writes the next subtree with siblings adjacent, and returns its box. */
static snl_bounds write_subtree(layout_job *job, snl_binary_node *node) {
    const snl_tree_node input = *job->next_input++;
    const bool is_leaf = input.axis == SNL_NO_AXIS;
    *node = (snl_binary_node){.children = is_leaf ? 0 : job->next_node,
                              .bucket = is_leaf ? input.bucket : 0};
    job->next_node += is_leaf ? 0 : 2;
    snl_bounds box = bound_bucket(job, node->bucket);
    for (uint32_t side = 0; side < 2 && !is_leaf; side++) {
        box = unite(box, write_subtree(job, &job->scene->binary_nodes[node->children + side]));
    }
    memcpy(node->lower, &box.lower, sizeof node->lower);
    memcpy(node->upper, &box.upper, sizeof node->upper);
    return box;
}

bool snl_build_binary_bvh(snell_scene *scene, const snl_build_job *job) {
    const snl_split_rule rule = {scene->options.structure == SNELL_MEDIAN ? choose_median
                                                                          : choose_by_sah,
                                 divide, LEAF_SIZE, SNELL_MAX_TREE_DEPTH};
    snl_tree_node *nodes = snl_build_binary_tree(scene, job, &rule);
    scene->binary_nodes =
        nodes ? snl_allocate(job->memory, scene->node_count, sizeof(snl_binary_node)) : NULL;
    if (scene->binary_nodes) {
        write_subtree(&(layout_job){scene, job->source, nodes, 1}, scene->binary_nodes);
    }
    snl_release(nodes);
    return scene->binary_nodes != NULL;
}
