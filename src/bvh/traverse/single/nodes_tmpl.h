/* A single ray's way through one BVH8: near-first with a stack, pruned by the best hit so far.
 * Eight lanes. */
#ifndef SNELL_BVH_TRAVERSE_SINGLE_NODES_TMPL_H
#define SNELL_BVH_TRAVERSE_SINGLE_NODES_TMPL_H

#include "bvh/traverse/single/leaves_tmpl.h"
#include "bvh/traverse/single/order_cache.h"

/* Each level of instances has a stack of its own, so those are short. A subtree that might not fit
 * on one gets another. */
enum { SHORT_STACK = 64 };

static void traverse_subtree(snl_search *search, const precomputed_ray *ray, snl_reference root);

typedef struct single_traversal {
    snl_policy policy;
    /* This promises that tmin >= 0, which makes the box tests faster, that flat nodes are not
     * skipped, and that the tree is still. */
    bool is_usual;
    bool uses_cache;             /* only if it is usual */
    _Atomic child_order *orders; /* in that cache */
    int credit;                  /* that the cache has earned */
    const snl_timed_tree *tree;  /* NULL unless the nodes move */
    stack_entry *stack, *top;
} single_traversal;

SNL_INLINE box_intervals intersect_node(const single_traversal *own, const box_ray *ray,
                                        const snl_node *node) {
    return own->tree ? intersect_moving_children((const snl_moving_node *)node, own->tree->fraction,
                                                 ray->slabs, ray->rows, ray->tmin, ray->tmax, false)
                     : intersect_children(node, ray->slabs, ray->rows, ray->tmin, ray->tmax,
                                          own->is_usual);
}

/* Nearest first if `in_order`, for entry distances that are not negative. */
SNL_INLINE child_order order_children(unsigned entered, vfloat entries, bool in_order) {
    const vint keys = ((vint)entries & -SNL_BRANCHES) | lane_numbers();
    child_order order = entered << ENTERED_SHIFT;
    for (unsigned left = entered; left;) {
        const unsigned child = take_bit(&left);
        const unsigned farther =
            in_order ? entered & mask_bits(less_ints(permute(keys, splat_int(child)), keys)) : left;
        order |= child << 3 * count_bits(farther);
    }
    return order;
}

/* Unless the cache is wrong, the result does not wait for the box test. */
SNL_INLINE child_order find_order(single_traversal *own, snl_reference node, unsigned entered,
                                  vfloat entries) {
    _Atomic child_order *cached = &own->orders[(node >> SNL_REFERENCE_SHIFT) % CACHED_NODES];
    child_order order = READ_RELAXED(cached);
    if (SNL_RARELY(order >> ENTERED_SHIFT != entered)) {
        own->credit -= MISS_PENALTY;
        order = order_children(entered, entries, own->policy == SNL_SHORTEN_RAY);
        WRITE_RELAXED(cached, order);
    }
    SNL_OPAQUE(order); /* or the compiler may use `entered` for its top byte */
    return order;
}

/* Goes down from a node to a leaf, and pushes what it passes. Returns 0 if the ray reaches none. */
SNL_INLINE snl_reference traverse_to_leaf(snl_search *search, const precomputed_ray *ray,
                                          single_traversal *own, snl_reference reference) {
    const snell_scene *scene = search->scene;
    const snl_node *nodes = scene->nodes;
    const box_ray lanes = box_ray_of(search, ray);
    own->credit += DESCENT_CREDIT;
    do {
        if (!own->is_usual && is_skipped_as_flat(search, reference)) {
            return 0;
        }
        const snl_node *node = own->tree ? &moving_node_at(scene->motion->nodes, reference)->start
                                         : node_at(nodes, reference);
        const box_intervals boxes = intersect_node(own, &lanes, node);
        float distances[SNL_BRANCHES];
        store(distances, boxes.entry);
        unsigned entered = mask_bits(at_most(boxes.entry, boxes.exit));
        child_order order = 0;
        if (own->uses_cache) {
            order = find_order(own, reference, entered, boxes.entry);
            entered = order >> ENTERED_SHIFT;
        }
        if (SNL_RARELY(!entered)) {
            return 0;
        }
        if ((entered & (entered - 1)) &&
            SNL_RARELY(own->top > own->stack + SHORT_STACK - SNL_BRANCHES)) {
            traverse_subtree(search, ray, reference);
            own->top = has_ended(search) ? own->stack : own->top;
            return 0;
        }
        reference = own->uses_cache ? push_in_order(node, order, distances, &own->top)
                                    : push_children(&scene->addresses, node, entered, distances,
                                                    own->policy == SNL_SHORTEN_RAY, &own->top);
    } while (SNL_USUALLY(!(reference & SNL_IS_LEAF)));
    return reference;
}

/* Returns the credit. */
SNL_INLINE int traverse_bvh(snl_search *search, const precomputed_ray *ray, single_traversal own,
                            snl_reference reference) {
    const bool in_order = own.policy == SNL_SHORTEN_RAY;
    stack_entry stack[SHORT_STACK];
    own.stack = own.top = stack;
    for (;;) {
        if (!(reference & SNL_IS_LEAF)) {
            reference = traverse_to_leaf(search, ray, &own, reference);
        }
        if (reference & SNL_IS_LEAF) {
            visit_fit_leaf(search, own.policy, search->scene, reference, own.tree);
            if (!in_order && has_ended(search)) {
                return own.credit;
            }
        }
        do {
            if (own.top == stack) {
                return own.credit;
            }
            own.top--;
        } while (in_order && distance_of(*own.top) > search->t);
        reference = (snl_reference)*own.top;
    }
}

static void traverse_subtree(snl_search *search, const precomputed_ray *ray, snl_reference root) {
    const snell_scene *scene = search->scene;
    single_traversal own = {.policy = policy_of(search->batch->mode)};
    snl_timed_tree tree;
    if (scene->motion) {
        tree = tree_at(scene, time_of_ray(search->batch, search->ray));
        own.tree = &tree;
        root = root == SNL_FIRST_NODE ? tree.root : root;
    }
    traverse_bvh(search, ray, own, root);
}

/* The loops below are each a function of its own, since the compiler then keeps more of a loop in
 * registers. */
SNL_OUT_OF_LINE void traverse_for_closest_hit(snl_search *search, const precomputed_ray *ray) {
    traverse_bvh(search, ray, (single_traversal){SNL_SHORTEN_RAY, .is_usual = true},
                 search->scene->root);
}

SNL_OUT_OF_LINE void traverse_for_any_hit(snl_search *search, const precomputed_ray *ray) {
    traverse_bvh(search, ray, (single_traversal){SNL_END_RAY, .is_usual = true},
                 search->scene->root);
}

SNL_OUT_OF_LINE int follow_cache_for_closest_hit(snl_search *search, const precomputed_ray *ray,
                                                 _Atomic child_order *orders) {
    return traverse_bvh(search, ray,
                        (single_traversal){SNL_SHORTEN_RAY, true, true, .orders = orders},
                        search->scene->root);
}

SNL_OUT_OF_LINE int follow_cache_for_any_hit(snl_search *search, const precomputed_ray *ray,
                                             _Atomic child_order *orders) {
    return traverse_bvh(search, ray, (single_traversal){SNL_END_RAY, true, true, .orders = orders},
                        search->scene->root);
}

/* For a search that `is_usual`, and does not count. */
SNL_INLINE void traverse_usual_ray(snl_search *search, const precomputed_ray *ray,
                                   snl_policy policy) {
    const bool is_closest = policy == SNL_SHORTEN_RAY;
    const vint offsets = (vint)ray->axes.near_offset;
    const uint32_t ray_bits = (uint32_t)offsets[0] + (uint32_t)offsets[1] + (uint32_t)offsets[2];
    snl_order_cache *cache = find_order_cache((uintptr_t)search + policy, ray_bits);
    if (cache) {
        _Atomic child_order *orders = orders_for_instance(cache, search->instance);
        settle_credit(cache, is_closest ? follow_cache_for_closest_hit(search, ray, orders)
                                        : follow_cache_for_any_hit(search, ray, orders));
    } else if (is_closest) {
        traverse_for_closest_hit(search, ray);
    } else {
        traverse_for_any_hit(search, ray);
    }
}

#endif
