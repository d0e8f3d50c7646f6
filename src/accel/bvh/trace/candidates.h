/* Pairs of a ray and a primitive that passed the first tier. They are gathered from many rays and
 * leaves, so that the second tier runs on full vectors. A list holds triangles or spheres. */
#ifndef SNELL_ACCEL_BVH_TRACE_CANDIDATES_H
#define SNELL_ACCEL_BVH_TRACE_CANDIDATES_H

#include "accel/bvh/trace/plain_block.h"
#include "shape/vector_sphere.h"
#include "shape/vector_triangle.h"

enum { CANDIDATE_ROOM = 32 };

typedef struct candidates {
    /* The primitives as a leaf would hold them, but with long rows. */
    _Alignas(64) float rows[TRIANGLE_ROWS][CANDIDATE_ROOM];
    uint32_t rays[CANDIDATE_ROOM];
    size_t count;
} candidates;

SNL_INLINE snl_leaf candidate_as_leaf(const candidates *list, size_t index, snl_shape_kind kind) {
    return (snl_leaf){list->rows[0] + index, CANDIDATE_ROOM, kind};
}

/* The lanes past the last candidate get the first one's ray and a shape of zeros. */
SNL_INLINE verdicts judge_candidates(const snl_block *block, const candidates *list, size_t count,
                                     size_t first, snl_shape_kind kind) {
    const float *rays[LANES];
    for (size_t lane = 0; lane < LANES; lane++) {
        const void *ray = ray_in_block(block, list->rays[first + lane < count ? first + lane : 0]);
        rays[lane] = ray;
    }
    vfloat start[4];  /* the origin, then tmin */
    vfloat course[4]; /* the direction, then tmax */
    load_columns(rays, 0, start);
    load_columns(rays, 4, course);
    const vfloat tmin = vmax(start[3], splat(-FLT_MAX));
    const vmask present = less_ints(lane_numbers(), splat_int((uint32_t)(count - first)));
    vfloat numbers[3][3];
    for (size_t row = 0; row < shape_numbers(kind); row++) {
        numbers[row / 3][row % 3] = choose(present, load(list->rows[row] + first), splat(0));
    }
    if (kind == SNL_TRIANGLE) {
        return judge_triangles(numbers, start, course, tmin, course[3]);
    }
    return judge_spheres(numbers[0], numbers[1][0], start, course, tmin, course[3]);
}

/* Settles every candidate, and empties the list. */
SNL_OUT_OF_LINE void settle_candidates(snl_block *block, candidates *list, snl_shape_kind kind) {
    const size_t count = list->count;
    list->count = 0;
    block->tally->double_tests += count;
    float t[CANDIDATE_ROOM];
    float u[CANDIDATE_ROOM];
    float v[CANDIDATE_ROOM];
    uint64_t unknown = 0;
    for (size_t first = 0; first < count; first += LANES) {
        verdicts judged = kind == SNL_TRIANGLE
                              ? judge_candidates(block, list, count, first, SNL_TRIANGLE)
                              : judge_candidates(block, list, count, first, SNL_SPHERE);
        store(t + first, choose(judged.hit, judged.t, splat(INFINITY)));
        store(u + first, judged.u);
        store(v + first, judged.v);
        unknown |= (uint64_t)mask_bits(judged.unknown) << first;
    }
    for (size_t i = 0; i < count; i++) {
        size_t ray = list->rays[i];
        uint32_t id = leaf_id(candidate_as_leaf(list, i, kind), 0);
        size_t target = wins(t[i], id, block->t[ray], block->id[ray]) ? ray : NO_RAY;
        set_best_in_block(block, target, (snl_best){{t[i], u[i], v[i]}, id});
    }
    for (unsigned left = (unsigned)(unknown & ((UINT64_C(1) << count) - 1)); SNL_RARELY(left);) {
        size_t i = take_bit(&left);
        search_leaf_in_block(block, list->rays[i], candidate_as_leaf(list, i, kind), 1);
    }
}

/* `lanes` is not empty. */
SNL_INLINE void add_candidates(snl_block *block, candidates *list, uint32_t ray, snl_leaf leaf,
                               unsigned lanes) {
    do {
        const float *number = leaf.rows + take_bit(&lanes);
        for (size_t row = 0; row <= shape_numbers(leaf.kind); row++, number += leaf.count) {
            memcpy(&list->rows[row][list->count], number, sizeof(float));
        }
        list->rays[list->count++] = ray;
        if (SNL_RARELY(list->count == CANDIDATE_ROOM)) {
            settle_candidates(block, list, leaf.kind);
        }
    } while (lanes);
}

/* For a leaf that holds no triangles. Spheres join their list, and boxes are settled at once. */
SNL_INLINE void add_other_candidates(snl_block *block, candidates *spheres, uint32_t ray,
                                     snl_leaf leaf, unsigned lanes) {
    if (leaf.kind == SNL_SPHERE) {
        add_candidates(block, spheres, ray, (snl_leaf){leaf.rows, leaf.count, SNL_SPHERE}, lanes);
    } else {
        search_leaf_in_block(block, ray, leaf, lanes);
    }
}

#endif
