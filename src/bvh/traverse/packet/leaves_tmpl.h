/* A packet at a leaf. Where its rays are many beside the triangles, each triangle meets vectors of
 * rays. Where they are few, each ray meets all the triangles, as in the other traversals. */
#ifndef SNELL_BVH_TRAVERSE_PACKET_LEAVES_TMPL_H
#define SNELL_BVH_TRAVERSE_PACKET_LEAVES_TMPL_H

#include "bvh/traverse/batch_shapes_tmpl.h"
#include "bvh/traverse/candidate_list_tmpl.h"
#include "bvh/traverse/packet/hits_tmpl.h"
#include "bvh/traverse/packet/setup_tmpl.h"
#include "bvh/traverse/sheared_columns_tmpl.h"

/* The box of one child, in the scene's coordinates. */
typedef struct child_box {
    const snl_node *parent;
    uint32_t child;
    snl_reference reference;
} child_box;

/* The groups that enter a box, and about how many of their rays do. */
typedef struct entering_groups {
    unsigned groups, rays;
} entering_groups;

/* The slab test for a vector of rays whose slabs have been made. */
SNL_INLINE unsigned rays_entering(const packet *own, size_t first, child_box box) {
    const ray_columns *rays = own->rays;
    slab slabs[3];
    load_slabs(rays, first, slabs);
    const box_intervals boxes =
        intersect_box(child_bounds(box.parent, box.child), slabs, load(own->state->tmin + first),
                      load(own->state->t + first), true);
    return mask_bits(at_most(boxes.entry, boxes.exit));
}

/* Lists the rays of these groups that enter the box, and returns how many do. */
SNL_INLINE size_t list_entering_rays(packet *own, child_box box, unsigned groups, uint32_t *rays) {
    prepare_slabs(own->rays, groups);
    size_t count = 0;
    while (groups) {
        const size_t group_start = first_of_group(take_bit(&groups));
        for (size_t first = group_start; first < group_start + GROUP_RAYS; first += LANES) {
            const unsigned entering = rays_entering(own, first, box);
            store_ints(rays + count, compress(lane_numbers() + (int32_t)first, entering));
            count += count_bits(entering);
        }
    }
    return count;
}

/* Moves a leaf's triangles into the packet's frame. Returns those that its frustum may touch. */
SNL_INLINE unsigned load_packet_triangles(const packet *own, snl_leaf leaf,
                                          packet_triangles *triangles) {
    vfloat vertices[3][3];
    load_triangles(leaf, own->depth_axis, vertices);
    for (size_t i = 0; i < 3; i++) {
        const vfloat *vertex = vertices[i];
        triangles->x[i] = vertex[0] - own->anchor[0];
        triangles->y[i] = vertex[1] - own->anchor[1];
        triangles->depth[i] = (vertex[2] - own->anchor[2]) * own->forward;
    }
    const vfloat *depths = triangles->depth;
    triangles->near = min_of_three(depths[0], depths[1], depths[2]);
    triangles->far = max_of_three(depths[0], depths[1], depths[2]);
    const vfloat deepest = vmax(-triangles->near, triangles->far);
    const vfloat widest = vmax(max_norm(triangles->x), max_norm(triangles->y)) + own->scale.offsets;
    triangles->error = multiply_add(deepest, splat(own->scale.slopes), widest) * 0x1p-20F;
    triangles->related =
        relate_depths(depths, multiply_add(deepest, splat(0x1p-17F), triangles->error * 4));

    const projected_triangle projected =
        project_along(triangles, own->centered_whole.position, own->centered_whole.slope);
    const vfloat radius = multiply_add(deepest, splat(own->radius_growth), splat(own->radius));
    triangles->tolerance = edge_tolerance(
        multiply_add(radius, splat(3), projected_size(&projected)), triangles->error);
    return may_touch(&own->whole, &own->centered_whole, triangles, &projected) & leaf_lanes(leaf);
}

/* The triangle filter, for rays that are lines in the packet's frame. */
typedef struct packet_rays {
    vfloat position[2], slope[2], start, inverse_z, tmin, t;
} packet_rays;

/* In a packet that `is_narrow`, the tolerance of its widest ray is good enough for all. */
SNL_INLINE filtered_triangles filter_along(const packet *own, const packet_triangles *triangles,
                                           const packet_rays *rays, bool is_narrow, vmask *front) {
    const projected_triangle projected = project_along(triangles, rays->position, rays->slope);
    const edge_test test =
        test_edges(&projected, triangles->related,
                   is_narrow ? triangles->tolerance
                             : edge_tolerance(projected_size(&projected), triangles->error));
    const interval depth = depth_interval(&test);
    *front = meets_front(&test, splat(own->forward));
    return filter_by_interval(&test,
                              (interval){(depth.low - rays->start) * rays->inverse_z,
                                         (depth.high - rays->start) * rays->inverse_z},
                              rays->tmin, rays->t);
}

/* Each listed ray meets all the leaf's triangles. Returns the groups that may have found a hit. */
SNL_INLINE unsigned test_ray_by_ray(packet *own, snl_reference reference,
                                    const packet_triangles *triangles, unsigned lanes,
                                    const uint32_t *listed, size_t count, snl_policy policy) {
    batch_state *state = own->state;
    candidate_list found;
    for (size_t i = 0; i < count; i += RUNS) {
        const uint32_t *at = listed + i;
        const packet_rays rays = {
            {splat_eights(own->position[0], at), splat_eights(own->position[1], at)},
            {splat_eights(own->slope[0], at), splat_eights(own->slope[1], at)},
            splat_eights(own->start, at),
            splat_eights(own->inverse_z, at),
            splat_eights(state->tmin, at),
            splat_eights(state->t, at)};
        vmask front;
        const filtered_triangles filtered = filter_along(own, triangles, &rays, false, &front);
        store_candidates(&found, i, &filtered, front, lanes * 0x101, policy);
    }
    const bool is_simple = policy != SNL_SHORTEN_RAY && is_unconditional(state->batch);
    unsigned groups = 0;
    uint8_t hitting[CANDIDATE_ROOM];
    size_t hitting_count = 0;
    for (size_t i = 0; i < count; i++) {
        groups |= (unsigned)(found.possible[i] != 0) << listed[i] / GROUP_RAYS;
        if (is_simple) {
            const float ends[2] = {state->t[listed[i]], -INFINITY};
            state->t[listed[i]] = ends[take_sure_hits(state, policy, listed[i], &found, i)];
        }
        hitting[hitting_count] = (uint8_t)i;
        hitting_count += found.possible[i] != 0;
    }
    triangle_queue queue;
    queue.count = 0;
    for (const uint8_t *i = hitting; i < hitting + hitting_count; i++) {
        take_or_queue(state, policy, listed[*i], own->rays->scene, own->rays->instance, reference,
                      &found, *i, &queue);
    }
    flush_queue(state, &queue);
    return groups;
}

/* The same triangle in every lane. */
SNL_INLINE packet_triangles splat_triangle(const packet_triangles *triangles, size_t lane) {
    packet_triangles one;
    for (int i = 0; i < 3; i++) {
        one.x[i] = splat(triangles->x[i][lane]);
        one.y[i] = splat(triangles->y[i][lane]);
        one.depth[i] = splat(triangles->depth[i][lane]);
    }
    one.near = splat(triangles->near[lane]);
    one.far = splat(triangles->far[lane]);
    one.error = splat(triangles->error[lane]);
    one.tolerance = splat(triangles->tolerance[lane]);
    const triangle_depths *related = &triangles->related;
    one.related =
        (triangle_depths){one.depth[0],
                          {splat(related->steps[0][lane]), splat(related->steps[1][lane])},
                          splat(related->spread[lane]),
                          splat(related->error[lane])};
    return one;
}

/* Pairs each triangle with the first vector of each group whose frustum may touch it. */
SNL_INLINE size_t list_pairs(const packet *own, const packet_triangles *triangles, unsigned lanes,
                             unsigned groups, uint32_t *pairs) {
    size_t count = 0;
    while (lanes) {
        const unsigned lane = take_bit(&lanes);
        if (own->one_group) {
            pairs[count++] = first_bit(groups) * GROUP_RAYS | lane << PAIR_TRIANGLE_SHIFT;
            continue;
        }
        const packet_triangles triangle = splat_triangle(triangles, lane);
        for (unsigned vector = 0; vector < GROUP_VECTORS; vector++) {
            const centered_frusta *centered = &own->centered_groups[vector];
            const projected_triangle projected =
                project_along(&triangle, centered->position, centered->slope);
            const unsigned touching =
                may_touch(&own->groups[vector], centered, &triangle, &projected) &
                groups >> vector * LANES;
            const vint firsts = (lane_numbers() + splat_int(vector * LANES)) * GROUP_RAYS;
            store_ints(pairs + count,
                       compress(firsts | splat_int(lane << PAIR_TRIANGLE_SHIFT), touching));
            count += count_bits(touching);
        }
    }
    return count;
}

/* Whether the rules can tell the rays of a vector apart, or need each hit's t. */
SNL_INLINE bool accepts_ray_by_ray(const snl_batch *batch) {
    const snell_query *rules = batch->rules;
    return batch->needs_every_hit ||
           (rules && batch->mode != SNL_LIST_AROUND && has_rule_by_ray(rules));
}

/* Each triangle meets the vectors of rays that may touch it. Each step is a loop of its own, so
 * that its slow results overlap. Returns the groups that may have found a hit. */
SNL_INLINE unsigned test_triangle_by_triangle(packet *own, snl_reference reference,
                                              const packet_triangles *triangles, unsigned lanes,
                                              unsigned groups, snl_policy policy, bool one_origin) {
    batch_state *state = own->state;
    const bool takes_vectors = !accepts_ray_by_ray(state->batch);
    uint32_t pairs[SNL_LEAF_SIZE * GROUPS + LANES];
    const size_t pair_count = list_pairs(own, triangles, lanes, groups, pairs);
    uint32_t undecided[SNL_LEAF_SIZE * SNL_BATCH_RAYS / LANES + 1];
    size_t tested = 0;
    unsigned any_undecided = 0;
    unsigned hitting = 0;
    for (size_t i = 0; i < pair_count; i++) {
        const packet_triangles triangle = splat_triangle(triangles, triangle_of(pairs[i]));
        for (uint32_t pair = pairs[i]; pair < pairs[i] + GROUP_RAYS; pair += LANES) {
            const size_t first = first_ray_of(pair);
            const packet_rays rays = {{one_origin ? splat(0) : load(own->position[0] + first),
                                       one_origin ? splat(0) : load(own->position[1] + first)},
                                      {load(own->slope[0] + first), load(own->slope[1] + first)},
                                      one_origin ? splat(0) : load(own->start + first),
                                      load(own->inverse_z + first),
                                      load(state->tmin + first),
                                      load(state->t + first)};
            vmask front;
            filtered_triangles found = filter_along(own, &triangle, &rays, one_origin, &front);
            if (policy != SNL_SHORTEN_RAY) {
                found.possible &= less(splat(-INFINITY), rays.t);
            }
            hitting |= (unsigned)(mask_bits(found.possible) != 0) << first / GROUP_RAYS;
            const unsigned left =
                mask_bits(takes_vectors ? take_vector(state, own->rays, first, reference,
                                                      triangle_of(pair), &found, front, policy)
                                        : found.possible);
            undecided[tested++] = pair | left << PAIR_LANES_SHIFT;
            any_undecided |= left;
        }
    }
    /* A store whose place waited for the filter would hold up the loads of the loop above. */
    size_t undecided_count = 0;
    for (size_t i = 0; any_undecided && i < tested; i++) {
        const uint32_t pair = undecided[i];
        undecided[undecided_count] = pair;
        undecided_count += pair >> PAIR_LANES_SHIFT != 0;
    }
    if (undecided_count > 0) {
        intersect_pairs(state, own->rays, reference, undecided, undecided_count);
    }
    return hitting;
}

/* Those of a leaf's triangles that a mask for the whole query lets be seen. */
SNL_OUT_OF_LINE unsigned visible_lanes(const packet *own, snl_reference leaf, unsigned lanes) {
    const snl_batch *batch = own->state->batch;
    if (batch->rules->masks || !batch->rules->mask || batch->mode == SNL_LIST_AROUND) {
        return lanes;
    }
    return lanes ^ hidden_lanes(batch, own->rays->scene, own->rays->instance, leaf, lanes);
}

/* Rays are taken one by one if they are few beside the groups and the triangles. The frusta of
 * shadow rays are looser, so there it pays sooner. */
SNL_INLINE bool are_sparse(const packet *own, entering_groups entering, unsigned lanes,
                           snl_policy policy) {
    if (own->one_group) {
        return entering.rays < 2 * count_bits(lanes) - 2;
    }
    return entering.rays < 4 * count_bits(entering.groups) +
                               (policy == SNL_SHORTEN_RAY ? 4 : 7) * count_bits(lanes);
}

SNL_INLINE void test_packet_triangles(packet *own, child_box box, entering_groups entering,
                                      snl_policy policy) {
    const snl_reference reference = box.reference;
    const snl_leaf leaf = open_leaf_of_kind(&own->rays->scene->leaves, reference, SNL_TRIANGLE);
    packet_triangles triangles;
    unsigned lanes = load_packet_triangles(own, leaf, &triangles);
    lanes = own->state->batch->rules ? visible_lanes(own, reference, lanes) : lanes;
    if (!lanes) {
        return;
    }
    unsigned hitting = 0;
    if (are_sparse(own, entering, lanes, policy)) {
        uint32_t rays[SNL_BATCH_RAYS + LANES];
        const size_t count = list_entering_rays(own, box, entering.groups, rays);
        rays[count] = (uint32_t)first_of_group(first_bit(entering.groups));
        for (size_t first = 0; first < count; first += ACTIVE_RAYS) {
            hitting |=
                test_ray_by_ray(own, reference, &triangles, lanes, rays + first,
                                count - first < ACTIVE_RAYS ? count - first : ACTIVE_RAYS, policy);
        }
    } else if (own->one_origin && policy == SNL_SHORTEN_RAY) {
        hitting = test_triangle_by_triangle(own, reference, &triangles, lanes, entering.groups,
                                            policy, true);
    } else {
        hitting = test_triangle_by_triangle(own, reference, &triangles, lanes, entering.groups,
                                            policy, false);
    }
    if (hitting && policy != SNL_COUNT_HIT) {
        shorten_frusta(own, hitting);
    }
}

SNL_OUT_OF_LINE void visit_packet_triangles(packet *own, child_box box, entering_groups entering) {
    if (own->state->policy == SNL_SHORTEN_RAY) {
        test_packet_triangles(own, box, entering, SNL_SHORTEN_RAY);
    } else if (own->state->policy == SNL_END_RAY) {
        test_packet_triangles(own, box, entering, SNL_END_RAY);
    } else {
        test_packet_triangles(own, box, entering, SNL_COUNT_HIT);
    }
}

/* The filters of bounding volumes need slopes of at most 1, so each ray takes its own depth axis.
 */
SNL_OUT_OF_LINE void visit_packet_shapes(packet *own, child_box box, unsigned groups) {
    batch_state *state = own->state;
    const ray_columns *rays = own->rays;
    const snl_leaf leaf = open_leaf(&rays->scene->leaves, box.reference);
    uint32_t listed[SNL_BATCH_RAYS + LANES];
    const size_t count = list_entering_rays(own, box, groups, listed);
    if (count == 0) {
        return;
    }
    sheared_columns sheared;
    for (unsigned left = groups; left;) {
        const size_t group_start = first_of_group(take_bit(&left));
        for (size_t first = group_start; first < group_start + GROUP_RAYS; first += LANES) {
            shear_columns(rays, first, &sheared);
        }
    }
    listed[count] = listed[0]; /* which fills the last vector */
    uint8_t lanes[SNL_BATCH_RAYS + RUNS];
    for (size_t first = 0; first < count; first += RUNS) {
        const unsigned found =
            filter_shapes_at(state, rays, &sheared, listed + first, (snl_leaf[2]){leaf, leaf});
        for (int run = 0; run < RUNS; run++) {
            lanes[first + run] = (uint8_t)(found >> 8 * run);
        }
    }
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        listed[kept] = listed[i];
        lanes[kept] = lanes[i];
        kept += lanes[i] != 0;
    }
    for (size_t i = 0; i < kept; i++) {
        intersect_shapes(state, listed[i], rays->instance, box.reference, leaf, lanes[i]);
    }
    shorten_frusta(own, groups);
}

#endif
