/* Improves a finished draft by moving subtrees to where they add the least area (Bittner, Hapala
 * and Havran 2013). In each round all workers search the tree while it stands still (Meister and
 * Bittner 2018). The few subtrees that would gain are then moved one by one, the best first. */
#ifndef SNELL_ACCEL_BVH_BUILD_REINSERT_H
#define SNELL_ACCEL_BVH_BUILD_REINSERT_H

#include "accel/bvh/build/site.h"

/* A move must save this share of the area of the subtree's parent. */
#define LEAST_GAIN 0.02F

/* `from` becomes the sibling of `to`. With `to` at the root there is no move. */
typedef struct subtree_move {
    uint32_t from, to;
    float gain;
    uint32_t rank; /* in a walk of the tree; it breaks ties, as indices vary with the workers */
} subtree_move;

/* Siblings lie side by side, so a node's sibling is its index ^ 1, and a pair has one parent. */
typedef struct reinsertion {
    const build_site *site;
    uint32_t *parents; /* by pair */
    uint8_t *heights;  /* by node */
    subtree_move *moves;
    size_t move_count;
} reinsertion;

/* What could be one leaf moves as one. */
SNL_INLINE bool is_unit(const draft_node *draft) {
    return draft->count <= SNL_LEAF_SIZE;
}

SNL_INLINE uint32_t parent_of(const reinsertion *work, uint32_t node) {
    return work->parents[node / 2];
}

SNL_INLINE float area_of(const reinsertion *work, hull box) {
    return hull_area(box, work->site->pricing.scale);
}

static void list_movable(reinsertion *work, uint32_t node) {
    const draft_node *draft = &work->site->drafts[node];
    if (is_unit(draft)) {
        return;
    }
    for (uint32_t child = draft->children; child < draft->children + 2; child++) {
        if (node != DRAFT_ROOT) {
            const uint32_t rank = (uint32_t)work->move_count++;
            work->moves[rank] = (subtree_move){.from = child, .rank = rank};
        }
        list_movable(work, child);
    }
}

/* Looks for the best neighbour for `box` at or below `node`. `gain` is what its removal saves, less
 * the growth of the nodes above `node`. */
static void search_below(const reinsertion *work, hull box, uint32_t node, float gain,
                         subtree_move *best) {
    /* Among boxes that all overlap, nothing would prune the search. */
    enum { MOST_VISITS = 256 };
    struct {
        uint32_t node;
        float gain;
    } stack[SNL_MAX_DEPTH + 1];
    const float least_cost = area_of(work, box);
    stack[0].node = node;
    stack[0].gain = gain;
    int visits_left = MOST_VISITS;
    for (size_t height = 1; height > 0 && visits_left > 0; visits_left--) {
        height--;
        if (stack[height].gain - least_cost <= best->gain) {
            continue;
        }
        const draft_node *draft = &work->site->drafts[stack[height].node];
        float here = stack[height].gain - area_of(work, hull_around(box, draft_hull(draft)));
        if (here > best->gain) {
            best->gain = here;
            best->to = stack[height].node;
        }
        const float below = here + area_of(work, draft_hull(draft));
        if (!is_unit(draft) && below - least_cost > best->gain) {
            for (uint32_t side = 0; side < 2; side++, height++) {
                stack[height].node = draft->children + side;
                stack[height].gain = below;
            }
        }
    }
}

/* Climbs from the subtree to the root, and searches below each sibling on the way. */
static void find_move(const reinsertion *work, subtree_move *move) {
    const draft_node *drafts = work->site->drafts;
    const hull box = draft_hull(&drafts[move->from]);
    uint32_t node = parent_of(work, move->from);
    float gain = area_of(work, draft_hull(&drafts[node]));
    move->gain = LEAST_GAIN * gain;
    move->to = DRAFT_ROOT;
    search_below(work, box, move->from ^ 1, gain, move);
    hull remaining = draft_hull(&drafts[move->from ^ 1]);
    while (node != DRAFT_ROOT) {
        search_below(work, box, node ^ 1, gain, move);
        remaining = hull_around(remaining, draft_hull(&drafts[node ^ 1]));
        node = parent_of(work, node);
        const float area = area_of(work, draft_hull(&drafts[node]));
        const float shrunk = area_of(work, remaining);
        if (node != DRAFT_ROOT && gain - shrunk > move->gain) {
            move->gain = gain - shrunk;
            move->to = node;
        }
        gain += area - shrunk;
    }
}

enum { MOVES_PER_TASK = 256 };

static void find_moves(void *context, size_t index, unsigned worker) {
    (void)worker;
    const reinsertion *work = context;
    for (size_t i = index * MOVES_PER_TASK;
         i < (index + 1) * MOVES_PER_TASK && i < work->move_count; i++) {
        find_move(work, &work->moves[i]);
    }
}

static void move_draft(const reinsertion *work, uint32_t from, uint32_t to) {
    const draft_node draft = work->site->drafts[to] = work->site->drafts[from];
    work->heights[to] = work->heights[from];
    if (draft.children) {
        work->parents[draft.children / 2] = to;
    }
}

SNL_INLINE uint8_t height_above_pair(const reinsertion *work, uint32_t one, uint32_t other) {
    const uint8_t *heights = work->heights;
    return (uint8_t)(1 + (heights[one] > heights[other] ? heights[one] : heights[other]));
}

static void refit_from(const reinsertion *work, uint32_t node) {
    for (;; node = parent_of(work, node)) {
        draft_node *draft = &work->site->drafts[node];
        const draft_node *children = children_of(work->site, draft);
        octet_store(draft->box, hull_around(draft_hull(&children[0]), draft_hull(&children[1])));
        draft->count = children[0].count + children[1].count;
        work->heights[node] = height_above_pair(work, draft->children, draft->children + 1);
        if (node == DRAFT_ROOT) {
            return;
        }
    }
}

static bool stays_shallow(const reinsertion *work, subtree_move move) {
    unsigned depth = height_above_pair(work, move.from, move.to);
    for (uint32_t node = move.to; node != DRAFT_ROOT; node = parent_of(work, node)) {
        depth++;
    }
    return depth < SNL_MAX_DEPTH;
}

/* The old sibling takes the parent's place, and leaves its own to the new one. */
static void make_move(const reinsertion *work, subtree_move move) {
    const uint32_t parent = parent_of(work, move.from);
    move_draft(work, move.from ^ 1, parent);
    refit_from(work, parent_of(work, parent));
    move_draft(work, move.to, move.from ^ 1);
    work->site->drafts[move.to].children = move.from & ~1U;
    work->parents[move.from / 2] = move.to;
    refit_from(work, move.to);
}

static int by_falling_gain(const void *left, const void *right) {
    const subtree_move *a = left;
    const subtree_move *b = right;
    return a->gain != b->gain ? (a->gain < b->gain) - (a->gain > b->gain)
                              : (a->rank > b->rank) - (a->rank < b->rank);
}

static void reinsert_once(reinsertion *work) {
    work->move_count = 0;
    list_movable(work, DRAFT_ROOT);
    snl_parallel_for(work->site->workers, (work->move_count + MOVES_PER_TASK - 1) / MOVES_PER_TASK,
                     find_moves, work);
    size_t found = 0;
    for (size_t i = 0; i < work->move_count; i++) {
        work->moves[found] = work->moves[i];
        found += work->moves[i].to != DRAFT_ROOT;
    }
    qsort(work->moves, found, sizeof *work->moves, by_falling_gain);
    for (size_t i = 0; i < found; i++) {
        subtree_move move = work->moves[i];
        const uint32_t parent = parent_of(work, move.from);
        if (parent == DRAFT_ROOT || is_unit(&work->site->drafts[parent])) {
            continue;
        }
        /* Earlier moves have changed the tree. */
        find_move(work, &move);
        if (move.to != DRAFT_ROOT && stays_shallow(work, move)) {
            make_move(work, move);
        }
    }
}

static void survey(const reinsertion *work, uint32_t node) {
    const uint32_t children = work->site->drafts[node].children;
    work->heights[node] = 0;
    if (children) {
        work->parents[children / 2] = node;
        survey(work, children);
        survey(work, children + 1);
        work->heights[node] = height_above_pair(work, children, children + 1);
    }
}

/* Also copies the ids in the tree's new order, so that any two neighbours can become one leaf. */
static subtree_costs plan_again(const build_site *site, draft_node *draft, uint32_t *ids,
                                uint32_t first) {
    if (!draft->children) {
        memcpy(ids + first, site->ids + draft->first, draft->count * sizeof *ids);
        draft->first = first;
        return price_leaf(draft, site->pricing);
    }
    draft_node *children = children_of(site, draft);
    subtree_costs left = plan_again(site, &children[0], ids, first);
    subtree_costs right = plan_again(site, &children[1], ids, first + children[0].count);
    return join_children(draft, children, &left, &right, site->pricing);
}

/* Reports a failure in site->out_of_memory. */
static void reinsert_subtrees(build_site *site) {
    enum { ROUNDS = 4 };
    const size_t nodes = site->claimed;
    reinsertion work = {.site = site,
                        .parents = snl_allocate_aligned(nodes / 2, sizeof *work.parents),
                        .heights = snl_allocate_aligned(nodes, sizeof *work.heights),
                        .moves = snl_allocate_aligned(nodes, sizeof *work.moves)};
    uint32_t *ids = snl_allocate_aligned(site->drafts[DRAFT_ROOT].count, sizeof *ids);
    if (work.parents && work.heights && work.moves && ids) {
        survey(&work, DRAFT_ROOT);
        for (int round = 0; round < ROUNDS; round++) {
            reinsert_once(&work);
        }
        plan_again(site, &site->drafts[DRAFT_ROOT], ids, 0);
    } else {
        site->out_of_memory = true;
    }
    snl_free_aligned(work.parents);
    snl_free_aligned(work.heights);
    snl_free_aligned(work.moves);
    snl_free_aligned(site->ids);
    site->ids = ids;
}

#endif
