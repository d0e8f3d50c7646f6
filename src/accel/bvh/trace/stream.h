/* The stream kernel, for rays that have nothing in common. Eight lanes.
 *
 * A lone ray spends its time waiting for memory and recovering from mispredicted branches. Here
 * many rays are in flight, each with its own stack, and each step of the traversal is a loop over
 * those that need it. The loops hardly branch, and a node is fetched while other rays work. */
#ifndef SNELL_ACCEL_BVH_TRACE_STREAM_H
#define SNELL_ACCEL_BVH_TRACE_STREAM_H

#include "accel/bvh/trace/candidates.h"
#include "accel/bvh/trace/single.h"

#ifndef IN_FLIGHT
#define IN_FLIGHT 32
#endif
enum {
    /* A ray that would stack more than this is traced alone. */
    STACK_LIMIT = 56,
    STACK_ROOM = STACK_LIMIT + 2 * SNL_BRANCHES
};

/* At the bottom of every stack. It reads as a leaf, but not as one of triangles. */
#define END_OF_STACK UINT32_MAX

typedef struct flight {
    uint32_t ray, signs;
    uint32_t height;       /* of the stack */
    snl_reference current; /* the node or leaf to visit next */
    snl_reference stack[STACK_ROOM];
    float entries[STACK_ROOM];
} flight;

typedef struct flight_list {
    flight *flights[IN_FLIGHT + 1];
    size_t count;
} flight_list;

typedef struct stream {
    _Alignas(64) float sheared_origin[3][COLUMN];
    float slope[2][COLUMN];
    uint32_t depth_axis[COLUMN], signs[COLUMN];
    candidates candidates;
    flight flights[IN_FLIGHT];
    flight_list at_node, at_leaf, moved;
    uint32_t waiting[SNL_BLOCK_RAYS + LANES];
    size_t waiting_count, launched;
} stream;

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

/* Gives the flight the next waiting ray, if there is one. */
SNL_INLINE void launch(stream *state, flight *own) {
    if (state->launched < state->waiting_count) {
        own->ray = state->waiting[state->launched++];
        own->signs = state->signs[own->ray];
        own->stack[0] = END_OF_STACK;
        own->entries[0] = -INFINITY;
        own->height = 1;
        own->current = SNL_ROOT;
        state->at_node.flights[state->at_node.count++] = own;
    }
}

SNL_OUT_OF_LINE void finish_alone(snl_block *block, flight *own) {
    snl_best best = search_for_nearest(block->scene, &block->rays[own->ray], block->tally);
    if (best.id != SNELL_NONE) {
        set_best_in_block(block, own->ray, best);
    }
    own->height = 1;
}

/* Stacks the children that the ray enters, the nearest on top. */
SNL_INLINE void visit_node(snl_block *block, const snl_node *nodes, flight *own, bool any_hit) {
    const size_t ray = own->ray;
    const snl_node *node = node_at(nodes, own->current);
    slab slabs[3];
    for (int axis = 0; axis < 3; axis++) {
        slabs[axis] = (slab){splat(block->inverse[axis][ray]), splat(block->near_offset[axis][ray]),
                             splat(block->far_offset[axis][ray])};
    }
    box_visits visits =
        visit_children(node, slabs, own->signs, splat(block->tmin[ray]), splat(block->t[ray]));
    const size_t height = own->height;
    unsigned entered;
    if (any_hit) {
        entered = mask_bits(at_most(visits.entry, visits.exit));
        store_ints(own->stack + height, compress(load_ints(node->children), entered));
    } else {
        /* Zero has one sign in a block's spans, so the difference is never -0 for a true hit. */
        vint order = load_ints(node->order) >> (3 * own->signs);
        vint length = permute((vint)(visits.exit - visits.entry), order);
        entered = mask_bits(sign_is_set((vfloat)length)) ^ ALL_LANES;
        order = compress(order, entered);
        store_ints(own->stack + height, permute(load_ints(node->children), order));
        store(own->entries + height, (vfloat)permute((vint)visits.entry, order));
    }
    own->height = (uint32_t)height + count_bits(entered);
}

/* Takes each moved ray's next stop off its stack, and lists the ray by what that is. */
SNL_INLINE void pop_moved(snl_block *block, stream *state) {
    const snell_scene *scene = block->scene;
    size_t at_node = state->at_node.count;
    size_t at_leaf = state->at_leaf.count;
    const size_t count = state->moved.count;
    for (size_t i = 0; i < count; i++) {
        flight *own = state->moved.flights[i];
        if (SNL_RARELY(own->height > STACK_LIMIT)) {
            finish_alone(block, own);
        }
        snl_reference next = own->current = own->stack[--own->height];
        prefetch_child(scene, next);
        size_t is_leaf = (next & SNL_IS_LEAF) != 0;
        state->at_node.flights[at_node] = own;
        state->at_leaf.flights[at_leaf] = own;
        at_node += 1 - is_leaf;
        at_leaf += is_leaf;
    }
    state->at_node.count = at_node;
    state->at_leaf.count = at_leaf;
    state->moved.count = 0;
}

/* Drops from the stack whatever starts beyond the ray's best hit. */
SNL_INLINE void prune_stack(flight *own, float best_t) {
    size_t kept = 0;
    for (size_t first = 0; first < own->height; first += LANES) {
        vfloat entries = load(own->entries + first);
        size_t left = own->height - first;
        unsigned alive = mask_bits(at_most(entries, splat(best_t))) &
                         low_bits(left < LANES ? (unsigned)left : LANES);
        store_ints(own->stack + kept, compress(load_ints(own->stack + first), alive));
        store(own->entries + kept, (vfloat)compress((vint)entries, alive));
        kept += count_bits(alive);
    }
    own->height = (uint32_t)kept;
}

SNL_INLINE unsigned filter_for_flight(const stream *state, const flight *own, snl_leaf leaf) {
    sheared_ray ray;
    for (int axis = 0; axis < 3; axis++) {
        ray.origin[axis] = splat(state->sheared_origin[axis][own->ray]);
    }
    for (int axis = 0; axis < 2; axis++) {
        ray.slope[axis] = splat(state->slope[axis][own->ray]);
    }
    return filter_leaf(leaf, &ray, state->depth_axis[own->ray]);
}

SNL_INLINE void after_hit_test(const snl_block *block, flight *own, bool any_hit) {
    if (any_hit) {
        own->height = block->id[own->ray] == SNELL_NONE ? own->height : 1;
    } else {
        prune_stack(own, block->t[own->ray]);
    }
}

SNL_INLINE void visit_triangle_leaves(snl_block *block, stream *state, flight *const *flights,
                                      size_t count, bool any_hit) {
    const snl_leaves *leaves = &block->scene->leaves;
    flight *hopeful[IN_FLIGHT + 1];
    unsigned lanes[IN_FLIGHT + 1];
    size_t hopeful_count = 0;
    for (size_t i = 0; i < count; i++) {
        flight *own = flights[i];
        unsigned passed =
            filter_for_flight(state, own, open_leaf_of_kind(leaves, own->current, SNL_TRIANGLE));
        hopeful[hopeful_count] = own;
        lanes[hopeful_count] = passed;
        hopeful_count += passed != 0;
    }
    if (hopeful_count == 0) {
        return;
    }
    for (size_t i = 0; i < hopeful_count; i++) {
        add_candidates(block, &state->candidates, hopeful[i]->ray,
                       open_leaf_of_kind(leaves, hopeful[i]->current, SNL_TRIANGLE), lanes[i]);
    }
    settle_candidates(block, &state->candidates);
    for (size_t i = 0; i < hopeful_count; i++) {
        after_hit_test(block, hopeful[i], any_hit);
    }
}

SNL_OUT_OF_LINE void visit_other_leaf(snl_block *block, stream *state, flight *own) {
    snl_leaf leaf = open_leaf(&block->scene->leaves, own->current);
    unsigned passed = filter_for_flight(state, own, leaf);
    if (passed) {
        search_leaf_in_block(block, own->ray, leaf, passed);
        after_hit_test(block, own, block->any_hit);
    }
    state->moved.flights[state->moved.count++] = own;
}

SNL_INLINE void visit_leaves(snl_block *block, stream *state, bool any_hit) {
    flight *others[IN_FLIGHT + 1];
    size_t other_count = 0;
    size_t triangle_count = 0;
    for (size_t i = 0; i < state->at_leaf.count; i++) {
        flight *own = state->at_leaf.flights[i];
        size_t triangles = holds_triangles(&block->scene->leaves, own->current);
        state->moved.flights[triangle_count] = own;
        others[other_count] = own;
        triangle_count += triangles;
        other_count += 1 - triangles;
    }
    state->at_leaf.count = 0;
    state->moved.count = triangle_count;
    visit_triangle_leaves(block, state, state->moved.flights, triangle_count, any_hit);
    for (size_t i = 0; i < other_count; i++) {
        if (others[i]->current == END_OF_STACK) {
            launch(state, others[i]);
        } else {
            visit_other_leaf(block, state, others[i]);
        }
    }
}

SNL_INLINE void visit_nodes(snl_block *block, stream *state, bool any_hit) {
    const snl_node *nodes = block->scene->nodes;
    const size_t count = state->at_node.count;
    for (size_t i = 0; i < count; i++) {
        flight *own = state->moved.flights[i] = state->at_node.flights[i];
        visit_node(block, nodes, own, any_hit);
    }
    state->moved.count = count;
    state->at_node.count = 0;
}

#ifndef LEAF_QUORUM
#define LEAF_QUORUM 16
#endif

SNL_INLINE void fly(snl_block *block, stream *state, bool any_hit) {
    state->at_node.count = state->at_leaf.count = state->moved.count = 0;
    for (size_t i = 0; i < IN_FLIGHT; i++) {
        launch(state, &state->flights[i]);
    }
    while (state->at_node.count + state->at_leaf.count > 0) {
        /* Taking the longer list keeps the loops long. */
        if (state->at_node.count >= state->at_leaf.count) {
            visit_nodes(block, state, any_hit);
        } else {
            visit_leaves(block, state, any_hit);
        }
        pop_moved(block, state);
    }
}

void FOR_THIS_ISA(snl_stream)(snl_block *block) {
    stream state;
    queue_pending_rays(block, &state);
    start_candidates(&state.candidates);
    if (block->any_hit) {
        fly(block, &state, true);
    } else {
        fly(block, &state, false);
    }
}

#endif
