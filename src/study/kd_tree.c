/* The kd-tree's traversals. A ray goes through its cells from front to back, as in pbrt. It meets
 * each plane a little before and a little after the true distance, and is on both sides between
 * those, which also serves a ray that runs along one. */
#include "study/kd_tree.h"

#include "study/ray_in_doubles.h"

/* A node that the ray has yet to visit, and where the ray is within its cell. */
typedef struct kd_visit {
    const snl_kd_node *node;
    ray_interval within;
} kd_visit;

/* Only a log needs to know the cells themselves. */
typedef struct kd_cell {
    snl_bounds box;
    uint32_t depth;
} kd_cell;

SNL_INLINE const snl_kd_node *child_of(const snell_scene *scene, const snl_kd_node *node,
                                       bool above) {
    return above ? scene->kd_nodes + node->above : node + 1;
}

/* Logs a node's plane as a test of both its cells, of which it gives the nearer and the farther. */
static void log_split(const snl_search *search, const snl_kd_node *node, bool above_first,
                      kd_cell whole, kd_cell sides[2]) {
    for (int turn = 0; turn < 2; turn++) {
        const bool above = above_first != turn;
        sides[turn] =
            (kd_cell){side_of_cell(whole.box, node->axis, node->plane, above), whole.depth + 1};
        snl_log_box(search, SNELL_STEP_TEST_BOX, sides[turn].box, sides[turn].depth,
                    child_of(search->scene, node, above)->axis == SNL_NO_AXIS);
    }
}

SNL_INLINE void traverse_cells(snl_search *search, bool is_logged) {
    const snell_scene *scene = search->scene;
    slab_ray ray = make_slab_ray(search);
    kd_visit stack[SNELL_MAX_TREE_DEPTH + 2];
    kd_cell cells[SNELL_MAX_TREE_DEPTH + 2];
    stack[0] = (kd_visit){scene->kd_nodes, test_box(search, &ray, scene->bounds, 0, false)};
    cells[0] = (kd_cell){scene->bounds, 0};
    for (size_t height = 1; height > 0 && !has_ended(search);) {
        kd_visit here = stack[--height];
        kd_cell cell = cells[is_logged ? height : 0];
        here.within.exit = lesser(here.within.exit, ray.end);
        while (here.within.entry <= here.within.exit) {
            const snl_kd_node *node = here.node;
            const size_t axis = node->axis;
            if (is_logged) {
                snl_log_box(search, SNELL_STEP_ENTER_BOX, cell.box, cell.depth,
                            axis == SNL_NO_AXIS);
            }
            if (axis == SNL_NO_AXIS) {
                if (node->bucket) {
                    visit_bucket(search, &ray, node->bucket);
                }
                break;
            }
            const bool above_first = ray.backward[axis];
            const double distance = distance_to(&ray, axis, node->plane);
            const kd_visit near = {
                child_of(scene, node, above_first),
                {here.within.entry, lesser(here.within.exit, distance + ray.slack[axis])}};
            const kd_visit far = {
                child_of(scene, node, !above_first),
                {greater(here.within.entry, distance - ray.slack[axis]), here.within.exit}};
            const bool enters_near = near.within.entry <= near.within.exit;
            if (is_logged) {
                kd_cell sides[2];
                log_split(search, node, above_first, cell, sides);
                cells[height] = sides[1];
                cell = sides[!enters_near];
            }
            stack[height] = far;
            height += enters_near & (far.within.entry <= far.within.exit);
            here = enters_near ? near : far;
        }
    }
}

static void traverse_kd_tree(snl_search *search) {
    if (search->scene->primitive_count > 0) {
        search->log ? traverse_cells(search, true) : traverse_cells(search, false);
    }
}

static void closest_in_cell(snl_point_search *search, const snl_kd_node *node, snl_bounds cell) {
    if (node->axis == SNL_NO_AXIS) {
        closest_in_bucket(search, node->bucket);
        return;
    }
    for (int turn = 0, above = search->around.lower[node->axis] > node->plane; turn < 2;
         turn++, above = !above) {
        const snl_bounds side = side_of_cell(cell, node->axis, node->plane, above);
        if (squared_gap(search, side) <= search->squared_radius) {
            closest_in_cell(search, child_of(search->scene, node, above), side);
        }
    }
}

/* The cells were cut to fit the floats, and a triangle of doubles lies a little beside those. */
static void closest_in_kd_tree(snl_point_search *search) {
    const snell_scene *scene = search->scene;
    const float moved = scene->doubles ? reach_of(scene->bounds) * 0x1p-22F : 0;
    search->around = (snl_bounds){search->around.lower - moved, search->around.upper + moved};
    closest_in_cell(search, scene->kd_nodes, scene->bounds);
}

const snl_structure_type snl_kd_tree = {.traverse = traverse_kd_tree,
                                        .find_closest = closest_in_kd_tree};
