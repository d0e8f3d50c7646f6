/* The conservative box test: a plane's distance is one multiply-add, and a box that holds a hit is
 * never rejected. docs/exactness.md derives the padding. */
#ifndef SNELL_ACCEL_BVH_TRACE_SLAB_H
#define SNELL_ACCEL_BVH_TRACE_SLAB_H

#include "accel/bvh/bvh.h"
#include "shape/vector_filter.h"

/* One axis of a ray. */
typedef struct slab {
    vfloat inverse, near_offset, far_offset;
} slab;

/* The sizes are the largest components of the origin and the direction. A direction too near zero
 * to divide by is moved off it, by less than the padding makes up for. */
SNL_INLINE slab make_slab(vfloat origin, vfloat direction, vfloat origin_size,
                          vfloat direction_size) {
    vfloat speed = vmax(vabs(direction), direction_size * 0x1p-40F);
    vfloat slowness = 1 / speed;
    vfloat padding = multiply_add(vabs(origin), splat(0x1p-21F), origin_size * 0x1p-38F);
    vfloat slack = multiply_add(padding, slowness, splat(FLT_MIN));
    vfloat inverse = with_sign_of(slowness, direction);
    return (slab){inverse, multiply_subtract_from(origin, inverse, -slack),
                  multiply_subtract_from(origin, inverse, slack)};
}

/* Where a ray is in each box, within its span: nowhere if exit < entry. */
typedef struct box_visits {
    vfloat entry, exit;
} box_visits;

/* Integers compare sooner than floats, and give the same order unless both are negative. That never
 * decides a visit that lies `ahead`, which means tmin >= 0. */
SNL_INLINE vfloat later(vfloat a, vfloat b, bool ahead) {
    return ahead ? (vfloat)max_ints((vint)a, (vint)b) : vmax(a, b);
}

SNL_INLINE vfloat sooner(vfloat a, vfloat b, bool ahead) {
    return ahead ? (vfloat)min_ints((vint)a, (vint)b) : vmin(a, b);
}

SNL_INLINE box_visits visit_boxes(const slab slabs[3], const vfloat near[3], const vfloat far[3],
                                  vfloat tmin, vfloat tmax, bool ahead) {
    vfloat entries[3];
    vfloat exits[3];
    for (int axis = 0; axis < 3; axis++) {
        entries[axis] = multiply_add(near[axis], slabs[axis].inverse, slabs[axis].near_offset);
        exits[axis] = multiply_add(far[axis], slabs[axis].inverse, slabs[axis].far_offset);
    }
    return (box_visits){
        later(later(entries[0], entries[1], ahead), later(entries[2], tmin, ahead), ahead),
        sooner(sooner(exits[0], exits[1], ahead), sooner(exits[2], tmax, ahead), ahead)};
}

/* Where, within a node, the planes lie that a ray meets first on each axis. In bytes, so that they
 * cost nothing to apply. */
typedef struct near_rows {
    uint32_t offsets[3];
} near_rows;

enum { ROW_BYTES = sizeof(float[SNL_BRANCHES]) };

SNL_INLINE near_rows near_rows_for(uint32_t signs) {
    return (near_rows){
        {(signs & 1) * ROW_BYTES, (signs >> 1 & 1) * ROW_BYTES, (signs >> 2 & 1) * ROW_BYTES}};
}

SNL_INLINE box_visits visit_children(const snl_node *node, const slab slabs[3], near_rows rows,
                                     vfloat tmin, vfloat tmax, bool ahead) {
    vfloat near[3];
    vfloat far[3];
    for (int axis = 0; axis < 3; axis++) {
        const char *planes = (const char *)node->planes[axis];
        near[axis] = load_eight((const void *)(planes + rows.offsets[axis]));
        far[axis] = load_eight((const void *)(planes + (rows.offsets[axis] ^ ROW_BYTES)));
    }
    return visit_boxes(slabs, near, far, tmin, tmax, ahead);
}

#endif
