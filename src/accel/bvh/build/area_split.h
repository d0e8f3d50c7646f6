/* The steps of one split by the surface-area heuristic, for one worker or for many. */
#ifndef SNELL_ACCEL_BVH_BUILD_AREA_SPLIT_H
#define SNELL_ACCEL_BVH_BUILD_AREA_SPLIT_H

#include "accel/bvh/build/site.h"
#include "accel/bvh/build/spatial.h"

enum { LEAST_TO_SAMPLE = 256, LEAST_TO_SAMPLE_THINLY = 2048 };

/* Sorts some or all of a range's items into MOST_BINS bins. */
SNL_OUT_OF_LINE void fill_most_bins(const build_site *site, const item_range *range,
                                    const snl_item *items, size_t count, bin_set *bins) {
    const bin_grid grid = make_grid(range->centers, MOST_BINS);
    const float small = 0.25F / hull_scale(range->bounds);
    if (site->thorough || range->count < LEAST_TO_SAMPLE) {
        fill_bins(bins, MOST_BINS, grid, items, count);
    } else if (range->count < LEAST_TO_SAMPLE_THINLY) {
        sample_bins(bins, grid, items, count, 4, small);
    } else {
        sample_bins(bins, grid, items, count, 16, small);
    }
}

SNL_INLINE bin_grid spatial_grid(const item_range *range) {
    return make_grid(range->bounds, spatial_bin_count(range->count));
}

SNL_INLINE bool has_spare_room(const item_range *range) {
    return range->room_end - range->room_first > range->count;
}

/* Moves some or all of a range's items by their centres, to places in the other buffer. */
SNL_INLINE void move_by_centers(const build_site *site, center_plane plane, const bin_split *split,
                                const snl_item *items, size_t count, snl_item *left,
                                snl_item *right_end, moved_items *moved) {
    part_items(plane, items, count, left, right_end, moved);
    moved->bounds[0] = split->sides[0];
    moved->bounds[1] = split->sides[1];
    /* Spatial bins need true bounds. */
    if (site->thorough) {
        moved->bounds[0] = bound_items(left, moved->counts[0]);
        moved->bounds[1] = bound_items(right_end - moved->counts[1], moved->counts[1]);
    }
}

/* Cutting can only gain where the sides of the best split by centres overlap. */
SNL_INLINE bool worth_cutting(const build_site *site, const item_range *range,
                              const bin_split *split) {
    if (!has_spare_room(range) || split->position == 0) {
        return has_spare_room(range);
    }
    snl_bounds overlap =
        intersect(bounds_of_hull(split->sides[0]), bounds_of_hull(split->sides[1]));
    return overlap.lower[split->axis] < overlap.upper[split->axis] &&
           half_area(overlap, site->pricing.scale) > site->least_overlap;
}

/* True if a cut beats the split by centres. */
static bool plan_cut(const item_range *range, const spatial_bins *spatial,
                     const bin_split *by_centers, planned_cut *cut) {
    cut->grid = spatial_grid(range);
    cut->scale = hull_scale(range->bounds);
    cut->split =
        cheapest_split(&spatial->bins, spatial->exits, spatial_bin_count(range->count), cut->scale);
    count_sides(&spatial->bins, spatial->exits, &cut->split, cut->counts);
    return cut->split.cost < by_centers->cost;
}

SNL_INLINE bool sides_fit(const item_range *range, const uint32_t counts[2]) {
    return counts[0] > 0 && counts[1] > 0 &&
           counts[0] + counts[1] <= range->room_end - range->room_first;
}

/* The spare places that go to the left side. Large items gain most from being cut, so a side's
 * share grows with its area as well as its count. */
static uint32_t share_spare_room(const moved_items *moved, uint32_t spare) {
    float scale = hull_scale(hull_around(moved->bounds[0], moved->bounds[1]));
    double weights[2];
    for (int side = 0; side < 2; side++) {
        double count = moved->counts[side];
        weights[side] =
            sqrt(count * sqrt(count * (hull_area(moved->bounds[side], scale) + FLT_MIN)));
    }
    return (uint32_t)(spare * (weights[0] / (weights[0] + weights[1])));
}

/* The sides lie at the two ends of the room, in the other buffer. */
SNL_INLINE void place_sides(const item_range *range, const moved_items *moved,
                            item_range sides[2]) {
    uint32_t spare = range->room_end - range->room_first - moved->counts[0] - moved->counts[1];
    uint32_t middle = range->room_first + moved->counts[0];
    if (spare > 0) {
        middle += share_spare_room(moved, spare);
    }
    for (int side = 0; side < 2; side++) {
        sides[side].bounds = moved->bounds[side];
        sides[side].centers = moved->centers[side];
        sides[side].first = side ? range->room_end - moved->counts[1] : range->room_first;
        sides[side].count = moved->counts[side];
        sides[side].room_first = side ? middle : range->room_first;
        sides[side].room_end = side ? range->room_end : middle;
        sides[side].buffer = !range->buffer;
        sides[side].depth = range->depth + 1;
    }
}

#endif
