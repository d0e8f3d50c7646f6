/* A single ray's visits to leaves. Eight lanes. */
#ifndef SNELL_BVH_TRAVERSE_SINGLE_LEAVES_TMPL_H
#define SNELL_BVH_TRAVERSE_SINGLE_LEAVES_TMPL_H

#include "bvh/traverse/leaf_tmpl.h"
#include "bvh/traverse/single/setup_tmpl.h"
#include "scene/search/nearby_ray.h"

static void search_instances(snl_search *search, snl_reference reference, unsigned lanes);
static void pass_to_whole_search(snl_search *search, snl_reference reference, unsigned lanes);

/* For the lanes of a leaf that the filters have left undecided. */
SNL_OUT_OF_LINE void intersect_for_search(snl_search *search, snl_reference reference,
                                          unsigned lanes) {
    const snell_scene *scene = search->scene;
    const snl_hit_state state = state_of_search(search);
    if (SNL_RARELY(search->nearby)) {
        pass_to_whole_search(search, reference, lanes);
    } else if (holds_triangles(&scene->leaves, reference)) {
        intersect_triangles(search->batch, search->ray, search->instance, reference, lanes, &state);
    } else if (!holds_instance(scene, reference)) {
        snl_intersect_leaf(search->batch, search->ray, search->instance, reference, lanes, &state);
    } else {
        search_instances(search, reference, lanes);
    }
}

static void pass_to_whole_search(snl_search *search, snl_reference reference, unsigned lanes) {
    while (lanes) {
        unsigned lane = take_bit(&lanes);
        const snl_reference holder = find_in_whole_scene(search, reference, &lane);
        intersect_for_search(search->nearby->whole, holder, 1U << lane);
    }
    snl_follow_whole_search(search);
}

SNL_INLINE void visit_triangles(snl_search *search, snl_policy policy, const snell_scene *scene,
                                snl_reference reference, bool moves) {
    const snl_leaf leaf = open_leaf_of_kind(&scene->leaves, reference, SNL_TRIANGLE);
    sheared_ray ray = sheared_ray_of(search);
    vfloat vertices[3][3];
    unsigned unfiltered = 0;
    if (moves) {
        const snl_timed_leaf timed =
            leaf_at(scene, reference, time_of_ray(search->batch, search->ray));
        load_moving_triangles(&timed, &leaf, &search->depth_axis, &ray, vertices);
        unfiltered = timed.unfiltered;
    } else {
        load_triangles(leaf, search->depth_axis, vertices);
    }
    const edge_test test = test_sheared_triangles(&ray, vertices);
    const unsigned inside = (mask_bits(may_be_inside(&test)) & leaf_lanes(leaf)) | unfiltered;
    if (!inside) {
        return;
    }
    filtered_triangles filtered =
        filter_triangles(&ray, &test, splat(search->tmin), splat(search->t));
    pass_unfiltered(unfiltered, &filtered);
    vmask front = meets_front(&test, ray.inverse_z);
    const float tie_order =
        policy == SNL_COUNT_HIT && !search->nearby && (inside & ~mask_bits(filtered.sure))
            ? find_tie_order(search->batch, search->ray, search->instance)
            : 0;
    if (tie_order != 0) {
        filtered = filter_along_axis(&ray, splat(tie_order), vertices, inside, splat(search->tmin),
                                     splat(search->t), &front);
    }
    const snl_candidates found = {(uint8_t)(mask_bits(filtered.possible) & inside),
                                  (uint8_t)(mask_bits(filtered.sure) & inside),
                                  (uint8_t)mask_bits(front)};
    float low[LANES];
    float high[LANES];
    store(low, filtered.t.low);
    store(high, filtered.t.high);
    const unsigned undecided =
        take_candidates(search->batch, policy, search->ray, scene, search->instance, reference,
                        found, low, high, state_of_search(search));
    if (SNL_RARELY(undecided)) {
        intersect_for_search(search, reference, undecided);
    }
}

/* Any leaf but one of triangles that floats can filter. */
SNL_OUT_OF_LINE void visit_other_leaf(snl_search *search, snl_reference reference) {
    const snl_leaf leaf = open_leaf(&search->scene->leaves, reference);
    unsigned lanes = leaf_lanes(leaf);
    if (search->fits_floats && leaf.kind != SNL_INSTANCE) {
        const sheared_ray ray = sheared_ray_of(search);
        lanes =
            filter_shapes(&leaf, &ray, &search->depth_axis, splat(search->tmin), splat(search->t));
    }
    if (lanes) {
        intersect_for_search(search, reference, lanes);
    }
}

SNL_INLINE void visit_fit_leaf(snl_search *search, snl_policy policy, const snell_scene *scene,
                               snl_reference reference, bool moves) {
    if (SNL_USUALLY(holds_triangles(&scene->leaves, reference))) {
        visit_triangles(search, policy, scene, reference, moves);
    } else if (holds_instance(scene, reference) && !search->nearby) {
        search_instances(search, reference, low_bits(leaf_size(reference)));
    } else {
        visit_other_leaf(search, reference);
    }
}

/* Only a BVH8 has rows for the filter of moving triangles. */
void KERNEL(snl_visit_leaf)(snl_search *search, snl_reference reference) {
    const snell_scene *scene = search->scene;
    if (search->fits_floats && !scene->motion) {
        visit_fit_leaf(search, policy_of(search->batch->mode), scene, reference, false);
    } else if (holds_triangles(&scene->leaves, reference)) {
        intersect_for_search(search, reference, leaf_lanes(open_leaf(&scene->leaves, reference)));
    } else {
        visit_other_leaf(search, reference);
    }
}

#endif
