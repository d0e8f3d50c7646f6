/* The general form of a ray query. A plain one has kernels of its own, but whatever involves
 * doubles, instances, rules, crossings or counters goes as sheaves: rays in doubles, as columns,
 * with what has been found for each. */
#ifndef SNELL_ACCEL_SHEAF_H
#define SNELL_ACCEL_SHEAF_H

#include "accel/instance.h"
#include "accel/ledger.h"

typedef enum snl_goal {
    SNL_NEAREST_HIT,
    SNL_ANY_HIT,
    /* The goals from here on take crossings for hits. */
    SNL_COUNT_CROSSINGS,
    SNL_LIST_CROSSINGS,
    /* For these, an origin on the surface ends the search as SNL_ANY_HIT does, and a solid counts 1
     * if it holds the origin. */
    SNL_COUNT_AROUND,  /* each triangle's crossing counts 1 */
    SNL_SUM_AROUND,    /* 1 if it is from the back, and -1 from the front */
    SNL_SOLIDS_AROUND, /* 0 */
    SNL_LIST_AROUND,   /* 1, and is listed, even if the rules hide the triangle */
} snl_goal;

SNL_INLINE bool lists_crossings(snl_goal goal) {
    return goal == SNL_LIST_CROSSINGS || goal == SNL_LIST_AROUND;
}

/* What holds for every ray of a query. */
typedef struct snl_errand {
    const snell_scene *scene;
    snl_goal goal;
    bool rounds;              /* t to a float */
    const snell_query *rules; /* NULL if everything counts */
    snell_cost *costs;        /* may be NULL */
} snl_errand;

/* One cache line of floats more than the rays, so that the columns fall in different cache sets. */
enum { SNL_SHEAF_ROOM = SNL_BLOCK_RAYS + 16 };

/* At most one of the two is not NULL. */
typedef struct snl_rays {
    const snell_ray *floats;
    const snell_ray64 *doubles;
} snl_rays;

typedef struct snl_sheaf {
    _Alignas(64) double origin[3][SNL_SHEAF_ROOM];
    double direction[3][SNL_SHEAF_ROOM], tmin[SNL_SHEAF_ROOM];
    /* The nearest hit so far, or the ray's end. It is -infinity for a bad ray, and for one whose
     * search is over, whose ids are then those of what ended it. */
    double t[SNL_SHEAF_ROOM];
    float u[SNL_SHEAF_ROOM], v[SNL_SHEAF_ROOM];
    uint32_t id[SNL_SHEAF_ROOM], instance[SNL_SHEAF_ROOM];
    int32_t count[SNL_SHEAF_ROOM];
    size_t place[SNL_BLOCK_RAYS]; /* in the caller's arrays */

    size_t length;
    bool is_run;    /* the places follow one another */
    snl_rays given; /* if there are any, the rays are still to be read from their places in these */
    const snl_errand *errand;
    snl_ledger *ledger;      /* NULL if no crossing is listed or can be found twice */
    uintptr_t coming, going; /* memory that the next rays and these answers will need */
} snl_sheaf;

/* Adds a ray, which is not yet checked. */
SNL_INLINE void put_ray(snl_sheaf *sheaf, size_t ray, const snell_ray64 *given, size_t place) {
    for (int axis = 0; axis < 3; axis++) {
        sheaf->origin[axis][ray] = given->origin[axis];
        sheaf->direction[axis][ray] = given->direction[axis];
    }
    sheaf->tmin[ray] = given->tmin;
    sheaf->t[ray] = given->tmax;
    sheaf->place[ray] = place;
}

SNL_INLINE snell_ray64 widen_ray(const snell_ray *ray) {
    return (snell_ray64){{ray->origin[0], ray->origin[1], ray->origin[2]},
                         ray->tmin,
                         {ray->direction[0], ray->direction[1], ray->direction[2]},
                         ray->tmax};
}

/* A t too large for its type is a miss. */
SNL_INLINE double longest_distance(const snl_errand *errand) {
    return errand->rounds ? FLT_MAX : DBL_MAX;
}

/* Reads and checks a ray, and clears what it has found. False if it is bad. */
SNL_INLINE bool open_ray(snl_sheaf *sheaf, size_t ray) {
    const size_t place = sheaf->place[ray];
    if (sheaf->given.floats) {
        const snell_ray64 wide = widen_ray(&sheaf->given.floats[place]);
        put_ray(sheaf, ray, &wide, place);
    } else if (sheaf->given.doubles) {
        put_ray(sheaf, ray, &sheaf->given.doubles[place], place);
    }
    const double origin[3] = {sheaf->origin[0][ray], sheaf->origin[1][ray], sheaf->origin[2][ray]};
    const double direction[3] = {sheaf->direction[0][ray], sheaf->direction[1][ray],
                                 sheaf->direction[2][ray]};
    const bool good = point_in_range(origin) && point_in_range(direction) &&
                      vec3_max_norm(vec3_from_doubles(direction)) > 0 &&
                      sheaf->tmin[ray] <= sheaf->t[ray];
    const double longest = longest_distance(sheaf->errand);
    sheaf->tmin[ray] = greater(sheaf->tmin[ray], -longest);
    sheaf->t[ray] = good ? lesser(sheaf->t[ray], longest) : -INFINITY;
    sheaf->u[ray] = sheaf->v[ray] = 0;
    sheaf->id[ray] = sheaf->instance[ray] = SNELL_NONE;
    sheaf->count[ray] = 0;
    return good;
}

/* With no rays yet. */
SNL_INLINE void start_sheaf(snl_sheaf *sheaf, const snl_errand *errand, snl_rays given) {
    sheaf->errand = errand;
    sheaf->given = given;
    sheaf->length = sheaf->place[0] = 0;
    sheaf->is_run = false;
    sheaf->ledger = NULL;
    sheaf->coming = sheaf->going = (uintptr_t)sheaf;
}

SNL_INLINE void end_search(snl_sheaf *sheaf, size_t ray, uint32_t instance, uint32_t id) {
    sheaf->t[ray] = -INFINITY;
    sheaf->id[ray] = id;
    sheaf->instance[ray] = instance;
}

/* Crossings that are to be listed are then in the ledger's `sorted`, ray by ray and in order. */
void snl_answer_sheaf(const snell_scene *scene, snl_sheaf *sheaf, snl_pilot *pilot);

#endif
