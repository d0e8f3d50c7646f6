/* A packet of a sheaf's rays against a leaf. */
#ifndef SNELL_ACCEL_BVH_GENERAL_PACKET_LEAF_H
#define SNELL_ACCEL_BVH_GENERAL_PACKET_LEAF_H

#include "accel/bvh/trace/packet_sight.h"

SNL_INLINE snl_reference reference_of(child_box box) {
    return box.parent->children[box.child];
}

/* One triangle in every lane, with errors that hold for every ray of the packet. */
typedef struct framed_triangle {
    triangle_frame frame;
    double_errors errors;
} framed_triangle;

SNL_INLINE half_verdicts judge_rays(const snl_sheaf *sheaf, size_t first,
                                    const framed_triangle *triangle) {
    double_rays rays = {.tmin = load_doubles(sheaf->tmin + first),
                        .tmax = load_doubles(sheaf->t + first)};
    for (int axis = 0; axis < 3; axis++) {
        rays.origin[axis] = load_doubles(sheaf->origin[axis] + first);
        rays.direction[axis] = load_doubles(sheaf->direction[axis] + first);
    }
    return judge_half(&triangle->frame, &triangle->errors, &rays, sheaf->errand->rounds);
}

/* take_meeting for a vector of nearest hits that no rule can reject. Ties are left to it. */
SNL_INLINE unsigned keep_nearer_hits(snl_block *block, size_t first, const double_verdicts *judged,
                                     uint32_t id) {
    snl_sheaf *sheaf = block->sheaf;
    const vdouble best[2] = {load_doubles(sheaf->t + first), load_doubles(sheaf->t + first + HALF)};
    const vmask nearer = judged->hit & narrow_mask(less_double(judged->t[0], best[0]),
                                                   less_double(judged->t[1], best[1]));
    for (int half = 0; half < 2; half++) {
        store_doubles(sheaf->t + first + (size_t)half * HALF,
                      choose_double(widen_mask(nearer, half), judged->t[half], best[half]));
    }
    store(sheaf->u + first, choose(nearer, judged->u, load(sheaf->u + first)));
    store(sheaf->v + first, choose(nearer, judged->v, load(sheaf->v + first)));
    store_ints(sheaf->id + first, choose_ints(nearer, splat_int(id), load_ints(sheaf->id + first)));
    const vfloat t = load(block->t + first);
    store(block->t + first, choose(nearer, vmin(narrow(judged->t[0], judged->t[1]) + 0.0F, t), t));
    return mask_bits(judged->hit & ~nearer);
}

/* Settles a vector of rays against one triangle. `hopeful` are those that passed the first tier. */
SNL_INLINE void settle_vector(snl_block *block, size_t first, unsigned hopeful,
                              const framed_triangle *triangle, snl_reference reference,
                              unsigned lane, uint32_t id) {
    const snl_errand *errand = block->sheaf->errand;
    const half_verdicts low = judge_rays(block->sheaf, first, triangle);
    const half_verdicts high = judge_rays(block->sheaf, first + HALF, triangle);
    const double_verdicts judged = join_halves(&low, &high);
    block->tally->double_tests += count_bits(hopeful);
    unsigned hits = errand->goal == SNL_NEAREST_HIT && !errand->rules
                        ? keep_nearer_hits(block, first, &judged, id)
                        : mask_bits(judged.hit);
    if (hits &= hopeful) {
        listed_verdicts listed;
        list_verdicts(&judged, &listed);
        while (hits) {
            const unsigned ray = take_bit(&hits);
            take_verdict(block, first + ray, SNELL_NONE, id, &listed, ray);
        }
    }
    for (unsigned unknown = mask_bits(judged.unknown) & hopeful; SNL_RARELY(unknown);) {
        examine_in_block(block, first + take_bit(&unknown), SNELL_NONE, reference, 1U << lane);
    }
}

/* take_sure_hits for a vector of rays and one triangle. */
SNL_INLINE void take_sure_vector(snl_block *block, size_t first, vmask sure, uint32_t id) {
    snl_sheaf *sheaf = block->sheaf;
    if (sheaf->errand->goal == SNL_ANY_HIT) {
        store(block->t + first, choose(sure, splat(-INFINITY), load(block->t + first)));
        store_ints(sheaf->id + first,
                   choose_ints(sure, splat_int(id), load_ints(sheaf->id + first)));
    } else {
        const unsigned shift = first % GROUP_RAYS;
        const unsigned fresh = sheaf->ledger && mask_bits(sure)
                                   ? new_crossings(sheaf->ledger, first / GROUP_RAYS, SNELL_NONE,
                                                   id, mask_bits(sure) << shift) >>
                                         shift
                                   : mask_bits(sure);
        uint32_t *counts = (uint32_t *)sheaf->count + first;
        store_ints(counts, load_ints(counts) + (splat_int(fresh) >> lane_numbers() & 1));
    }
}

/* The rays that the second tier must judge. `in_span` is as counted_in_span says. */
SNL_INLINE unsigned filter_vector(packet *own, size_t first, const facing_triangles *triangle,
                                  uint32_t id, bool any_hit, bool in_span, unsigned *touched) {
    if (in_span) {
        const sighting seen = sight_vector(own, first, triangle, false, false);
        take_sure_vector(own->block, first, is_surely_inside(&seen), id);
        return mask_bits(may_be_inside(&seen) & ~is_surely_inside(&seen));
    }
    const sighting seen = sight_vector(own, first, triangle, any_hit, false);
    if (!any_hit) {
        return mask_bits(may_be_inside(&seen) &
                         at_most(triangle->near, farthest_depth(own, first)));
    }
    const prospects found = judge_vector(own, &seen, first);
    const vmask searching = less(splat(-INFINITY), load(own->block->t + first));
    if (!own->block->trusts_floats) {
        return mask_bits(found.possible & searching);
    }
    take_sure_vector(own->block, first, found.sure, id);
    *touched |= (unsigned)(mask_bits(found.sure) != 0) << first / GROUP_RAYS;
    return mask_bits(found.possible & ~found.sure & searching);
}

/* No origin is farther from the first than twice the packet's spread, and the blur. */
SNL_INLINE void frame_for_packet(const packet *own, snl_leaf leaf, size_t lane,
                                 framed_triangle *made) {
    const snl_block *block = own->block;
    const double *doubles = block->scene->doubles;
    vdouble corners[9];
    for (size_t row = 0; row < 9; row++) {
        corners[row] = splat_double(doubles ? doubles_of(doubles, leaf_id(leaf, lane))[row]
                                            : leaf_row(leaf, row)[lane]);
    }
    made->frame = frame_triangle(corners, corners + 3, corners + 6);
    const size_t leader = first_of_group(first_bit(own->members));
    vdouble sizes[2][3];
    for (int axis = 0; axis < 3; axis++) {
        sizes[0][axis] = vabs_double(corners[axis] - block->sheaf->origin[axis][leader]) +
                         (2.01 * own->origin_spread + block->largest_blur);
        sizes[1][axis] = splat_double(block->largest_direction[axis]);
    }
    made->errors = bound_double_errors(&made->frame, sizes[0], sizes[1]);
}

/* Whether crossings are only counted, and all of these triangles lie so far within every ray's span
 * that no t is needed. */
SNL_INLINE bool counted_in_span(packet *own, const facing_triangles *faced, unsigned triangles) {
    if (!own->block->trusts_floats || own->block->sheaf->errand->goal == SNL_ANY_HIT) {
        return false;
    }
    if (isnan(own->sure_depths[0])) {
        vfloat near = splat(-INFINITY);
        vfloat minus_far = splat(-INFINITY);
        for (size_t first = 0; first < own->block->count; first += LANES) {
            if (own->members >> first / GROUP_RAYS & 1) {
                near = vmax(near, nearest_depth(own, first));
                minus_far = vmax(minus_far, -farthest_depth(own, first));
            }
        }
        const float slack = 0x1p-70F + 4 * own->block->largest_blur;
        own->sure_depths[0] = largest_lane(near) * (1 + 0x1p-17F) + slack;
        own->sure_depths[1] = -largest_lane(minus_far) * (1 - 0x1p-17F) - slack;
    }
    return !(triangles & ~mask_bits(less(splat(own->sure_depths[0]), faced->near - faced->drift) &
                                    less(faced->far + faced->drift, splat(own->sure_depths[1]))));
}

/* Each of these returns the groups that may have found a hit. */
SNL_INLINE unsigned test_triangle_by_triangle(packet *own, snl_leaf leaf, snl_reference reference,
                                              const facing_triangles *faced, unsigned triangles,
                                              unsigned groups, bool any_hit, bool in_span) {
    unsigned touched = 0;
    uint32_t pairs[SNL_LEAF_SIZE * GROUPS + LANES];
    const size_t pair_count = list_pairs(own, faced, triangles, groups, pairs);
    uint32_t hopeful[MOST_PAIRS + 1];
    size_t hopeful_count = 0;
    for (size_t i = 0; i < pair_count; i++) {
        const facing_triangles triangle = one_of(faced, triangle_of(pairs[i]));
        const uint32_t id = leaf_id(leaf, triangle_of(pairs[i]));
        for (uint32_t offset = 0; offset < GROUP_RAYS; offset += LANES) {
            const uint32_t pair = pairs[i] + offset;
            unsigned lanes =
                filter_vector(own, first_ray_of(pair), &triangle, id, any_hit, in_span, &touched);
            hopeful[hopeful_count] = pair | lanes << PAIR_LANES_SHIFT;
            hopeful_count += lanes != 0;
        }
    }
    for (size_t i = 0; i < hopeful_count;) {
        const unsigned lane = (unsigned)triangle_of(hopeful[i]);
        framed_triangle frame;
        frame_for_packet(own, leaf, lane, &frame);
        for (; i < hopeful_count && triangle_of(hopeful[i]) == lane; i++) {
            const size_t first = first_ray_of(hopeful[i]);
            settle_vector(own->block, first, hopeful[i] >> PAIR_LANES_SHIFT, &frame, reference,
                          lane, leaf_id(leaf, lane));
            touched |= 1U << first / GROUP_RAYS;
        }
    }
    return touched;
}

SNL_INLINE unsigned test_ray_by_ray(packet *own, child_box box, const facing_triangles *faced,
                                    unsigned triangles, unsigned groups, bool any_hit,
                                    bool in_span) {
    uint32_t rays[SNL_BLOCK_RAYS + LANES];
    const size_t count = list_entering_rays(own, box, groups, rays);
    rays[count] = (uint32_t)first_of_group(first_bit(groups));
    uint32_t
        hopeful[SNL_BLOCK_RAYS + LANES]; /* bytes: the lanes that passed, the sure ones, a ray */
    size_t hopeful_count = 0;
    const bool only_counts = !own->block->sheaf->ledger;
    for (size_t i = 0; i < count; i += RUNS) {
        const sighting seen = sight_listed(own, faced, rays + i, any_hit && !in_span);
        unsigned passed = mask_bits(may_be_inside(&seen));
        unsigned sure = in_span ? mask_bits(is_surely_inside(&seen)) : 0;
        if (any_hit && !in_span) {
            const prospects found = judge_listed(own, &seen, rays + i);
            passed = mask_bits(found.possible);
            sure = mask_bits(found.sure);
        }
        for (size_t run = 0; run < RUNS; run++, passed >>= 8, sure >>= 8) {
            if (in_span && only_counts) {
                const size_t ray = i + run < count ? rays[i + run] : NO_RAY;
                own->block->sheaf->count[ray] += (int32_t)count_bits(sure & triangles);
                passed ^= sure & triangles;
                sure &= ~triangles;
            }
            hopeful[hopeful_count] =
                rays[i + run] << 16 | (sure & triangles) << 8 | (passed & triangles);
            hopeful_count += ((passed & triangles) != 0) & (i + run < count);
        }
    }
    unsigned touched = 0;
    for (size_t i = 0; i < hopeful_count; i++) {
        follow_up(own->block, &own->triangles, hopeful[i] >> 16, reference_of(box),
                  (uint8_t)hopeful[i], (uint8_t)(hopeful[i] >> 8), false);
        touched |= 1U << (hopeful[i] >> 16) / GROUP_RAYS;
    }
    settle_triangles(own->block, &own->triangles);
    return touched;
}

SNL_INLINE void fetch_doubles(const double *doubles, snl_leaf leaf, unsigned lanes) {
    do {
        const double *numbers = doubles_of(doubles, leaf_id(leaf, take_bit(&lanes)));
        __builtin_prefetch(numbers);
        __builtin_prefetch(numbers + SNL_SHAPE_NUMBERS - 1);
    } while (lanes);
}

SNL_INLINE unsigned test_triangles(packet *own, snl_leaf leaf, child_box box, visitors admitted,
                                   bool any_hit) {
    facing_triangles faced;
    const unsigned triangles = face_triangles(own, leaf, &faced);
    if (!triangles) {
        return 0;
    }
    if (!any_hit && own->block->scene->doubles) {
        fetch_doubles(own->block->scene->doubles, leaf, triangles);
    }
    if (any_hit && counted_in_span(own, &faced, triangles)) {
        return are_sparse(admitted, triangles, false)
                   ? test_ray_by_ray(own, box, &faced, triangles, admitted.groups, true, true)
                   : test_triangle_by_triangle(own, leaf, reference_of(box), &faced, triangles,
                                               admitted.groups, true, true);
    }
    return are_sparse(admitted, triangles, any_hit)
               ? test_ray_by_ray(own, box, &faced, triangles, admitted.groups, any_hit, false)
               : test_triangle_by_triangle(own, leaf, reference_of(box), &faced, triangles,
                                           admitted.groups, any_hit, false);
}

SNL_OUT_OF_LINE void test_triangle_leaf(packet *own, snl_leaf leaf, child_box box,
                                        visitors admitted) {
    const unsigned touched = own->block->any_hit ? test_triangles(own, leaf, box, admitted, true)
                                                 : test_triangles(own, leaf, box, admitted, false);
    if (touched && own->block->sheaf->errand->goal <= SNL_ANY_HIT) {
        shorten_beams(own, touched);
    }
}

/* The filters of solids need slopes of at most 1, so each ray takes its own depth axis. */
SNL_OUT_OF_LINE unsigned filter_ray(const snl_block *block, size_t index, snl_leaf leaf) {
    snell_ray ray;
    quad_store(&ray, point_at(block->origin, index));
    quad_store((char *)&ray + sizeof(quad), point_at(block->direction, index));
    sheared_ray sheared;
    const size_t depth_axis = shear_ray(&ray, &sheared);
    sheared.blur = splat(block->blur[index]);
    return filter_other_leaf(leaf, &sheared, depth_axis, span_in_block(block, index));
}

SNL_OUT_OF_LINE void test_other_leaf(packet *own, snl_leaf leaf, child_box box, unsigned groups) {
    uint32_t rays[SNL_BLOCK_RAYS + LANES];
    const size_t count = list_entering_rays(own, box, groups, rays);
    for (size_t i = 0; i < count; i++) {
        const unsigned passed = filter_ray(own->block, rays[i], leaf);
        if (passed) {
            examine_in_block(own->block, rays[i], SNELL_NONE, reference_of(box), passed);
        }
    }
    shorten_beams(own, groups);
}

#endif
