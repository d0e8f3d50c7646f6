/* Intersects one triangle for each of a vector of a batch's rays, in doubles. This resolves the
 * deferred hits, and serves a packet where floats cannot decide or every hit must be seen. */
#ifndef SNELL_BVH_TRAVERSE_BATCH_HITS_TMPL_H
#define SNELL_BVH_TRAVERSE_BATCH_HITS_TMPL_H

#include "bvh/traverse/batch_load_tmpl.h"
#include "bvh/traverse/leaf_tmpl.h"

/* A triangle for each lane, named as a deferred hit is. */
typedef struct triangle_lanes {
    const uint32_t *leaf, *lane, *id, *instance;
    unsigned lanes; /* those that have one */
    /* Each lane's ray in the batch. If that is NULL, they are the rays from `first_ray` on. */
    const uint32_t *rays;
    size_t first_ray;
} triangle_lanes;

typedef struct vector_hits {
    triangle_hits hits;
    vmask front; /* of the triangles as they are moved; if the scene has_factors, as they are in
                    their parts */
    vint primitive, geometry; /* the public ids */
} vector_hits;

SNL_INLINE vmask in_same_instance(const uint32_t *instances, uint32_t instance) {
    return equal_ints(load_ints(instances), splat_int(instance));
}

/* Each triangle is read and blended into all its lanes. If `are_shared`, those are then passed
 * over, which makes each step wait for the last. The lanes without a triangle get one without area,
 * which nothing surely hits. */
SNL_INLINE void blend_triangles(const batch_state *state, triangle_lanes wanted, bool is_plain,
                                bool are_shared, vfloat corners[9], vector_hits *found) {
    const vint ids = load_ints(wanted.id);
    const bool is_one_mesh = is_plain && state->rays.scene->geometry_count == 1;
#pragma GCC unroll 9 /* or it becomes a slow string instruction */
    for (size_t row = 0; row < 9; row++) {
        corners[row] = splat(0);
    }
    found->primitive = ids - (int32_t)SNL_FIRST_ID;
    found->geometry = splat_int(0);
    while (wanted.lanes) {
        const unsigned lane = first_bit(wanted.lanes);
        const uint32_t place = wanted.lane[lane];
        const snell_scene *owner =
            is_plain ? state->rays.scene : owner_of(state->batch->scene, wanted.instance[lane]);
        /* Ids read as ordinary floats, and SNELL_NONE as a NaN. GCC 12 for AArch64 crashes on a
         * cast of splat_int here. */
        vmask same = equal((vfloat)ids, splat(float_of_bits(wanted.id[lane])));
        if (!is_plain) {
            same &= in_same_instance(wanted.instance, wanted.instance[lane]);
        }
        wanted.lanes &= are_shared ? ~mask_bits(same) : wanted.lanes - 1;
        const snl_leaf leaf = open_leaf_of_kind(&owner->leaves, wanted.leaf[lane], SNL_TRIANGLE);
        for (size_t row = 0; row < 9; row++) {
            corners[row] = choose(same, splat(leaf_row(leaf, row)[place]), corners[row]);
        }
        if (!is_one_mesh) {
            const uint32_t geometry = find_geometry(owner, wanted.id[lane]);
            found->geometry = choose_ints(same, splat_int(geometry), found->geometry);
            found->primitive =
                choose_ints(same, ids - (int32_t)owner->ids.first[geometry], found->primitive);
        }
    }
}

SNL_INLINE void gather_triangles(const batch_state *state, triangle_lanes wanted, bool is_plain,
                                 vfloat corners[9], vector_hits *found) {
    const vint ids = load_ints(wanted.id);
    if (mask_bits(equal((vfloat)ids, (vfloat)permute(ids, lane_numbers() ^ 1)))) {
        blend_triangles(state, wanted, is_plain, true, corners, found);
    } else {
        blend_triangles(state, wanted, is_plain, false, corners, found);
    }
}

/* Replaces the corners of half a vector's triangles where their scenes keep doubles. */
SNL_INLINE void gather_exact_corners(const batch_state *state, triangle_lanes wanted, size_t first,
                                     vdouble corners[9]) {
    static const double nothing[9];
    const double *sources[HALF];
    unsigned exact = 0;
    for (size_t lane = first; lane < first + HALF; lane++) {
        const double *doubles = wanted.lanes >> lane & 1
                                    ? owner_of(state->batch->scene, wanted.instance[lane])->doubles
                                    : NULL;
        sources[lane - first] = doubles ? doubles_of(doubles, wanted.id[lane]) : nothing;
        exact |= (unsigned)(doubles != NULL) << lane;
    }
    vdouble gathered[9];
    gather_doubles(sources, 9, gathered);
    const half_mask is_exact = widen_mask(mask_of_bits(exact), first != 0);
    for (size_t row = 0; row < 9; row++) {
        corners[row] = choose_double(is_exact, gathered[row], corners[row]);
    }
}

/* The identity changes no bit of a result, so it serves the lanes that are in no instance. */
SNL_INLINE void gather_transforms(const batch_state *state, triangle_lanes wanted, size_t first,
                                  vdouble transform[12]) {
    static const double identity[12] = {1, 0, 0, 0, 1, 0, 0, 0, 1};
    const uint32_t leading = wanted.instance[first_bit(wanted.lanes)];
    if (leading != SNELL_NONE &&
        !(wanted.lanes & ~mask_bits(in_same_instance(wanted.instance, leading)))) {
        for (size_t i = 0; i < 12; i++) {
            transform[i] = splat_double(state->batch->scene->instances[leading].transform[i]);
        }
        return;
    }
    const double *sources[HALF];
    for (size_t lane = first; lane < first + HALF; lane++) {
        const uint32_t instance = wanted.instance[lane];
        sources[lane - first] = wanted.lanes >> lane & 1 && instance != SNELL_NONE
                                    ? state->batch->scene->instances[instance].transform
                                    : identity;
    }
    gather_doubles(sources, 12, transform);
}

SNL_INLINE void decide_vector(const plane_hits planes[2], vfloat tmin, bool rounds,
                              vector_hits *found) {
    found->hits = decide_hits(&planes[0], &planes[1], tmin, rounds);
    found->front = narrow_mask(less_double(planes[0].determinant, splat_double(0)),
                               less_double(planes[1].determinant, splat_double(0)));
}

/* `are_own` is whether the triangles are all the scene's own, and in floats. */
SNL_INLINE void intersect_given_vector(const batch_state *state, const void *given,
                                       const triangle_lanes *wanted, bool rounds, bool are_own,
                                       vector_hits *found) {
    const snell_scene *scene = state->batch->scene;
    vfloat floats[9];
    vdouble rays[2][8];
    plane_hits planes[2];
    gather_triangles(state, *wanted, are_own, floats, found);
    load_double_rays(given, !rounds, rays);
#pragma GCC unroll 2
    for (int half = 0; half < 2; half++) {
        vdouble corners[9];
        for (size_t row = 0; row < 9; row++) {
            corners[row] = widen(half_of(floats[row], half));
        }
        if (!are_own && scene->contents.doubles) {
            gather_exact_corners(state, *wanted, (size_t)half * HALF, corners);
        }
        if (!are_own && scene->instances) {
            vdouble transform[12];
            gather_transforms(state, *wanted, (size_t)half * HALF, transform);
            planes[half] = intersect_planes(corners, transform, rays[half], rays[half] + 4, rounds);
        } else {
            planes[half] = intersect_planes(corners, NULL, rays[half], rays[half] + 4, rounds);
        }
    }
    decide_vector(planes, narrow(rays[0][3], rays[1][3]), rounds, found);
}

/* The moved triangle of each lane that has one, and in the others the last of those. Lanes in one
 * instance share the numbers of its matrix. */
typedef struct moved_lanes {
    double numbers[LANES][MOVED_NUMBERS];
    const double *triangles[LANES], *matrices[LANES];
    moved_needs needs;
    unsigned mirrored;
} moved_lanes;

SNL_INLINE void repeat_lane(moved_lanes *moved, uint32_t names[2][LANES], unsigned lane,
                            unsigned source) {
    moved->triangles[lane] = moved->triangles[source];
    moved->matrices[lane] = moved->matrices[source];
    moved->mirrored |= (moved->mirrored >> source & 1) << lane;
    names[0][lane] = names[0][source];
    names[1][lane] = names[1][source];
}

SNL_INLINE void list_moved_lanes(const snl_batch *batch, const triangle_lanes *wanted,
                                 moved_lanes *moved, vector_hits *found) {
    _Alignas(64) uint32_t names[2][LANES] = {{0}};
    moved_part part = {.owner = NULL};
    const double *matrix = NULL;
    unsigned last = 0;
    moved->needs = (moved_needs){false, false};
    moved->mirrored = 0;
    for (unsigned left = wanted->lanes; left;) {
        const unsigned lane = take_bit(&left);
        const double time =
            time_of_ray(batch, wanted->rays ? wanted->rays[lane] : wanted->first_ray + lane);
        const bool is_same_part = matrix && part.instance == wanted->instance[lane];
        if (is_same_part && wanted->id[lane] == wanted->id[last] && !batch->timing) {
            repeat_lane(moved, names, lane, last);
            continue;
        }
        last = lane;
        double *numbers = moved->numbers[lane];
        if (!is_same_part || (part.moves && part.time != time)) {
            part = list_part(batch, wanted->instance[lane], time, numbers);
            moved->needs.matrices |= numbers[MOVED_HAS_MATRIX] != 0;
            matrix = numbers;
        }
        moved->triangles[lane] = numbers;
        moved->matrices[lane] = matrix;
        names[1][lane] =
            list_corners(part.owner, wanted->leaf[lane], wanted->lane[lane], time, numbers);
        names[0][lane] = wanted->id[lane] - part.owner->ids.first[names[1][lane]];
        moved->needs.next_keys |= numbers[MOVED_FRACTION] != 0;
        moved->mirrored |= (unsigned)part.is_mirrored << lane;
    }
    for (unsigned left = ALL_LANES & ~wanted->lanes; left;) {
        repeat_lane(moved, names, take_bit(&left), last);
    }
    found->primitive = load_ints(names[0]);
    found->geometry = load_ints(names[1]);
}

/* Half a vector's numbers from `first` up to `end`, which are at least eight. */
SNL_INLINE void gather_moved(const double *const lanes[HALF], size_t first, size_t end,
                             vdouble moved[MOVED_NUMBERS]) {
    for (; first < end; first += 8) {
        const size_t start = first + 8 < end ? first : end - 8;
        const double *sources[HALF];
        for (size_t lane = 0; lane < HALF; lane++) {
            sources[lane] = lanes[lane] + start;
        }
        load_double_columns(sources, moved + start);
    }
}

SNL_OUT_OF_LINE void intersect_moved_vector(const snl_batch *batch, const void *given,
                                            const triangle_lanes *wanted, vector_hits *found) {
    moved_lanes lanes;
    list_moved_lanes(batch, wanted, &lanes, found);
    const bool rounds = !batch->is_double;
    vdouble rays[2][8];
    load_double_rays(given, !rounds, rays);
    plane_hits planes[2];
    for (size_t half = 0; half < 2; half++) {
        vdouble moved[MOVED_NUMBERS];
        gather_moved(lanes.triangles + half * HALF, 0, 9, moved);
        if (lanes.needs.next_keys) {
            gather_moved(lanes.triangles + half * HALF, 9, MOVED_MATRIX_ERROR, moved);
        }
        if (lanes.needs.matrices) {
            gather_moved(lanes.matrices + half * HALF, MOVED_MATRIX_ERROR, MOVED_REMAINDER, moved);
        }
        if (lanes.needs.matrices && !rounds) {
            gather_moved(lanes.matrices + half * HALF, MOVED_REMAINDER, MOVED_NUMBERS, moved);
        }
        intersect_moved_planes(moved, lanes.needs, rays[half], rays[half] + 4, rounds,
                               &planes[half]);
    }
    decide_vector(planes, narrow(rays[0][3], rays[1][3]), rounds, found);
    found->hits.hit &= mask_of_bits(wanted->lanes);
    found->front = mask_of_bits(mask_bits(found->front) ^ lanes.mirrored);
}

/* `given` is a vector of rays of the caller's type. */
SNL_OUT_OF_LINE void intersect_any_vector(const batch_state *state, const void *given,
                                          const triangle_lanes *wanted, vector_hits *found) {
    const snell_scene *scene = state->batch->scene;
    if (has_factors(scene)) {
        intersect_moved_vector(state->batch, given, wanted, found);
    } else if (state->batch->is_double) {
        intersect_given_vector(state, given, wanted, false, false, found);
    } else if (scene == state->rays.scene && !scene->doubles &&
               !(wanted->lanes & ~mask_bits(in_same_instance(wanted->instance, SNELL_NONE)))) {
        intersect_given_vector(state, given, wanted, true, true, found);
    } else {
        intersect_given_vector(state, given, wanted, true, false, found);
    }
}

/* `first` is the vector's first ray. In a plain batch the columns hold the caller's own rays. */
SNL_INLINE void intersect_plain_vector(const batch_state *state, size_t first,
                                       const vfloat floats[9], vector_hits *found) {
    plane_hits planes[2];
#pragma GCC unroll 2
    for (int half = 0; half < 2; half++) {
        vdouble corners[9];
        vdouble ray[2][3];
        for (size_t row = 0; row < 9; row++) {
            corners[row] = widen(half_of(floats[row], half));
        }
        for (int axis = 0; axis < 3; axis++) {
            ray[0][axis] = widen(load_half(state->rays.origin[axis] + first + (size_t)half * HALF));
            ray[1][axis] =
                widen(load_half(state->rays.direction[axis] + first + (size_t)half * HALF));
        }
        planes[half] = intersect_planes(corners, NULL, ray[0], ray[1], true);
    }
    decide_vector(planes, load(state->tmin + first), true, found);
}

SNL_INLINE void intersect_vector(const batch_state *state, size_t first, triangle_lanes wanted,
                                 vector_hits *found) {
    if (state->is_plain) {
        vfloat corners[9];
        gather_triangles(state, wanted, true, corners, found);
        intersect_plain_vector(state, first, corners, found);
    } else {
        vector_hits in_memory;
        intersect_any_vector(state, callers_rays(state, first), &wanted, &in_memory);
        *found = in_memory;
    }
}

/* A camera's rays come in runs that have one origin and hit one triangle. */
typedef struct shared_triangle {
    origin_terms terms;
    float origin[3];
    uint32_t id; /* SNELL_NONE at first */
    snell_id name;
} shared_triangle;

/* For a plain batch. False, with nothing found, unless the whole vector is in such a run. That is
 * so often enough only with eight lanes. */
SNL_INLINE bool intersect_shared(const batch_state *state, size_t first, shared_triangle *shared,
                                 vector_hits *found) {
    const uint32_t id = state->id[first];
    vmask is_alike = equal(load((const float *)state->id + first), splat(float_of_bits(id)));
    bool is_known = id == shared->id;
    for (int axis = 0; axis < 3; axis++) {
        is_alike &=
            equal(load(state->rays.origin[axis] + first), splat(state->rays.origin[axis][first]));
        is_known &= state->rays.origin[axis][first] == shared->origin[axis];
    }
    if (mask_bits(is_alike) != ALL_LANES) {
        return false;
    }
    if (!is_known) {
        const snl_leaf leaf =
            open_leaf_of_kind(&state->rays.scene->leaves, state->leaf[first], SNL_TRIANGLE);
        vdouble corners[9];
        vdouble origin[3];
        for (size_t row = 0; row < 9; row++) {
            corners[row] = widen(splat_half(leaf_row(leaf, row)[state->lane[first]]));
        }
        for (int axis = 0; axis < 3; axis++) {
            shared->origin[axis] = state->rays.origin[axis][first];
            origin[axis] = widen(splat_half(shared->origin[axis]));
        }
        shared->terms = terms_of_origin(vectors_of_triangle(corners, NULL, origin));
        shared->id = id;
        shared->name = public_id(state->rays.scene, SNELL_NONE, id);
    }
    plane_hits planes[2];
#pragma GCC unroll 2
    for (size_t half = 0; half < 2; half++) {
        vdouble direction[3];
        for (int axis = 0; axis < 3; axis++) {
            direction[axis] = widen(load_half(state->rays.direction[axis] + first + half * HALF));
        }
        const triangle_terms terms = terms_of_direction(&shared->terms, direction);
        planes[half] = divide_terms(&terms, 1 / terms.determinant);
    }
    decide_vector(planes, load(state->tmin + first), true, found);
    found->primitive = splat_int(shared->name.primitive);
    found->geometry = splat_int(shared->name.geometry);
    return true;
}

SNL_INLINE snl_intersection hit_in_lane(const snl_batch *batch, const vector_hits *found,
                                        unsigned lane, uint32_t instance) {
    const triangle_hits *hits = &found->hits;
    const bool is_mirrored = instance != SNELL_NONE && !has_factors(batch->scene) &&
                             batch->scene->instances[instance].is_mirrored;
    const bool is_front = (mask_bits(found->front) >> lane & 1) != is_mirrored;
    return (snl_intersection){
        batch->is_double ? hits->double_t[lane / HALF][lane % HALF] : hits->t[lane], hits->u[lane],
        hits->v[lane], is_front ? SNELL_FRONT : SNELL_BACK, false};
}

/* Writes a vector of snell_hit64, which are eight words each with their padding. */
SNL_INLINE void store_double_hits(snell_hit64 *hits, const vdouble t[2], const vfloat columns[6]) {
    _Alignas(64) double distances[LANES];
    _Alignas(64) float words[5][LANES];
    store_doubles(distances, t[0]);
    store_doubles(distances + HALF, t[1]);
    for (int i = 0; i < 5; i++) {
        store(words[i], columns[1 + i]);
    }
    for (size_t first = 0; first < LANES; first += 4) {
        const quad pairs[2] = {quad_load(distances + first), quad_load(distances + first + 2)};
        quad front[4] = {QUAD_SHUFFLE(pairs[0], pairs[1], 0, 2, 4, 6),
                         QUAD_SHUFFLE(pairs[0], pairs[1], 1, 3, 5, 7), quad_load(words[0] + first),
                         quad_load(words[1] + first)};
        quad back[4] = {quad_load(words[2] + first), quad_load(words[3] + first),
                        quad_load(words[4] + first), quad_splat(0)};
        quad_transpose(front);
        quad_transpose(back);
        for (size_t i = 0; i < 4; i++) {
            quad_store(&hits[first + i], front[i]);
            quad_store((char *)&hits[first + i] + sizeof(quad), back[i]);
        }
    }
}

/* For rays that have an intersected hit beside the deferred one, which `found` has proved. */
SNL_OUT_OF_LINE void keep_nearer_hits(batch_state *state, size_t first, unsigned lanes,
                                      const vector_hits *found) {
    while (lanes) {
        const unsigned lane = take_bit(&lanes);
        const size_t ray = first + lane;
        const uint32_t instance = state->instance[ray];
        const snl_intersection hit = hit_in_lane(state->batch, found, lane, instance);
        if (is_nearer(hit.t, instance, state->id[ray], &state->best[ray])) {
            state->best[ray] = (snl_hit){hit.t, hit.u, hit.v, state->id[ray], instance};
        }
        state->low[ray] = INFINITY;
    }
}

/* Resolves and writes a full vector of closest hits. Returns the lanes for which that was not
 * enough, since they have another hit as well or the vector test left them undecided. */
SNL_INLINE unsigned write_deferred_hits(batch_state *state, size_t first, shared_triangle *shared) {
    const snl_batch *batch = state->batch;
    const vmask deferred = less(load(state->low + first), splat(INFINITY));
    const vfloat none = (vfloat)splat_int(SNELL_NONE);
    vector_hits found = {0};
    if (mask_bits(deferred) &&
        !(LANES == 8 && state->is_plain && intersect_shared(state, first, shared, &found))) {
        intersect_vector(state, first,
                         (triangle_lanes){state->leaf + first, state->lane + first,
                                          state->id + first, state->instance + first,
                                          mask_bits(deferred), NULL, first},
                         &found);
    }
    const vfloat columns[6] = {choose(deferred, found.hits.t, splat(INFINITY)),
                               choose(deferred, found.hits.u, splat(0)),
                               choose(deferred, found.hits.v, splat(0)),
                               choose(deferred, (vfloat)found.primitive, none),
                               choose(deferred, (vfloat)found.geometry, none),
                               (vfloat)load_ints(state->instance + first)};
    if (batch->is_double) {
        vdouble t[2];
        for (int half = 0; half < 2; half++) {
            t[half] = choose_double(widen_mask(deferred, half), found.hits.double_t[half],
                                    splat_double(INFINITY));
        }
        store_double_hits((snell_hit64 *)batch->answers + first, t, columns);
    } else {
        store_rows_of_six((float *)(void *)((snell_hit *)batch->answers + first), columns);
    }
    const vmask has_best =
        less_ints(splat_int(0), load_ints((const uint32_t *)state->found + first));
    if (SNL_RARELY(mask_bits(has_best & deferred & found.hits.hit))) {
        const vector_hits in_memory = found;
        keep_nearer_hits(state, first, mask_bits(has_best & deferred & found.hits.hit), &in_memory);
    }
    return mask_bits((deferred & ~found.hits.hit) | has_best);
}

SNL_OUT_OF_LINE void finish_rays(batch_state *state, size_t first, unsigned lanes) {
    while (lanes) {
        const size_t ray = first + take_bit(&lanes);
        finish_closest_hit(state->batch, ray, state_of_ray(state, ray));
    }
}

SNL_OUT_OF_LINE void write_closest_hits(batch_state *state) {
    shared_triangle shared = {.id = SNELL_NONE};
    for (size_t first = 0; first < state->count; first += LANES) {
        prefetch_next_batch(state);
        const unsigned left = first + LANES <= state->count
                                  ? write_deferred_hits(state, first, &shared)
                                  : lanes_below(state->count - first);
        if (left) {
            finish_rays(state, first, left);
        }
    }
}

#endif
