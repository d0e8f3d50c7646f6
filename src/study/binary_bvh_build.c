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

/* Each side of a split costs its area times its count. */
static float cost_of_side(snl_bounds box, uint32_t count, float unit) {
    return half_area(box, unit) * (float)count;
}

typedef struct candidate_split {
    snl_split split;
    float cost;
} candidate_split;

/* Lists the splits between this axis's bins, and returns how many there are. An empty bin would
 * only repeat the split before it. */
static size_t list_on_axis(const snl_subtree *whole, snl_bounds centroids, uint32_t axis,
                           candidate_split *candidates) {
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
    size_t count = 0;
    for (int i = 1; i < BINS; i++) {
        below = merge(below, bins[i - 1]);
        if (bins[i - 1].count > 0) {
            candidates[count++] = (candidate_split){
                {{axis, .plane = above[i].first_centroid}, {below.count, above[i].count}, false},
                cost_of_side(below.box, below.count, unit) +
                    cost_of_side(above[i].box, above[i].count, unit)};
        }
    }
    return count;
}

/* The median comes first. It has no cost, since the heuristic takes it only for lack of another. */
static size_t list_candidates(const snl_subtree *whole,
                              candidate_split candidates[SNELL_MAX_SPLITS]) {
    _Static_assert(SNELL_MAX_SPLITS == 1 + 3 * (BINS - 1), "every candidate has room");
    candidates[0].cost = INFINITY;
    choose_median(NULL, whole, &candidates[0].split);
    const snl_bounds centroids = unpack_bounds(bound_centroids(whole->refs, whole->count));
    size_t count = 1;
    for (uint32_t axis = 0; axis < 3 && whole->depth < HALVING_DEPTH; axis++) {
        if (centroids.lower[axis] < centroids.upper[axis]) {
            count += list_on_axis(whole, centroids, axis, candidates + count);
        }
    }
    return count;
}

static size_t find_cheapest(const candidate_split *candidates, size_t count) {
    size_t best = 0;
    for (size_t i = 1; i < count; i++) {
        best = candidates[i].cost < candidates[best].cost ? i : best;
    }
    return best;
}

static bool choose_by_sah(const snell_build_options *options, const snl_subtree *whole,
                          snl_split *split) {
    (void)options;
    candidate_split candidates[SNELL_MAX_SPLITS];
    *split = candidates[find_cheapest(candidates, list_candidates(whole, candidates))].split;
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

/* Carries the split out, into sides that have room for all the references, to measure them. */
static snell_split describe_split(const snl_subtree *whole, const snl_split *split,
                                  const double anchor[3], snl_subtree sides[2]) {
    sides[0].count = split->counts[0];
    sides[1].count = split->counts[1];
    divide(NULL, whole, split, sides);
    const size_t axis =
        isnan(split->node.plane)
            ? quad_largest_axis(box_extent(bound_centroids(whole->refs, whole->count)))
            : split->node.axis;
    const double last_below =
        unpack_bounds(bound_centroids(sides[0].refs, sides[0].count)).upper[axis];
    const double first_above =
        unpack_bounds(bound_centroids(sides[1].refs, sides[1].count)).lower[axis];
    /* Those centroids are doubled. */
    snell_split made = {(last_below + first_above) / 4 + anchor[axis], .axis = (uint32_t)axis};
    const float unit = unit_scale_of(whole->cell);
    const double whole_area = greater(half_area(whole->cell, unit), FLT_MIN);
    for (int side = 0; side < 2; side++) {
        made.counts[side] = sides[side].count;
        made.shares[side] = half_area(sides[side].cell, unit) / whole_area;
        made.cost += cost_of_side(sides[side].cell, sides[side].count, unit) / whole_area;
        for (int i = 0; i < 3; i++) {
            made.lower[side][i] = sides[side].cell.lower[i] + anchor[i];
            made.upper[side][i] = sides[side].cell.upper[i] + anchor[i];
        }
    }
    return made;
}

size_t snl_describe_splits(const snl_subtree *whole, const double anchor[3],
                           snl_primitive_ref *scratch, snell_split splits[SNELL_MAX_SPLITS]) {
    candidate_split candidates[SNELL_MAX_SPLITS];
    const size_t count = list_candidates(whole, candidates);
    snl_subtree sides[2] = {{.refs = scratch}, {.refs = scratch + whole->count}};
    for (size_t i = 0; i < count; i++) {
        splits[i] = describe_split(whole, &candidates[i].split, anchor, sides);
    }
    splits[find_cheapest(candidates, count)].is_cheapest = 1;
    return count;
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
