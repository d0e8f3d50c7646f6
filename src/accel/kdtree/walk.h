/* A ray through the kd-tree, front to back. Within its slack of a plane it is on both sides, which
 * also serves a ray that runs along one. Eight lanes. */
#ifndef SNELL_ACCEL_KDTREE_WALK_H
#define SNELL_ACCEL_KDTREE_WALK_H

#include "accel/glance.h"
#include "accel/kdtree/kdtree.h"
#include "accel/track.h"

typedef struct kd_stop {
    stretch within;
    snl_kd_node node;
} kd_stop;

/* Which only a log needs. */
typedef struct kd_cell {
    snl_bounds box;
    uint32_t depth;
} kd_cell;

/* A test of the plane is a test of both cells. */
static void log_kd_children(const snl_search *search, snl_kd_node node, kd_cell cell,
                            kd_cell sides[2]) {
    for (uint32_t side = 0; side < 2; side++) {
        sides[side] =
            (kd_cell){side_of_cell(cell.box, node.link & 3, node.plane, side), cell.depth + 1};
        snl_log_box(search, SNELL_STEP_TEST_BOX, sides[side].box, cell.depth + 1,
                    search->scene->kd_nodes[(node.link >> 2) + side].link == SNL_NO_AXIS);
    }
}

SNL_INLINE void walk_kd_cells(snl_search *search, bool logged) {
    const snl_kd_node *nodes = search->scene->kd_nodes;
    track course = make_track(search);
    kd_stop at = {enter_scene(search, &course, logged), nodes[0]};
    if (!(at.within.entry <= at.within.exit)) {
        return;
    }
    leaf_filter filter;
    make_filter(search, &filter);
    kd_stop stack[SNELL_MAX_TREE_DEPTH + 1];
    kd_cell cells[SNELL_MAX_TREE_DEPTH + 1];
    kd_cell cell = {search->scene->bounds, 0};
    size_t height = 0;
    for (;;) {
        if (logged) {
            snl_log_box(search, SNELL_STEP_ENTER_BOX, cell.box, cell.depth,
                        at.node.link == SNL_NO_AXIS);
        }
        if (at.node.link != SNL_NO_AXIS) {
            const size_t axis = at.node.link & 3;
            const size_t near = (at.node.link >> 2) + course.backward[axis];
            const double distance = distance_to(&course, axis, at.node.plane);
            const double leaves_near = distance + course.slack[axis];
            const double enters_far = distance - course.slack[axis];
            const size_t only_far = leaves_near < at.within.entry;
            const size_t both = (enters_far <= at.within.exit) & !only_far;
            if (logged) {
                kd_cell sides[2];
                log_kd_children(search, at.node, cell, sides);
                cells[height] = sides[(near ^ 1) & 1];
                cell = sides[(near ^ only_far) & 1];
            }
            stack[height] =
                (kd_stop){{greater(enters_far, at.within.entry), at.within.exit}, nodes[near ^ 1]};
            height += both;
            at.within.exit = both ? lesser(leaves_near, at.within.exit) : at.within.exit;
            at.node = nodes[near ^ only_far];
            continue;
        }
        if (at.node.bucket && visit_bucket(search, &filter, at.node.bucket, logged)) {
            if (is_over(search)) {
                return;
            }
            shorten_track(&course, search);
        }
        do {
            if (height == 0) {
                return;
            }
            at = stack[--height];
        } while (at.within.entry > course.end);
        at.within.exit = lesser(at.within.exit, course.end);
        cell = logged ? cells[height] : cell;
    }
}

static void walk_kd_tree(snl_search *search) {
    if (search->log) {
        walk_kd_cells(search, true);
    } else {
        walk_kd_cells(search, false);
    }
}

#endif
