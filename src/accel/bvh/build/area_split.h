/* The steps of one split by the surface-area heuristic, for one worker or for many. */
#ifndef SNELL_ACCEL_BVH_BUILD_AREA_SPLIT_H
#define SNELL_ACCEL_BVH_BUILD_AREA_SPLIT_H

#include "accel/bvh/build/clip.h"
#include "accel/bvh/build/site.h"

typedef enum split_method { BY_CENTERS, BY_CUTTING, SPLIT_METHODS } split_method;

SNL_INLINE bin_grid grid_for(const snl_range *range, split_method method) {
    if (method == BY_CUTTING) {
        return make_grid(range->bounds, SPATIAL_BINS);
    }
    uint32_t count = 4 + range->count / 8;
    return make_grid(range->centers, count < MOST_BINS ? (int)count : MOST_BINS);
}

SNL_INLINE bool has_spare_room(const snl_range *range) {
    return range->room_end - range->room_first > range->count;
}

/* Cutting can only gain where the sides of the best split by centres overlap. */
SNL_INLINE bool worth_cutting(const snl_site *site, const bin *bins, int count, bin_split split) {
    snl_bounds sides[2] = {empty_bounds(), empty_bounds()};
    for (int i = 0; i < count; i++) {
        sides[i >= split.position] = unite(sides[i >= split.position], bins[i].bounds[split.axis]);
    }
    snl_bounds overlap = intersect(sides[0], sides[1]);
    return overlap.lower[split.axis] < overlap.upper[split.axis] &&
           half_area(overlap, site->pricing.scale) > site->least_overlap;
}

/* True if a cut beats the split by centres and its items fit; `counts` are then its sides'. */
SNL_INLINE bool choose_cut(const snl_range *range, const bin *spatial_bins, bin_split *split,
                           uint32_t counts[2]) {
    bin_split cut = cheapest_split(spatial_bins, SPATIAL_BINS, unit_scale_of(range->bounds));
    count_sides(spatial_bins, SPATIAL_BINS, cut, counts);
    if (cut.cost < split->cost && counts[0] > 0 && counts[1] > 0 &&
        counts[0] + counts[1] <= range->room_end - range->room_first) {
        *split = cut;
        return true;
    }
    return false;
}

/* The sides lie at the two ends of the room, in the other buffer. The spare room between them is
 * shared in proportion. */
SNL_INLINE void place_sides(const snl_range *range, const uint32_t counts[2], snl_range sides[2]) {
    uint32_t spare = range->room_end - range->room_first - counts[0] - counts[1];
    uint32_t middle = range->room_first + counts[0];
    if (spare > 0) {
        middle += (uint32_t)((uint64_t)spare * counts[0] / (counts[0] + counts[1]));
    }
    for (int side = 0; side < 2; side++) {
        sides[side].first = side ? range->room_end - counts[1] : range->room_first;
        sides[side].count = counts[side];
        sides[side].room_first = side ? middle : range->room_first;
        sides[side].room_end = side ? range->room_end : middle;
        sides[side].buffer = !range->buffer;
        sides[side].depth = range->depth + 1;
    }
}

SNL_INLINE void measure_items(const snl_item *items, size_t count, snl_bounds *bounds,
                              snl_bounds *centers) {
    snl_bounds all = empty_bounds();
    snl_bounds all_centers = empty_bounds();
    for (size_t i = 0; i < count; i++) {
        all = unite(all, items[i]);
        all_centers = include_point(all_centers, center_of(items[i]));
    }
    *bounds = all;
    *centers = all_centers;
}

#endif
