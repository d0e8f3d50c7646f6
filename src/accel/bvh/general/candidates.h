/* Pairs of a ray and a triangle that passed the first tier, gathered so that the second runs on
 * full vectors. The ray may be within an instance, and have left it by the time that the pair is
 * settled.
 */
#ifndef SNELL_ACCEL_BVH_GENERAL_CANDIDATES_H
#define SNELL_ACCEL_BVH_GENERAL_CANDIDATES_H

#include "accel/bvh/trace/block.h"
#include "accel/glance.h"
#include "shape/vector_doubles.h"

enum { CANDIDATE_ROOM = 32 };

typedef struct candidate {
    const double *doubles; /* NULL: the leaf has the caller's own numbers */
    snl_reference leaf;
    uint32_t lane, id, instance, ray;
} candidate;

typedef struct candidates {
    _Alignas(64) double origin[3][CANDIDATE_ROOM];
    double direction[3][CANDIDATE_ROOM], tmin[CANDIDATE_ROOM], tmax[CANDIDATE_ROOM];
    double corners[9][CANDIDATE_ROOM];
    candidate pairs[CANDIDATE_ROOM];
    size_t count;
} candidates;

SNL_INLINE size_t outer_ray(const snl_block *block, size_t ray, bool nested) {
    return nested ? block->outer[ray] : ray;
}

SNL_INLINE uint32_t instance_at(const snl_block *block, size_t ray, bool nested) {
    return nested && ray >= FIRST_INNER_RAY ? block->inner[ray - FIRST_INNER_RAY].instance
                                            : SNELL_NONE;
}

/* Tells the walk what the sheaf has found. */
SNL_INLINE void shorten_ray(snl_block *block, size_t ray) {
    const float t = (float)block->sheaf->t[ray] + 0.0F;
    block->t[ray] = t < block->t[ray] ? t : block->t[ray];
}

/* The slow way, which settles anything, for an outer ray. */
SNL_OUT_OF_LINE void examine_in_block(snl_block *block, size_t ray, uint32_t instance,
                                      snl_reference leaf, unsigned lanes) {
    snl_search search = start_search(block->scene, block->sheaf, ray, block->tally);
    if (instance != SNELL_NONE) {
        search = search_within(&search, instance);
    }
    snl_examine(&search, open_leaf(&search.scene->leaves, leaf), lanes);
    shorten_ray(block, ray);
}

/* Verdicts in memory, for taking one by one. */
typedef struct listed_verdicts {
    _Alignas(64) double t[LANES];
    float u[LANES], v[LANES];
    unsigned from_front;
} listed_verdicts;

SNL_INLINE void list_verdicts(const double_verdicts *judged, listed_verdicts *listed) {
    store_doubles(listed->t, judged->t[0]);
    store_doubles(listed->t + HALF, judged->t[1]);
    store(listed->u, judged->u);
    store(listed->v, judged->v);
    listed->from_front = mask_bits(judged->from_front);
}

SNL_INLINE void take_verdict(snl_block *block, size_t ray, uint32_t instance, uint32_t id,
                             const listed_verdicts *listed, unsigned lane) {
    const snl_meeting met = {listed->t[lane], listed->u[lane], listed->v[lane],
                             listed->from_front >> lane & 1 ? SNELL_FRONT : SNELL_BACK, false};
    if (take_meeting(block->sheaf, ray, instance, id, met)) {
        shorten_ray(block, ray);
    }
}

SNL_INLINE half_verdicts judge_candidates(const candidates *list, size_t first, bool rounds) {
    double_rays rays = {.tmin = load_doubles(list->tmin + first),
                        .tmax = load_doubles(list->tmax + first)};
    vdouble corners[9];
    for (int axis = 0; axis < 3; axis++) {
        rays.origin[axis] = load_doubles(list->origin[axis] + first);
        rays.direction[axis] = load_doubles(list->direction[axis] + first);
    }
    for (int row = 0; row < 9; row++) {
        corners[row] = load_doubles(list->corners[row] + first);
    }
    const triangle_frame frame = frame_triangle(corners, corners + 3, corners + 6);
    vdouble sizes[2][3];
    for (int axis = 0; axis < 3; axis++) {
        sizes[0][axis] = vabs_double(corners[axis] - rays.origin[axis]);
        sizes[1][axis] = vabs_double(rays.direction[axis]);
    }
    const double_errors errors = bound_double_errors(&frame, sizes[0], sizes[1]);
    return judge_half(&frame, &errors, &rays, rounds);
}

/* The lanes after the last candidate repeat the first. */
SNL_INLINE void complete_candidates(const snl_sheaf *sheaf, candidates *list, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const candidate *pair = &list->pairs[i];
        list->tmin[i] = sheaf->tmin[pair->ray];
        list->tmax[i] = sheaf->t[pair->ray];
        for (int row = 0; pair->doubles && row < 9; row++) {
            list->corners[row][i] = pair->doubles[row];
        }
    }
    const size_t last = (count - 1) / HALF * HALF;
    const half_mask present =
        widen_mask(less_ints(lane_numbers(), splat_int((uint32_t)(count - last))), 0);
    double *rows = list->origin[0];
    for (size_t row = 0; row < offsetof(candidates, pairs) / sizeof list->tmin; row++) {
        double *values = rows + row * CANDIDATE_ROOM;
        store_doubles(values + last,
                      choose_double(present, load_doubles(values + last), splat_double(values[0])));
    }
}

/* Settles every candidate, and empties the list. */
SNL_OUT_OF_LINE void settle_triangles(snl_block *block, candidates *list) {
    const size_t count = list->count;
    if (count == 0) {
        return;
    }
    list->count = 0;
    block->tally->double_tests += count;
    complete_candidates(block->sheaf, list, count);
    const bool rounds = block->sheaf->errand->rounds;
    for (size_t first = 0; first < count; first += LANES) {
        const half_verdicts low = judge_candidates(list, first, rounds);
        const half_verdicts high =
            first + HALF < count ? judge_candidates(list, first + HALF, rounds) : low;
        const double_verdicts judged = join_halves(&low, &high);
        listed_verdicts listed;
        list_verdicts(&judged, &listed);
        for (unsigned hits = mask_bits(judged.hit) & lanes_below(count - first); hits;) {
            const unsigned lane = take_bit(&hits);
            const candidate *pair = &list->pairs[first + lane];
            take_verdict(block, pair->ray, pair->instance, pair->id, &listed, lane);
        }
        for (unsigned left = mask_bits(judged.unknown) & lanes_below(count - first);
             SNL_RARELY(left);) {
            const candidate *pair = &list->pairs[first + take_bit(&left)];
            examine_in_block(block, pair->ray, pair->instance, pair->leaf, 1U << pair->lane);
        }
    }
}

/* `ray` may be an inner one. */
SNL_INLINE void add_triangles(snl_block *block, candidates *list, size_t ray,
                              snl_reference reference, unsigned lanes, bool nested) {
    const snl_sheaf *sheaf = block->sheaf;
    const snell_scene *scene = scene_at(block, ray, nested);
    const snl_leaf leaf = open_leaf_of_kind(&scene->leaves, reference, SNL_TRIANGLE);
    const inner_ray *inner =
        nested && ray >= FIRST_INNER_RAY ? &block->inner[ray - FIRST_INNER_RAY] : NULL;
    while (lanes) {
        const unsigned lane = take_bit(&lanes);
        const size_t place = list->count++;
        const uint32_t id = leaf_id(leaf, lane);
        const double *doubles = scene->doubles ? doubles_of(scene->doubles, id) : NULL;
        list->pairs[place] = (candidate){doubles,
                                         reference,
                                         lane,
                                         id,
                                         instance_at(block, ray, nested),
                                         (uint32_t)outer_ray(block, ray, nested)};
        for (int axis = 0; axis < 3; axis++) {
            list->origin[axis][place] = inner ? inner->origin[axis] : sheaf->origin[axis][ray];
            list->direction[axis][place] =
                inner ? inner->direction[axis] : sheaf->direction[axis][ray];
        }
        if (doubles) {
            __builtin_prefetch(doubles);
            __builtin_prefetch(doubles + 8);
        }
        for (size_t row = 0; !doubles && row < 9; row++) {
            list->corners[row][place] = leaf_row(leaf, row)[lane];
        }
        if (SNL_RARELY(list->count == CANDIDATE_ROOM)) {
            settle_triangles(block, list);
        }
    }
}

/* For what the first tier found of one ray and a leaf of triangles. */
SNL_INLINE void follow_up(snl_block *block, candidates *list, size_t ray, snl_reference reference,
                          unsigned possible, unsigned sure, bool nested) {
    snl_sheaf *sheaf = block->sheaf;
    if (block->trusts_floats && sure) {
        const size_t outer = outer_ray(block, ray, nested);
        take_sure_hits(
            sheaf, outer, instance_at(block, ray, nested),
            open_leaf_of_kind(&scene_at(block, ray, nested)->leaves, reference, SNL_TRIANGLE),
            sure);
        shorten_ray(block, outer);
        possible = block->t[outer] == -INFINITY ? 0 : possible & ~sure;
    }
    add_triangles(block, list, ray, reference, possible, nested);
}

#endif
