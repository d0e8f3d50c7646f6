/* A point against a leaf. Include an instruction set's header first. */
#ifndef SNELL_SCENE_CLOSEST_POINT_TMPL_H
#define SNELL_SCENE_CLOSEST_POINT_TMPL_H

#include "geometry/triangle_nearest_tmpl.h"
#include "math/float3_tmpl.h"
#include "scene/closest_point.h"

/* squared_gap for a box in each lane. */
SNL_INLINE vfloat squared_gaps(const snl_point_search *search, const vfloat lower[3],
                               const vfloat upper[3]) {
    vfloat sum = splat(0);
    for (int axis = 0; axis < 3; axis++) {
        const vfloat gap = vmax(vmax(lower[axis] - search->around.upper[axis],
                                     search->around.lower[axis] - upper[axis]),
                                splat(0)) *
                           search->weights[axis];
        sum = multiply_add(gap, gap, sum);
    }
    return sum;
}

/* The triangles of one half of the lanes, in the outer scene's space. Lanes that are not among
 * `wanted` get a copy of one that is. */
SNL_OUT_OF_LINE void place_corners(const snl_point_search *search, snl_leaf leaf, size_t first,
                                   unsigned wanted, vdouble corners[9]) {
    _Alignas(64) double rows[9][HALF];
    for (unsigned lane = 0; lane < HALF; lane++) {
        snl_shape shape;
        read_shape(search->scene, leaf, first + (wanted >> lane & 1 ? lane : first_bit(wanted)),
                   &shape);
        for (int row = 0; row < 9; row++) {
            rows[row][lane] = shape.numbers[row];
        }
    }
    const snl_instance *placed = search->placed;
    for (int row = 0; row < 9; row++) {
        const int axis = row % 3;
        corners[row] = !placed ? load_doubles(rows[row])
                               : placed->matrix[0][axis] * load_doubles(rows[row - axis]) +
                                     placed->matrix[1][axis] * load_doubles(rows[row - axis + 1]) +
                                     placed->matrix[2][axis] * load_doubles(rows[row - axis + 2]) +
                                     placed->translation[axis];
    }
}

SNL_INLINE void measure_triangles(snl_point_search *search, snl_leaf leaf, size_t first,
                                  unsigned wanted) {
    vdouble corners[9];
    if (search->placed || search->scene->doubles) {
        vdouble placed[9];
        place_corners(search, leaf, first, wanted, placed);
        memcpy(corners, placed, sizeof corners);
    } else {
        for (size_t row = 0; row < 9; row++) {
            corners[row] = widen(load_half(leaf_row(leaf, row) + first));
        }
    }
    const closest_points found = near_triangles(corners, search->point);
    /* Only those that are nearly the least need to be considered, unless a rule may reject that. */
    const vfloat squares = narrow(found.squared_distance, found.squared_distance);
    const vmask is_wanted = less_ints(splat_int(0), splat_int(wanted) >> lane_numbers() & 1);
    const float least = -largest_lane(choose(is_wanted, -squares, splat(-INFINITY)));
    wanted &= mask_bits(at_most(
        squares,
        splat(search->rules || least > search->squared_radius ? search->squared_radius : least)));
    while (wanted) {
        const unsigned lane = take_bit(&wanted);
        snl_consider_closest(search, leaf_id(leaf, first + lane), found.squared_distance[lane],
                             found.u[lane], found.v[lane]);
    }
}

SNL_OUT_OF_LINE void closest_in_leaf(snl_point_search *search, snl_reference reference) {
    const snl_leaf leaf = open_leaf(&search->scene->leaves, reference);
    if (leaf.kind != SNL_TRIANGLE) {
        snl_closest_in_other_leaf(search, leaf);
        return;
    }
    vfloat lower[3];
    vfloat upper[3];
    for (size_t axis = 0; axis < 3; axis++) {
        const vfloat values[3] = {load_eight(leaf_row(leaf, axis)),
                                  load_eight(leaf_row(leaf, 3 + axis)),
                                  load_eight(leaf_row(leaf, 6 + axis))};
        lower[axis] = min_of_three(values[0], values[1], values[2]);
        upper[axis] = max_of_three(values[0], values[1], values[2]);
    }
    const vfloat gaps = squared_gaps(search, lower, upper);
    for (size_t first = 0; first < SNL_LEAF_SIZE; first += HALF) {
        const unsigned near =
            mask_bits(at_most(gaps, splat(search->squared_radius))) & leaf_lanes(leaf);
        if (near >> first & low_bits(HALF)) {
            measure_triangles(search, leaf, first, near >> first & low_bits(HALF));
        }
    }
}

#endif
