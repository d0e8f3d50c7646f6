/* Collapses the whole binary BVH into the scene's BVH8 nodes and packed leaves.
 *
 * The work is divided into tasks: one for the top few nodes, and one for each subtree below them.
 * Each task first lists its BVH8 nodes, which tells how much memory it needs. Once the scene's
 * arrays are allocated, it writes them. */
#ifndef SNELL_BVH_BUILDERS_COLLAPSE_TMPL_H
#define SNELL_BVH_BUILDERS_COLLAPSE_TMPL_H

#include "bvh/builders/collapse_node_tmpl.h"
#include "bvh/builders/leaf_writer_tmpl.h"

typedef struct collapse_task {
    /* Its elements are collapsed_node, in their final order. */
    _Alignas(64) snl_array wide_nodes;
    bool listed;         /* This stays false if memory ran out. */
    uint32_t root;       /* This is the index of a binary node. */
    uint32_t prefetched; /* Binary nodes up to this one have been prefetched. */
    /* An inner node with at most this many references starts another task. It is 0 in all but the
     * top task, so only that one adds tasks. */
    uint32_t largest_subtask;
    size_t slots[SNL_SHAPE_KINDS];
    size_t first_node, first_slot[SNL_SHAPE_KINDS];
} collapse_task;

typedef struct collapse_job {
    const build_context *build;
    snell_scene *scene;
    snl_array subtasks; /* Its elements are collapse_task. */
    collapse_task top;
} collapse_job;

SNL_INLINE collapse_task *task_at(collapse_job *job, size_t index) {
    return index == 0 ? &job->top : (collapse_task *)job->subtasks.elements + (index - 1);
}

SNL_INLINE collapsed_node *wide_node_at(const collapse_task *task, size_t index) {
    return (collapsed_node *)task->wide_nodes.elements + index;
}

SNL_INLINE bool starts_subtask(const collapse_task *task, const bvh2_node *binary) {
    return collapsed_kind(binary) == BVH2_INNER && binary->count <= task->largest_subtask;
}

/* A subtree's binary nodes lie together in about the order of this traversal, but it jumps among
 * them too much for the hardware prefetcher. */
SNL_INLINE void prefetch_binary_nodes(const build_context *build, collapse_task *task,
                                      uint32_t parent) {
    enum { AHEAD = 192 };
    const uint32_t first = build->nodes[parent].children;
    const uint32_t start = task->prefetched - first <= AHEAD ? task->prefetched : first;
    task->prefetched = first + AHEAD;
    for (size_t byte = start * sizeof(bvh2_node); byte < task->prefetched * sizeof(bvh2_node);
         byte += 64) {
        __builtin_prefetch((const char *)build->nodes + byte);
    }
}

/* Lists the BVH8 nodes of a subtree, and gives siblings adjacent indices. Returns false if memory
 * ran out. */
static bool list_wide_nodes(collapse_job *job, collapse_task *task, uint32_t parent, size_t index) {
    const build_context *build = job->build;
    collapsed_node *collapsed = wide_node_at(task, index);
    prefetch_binary_nodes(build, task, parent);
    collapse_node(build, parent, collapsed);
    const size_t first_node = task->wide_nodes.count;
    collapsed->first_node = (uint32_t)first_node;
    collapsed->first_task = 1 + (uint32_t)job->subtasks.count;
    uint32_t inner[SNL_BRANCHES];
    size_t inner_count = 0;
    for (size_t i = 0; i < collapsed->count; i++) {
        const bvh2_node *binary = &build->nodes[collapsed->children[i]];
        if (collapsed_kind(binary) != BVH2_INNER) {
            task->slots[collapsed_kind(binary)] += slots_for(collapsed_kind(binary), binary->count);
        } else if (starts_subtask(task, binary)) {
            collapse_task *subtask =
                snl_extend(build->job.memory, &job->subtasks, 1, sizeof *subtask);
            if (!subtask) {
                return false;
            }
            *subtask = (collapse_task){.root = collapsed->children[i]};
        } else {
            inner[inner_count++] = collapsed->children[i];
        }
    }
    bool listed =
        snl_extend(build->job.memory, &task->wide_nodes, inner_count, sizeof *collapsed) != NULL;
    for (size_t i = 0; listed && i < inner_count; i++) {
        listed = list_wide_nodes(job, task, inner[i], first_node + i);
    }
    return listed;
}

static void list_task(void *context, size_t index, unsigned worker) {
    (void)worker;
    /* Most trees have more references for each node, so the list seldom has to grow. */
    enum { REFS_PER_WIDE_NODE = 24 };
    collapse_job *job = context;
    collapse_task *task = task_at(job, index);
    const size_t refs = task->largest_subtask ? 0 : job->build->nodes[task->root].count;
    if (!task->listed && snl_make_room(job->build->job.memory, &task->wide_nodes,
                                       refs / REFS_PER_WIDE_NODE, sizeof(collapsed_node))) {
        task->wide_nodes.count = 1;
        task->listed = list_wide_nodes(job, task, task->root, 0);
    }
}

/* Writes one BVH8 node, and queues its leaves to be written. */
SNL_INLINE void write_node(collapse_job *job, const collapse_task *task, size_t position,
                           size_t next_slot[SNL_SHAPE_KINDS], leaf_queue *queue) {
    const collapsed_node *collapsed = wide_node_at(task, position);
    snl_node *node = &job->scene->nodes[task->first_node + position];
    write_boxes(node, job->build, collapsed);
    write_order(node, collapsed);
    memset(node->children, 0, sizeof node->children);
    size_t next_node = task->first_node + collapsed->first_node;
    size_t next_task = collapsed->first_task;
    for (size_t i = 0; i < collapsed->count; i++) {
        const bvh2_node *binary = &job->build->nodes[collapsed->children[i]];
        const unsigned kind = collapsed_kind(binary);
        if (kind == BVH2_INNER) {
            size_t child =
                starts_subtask(task, binary) ? task_at(job, next_task++)->first_node : next_node++;
            node->children[i] = (snl_reference)child << SNL_REFERENCE_SHIFT;
        } else {
            node->children[i] = leaf_reference((uint32_t)next_slot[kind], binary->count);
            next_slot[kind] += slots_for(kind, binary->count);
            queue_leaf(queue, node->children[i], job->build->ids + binary->first);
        }
    }
}

static void write_task(void *context, size_t index, unsigned worker) {
    (void)worker;
    enum { NODES_AHEAD = 3 };
    collapse_job *job = context;
    const collapse_task *task = task_at(job, index);
    size_t next_slot[SNL_SHAPE_KINDS];
    for (int kind = 0; kind < SNL_SHAPE_KINDS; kind++) {
        next_slot[kind] = job->scene->leaves.first_slot[kind] + task->first_slot[kind];
    }
    leaf_queue queue;
    queue.count = 0;
    for (size_t position = 0; position < task->wide_nodes.count; position++) {
        if (position + NODES_AHEAD < task->wide_nodes.count) {
            const collapsed_node *later = wide_node_at(task, position + NODES_AHEAD);
            for (size_t i = 0; i < later->count; i++) {
                __builtin_prefetch(&job->build->nodes[later->children[i]]);
                __builtin_prefetch(&job->build->nodes[later->children[i]].decisions);
            }
        }
        write_node(job, task, position, next_slot, &queue);
        if (queue.count > QUEUE_LENGTH - SNL_BRANCHES || position + 1 == task->wide_nodes.count) {
            if (!snl_advance(job->build->job.progress, queue.count)) {
                return;
            }
            write_queued_leaves(&queue, &job->scene->leaves, next_slot[SNL_TRIANGLE],
                                job->build->job.source);
        }
    }
}

/* Allocates the scene's arrays, and gives each task its offsets in them by a prefix sum. */
static bool allocate_bvh8(collapse_job *job) {
    size_t nodes = 0;
    size_t slots[SNL_SHAPE_KINDS] = {0};
    for (size_t i = 0; i <= job->subtasks.count; i++) {
        collapse_task *task = task_at(job, i);
        if (!task->listed) {
            return false;
        }
        task->first_node = nodes;
        nodes += task->wide_nodes.count;
        for (int kind = 0; kind < SNL_SHAPE_KINDS; kind++) {
            task->first_slot[kind] = slots[kind];
            slots[kind] += task->slots[kind];
        }
    }
    snell_scene *scene = job->scene;
    scene->nodes = snl_allocate(job->build->job.memory, nodes, sizeof *scene->nodes);
    scene->node_count = nodes;
    if (!scene->nodes || !snl_allocate_leaves(&scene->leaves, slots, NULL, &job->build->job) ||
        !snl_begin_stage(job->build->job.progress, SNL_LEAVES_WRITTEN,
                         slots[SNL_TRIANGLE] / SNL_LEAF_SIZE)) {
        return false;
    }
    scene->base_tree.node_count = nodes;
    for (int kind = 0; kind < SNL_SHAPE_KINDS; kind++) {
        scene->base_tree.slots[kind] = (uint32_t)slots[kind];
    }
    return true;
}

/* Fills the scene's nodes and leaves. Returns false if memory ran out. */
static bool collapse_to_bvh8(const build_context *build, snell_scene *scene) {
    const uint32_t largest_subtask = build->job.workers->count > 1 ? build->largest_subtree / 2 : 0;
    collapse_job job = {build, scene,
                        .top = {.root = BVH2_ROOT, .largest_subtask = largest_subtask}};
    list_task(&job, 0, 0);
    const size_t task_count = 1 + job.subtasks.count;
    if (job.top.listed && task_count > 1) {
        snl_parallel_for(build->job.workers, task_count, list_task, &job);
    }
    const bool allocated = allocate_bvh8(&job);
    if (allocated) {
        snl_parallel_for(build->job.workers, task_count, write_task, &job);
    }
    for (size_t i = 0; i < task_count; i++) {
        snl_release(task_at(&job, i)->wide_nodes.elements);
    }
    snl_release(job.subtasks.elements);
    return allocated;
}

#endif
