/* The surface-area heuristic over bins, on all three axes at once. */
#ifndef SNELL_ACCEL_BVH_BUILD_BINS_H
#define SNELL_ACCEL_BVH_BUILD_BINS_H

#include "accel/items.h"
#include "accel/leaves.h"

enum { MOST_BINS = 32 };

/* Equal steps along each axis of a box. */
typedef struct bin_grid {
    quad origin, scale;
    int count;
} bin_grid;

/* An axis too short to divide has only bin 0, and so has the spare lane. */
SNL_INLINE bin_grid make_grid(snl_bounds box, int count) {
    quad extent = box.upper - box.lower;
    int_quad usable = (extent > 0x1p-120F) & (int_quad){-1, -1, -1, 0};
    quad scale = (float)count * 0.9999F / extent;
    return (bin_grid){box.lower, (quad)((int_quad)scale & usable), count};
}

SNL_INLINE int_quad bins_of(const bin_grid *grid, quad point) {
    return quad_truncate((point - grid->origin) * grid->scale);
}

typedef struct bin {
    snl_bounds bounds[3];
    /* By axis, the items that begin and end here. Only split items make the two differ. */
    int_quad entries, exits;
} bin;

SNL_INLINE void clear_bins(bin *bins, int count) {
    for (int i = 0; i < count; i++) {
        bins[i] = (bin){{empty_bounds(), empty_bounds(), empty_bounds()}, {0}, {0}};
    }
}

/* Sorts whole items by their centres. */
SNL_INLINE void fill_bins(bin *bins, const bin_grid *grid, const snl_item *items, size_t count) {
    const bin_grid own = *grid;
    clear_bins(bins, own.count);
    for (size_t i = 0; i < count; i++) {
        const snl_item item = items[i];
        int_quad places = bins_of(&own, center_of(item));
        for (int axis = 0; axis < 3; axis++) {
            bin *target = &bins[(uint32_t)places[axis]];
            target->bounds[axis] = unite(target->bounds[axis], item);
            target->entries[axis]++;
        }
    }
    for (int i = 0; i < own.count; i++) {
        bins[i].exits = bins[i].entries;
    }
}

SNL_INLINE void merge_bins(bin *sum, const bin *more, int count) {
    for (int i = 0; i < count; i++) {
        for (int axis = 0; axis < 3; axis++) {
            sum[i].bounds[axis] = unite(sum[i].bounds[axis], more[i].bounds[axis]);
        }
        sum[i].entries += more[i].entries;
        sum[i].exits += more[i].exits;
    }
}

/* The bins below `position` go left. An infinite cost means that there is no such split. */
typedef struct bin_split {
    float cost;
    int axis, position;
} bin_split;

/* A leaf takes about as long for eight primitives as for one, so they count in eights. An empty side
 * makes the cost infinite or NaN, which never wins. */
SNL_INLINE quad side_costs(const snl_bounds sides[3], int_quad counts, float scale) {
    quad extents[4] = {sides[0].upper - sides[0].lower, sides[1].upper - sides[1].lower,
                       sides[2].upper - sides[2].lower, quad_splat(0)};
    quad_transpose(extents);
    quad x = extents[0] * scale;
    quad y = extents[1] * scale;
    quad z = extents[2] * scale;
    return (x * (y + z) + y * z) * __builtin_convertvector((counts + 7) >> 3, quad);
}

SNL_INLINE bin_split cheapest_split(const bin *bins, int count, float scale) {
    quad right_costs[MOST_BINS];
    snl_bounds sides[3] = {empty_bounds(), empty_bounds(), empty_bounds()};
    int_quad counts = {0};
    for (int i = count - 1; i > 0; i--) {
        for (int axis = 0; axis < 3; axis++) {
            sides[axis] = unite(sides[axis], bins[i].bounds[axis]);
        }
        counts += bins[i].exits;
        right_costs[i] = side_costs(sides, counts, scale);
    }
    quad best = quad_splat(INFINITY);
    int_quad positions = {0};
    sides[0] = sides[1] = sides[2] = empty_bounds();
    counts = (int_quad){0};
    for (int i = 1; i < count; i++) {
        for (int axis = 0; axis < 3; axis++) {
            sides[axis] = unite(sides[axis], bins[i - 1].bounds[axis]);
        }
        counts += bins[i - 1].entries;
        quad cost = side_costs(sides, counts, scale) + right_costs[i];
        int_quad better = cost < best;
        positions = (better & i) | (~better & positions);
        best = quad_select(better, cost, best);
    }
    int axis = best[1] < best[0];
    axis += (2 - axis) * (best[2] < best[axis]);
    return (bin_split){best[axis], axis, positions[axis]};
}

/* How many items a split sends to each side. */
SNL_INLINE void count_sides(const bin *bins, int count, bin_split split, uint32_t counts[2]) {
    counts[0] = counts[1] = 0;
    for (int i = 0; i < count; i++) {
        counts[0] += i < split.position ? (uint32_t)bins[i].entries[split.axis] : 0;
        counts[1] += i < split.position ? 0 : (uint32_t)bins[i].exits[split.axis];
    }
}

/* Copies the left items upward from `left`, and the right ones downward from before `right_end`.
 * Returns the number that went left. */
SNL_INLINE uint32_t part_items(const bin_grid *grid, bin_split split, const snl_item *items,
                               size_t count, snl_item *left, snl_item *right_end) {
    const float origin = grid->origin[split.axis];
    const float scale = grid->scale[split.axis];
    const float boundary = (float)split.position;
    ptrdiff_t next_left = 0;
    ptrdiff_t next_right = right_end - left - 1;
    for (size_t i = 0; i < count; i++) {
        float center = items[i].lower[split.axis] + items[i].upper[split.axis];
        ptrdiff_t goes_left = -(ptrdiff_t)((center - origin) * scale < boundary);
        left[next_right + ((next_left - next_right) & goes_left)] = items[i];
        next_left -= goes_left;
        next_right += ~goes_left;
    }
    return (uint32_t)next_left;
}

#endif
