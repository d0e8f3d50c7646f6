/* The boxes of a primitive's parts on the two sides of a plane. */
#ifndef SNELL_ACCEL_CLIP_H
#define SNELL_ACCEL_CLIP_H

#include "accel/hull.h"

/* A triangle's vertices, in rising order along one axis. Other shapes are cut as their boxes. */
typedef struct cuttable {
    quad vertices[3];
    float heights[3];
    int_quad on_axis;
    bool is_triangle;
} cuttable;

SNL_INLINE void read_vertices(const snl_item *item, const snl_source *source, quad vertices[3]) {
    uint32_t geometry = geometry_of(&source->ids, item_id(item));
    for (size_t corner = 0; corner < 3; corner++) {
        vertices[corner] =
            item_kind(item) == SNL_TRIANGLE
                ? quad_load_xyz(vertex_of(&source->geometries[geometry],
                                          item_id(item) - source->ids.first[geometry], corner))
                : quad_splat(0);
    }
}

SNL_INLINE cuttable box_to_cut(unsigned axis) {
    return (cuttable){.on_axis = (int_quad){0, 1, 2, 3} == (int32_t)axis};
}

SNL_INLINE cuttable make_cuttable(const snl_item *item, const quad vertices[3], unsigned axis) {
    cuttable shape = box_to_cut(axis);
    shape.is_triangle = item_kind(item) == SNL_TRIANGLE;
    const float heights[3] = {vertices[0][axis], vertices[1][axis], vertices[2][axis]};
    const int above_10 = heights[1] >= heights[0];
    const int above_20 = heights[2] >= heights[0];
    const int above_21 = heights[2] >= heights[1];
    const int ranks[3] = {2 - above_10 - above_20, above_10 + 1 - above_21, above_20 + above_21};
    for (int i = 0; i < 3; i++) {
        shape.vertices[ranks[i]] = vertices[i];
        shape.heights[ranks[i]] = heights[i];
    }
    return shape;
}

SNL_INLINE hull point_hull(quad point) {
    return octet_of(-point, point);
}

/* A box around the point where the edge from vertex `low` up to vertex `high` meets the plane, or
 * around its nearer end. Six roundings move that point by less than 2^-21 of the ends' sizes. */
SNL_INLINE hull bound_crossing(const cuttable *shape, size_t low, size_t high, float plane) {
    const quad start = shape->vertices[low];
    const quad end = shape->vertices[high];
    const quad length = quad_splat(shape->heights[high] - shape->heights[low]);
    quad rise = quad_min(quad_max(quad_splat(plane - shape->heights[low]), quad_splat(0)), length);
    quad point = start + (end - start) * (rise / quad_max(length, quad_splat(FLT_TRUE_MIN)));
    quad error = (quad_abs(start) + quad_abs(end)) * 0x1p-21F + FLT_MIN;
    return octet_of(error - point, point + error);
}

/* The part of `box` within `whole`, or a point of `whole` if there is none. */
SNL_INLINE hull confine(hull box, hull whole) {
    quad negated_lower = quad_max(quad_min(low_quad(box), low_quad(whole)), -high_quad(whole));
    quad upper = quad_max(quad_min(high_quad(box), high_quad(whole)), -negated_lower);
    return octet_of(negated_lower, upper);
}

/* The parts of `whole` below and above the plane. */
SNL_INLINE void cut_shape(const cuttable *shape, hull whole, float plane, hull parts[2]) {
    hull below = whole;
    hull above = whole;
    if (shape->is_triangle) {
        const size_t middle_below = shape->heights[1] <= plane;
        hull section = hull_around(bound_crossing(shape, 0, 2, plane),
                                   bound_crossing(shape, middle_below, middle_below + 1, plane));
        below = hull_around(section, hull_around(point_hull(shape->vertices[0]),
                                                 point_hull(shape->vertices[middle_below])));
        above = hull_around(section, hull_around(point_hull(shape->vertices[2]),
                                                 point_hull(shape->vertices[middle_below + 1])));
    }
    const quad planes = quad_splat(plane);
    below = octet_of(low_quad(below), quad_select(shape->on_axis, planes, high_quad(below)));
    above = octet_of(quad_select(shape->on_axis, -planes, low_quad(above)), high_quad(above));
    parts[0] = confine(below, whole);
    parts[1] = confine(above, whole);
}

/* A triangle of doubles lies beside the rounded one that was cut, by as much as a vertex moved. */
SNL_INLINE void allow_for_rounding(const cuttable *shape, hull whole, hull parts[2]) {
    const quad *vertices = shape->vertices;
    const quad moved =
        (quad_abs(vertices[0]) + quad_abs(vertices[1]) + quad_abs(vertices[2])) * 0x1p-22F;
    for (int side = 0; side < 2; side++) {
        parts[side] = confine(octet_add(parts[side], octet_of(moved, moved)), whole);
    }
}

#endif
