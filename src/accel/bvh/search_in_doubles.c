/* The box test of trace/slab.h with a double's range. Few rays need it, so it is plain. */
#include "accel/bvh/bvh.h"

typedef struct double_slabs {
    double inverse[3], near_origin[3], far_origin[3];
    unsigned signs;
} double_slabs;

static double_slabs prepare_slabs(const snell_ray *ray) {
    double least_speed = 0x1p-40 * vec3_max_norm(vec3_from_floats(ray->direction));
    double padding = 0x1p-38 * vec3_max_norm(vec3_from_floats(ray->origin));
    double_slabs slabs = {.signs = 0};
    for (int axis = 0; axis < 3; axis++) {
        double direction = ray->direction[axis];
        slabs.inverse[axis] = 1 / copysign(greater(fabs(direction), least_speed), direction);
        slabs.near_origin[axis] = ray->origin[axis] + copysign(padding, direction);
        slabs.far_origin[axis] = ray->origin[axis] - copysign(padding, direction);
        slabs.signs |= (unsigned)(slabs.inverse[axis] < 0) << axis;
    }
    return slabs;
}

static bool enters_child(const double_slabs *slabs, const snl_node *node, unsigned child,
                         snl_span span) {
    double entry = -INFINITY;
    double exit = INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        unsigned backward = slabs->signs >> axis & 1;
        double to_near = node->planes[axis][backward][child] - slabs->near_origin[axis];
        double to_far = node->planes[axis][!backward][child] - slabs->far_origin[axis];
        entry = greater(entry, to_near * slabs->inverse[axis]);
        exit = lesser(exit, to_far * slabs->inverse[axis]);
    }
    return entry <= exit && (float)entry <= span.max && (float)exit >= span.min;
}

snl_best snl_search_in_doubles(const snell_scene *scene, const snell_ray *ray, bool any_hit,
                               snl_tally *tally) {
    const double_slabs slabs = prepare_slabs(ray);
    snl_best best = nothing_yet(ray);
    snl_reference stack[SNL_FULL_STACK] = {SNL_ROOT};
    size_t height = 1;
    while (height > 0) {
        snl_reference reference = stack[--height];
        if (reference & SNL_IS_LEAF) {
            snl_leaf leaf = open_leaf(&scene->leaves, reference);
            if (search_leaf(leaf, leaf_lanes(leaf), ray, &best, tally) && any_hit) {
                break;
            }
            continue;
        }
        const snl_node *node = node_at(scene->nodes, reference);
        snl_span span = {span_of_ray(ray).min, best.contact.t};
        for (int i = 0; i < SNL_BRANCHES; i++) {
            unsigned child = node->order[i] >> (3 * slabs.signs) & 7;
            if (enters_child(&slabs, node, child, span)) {
                stack[height++] = node->children[child];
            }
        }
    }
    return best;
}
