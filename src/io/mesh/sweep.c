/* A line sweeps upward over the corners. Each stretch of it that is inside the polygon is a region,
 * and has beneath it a chain of corners, the rim of what is cut so far. A new corner joins a chain
 * at one end, and cuts off all the triangles that it can see.
 *
 * Where corners meet, as at the joint of a hole, each counts as moved a little into the polygon.
 * No triangle is turned over and none is missing, or the sweep gives up; so they cover it exactly.
 */
#include "io/mesh/sweep.h"

#include <stdlib.h>

typedef struct region region;

typedef struct corner {
    snl_flat_point point, inward;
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

static snl_flat_point minus(snl_flat_point a, snl_flat_point b) {
    return (snl_flat_point){a.x - b.x, a.y - b.y};
}

static double cross(snl_flat_point a, snl_flat_point b) {
    return a.x * b.y - a.y * b.x;
}

static bool meet(const corner *a, const corner *b) {
    return a->point.x == b->point.x && a->point.y == b->point.y;
}

/* Zero where rounding could have decided its sign. */
static double plain_turn(const corner *a, const corner *b, const corner *c) {
    const snl_flat_point u = minus(b->point, a->point);
    const snl_flat_point v = minus(c->point, a->point);
    return fabs(cross(u, v)) > 0x1p-50 * fabs(u.x * v.y) ? cross(u, v) : 0;
}

/* The first term that is not zero, in powers of the move inward. */
static double moved_turn(const corner *a, const corner *b, const corner *c) {
    double turn = plain_turn(a, b, c);
    const snl_flat_point u = minus(b->inward, a->inward);
    const snl_flat_point v = minus(c->inward, a->inward);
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

static void adopt(region *parent, int side, region *child) {
    parent->children[side] = child;
    if (child) {
        child->parent = parent;
    }
}

static int side_of(const region *node) {
    return node->parent->children[RIGHT] == node;
}

static void lift(region *node) {
    region *parent = node->parent;
    const int side = side_of(node);
    adopt(parent->parent, side_of(parent), node);
    adopt(parent, side, node->children[!side]);
    adopt(node, !side, parent);
}

/* Makes a region whose left edge ends at the corner. *before gets its left neighbour, or NULL. */
static region *open_region(sweep *work, const corner *at, region **before) {
    region *parent = &work->head;
    int side = LEFT;
    *before = NULL;
    while (parent->children[side]) {
        parent = parent->children[side];
        side = moved_turn(parent->edges[LEFT], parent->edges[LEFT]->next, at) > 0;
        *before = side == RIGHT ? parent : *before;
    }
    region *made = work->free_region++;
    *made = (region){0};
    adopt(parent, side, made);
    while (made->parent != &work->head && priority(work, made) > priority(work, made->parent)) {
        lift(made);
    }
    return made;
}

static void close_region(const sweep *work, region *node) {
    while (node->children[LEFT] && node->children[RIGHT]) {
        lift(node->children[priority(work, node->children[RIGHT]) >
                            priority(work, node->children[LEFT])]);
    }
    adopt(node->parent, side_of(node), node->children[!node->children[LEFT]]);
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

static void extend(sweep *work, region *area, int side, const corner *at) {
    chain_link *end = area->ends[side];
    for (; end->beside[!side] && work->room; end = end->beside[!side]) {
        const corner *base[2];
        base[side] = end->corner;
        base[!side] = end->beside[!side]->corner;
        if (!may_cut(base[LEFT], base[RIGHT], at)) {
            break;
        }
        add_triangle(work, base[LEFT], base[RIGHT], at);
    }
    area->top = area->ends[side] = end->beside[side] = new_link(work, at);
    area->top->beside[!side] = end;
}

/* Both edges go up from here. It starts a region, or else parts one at the top of its chain. */
static bool pass_bottom(sweep *work, corner *at) {
    region *left = NULL;
    region *right = open_region(work, at, &left);
    set_edge(right, LEFT, at->previous);
    if (plain_turn(at->previous, at, at->next) > 0) {
        set_edge(right, RIGHT, at);
        right->top = right->ends[LEFT] = right->ends[RIGHT] = new_link(work, at);
        return true;
    }
    if (!left) {
        return false;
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
    extend(work, left, RIGHT, at);
    extend(work, right, LEFT, at);
    return true;
}

/* Both edges come from below. It ends a region, or else joins two. */
static bool pass_top(sweep *work, corner *at) {
    region *left = at->previous->bounded;
    region *right = at->bounded;
    extend(work, left, RIGHT, at);
    close_region(work, right);
    if (left == right) {
        return left->top->beside[LEFT] == left->ends[LEFT];
    }
    extend(work, right, LEFT, at);
    left->top->beside[RIGHT] = right->top->beside[RIGHT];
    left->top->beside[RIGHT]->beside[LEFT] = left->top;
    left->ends[RIGHT] = right->ends[RIGHT];
    set_edge(left, RIGHT, right->edges[RIGHT]);
    return true;
}

static bool pass(sweep *work, corner *at) {
    const bool comes_up = compare_heights(at->previous, at) < 0;
    const bool goes_up = compare_heights(at, at->next) < 0;
    if (comes_up != goes_up) {
        return (goes_up ? pass_bottom : pass_top)(work, at);
    }
    const int side = goes_up ? RIGHT : LEFT;
    region *area = goes_up ? at->previous->bounded : at->bounded;
    set_edge(area, side, goes_up ? at : at->previous);
    extend(work, area, side, at);
    return true;
}

/* ---- The ring ---- */

/* A corner that is said twice, or the tip of a spike without width. */
static bool turns_back(const corner *at) {
    const snl_flat_point in = minus(at->point, at->previous->point);
    const snl_flat_point out = minus(at->next->point, at->point);
    return plain_turn(at->previous, at, at->next) == 0 && in.x * out.x + in.y * out.y <= 0;
}

/* Cuts those off, and returns a corner that is left. */
static corner *trim_ring(sweep *work) {
    corner *at = work->corners;
    for (size_t unseen = work->room + 2; unseen && work->room;) {
        if (turns_back(at)) {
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

static snl_flat_point heading(const corner *from) {
    const snl_flat_point step = minus(from->next->point, from->point);
    const double length = sqrt(step.x * step.x + step.y * step.y);
    return length > 0 && isfinite(length) ? (snl_flat_point){step.x / length, step.y / length}
                                          : (snl_flat_point){1, 0};
}

/* Both terms halve the angle. The first vanishes at a sharp corner, and the second at a flat. */
static snl_flat_point find_inward(const corner *at) {
    const snl_flat_point in = heading(at->previous);
    const snl_flat_point out = heading(at);
    const double sign = plain_turn(at->previous, at, at->next) > 0 ? 1 : -1;
    return (snl_flat_point){-in.y - out.y + sign * (out.x - in.x),
                            in.x + out.x + sign * (out.y - in.y)};
}

static bool sweep_all(sweep *work, const snl_flat_point *points, size_t count) {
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
    size_t passed = 0;
    while (passed < count && pass(work, work->order[passed])) {
        passed++;
    }
    return passed == count && !work->room;
}

snell_status snl_sweep_polygon(const snl_flat_point *corners, uint32_t count, snl_triple *triangles,
                               bool *done) {
    /* At most every other corner is a bottom, which takes a region and three links. A top takes
     * two. */
    sweep work = {.corners = malloc(count * sizeof(corner)),
                  .order = malloc(count * sizeof(corner *)),
                  .links = malloc((size_t)3 * count * sizeof(chain_link)),
                  .regions = malloc(count / 2 * sizeof(region)),
                  .triangles = triangles,
                  .room = count - 2};
    work.free_link = work.links;
    work.free_region = work.regions;
    const bool has_memory = work.corners && work.order && work.links && work.regions;
    *done = has_memory && sweep_all(&work, corners, count);
    free(work.corners);
    free(work.order);
    free(work.links);
    free(work.regions);
    return has_memory ? SNELL_OK : SNL_REFUSE_MEMORY();
}
