/* Pairs of a ray and a triangle that passed the first tier. They are gathered from many rays and
 * leaves, so that the second tier runs on full vectors. */
#ifndef SNELL_ACCEL_BVH_TRACE_CANDIDATES_H
#define SNELL_ACCEL_BVH_TRACE_CANDIDATES_H

#include "accel/bvh/trace/block.h"
#include "shape/vector_triangle.h"

enum { CANDIDATE_ROOM = 32 };

typedef struct candidates {
    /* The triangles as a leaf would hold them, but with long rows. */
    _Alignas(64) float rows[TRIANGLE_ROWS][CANDIDATE_ROOM];
    const float *rays[CANDIDATE_ROOM];
    uint32_t ray_index[CANDIDATE_ROOM];
    size_t count;
} candidates;

SNL_INLINE snl_leaf candidate_as_leaf(const candidates *list, size_t index) {
    return (snl_leaf){list->rows[0] + index, CANDIDATE_ROOM, SNL_TRIANGLE};
}

SNL_INLINE verdicts judge_candidates(const candidates *list, size_t first) {
    vfloat vertices[3][3];
    for (int row = 0; row < 9; row++) {
        vertices[row / 3][row % 3] = load(list->rows[row] + first);
    }
    vfloat start[4]; /* the origin, then tmin */
    vfloat course[4]; /* the direction, then tmax */
    load_columns(list->rays + first, 0, start);
    load_columns(list->rays + first, 4, course);
    const triangle_frame low = frame_half(vertices, 0);
    const triangle_frame high = frame_half(vertices, 1);
    return judge_triangles((const triangle_frame *[]){&low, &high}, vertices[0],
                           edge_size_of(vertices), start, course, vmax(start[3], splat(-FLT_MAX)),
                           course[3]);
}

/* Settles every candidate, and empties the list. */
SNL_OUT_OF_LINE void settle_candidates(snl_block *block, candidates *list) {
    const size_t count = list->count;
    list->count = 0;
    block->tally->double_tests += count;
    float t[CANDIDATE_ROOM];
    float u[CANDIDATE_ROOM];
    float v[CANDIDATE_ROOM];
    uint64_t unknown = 0;
    for (size_t first = 0; first < count; first += LANES) {
        verdicts judged = judge_candidates(list, first);
        store(t + first, choose(judged.hit, judged.t, splat(INFINITY)));
        store(u + first, judged.u);
        store(v + first, judged.v);
        unknown |= (uint64_t)mask_bits(judged.unknown) << first;
    }
    for (size_t i = 0; i < count; i++) {
        size_t ray = list->ray_index[i];
        uint32_t id = leaf_id(candidate_as_leaf(list, i), 0);
        size_t target = wins(t[i], id, block->t[ray], block->id[ray]) ? ray : NO_RAY;
        set_best_in_block(block, target, (snl_best){{t[i], u[i], v[i]}, id});
    }
    for (unsigned left = (unsigned)(unknown & ((UINT64_C(1) << count) - 1)); SNL_RARELY(left);) {
        size_t i = take_bit(&left);
        search_leaf_in_block(block, list->ray_index[i], candidate_as_leaf(list, i), 1);
    }
}

/* The lanes past the last candidate are judged too, so they must hold some ray and triangle. */
SNL_INLINE void start_candidates(const snl_block *block, candidates *list) {
    for (size_t i = 0; i < CANDIDATE_ROOM; i++) {
        list->rays[i] = (const float *)(const void *)block->rays;
    }
    memset(list->rows, 0, sizeof list->rows);
    list->count = 0;
}

SNL_INLINE void put_candidate(const snl_block *block, candidates *list, size_t index, uint32_t ray,
                              snl_leaf leaf, size_t lane) {
    const float *number = leaf.rows + lane;
    for (size_t row = 0; row < TRIANGLE_ROWS; row++, number += leaf.count) {
        memcpy(&list->rows[row][index], number, sizeof(float));
    }
    list->rays[index] = (const float *)(const void *)ray_in_block(block, ray);
    list->ray_index[index] = ray;
}

/* `lanes` is not empty. */
SNL_INLINE void add_candidates(snl_block *block, candidates *list, uint32_t ray, snl_leaf leaf,
                               unsigned lanes) {
    do {
        put_candidate(block, list, list->count++, ray, leaf, take_bit(&lanes));
        if (SNL_RARELY(list->count == CANDIDATE_ROOM)) {
            settle_candidates(block, list);
        }
    } while (lanes);
}

#endif
