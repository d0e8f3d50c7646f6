/* Pairs of a ray and a triangle that passed the first tier. They are gathered from many rays and
 * leaves, so that the second tier runs on full vectors. */
#ifndef SNELL_ACCEL_BVH_TRACE_CANDIDATES_H
#define SNELL_ACCEL_BVH_TRACE_CANDIDATES_H

#include "accel/bvh/trace/block.h"
#include "shape/vector_triangle.h"

enum { CANDIDATE_ROOM = 64, TRIANGLE_ROWS = 10 };

typedef struct candidates {
    /* The triangles as a leaf would hold them, but with long rows. */
    _Alignas(64) float rows[TRIANGLE_ROWS][CANDIDATE_ROOM + LANES];
    const float *rays[CANDIDATE_ROOM + LANES];
    uint32_t ray_index[CANDIDATE_ROOM + LANES];
    size_t count;
} candidates;

SNL_INLINE snl_leaf candidate_as_leaf(const candidates *list, size_t index) {
    return (snl_leaf){list->rows[0] + index, CANDIDATE_ROOM + LANES, SNL_TRIANGLE};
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
    for (size_t spare = count; spare < count + LANES; spare++) {
        list->rays[spare] = (const float *)(const void *)block->rays;
    }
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
    for (size_t i = 0; SNL_RARELY(i < count && unknown >> i); i++) {
        if (unknown >> i & 1) {
            search_leaf_in_block(block, list->ray_index[i], candidate_as_leaf(list, i), 1);
        }
    }
}

/* The lanes past the last candidate are judged too, so they must hold numbers. */
SNL_INLINE void start_candidates(candidates *list) {
    memset(list->rows, 0, sizeof list->rows);
    list->count = 0;
}

SNL_INLINE void add_candidate(snl_block *block, candidates *list, uint32_t ray, snl_leaf leaf,
                              size_t lane) {
    size_t index = list->count++;
    for (size_t row = 0; row < TRIANGLE_ROWS; row++) {
        memcpy(&list->rows[row][index], leaf_row(leaf, row) + lane, sizeof(float));
    }
    list->rays[index] = (const float *)(const void *)ray_in_block(block, ray);
    list->ray_index[index] = ray;
    if (SNL_RARELY(index + 1 == CANDIDATE_ROOM)) {
        settle_candidates(block, list);
    }
}

/* `lanes` is not empty. */
SNL_INLINE void add_candidates(snl_block *block, candidates *list, uint32_t ray, snl_leaf leaf,
                               unsigned lanes) {
    do {
        add_candidate(block, list, ray, leaf, take_bit(&lanes));
    } while (lanes);
}

#endif
