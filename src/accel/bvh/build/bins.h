/* The surface-area heuristic over bins, on all three axes at once. */
#ifndef SNELL_ACCEL_BVH_BUILD_BINS_H
#define SNELL_ACCEL_BVH_BUILD_BINS_H

#include "accel/hull.h"

enum { MOST_BINS = 32 };

/* Equal steps along each axis of a box. */
typedef struct bin_grid {
    quad origin, scale;
} bin_grid;

/* An axis too short to divide has only bin 0, and so has the spare lane. */
SNL_INLINE bin_grid make_grid(hull box, int bin_count) {
    quad extent = hull_extent(box);
    int_quad usable = (extent > 0x1p-120F) & (int_quad){-1, -1, -1, 0};
    quad scale = (float)bin_count * 0.9999F / extent;
    return (bin_grid){-low_quad(box), (quad)((int_quad)scale & usable)};
}

SNL_INLINE float plane_at(const bin_grid *grid, unsigned axis, unsigned position) {
    return grid->origin[axis] + (float)position / grid->scale[axis];
}

SNL_INLINE int_quad bins_of(const bin_grid *grid, quad point) {
    return quad_truncate((point - grid->origin) * grid->scale);
}

/* By axis, what lies in each bin and how many items begin there. */
typedef struct bin_set {
    hull bounds[3][MOST_BINS];
    int_quad entries[MOST_BINS];
} bin_set;

SNL_INLINE void clear_bins(bin_set *bins, int bin_count) {
    for (int i = 0; i < bin_count; i++) {
        bins->bounds[0][i] = bins->bounds[1][i] = bins->bounds[2][i] = empty_hull();
        bins->entries[i] = (int_quad){0};
    }
}

SNL_INLINE void add_to_bins(bin_set *bins, const bin_grid *grid, const snl_item *item,
                            int32_t weight) {
    const int_quad places = bins_of(grid, item_center(item));
    const hull box = hull_of_item(item);
    for (int axis = 0; axis < 3; axis++) {
        size_t place = (uint32_t)places[axis];
        bins->bounds[axis][place] = hull_around(box, bins->bounds[axis][place]);
        bins->entries[place][axis] += weight;
    }
}

/* Sorts whole items by their centres. Neighbours tend to share a bin, and each would wait for the
 * last one's store, so the loop takes turns between the two halves of the range. */
SNL_INLINE void fill_bins(bin_set *bins, int bin_count, bin_grid grid, const snl_item *items,
                          size_t count) {
    clear_bins(bins, bin_count);
    const size_t half = count / 2;
    for (size_t i = 0; i < half; i++) {
        add_to_bins(bins, &grid, &items[i], 1);
        add_to_bins(bins, &grid, &items[half + i], 1);
    }
    if (count % 2) {
        add_to_bins(bins, &grid, &items[count - 1], 1);
    }
}

/* Sorts one item from each run, and counts it for them all. A missed item would spoil the
 * bins' boxes if it were large, so a run with one longer than `small` is sorted in full. */
SNL_INLINE void sample_bins(bin_set *bins, bin_grid grid, const snl_item *items, size_t count,
                            uint32_t run, float small) {
    clear_bins(bins, MOST_BINS);
    uint32_t wander = 0; /* so as not to fall in step with a regular mesh */
    for (; count >= run; count -= run, items += run) {
        quad sizes = quad_splat(0);
        for (size_t i = 0; i < run; i++) {
            if (i % 2 == 0) {
                fetch_later_items(&items[i]);
            }
            sizes = quad_max(sizes, items[i].negated_lower + items[i].upper);
        }
        wander += 0x9e3779b9;
        if (quad_max_xyz(sizes)[0] <= small) {
            add_to_bins(bins, &grid, &items[(uint64_t)wander * run >> 32], (int32_t)run);
            continue;
        }
        for (size_t i = 0; i < run; i++) {
            add_to_bins(bins, &grid, &items[i], 1);
        }
    }
    for (size_t i = 0; i < count; i++) {
        add_to_bins(bins, &grid, &items[i], 1);
    }
}

SNL_INLINE void merge_bins(bin_set *sum, const bin_set *more) {
    for (int i = 0; i < MOST_BINS; i++) {
        for (int axis = 0; axis < 3; axis++) {
            sum->bounds[axis][i] = hull_around(sum->bounds[axis][i], more->bounds[axis][i]);
        }
        sum->entries[i] += more->entries[i];
    }
}

/* The bins below `position` go left. Position 0 means that there is no such split. */
typedef struct bin_split {
    hull sides[2];
    float cost;
    unsigned axis, position;
} bin_split;

/* A leaf takes about as long for eight primitives as for one, so they count in eights. */
SNL_INLINE quad leaves_for(int_quad counts) {
    return __builtin_convertvector((counts + 7) >> 3, quad);
}

/* A ray enters only some of a subtree's leaves, so its cost grows more slowly than their number.
 * The power 3/4 gives better trees than the usual 1. */
SNL_INLINE octet cost_of_leaves(octet leaves) {
    const octet root = octet_root(leaves);
    return octet_multiply(root, octet_root(root));
}

/* By axis, the cost of two sides. An empty side makes it infinite or NaN. */
SNL_INLINE quad split_costs(const hull left[3], const hull right[3], octet weights, octet scale) {
    octet extents[4];
    for (int axis = 0; axis < 3; axis++) {
        extents[axis] = octet_multiply(scale, octet_add(low_quads(left[axis], right[axis]),
                                                        high_quads(left[axis], right[axis])));
    }
    extents[3] = extents[2];
    octet_transpose(extents);
    octet areas = octet_add(octet_multiply(extents[0], octet_add(extents[1], extents[2])),
                            octet_multiply(extents[1], extents[2]));
    octet costs = octet_multiply(areas, weights);
    return low_quad(costs) + high_quad(costs);
}

/* A split's position and axis ride in the lowest bits of its cost. As integers, the NaNs come after
 * infinity. */
enum { CHOICE_BITS = 4 * MOST_BINS - 1, INFINITE_COST = 0x7f800000 };

SNL_INLINE int_quad choices_at(quad costs, int_quad splits) {
    return ((int_quad)costs & (INT32_MAX - CHOICE_BITS)) | splits;
}

SNL_INLINE uint32_t best_choice(int_quad by_axis) {
    int_quad turned = (int_quad)quad_yzx((quad)by_axis);
    return (uint32_t)int_quad_min(int_quad_min(by_axis, turned),
                                  (int_quad)quad_yzx((quad)turned))[0];
}

/* `exits` counts the items that end in each bin. Only cut items make it differ from the entries. */
SNL_INLINE bin_split cheapest_split(const bin_set *bins, const int_quad *exits, int bin_count,
                                    float scale) {
    hull rights[MOST_BINS][3];
    hull lefts[MOST_BINS][3];
    quad right_leaves[MOST_BINS];
    hull sides[3] = {empty_hull(), empty_hull(), empty_hull()};
    int_quad counts = {0};
    for (int i = bin_count - 1; i > 0; i--) {
        for (int axis = 0; axis < 3; axis++) {
            rights[i][axis] = sides[axis] = hull_around(sides[axis], bins->bounds[axis][i]);
        }
        counts += exits[i];
        right_leaves[i] = leaves_for(counts);
    }
    int_quad best = {INFINITE_COST, INFINITE_COST, INFINITE_COST, INFINITE_COST};
    int_quad choices = {0, 1, 2, 2};
    sides[0] = sides[1] = sides[2] = empty_hull();
    counts = (int_quad){0};
    for (int i = 1; i < bin_count; i++) {
        for (int axis = 0; axis < 3; axis++) {
            lefts[i][axis] = sides[axis] = hull_around(sides[axis], bins->bounds[axis][i - 1]);
        }
        counts += bins->entries[i - 1];
        choices += 4;
        quad costs = split_costs(sides, rights[i],
                                 cost_of_leaves(octet_of(leaves_for(counts), right_leaves[i])),
                                 octet_splat(scale));
        best = int_quad_min(best, choices_at(costs, choices));
    }
    const uint32_t choice = best_choice(best);
    bin_split split = {
        .cost = float_of_bits(choice), .axis = choice % 4, .position = (choice & CHOICE_BITS) / 4};
    if (split.position > 0) {
        split.sides[0] = lefts[split.position][split.axis];
        split.sides[1] = rights[split.position][split.axis];
    }
    return split;
}

/* How many items a split sends to each side. */
SNL_INLINE void count_sides(const bin_set *bins, const int_quad *exits, const bin_split *split,
                            uint32_t counts[2]) {
    counts[0] = counts[1] = 0;
    for (unsigned i = 0; i < MOST_BINS; i++) {
        counts[0] += i < split->position ? (uint32_t)bins->entries[i][split->axis] : 0;
        counts[1] += i < split->position ? 0 : (uint32_t)exits[i][split->axis];
    }
}

/* Items whose centres are below the plane go left. */
typedef struct center_plane {
    size_t axis;
    float height;
} center_plane;

/* Rounding may set the plane a little off the bins' edge, but it leaves neither side empty. A plane
 * at zero is at -0, so that a centre of either zero is +0 above it. */
SNL_INLINE center_plane plane_for(hull centers, int bin_count, const bin_split *split) {
    const bin_grid grid = make_grid(centers, bin_count);
    const float height = plane_at(&grid, split->axis, split->position);
    const float highest = high_quad(centers)[split->axis];
    const bool parts_them = height > grid.origin[split->axis] && height <= highest;
    return (center_plane){split->axis, -(0.0F - (parts_them ? height : highest))};
}

/* Negative in every lane if the item goes left. */
SNL_INLINE octet height_above(center_plane plane, const snl_item *item) {
    const float *numbers = (const float *)item;
    return octet_subtract(
        octet_subtract(octet_splat(numbers[4 + plane.axis]), octet_splat(numbers[plane.axis])),
        octet_splat(plane.height));
}

/* All ones or all zeros. */
SNL_INLINE size_t sign_mask(octet a) {
    return (size_t)(ptrdiff_t)(((int_quad)low_quad(a))[0] >> 31);
}

SNL_INLINE uint32_t count_left_items(center_plane plane, const snl_item *items, size_t count) {
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
        left -= sign_mask(height_above(plane, &items[i]));
    }
    return (uint32_t)left;
}

/* What has gone to the two sides of a split. The bounds may be only estimates. */
typedef struct moved_items {
    hull bounds[2], centers[2];
    uint32_t counts[2];
} moved_items;

/* Copies the left items upward from `left`, and the right ones downward from before `right_end`.
 * It sets all of `moved` but the bounds. */
SNL_INLINE void part_items(center_plane plane, const snl_item *items, size_t count, snl_item *left,
                           snl_item *right_end, moved_items *moved) {
    hull left_centers = empty_hull();
    hull right_centers = empty_hull();
    char *next_left = (char *)left;
    size_t gap = (size_t)((char *)right_end - next_left);
    for (const snl_item *item = items; item < items + count; item++) {
        const octet height = height_above(plane, item);
        const size_t goes_left = sign_mask(height);
        const hull box = hull_of_item(item);
        gap -= sizeof *item;
        octet_store(next_left + (gap & ~goes_left), box);
        next_left += sizeof *item & goes_left;
        const hull point = center_hull(box);
        left_centers = hull_around(left_centers, octet_by_sign(height, point, empty_hull()));
        right_centers = hull_around(right_centers, octet_by_sign(height, empty_hull(), point));
    }
    moved->centers[0] = left_centers;
    moved->centers[1] = right_centers;
    moved->counts[0] = (uint32_t)((snl_item *)(void *)next_left - left);
    moved->counts[1] = (uint32_t)count - moved->counts[0];
}

#endif
