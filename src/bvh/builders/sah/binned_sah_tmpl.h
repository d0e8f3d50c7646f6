/* The binned SAH builder (Wald 2007), for one subtree on one worker. It serves SNELL_BALANCED and,
 * with spatial splits, SNELL_FAST_TRACE. */
#ifndef SNELL_BVH_BUILDERS_SAH_BINNED_SAH_TMPL_H
#define SNELL_BVH_BUILDERS_SAH_BINNED_SAH_TMPL_H

#include "bvh/builders/sah/split_tmpl.h"

/* Ranges are split to less than a full leaf, so that the collapse can choose the leaves by cost. */
enum { SPLIT_DOWN_TO = 4 };

/* This is the fallback for primitives that no plane separates, or that lie too deep. */
SNL_OUT_OF_LINE void halve_range(const build_context *build, const ref_range *range,
                                 partition_result *result) {
    const snl_primitive_ref *refs = refs_of(build, range);
    for (int side = 0; side < 2; side++) {
        uint32_t count = side ? range->count - range->count / 2 : range->count / 2;
        memcpy(other_buffer(build, range) +
                   (side ? range->extended_end - count : range->extended_first),
               refs, count * sizeof *refs);
        result->counts[side] = count;
        result->centroids[side] = bound_centroids(refs, count);
        result->bounds[side] = bound_refs(refs, count);
        refs += count;
    }
}

SNL_OUT_OF_LINE bool try_spatial_split(const build_context *build, const ref_range *range,
                                       const bin_split *object_split, partition_result *result) {
    const snl_primitive_ref *refs = refs_of(build, range);
    const bin_grid grid = spatial_grid(range);
    spatial_bins chopped;
    fill_spatial_bins(&chopped, &grid, refs, range->count, build->job.source);
    spatial_split spatial;
    if (!find_spatial_split(range, &chopped, object_split, &spatial)) {
        return false;
    }
    count_spatial_sides(&spatial, refs, range->count, result->counts);
    if (!sides_fit(range, result->counts)) {
        return false;
    }
    partition_spatially(
        &spatial, refs, range->count, other_buffer(build, range) + range->extended_first,
        other_buffer(build, range) + range->extended_end, build->job.source, result);
    return true;
}

SNL_INLINE void split_with_bins(const build_context *build, const ref_range *range, int bin_count,
                                partition_result *result) {
    const snl_primitive_ref *refs = refs_of(build, range);
    const bin_grid grid = make_grid(range->centroids, bin_count);
    bin_set bins;
    if (bin_count == MAX_BINS) {
        fill_max_bins(build, range, refs, range->count, &bins);
    } else {
        fill_bins(&bins, bin_count, grid, refs, range->count);
    }
    const bin_split split =
        find_best_split(&bins, bins.entries, bin_count, box_unit_scale(range->bounds));
    if (bin_count == MAX_BINS && worth_spatial_split(build, range, &split) &&
        try_spatial_split(build, range, &split, result)) {
        return;
    }
    if (SNL_RARELY(split.position == 0)) {
        halve_range(build, range, result);
    } else {
        apply_object_split(build, plane_for(range->centroids, bin_count, &split), &split, refs,
                           range->count, other_buffer(build, range) + range->extended_first,
                           other_buffer(build, range) + range->extended_end, result);
    }
}

/* Partitions the references into the other buffer. It is out of line so that the recursion does not
 * keep the bins on the stack. Each number of bins gets its own unrolled code. */
SNL_OUT_OF_LINE void split_range(const build_context *build, const ref_range *range,
                                 ref_range sides[2]) {
    partition_result result;
    if (SNL_RARELY(range->depth >= HALVING_DEPTH)) {
        halve_range(build, range, &result);
    } else if (build->fast_trace || range->count > 128) {
        split_with_bins(build, range, MAX_BINS, &result);
    } else if (range->count > 40) {
        split_with_bins(build, range, 16, &result);
    } else {
        split_with_bins(build, range, 8, &result);
    }
    describe_sides(range, &result, sides);
}

/* Splits at most SNL_LEAF_SIZE references of one kind into two leaves, at the middle of the best
 * axis. Half of all inner nodes are of this sort, and most collapse to one leaf again, so they skip
 * the binning and use only loops of constant length. */
SNL_OUT_OF_LINE subtree_costs build_leaf_pair(build_context *build, node_allocator *allocator,
                                              const ref_range *range, bvh2_node *node) {
    const snl_primitive_ref *refs = refs_of(build, range);
    const uint32_t count = range->count;
    const quad middle = high_quad(centroid_box(range->centroids)) * 0.5F;
    packed_box lefts[3] = {empty_box(), empty_box(), empty_box()};
    packed_box rights[3] = {empty_box(), empty_box(), empty_box()};
    int_quad went_left = {0};
    for (uint32_t step = 0; step < SNL_LEAF_SIZE; step++) {
        const snl_primitive_ref *ref = &refs[step < count ? step : count - 1];
        const packed_box box = ref_box(ref);
        const int_quad below = ref_centroid(ref) < middle;
        went_left |= below & 1 << step;
        for (int axis = 0; axis < 3; axis++) {
            const octet signs = octet_of_lane((quad)below, axis);
            lefts[axis] = box_union(lefts[axis], octet_by_sign(signs, box, empty_box()));
            rights[axis] = box_union(rights[axis], octet_by_sign(signs, empty_box(), box));
        }
    }
    const quad costs =
        split_costs(lefts, rights, octet_splat(1), octet_splat(box_unit_scale(range->bounds)));
    const uint32_t choice = best_choice(choices_at(costs, (int_quad){0, 1, 2, 2}));
    if (SNL_RARELY(choice >= INFINITE_COST)) {
        return make_leaf(build, range, SNL_LEAF_SIZE, node);
    }
    const size_t axis = choice % 4;
    const unsigned left = (unsigned)went_left[axis] & low_bits(count);
    const uint32_t left_count = count_bits(left);
    uint32_t *ids = build->ids + range->first;
    for (uint32_t step = 0; step < SNL_LEAF_SIZE; step++) {
        const uint32_t i = step < count ? step : count - 1;
        const uint32_t left_before = count_bits(left & low_bits(i));
        const uint32_t right_place = left_count + i - left_before;
        ids[right_place + (left >> i & 1) * (left_before - right_place)] = ref_id(&refs[i]);
    }
    bvh2_node *children = add_children(build, allocator, node);
    const subtree_costs sides[2] = {finish_leaf(&children[0], lefts[axis], range->first, left_count,
                                                ref_kind(refs), build->model),
                                    finish_leaf(&children[1], rights[axis],
                                                range->first + left_count, count - left_count,
                                                ref_kind(refs), build->model)};
    return join_children(node, children, &sides[0], &sides[1], build->model);
}

static subtree_builder build_sah_node;

SNL_INLINE subtree_costs build_sah_subtree(build_context *build, node_allocator *allocator,
                                           ref_range *range, bvh2_node *node) {
    if (range->count <= SPLIT_DOWN_TO && are_one_kind(build, range)) {
        return make_leaf(build, range, SPLIT_DOWN_TO, node);
    }
    if (range->count <= SNL_LEAF_SIZE && !build->fast_trace && are_one_kind(build, range)) {
        return build_leaf_pair(build, allocator, range, node);
    }
    return build_sah_node(build, allocator, range, node);
}

/* The range has at least two references. Splitting goes on until each leaf is of one kind. */
static subtree_costs build_sah_node(build_context *build, node_allocator *allocator,
                                    ref_range *range, bvh2_node *node) {
    /* References that could still collapse to one leaf must stay adjacent, so they get no spare
     * positions. */
    if (build->fast_trace && range->count <= SNL_LEAF_SIZE) {
        range->extended_first = range->first;
        range->extended_end = range->first + range->count;
    }
    ref_range sides[2];
    split_range(build, range, sides);
    report_range(build, range->count, &sides[0]);
    report_range(build, range->count, &sides[1]);
    bvh2_node *children = add_children(build, allocator, node);
    subtree_costs left = build_sah_subtree(build, allocator, &sides[0], &children[0]);
    subtree_costs right = build_sah_subtree(build, allocator, &sides[1], &children[1]);
    return join_children(node, children, &left, &right, build->model);
}

#endif
