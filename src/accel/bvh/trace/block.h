/* Up to 256 rays and their best hits, as columns. The packet kernel and then the stream kernel work
 * on the same block, so a packet can give up on a ray without losing what it has found. The layout
 * does not depend on the vectors' width.
 *
 * The kernels are compiled twice: for plain queries, and with GENERAL for sheaves. They walk the
 * tree alike, and differ in what they do at a leaf, for which the second has ../general. */
#ifndef SNELL_ACCEL_BVH_TRACE_BLOCK_H
#define SNELL_ACCEL_BVH_TRACE_BLOCK_H

#include "accel/bvh/trace/slab.h"
#include "accel/sheaf.h"

enum {
    GROUP_RAYS = SNL_GROUP_RAYS,
    IN_FLIGHT = 64,
    GROUPS = SNL_BLOCK_RAYS / GROUP_RAYS,
    WHOLE_GROUP = (1 << GROUP_RAYS) - 1,
    /* One cache line more than the rays, so that the columns fall in different cache sets. The
     * first spare entry takes the writes of branch-free code that has nothing to write. */
    FIRST_INNER_RAY = SNL_BLOCK_RAYS + 16,
    /* Each flight of the stream has a place after those, for when it is within an instance. */
    COLUMN = FIRST_INNER_RAY + (GENERAL ? IN_FLIGHT : 0),
    NO_RAY = SNL_BLOCK_RAYS,
    TRIANGLE_ROWS = 10
};

/* A sheaf's ray, moved into an instance. */
typedef struct inner_ray {
    double origin[4], direction[4];
    uint32_t instance;
} inner_ray;

typedef struct snl_block {
    /* Copies of the last ray fill its group. */
    _Alignas(64) float origin[3][COLUMN];
    float direction[3][COLUMN];
    float tmin[COLUMN];
    float t[COLUMN]; /* no hit beyond this can win; -infinity if none can */
    float inverse[3][COLUMN], near_offset[3][COLUMN], far_offset[3][COLUMN];
#if GENERAL
    float blur[COLUMN]; /* as in sheared_ray */
    const snell_scene *scenes[COLUMN];
    snl_sheaf *sheaf;
    float largest_blur;
    double largest_direction[3];
    inner_ray inner[IN_FLIGHT];
    /* For an inner ray: the outer one, and where its own part of the stack begins. */
    uint32_t outer[COLUMN], floor[COLUMN];
    bool trusts_floats; /* a hit that the first tier is sure of needs no more than counting */
#else
    /* With t, as in snl_best. Any id but SNELL_NONE marks an occluded ray. */
    float u[COLUMN], v[COLUMN];
    uint32_t id[COLUMN];
    /* Each ray's leader: a sure hit that has shortened the ray, and that is settled only if nothing
     * nearer turns up. `leader_low` bounds its t from below, and is infinite if there is none. */
    float leader_low[COLUMN];
    snl_reference leader_leaf[COLUMN];
    uint32_t leader_lane[COLUMN];
    const snell_ray *rays;
#endif

    const snell_scene *scene;
    snl_tally *tally;
    size_t count, group_count;
    uintptr_t next_rays, hits; /* for fetch_ahead */
    size_t fetched;
    bool any_hit; /* the order of the visits does not matter */
    unsigned groups_with_slabs;
    uint16_t pending[GROUPS]; /* the rays that still have to be traced */
} snl_block;

enum { FETCH_STEPS = 32 };

SNL_INLINE bool is_nested(const snl_block *block) {
    return GENERAL && block->scene->instances;
}

/* A block of coherent rays takes hardly longer to trace than to stream through memory, so the
 * kernels fetch a little of what comes next at each of their steps. */
SNL_INLINE void fetch_ahead(snl_block *block) {
    const size_t step = block->fetched < FETCH_STEPS ? block->fetched++ : 0;
    const size_t rays = SNL_BLOCK_RAYS / FETCH_STEPS;
    const size_t read = rays * (GENERAL ? sizeof(snell_ray64) : sizeof(snell_ray));
    const size_t written = rays * (GENERAL ? sizeof(snell_hit64) : sizeof(snell_hit));
    prefetch_bytes(block->next_rays + step * read, read);
    prefetch_bytes(block->hits + step * written, written);
}

SNL_INLINE size_t first_of_group(unsigned group) {
    return (size_t)group * GROUP_RAYS;
}

#if GENERAL
/* The scene or part that a ray is in. `nested` says whether the scene has instances. */
#define scene_at(block, ray, nested) ((nested) ? (block)->scenes[ray] : (block)->scene)
#define largest_blur(block) ((block)->largest_blur)
#else
#define scene_at(block, ray, nested) ((void)(ray), (void)(nested), (block)->scene)
#define largest_blur(block) 0.0F
#endif

SNL_INLINE bool ends_at_a_hit(const snl_block *block) {
#if GENERAL
    return block->sheaf->errand->goal == SNL_ANY_HIT;
#else
    return block->any_hit;
#endif
}

SNL_INLINE quad point_at(const float columns[3][COLUMN], size_t ray) {
    return (quad){columns[0][ray], columns[1][ray], columns[2][ray], 0};
}

SNL_INLINE void load_point(const float columns[3][COLUMN], size_t first, vfloat point[3]) {
    for (int axis = 0; axis < 3; axis++) {
        point[axis] = load(columns[axis] + first);
    }
}

SNL_INLINE vint choose_ints(vmask mask, vint yes, vint no) {
    return (vint)choose(mask, (vfloat)yes, (vfloat)no);
}

SNL_INLINE snl_span span_in_block(const snl_block *block, size_t ray) {
    return (snl_span){block->tmin[ray], block->t[ray]};
}

SNL_INLINE void make_slabs(snl_block *block, size_t first) {
    vfloat origin[3];
    vfloat direction[3];
    load_point(block->origin, first, origin);
    load_point(block->direction, first, direction);
    const vfloat origin_size = size_of(origin) * (GENERAL ? block->scene->looseness : 1);
    for (int axis = 0; axis < 3; axis++) {
        slab made = make_slab(origin[axis], direction[axis], origin_size, size_of(direction));
        store(block->inverse[axis] + first, made.inverse);
        store(block->near_offset[axis] + first, made.near_offset);
        store(block->far_offset[axis] + first, made.far_offset);
    }
}

/* Packets need slabs only for some of their groups, so they are made on demand. */
static inline void prepare_slabs(snl_block *block, unsigned groups) {
    groups &= ~block->groups_with_slabs;
    block->groups_with_slabs |= groups;
    while (groups) {
        size_t group_start = first_of_group(take_bit(&groups));
        for (size_t first = group_start; first < group_start + GROUP_RAYS; first += LANES) {
            make_slabs(block, first);
        }
    }
}

#endif
