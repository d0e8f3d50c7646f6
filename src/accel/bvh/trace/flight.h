/* The stream kernel's state: rays in flight, each with its own stack, and those that wait. */
#ifndef SNELL_ACCEL_BVH_TRACE_FLIGHT_H
#define SNELL_ACCEL_BVH_TRACE_FLIGHT_H

#include "accel/bvh/trace/candidates.h"
#include "accel/bvh/trace/single.h"

#ifndef IN_FLIGHT
#define IN_FLIGHT 32
#endif
enum {
    /* A ray that would stack more than this is traced alone. */
    STACK_LIMIT = 48,
    STACK_ROOM = STACK_LIMIT + SNL_BRANCHES
};

typedef struct flight {
    _Alignas(64) const void *address; /* of `current` */
    snl_reference current;            /* the node or leaf to visit next */
    uint32_t height;                  /* of the stack */
    uint32_t ray, order_shift;
    near_rows rows;
    uint32_t lanes; /* the children entered, or the triangles that passed the filter */
    snl_reference stack[STACK_ROOM];
    float entries[STACK_ROOM];
} flight;

/* Bit i stands for flight i. Lists would need stores whose addresses are known late, and on many
 * processors every later load waits for those. */
typedef uint64_t flight_set;

typedef struct stream {
    _Alignas(64) float sheared_origin[3][COLUMN];
    float slope[2][COLUMN];
    uint32_t depth_axis[COLUMN], signs[COLUMN];
    candidates candidates;
    flight flights[IN_FLIGHT];
    address_map addresses;
    /* At the bottom of every stack: a leaf just past the last one, so it holds no triangles. */
    snl_reference end_of_stack;
    uint32_t waiting[SNL_BLOCK_RAYS + LANES];
    size_t waiting_count, launched;
} stream;

SNL_INLINE size_t take_flight(flight_set *set) {
    size_t index = (size_t)__builtin_ctzll(*set);
    *set &= *set - 1;
    return index;
}

SNL_INLINE unsigned count_flights(flight_set set) {
    return (unsigned)__builtin_popcountll(set);
}

SNL_INLINE void prepare_shears(const snl_block *block, stream *state, size_t first) {
    vfloat origin[3];
    vfloat direction[3];
    load_point(block->origin, first, origin);
    load_point(block->direction, first, direction);
    vmask along_x = equal(vabs(direction[0]), size_of(direction));
    vmask along_y = equal(vabs(direction[1]), size_of(direction));
    vfloat renamed[3];
    for (int axis = 0; axis < 3; axis++) {
        int x = renamed_axes[0][axis];
        int y = renamed_axes[1][axis];
        store(state->sheared_origin[axis] + first,
              choose(along_x, origin[x], choose(along_y, origin[y], origin[axis])));
        renamed[axis] =
            choose(along_x, direction[x], choose(along_y, direction[y], direction[axis]));
    }
    store(state->slope[0] + first, renamed[0] / renamed[2]);
    store(state->slope[1] + first, renamed[1] / renamed[2]);
    vfloat axis = choose(along_x, splat(0), choose(along_y, splat(1), splat(2)));
    store_ints(state->depth_axis + first, __builtin_convertvector(axis, vint));
    store_ints(state->signs + first, ((vint)direction[0] >> 31 & 1) |
                                         ((vint)direction[1] >> 31 & 2) |
                                         ((vint)direction[2] >> 31 & 4));
}

SNL_INLINE void queue_pending_rays(snl_block *block, stream *state) {
    state->waiting_count = state->launched = 0;
    for (size_t first = 0; first < block->count; first += LANES) {
        unsigned lanes = block->pending[first / GROUP_RAYS] >> first % GROUP_RAYS & ALL_LANES;
        lanes &= block->count - first < LANES ? low_bits((unsigned)(block->count - first)) : ~0U;
        lanes &= mask_bits(at_most(load(block->tmin + first), load(block->t + first)));
        if (lanes) {
            prepare_slabs(block, 1U << first / GROUP_RAYS);
            prepare_shears(block, state, first);
            vint rays = (vint){0, 1, 2, 3, 4, 5, 6, 7} + (int32_t)first;
            store_ints(state->waiting + state->waiting_count, compress(rays, lanes));
            state->waiting_count += count_bits(lanes);
        }
    }
}

/* Gives waiting rays to the idle flights, and returns those that got one. */
SNL_INLINE flight_set launch(stream *state, flight_set idle) {
    flight_set left = idle;
    size_t launched = state->launched;
    while (left && launched < state->waiting_count) {
        flight *own = &state->flights[take_flight(&left)];
        uint32_t ray = state->waiting[launched++];
        own->address = address_of(&state->addresses, SNL_ROOT);
        own->height = 1;
        own->ray = ray;
        own->order_shift = 3 * state->signs[ray];
        own->rows = near_rows_for(state->signs[ray]);
        own->stack[0] = state->end_of_stack;
        own->entries[0] = -INFINITY;
    }
    state->launched = launched;
    return idle & ~left;
}

SNL_OUT_OF_LINE void finish_alone(snl_block *block, flight *own) {
    snl_best best = search_for_nearest(block->scene, &block->rays[own->ray], block->tally);
    if (best.id != SNELL_NONE) {
        set_best_in_block(block, own->ray, best);
    }
    own->height = 1;
}

/* Takes a ray's next stop off its stack, and starts to fetch it. Returns 1 for a leaf. */
SNL_INLINE flight_set move_on(snl_block *block, const stream *state, flight *own) {
    if (SNL_RARELY(own->height > STACK_LIMIT)) {
        finish_alone(block, own);
    }
    snl_reference next = own->current = own->stack[--own->height];
    own->address = address_of(&state->addresses, next);
    prefetch_child(own->address);
    return next / SNL_IS_LEAF & 1;
}

/* Drops from the stack whatever starts beyond the ray's best hit. */
SNL_INLINE void prune_stack(flight *own, float best_t) {
    const size_t height = own->height;
    size_t kept = 0;
    size_t first = 0;
    do {
        vfloat entries = load(own->entries + first);
        size_t left = height - first;
        unsigned alive = mask_bits(at_most(entries, splat(best_t))) &
                         low_bits(left < LANES ? (unsigned)left : LANES);
        store_ints(own->stack + kept, compress(load_ints(own->stack + first), alive));
        store(own->entries + kept, (vfloat)compress((vint)entries, alive));
        kept += count_bits(alive);
        first += LANES;
    } while (first < height);
    own->height = (uint32_t)kept;
}

#endif
