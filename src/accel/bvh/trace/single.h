/* The single-ray kernel: near-first traversal that prunes by the best hit so far. Eight lanes. */
#ifndef SNELL_ACCEL_BVH_TRACE_SINGLE_H
#define SNELL_ACCEL_BVH_TRACE_SINGLE_H

#include "accel/bvh/kernels.h"
#include "accel/bvh/trace/lone_leaf.h"

/* `ahead` is as for visit_boxes. */
SNL_INLINE snl_best walk_alone(const snell_scene *scene, const snell_ray *ray, bool any_hit,
                               bool ahead, snl_tally *tally) {
    snl_best best = nothing_yet(ray);
    best.contact.t += 0.0F;
    lone_ray lone;
    ray_fitness fitness = prepare_lone_ray(ray, scene->reach, 1, &lone);
    if (fitness != RAY_IS_READY) {
        return fitness == RAY_IS_BAD ? best : snl_search_in_doubles(scene, ray, any_hit, tally);
    }
    const vfloat tmin = splat(span_of_ray(ray).min + 0.0F);
    const address_map addresses = scene->addresses;
    waiting_child stack[SNL_FULL_STACK];
    waiting_child *top = stack;
    lone_leader leader = {.low = INFINITY};
    snl_reference reference = SNL_ROOT;
    for (;;) {
        if (!(reference & SNL_IS_LEAF)) {
            const snl_node *node = node_at(scene->nodes, reference);
            box_visits visits =
                visit_children(node, lone.slabs, lone.rows, tmin, splat(best.contact.t), ahead);
            unsigned entered = mask_bits(at_most(visits.entry, visits.exit));
            if (entered) {
                reference = descend(&addresses, node, entered, visits.entry, any_hit, &top);
                continue;
            }
        } else if (visit_lone_leaf(scene, reference, &lone, ray, any_hit, &leader, &best, tally)) {
            return best;
        }
        do {
            if (top == stack) {
                if (leader.low < INFINITY) {
                    search_triangle(scene, leader.leaf, leader.lane, ray, &best, tally);
                }
                return best;
            }
            top--;
        } while (!any_hit && entry_of(*top) > best.contact.t);
        reference = (snl_reference)*top;
    }
}

SNL_OUT_OF_LINE snl_best walk_any_span(const snell_scene *scene, const snell_ray *ray, bool any_hit,
                                       snl_tally *tally) {
    return walk_alone(scene, ray, any_hit, false, tally);
}

SNL_INLINE snl_best search_alone(const snell_scene *scene, const snell_ray *ray, bool any_hit,
                                 snl_tally *tally) {
    return SNL_RARELY(ray->tmin < 0) ? walk_any_span(scene, ray, any_hit, tally)
                                     : walk_alone(scene, ray, any_hit, true, tally);
}

snl_best FOR_THIS_ISA(snl_search_alone)(const snell_scene *scene, const snell_ray *ray,
                                        snl_tally *tally) {
    return walk_any_span(scene, ray, false, tally);
}

void FOR_THIS_ISA(snl_trace_one)(const snell_scene *scene, const snell_ray *ray, snell_hit *hit,
                                 snl_tally *tally) {
    *hit = hit_of(&scene->ids, search_alone(scene, ray, false, tally));
}

bool FOR_THIS_ISA(snl_occluded_one)(const snell_scene *scene, const snell_ray *ray,
                                    snl_tally *tally) {
    return search_alone(scene, ray, true, tally).id != SNELL_NONE;
}

#endif
