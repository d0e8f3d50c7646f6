/* One search through the eight-wide hierarchy, in the order of the single-ray kernel. Eight lanes.
 */
#ifndef SNELL_ACCEL_BVH_GENERAL_WALK_H
#define SNELL_ACCEL_BVH_GENERAL_WALK_H

#include "accel/bvh/trace/lone_ray.h"
#include "accel/glance.h"

/* The nodes from the root to the walk's place, which only a log needs. */
typedef struct node_path {
    const snl_node *nodes[SNL_MAX_DEPTH + 1];
    uint32_t depth;
} node_path;

static void log_visit(const snl_search *search, node_path *path, snl_reference reference) {
    for (; path->depth > 0; path->depth--) {
        const snl_node *parent = path->nodes[path->depth - 1];
        const unsigned places =
            mask_bits(less_ints(load_ints(parent->children) ^ splat_int(reference ^ 1U << 31),
                                splat_int((1U << 31) + 1)));
        if (places) {
            snl_log_box(search, SNELL_STEP_ENTER_BOX, child_bounds(parent, first_bit(places)),
                        path->depth, reference & SNL_IS_LEAF);
            break;
        }
    }
    if (!(reference & SNL_IS_LEAF)) {
        path->nodes[path->depth++] = node_at(search->scene->nodes, reference);
        snl_log_children(search, path->nodes[path->depth - 1], path->depth);
    }
}

/* `ahead` is as for visit_boxes. */
SNL_INLINE void walk_bvh_from(snl_search *search, const lone_ray *lone, leaf_filter *filter,
                              bool logged, bool ahead) {
    const snell_scene *scene = search->scene;
    const bool unordered = search->sheaf->errand->goal != SNL_NEAREST_HIT;
    node_path path;
    path.depth = 0;
    waiting_child stack[SNL_FULL_STACK];
    waiting_child *top = stack;
    snl_reference reference = SNL_ROOT;
    for (;;) {
        if (logged) {
            log_visit(search, &path, reference);
        }
        if (!(reference & SNL_IS_LEAF)) {
            const snl_node *node = node_at(scene->nodes, reference);
            box_visits visits =
                visit_children(node, lone->slabs, lone->rows, splat(filter->span.min),
                               splat(filter->span.max), ahead);
            unsigned entered = mask_bits(at_most(visits.entry, visits.exit));
            if (entered) {
                reference =
                    descend(&scene->addresses, node, entered, visits.entry, unordered, &top);
                continue;
            }
        } else if (visit_leaf(search, filter, reference, logged) && is_over(search)) {
            return;
        }
        do {
            if (top == stack) {
                return;
            }
            top--;
        } while (entry_of(*top) > filter->span.max);
        reference = (snl_reference)*top;
    }
}

static void walk_bvh(snl_search *search) {
    const snell_scene *scene = search->scene;
    const glance seen = glance_at_search(search);
    const snell_ray ray = ray_of_glance(&seen);
    lone_ray lone;
    if (SNL_RARELY(!seen.is_fit ||
                   prepare_lone_ray(&ray, scene->reach, scene->looseness, &lone) != RAY_IS_READY)) {
        snl_walk_bvh_in_doubles(search);
        return;
    }
    leaf_filter filter = {.sheared = lone.sheared, .depth_axis = lone.depth_axis};
    open_filter(search, &seen, &filter);
    if (SNL_RARELY(search->log || filter.span.min < 0)) {
        walk_bvh_from(search, &lone, &filter, search->log != NULL, false);
    } else {
        walk_bvh_from(search, &lone, &filter, false, true);
    }
}

#endif
