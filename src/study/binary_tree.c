/* Builds a binary tree from the top down. One thread splits the top, the workers share the subtrees
 * below it, and the results are concatenated in depth-first order. */
#include "study/binary_tree.h"

/* The top is split into about SUBTREES subtrees whatever the number of workers, so that the tree
 * never depends on that number. */
enum { SUBTREES = 32, SMALLEST_SHARED = 2048, SPARE_BUDGET = 1024, BUDGET_PER_REF = 6 };

/* A run of nodes in depth-first order: one node of the top, or a whole subtree. Until the buckets
 * are made, a leaf's `bucket` holds the number of its ids. */
typedef struct segment {
    _Alignas(64) snl_subtree subtree; /* It has references only if it is still to be built. */
    snl_array nodes, ids;
} segment;

typedef struct tree_job {
    const snl_build_job *build;
    const snell_build_options *options;
    const snl_split_rule *rule;
    uint32_t leaf_size, max_depth, largest_subtree;
    snl_array segments;
    atomic_bool failed;
} tree_job;

static void add_node(tree_job *job, segment *run, snl_tree_node node) {
    snl_tree_node *place = snl_extend(job->build->memory, &run->nodes, 1, sizeof node);
    if (place) {
        *place = node;
    } else {
        job->failed = true;
    }
}

static void add_leaf(tree_job *job, segment *run, const snl_subtree *subtree) {
    uint32_t *ids = snl_extend(job->build->memory, &run->ids, subtree->count, sizeof *ids);
    for (uint32_t i = 0; ids && i < subtree->count; i++) {
        ids[i] = ref_id(&subtree->refs[i]);
    }
    if (!ids) {
        job->failed = true;
    }
    add_node(job, run, (snl_tree_node){SNL_NO_AXIS, .bucket = subtree->count});
}

/* Adds the subtree's root, and releases its references. Returns false if that root is a leaf, or if
 * the build has failed. */
static bool split_once(tree_job *job, segment *run, const snl_subtree *whole,
                       snl_subtree sides[2]) {
    snl_split split;
    bool splits = !job->failed && whole->count > job->leaf_size && whole->depth < job->max_depth &&
                  job->rule->choose(job->options, whole, &split);
    for (int side = 0; splits && side < 2; side++) {
        const size_t share =
            whole->budget * split.counts[side] / ((size_t)split.counts[0] + split.counts[1]);
        sides[side] = (snl_subtree){
            .refs = snl_allocate(job->build->memory, split.counts[side], sizeof(snl_primitive_ref)),
            split.counts[side],
            whole->depth + 1,
            share};
    }
    if (splits && (!sides[0].refs || !sides[1].refs ||
                   !snl_advance_by_part(job->build->progress, whole->count, sides[0].count) ||
                   !snl_advance_by_part(job->build->progress, whole->count, sides[1].count))) {
        snl_release(sides[0].refs);
        snl_release(sides[1].refs);
        job->failed = true;
        splits = false;
    }
    if (splits) {
        job->rule->divide(job->build->source, whole, &split, sides);
        add_node(job, run, split.node);
    } else if (!job->failed) {
        add_leaf(job, run, whole);
    }
    snl_release(whole->refs);
    return splits;
}

/* What the first side leaves of its budget goes to the second. */
static void build_subtree(tree_job *job, segment *run, const snl_subtree *whole) {
    snl_subtree sides[2];
    if (split_once(job, run, whole, sides)) {
        const size_t before = run->ids.count;
        build_subtree(job, run, &sides[0]);
        sides[1].budget = whole->budget - (run->ids.count - before);
        build_subtree(job, run, &sides[1]);
    }
}

static void build_segment(void *context, size_t index, unsigned worker) {
    (void)worker;
    tree_job *job = context;
    segment *run = (segment *)job->segments.elements + index;
    if (run->subtree.refs) {
        build_subtree(job, run, &run->subtree);
    }
}

static void build_top(tree_job *job, const snl_subtree *whole) {
    segment *run = snl_extend(job->build->memory, &job->segments, 1, sizeof *run);
    if (!run) {
        job->failed = true;
        snl_release(whole->refs);
        return;
    }
    *run = (segment){.subtree = {.refs = NULL}};
    snl_subtree sides[2];
    if (whole->count <= job->largest_subtree) {
        run->subtree = *whole;
    } else if (split_once(job, run, whole, sides)) {
        build_top(job, &sides[0]);
        build_top(job, &sides[1]);
    }
}

/* Appends a segment's array to `whole`, unless that is NULL, and releases the segment's. */
static void join_array(snl_array *part, void *whole, size_t *count, size_t size) {
    if (whole && part->count > 0) {
        memcpy((char *)whole + *count * size, part->elements, part->count * size);
    }
    *count += part->count;
    snl_release(part->elements);
}

static bool make_buckets(snell_scene *scene, const snl_build_job *build, snl_tree_node *nodes,
                         const uint32_t *ids) {
    const size_t leaves = (scene->node_count + 1) / 2;
    uint32_t *starts = snl_allocate(build->memory, 2 * leaves + 1, sizeof *starts);
    if (!starts) {
        return false;
    }
    snl_reference *buckets = starts + leaves + 1;
    starts[0] = 0;
    for (size_t i = 0, leaf = 0; i < scene->node_count; i++) {
        if (nodes[i].axis == SNL_NO_AXIS) {
            starts[leaf + 1] = starts[leaf] + nodes[i].bucket;
            leaf++;
        }
    }
    const bool made =
        snl_fill_buckets(scene, build, ids, starts, leaves, buckets) && !build->progress->cancelled;
    for (size_t i = 0, leaf = 0; made && i < scene->node_count; i++) {
        if (nodes[i].axis == SNL_NO_AXIS) {
            nodes[i].bucket = buckets[leaf++];
        }
    }
    snl_release(starts);
    return made;
}

static snl_tree_node *join_segments(snell_scene *scene, tree_job *job) {
    segment *runs = job->segments.elements;
    size_t node_count = 0;
    size_t ids_count = 0;
    for (size_t i = 0; i < job->segments.count; i++) {
        node_count += runs[i].nodes.count;
        ids_count += runs[i].ids.count;
    }
    snl_memory *memory = job->build->memory;
    snl_tree_node *nodes = job->failed ? NULL : snl_allocate(memory, node_count, sizeof *nodes);
    uint32_t *ids = nodes ? snl_allocate(memory, ids_count, sizeof *ids) : NULL;
    ids_count = 0;
    for (size_t i = 0; i < job->segments.count; i++) {
        join_array(&runs[i].nodes, nodes, &scene->node_count, sizeof *nodes);
        join_array(&runs[i].ids, ids, &ids_count, sizeof *ids);
    }
    snl_release(runs);
    if (!ids || !make_buckets(scene, job->build, nodes, ids)) {
        snl_release(nodes);
        nodes = NULL;
    }
    snl_release(ids);
    return nodes;
}

snl_tree_node *snl_build_binary_tree(snell_scene *scene, const snl_build_job *job,
                                     const snl_split_rule *rule) {
    snl_primitive_ref *refs = snl_list_refs(scene, job);
    if (!refs) {
        return NULL;
    }
    const snell_build_options *options = &scene->options;
    tree_job work = {job,
                     options,
                     rule,
                     options->leaf_size ? options->leaf_size : rule->leaf_size,
                     options->max_depth ? options->max_depth : rule->max_depth,
                     .largest_subtree =
                         (uint32_t)(scene->primitive_count / SUBTREES + SMALLEST_SHARED)};
    const size_t budget = BUDGET_PER_REF * scene->primitive_count + SPARE_BUDGET;
    build_top(&work, &(snl_subtree){scene->bounds, refs, (uint32_t)scene->primitive_count, 0,
                                    budget < SNL_MOST_SLOTS ? budget : SNL_MOST_SLOTS - 1});
    snl_parallel_for(job->workers, work.segments.count, build_segment, &work);
    return join_segments(scene, &work);
}
