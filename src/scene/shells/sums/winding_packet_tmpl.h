/* Sums a winding tree for a packet of points. The whole packet takes what it can into a local
 * expansion, and so then does each small cell of it, which sums the rest for each point. The sums
 * depend on the neighbours, and so serve only to decide the points whose errors they clear. */
#ifndef SNELL_SCENE_SHELLS_SUMS_WINDING_PACKET_TMPL_H
#define SNELL_SCENE_SHELLS_SUMS_WINDING_PACKET_TMPL_H

#include "scene/shells/sums/near_sums_tmpl.h"
#include "scene/shells/sums/winding_tmpl.h"

/* There are many more sources in an expansion than near a point, so each may err by only this share
 * of the tolerance. */
#define LOCAL_SHARE 0.08F

/* In radii of the tree. Points are quicker one by one if their cell is wider than the first, or if
 * they are farther away than the second. */
#define WIDEST_CELL 0.25
#define FARTHEST_POINT 0x1p10

/* With fewer points or sources, each of these steps costs more than it saves. */
enum { FEWEST_TO_EXPAND_FOR = 3 * CELL_POINTS + 1, FEWEST_SOURCES_TO_SORT_FOR = 17 };

typedef struct packet_sum {
    snl_winding_packet *packet;
    double points[SNL_WINDING_POINTS][3]; /* in the tree's lengths */
    uint32_t order[SNL_WINDING_POINTS];   /* each has a point's place in its lowest byte */
    winding_sources near;
} packet_sum;

_Static_assert(SNL_WINDING_POINTS <= 1 << 8, "a place fits in a byte");

SNL_INLINE double angle_of_expansion(const point_cell *cell, const double point[3]) {
    return cell->angle +
           vec3_dot(vec3_from_doubles(cell->gradient),
                    vec3_sub(vec3_from_doubles(point), vec3_from_doubles(cell->middle)));
}

SNL_INLINE void write_sum(packet_sum *sum, const point_cell *cell, uint8_t place, double angle,
                          double error) {
    sum->packet->angles[place] = angle_of_expansion(cell, sum->points[place]) + angle;
    sum->packet->errors[place] = widen_winding_error(cell->error + error);
}

static snl_contents bound_points(const packet_sum *sum, const uint32_t *order, size_t count) {
    snl_contents box = {.lower = {INFINITY, INFINITY, INFINITY},
                        .upper = {-INFINITY, -INFINITY, -INFINITY}};
    for (size_t i = 0; i < count; i++) {
        widen_contents(&box, sum->points[(uint8_t)order[i]], sum->points[(uint8_t)order[i]]);
    }
    return box;
}

/* Moves the `wanted` least of some different numbers to the front (Hoare 1961). */
static void select_least(uint32_t *keys, size_t count, size_t wanted) {
    while (wanted > 0 && wanted < count) {
        const uint32_t pivot = keys[wanted];
        keys[wanted] = keys[count - 1];
        size_t before = 0;
        for (size_t i = 0; i + 1 < count; i++) {
            const uint32_t key = keys[i];
            keys[i] = keys[before];
            keys[before] = key;
            before += key < pivot;
        }
        keys[count - 1] = keys[before];
        keys[before] = pivot;
        if (before < wanted) {
            keys += before + 1;
            count -= before + 1;
            wanted -= before + 1;
        } else {
            count = before;
        }
    }
}

/* Orders the points so that each run of CELL_POINTS is compact, as the leaves of a kd-tree are. */
static void sort_into_cells(const packet_sum *sum, uint32_t *order, size_t count) {
    if (count <= CELL_POINTS) {
        return;
    }
    const snl_contents box = bound_points(sum, order, count);
    int longest = 0;
    for (int axis = 1; axis < 3; axis++) {
        longest = box.upper[axis] - box.lower[axis] > box.upper[longest] - box.lower[longest]
                      ? axis
                      : longest;
    }
    const double scale = 0x1p23 / (box.upper[longest] - box.lower[longest] + 0x1p-900);
    for (size_t i = 0; i < count; i++) {
        const uint8_t place = (uint8_t)order[i];
        order[i] =
            (uint32_t)((sum->points[place][longest] - box.lower[longest]) * scale) << 8 | place;
    }
    const size_t first_half = (count + 2 * CELL_POINTS - 1) / (2 * CELL_POINTS) * CELL_POINTS;
    select_least(order, count, first_half);
    sort_into_cells(sum, order, first_half);
    sort_into_cells(sum, order + first_half, count - first_half);
}

/* A cell around some of the outer one's points, which starts with that one's expansion. */
SNL_INLINE point_cell make_cell(const packet_sum *sum, const point_cell *outer,
                                const uint32_t *order, size_t count) {
    const snl_contents box = bound_points(sum, order, count);
    point_cell cell = *outer;
    double reaches[3];
    for (int axis = 0; axis < 3; axis++) {
        cell.middle[axis] = 0.5 * (box.lower[axis] + box.upper[axis]);
        reaches[axis] =
            greater(box.upper[axis] - cell.middle[axis], cell.middle[axis] - box.lower[axis]);
    }
    cell.radius = vec3_length(vec3_from_doubles(reaches)) * 1.001 + 0x1p-50;
    cell.angle = angle_of_expansion(outer, cell.middle);
    return cell;
}

SNL_OUT_OF_LINE void sum_small_cell(packet_sum *sum, point_cell *cell, const uint32_t *order,
                                    size_t count) {
    cell_points points = {0};
    for (size_t i = 0; i < CELL_POINTS; i++) {
        const double *point = sum->points[(uint8_t)order[i < count ? i : 0]];
        for (int axis = 0; axis < 3; axis++) {
            points.offsets[i / LANES][axis][i % LANES] = (float)(point[axis] - cell->middle[axis]);
        }
    }
    sum_near_sources(&sum->near, cell, &points);
    for (size_t i = 0; i < count && !has_overflowed(&sum->near); i++) {
        write_sum(sum, cell, (uint8_t)order[i],
                  points.angles[i / LANES][i % LANES / HALF][i % HALF],
                  points.errors[i / LANES][i % LANES / HALF][i % HALF]);
    }
}

/* The lists hold the sources that are not in the whole packet's expansion. A cell only adds to
 * them.
 */
SNL_INLINE void sum_small_cells(packet_sum *sum, const point_cell *whole, size_t count) {
    winding_sources *near = &sum->near;
    const size_t nodes = near->nodes.count;
    const size_t leaves = near->leaves.count;
    if (nodes + leaves >= FEWEST_SOURCES_TO_SORT_FOR) {
        sort_into_cells(sum, sum->order, count);
    }
    for (size_t first = 0; first + SNL_FEWEST_WINDING_POINTS <= count; first += CELL_POINTS) {
        const size_t used = count - first < CELL_POINTS ? count - first : CELL_POINTS;
        point_cell cell = make_cell(sum, whole, sum->order + first, used);
        if (cell.radius < WIDEST_CELL * near->tree->whole.radius) {
            near->nodes.count = nodes;
            near->leaves.count = leaves;
            near->nodes.summed = near->leaves.summed = 0;
            sum_small_cell(sum, &cell, sum->order + first, used);
        }
    }
}

static void sum_winding_packet(const snl_winding_tree *tree, snl_winding_packet *packet) {
    packet_sum sum;
    sum.packet = packet;
    size_t count = 0;
    for (size_t i = 0; i < packet->count; i++) {
        const vec3 point = vec3_scale(vec3_from_doubles(packet->points[i]), tree->scale);
        vec3_to_doubles(point, sum.points[i]);
        packet->angles[i] = 0;
        packet->errors[i] = INFINITY;
        sum.order[count] = (uint32_t)i;
        count += vec3_max_norm(vec3_sub(point, tree->whole.center)) <
                 FARTHEST_POINT * tree->whole.radius;
    }
    if (count == 0) {
        return;
    }
    winding_sources *near = &sum.near;
    near->tree = tree;
    near->nodes.count = near->nodes.summed = near->leaves.count = near->leaves.summed = 0;
    list_source(&near->nodes, 0, tree->nodes->count, 0, true);
    point_cell whole = {.tolerance = packet->tolerance, packet->tolerance * LOCAL_SHARE};
    whole = make_cell(&sum, &whole, sum.order, count);
    if (count >= FEWEST_TO_EXPAND_FOR && !keep_near_sources(near, &whole)) {
        return;
    }
    if (near->nodes.count + near->leaves.count > 0) {
        sum_small_cells(&sum, &whole, count);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        write_sum(&sum, &whole, (uint8_t)sum.order[i], 0, 0);
    }
}

#endif
