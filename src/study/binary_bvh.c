/* The binary BVH's traversals: the nearer child first, and the other only if it still matters. */
#include "study/binary_bvh.h"

#include "study/ray_in_doubles.h"

/* The distance at which the ray enters, or a NaN. */
SNL_INLINE double test_node(const snl_search *search, const slab_ray *ray,
                            const snl_binary_node *node, uint32_t depth) {
    const ray_interval within = test_box(search, ray, binary_bounds(node), depth, !node->children);
    return within.entry <= within.exit ? within.entry : NAN;
}

static void traverse_node(snl_search *search, slab_ray *ray, const snl_binary_node *node,
                          uint32_t depth) {
    if (search->log) {
        snl_log_box(search, SNELL_STEP_ENTER_BOX, binary_bounds(node), depth, !node->children);
    }
    if (!node->children) {
        visit_bucket(search, ray, node->bucket);
        return;
    }
    const snl_binary_node *children = search->scene->binary_nodes + node->children;
    double entries[2];
    for (int side = 0; side < 2; side++) {
        entries[side] = test_node(search, ray, &children[side], depth + 1);
    }
    for (int turn = 0, side = entries[1] < entries[0]; turn < 2; turn++, side = !side) {
        if (entries[side] <= ray->end && !has_ended(search)) {
            traverse_node(search, ray, &children[side], depth + 1);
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

const snl_structure_type snl_binary_bvh = {.traverse = traverse_binary_bvh,
                                           .find_closest = closest_in_binary_bvh};
