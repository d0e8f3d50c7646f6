/* Up to 256 rays and their best hits, as columns. The packet kernel and then the stream kernel work
 * on the same block, so a packet can give up on a ray without losing what it has found. The layout
 * does not depend on the vectors' width. */
#ifndef SNELL_ACCEL_BVH_TRACE_BLOCK_H
#define SNELL_ACCEL_BVH_TRACE_BLOCK_H

#include "accel/bvh/trace/slab.h"

enum {
    GROUP_RAYS = 16,
    GROUPS = SNL_BLOCK_RAYS / GROUP_RAYS,
    WHOLE_GROUP = (1 << GROUP_RAYS) - 1,
    /* One cache line more than the rays, so that the columns fall in different cache sets. The
     * first spare entry takes the writes of branch-free code that has nothing to write. */
    COLUMN = SNL_BLOCK_RAYS + 16,
    NO_RAY = SNL_BLOCK_RAYS,
    TRIANGLE_ROWS = 10
};

typedef struct snl_block {
    /* Copies of the last ray fill its group. */
    _Alignas(64) float origin[3][COLUMN];
    float direction[3][COLUMN];
    float tmin[COLUMN];
    /* As in snl_best. An occluded ray has t = -infinity, so that nothing more can hit it,
     * or has left the stream; any id but SNELL_NONE marks it. */
    float t[COLUMN], u[COLUMN], v[COLUMN];
    uint32_t id[COLUMN];
    float inverse[3][COLUMN], near_offset[3][COLUMN], far_offset[3][COLUMN];
    /* Each ray's leader: a sure hit that has shortened the ray, and that is settled only if nothing
     * nearer turns up. `leader_low` bounds its t from below, and is infinite if there is none. */
    float leader_low[COLUMN];
    snl_reference leader_leaf[COLUMN];
    uint32_t leader_lane[COLUMN];

    const snell_scene *scene;
    const snell_ray *rays;
    snl_tally *tally;
    size_t count, group_count;
    uintptr_t next_rays, hits; /* for fetch_ahead */
    size_t fetched;
    bool any_hit;
    unsigned groups_with_slabs;
    uint16_t pending[GROUPS]; /* the rays that still have to be traced */
} snl_block;

enum { FETCH_STEPS = 32 };

/* A block of coherent rays takes hardly longer to trace than to stream through memory, so the
 * kernels fetch a little of what comes next at each of their steps. */
SNL_INLINE void fetch_ahead(snl_block *block) {
    const size_t step = block->fetched < FETCH_STEPS ? block->fetched++ : 0;
    const size_t rays = SNL_BLOCK_RAYS / FETCH_STEPS;
    prefetch_bytes(block->next_rays + step * rays * sizeof(snell_ray), rays * sizeof(snell_ray));
    prefetch_bytes(block->hits + step * rays * sizeof(snell_hit), rays * sizeof(snell_hit));
}

SNL_INLINE void load_point(const float columns[3][COLUMN], size_t first, vfloat point[3]) {
    for (int axis = 0; axis < 3; axis++) {
        point[axis] = load(columns[axis] + first);
    }
}

SNL_INLINE vint choose_ints(vmask mask, vint yes, vint no) {
    return (vint)choose(mask, (vfloat)yes, (vfloat)no);
}

SNL_INLINE const snell_ray *ray_in_block(const snl_block *block, size_t ray) {
    return &block->rays[ray < block->count ? ray : block->count - 1];
}

SNL_INLINE snl_span span_in_block(const snl_block *block, size_t ray) {
    return (snl_span){block->tmin[ray], block->t[ray]};
}

SNL_INLINE snl_best best_in_block(const snl_block *block, size_t ray) {
    return (snl_best){{block->t[ray], block->u[ray], block->v[ray]}, block->id[ray]};
}

SNL_INLINE void set_best_in_block(snl_block *block, size_t ray, snl_best best) {
    block->t[ray] = block->any_hit ? -INFINITY : best.contact.t;
    block->u[ray] = best.contact.u;
    block->v[ray] = best.contact.v;
    block->id[ray] = best.id;
}

/* The slow way, which settles anything. */
SNL_OUT_OF_LINE void search_leaf_in_block(snl_block *block, size_t ray, snl_leaf leaf,
                                          unsigned lanes) {
    snl_best best = best_in_block(block, ray);
    if (search_leaf(leaf, lanes, ray_in_block(block, ray), &best, block->tally)) {
        set_best_in_block(block, ray, best);
    }
}

/* Packets need slabs only for some of their groups, so they are made on demand. */
static inline void prepare_slabs(snl_block *block, unsigned groups) {
    groups &= ~block->groups_with_slabs;
    block->groups_with_slabs |= groups;
    while (groups) {
        size_t group_start = (size_t)take_bit(&groups) * GROUP_RAYS;
        for (size_t first = group_start; first < group_start + GROUP_RAYS; first += LANES) {
            vfloat origin[3];
            vfloat direction[3];
            load_point(block->origin, first, origin);
            load_point(block->direction, first, direction);
            for (int axis = 0; axis < 3; axis++) {
                slab made =
                    make_slab(origin[axis], direction[axis], size_of(origin), size_of(direction));
                store(block->inverse[axis] + first, made.inverse);
                store(block->near_offset[axis] + first, made.near_offset);
                store(block->far_offset[axis] + first, made.far_offset);
            }
        }
    }
}

#endif
