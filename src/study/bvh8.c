/* The BVH8 in doubles, in the order of the single-ray traversal. It serves rays whose steps are
 * logged, and the few that floats cannot stand for. */
#include "bvh/bvh.h"
#include "study/ray_in_doubles.h"

static void traverse_node(snl_search *search, slab_ray *ray, const snl_node *node, uint32_t depth) {
    /* The children that the ray enters, from the nearest to the farthest. */
    unsigned children[SNL_BRANCHES];
    double entries[SNL_BRANCHES];
    size_t count = 0;
    for (unsigned child = 0; child < SNL_BRANCHES; child++) {
        const snl_reference reference = node->children[child];
        const ray_interval within = reference ? test_box(search, ray, child_bounds(node, child),
                                                         depth, reference & SNL_IS_LEAF)
                                              : (ray_interval){1, 0};
        if (within.entry <= within.exit) {
            size_t place = count++;
            for (; place > 0 && within.entry < entries[place - 1]; place--) {
                children[place] = children[place - 1];
                entries[place] = entries[place - 1];
            }
            children[place] = child;
            entries[place] = within.entry;
        }
    }
    for (size_t i = 0; i < count && entries[i] <= ray->end && !has_ended(search); i++) {
        const snl_reference reference = node->children[children[i]];
        if (search->log) {
            snl_log_box(search, SNELL_STEP_ENTER_BOX, child_bounds(node, children[i]), depth,
                        reference & SNL_IS_LEAF);
        }
        if (reference & SNL_IS_LEAF) {
            visit_leaf(search, reference);
            shorten_ray(ray, search);
        } else {
            traverse_node(search, ray, node_at(search->scene->nodes, reference), depth + 1);
        }
    }
}

static void traverse_bvh8(snl_search *search) {
    slab_ray ray = make_slab_ray(search);
    traverse_node(search, &ray, node_at(search->scene->nodes, SNL_ROOT), 1);
}

static void closest_in_bvh8(snl_point_search *search) {
    search->scene->kernels->closest_in_bvh(search);
}

/* Returns how many it added. Unused children are empty, and so may others be after a refit. */
static size_t list_child_box(const snl_node *node, size_t child, snl_bounds *box) {
    *box = child_bounds(node, child);
    return box->lower[0] <= box->upper[0];
}

/* The root's grandchildren, and those of its children that are leaves. */
static size_t list_top_boxes(const snell_scene *scene, snl_bounds boxes[SNL_TOP_BOXES]) {
    const snl_node *root = node_at(scene->nodes, SNL_ROOT);
    size_t count = 0;
    for (size_t child = 0; child < SNL_BRANCHES; child++) {
        const snl_reference reference = root->children[child];
        if (reference & SNL_IS_LEAF) {
            count += list_child_box(root, child, boxes + count);
            continue;
        }
        for (size_t below = 0; reference && below < SNL_BRANCHES; below++) {
            count += list_child_box(node_at(scene->nodes, reference), below, boxes + count);
        }
    }
    return count;
}

const snl_structure_type snl_bvh8 = {traverse_bvh8, closest_in_bvh8, list_top_boxes};
