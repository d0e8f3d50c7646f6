/* Splitting at the middle primitive. */
#ifndef SNELL_ACCEL_BVH_MEDIAN_H
#define SNELL_ACCEL_BVH_MEDIAN_H

#include "accel/hull.h"

/* The key that has a given place in sorted order, and how many of its equals come before it. */
typedef struct ranked_key {
    float key;
    uint32_t equals_before;
} ranked_key;

enum { FEW_KEYS = 16, MOST_KEY_BINS = 1024 };

SNL_INLINE ranked_key rank_few_keys(const float *keys, uint32_t count, uint32_t place) {
    quad rows[FEW_KEYS / 4];
    for (uint32_t i = 0; i < FEW_KEYS; i++) {
        const float key = keys[i < count ? i : 0];
        rows[i / 4][i % 4] = i < count ? key : INFINITY;
    }
    int_quad below[FEW_KEYS / 4] = {{0}};
    for (uint32_t i = 0; i < count; i++) {
        for (int row = 0; row < FEW_KEYS / 4; row++) {
            below[row] -= keys[i] < rows[row];
        }
    }
    quad largest = quad_splat(-INFINITY);
    int_quad gap = {FEW_KEYS, FEW_KEYS, FEW_KEYS, FEW_KEYS};
    for (int row = 0; row < FEW_KEYS / 4; row++) {
        const int_quad ahead = (int32_t)place - below[row];
        largest = quad_max(largest, quad_select(ahead >= 0, rows[row], largest));
        gap = int_quad_min(gap, ahead & INT32_MAX);
    }
    largest = quad_max(largest, QUAD_SHUFFLE(largest, largest, 2, 3, 0, 1));
    gap = int_quad_min(gap, QUAD_SHUFFLE(gap, gap, 2, 3, 0, 1));
    return (ranked_key){largest[0] > largest[1] ? largest[0] : largest[1],
                        (uint32_t)(gap[0] < gap[1] ? gap[0] : gap[1])};
}

/* Each round counts the keys into bins, and keeps only the bin that has the place. It spoils the
 * keys, which lie between `low` and `high`. */
static inline ranked_key rank_keys(float *keys, uint32_t count, uint32_t place, float low,
                                   float high) {
    while (count > FEW_KEYS && low < high) {
        const uint32_t bin_count = count / 4 < MOST_KEY_BINS ? count / 4 : MOST_KEY_BINS;
        const double scale = (bin_count - 0.01) / ((double)high - low);
        uint32_t bins[MOST_KEY_BINS];
        memset(bins, 0, bin_count * sizeof *bins);
        for (uint32_t i = 0; i < count; i++) {
            bins[(int32_t)(((double)keys[i] - low) * scale)]++;
        }
        int32_t chosen = 0;
        while (place >= bins[chosen]) {
            place -= bins[chosen++];
        }
        uint32_t kept = 0;
        for (uint32_t i = 0; i < count; i++) {
            const float key = keys[kept] = keys[i];
            kept += (int32_t)(((double)key - low) * scale) == chosen;
        }
        count = kept;
        low = high = keys[0];
        for (uint32_t i = 1; count > FEW_KEYS && i < count; i++) {
            low = keys[i] < low ? keys[i] : low;
            high = keys[i] > high ? keys[i] : high;
        }
    }
    return count > FEW_KEYS ? (ranked_key){low, place} : rank_few_keys(keys, count, place);
}

/* Copies the count / 2 items whose centres come first, along the longest axis of `centers`, to the
 * first side, and the rest to the second. `keys` is room for `count` floats. */
SNL_INLINE void part_at_median(const snl_item *items, uint32_t count, hull centers, float *keys,
                               snl_item *const sides[2], hull side_centers[2]) {
    const size_t axis = quad_largest_axis(hull_extent(centers));
    for (uint32_t i = 0; i < count; i++) {
        keys[i] = items[i].upper[axis] - items[i].negated_lower[axis];
    }
    ranked_key middle =
        rank_keys(keys, count, count / 2, -low_quad(centers)[axis], high_quad(centers)[axis]);
    uintptr_t first = (uintptr_t)sides[0];
    uintptr_t second = (uintptr_t)sides[1];
    hull first_centers = empty_hull();
    hull second_centers = empty_hull();
    for (const snl_item *item = items; item < items + count; item++) {
        const float key = item->upper[axis] - item->negated_lower[axis];
        const uint32_t wins_tie =
            !(key > middle.key) & !(key < middle.key) & (middle.equals_before > 0);
        const uintptr_t goes_first = -(uintptr_t)((key < middle.key) | wins_tie);
        middle.equals_before -= wins_tie;
        const hull box = hull_of_item(item);
        octet_store((void *)(second ^ ((first ^ second) & goes_first)),
                    box); /* NOLINT(performance-no-int-to-ptr) */
        first += sizeof *item & goes_first;
        second += sizeof *item & ~goes_first;
        const octet signs = octet_splat(float_of_bits((uint32_t)goes_first));
        first_centers =
            hull_around(first_centers, octet_by_sign(signs, center_hull(box), empty_hull()));
        second_centers =
            hull_around(second_centers, octet_by_sign(signs, empty_hull(), center_hull(box)));
    }
    side_centers[0] = first_centers;
    side_centers[1] = second_centers;
}

#endif
