/* Optimises a finished binary BVH by reinsertion, which moves subtrees to where they add the least
 * area (Bittner, Hapala and Havran 2013). In each round all workers search the tree while it stays
 * unchanged (Meister and Bittner 2018). The few subtrees that would gain are then moved one by one,
 * the best first. */
#ifndef SNELL_BVH_BUILDERS_REINSERTION_TMPL_H
#define SNELL_BVH_BUILDERS_REINSERTION_TMPL_H

#include "bvh/builders/context_tmpl.h"

/* A move must save this share of the area of the subtree's parent. */
#define MIN_GAIN 0.02F

/* A move makes `from` the sibling of `to`. If `to` is the root, there is no move. */
typedef struct subtree_move {
    uint32_t from, to;
    float gain;
    /* These locate its references in depth-first order. They break ties between gains, because node
     * indices vary with the number of workers. */
    uint32_t first, count;
} subtree_move;

/* A parallel pass over the tree has a task for each large node alone, and one for each whole
 * subtree below the large nodes. */
typedef struct tree_task {
    subtree_costs costs;
    uint32_t node, first;
} tree_task;

enum {
    SMALLEST_TASK = 256,
    LARGE_NODES_PER_LEVEL = 256,
    MAX_TASKS = 2 * LARGE_NODES_PER_LEVEL * SNL_MAX_DEPTH + 1
};

/* Siblings are adjacent, so a node's sibling is its index ^ 1, and a pair has one parent. */
typedef struct reinsertion {
    const build_context *build;
    uint32_t *parents; /* There is one for each pair of siblings. */
    uint8_t *heights;  /* There is one for each node. */
    subtree_move *moves;
    atomic_size_t move_count;
    tree_task *tasks; /* They are in depth-first order. */
    size_t task_count;
    uint32_t largest_task; /* A node with more references than this is large. */
    uint32_t *ids;         /* The ids are copied here in the tree's new order. */
} reinsertion;

/* A subtree that could collapse to one leaf is moved only as a whole. */
SNL_INLINE bool is_leaf_sized(const bvh2_node *subtree) {
    return subtree->count <= SNL_LEAF_SIZE;
}

SNL_INLINE uint32_t parent_of(const reinsertion *work, uint32_t node) {
    return work->parents[node / 2];
}

SNL_INLINE float area_of(const reinsertion *work, packed_box box) {
    return box_half_area(box, work->build->model.scale);
}

SNL_INLINE bool is_large(const reinsertion *work, uint32_t node) {
    return work->build->nodes[node].count > work->largest_task;
}

static void list_tasks(reinsertion *work, uint32_t node, uint32_t first) {
    work->tasks[work->task_count++] = (tree_task){.node = node, .first = first};
    if (is_large(work, node)) {
        const uint32_t children = work->build->nodes[node].children;
        list_tasks(work, children, first);
        list_tasks(work, children + 1, first + work->build->nodes[children].count);
    }
}

static void for_each_task(reinsertion *work, snl_loop_body *body) {
    work->task_count = 0;
    list_tasks(work, BVH2_ROOT, 0);
    snl_parallel_for(work->build->job.workers, work->task_count, body, work);
}

/* Searches at and below `node` for the best new sibling of `box`, by branch and bound. `gain` is
 * the area that its removal saves, less the growth of the nodes above `node`. */
static void search_below(const reinsertion *work, packed_box box, uint32_t node, float gain,
                         subtree_move *best) {
    /* Among boxes that all overlap, nothing would prune the search. */
    enum { MAX_VISITS = 256 };
    struct {
        uint32_t node;
        float gain;
    } stack[SNL_MAX_DEPTH + 1];
    const float least_cost = area_of(work, box);
    stack[0].node = node;
    stack[0].gain = gain;
    int visits_left = MAX_VISITS;
    for (size_t height = 1; height > 0 && visits_left > 0; visits_left--) {
        height--;
        if (stack[height].gain - least_cost <= best->gain) {
            continue;
        }
        const bvh2_node *subtree = &work->build->nodes[stack[height].node];
        float here = stack[height].gain - area_of(work, box_union(box, node_box(subtree)));
        if (here > best->gain) {
            best->gain = here;
            best->to = stack[height].node;
        }
        const float below = here + area_of(work, node_box(subtree));
        if (!is_leaf_sized(subtree) && below - least_cost > best->gain) {
            for (uint32_t side = 0; side < 2; side++, height++) {
                stack[height].node = subtree->children + side;
                stack[height].gain = below;
            }
        }
    }
}

/* Climbs from the subtree to the root, and searches below each sibling on the way. */
static void find_move(const reinsertion *work, subtree_move *move) {
    const bvh2_node *nodes = work->build->nodes;
    const packed_box box = node_box(&nodes[move->from]);
    uint32_t node = parent_of(work, move->from);
    float gain = area_of(work, node_box(&nodes[node]));
    move->gain = MIN_GAIN * gain;
    move->to = BVH2_ROOT;
    search_below(work, box, move->from ^ 1, gain, move);
    packed_box remaining = node_box(&nodes[move->from ^ 1]);
    while (node != BVH2_ROOT) {
        search_below(work, box, node ^ 1, gain, move);
        remaining = box_union(remaining, node_box(&nodes[node ^ 1]));
        node = parent_of(work, node);
        const float area = area_of(work, node_box(&nodes[node]));
        const float shrunk = area_of(work, remaining);
        if (node != BVH2_ROOT && gain - shrunk > move->gain) {
            move->gain = gain - shrunk;
            move->to = node;
        }
        gain += area - shrunk;
    }
}

static void collect_moves(reinsertion *work, uint32_t node, uint32_t first) {
    const bvh2_node *subtree = &work->build->nodes[node];
    if (node != BVH2_ROOT && parent_of(work, node) != BVH2_ROOT) {
        subtree_move move = {.from = node, .first = first, .count = subtree->count};
        find_move(work, &move);
        if (move.to != BVH2_ROOT) {
            work->moves[work->move_count++] = move;
        }
    }
    if (!is_large(work, node) && !is_leaf_sized(subtree)) {
        collect_moves(work, subtree->children, first);
        collect_moves(work, subtree->children + 1,
                      first + children_of(work->build, subtree)->count);
    }
}

static void find_moves(void *context, size_t index, unsigned worker) {
    (void)worker;
    reinsertion *work = context;
    collect_moves(work, work->tasks[index].node, work->tasks[index].first);
}

static void move_node(const reinsertion *work, uint32_t from, uint32_t to) {
    const bvh2_node subtree = work->build->nodes[to] = work->build->nodes[from];
    work->heights[to] = work->heights[from];
    if (subtree.children) {
        work->parents[subtree.children / 2] = to;
    }
}

SNL_INLINE uint8_t height_above_pair(const reinsertion *work, uint32_t one, uint32_t other) {
    const uint8_t *heights = work->heights;
    return (uint8_t)(1 + (heights[one] > heights[other] ? heights[one] : heights[other]));
}

static void refit_from(const reinsertion *work, uint32_t node) {
    for (;; node = parent_of(work, node)) {
        bvh2_node *subtree = &work->build->nodes[node];
        const bvh2_node *children = children_of(work->build, subtree);
        octet_store(subtree->box, box_union(node_box(&children[0]), node_box(&children[1])));
        subtree->count = children[0].count + children[1].count;
        work->heights[node] = height_above_pair(work, subtree->children, subtree->children + 1);
        if (node == BVH2_ROOT) {
            return;
        }
    }
}

static bool stays_shallow(const reinsertion *work, subtree_move move) {
    unsigned depth = height_above_pair(work, move.from, move.to);
    for (uint32_t node = move.to; node != BVH2_ROOT; node = parent_of(work, node)) {
        depth++;
    }
    return depth < SNL_MAX_DEPTH;
}

/* The old sibling replaces the parent, and the new sibling takes the index that this frees. */
static void make_move(const reinsertion *work, subtree_move move) {
    const uint32_t parent = parent_of(work, move.from);
    move_node(work, move.from ^ 1, parent);
    refit_from(work, parent_of(work, parent));
    move_node(work, move.to, move.from ^ 1);
    work->build->nodes[move.to].children = move.from & ~1U;
    work->parents[move.from / 2] = move.to;
    refit_from(work, move.to);
}

static int by_falling_gain(const void *left, const void *right) {
    const subtree_move *a = left;
    const subtree_move *b = right;
    if (a->gain != b->gain) {
        return a->gain < b->gain ? 1 : -1;
    }
    return a->first != b->first ? (a->first > b->first) - (a->first < b->first)
                                : (a->count < b->count) - (a->count > b->count);
}

static void reinsert_once(reinsertion *work) {
    work->move_count = 0;
    for_each_task(work, find_moves);
    const size_t found = work->move_count;
    qsort(work->moves, found, sizeof *work->moves, by_falling_gain);
    for (size_t i = 0; i < found; i++) {
        subtree_move move = work->moves[i];
        const uint32_t parent = parent_of(work, move.from);
        if (parent == BVH2_ROOT || is_leaf_sized(&work->build->nodes[parent])) {
            continue;
        }
        /* Earlier moves have changed the tree, so the search is made again. */
        find_move(work, &move);
        if (move.to != BVH2_ROOT && stays_shallow(work, move)) {
            make_move(work, move);
        }
    }
}

/* Records the parents and heights at and below `node`, of either the large nodes or the others. The
 * others must come first, since a height depends on the children's. */
static void link_nodes(const reinsertion *work, uint32_t node, bool large) {
    if (is_large(work, node) != large) {
        return;
    }
    const uint32_t children = work->build->nodes[node].children;
    if (children) {
        link_nodes(work, children, large);
        link_nodes(work, children + 1, large);
        work->parents[children / 2] = node;
    }
    work->heights[node] = children ? height_above_pair(work, children, children + 1) : 0;
}

static void link_task(void *context, size_t index, unsigned worker) {
    (void)worker;
    const reinsertion *work = context;
    link_nodes(work, work->tasks[index].node, false);
}

/* Computes a subtree's collapse costs anew. It also copies the ids in the tree's new order, so that
 * any two sibling leaves can collapse to one. */
static subtree_costs update_costs(const build_context *build, bvh2_node *subtree, uint32_t *ids,
                                  uint32_t first) {
    if (!subtree->children) {
        memcpy(ids + first, build->ids + subtree->first, subtree->count * sizeof *ids);
        subtree->first = first;
        return costs_of_leaf(subtree, build->model);
    }
    bvh2_node *children = children_of(build, subtree);
    subtree_costs left = update_costs(build, &children[0], ids, first);
    subtree_costs right = update_costs(build, &children[1], ids, first + children[0].count);
    return join_children(subtree, children, &left, &right, build->model);
}

static void update_task_costs(void *context, size_t index, unsigned worker) {
    (void)worker;
    const reinsertion *work = context;
    tree_task *task = &work->tasks[index];
    if (!is_large(work, task->node)) {
        task->costs =
            update_costs(work->build, &work->build->nodes[task->node], work->ids, task->first);
    }
}

static subtree_costs update_large_costs(const reinsertion *work, const tree_task **next) {
    const tree_task *task = (*next)++;
    if (!is_large(work, task->node)) {
        return task->costs;
    }
    bvh2_node *subtree = &work->build->nodes[task->node];
    subtree_costs left = update_large_costs(work, next);
    subtree_costs right = update_large_costs(work, next);
    return join_children(subtree, children_of(work->build, subtree), &left, &right,
                         work->build->model);
}

/* It sets build->failed if it fails. */
static void reinsert_subtrees(build_context *build) {
    enum { ROUNDS = 4 };
    const size_t nodes = build->reserved_nodes;
    const uint32_t refs = build->nodes[BVH2_ROOT].count;
    reinsertion work = {.build = build,
                        .largest_task = refs / LARGE_NODES_PER_LEVEL + SMALLEST_TASK,
                        .parents = snl_allocate(build->job.memory, nodes / 2, sizeof *work.parents),
                        .heights = snl_allocate(build->job.memory, nodes, sizeof *work.heights),
                        .moves = snl_allocate(build->job.memory, nodes, sizeof *work.moves),
                        .tasks =
                            snl_allocate(build->job.memory, nodes < MAX_TASKS ? nodes : MAX_TASKS,
                                         sizeof *work.tasks),
                        .ids = snl_allocate(build->job.memory, refs, sizeof *work.ids)};
    if (work.parents && work.heights && work.moves && work.tasks && work.ids) {
        for_each_task(&work, link_task);
        link_nodes(&work, BVH2_ROOT, true);
        for (int round = 0; round < ROUNDS && snl_advance(build->job.progress, 0); round++) {
            reinsert_once(&work);
        }
        for_each_task(&work, update_task_costs);
        update_large_costs(&work, &(const tree_task *){work.tasks});
    } else {
        build->failed = true;
    }
    snl_release(work.parents);
    snl_release(work.heights);
    snl_release(work.moves);
    snl_release(work.tasks);
    snl_release(build->ids);
    build->ids = work.ids;
}

#endif
