/* Spatial splits (Stich, Friedrich and Dietrich 2009): an item that straddles the plane goes to
 * both sides, each time with the box of its part. Every point of a primitive stays within the box
 * of one of its items, which is all that the kernels need. */
#ifndef SNELL_ACCEL_BVH_BUILD_SPATIAL_H
#define SNELL_ACCEL_BVH_BUILD_SPATIAL_H

#include "accel/bvh/build/bins.h"
#include "accel/clip.h"

typedef struct spatial_bins {
    bin_set bins;
    int_quad exits[MOST_BINS];
} spatial_bins;

/* Among few items each spans many bins, and finer ones would cost much and gain little. */
SNL_INLINE int spatial_bin_count(uint32_t item_count) {
    return item_count > 1024 ? MOST_BINS : item_count > 64 ? MOST_BINS / 2 : MOST_BINS / 4;
}

/* Adds an item's parts to the bins from `first` to `last` on one axis. */
SNL_INLINE void add_parts(hull *bounds, const bin_grid *grid, unsigned axis, int first, int last,
                          const cuttable *shape, const snl_item *item) {
    hull parts[2] = {empty_hull(), hull_of_item(item)};
    for (int place = first; place < last; place++) {
        cut_shape(shape, parts[1], plane_at(grid, axis, (unsigned)place + 1), parts);
        bounds[place] = hull_around(bounds[place], parts[0]);
    }
    bounds[last] = hull_around(bounds[last], parts[1]);
}

/* Sorts items by where they lie, cutting those that span several bins. One that spans only a few
 * is cut as its box, which is near enough for choosing a plane. */
static void fill_spatial_bins(spatial_bins *spatial, const bin_grid *grid, const snl_item *items,
                              size_t count, const snl_source *source) {
    enum { FEW_BINS = 4 };
    bin_set *bins = &spatial->bins;
    clear_bins(bins, MOST_BINS);
    memset(spatial->exits, 0, sizeof spatial->exits);
    for (const snl_item *item = items; item < items + count; item++) {
        const int_quad first = bins_of(grid, -item->negated_lower);
        const int_quad last = bins_of(grid, item->upper);
        const int_quad is_long = last - first > FEW_BINS;
        if (is_long[0] | is_long[1] | is_long[2]) {
            quad vertices[3];
            read_vertices(item, source, vertices);
            for (unsigned axis = 0; axis < 3; axis++) {
                const cuttable shape = make_cuttable(item, vertices, axis);
                add_parts(bins->bounds[axis], grid, axis, first[axis], last[axis], &shape, item);
            }
        } else {
            for (unsigned axis = 0; axis < 3; axis++) {
                const cuttable box = box_to_cut(axis);
                add_parts(bins->bounds[axis], grid, axis, first[axis], last[axis], &box, item);
            }
        }
        for (unsigned axis = 0; axis < 3; axis++) {
            bins->entries[first[axis]][axis]++;
            spatial->exits[last[axis]][axis]++;
        }
    }
}

SNL_INLINE void merge_spatial_bins(spatial_bins *sum, const spatial_bins *more) {
    merge_bins(&sum->bins, &more->bins);
    for (int i = 0; i < MOST_BINS; i++) {
        sum->exits[i] += more->exits[i];
    }
}

/* A split by a plane, with as many items on each side as if all that straddle it were cut. */
typedef struct planned_cut {
    bin_grid grid;
    bin_split split;
    uint32_t counts[2];
    float scale;
} planned_cut;

enum { GOES_LEFT = 1, GOES_RIGHT = 2, GOES_BOTH_WAYS = GOES_LEFT | GOES_RIGHT };

/* An item stays whole where the growth of one side costs less than its place on the other. */
SNL_INLINE unsigned destination_of(const planned_cut *cut, const snl_item *item) {
    const bin_split *split = &cut->split;
    if ((unsigned)bins_of(&cut->grid, item->upper)[split->axis] < split->position) {
        return GOES_LEFT;
    }
    if ((unsigned)bins_of(&cut->grid, -item->negated_lower)[split->axis] >= split->position) {
        return GOES_RIGHT;
    }
    float savings[2];
    for (int side = 0; side < 2; side++) {
        float grown = hull_area(hull_around(split->sides[side], hull_of_item(item)), cut->scale);
        savings[side] =
            hull_area(split->sides[!side], cut->scale) -
            (grown - hull_area(split->sides[side], cut->scale)) * (float)cut->counts[side];
    }
    if (savings[0] <= 0 && savings[1] <= 0) {
        return GOES_BOTH_WAYS;
    }
    return savings[0] > savings[1] ? GOES_LEFT : GOES_RIGHT;
}

static void count_cut_items(const planned_cut *cut, const snl_item *items, size_t count,
                            uint32_t counts[2]) {
    counts[0] = counts[1] = 0;
    for (size_t i = 0; i < count; i++) {
        unsigned destination = destination_of(cut, &items[i]);
        counts[0] += (destination & GOES_LEFT) != 0;
        counts[1] += (destination & GOES_RIGHT) != 0;
    }
}

/* As part_items, with as many on each side as count_cut_items gives. */
static void cut_items(const planned_cut *cut, const snl_item *items, size_t count, snl_item *left,
                      snl_item *right_end, const snl_source *source, moved_items *moved) {
    const float plane = plane_at(&cut->grid, cut->split.axis, cut->split.position);
    *moved = (moved_items){{empty_hull(), empty_hull()}, {empty_hull(), empty_hull()}, {0, 0}};
    for (const snl_item *item = items; item < items + count; item++) {
        const unsigned destination = destination_of(cut, item);
        hull parts[2] = {hull_of_item(item), hull_of_item(item)};
        if (destination == GOES_BOTH_WAYS) {
            quad vertices[3];
            read_vertices(item, source, vertices);
            const cuttable shape = make_cuttable(item, vertices, cut->split.axis);
            cut_shape(&shape, hull_of_item(item), plane, parts);
            if (source->doubles) {
                allow_for_rounding(&shape, hull_of_item(item), parts);
            }
        }
        for (unsigned side = 0; side < 2; side++) {
            if (destination & GOES_LEFT << side) {
                snl_item *place = side ? --right_end : left++;
                *place = make_item(bounds_of_hull(parts[side]), item_id(item), item_kind(item));
                moved->bounds[side] = hull_around(moved->bounds[side], parts[side]);
                moved->centers[side] = hull_around(moved->centers[side], center_hull(parts[side]));
                moved->counts[side]++;
            }
        }
    }
}

#endif
