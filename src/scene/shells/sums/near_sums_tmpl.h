/* Sums the sources that are too near a small cell for its local expansion, with a point in each
 * lane. */
#ifndef SNELL_SCENE_SHELLS_SUMS_NEAR_SUMS_TMPL_H
#define SNELL_SCENE_SHELLS_SUMS_NEAR_SUMS_TMPL_H

#include "scene/shells/sums/sources_tmpl.h"

enum { CELL_POINTS = 16, CELL_VECTORS = CELL_POINTS / LANES };

/* The points of a small cell, from its middle, and what near sources add to them. */
typedef struct cell_points {
    vfloat offsets[CELL_VECTORS][3];
    vdouble angles[CELL_VECTORS][2], errors[CELL_VECTORS][2];
} cell_points;

typedef struct near_sums {
    vfloat angles[CELL_VECTORS], errors[CELL_VECTORS];
} near_sums;

SNL_INLINE void add_near_angles(near_sums *sums, int vector, vfloat angles, vfloat errors) {
    sums->angles[vector] += angles;
    sums->errors[vector] += multiply_add(vabs(angles), splat(ANGLE_ROUNDING), errors);
}

SNL_INLINE void add_to_points(cell_points *points, const near_sums *sums) {
    for (int i = 0; i < 2 * CELL_VECTORS; i++) {
        points->angles[i / 2][i % 2] += widen(half_of(sums->angles[i / 2], i % 2));
        points->errors[i / 2][i % 2] += widen(half_of(sums->errors[i / 2], i % 2));
    }
}

/* Appends source * SNL_WINDING_WIDTH + lane for each of the lanes, and returns the new count. */
SNL_INLINE size_t list_lanes(uint32_t *listed, size_t count, size_t source, unsigned lanes) {
    for (unsigned first = 0; first < SNL_WINDING_WIDTH; first += LANES) {
        const vint names = lane_numbers() + (int32_t)(source * SNL_WINDING_WIDTH + first);
        store_ints(listed + count, compress(names, lanes >> first & ALL_LANES));
        count += count_bits(lanes >> first & ALL_LANES);
    }
    return count;
}

SNL_INLINE void offsets_to_child(const node_from_cell *seen, size_t child, const vfloat points[3],
                                 vfloat to[3]) {
    for (int axis = 0; axis < 3; axis++) {
        to[axis] = multiply_subtract_from(points[axis], splat(seen->scale),
                                          splat(seen->centers[axis][child]));
    }
}

/* Sums the listed children that are good enough for every point, and opens the others. Here and
 * below, SNL_OPAQUE makes each vector read the numbers again, which is quicker than spilling them.
 */
SNL_OUT_OF_LINE void sum_near_children(winding_sources *near, float tolerance,
                                       const node_from_cell *seen, const uint32_t *listed,
                                       size_t count, cell_points *points) {
    vfloat per_lengths[LANES_TOGETHER][CELL_VECTORS];
    vfloat errors[LANES_TOGETHER][CELL_VECTORS];
    uint8_t kept[LANES_TOGETHER];
    uint8_t opened[LANES_TOGETHER];
    size_t kept_count = 0;
    for (size_t i = 0; i < count; i++) {
        const node_from_cell *own = &seen[listed[i] / SNL_WINDING_WIDTH];
        const child_lanes from = {listed[i] % SNL_WINDING_WIDTH, true, true};
        for (int vector = 0; vector < CELL_VECTORS; vector++) {
            SNL_OPAQUE(own);
            vfloat to[3];
            offsets_to_child(own, from.first, points->offsets[vector], to);
            const vfloat distance = vsqrt(dot_product(to, to));
            const series_bound bound =
                bound_series(own->node, from, distance,
                             multiply_add(distance, splat(0x1p-20F), splat(own->step)), false);
            per_lengths[i][vector] = bound.per_length;
            errors[i][vector] = bound.error;
        }
    }
    for (size_t i = 0; i < count; i++) {
        unsigned fine = ALL_LANES;
        for (int vector = 0; vector < CELL_VECTORS; vector++) {
            fine &= mask_bits(at_most(errors[i][vector], splat(tolerance)));
        }
        kept[kept_count] = (uint8_t)i;
        opened[i - kept_count] = (uint8_t)listed[i];
        kept_count += fine == ALL_LANES;
    }
    for (size_t i = 0; i < count - kept_count; i++) {
        list_child(near, seen[opened[i] / SNL_WINDING_WIDTH].node, opened[i] % SNL_WINDING_WIDTH);
    }
    near_sums sums = {0};
    for (const uint8_t *i = kept; i < kept + kept_count; i++) {
        const node_from_cell *own = &seen[listed[*i] / SNL_WINDING_WIDTH];
        const child_lanes from = {listed[*i] % SNL_WINDING_WIDTH, true, true};
        for (int vector = 0; vector < CELL_VECTORS; vector++) {
            SNL_OPAQUE(own);
            const vfloat per_length = per_lengths[*i][vector];
            vfloat u[3];
            offsets_to_child(own, from.first, points->offsets[vector], u);
            for (int axis = 0; axis < 3; axis++) {
                u[axis] *= per_length;
            }
            add_near_angles(&sums, vector, add_series(own->node, from, u, per_length),
                            errors[*i][vector]);
        }
    }
    add_to_points(points, &sums);
}

SNL_OUT_OF_LINE void sum_near_triangles(const leaf_from_cell *seen, const uint32_t *listed,
                                        size_t count, float radius, cell_points *points) {
    enum { TOGETHER = 16 };
    near_sums sums = {0};
    for (size_t first = 0; first < count; first += TOGETHER) {
        solid_angle_estimate estimates[TOGETHER][CELL_VECTORS];
        const size_t used = count - first < TOGETHER ? count - first : TOGETHER;
        for (size_t i = 0; i < used; i++) {
            const leaf_from_cell *own = &seen[listed[first + i] / SNL_WINDING_WIDTH];
            const float *rows = own->rows + listed[first + i] % SNL_WINDING_WIDTH;
            for (int vector = 0; vector < CELL_VECTORS; vector++) {
                const size_t stride = own->count;
                SNL_OPAQUE(rows);
                vfloat to[9];
                for (size_t axis = 0; axis < 3; axis++) {
                    const vfloat point = points->offsets[vector][axis] + own->middle[axis];
                    for (size_t row = axis; row < 9; row += 3) {
                        to[row] = rows[row * stride] - point;
                    }
                }
                const float *normal = rows + SNL_NORMAL * stride;
                vfloat lengths[3];
                estimates[i][vector] =
                    estimate_with_normals(to,
                                          (const vfloat[3]){splat(normal[0]), splat(normal[stride]),
                                                            splat(normal[2 * stride])},
                                          splat(rows[SNL_AREA * stride]),
                                          splat(rows[SNL_EXTENT * stride] + radius), lengths);
            }
        }
        for (size_t i = 0; i < used; i++) {
            for (int vector = 0; vector < CELL_VECTORS; vector++) {
                vfloat errors;
                const vfloat angles = estimate_solid_angles(&estimates[i][vector], &errors);
                add_near_angles(&sums, vector, angles, errors);
            }
        }
    }
    add_to_points(points, &sums);
}

/* Sums all that is left in the lists, into the cell's expansion or the points. */
SNL_OUT_OF_LINE void sum_near_sources(winding_sources *near, point_cell *cell,
                                      cell_points *points) {
    uint32_t listed[LANES_TOGETHER + LANES];
    while (near->nodes.summed < near->nodes.count) {
        node_from_cell seen[SOURCES_TOGETHER];
        const size_t count = expand_next_nodes(near, cell, false, seen);
        size_t listed_count = 0;
        for (size_t i = 0; i < count; i++) {
            listed_count = list_lanes(listed, listed_count, i, seen[i].left);
        }
        /* Only the nearest point has the error that is tested, so that may be twice as large. */
        sum_near_children(near, 2 * cell->tolerance, seen, listed, listed_count, points);
    }
    while (near->leaves.summed < near->leaves.count) {
        leaf_from_cell seen[SOURCES_TOGETHER];
        const size_t count = expand_next_leaves(near, cell, seen);
        size_t listed_count = 0;
        for (size_t i = 0; i < count; i++) {
            listed_count = list_lanes(listed, listed_count, i, seen[i].left);
        }
        sum_near_triangles(seen, listed, listed_count, (float)cell->radius, points);
    }
}

#endif
