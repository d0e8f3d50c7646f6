/* What a ray has found so far, and the one step by which any traversal takes a hit: the query's
 * rules accept it or not, and its mode then shortens the ray, ends it, or counts the hit. */
#ifndef SNELL_SCENE_SEARCH_SEARCH_H
#define SNELL_SCENE_SEARCH_SEARCH_H

#include "scene/search/batch.h"
#include "scene/search/rules.h"

typedef struct snl_hit {
    double t;
    float u, v;
    uint32_t id, instance;
} snl_hit;

/* A ray's state, by address, since a batch keeps it in columns and a single ray in one struct. */
typedef struct snl_hit_state {
    /* No hit whose t rounds to a larger float can count. It is -infinity once the ray has ended. */
    float *t;
    /* For the closest hit, whether `best` is set. For any hit, not zero if there is one. Else the
     * count. */
    int32_t *found;
    snl_hit *best;
    /* A *deferred hit* is one that the filter in floats has proved, and that has shortened the ray
     * to the far end of its interval. It is intersected in doubles only if nothing nearer turns up.
     * `low` is the near end, and infinite if there is none. `lane` is its place in the leaf. */
    float *low;
    uint32_t *leaf, *lane, *id, *instance;
    struct snl_step_log *log; /* NULL unless the ray's steps are counted */
} snl_hit_state;

/* One ray on its way through a structure, by itself. */
typedef struct snl_search {
    /* The fields of a sheared_ray, in order. These and the rest up to the path are set
     * anew for each scene that the ray enters. */
    _Alignas(32) float sheared[8];
    size_t depth_axis;
    const snl_batch *batch;
    size_t ray;
    const snell_scene *scene;
    bool fits_floats;    /* else the filters cannot be used */
    uint32_t instance;   /* the first number within `scene`, or SNELL_NONE if it is no part */
    uint32_t mailbox[4]; /* instances that were searched, and may be in the next leaves again */
    snl_path path;       /* to `scene` */

    struct snl_step_log *log;            /* NULL unless its steps are counted */
    const struct snl_nearby_ray *nearby; /* NULL, or what stands for the caller's ray */

    float tmin, t, low; /* the last two and the rest are as in snl_hit_state */
    uint32_t leaf, lane, id, hit_instance;
    int32_t found;
    snl_hit best;
} snl_search;

SNL_INLINE snl_hit_state state_of_search(snl_search *search) {
    return (snl_hit_state){&search->t,   &search->found,        &search->best,
                           &search->low, &search->leaf,         &search->lane,
                           &search->id,  &search->hit_instance, search->log};
}

/* A search with no hit and no interval yet. */
SNL_INLINE void start_search(snl_search *search, const snl_batch *batch, size_t ray) {
    search->batch = batch;
    search->ray = ray;
    search->scene = batch->scene;
    search->instance = search->hit_instance = search->id = SNELL_NONE;
    search->path.depth = 0;
    memset(search->mailbox, 0xff, sizeof search->mailbox);
    search->log = NULL;
    search->nearby = NULL;
    search->low = INFINITY;
    search->found = 0;
}

/* Only the closest hit has more to it than a t and a count. */
static inline void copy_hit_state(snl_hit_state to, snl_hit_state from, snl_policy policy) {
    *to.t = *from.t;
    *to.found = *from.found;
    if (policy == SNL_SHORTEN_RAY && *from.found) {
        *to.best = *from.best;
    }
    if (policy == SNL_SHORTEN_RAY && *from.low < INFINITY) {
        *to.low = *from.low;
        *to.leaf = *from.leaf;
        *to.lane = *from.lane;
        *to.instance = *from.instance;
        *to.id = *from.id;
    }
}

SNL_INLINE bool has_ended(const snl_search *search) {
    return search->t == -INFINITY;
}

/* Rounding keeps order, so intervals in doubles can be compared as floats. */
SNL_INLINE float float_bound(double t) {
    return (float)lesser(greater(t, -FLT_MAX), FLT_MAX) + 0.0F;
}

SNL_INLINE snell_hit64 read_hit(const snl_batch *batch, const void *hits, size_t index) {
    if (batch->is_double) {
        return ((const snell_hit64 *)hits)[index];
    }
    const snell_hit *hit = (const snell_hit *)hits + index;
    return (snell_hit64){hit->t, hit->u, hit->v, hit->primitive, hit->geometry, hit->instance};
}

/* Makes a ray start at the t of its earlier hit, in `rays`, which is a copy of the batch's.
 * Whatever the filter in floats proves to be strictly within its interval then comes after that
 * hit, and only ties are left for accept_hit. A NaN becomes the ray's tmin, so that it misses. */
SNL_INLINE void start_after_hit(const snl_batch *batch, size_t ray, void *rays) {
    const double t = read_hit(batch, batch->rules->after, place_of_ray(batch, ray)).t;
    const double tmin = callers_ray(batch, ray).tmin;
    const double start = t <= tmin || isnan(tmin) ? tmin : t;
    if (batch->is_double) {
        ((snell_ray64 *)rays)[ray].tmin = start;
    } else {
        ((snell_ray *)rays)[ray].tmin = (float)start;
    }
}

/* In the order in which ties are decided. */
SNL_INLINE bool comes_after(double t, snell_id name, snell_hit64 earlier) {
    const uint64_t ranks[2] = {tie_rank(name.instance, name.geometry),
                               tie_rank(earlier.instance, earlier.geometry)};
    return t != earlier.t         ? t > earlier.t
           : ranks[0] != ranks[1] ? ranks[0] > ranks[1]
                                  : name.primitive > earlier.primitive;
}

/* Whether a hit passes all of the batch's rules, which are not NULL. */
SNL_INLINE bool accept_hit(const snl_batch *batch, size_t ray, snell_id name,
                           const snl_intersection *hit) {
    const snell_query *rules = batch->rules;
    const size_t place = place_of_ray(batch, ray);
    return !culls_side(rules, hit->side) && sees_primitive(rules, place, batch->scene, name) &&
           (!rules->after || comes_after(hit->t, name, read_hit(batch, rules->after, place))) &&
           (!has_filter(rules) ||
            rules->filter(rules->filter_context, place,
                          &(snell_crossing){hit->t, hit->u, hit->v, name.primitive, name.geometry,
                                            name.instance, hit->side}));
}

/* Adds `value` to the ray's count, and lists the crossing if the mode does, unless it is known. */
void snl_count_crossing(const snl_batch *batch, size_t ray, uint32_t instance, uint32_t id,
                        const snl_intersection *hit, int32_t value, int32_t *count);

/* Among equal t the lowest ids win. */
SNL_INLINE bool is_nearer(double t, uint32_t instance, uint32_t id, const snl_hit *best) {
    return t != best->t ? t < best->t : tie_rank(instance, id) < tie_rank(best->instance, best->id);
}

/* Takes a hit that lies within the caller's interval. */
SNL_INLINE void take_hit(const snl_batch *batch, size_t ray, uint32_t instance, uint32_t id,
                         const snl_intersection *hit, snl_hit_state state) {
    const float t = float_bound(hit->t);
    const bool loses = batch->mode == SNL_CLOSEST_HIT && *state.found &&
                       !is_nearer(hit->t, instance, id, state.best);
    if (t > *state.t || loses ||
        (batch->rules && batch->mode != SNL_LIST_AROUND &&
         !accept_hit(batch, ray, public_id(batch->scene, instance, id), hit))) {
        return;
    }
    if (batch->mode == SNL_CLOSEST_HIT) {
        *state.best = (snl_hit){hit->t, hit->u, hit->v, id, instance};
        *state.t = t;
        *state.found = 1;
    } else if (batch->mode == SNL_ANY_HIT) {
        *state.t = -INFINITY;
        *state.found = 1;
    } else {
        snl_count_crossing(batch, ray, instance, id, hit, crossing_value(batch->mode, hit->side),
                           state.found);
    }
}

/* Intersects some of a leaf's shapes with scalar code, which decides anything, and takes the hits.
 * The leaf is one of the part of `instance`, and holds no instances. */
void snl_intersect_leaf(const snl_batch *batch, size_t index, uint32_t instance,
                        snl_reference reference, unsigned lanes, const snl_hit_state *state);

/* Lanes of a leaf that one ray may hit, as bits. */
typedef struct snl_candidates {
    uint8_t possible;
    uint8_t sure;  /* those of them that the filter has proved to be hits */
    uint8_t front; /* of the sure ones, those that are hit from the front */
} snl_candidates;

/* For a batch with rules or a set of crossings. Drops the triangles that the rules reject, and
 * counts the sure crossings. What is left as sure needs no more checks. */
snl_candidates snl_screen_candidates(const snl_batch *batch, size_t ray, uint32_t instance,
                                     snl_reference reference, snl_candidates candidates,
                                     int32_t *count);

/* Writes the answer of a ray that has no deferred hit left. */
SNL_INLINE void write_answer(const snl_batch *batch, snl_policy policy, size_t ray, int32_t found,
                             const snl_hit *best) {
    if (policy == SNL_END_RAY) {
        ((bool *)batch->answers)[ray] = found != 0;
        return;
    }
    if (policy == SNL_COUNT_HIT) {
        ((int32_t *)batch->answers)[ray] = found;
        return;
    }
    const snl_hit hit = found ? *best : (snl_hit){INFINITY, 0, 0, SNELL_NONE, SNELL_NONE};
    const snell_id name = public_id(batch->scene, hit.instance, hit.id);
    if (!batch->is_double) {
        ((snell_hit *)batch->answers)[ray] =
            (snell_hit){(float)hit.t, hit.u, hit.v, name.primitive, name.geometry, name.instance};
        return;
    }
    /* The padding is written too, so that hits compare as bytes. */
    const struct {
        double t;
        float u, v;
        snell_id name;
        uint32_t padding;
    } answer = {hit.t, hit.u, hit.v, name, 0};
    memcpy((snell_hit64 *)batch->answers + ray, &answer, sizeof(snell_hit64));
}

#endif
