/* One ray of a sheaf on its way through a structure: what it makes of each leaf that it is shown.
 */
#ifndef SNELL_ACCEL_EXAMINE_H
#define SNELL_ACCEL_EXAMINE_H

#include "accel/sheaf.h"

/* The counters of one ray, and the first `room` of its steps. */
typedef struct snl_log {
    snell_cost cost;
    snell_step *steps;
    size_t room, count;
    uint32_t depth; /* of the box that was entered last */
} snl_log;

typedef struct snl_search {
    snl_aim aim; /* in the space of `scene`; its tmax is the sheaf's t */
    const snell_scene *scene;
    uint32_t instance;  /* of which `scene` is the part, or SNELL_NONE */
    uint32_t recent[4]; /* instances that were searched, and may be in the next leaves again */
    snl_sheaf *sheaf;
    size_t ray;
    snl_tally *tally;
    snl_log *log; /* may be NULL */
} snl_search;

extern const double snl_axes[3][3];

SNL_INLINE snl_search start_search(const snell_scene *scene, snl_sheaf *sheaf, size_t ray,
                                   snl_tally *tally) {
    return (snl_search){
        {{sheaf->origin[0][ray], sheaf->origin[1][ray], sheaf->origin[2][ray]},
         {sheaf->direction[0][ray], sheaf->direction[1][ray], sheaf->direction[2][ray]},
         sheaf->tmin[ray],
         sheaf->t[ray],
         sheaf->errand->rounds,
         sheaf->errand->goal >= SNL_COUNT_CROSSINGS ? snl_axes : NULL},
        scene,
        SNELL_NONE,
        {SNELL_NONE, SNELL_NONE, SNELL_NONE, SNELL_NONE},
        sheaf,
        ray,
        tally,
        NULL};
}

/* The same search within one of its scene's instances. */
SNL_INLINE snl_search search_within(const snl_search *outer, uint32_t instance) {
    const snl_instance *placed = &outer->scene->instances[instance];
    snl_search inner = *outer;
    move_into_part(placed, outer->aim.origin, inner.aim.origin);
    apply_columns(placed->inverse, outer->aim.direction, inner.aim.direction);
    inner.aim.shift = outer->aim.shift ? placed->inverse : NULL;
    inner.scene = placed->part;
    inner.instance = instance;
    return inner;
}

SNL_INLINE bool is_over(const snl_search *search) {
    return search->aim.tmax == -INFINITY;
}

/* What a crossing adds to its ray's count. */
SNL_INLINE int32_t worth_of(snl_goal goal, snell_side side) {
    return goal == SNL_SUM_AROUND && side == SNELL_FRONT ? -1 : 1;
}

SNL_INLINE uint32_t mask_at(const snell_query *rules, size_t place) {
    return rules->masks ? rules->masks[place] : rules->mask ? rules->mask : UINT32_MAX;
}

SNL_INLINE snell_id skipped_at(const snell_query *rules, size_t place) {
    const size_t stride = rules->skip_stride ? rules->skip_stride : sizeof(snell_id);
    snell_id name;
    memcpy(&name, (const char *)rules->skip + place * stride, sizeof name);
    return name;
}

/* Whether the masks let the ray or point at `place` see anything of an instance. */
SNL_INLINE bool sees_instance(const snell_query *rules, size_t place,
                              const snl_instance *instance) {
    return !rules || !(rules->masks || rules->mask) || (mask_at(rules, place) & instance->mask);
}

/* Whether the masks and `skip` let it see a primitive. `scene` is the outer one. */
bool snl_sees(const snell_query *rules, size_t place, const snell_scene *scene, snell_id name);

/* Counts a crossing, and records it if it is to be listed. */
SNL_INLINE void note_crossing(snl_sheaf *sheaf, size_t ray, uint32_t instance, uint32_t id,
                              snl_meeting met) {
    snl_ledger *ledger = sheaf->ledger;
    const snl_goal goal = sheaf->errand->goal;
    const bool is_new =
        !ledger || new_crossings(ledger, ray / SNL_GROUP_RAYS | (size_t)met.is_exit << 8, instance,
                                 id, 1U << ray % SNL_GROUP_RAYS);
    sheaf->count[ray] += worth_of(goal, met.side) * is_new;
    if (!lists_crossings(goal) || !ledger || !is_new) {
        return;
    }
    snl_record *record = snl_extend(ledger->memory, &ledger->records, 1, sizeof *record);
    if (SNL_RARELY(!record)) {
        ledger->out_of_memory = true;
        return;
    }
    *record = (snl_record){met.t, tie_rank(instance, id), met.u, met.v, (uint32_t)ray, met.side};
}

/* Whether a candidate passes all of the errand's rules. */
bool snl_admits(const snl_sheaf *sheaf, size_t ray, uint32_t instance, uint32_t id,
                snl_meeting met);

/* Takes a hit within the ray's span as the goal says. True if that changed the sheaf's t or ids. */
SNL_INLINE bool take_meeting(snl_sheaf *sheaf, size_t ray, uint32_t instance, uint32_t id,
                             snl_meeting met) {
    const snl_errand *errand = sheaf->errand;
    const bool leads = met.t < sheaf->t[ray] ||
                       (met.t == sheaf->t[ray] &&
                        tie_rank(instance, id) < tie_rank(sheaf->instance[ray], sheaf->id[ray]));
    if (!leads || (errand->rules && errand->goal != SNL_LIST_AROUND &&
                   !snl_admits(sheaf, ray, instance, id, met))) {
        return false;
    }
    if (errand->goal == SNL_NEAREST_HIT) {
        sheaf->t[ray] = met.t;
        sheaf->u[ray] = met.u;
        sheaf->v[ray] = met.v;
        sheaf->id[ray] = id;
        sheaf->instance[ray] = instance;
    } else if (errand->goal == SNL_ANY_HIT) {
        end_search(sheaf, ray, instance, id);
    } else if (errand->goal != SNL_SOLIDS_AROUND) {
        note_crossing(sheaf, ray, instance, id, met);
    }
    return errand->goal <= SNL_ANY_HIT;
}

/* Settles some of a leaf's primitives, of any kind, and searches its instances. */
void snl_examine(snl_search *search, snl_leaf leaf, unsigned lanes);

/* Checks and answers one of a sheaf's rays. `log` may be NULL. */
SNL_INLINE void walk_ray(snl_sheaf *sheaf, size_t ray, snl_tally *tally, snl_log *log) {
    if (open_ray(sheaf, ray)) {
        snl_search search = start_search(sheaf->errand->scene, sheaf, ray, tally);
        search.log = log;
        search.scene->walks.ray(&search);
    }
}

/* These need a log. The box is relative to the scene's anchor. */
void snl_log_box(const snl_search *search, snell_step_kind kind, snl_bounds box, uint32_t depth,
                 bool is_leaf);
void snl_log_tests(const snl_search *search, snl_leaf leaf);

/* With no first tier. */
static inline void examine_whole_leaf(snl_search *search, snl_reference reference) {
    const snl_leaf leaf = open_leaf(&search->scene->leaves, reference);
    if (search->log) {
        snl_log_tests(search, leaf);
    }
    snl_examine(search, leaf, leaf_lanes(leaf));
}

#endif
