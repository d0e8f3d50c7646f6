/* The steps of one binned SAH split, which the serial and the parallel builder share. An object
 * split sends each reference to one side by its centroid; a spatial split may clip it and send it
 * to both. */
#ifndef SNELL_BVH_BUILDERS_SAH_SPLIT_TMPL_H
#define SNELL_BVH_BUILDERS_SAH_SPLIT_TMPL_H

#include "bvh/builders/context_tmpl.h"
#include "bvh/builders/sah/spatial_split_tmpl.h"

enum { MIN_TO_SAMPLE = 256, MIN_TO_SAMPLE_THINLY = 2048 };

/* Bins a range, or one chunk of it, into MAX_BINS bins. A sample is enough for a large range. */
SNL_OUT_OF_LINE void fill_max_bins(const build_context *build, const ref_range *range,
                                   const snl_primitive_ref *refs, size_t count, bin_set *bins) {
    const bin_grid grid = make_grid(range->centroids, MAX_BINS);
    const float small = 0.25F / box_unit_scale(range->bounds);
    if (build->fast_trace || range->count < MIN_TO_SAMPLE) {
        fill_bins(bins, MAX_BINS, grid, refs, count);
    } else if (range->count < MIN_TO_SAMPLE_THINLY) {
        sample_bins(bins, grid, refs, count, 4, small);
    } else {
        sample_bins(bins, grid, refs, count, 16, small);
    }
}

SNL_INLINE bin_grid spatial_grid(const ref_range *range) {
    return make_grid(range->bounds, spatial_bin_count(range->count));
}

SNL_INLINE bool has_spare_capacity(const ref_range *range) {
    return range->extended_end - range->extended_first > range->count;
}

/* Partitions a range, or one chunk of it, into the other buffer. */
SNL_INLINE void apply_object_split(const build_context *build, centroid_plane plane,
                                   const bin_split *split, const snl_primitive_ref *refs,
                                   size_t count, snl_primitive_ref *left,
                                   snl_primitive_ref *right_end, partition_result *result) {
    partition_refs(plane, refs, count, left, right_end, result);
    result->bounds[0] = split->sides[0];
    result->bounds[1] = split->sides[1];
    /* Spatial bins need true bounds, and rounding may put a reference on the other side from its
     * bin. */
    if (build->fast_trace) {
        result->bounds[0] = bound_refs(left, result->counts[0]);
        result->bounds[1] = bound_refs(right_end - result->counts[1], result->counts[1]);
    }
}

/* A spatial split can only gain where the sides of the best object split overlap. */
SNL_INLINE bool worth_spatial_split(const build_context *build, const ref_range *range,
                                    const bin_split *split) {
    if (!has_spare_capacity(range) || split->position == 0) {
        return has_spare_capacity(range);
    }
    snl_bounds overlap = intersect(unpack_bounds(split->sides[0]), unpack_bounds(split->sides[1]));
    return overlap.lower[split->axis] < overlap.upper[split->axis] &&
           half_area(overlap, build->model.scale) > build->min_overlap;
}

/* Finds the best spatial split, and returns whether it beats the object split. */
static bool find_spatial_split(const ref_range *range, const spatial_bins *chopped,
                               const bin_split *object_split, spatial_split *spatial) {
    spatial->grid = spatial_grid(range);
    spatial->scale = box_unit_scale(range->bounds);
    spatial->split = find_best_split(&chopped->bins, chopped->exits,
                                     spatial_bin_count(range->count), spatial->scale);
    count_sides(&chopped->bins, chopped->exits, &spatial->split, spatial->counts);
    return spatial->split.cost < object_split->cost;
}

SNL_INLINE bool sides_fit(const ref_range *range, const uint32_t counts[2]) {
    return counts[0] > 0 && counts[1] > 0 &&
           counts[0] + counts[1] <= range->extended_end - range->extended_first;
}

/* Returns how many of the spare positions go to the left side. Large references gain most from
 * spatial splits, so a side's share grows with its area as well as its count. */
static uint32_t share_spare_capacity(const partition_result *result, uint32_t spare) {
    float scale = box_unit_scale(box_union(result->bounds[0], result->bounds[1]));
    double weights[2];
    for (int side = 0; side < 2; side++) {
        double count = result->counts[side];
        weights[side] =
            sqrt(count * sqrt(count * (box_half_area(result->bounds[side], scale) + FLT_MIN)));
    }
    return (uint32_t)(spare * (weights[0] / (weights[0] + weights[1])));
}

/* Describes the two sides, which lie at the two ends of the extended range in the other buffer. */
SNL_INLINE void describe_sides(const ref_range *range, const partition_result *result,
                               ref_range sides[2]) {
    uint32_t spare =
        range->extended_end - range->extended_first - result->counts[0] - result->counts[1];
    uint32_t middle = range->extended_first + result->counts[0];
    if (spare > 0) {
        middle += share_spare_capacity(result, spare);
    }
    for (int side = 0; side < 2; side++) {
        sides[side].bounds = result->bounds[side];
        sides[side].centroids = result->centroids[side];
        sides[side].first = side ? range->extended_end - result->counts[1] : range->extended_first;
        sides[side].count = result->counts[side];
        sides[side].extended_first = side ? middle : range->extended_first;
        sides[side].extended_end = side ? range->extended_end : middle;
        sides[side].buffer = !range->buffer;
        sides[side].depth = range->depth + 1;
    }
}

#endif
