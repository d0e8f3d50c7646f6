/* A ray stream's visits to leaves. Each run of eight lanes serves one ray. */
#ifndef SNELL_BVH_TRAVERSE_STREAM_LEAVES_TMPL_H
#define SNELL_BVH_TRAVERSE_STREAM_LEAVES_TMPL_H

#include "bvh/traverse/batch_shapes_tmpl.h"
#include "bvh/traverse/candidate_list_tmpl.h"
#include "bvh/traverse/stream/instances_tmpl.h"

/* Fills a vector of the stream's own columns from the rays' origins and directions. */
SNL_INLINE void shear_stream_rays(const ray_columns *rays, ray_stream *stream, size_t first) {
    shear_columns(rays, first, &stream->sheared);
    vint signs = {0};
    for (unsigned axis = 0; axis < 3; axis++) {
        const vint backward = (vint)load(rays->direction[axis] + first) >> 31;
        store_ints(stream->near_row[axis] + first, backward & ROW_BYTES);
        signs |= backward & 1 << axis;
    }
    store_ints(stream->order_shift + first, signs + signs + signs);
}

/* Drops from a ray's stack whatever starts beyond `t`. Returns its new cursor. */
SNL_INLINE uint32_t prune_stack(ray_stream *stream, uint32_t cursor, float t, bool nested) {
    const size_t top = top_of(cursor);
    const size_t bottom = top & ~(size_t)(STACK_ROOM - 1);
    uint32_t survivors = 0;
    size_t first = bottom;
    size_t kept = bottom;
    do {
        const vfloat distances = load(stream->distances + first);
        const unsigned alive = mask_bits(at_most(distances, splat(t))) &
                               (unsigned)((UINT64_C(1) << (top - first)) - 1);
        store_ints(stream->stacks + kept, compress(load_ints(stream->stacks + first), alive));
        store(stream->distances + kept, (vfloat)compress((vint)distances, alive));
        survivors |= alive << (first - bottom);
        kept += count_bits(alive);
        first += LANES;
    } while (first < top);
    uint16_t *floor = &stream->spaces[ray_of(cursor)].floor;
    if (nested && *floor) {
        *floor = (uint16_t)(bottom + count_bits(survivors & low_bits(*floor % STACK_ROOM)));
    }
    return cursor - (uint32_t)(top - kept);
}

/* Advances a ray anew, after a hit may have shortened or ended it. */
SNL_INLINE void advance_after_hit(batch_state *state, ray_stream *stream, size_t index,
                                  uint32_t cursor, snl_policy policy, bool nested) {
    const float t = state->t[space_of(state, stream, ray_of(cursor), nested).own_ray];
    if (nested) {
        state->t[ray_of(cursor)] = t;
    }
    if (policy == SNL_SHORTEN_RAY) {
        cursor = prune_stack(stream, cursor, t, nested);
    } else if (t == -INFINITY) {
        cursor = with_empty_stack(cursor);
    }
    advance_ray(stream, index, cursor, nested);
}

SNL_INLINE void load_stream_triangles(const ray_stream *stream, const snl_leaf leaves[RUNS],
                                      const uint32_t rays[RUNS], vfloat vertices[3][3]) {
    for (size_t vertex = 0; vertex < 3; vertex++) {
        for (int axis = 0; axis < 3; axis++) {
            const float *rows[RUNS];
            for (int run = 0; run < RUNS; run++) {
                const float *row =
                    leaf_row(leaves[run], stream->sheared.renamed_axis[axis][rays[run]]);
                SNL_OPAQUE(row);
                rows[run] = row + 3 * vertex * leaves[run].count;
            }
            vertices[vertex][axis] = load_eights(rows);
        }
    }
}

/* The filter in floats, for the rays from `first` on in the list of those at triangles. `timed` is
 * NULL in a still scene, and else has the leaf of each in that list. */
SNL_INLINE void filter_stream_leaves(const batch_state *state, const ray_stream *stream,
                                     const snl_leaves *outer_leaves, size_t first,
                                     snl_policy policy, bool nested, const snl_timed_leaf *timed,
                                     candidate_list *list) {
    snl_leaf leaves[RUNS];
    uint32_t rays[RUNS];
    unsigned filled = 0;
    for (int run = 0; run < RUNS; run++) {
        rays[run] = (uint32_t)ray_of(stream->at_triangles.cursors[first + run]);
        leaves[run] =
            open_leaf_of_kind(nested ? &stream->spaces[rays[run]].scene->leaves : outer_leaves,
                              stream->at_triangles.references[first + run], SNL_TRIANGLE);
        filled |= leaf_lanes(leaves[run]) << 8 * run;
    }
    sheared_ray sheared = sheared_rays_at(&state->rays, &stream->sheared, rays);
    vfloat vertices[3][3];
    unsigned unfiltered = 0;
    if (timed) {
        size_t depth_axes[RUNS];
        for (int run = 0; run < RUNS; run++) {
            depth_axes[run] = stream->sheared.renamed_axis[2][rays[run]];
            unfiltered |= timed[first + run].unfiltered << 8 * run;
        }
        load_moving_triangles(timed + first, leaves, depth_axes, &sheared, vertices);
    } else {
        load_stream_triangles(stream, leaves, rays, vertices);
    }
    const vfloat tmin = splat_eights(state->tmin, rays);
    const vfloat tmax = splat_eights(state->t, rays);
    const vfloat tie_order =
        policy == SNL_COUNT_HIT ? splat_eights(stream->tie_order, rays) : splat(0);
    const vmask along_axis = less(splat(0), vabs(tie_order));
    filtered_triangles filtered = {0};
    vmask front = filtered.sure;
    if (policy != SNL_COUNT_HIT || mask_bits(along_axis) != ALL_LANES) {
        const edge_test test = test_sheared_triangles(&sheared, vertices);
        filtered = filter_triangles(&sheared, &test, tmin, tmax);
        front = meets_front(&test, sheared.inverse_z);
    }
    if (policy == SNL_COUNT_HIT && mask_bits(along_axis)) {
        vmask axis_front;
        const filtered_triangles axis = filter_along_axis(
            &sheared, tie_order, vertices, filled & mask_bits(along_axis), tmin, tmax, &axis_front);
        filtered.possible = (filtered.possible & ~along_axis) | (axis.possible & along_axis);
        filtered.sure = (filtered.sure & ~along_axis) | (axis.sure & along_axis);
        front = (front & ~along_axis) | (axis_front & along_axis);
    }
    pass_unfiltered(unfiltered, &filtered);
    store_candidates(list, first, &filtered, front, filled, policy);
}

/* The leaves' keys are all asked for before any is read, so that their fetches overlap. */
SNL_OUT_OF_LINE void filter_moving_leaves(const batch_state *state, const ray_stream *stream,
                                          candidate_list *found) {
    const ray_list *list = &stream->at_triangles;
    for (size_t i = 0; i < list->count; i++) {
        const snl_motion *motion = stream->spaces[ray_of(list->cursors[i])].scene->motion;
        if (motion) {
            prefetch_bytes((uintptr_t)keys_of_leaf(motion, list->references[i]), SNL_NODE_BYTES);
        }
    }
    snl_timed_leaf timed[CANDIDATE_ROOM];
    for (size_t i = 0; i <= list->count; i++) {
        const struct ray_space *space = &stream->spaces[ray_of(list->cursors[i])];
        timed[i] =
            leaf_at(space->scene, list->references[i], time_of_ray(state->batch, space->own_ray));
    }
    for (size_t first = 0; first < list->count; first += RUNS) {
        filter_stream_leaves(state, stream, NULL, first, SNL_SHORTEN_RAY, true, timed, found);
    }
}

SNL_INLINE void visit_triangle_leaves(batch_state *state, ray_stream *stream, snl_policy policy,
                                      bool nested) {
    ray_list *list = &stream->at_triangles;
    const snl_leaves leaves = state->rays.scene->leaves;
    const size_t count = list->count;
    /* The last ray fills the last vector. */
    list->references[count] = list->references[count - 1];
    list->cursors[count] = list->cursors[count - 1];
    candidate_list found;
    if (SNL_RARELY(stream->moves)) {
        filter_moving_leaves(state, stream, &found);
    } else {
        for (size_t i = 0; !nested && i < count; i++) {
            prefetch_rest_of_leaf(&leaves, list->references[i]);
        }
        for (size_t first = 0; first < count; first += RUNS) {
            filter_stream_leaves(state, stream, &leaves, first, policy, nested, NULL, &found);
        }
    }
    /* Every ray advances as if it had missed, which needs no branch. */
    const bool is_simple = policy != SNL_SHORTEN_RAY && is_unconditional(state->batch);
    uint8_t hitting[LIST_ROOM];
    size_t hitting_count = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t cursor = list->cursors[i];
        if (is_simple) {
            const size_t ray = space_of(state, stream, ray_of(cursor), nested).own_ray;
            const uint32_t ends = -(uint32_t)take_sure_hits(state, policy, ray, &found, i);
            cursor ^= (cursor ^ with_empty_stack(cursor)) & ends;
        }
        advance_ray(stream, i, cursor, nested);
        hitting[hitting_count] = (uint8_t)i;
        hitting_count += found.possible[i] != 0;
    }
    for (const uint8_t *i = hitting; policy == SNL_COUNT_HIT && i < hitting + hitting_count; i++) {
        prefetch_exact_corners(space_of(state, stream, ray_of(list->cursors[*i]), nested).scene,
                               list->references[*i], found.possible[*i] & ~found.sure[*i]);
    }
    triangle_queue queue;
    queue.count = 0;
    for (const uint8_t *i = hitting; i < hitting + hitting_count; i++) {
        const struct ray_space space = space_of(state, stream, ray_of(list->cursors[*i]), nested);
        take_or_queue(state, policy, space.own_ray, space.scene, space.instance,
                      list->references[*i], &found, *i, &queue);
    }
    flush_queue(state, &queue);
    for (const uint8_t *i = hitting; i < hitting + hitting_count; i++) {
        advance_after_hit(state, stream, *i, list->cursors[*i], policy, nested);
    }
}

SNL_INLINE snl_leaf open_other_leaf(const snell_scene *scene, snl_reference reference,
                                    snl_shape_kind only) {
    return only == SNL_SHAPE_KINDS ? open_leaf(&scene->leaves, reference)
                                   : open_leaf_of_kind(&scene->leaves, reference, only);
}

enum { ENTERING_TOGETHER = 16 };

/* For up to so many places in the list. Each loop is short enough for the processor to overlap
 * several rays' long chains of dependent instructions. */
SNL_INLINE void enter_instances(batch_state *state, ray_stream *stream, const uint8_t *places,
                                size_t count, bool nests, uint64_t *changed) {
    const ray_list *list = &stream->at_other_leaf;
    const snl_instance *placed[ENTERING_TOGETHER];
    snl_line lines[ENTERING_TOGETHER];
    float_ray moved[ENTERING_TOGETHER];
    bool fits[ENTERING_TOGETHER];
    for (size_t i = 0; i < count; i++) {
        const snell_scene *scene = stream->spaces[ray_of(list->cursors[places[i]])].scene;
        placed[i] = &scene->instances[instance_in(scene, list->references[places[i]])];
    }
    for (size_t i = 0; i < count; i++) {
        lines[i] = line_in_part(state, stream, list->cursors[places[i]], placed[i], nests);
    }
    for (size_t i = 0; i < count; i++) {
        const snell_scene *part =
            nests ? part_to_traverse(state->batch, placed[i]->part) : placed[i]->part;
        moved[i] = round_line(&lines[i], part);
        fits[i] = (part->layout == SNL_BVH8) &
                  fits_floats(quad_max_xyz(quad_abs(moved[i].origin))[0],
                              quad_max_xyz(quad_abs(moved[i].direction))[0], moved[i].origin_error,
                              part->reach, part->far_origin);
    }
    const snell_query *masks = has_mask(state->batch->rules) ? state->batch->rules : NULL;
    for (size_t i = 0; i < count; i++) {
        const snl_reference reference = list->references[places[i]];
        uint32_t cursor = list->cursors[places[i]];
        if (SNL_RARELY(masks) &&
            !sees_instance(masks, place_of_ray(state->batch, ray_of(cursor)), placed[i])) {
            advance_ray(stream, places[i], cursor, true);
        } else if (SNL_RARELY(!fits[i]) && !(reference & IS_OPENED)) {
            search_part_alone(state, stream, cursor, placed[i]);
            advance_after_hit(state, stream, places[i], cursor, state->policy, true);
        } else {
            cursor = enter_part(state, stream, reference, cursor, placed[i], &lines[i], nests);
            write_stream_ray(state, stream, ray_of(cursor), &moved[i], changed);
            advance_ray(stream, places[i], cursor, true);
        }
    }
}

/* Takes the instances and the return markers in the list. Lists the rest, and returns how many. */
SNL_OUT_OF_LINE size_t visit_instances(batch_state *state, ray_stream *stream, uint8_t *others) {
    const ray_list *list = &stream->at_other_leaf;
    uint8_t instances[LIST_ROOM];
    uint8_t markers[LIST_ROOM];
    size_t other_count = 0;
    size_t instance_count = 0;
    size_t marker_count = 0;
    for (size_t i = 0; i < list->count; i++) {
        const snell_scene *scene = stream->spaces[ray_of(list->cursors[i])].scene;
        const bool is_other = !holds_instance(scene, list->references[i]);
        const bool is_marker = is_return_marker(scene, list->references[i]);
        others[other_count] = instances[instance_count] = markers[marker_count] = (uint8_t)i;
        other_count += is_other;
        marker_count += is_marker;
        instance_count += !(is_other | is_marker);
    }
    uint64_t changed = 0;
    for (const uint8_t *i = markers; i < markers + marker_count; i++) {
        return_to_level(state, stream, list->references[*i], list->cursors[*i], &changed);
        advance_ray(stream, *i, list->cursors[*i], true);
    }
    for (size_t first = 0; first < instance_count; first += ENTERING_TOGETHER) {
        const size_t left = instance_count - first;
        const size_t count = left < ENTERING_TOGETHER ? left : ENTERING_TOGETHER;
        stream->nested ? enter_instances(state, stream, instances + first, count, true, &changed)
                       : enter_instances(state, stream, instances + first, count, false, &changed);
    }
    for (; changed; changed &= changed - 1) {
        const size_t first = (size_t)__builtin_ctzll(changed) * LANES;
        make_slabs(&state->rays, first);
        shear_stream_rays(&state->rays, stream, first);
    }
    return other_count;
}

/* `only` is the kind of all these leaves, or SNL_SHAPE_KINDS if that is not known. */
SNL_INLINE void visit_other_leaves(batch_state *state, ray_stream *stream, bool nested,
                                   snl_shape_kind only) {
    const ray_list *list = &stream->at_other_leaf;
    uint8_t others[LIST_ROOM];
    const size_t count = nested ? visit_instances(state, stream, others) : list->count;
    uint8_t hitting[LIST_ROOM];
    uint8_t lanes[LIST_ROOM];
    size_t hitting_count = 0;
    for (size_t next = 0; next < count; next++) {
        const size_t i = nested ? others[next] : next;
        const uint32_t cursor = list->cursors[i];
        const size_t ray = ray_of(cursor);
        const struct ray_space space = space_of(state, stream, ray, nested);
        const snl_leaf leaf = open_other_leaf(space.scene, list->references[i], only);
        advance_ray(stream, i, cursor, nested);
        lanes[i] = (uint8_t)filter_shapes_at(state, &state->rays, &stream->sheared,
                                             (uint32_t[2]){(uint32_t)ray, (uint32_t)ray},
                                             (snl_leaf[2]){leaf, leaf});
        hitting[hitting_count] = (uint8_t)i;
        hitting_count += lanes[i] != 0;
    }
    for (const uint8_t *i = hitting; i < hitting + hitting_count; i++) {
        const struct ray_space space = space_of(state, stream, ray_of(list->cursors[*i]), nested);
        intersect_shapes(state, space.own_ray, space.instance, list->references[*i],
                         open_other_leaf(space.scene, list->references[*i], only), lanes[*i]);
    }
    for (const uint8_t *i = hitting; i < hitting + hitting_count; i++) {
        advance_after_hit(state, stream, *i, list->cursors[*i], state->policy, nested);
    }
}

#endif
