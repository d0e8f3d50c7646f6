/* An ear is a convex corner whose triangle holds no other corner. Two things keep the time near
 * n log n: a kd-tree finds the corners in a triangle, and cutting an ear off changes the standing
 * of only its two neighbours, so a queue replaces laps of the ring. */
#include "io/mesh/ear_clipping.h"

#include <stdlib.h>

/* Tree nodes visited before a polygon is refused as too tangled: some for each corner, and enough
 * besides for a few corners each to look at all the others several times. */
enum { WORK_PER_CORNER = 400, WORK_PER_PAIR = 8 };

/* The node for the range [begin, end) of the tree's array is its middle element. */
typedef struct tree_node {
    snl_flat_point point, lower, upper;
    uint32_t corner;
    uint32_t living; /* corners of the range that are still in the ring */
} tree_node;

typedef struct ring_corner {
    uint32_t previous, next, node;
    bool queued, cut;
    bool changed; /* a neighbour was cut while it waited */
} ring_corner;

typedef struct clipper {
    const snl_flat_point *points;
    ring_corner *ring;
    tree_node *tree;
    uint32_t *queue; /* circular */
    uint32_t count, remaining, head, waiting;
    uint32_t any_corner; /* one that is still in the ring */
    int64_t work_left;
    snl_triple *triangles;
} clipper;

/* What may be cut. A polygon that touches or crosses itself can run out of true ears. */
typedef enum leniency { EARS, SLIVERS_TOO, ANYTHING } leniency;

/* Ties go by the corner, so that the order is the same with any qsort. */
static int compare_on_axis(const tree_node *a, const tree_node *b, bool by_x) {
    double difference = by_x ? a->point.x - b->point.x : a->point.y - b->point.y;
    difference = difference != 0 ? difference : (double)a->corner - b->corner;
    return (difference > 0) - (difference < 0);
}

static int compare_x(const void *first, const void *second) {
    return compare_on_axis(first, second, true);
}

static int compare_y(const void *first, const void *second) {
    return compare_on_axis(first, second, false);
}

static void build_tree(clipper *work, uint32_t begin, uint32_t end) {
    if (begin == end) {
        return;
    }
    snl_flat_point lower = work->tree[begin].point;
    snl_flat_point upper = lower;
    for (uint32_t i = begin; i < end; i++) {
        snl_flat_point point = work->tree[i].point;
        lower = (snl_flat_point){lesser(lower.x, point.x), lesser(lower.y, point.y)};
        upper = (snl_flat_point){greater(upper.x, point.x), greater(upper.y, point.y)};
    }
    qsort(work->tree + begin, end - begin, sizeof *work->tree,
          upper.x - lower.x > upper.y - lower.y ? compare_x : compare_y);
    uint32_t middle = begin + (end - begin) / 2;
    tree_node *node = &work->tree[middle];
    *node = (tree_node){node->point, lower, upper, node->corner, end - begin};
    work->ring[node->corner].node = middle;
    build_tree(work, begin, middle);
    build_tree(work, middle + 1, end);
}

static void remove_from_tree(clipper *work, uint32_t node) {
    uint32_t begin = 0;
    uint32_t end = work->count;
    while (begin < end) {
        uint32_t middle = begin + (end - begin) / 2;
        work->tree[middle].living--;
        begin = node >= middle ? middle + 1 : begin;
        end = node <= middle ? middle : end;
    }
}

static bool box_misses(snl_flat_point lower, snl_flat_point upper, const snl_flat_point ear[3]) {
    if (upper.x < lesser(lesser(ear[0].x, ear[1].x), ear[2].x) ||
        upper.y < lesser(lesser(ear[0].y, ear[1].y), ear[2].y) ||
        lower.x > greater(greater(ear[0].x, ear[1].x), ear[2].x) ||
        lower.y > greater(greater(ear[0].y, ear[1].y), ear[2].y)) {
        return true;
    }
    for (int side = 0; side < 3; side++) {
        snl_flat_point from = ear[side];
        snl_flat_point to = ear[(side + 1) % 3];
        snl_flat_point innermost = {to.y > from.y ? lower.x : upper.x,
                                    to.x > from.x ? upper.y : lower.y};
        if (flat_turn(from, to, innermost) < 0) {
            return true;
        }
    }
    return false;
}

/* A corner on an edge blocks the ear, but a repeat of one of the ear's own corners does not. */
static bool point_blocks(snl_flat_point point, const snl_flat_point ear[3]) {
    for (int i = 0; i < 3; i++) {
        if (point.x == ear[i].x && point.y == ear[i].y) {
            return false;
        }
    }
    return !box_misses(point, point, ear);
}

static bool range_blocks(clipper *work, uint32_t begin, uint32_t end, const snl_flat_point ear[3]) {
    if (begin == end) {
        return false;
    }
    uint32_t middle = begin + (end - begin) / 2;
    const tree_node *node = &work->tree[middle];
    work->work_left--;
    if (!node->living || box_misses(node->lower, node->upper, ear)) {
        return false;
    }
    return (!work->ring[node->corner].cut && point_blocks(node->point, ear)) ||
           range_blocks(work, begin, middle, ear) || range_blocks(work, middle + 1, end, ear);
}

static bool may_cut(clipper *work, uint32_t corner, leniency allowed) {
    const snl_flat_point ear[3] = {work->points[work->ring[corner].previous], work->points[corner],
                                   work->points[work->ring[corner].next]};
    double turn = flat_turn(ear[0], ear[1], ear[2]);
    work->work_left--;
    if (allowed == ANYTHING || (allowed == SLIVERS_TOO && turn == 0)) {
        return true;
    }
    return turn > 0 && !range_blocks(work, 0, work->count, ear);
}

static void enqueue(clipper *work, uint32_t corner) {
    work->ring[corner].changed = work->ring[corner].queued;
    if (!work->ring[corner].queued) {
        work->ring[corner].queued = true;
        work->queue[(work->head + work->waiting++) % work->count] = corner;
    }
}

static void cut(clipper *work, uint32_t corner) {
    uint32_t previous = work->ring[corner].previous;
    uint32_t next = work->ring[corner].next;
    *work->triangles++ = (snl_triple){{previous, corner, next}};
    work->ring[corner].cut = true;
    work->ring[previous].next = next;
    work->ring[next].previous = previous;
    work->any_corner = next;
    work->remaining--;
    remove_from_tree(work, work->ring[corner].node);
    enqueue(work, previous);
    enqueue(work, next);
}

/* Tries every corner, and again those whose neighbours go. */
static void clip_lap(clipper *work, leniency allowed) {
    for (uint32_t i = 0, corner = work->any_corner; i < work->remaining; i++) {
        enqueue(work, corner);
        corner = work->ring[corner].next;
    }
    while (work->waiting && work->remaining > 2 && work->work_left > 0) {
        uint32_t corner = work->queue[work->head];
        work->head = (work->head + 1) % work->count;
        work->waiting--;
        work->ring[corner].queued = false;
        if (work->ring[corner].changed) {
            /* Waiting a turn cuts every other corner, which keeps triangles small. */
            enqueue(work, corner);
        } else if (may_cut(work, corner, allowed)) {
            cut(work, corner);
        }
    }
}

static snell_status clip_all(clipper *work) {
    for (uint32_t i = 0; i < work->count; i++) {
        work->ring[i] = (ring_corner){.previous = (i + work->count - 1) % work->count,
                                      .next = (i + 1) % work->count};
        work->tree[i] = (tree_node){.point = work->points[i], .corner = i};
    }
    build_tree(work, 0, work->count);
    leniency allowed = EARS;
    while (work->remaining > 2) {
        if (work->work_left <= 0) {
            return SNL_REFUSE(
                SNELL_OVER_LIMIT,
                "a polygon of %u corners crosses itself, and is too tangled to cut into triangles",
                work->count);
        }
        uint32_t before = work->remaining;
        clip_lap(work, allowed);
        allowed = work->remaining < before ? EARS : allowed + 1;
    }
    return SNELL_OK;
}

snell_status snl_clip_ears(const snl_flat_point *corners, uint32_t count, snl_triple *triangles) {
    const int64_t few = count < SNL_FEW_CORNERS ? count : SNL_FEW_CORNERS;
    clipper work = {.points = corners,
                    .ring = malloc(count * sizeof(ring_corner)),
                    .tree = malloc(count * sizeof(tree_node)),
                    .queue = malloc(count * sizeof(uint32_t)),
                    .count = count,
                    .remaining = count,
                    .work_left = (int64_t)count * WORK_PER_CORNER + few * few * WORK_PER_PAIR,
                    .triangles = triangles};
    snell_status status =
        work.ring && work.tree && work.queue ? clip_all(&work) : SNL_REFUSE_MEMORY();
    free(work.ring);
    free(work.tree);
    free(work.queue);
    return status;
}
