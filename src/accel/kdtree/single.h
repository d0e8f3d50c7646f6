/* The kd-tree's kernel for plain queries. Eight lanes. */
#ifndef SNELL_ACCEL_KDTREE_SINGLE_H
#define SNELL_ACCEL_KDTREE_SINGLE_H

#include "accel/buckets.h"
#include "accel/bvh/kernels.h"
#include "accel/bvh/trace/lone_leaf.h"
#include "accel/kdtree/cross.h"

SNL_INLINE snl_best search_kd_tree(const snell_scene *scene, const snell_ray *ray, bool any_hit,
                                   snl_tally *tally) {
    snl_best best = nothing_yet(ray);
    best.contact.t += 0.0F;
    lone_ray lone;
    const ray_fitness fitness = prepare_lone_ray(ray, scene->reach, 1, &lone);
    if (SNL_RARELY(fitness != RAY_IS_READY || ray->tmin < 0)) {
        return fitness == RAY_IS_BAD ? best : snl_search_in_doubles(scene, ray, any_hit, tally);
    }
    const kd_ray aimed =
        aim_at_planes(quad_load_xyz(ray->origin), quad_load_xyz(ray->direction), scene);
    kd_stack stack;
    enter_root(&aimed, scene, (snl_span){ray->tmin + 0.0F, best.contact.t}, &stack);
    lone_leader leader = {.low = INFINITY};
    while (stack.height > 0) {
        const size_t top = --stack.height;
        const snl_reference reference = stack.cells[top];
        if (stack.entries[top] > best.contact.t) {
            continue;
        }
        prefetch_child(&scene->addresses, stack.cells[top - (top > 0)]);
        if (is_treelet(reference)) {
            const float exit =
                stack.exits[top] < best.contact.t ? stack.exits[top] : best.contact.t;
            cross_treelet(&aimed, treelet_at(scene, reference), stack.entries[top], exit, true,
                          &stack);
            continue;
        }
        for (bucket_reader reader = open_bucket(scene, reference); reader.leaf; read_on(&reader)) {
            if (visit_lone_leaf(scene, reader.leaf, &lone, ray, any_hit, &leader, &best, tally)) {
                return best;
            }
        }
    }
    if (leader.low < INFINITY) {
        search_triangle(scene, leader.leaf, leader.lane, ray, &best, tally);
    }
    return best;
}

void FOR_THIS_ISA(snl_trace_kd_tree)(const snell_scene *scene, const snell_ray *ray, snell_hit *hit,
                                     snl_tally *tally) {
    *hit = hit_of(&scene->ids, search_kd_tree(scene, ray, false, tally));
}

bool FOR_THIS_ISA(snl_occluded_kd_tree)(const snell_scene *scene, const snell_ray *ray,
                                        snl_tally *tally) {
    return search_kd_tree(scene, ray, true, tally).id != SNELL_NONE;
}

#endif
