/* The kd-tree's traversals. A ray goes through its cells from front to back, as in pbrt. It meets
 * each plane a little before and a little after the true distance, and is on both sides between
 * those, which also serves a ray that runs along one. */
#include "study/kd_tree.h"

#include "study/ray_in_doubles.h"

/* A node that the ray has yet to visit, and where the ray is within its cell. */
typedef struct kd_stack_entry {
    const snl_kd_node *node;
    ray_interval within;
} kd_stack_entry;

SNL_INLINE const snl_kd_node *child_of(const snell_scene *scene, const snl_kd_node *node,
                                       bool above) {
    return above ? scene->kd_nodes + node->above : node + 1;
}

/* Only a log or a visitor needs to know the cells themselves. */
static snl_tree_box root_cell(const snell_scene *scene) {
    return (snl_tree_box){scene->bounds, 0, 0, scene->kd_nodes->axis == SNL_NO_AXIS};
}

static snl_tree_box child_cell(const snell_scene *scene, const snl_tree_box *whole, bool above) {
    const snl_kd_node *node = scene->kd_nodes + whole->id;
    const snl_kd_node *child = child_of(scene, node, above);
    return (snl_tree_box){side_of_cell(whole->bounds, node->axis, node->plane, above),
                          (uint64_t)(child - scene->kd_nodes), whole->depth + 1,
                          child->axis == SNL_NO_AXIS};
}

/* Logs a node's plane as a test of both its cells. The cell that the ray takes next replaces *cell,
 * and the farther one goes to *far. */
SNL_INLINE void log_split(const snl_search *search, const slab_ray *ray, bool above_first,
                          bool enters_near, bool enters_far, snl_tree_box *cell,
                          snl_tree_box *far) {
    const snl_tree_box near = child_cell(search->scene, cell, above_first);
    *far = child_cell(search->scene, cell, !above_first);
    log_box_test(search, ray, near, enters_near);
    log_box_test(search, ray, *far, enters_far);
    if (enters_near && enters_far) {
        log_box(search, ray, SNELL_STEP_DEFER_BOX, *far);
    }
    *cell = enters_near ? near : *far;
}

SNL_INLINE void traverse_cells(snl_search *search, bool is_logged) {
    const snell_scene *scene = search->scene;
    slab_ray ray = make_slab_ray(search);
    kd_stack_entry stack[SNELL_MAX_TREE_DEPTH + 2];
    snl_tree_box cells[SNELL_MAX_TREE_DEPTH + 2];
    cells[0] = root_cell(scene);
    stack[0] = (kd_stack_entry){scene->kd_nodes, test_box(search, &ray, cells[0])};
    for (size_t height = 1; height > 0 && !has_ended(search);) {
        kd_stack_entry here = stack[--height];
        snl_tree_box cell = cells[is_logged ? height : 0];
        here.within.exit = lesser(here.within.exit, ray.end);
        if (is_logged && cell.depth > 0 && here.within.entry > here.within.exit) {
            log_box(search, &ray, SNELL_STEP_PRUNE_BOX, cell);
        }
        while (here.within.entry <= here.within.exit) {
            const snl_kd_node *node = here.node;
            const size_t axis = node->axis;
            if (is_logged) {
                log_box(search, &ray, SNELL_STEP_ENTER_BOX, cell);
            }
            if (axis == SNL_NO_AXIS) {
                if (node->bucket) {
                    visit_bucket(search, &ray, node->bucket);
                }
                break;
            }
            const bool above_first = ray.backward[axis];
            const double distance = distance_to(&ray, axis, node->plane);
            const kd_stack_entry near = {
                child_of(scene, node, above_first),
                {here.within.entry, lesser(here.within.exit, distance + ray.slack[axis])}};
            const kd_stack_entry far = {
                child_of(scene, node, !above_first),
                {greater(here.within.entry, distance - ray.slack[axis]), here.within.exit}};
            const bool enters_near = near.within.entry <= near.within.exit;
            const bool enters_far = far.within.entry <= far.within.exit;
            if (is_logged) {
                log_split(search, &ray, above_first, enters_near, enters_far, &cell,
                          &cells[height]);
            }
            stack[height] = far;
            height += enters_near & enters_far;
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

static void show_cell(const snl_tree_visit *visit, snl_tree_box cell) {
    if (!snl_show_box(visit, &cell)) {
        return;
    }
    if (cell.is_leaf) {
        snl_show_bucket(visit, visit->scene->kd_nodes[cell.id].bucket, cell.depth);
    }
    for (int above = 0; above < 2 && !cell.is_leaf; above++) {
        show_cell(visit, child_cell(visit->scene, &cell, above));
    }
}

static void show_kd_tree(const snl_tree_visit *visit) {
    show_cell(visit, root_cell(visit->scene));
}

const snl_structure_type snl_kd_tree = {
    .traverse = traverse_kd_tree, .find_closest = closest_in_kd_tree, .visit_tree = show_kd_tree};
