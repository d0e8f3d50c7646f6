/* One worker's subtree, by the surface-area heuristic. */
#ifndef SNELL_ACCEL_BVH_BUILD_AREA_SUBTREE_H
#define SNELL_ACCEL_BVH_BUILD_AREA_SUBTREE_H

#include "accel/bvh/build/area_split.h"
#include "accel/bvh/build/twig.h"

/* Ranges are split below a leaf's size so that the collapse can choose. */
enum { SPLIT_DOWN_TO = 4 };

SNL_INLINE snl_item *room_for(const build_site *site, const item_range *range) {
    return site->buffers[!range->buffer];
}

/* For items that no plane parts, or that lie too deep. */
SNL_OUT_OF_LINE void halve_range(const build_site *site, const item_range *range,
                                 moved_items *moved) {
    const snl_item *items = items_of(site, range);
    for (int side = 0; side < 2; side++) {
        uint32_t count = side ? range->count - range->count / 2 : range->count / 2;
        memcpy(room_for(site, range) + (side ? range->room_end - count : range->room_first), items,
               count * sizeof *items);
        moved->counts[side] = count;
        moved->centers[side] = bound_centers(items, count);
        moved->bounds[side] = bound_items(items, count);
        items += count;
    }
}

SNL_OUT_OF_LINE bool try_cutting(const build_site *site, const item_range *range,
                                 const bin_split *by_centers, moved_items *moved) {
    const snl_item *items = items_of(site, range);
    const bin_grid grid = spatial_grid(range);
    spatial_bins spatial;
    fill_spatial_bins(&spatial, &grid, items, range->count, site->source);
    planned_cut cut;
    if (!plan_cut(range, &spatial, by_centers, &cut)) {
        return false;
    }
    count_cut_items(&cut, items, range->count, moved->counts);
    if (!sides_fit(range, moved->counts)) {
        return false;
    }
    cut_items(&cut, items, range->count, room_for(site, range) + range->room_first,
              room_for(site, range) + range->room_end, site->source, moved);
    return true;
}

SNL_INLINE void split_with_bins(const build_site *site, const item_range *range, int bin_count,
                                item_range sides[2]) {
    const snl_item *items = items_of(site, range);
    const bin_grid grid = make_grid(range->centers, bin_count);
    bin_set bins;
    if (bin_count == MOST_BINS) {
        fill_most_bins(site, range, items, range->count, &bins);
    } else {
        fill_bins(&bins, bin_count, grid, items, range->count);
    }
    const bin_split split =
        cheapest_split(&bins, bins.entries, bin_count, hull_scale(range->bounds));
    moved_items moved;
    if (bin_count == MOST_BINS && worth_cutting(site, range, &split) &&
        try_cutting(site, range, &split, &moved)) {
        place_sides(range, &moved, sides);
        return;
    }
    if (SNL_RARELY(split.position == 0)) {
        halve_range(site, range, &moved);
    } else {
        move_by_centers(site, plane_for(range->centers, bin_count, &split), &split, items,
                        range->count, room_for(site, range) + range->room_first,
                        room_for(site, range) + range->room_end, &moved);
    }
    place_sides(range, &moved, sides);
}

/* Moves the items into the other buffer. It is out of line so that the recursion does not keep its
 * bins, and each number of bins gets its own unrolled code. */
SNL_OUT_OF_LINE void split_range(const build_site *site, const item_range *range,
                                 item_range sides[2]) {
    if (SNL_RARELY(range->depth >= HALVING_DEPTH)) {
        moved_items moved;
        halve_range(site, range, &moved);
        place_sides(range, &moved, sides);
    } else if (site->thorough || range->count > 128) {
        split_with_bins(site, range, MOST_BINS, sides);
    } else if (range->count > 40) {
        split_with_bins(site, range, 16, sides);
    } else {
        split_with_bins(site, range, 8, sides);
    }
}

static subtree_drafter draft_by_area;

SNL_INLINE subtree_costs draft_side(build_site *site, draft_supply *supply, item_range *range,
                                    draft_node *draft) {
    const snl_item *items = items_of(site, range);
    if (range->count <= SPLIT_DOWN_TO && are_one_kind(site, items, range->count)) {
        return draft_leaf(draft, items, range->first, range->count, SPLIT_DOWN_TO, site->ids,
                          site->pricing);
    }
    if (range->count <= SNL_LEAF_SIZE && !site->thorough &&
        are_one_kind(site, items, range->count)) {
        return draft_twig(site, supply, range, draft);
    }
    return draft_by_area(site, supply, range, draft);
}

/* The range has at least two items. This also parts primitives of different kinds. */
static subtree_costs draft_by_area(build_site *site, draft_supply *supply, item_range *range,
                                   draft_node *draft) {
    /* What could still become one leaf must stay side by side. */
    if (site->thorough && range->count <= SNL_LEAF_SIZE) {
        range->room_first = range->first;
        range->room_end = range->first + range->count;
    }
    item_range sides[2];
    split_range(site, range, sides);
    report_range(site, range->count, &sides[0]);
    report_range(site, range->count, &sides[1]);
    draft_node *children = add_children(site, supply, draft);
    subtree_costs left = draft_side(site, supply, &sides[0], &children[0]);
    subtree_costs right = draft_side(site, supply, &sides[1], &children[1]);
    return join_children(draft, children, &left, &right, site->pricing);
}

static subtree_costs draft_subtree_by_area(build_site *site, draft_supply *supply,
                                           item_range *range, draft_node *draft) {
    return draft_side(site, supply, range, draft);
}

#endif
