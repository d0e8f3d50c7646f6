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
    /* Its items' place in the tree's order. This breaks ties, as indices vary with the workers. */
    uint32_t first, count;
} subtree_move;

/* A walk of the tree is shared out in pieces: each large node alone, and each subtree below them.
 */
typedef struct walk_piece {
    subtree_costs costs;
    uint32_t node, first;
} walk_piece;

enum {
    SMALLEST_SHARE = 256,
    LARGE_NODES_ABREAST = 256,
    MOST_PIECES = 2 * LARGE_NODES_ABREAST * SNL_MAX_DEPTH + 1
};

/* Siblings lie side by side, so a node's sibling is its index ^ 1, and a pair has one parent. */
typedef struct reinsertion {
    const build_site *site;
    uint32_t *parents; /* by pair */
    uint8_t *heights;  /* by node */
    subtree_move *moves;
    atomic_size_t move_count;
    walk_piece *pieces; /* parents first */
    size_t piece_count;
    uint32_t largest_piece; /* in items */
    uint32_t *ids;          /* in the tree's new order */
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

SNL_INLINE bool is_large(const reinsertion *work, uint32_t node) {
    return work->site->drafts[node].count > work->largest_piece;
}

static void list_pieces(reinsertion *work, uint32_t node, uint32_t first) {
    work->pieces[work->piece_count++] = (walk_piece){.node = node, .first = first};
    if (is_large(work, node)) {
        const uint32_t children = work->site->drafts[node].children;
        list_pieces(work, children, first);
        list_pieces(work, children + 1, first + work->site->drafts[children].count);
    }
}

static void for_each_piece(reinsertion *work, snl_loop_body *body) {
    work->piece_count = 0;
    list_pieces(work, DRAFT_ROOT, 0);
    snl_parallel_for(work->site->workers, work->piece_count, body, work);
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

static void collect_moves(reinsertion *work, uint32_t node, uint32_t first) {
    const draft_node *draft = &work->site->drafts[node];
    if (node != DRAFT_ROOT && parent_of(work, node) != DRAFT_ROOT) {
        subtree_move move = {.from = node, .first = first, .count = draft->count};
        find_move(work, &move);
        if (move.to != DRAFT_ROOT) {
            work->moves[work->move_count++] = move;
        }
    }
    if (!is_large(work, node) && !is_unit(draft)) {
        collect_moves(work, draft->children, first);
        collect_moves(work, draft->children + 1, first + children_of(work->site, draft)->count);
    }
}

static void find_moves(void *context, size_t index, unsigned worker) {
    (void)worker;
    reinsertion *work = context;
    collect_moves(work, work->pieces[index].node, work->pieces[index].first);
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
    if (a->gain != b->gain) {
        return a->gain < b->gain ? 1 : -1;
    }
    return a->first != b->first ? (a->first > b->first) - (a->first < b->first)
                                : (a->count < b->count) - (a->count > b->count);
}

static void reinsert_once(reinsertion *work) {
    work->move_count = 0;
    for_each_piece(work, find_moves);
    const size_t found = work->move_count;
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

/* Notes a node's height, and that it is its children's parent. */
SNL_INLINE void survey_node(const reinsertion *work, uint32_t node) {
    const uint32_t children = work->site->drafts[node].children;
    work->heights[node] = children ? height_above_pair(work, children, children + 1) : 0;
    if (children) {
        work->parents[children / 2] = node;
    }
}

static void survey_subtree(const reinsertion *work, uint32_t node) {
    const uint32_t children = work->site->drafts[node].children;
    if (children) {
        survey_subtree(work, children);
        survey_subtree(work, children + 1);
    }
    survey_node(work, node);
}

static void survey_piece(void *context, size_t index, unsigned worker) {
    (void)worker;
    const reinsertion *work = context;
    if (!is_large(work, work->pieces[index].node)) {
        survey_subtree(work, work->pieces[index].node);
    }
}

static void survey(reinsertion *work) {
    for_each_piece(work, survey_piece);
    for (size_t i = work->piece_count; i-- > 0;) {
        survey_node(work, work->pieces[i].node);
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

static void plan_piece(void *context, size_t index, unsigned worker) {
    (void)worker;
    const reinsertion *work = context;
    walk_piece *piece = &work->pieces[index];
    if (!is_large(work, piece->node)) {
        piece->costs =
            plan_again(work->site, &work->site->drafts[piece->node], work->ids, piece->first);
    }
}

static subtree_costs plan_large_nodes(const reinsertion *work, const walk_piece **next) {
    const walk_piece *piece = (*next)++;
    if (!is_large(work, piece->node)) {
        return piece->costs;
    }
    draft_node *draft = &work->site->drafts[piece->node];
    subtree_costs left = plan_large_nodes(work, next);
    subtree_costs right = plan_large_nodes(work, next);
    return join_children(draft, children_of(work->site, draft), &left, &right, work->site->pricing);
}

/* Reports a failure in site->abandoned. */
static void reinsert_subtrees(build_site *site) {
    enum { ROUNDS = 4 };
    const size_t nodes = site->claimed;
    const uint32_t items = site->drafts[DRAFT_ROOT].count;
    reinsertion work = {.site = site,
                        .largest_piece = items / LARGE_NODES_ABREAST + SMALLEST_SHARE,
                        .parents = snl_allocate(site->memory, nodes / 2, sizeof *work.parents),
                        .heights = snl_allocate(site->memory, nodes, sizeof *work.heights),
                        .moves = snl_allocate(site->memory, nodes, sizeof *work.moves),
                        .pieces =
                            snl_allocate(site->memory, nodes < MOST_PIECES ? nodes : MOST_PIECES,
                                         sizeof *work.pieces),
                        .ids = snl_allocate(site->memory, items, sizeof *work.ids)};
    if (work.parents && work.heights && work.moves && work.pieces && work.ids) {
        survey(&work);
        for (int round = 0; round < ROUNDS && snl_advance(site->progress, 0); round++) {
            reinsert_once(&work);
        }
        for_each_piece(&work, plan_piece);
        plan_large_nodes(&work, &(const walk_piece *){work.pieces});
    } else {
        site->abandoned = true;
    }
    snl_release(work.parents);
    snl_release(work.heights);
    snl_release(work.moves);
    snl_release(work.pieces);
    snl_release(site->ids);
    site->ids = work.ids;
}

#endif
