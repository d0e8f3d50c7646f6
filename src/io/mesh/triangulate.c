/* Triangulates a polygon in n log n time by plane sweep (Garey et al., 1978), in one pass.
 *
 * A line sweeps upward over the corners. Each stretch of it that is inside the polygon is a region,
 * and has beneath it a chain of corners, the edge of what is triangulated so far. A new corner
 * joins a chain at one end, and cuts off all the triangles that it can see.
 *
 * Where corners meet, as at the joint of a hole, each counts as moved a little into the polygon.
 */
#include "io/mesh/polygon.h"

#include <stdlib.h>

typedef struct region region;

typedef struct corner {
    snl_point2 point, inward;
    struct corner *previous, *next;
    region *bounded; /* by the edge to `next` */
} corner;

enum { LEFT, RIGHT };

typedef struct chain_link {
    const corner *corner;
    struct chain_link *beside[2];
} chain_link;

/* The regions form a treap, in order from left to right. */
struct region {
    corner *edges[2]; /* each by the corner that it leaves: the left runs down, and the right up */
    chain_link *ends[2], *top;
    region *parent, *children[2];
};

typedef struct sweep {
    corner *corners, **order;
    chain_link *links, *free_link;
    region *regions, *free_region;
    region head; /* its left child is the root */
    snl_triple *triangles;
    size_t room;
} sweep;

static snl_point2 minus(snl_point2 a, snl_point2 b) {
    return (snl_point2){a.x - b.x, a.y - b.y};
}

static double cross(snl_point2 a, snl_point2 b) {
    return a.x * b.y - a.y * b.x;
}

static bool meet(const corner *a, const corner *b) {
    return a->point.x == b->point.x && a->point.y == b->point.y;
}

/* Zero where rounding could have decided its sign. */
static double plain_turn(const corner *a, const corner *b, const corner *c) {
    const snl_point2 u = minus(b->point, a->point);
    const snl_point2 v = minus(c->point, a->point);
    return fabs(cross(u, v)) > 0x1p-50 * fabs(u.x * v.y) ? cross(u, v) : 0;
}

/* The first term that is not zero, in powers of the move inward. */
static double moved_turn(const corner *a, const corner *b, const corner *c) {
    double turn = plain_turn(a, b, c);
    const snl_point2 u = minus(b->inward, a->inward);
    const snl_point2 v = minus(c->inward, a->inward);
    if (turn == 0) {
        turn = cross(u, minus(c->point, a->point)) + cross(minus(b->point, a->point), v);
    }
    return turn != 0 ? turn : cross(u, v);
}

static int compare_heights(const corner *a, const corner *b) {
    const double keys[][2] = {{a->point.y, b->point.y},
                              {a->point.x, b->point.x},
                              {a->inward.y, b->inward.y},
                              {a->inward.x, b->inward.x}};
    for (int i = 0; i < 4; i++) {
        if (keys[i][0] != keys[i][1]) {
            return keys[i][0] < keys[i][1] ? -1 : 1;
        }
    }
    return (a > b) - (a < b);
}

static int compare_entries(const void *first, const void *second) {
    return compare_heights(*(corner *const *)first, *(corner *const *)second);
}

/* ---- The order of the regions ---- */

static uint32_t priority(const sweep *work, const region *node) {
    uint32_t bits = (uint32_t)(node - work->regions) * 0x9e3779b9U;
    bits = (bits ^ bits >> 16) * 0x85ebca6bU;
    return (bits ^ bits >> 13) * 0xc2b2ae35U;
}

static void set_child(region *parent, int side, region *child) {
    parent->children[side] = child;
    if (child) {
        child->parent = parent;
    }
}

static int side_of(const region *node) {
    return node->parent->children[RIGHT] == node;
}

static void rotate_up(region *node) {
    region *parent = node->parent;
    const int side = side_of(node);
    set_child(parent->parent, side_of(parent), node);
    set_child(parent, side, node->children[!side]);
    set_child(node, !side, parent);
}

/* Makes a region whose left edge ends at the corner. *before gets its left neighbour, or NULL.
 * A corner that splits a region lies left of them all only if the outline crosses itself, and is
 * then taken to be in the first. */
static region *open_region(sweep *work, const corner *at, bool splits, region **before) {
    region *parent = &work->head;
    int side = LEFT;
    *before = NULL;
    while (parent->children[side]) {
        parent = parent->children[side];
        side = moved_turn(parent->edges[LEFT], parent->edges[LEFT]->next, at) > 0 ||
               (splits && !*before && !parent->children[LEFT]);
        *before = side == RIGHT ? parent : *before;
    }
    region *made = work->free_region++;
    *made = (region){0};
    set_child(parent, side, made);
    while (made->parent != &work->head && priority(work, made) > priority(work, made->parent)) {
        rotate_up(made);
    }
    return made;
}

static void close_region(const sweep *work, region *node) {
    while (node->children[LEFT] && node->children[RIGHT]) {
        rotate_up(node->children[priority(work, node->children[RIGHT]) >
                                 priority(work, node->children[LEFT])]);
    }
    set_child(node->parent, side_of(node), node->children[!node->children[LEFT]]);
}

static void set_edge(region *area, int side, corner *edge) {
    area->edges[side] = edge;
    edge->bounded = area;
}

/* ---- The chains ---- */

static void add_triangle(sweep *work, const corner *a, const corner *b, const corner *c) {
    work->room--;
    *work->triangles++ = (snl_triple){{(uint32_t)(a - work->corners), (uint32_t)(b - work->corners),
                                       (uint32_t)(c - work->corners)}};
}

static chain_link *new_link(sweep *work, const corner *at) {
    *work->free_link = (chain_link){.corner = at};
    return work->free_link++;
}

/* A corner in line with two others is left for a triangle that has an area. */
static bool may_cut(const corner *a, const corner *b, const corner *c) {
    return (meet(a, b) || meet(b, c) || meet(a, c) ? moved_turn : plain_turn)(a, b, c) > 0;
}

/* At a region's last corner the whole chain is cut. Only if the outline crosses itself does that
 * turn a triangle over. */
static void extend(sweep *work, region *area, int side, const corner *at, bool is_last) {
    chain_link *end = area->ends[side];
    for (; end->beside[!side] && work->room; end = end->beside[!side]) {
        const corner *base[2];
        base[side] = end->corner;
        base[!side] = end->beside[!side]->corner;
        if (!is_last && !may_cut(base[LEFT], base[RIGHT], at)) {
            break;
        }
        add_triangle(work, base[LEFT], base[RIGHT], at);
    }
    area->top = area->ends[side] = end->beside[side] = new_link(work, at);
    area->top->beside[!side] = end;
}

/* Both edges go up from here. It starts a region, or else splits one at the top of its chain. */
static void pass_minimum(sweep *work, corner *at) {
    const bool is_convex = plain_turn(at->previous, at, at->next) > 0;
    region *left = NULL;
    region *right = open_region(work, at, !is_convex, &left);
    set_edge(right, LEFT, at->previous);
    if (is_convex || !left) {
        set_edge(right, RIGHT, at);
        right->top = right->ends[LEFT] = right->ends[RIGHT] = new_link(work, at);
        return;
    }
    chain_link *twin = right->ends[LEFT] = new_link(work, left->top->corner);
    twin->beside[RIGHT] = left->top->beside[RIGHT];
    right->ends[RIGHT] = twin->beside[RIGHT] ? left->ends[RIGHT] : twin;
    if (twin->beside[RIGHT]) {
        twin->beside[RIGHT]->beside[LEFT] = twin;
    }
    left->ends[RIGHT] = left->top;
    set_edge(right, RIGHT, left->edges[RIGHT]);
    set_edge(left, RIGHT, at);
    extend(work, left, RIGHT, at, false);
    extend(work, right, LEFT, at, false);
}

/* Both edges come from below. It ends a region, or else merges two. */
static void pass_maximum(sweep *work, corner *at) {
    region *left = at->previous->bounded;
    region *right = at->bounded;
    extend(work, left, RIGHT, at, left == right);
    close_region(work, right);
    if (left == right) {
        return;
    }
    extend(work, right, LEFT, at, false);
    left->top->beside[RIGHT] = right->top->beside[RIGHT];
    left->top->beside[RIGHT]->beside[LEFT] = left->top;
    left->ends[RIGHT] = right->ends[RIGHT];
    set_edge(left, RIGHT, right->edges[RIGHT]);
}

static void pass(sweep *work, corner *at) {
    const bool comes_up = compare_heights(at->previous, at) < 0;
    const bool goes_up = compare_heights(at, at->next) < 0;
    if (comes_up != goes_up) {
        (goes_up ? pass_minimum : pass_maximum)(work, at);
        return;
    }
    const int side = goes_up ? RIGHT : LEFT;
    region *area = goes_up ? at->previous->bounded : at->bounded;
    set_edge(area, side, goes_up ? at : at->previous);
    extend(work, area, side, at, false);
}

/* ---- The ring ---- */

/* A corner that is repeated, or the tip of a spike without width. */
static bool turns_back(const corner *at) {
    const snl_point2 in = minus(at->point, at->previous->point);
    const snl_point2 out = minus(at->next->point, at->point);
    return plain_turn(at->previous, at, at->next) == 0 && in.x * out.x + in.y * out.y <= 0;
}

static bool separates(const corner *edge, const corner *other) {
    return plain_turn(edge, edge->next, other) * plain_turn(edge, edge->next, other->next) < 0;
}

/* Whether the edge that ends here crosses one of the next few. Outlines of letters and of offset
 * curves have such loops, and the sweep could join them to a region far away. */
static bool starts_loop(const corner *at) {
    enum { MOST_EDGES = 6 };
    const corner *edge = at->next;
    for (int i = 0; i < MOST_EDGES && edge != at->previous; i++, edge = edge->next) {
        if (separates(at->previous, edge) && separates(edge, at->previous)) {
            return true;
        }
    }
    return false;
}

/* Cuts off the corners of both kinds, and returns a corner that is left. */
static corner *trim_ring(sweep *work) {
    corner *at = work->corners;
    for (size_t unseen = work->room + 2; unseen && work->room;) {
        if (turns_back(at) || starts_loop(at)) {
            add_triangle(work, at->previous, at, at->next);
            at->previous->next = at->next;
            at->next->previous = at->previous;
            at = at->previous;
            unseen += 2;
        } else {
            at = at->next;
            unseen--;
        }
    }
    return at;
}

static snl_point2 heading(const corner *from) {
    const snl_point2 step = minus(from->next->point, from->point);
    const double length = sqrt(step.x * step.x + step.y * step.y);
    return length > 0 && isfinite(length) ? (snl_point2){step.x / length, step.y / length}
                                          : (snl_point2){1, 0};
}

/* Both terms halve the angle. The first vanishes at a sharp corner, and the second at a flat. */
static snl_point2 find_inward(const corner *at) {
    const snl_point2 in = heading(at->previous);
    const snl_point2 out = heading(at);
    const double sign = plain_turn(at->previous, at, at->next) > 0 ? 1 : -1;
    return (snl_point2){-in.y - out.y + sign * (out.x - in.x),
                        in.x + out.x + sign * (out.y - in.y)};
}

static void sweep_all(sweep *work, const snl_point2 *points, size_t count) {
    for (size_t i = 0; i < count; i++) {
        work->corners[i] = (corner){points[i], .previous = &work->corners[(i + count - 1) % count],
                                    .next = &work->corners[(i + 1) % count]};
    }
    corner *at = trim_ring(work);
    count = work->room ? work->room + 2 : 0;
    for (size_t i = 0; i < count; i++, at = at->next) {
        at->inward = find_inward(at);
        work->order[i] = at;
    }
    qsort(work->order, count, sizeof(corner *), compare_entries);
    for (size_t i = 0; i < count; i++) {
        pass(work, work->order[i]);
    }
    /* An outline that crosses itself may give too few. */
    while (work->room) {
        add_triangle(work, at, at, at);
    }
}

snell_status snl_triangulate(const snl_point2 *corners, uint32_t count, snl_triple *triangles) {
    /* At most every other corner is a minimum, which takes a region and three links. A maximum
     * takes two. */
    sweep work = {.corners = malloc(count * sizeof(corner)),
                  .order = malloc(count * sizeof(corner *)),
                  .links = malloc((size_t)3 * count * sizeof(chain_link)),
                  .regions = malloc(count / 2 * sizeof(region)),
                  .triangles = triangles,
                  .room = count - 2};
    work.free_link = work.links;
    work.free_region = work.regions;
    const bool has_memory = work.corners && work.order && work.links && work.regions;
    if (has_memory) {
        sweep_all(&work, corners, count);
    }
    free(work.corners);
    free(work.order);
    free(work.links);
    free(work.regions);
    return has_memory ? SNELL_OK : SNL_REFUSE_MEMORY();
}
