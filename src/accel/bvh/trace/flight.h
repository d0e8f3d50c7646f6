/* The stream kernel's state: rays in flight, each with its own stack, and those that wait. The
 * layout does not depend on the vectors' width. */
#ifndef SNELL_ACCEL_BVH_TRACE_FLIGHT_H
#define SNELL_ACCEL_BVH_TRACE_FLIGHT_H

#if GENERAL
#include "accel/bvh/general/candidates.h"
#else
#include "accel/bvh/trace/candidates.h"
#endif

enum {
    STACK_ROOM = 32,
    /* A ray that stacks more than this is traced alone. */
    STACK_LIMIT = STACK_ROOM - SNL_BRANCHES - 1,
    LIST_ROOM = IN_FLIGHT + 16,
    RAY_SHIFT = 16
};

/* A flight is the node or leaf that it stops at next, and a tag: its ray << RAY_SHIFT | the first
 * free place on its stack. */
typedef struct flight_list {
    _Alignas(64) snl_reference stops[LIST_ROOM];
    uint32_t tags[LIST_ROOM];
    size_t count;
} flight_list;

SNL_INLINE size_t ray_of(uint32_t tag) {
    return tag >> RAY_SHIFT;
}

SNL_INLINE size_t top_of(uint32_t tag) {
    return tag & low_bits(RAY_SHIFT);
}

SNL_INLINE uint32_t with_empty_stack(uint32_t tag) {
    return (tag & ~(STACK_ROOM - 1U)) + 1;
}

/* What a ray's stack starts with, in a scene with instances. */
enum { MOST_FIRST_STOPS = 8 };
typedef struct first_stops {
    snl_reference stops[MOST_FIRST_STOPS];
    float entries[MOST_FIRST_STOPS];
} first_stops;

typedef struct snl_stream {
    _Alignas(64) float sheared_origin[3][COLUMN];
    float slope[2][COLUMN], slowness[COLUMN];
    uint32_t renamed_axis[3][COLUMN], near_row[3][COLUMN], order_shift[COLUMN];
    uint32_t waiting[COLUMN]; /* rays << RAY_SHIFT */

    /* A flight ends when it takes the bottom of its stack, which no hit can prune. */
    snl_reference stacks[IN_FLIGHT * STACK_ROOM + STACK_ROOM / 2]; /* spare: other cache sets */
    float entries[IN_FLIGHT * STACK_ROOM + (GENERAL ? STACK_ROOM / 2 : 0)];

    flight_list at_node, at_triangles, at_other_leaf;
    flight_list moved; /* not yet sorted into those */
    uint32_t triangles_end[GENERAL ? LIST_ROOM
                                   : 16]; /* for those, the slot after their scene's triangles */
    candidates triangles, spheres;
    address_map addresses;
    size_t waiting_count, launched;
    bool all_ahead; /* as for visit_boxes */
#if GENERAL
    flight_list at_start;
    _Alignas(64) first_stops first_stops[SNL_BLOCK_RAYS];
    uint32_t first_stop_counts[SNL_BLOCK_RAYS];
#endif
} snl_stream;

SNL_INLINE uint32_t with_ray(uint32_t tag, size_t ray) {
    return (uint32_t)(ray << RAY_SHIFT | top_of(tag));
}

/* Takes a flight's next stop off its stack, and starts to fetch it. An inner ray that has used up
 * its own part of the stack goes on as the outer one. */
SNL_INLINE void move_on(const snl_block *block, snl_stream *state, size_t index, uint32_t tag,
                        bool nested) {
    snl_reference next = state->stacks[top_of(--tag)];
#if GENERAL
    if (nested) {
        const uint32_t leaves = -(uint32_t)(top_of(tag) < block->floor[ray_of(tag)]);
        tag ^= (tag ^ with_ray(tag, block->outer[ray_of(tag)])) & leaves;
        state->triangles_end[index] = block->scenes[ray_of(tag)]->leaves.first_slot[SNL_SPHERE];
    }
#endif
    state->moved.stops[index] = next;
    state->moved.tags[index] = tag;
    prefetch_child(nested ? &scene_at(block, ray_of(tag), true)->addresses : &state->addresses,
                   next);
}

#endif
