/* One worker's subtree, by the surface-area heuristic. */
#include "accel/bvh/build/area_split.h"

/* Ranges are split below a leaf's size so that the collapse can choose. */
#ifndef SPLIT_DOWN_TO
#define SPLIT_DOWN_TO 4
#endif

SNL_OUT_OF_LINE bool try_cutting(const snl_site *site, const snl_range *range, bin_split split,
                                 uint32_t counts[2]) {
    const snl_item *items = items_of(site, range);
    snl_item *other = site->buffers[!range->buffer];
    const bin_grid grid = grid_for(range, BY_CUTTING);
    bin bins[SPATIAL_BINS];
    snl_fill_spatial_bins(bins, &grid, items, range->count, site->source);
    if (!choose_cut(range, bins, &split, counts)) {
        return false;
    }
    snl_cut_items(&grid, split, items, range->count, other + range->room_first,
                  other + range->room_end, site->source);
    return true;
}

/* Moves the items into the other buffer, and says how many went to each side. It is out of line so
 * that the recursion does not keep its bins. */
SNL_OUT_OF_LINE void split_items(const snl_site *site, const snl_range *range, uint32_t counts[2]) {
    const snl_item *items = items_of(site, range);
    snl_item *left = site->buffers[!range->buffer] + range->room_first;
    snl_item *right_end = site->buffers[!range->buffer] + range->room_end;
    const bin_grid grid = grid_for(range, BY_CENTERS);
    bin bins[MOST_BINS];
    bin_split split = {INFINITY, 0, 0};
    if (range->depth < SNL_HALVING_DEPTH) {
        fill_bins(bins, &grid, items, range->count);
        split = cheapest_split(bins, grid.count, unit_scale_of(range->bounds));
    }
    if (SNL_RARELY(split.cost == INFINITY)) {
        counts[0] = range->count / 2;
        counts[1] = range->count - counts[0];
        memcpy(left, items, counts[0] * sizeof *items);
        memcpy(right_end - counts[1], items + counts[0], counts[1] * sizeof *items);
        return;
    }
    if (has_spare_room(range) && worth_cutting(site, bins, grid.count, split) &&
        try_cutting(site, range, split, counts)) {
        return;
    }
    counts[0] = part_items(&grid, split, items, range->count, left, right_end);
    counts[1] = range->count - counts[0];
}

snl_costs snl_draft_range_by_area(snl_site *site, snl_arena *arena, snl_range *range,
                                  snl_draft *draft) {
    const snl_item *items = items_of(site, range);
    if (range->count <= SPLIT_DOWN_TO && are_one_kind(items, range->count)) {
        return draft_leaf(draft, items, range->first, range->count, site->ids, site->pricing);
    }
    if (!add_children(site, arena, draft)) {
        return draft_nothing(draft);
    }
    /* What could still become one leaf must stay side by side. */
    if (range->count <= SNL_LEAF_SIZE) {
        range->room_first = range->first;
        range->room_end = range->first + range->count;
    }
    measure_items(items, range->count, &range->bounds, &range->centers);
    uint32_t counts[2];
    snl_range sides[2];
    split_items(site, range, counts);
    place_sides(range, counts, sides);
    snl_costs left = snl_draft_range_by_area(site, arena, &sides[0], &draft->children[0]);
    snl_costs right = snl_draft_range_by_area(site, arena, &sides[1], &draft->children[1]);
    return join_children(draft, &left, &right, site->pricing);
}
