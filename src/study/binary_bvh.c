/* The binary BVH's traversals: the nearer child first, and the other only if it still matters. */
#include "study/binary_bvh.h"

#include "study/ray_in_doubles.h"

SNL_INLINE snl_tree_box box_of(const snell_scene *scene, const snl_binary_node *node,
                               uint32_t depth) {
    return (snl_tree_box){binary_bounds(node), (uint64_t)(node - scene->binary_nodes), depth,
                          !node->children};
}

/* The distance at which the ray enters, or a NaN. */
SNL_INLINE double test_node(const snl_search *search, const slab_ray *ray,
                            const snl_binary_node *node, uint32_t depth) {
    const ray_interval within = test_box(search, ray, box_of(search->scene, node, depth));
    return within.entry <= within.exit ? within.entry : NAN;
}

static void traverse_node(snl_search *search, slab_ray *ray, const snl_binary_node *node,
                          uint32_t depth) {
    const snell_scene *scene = search->scene;
    log_box(search, ray, SNELL_STEP_ENTER_BOX, box_of(scene, node, depth));
    if (!node->children) {
        visit_bucket(search, ray, node->bucket);
        return;
    }
    const snl_binary_node *children = scene->binary_nodes + node->children;
    double entries[2];
    for (int side = 0; side < 2; side++) {
        entries[side] = test_node(search, ray, &children[side], depth + 1);
    }
    const int first = entries[1] < entries[0] && !has_log_flag(search, SNELL_STEPS_UNORDERED);
    if (search->log && !isunordered(entries[0], entries[1])) {
        log_box(search, ray, SNELL_STEP_DEFER_BOX, box_of(scene, &children[!first], depth + 1));
    }
    for (int turn = 0, side = first; turn < 2; turn++, side = !side) {
        if (entries[side] <= ray->end && !has_ended(search)) {
            traverse_node(search, ray, &children[side], depth + 1);
        } else if (search->log && !isnan(entries[side])) {
            log_box(search, ray, SNELL_STEP_PRUNE_BOX, box_of(scene, &children[side], depth + 1));
        }
    }
}

static void traverse_binary_bvh(snl_search *search) {
    slab_ray ray = make_slab_ray(search);
    const snl_binary_node *root = search->scene->binary_nodes;
    if (search->scene->primitive_count > 0 && !isnan(test_node(search, &ray, root, 0))) {
        traverse_node(search, &ray, root, 0);
    }
}

static void closest_in_node(snl_point_search *search, const snl_binary_node *node) {
    if (!node->children) {
        closest_in_bucket(search, node->bucket);
        return;
    }
    const snl_binary_node *children = search->scene->binary_nodes + node->children;
    const float gaps[2] = {squared_gap(search, binary_bounds(&children[0])),
                           squared_gap(search, binary_bounds(&children[1]))};
    for (int turn = 0, side = gaps[1] < gaps[0]; turn < 2; turn++, side = !side) {
        if (gaps[side] <= search->squared_radius) {
            closest_in_node(search, &children[side]);
        }
    }
}

static void closest_in_binary_bvh(snl_point_search *search) {
    closest_in_node(search, search->scene->binary_nodes);
}

static void show_node(const snl_tree_visit *visit, const snl_binary_node *node, uint32_t depth) {
    const snl_tree_box box = box_of(visit->scene, node, depth);
    if (!snl_show_box(visit, &box)) {
        return;
    }
    if (box.is_leaf) {
        snl_show_bucket(visit, node->bucket, depth);
    }
    for (uint32_t side = 0; side < 2 && !box.is_leaf; side++) {
        show_node(visit, &visit->scene->binary_nodes[node->children + side], depth + 1);
    }
}

static void show_binary_bvh(const snl_tree_visit *visit) {
    show_node(visit, visit->scene->binary_nodes, 0);
}

const snl_structure_type snl_binary_bvh = {.traverse = traverse_binary_bvh,
                                           .find_closest = closest_in_binary_bvh,
                                           .visit_tree = show_binary_bvh};
