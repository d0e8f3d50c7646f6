/* The single-ray traversal from start to end: the ray is checked, goes through its scene and the
 * instances there, and has its answer written. Eight lanes. */
#ifndef SNELL_BVH_TRAVERSE_SINGLE_SINGLE_TMPL_H
#define SNELL_BVH_TRAVERSE_SINGLE_SINGLE_TMPL_H

#include "bvh/traverse/single/nodes_tmpl.h"

/* Rays that floats cannot stand for, and those whose steps are logged, go through the scene's
 * traversal in doubles, as all rays do in the structures that are for study. */
SNL_OUT_OF_LINE void traverse_any_scene(snl_search *search, const precomputed_ray *ray) {
    if (!search->fits_floats || search->scene->layout != SNL_BVH8 || search->log) {
        search->scene->structure->traverse(search);
    } else {
        traverse_subtree(search, ray, search->scene->root);
    }
}

void KERNEL(snl_search_nearby)(snl_search *search) {
    const snl_nearby_ray *nearby = search->nearby;
    const float_ray rounded =
        round_local_ray(load_double_quad(nearby->ray.origin),
                        load_double_quad(nearby->ray.direction), nearby->error, search->scene);
    precomputed_ray ray;
    search->fits_floats = precompute_ray(rounded, search->scene->reach, FLT_MAX, &ray);
    if (search->fits_floats) {
        shear_ray(search, rounded, ROUNDED_FLOATS_ERROR, &ray);
    }
    traverse_any_scene(search, &ray);
    if (!snl_hand_over_hits(search)) {
        pass_to_whole_search(search, search->leaf, 1U << search->lane);
    }
}

/* Takes the ray through the search's scene. It is precomputed there if it `fits`. */
SNL_INLINE void search_scene(snl_search *search, float_ray rounded, bool fits,
                             const precomputed_ray *ray) {
    const snl_batch *batch = search->batch;
    const snell_scene *scene = search->scene;
    const snl_policy policy = policy_of(batch->mode);
    search->fits_floats = fits;
    if (SNL_USUALLY(fits)) {
        shear_ray(search, rounded, ROUNDED_FLOATS_ERROR, ray);
    } else if (!batch->lists_steps && snl_search_from_nearby(search)) {
        return;
    }
    if (SNL_RARELY(!fits || scene->layout != SNL_BVH8 || search->log || search->tmin < 0 ||
                   policy == SNL_COUNT_HIT || batch->skips_flat_nodes || scene->motion)) {
        traverse_any_scene(search, ray);
    } else {
        traverse_usual_ray(search, ray, policy);
    }
}

/* `scene` is the one that the search's path leads to. */
SNL_INLINE float_ray round_searched_ray(const snl_search *search, const snell_scene *scene) {
    const snell_ray64 given = callers_ray(search->batch, search->ray);
    return round_ray(&given, scene, &search->path, time_of_ray(search->batch, search->ray));
}

void KERNEL(snl_search_scene)(snl_search *search) {
    const snl_path *path = &search->path;
    const snell_scene *scene = search->scene =
        path->depth > 0 ? path->levels[path->depth - 1]->part : search->batch->scene;
    const float_ray rounded = round_searched_ray(search, scene);
    precomputed_ray ray;
    search_scene(search, rounded, precompute_ray(rounded, scene->reach, scene->far_origin, &ray),
                 &ray);
}

/* False only if the traversal would end at the part's root. */
SNL_INLINE bool may_enter_part(const snl_search *search, const snell_scene *part,
                               const precomputed_ray *ray) {
    if (SNL_RARELY(part->layout != SNL_BVH8 || part->motion || search->log)) {
        return true;
    }
    const box_ray lanes = box_ray_of(search, ray);
    const box_intervals boxes = intersect_children(node_at(part->nodes, part->root), lanes.slabs,
                                                   lanes.rows, lanes.tmin, lanes.tmax, false);
    return mask_bits(at_most(boxes.entry, boxes.exit));
}

/* A traversal goes on into an instance, and comes back to where it was. Most rays in an instance's
 * box miss its part, so that is tested before anything is saved. */
SNL_INLINE void enter_instance(snl_search *search, uint32_t instance) {
    const snl_batch *batch = search->batch;
    const snl_instance *placed = &search->scene->instances[instance];
    uint32_t *slot = &search->mailbox[instance % 4];
    if (*slot == instance ||
        !sees_instance(batch->rules, place_of_ray(batch, search->ray), placed)) {
        return;
    }
    *slot = instance;
    const snell_scene *part = placed->part;
    search->path.levels[search->path.depth++] = placed;
    const float_ray rounded = round_searched_ray(search, part);
    precomputed_ray ray;
    const bool fits = precompute_ray(rounded, part->reach, part->far_origin, &ray);
    if (!fits || may_enter_part(search, part, &ray)) {
        snl_search outer;
        const size_t per_scene_bytes = offsetof(snl_search, path);
        memcpy(&outer, search, per_scene_bytes);
        memset(search->mailbox, 0xff, sizeof search->mailbox);
        search->instance = number_within(search->scene, search->instance, placed);
        search->scene = part;
        search_scene(search, rounded, fits, &ray);
        memcpy(search, &outer, per_scene_bytes);
    }
    search->path.depth--;
}

static void search_instances(snl_search *search, snl_reference reference, unsigned lanes) {
    const snell_scene *scene = search->scene;
    const snl_leaf leaf = open_leaf_of_kind(&scene->leaves, reference, SNL_INSTANCE);
    while (lanes && !has_ended(search)) {
        enter_instance(search, leaf_id(leaf, take_bit(&lanes)) - first_instance_id(scene));
    }
}

/* The commonest ray needs no doubles until its hit: floats with tmin >= 0, in a BVH8 of floats. */
SNL_INLINE bool search_as_given(snl_search *search, snl_policy policy) {
    const snell_ray *given = (const snell_ray *)search->batch->rays + search->ray;
    const vfloat fields = load(given->origin);
    const unsigned coordinates = 0x77; /* the lanes other than tmin and tmax */
    const unsigned in_range = mask_bits(at_most(vabs(fields), splat(SNELL_MAX_COORDINATE)));
    const float_ray exact = {half_of(fields, 0), half_of(fields, 1), FLT_MIN};
    precomputed_ray ray;
    if (SNL_RARELY((in_range & coordinates) != coordinates || !(given->tmin <= given->tmax) ||
                   given->tmin < 0 ||
                   !precompute_ray(exact, search->scene->reach, search->scene->far_origin, &ray))) {
        return false;
    }
    shear_ray(search, exact, EXACT_FLOATS_ERROR, &ray);
    search->tmin = given->tmin + 0.0F;
    search->t = (given->tmax < FLT_MAX ? given->tmax : FLT_MAX) + 0.0F;
    traverse_usual_ray(search, &ray, policy);
    return true;
}

SNL_OUT_OF_LINE void search_any_ray(snl_search *search) {
    const snell_ray64 given = callers_ray(search->batch, search->ray);
    if (!ray_is_good(&given) || !is_good_time(time_of_ray(search->batch, search->ray))) {
        return;
    }
    search->tmin = float_bound(given.tmin);
    search->t = float_bound(given.tmax);
    if (search->scene->is_one_instance && !search->log) {
        search_instances(search,
                         leaf_holding(&search->scene->leaves, first_instance_id(search->scene)), 1);
    } else {
        KERNEL(snl_search_scene)(search);
    }
}

SNL_INLINE void trace_with_policy(const snl_batch *batch, size_t ray, struct snl_step_log *log,
                                  snl_policy policy) {
    snl_search search;
    start_search(&search, batch, ray);
    search.log = log;
    const snell_scene *scene = batch->scene;
    const bool is_common = takes_rays_as_given(batch, scene) && scene->layout == SNL_BVH8 && !log &&
                           !(scene->is_one_instance | scene->contents.moves) &&
                           policy != SNL_COUNT_HIT;
    if (!is_common || !search_as_given(&search, policy)) {
        search_any_ray(&search);
    }
    if (policy == SNL_SHORTEN_RAY) {
        finish_closest_hit(batch, ray, state_of_search(&search));
    } else {
        write_answer(batch, policy, ray, search.found, NULL);
    }
}

void KERNEL(snl_trace_single)(const snl_batch *batch, size_t ray, struct snl_step_log *log) {
    if (batch->mode == SNL_CLOSEST_HIT) {
        trace_with_policy(batch, ray, log, SNL_SHORTEN_RAY);
    } else if (batch->mode == SNL_ANY_HIT) {
        trace_with_policy(batch, ray, log, SNL_END_RAY);
    } else {
        trace_with_policy(batch, ray, log, SNL_COUNT_HIT);
    }
}

#endif
