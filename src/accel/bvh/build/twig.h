/* The last split of the default builder. Half of a draft's inner nodes part a leaf's worth of
 * items, and most of those stay one leaf in the end, so they get a short way with no loop to
 * mispredict. */
#ifndef SNELL_ACCEL_BVH_BUILD_TWIG_H
#define SNELL_ACCEL_BVH_BUILD_TWIG_H

#include "accel/bvh/build/bins.h"
#include "accel/bvh/build/site.h"

/* Two leaves, parted at the middle of whichever axis is best. The items are of one kind. */
SNL_OUT_OF_LINE subtree_costs draft_twig(build_site *site, draft_supply *supply,
                                         const item_range *range, draft_node *draft) {
    const snl_item *items = items_of(site, range);
    const uint32_t count = range->count;
    const quad middle = high_quad(center_hull(range->centers)) * 0.5F;
    hull lefts[3] = {empty_hull(), empty_hull(), empty_hull()};
    hull rights[3] = {empty_hull(), empty_hull(), empty_hull()};
    int_quad went_left = {0};
    for (uint32_t step = 0; step < SNL_LEAF_SIZE; step++) {
        const snl_item *item = &items[step < count ? step : count - 1];
        const hull box = hull_of_item(item);
        const int_quad below = item_center(item) < middle;
        went_left |= below & 1 << step;
        for (int axis = 0; axis < 3; axis++) {
            const octet signs = octet_of_lane((quad)below, axis);
            lefts[axis] = hull_around(lefts[axis], octet_by_sign(signs, box, empty_hull()));
            rights[axis] = hull_around(rights[axis], octet_by_sign(signs, empty_hull(), box));
        }
    }
    const quad costs =
        split_costs(lefts, rights, octet_splat(1), octet_splat(hull_scale(range->bounds)));
    const uint32_t choice = best_choice(choices_at(costs, (int_quad){0, 1, 2, 2}));
    if (SNL_RARELY(choice >= INFINITE_COST)) {
        return draft_leaf(draft, items, range->first, count, SNL_LEAF_SIZE, site->ids,
                          site->pricing);
    }
    const size_t axis = choice % 4;
    const unsigned left = (unsigned)went_left[axis] & low_bits(count);
    const uint32_t left_count = count_bits(left);
    uint32_t *ids = site->ids + range->first;
    for (uint32_t step = 0; step < SNL_LEAF_SIZE; step++) {
        const uint32_t i = step < count ? step : count - 1;
        const uint32_t left_before = count_bits(left & low_bits(i));
        const uint32_t right_place = left_count + i - left_before;
        ids[right_place + (left >> i & 1) * (left_before - right_place)] = item_id(&items[i]);
    }
    draft_node *children = add_children(site, supply, draft);
    const subtree_costs sides[2] = {finish_leaf(&children[0], lefts[axis], range->first, left_count,
                                                item_kind(items), site->pricing),
                                    finish_leaf(&children[1], rights[axis],
                                                range->first + left_count, count - left_count,
                                                item_kind(items), site->pricing)};
    return join_children(draft, children, &sides[0], &sides[1], site->pricing);
}

#endif
