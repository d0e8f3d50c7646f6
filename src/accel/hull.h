/* A box in the form that items have: the negated lower corner, then the upper one. */
#ifndef SNELL_ACCEL_HULL_H
#define SNELL_ACCEL_HULL_H

#include "accel/items.h"
#include "simd/octet.h"

/* The fourth lanes hold anything, but never a denormal. */
typedef octet hull;

SNL_INLINE hull empty_hull(void) {
    return octet_splat(-INFINITY);
}

SNL_INLINE hull hull_of_item(const snl_item *item) {
    return octet_load(item);
}

SNL_INLINE hull hull_of_bounds(snl_bounds box) {
    return octet_of(-box.lower, box.upper);
}

SNL_INLINE snl_bounds bounds_of_hull(hull box) {
    return (snl_bounds){-low_quad(box), high_quad(box)};
}

SNL_INLINE hull hull_around(hull a, hull b) {
    return octet_max(a, b);
}

/* The point that center_of gives, as a box. */
SNL_INLINE hull center_hull(hull box) {
    return octet_subtract(box, swap_quads(box));
}

SNL_INLINE quad hull_extent(hull box) {
    return low_quad(box) + high_quad(box);
}

/* As half_area, for a box that is not empty. */
SNL_INLINE float hull_area(hull box, float scale) {
    quad extent = hull_extent(box) * scale;
    quad faces = extent * quad_yzx(extent);
    return faces[0] + faces[1] + faces[2];
}

/* As unit_scale_of, for a box that is not empty. */
SNL_INLINE float hull_scale(hull box) {
    return 1 / (quad_max_xyz(hull_extent(box))[0] + FLT_MIN);
}

/* For a pass over more items than the nearer caches hold. */
SNL_INLINE void fetch_later_items(const snl_item *item) {
    prefetch_bytes((uintptr_t)item + 2048, 1);
}

SNL_INLINE hull bound_items(const snl_item *items, size_t count) {
    hull bounds = empty_hull();
    for (size_t i = 0; i < count; i++) {
        bounds = hull_around(bounds, hull_of_item(&items[i]));
    }
    return bounds;
}

SNL_INLINE hull bound_centers(const snl_item *items, size_t count) {
    hull centers = empty_hull();
    for (size_t i = 0; i < count; i++) {
        fetch_later_items(&items[i]);
        centers = hull_around(centers, center_hull(hull_of_item(&items[i])));
    }
    return centers;
}

#endif
