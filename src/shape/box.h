/* One ray against one box, by the one formula that every path uses. */
#ifndef SNELL_SHAPE_BOX_H
#define SNELL_SHAPE_BOX_H

#include "shape/ray.h"

SNL_INLINE bool box_is_good(const snell_box *box) {
    bool ordered = true;
    int long_sides = 0;
    for (int axis = 0; axis < 3; axis++) {
        ordered &= box->lower[axis] <= box->upper[axis];
        long_sides += box->lower[axis] < box->upper[axis];
    }
    return coordinates_in_range(box->lower, 3) && coordinates_in_range(box->upper, 3) && ordered &&
           long_sides >= 2;
}

/* True if a good ray's line meets the box; `interval` is where it enters and leaves. */
bool snl_box_interval(const snell_box *box, const snell_ray *ray, float interval[2]);

/* The surface where the ray hits at the rounded distance t. */
snell_surface snl_box_surface(const snell_box *box, const snell_ray *ray, float t);

#endif
