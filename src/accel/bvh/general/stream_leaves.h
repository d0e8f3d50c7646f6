/* The stream kernel's visits to leaves, for sheaves.
 *
 * A flight enters an instance by going on as an inner ray, whose columns follow the block's own. It
 * keeps its stack, on which a mark tells it when to come out. */
#ifndef SNELL_ACCEL_BVH_GENERAL_STREAM_LEAVES_H
#define SNELL_ACCEL_BVH_GENERAL_STREAM_LEAVES_H

#include "accel/bvh/trace/stream_sight.h"

/* It reads as a leaf that holds no triangles. */
#define WAY_OUT UINT32_MAX

SNL_INLINE uint32_t with_ray(uint32_t tag, size_t ray) {
    return (uint32_t)(ray << RAY_SHIFT | top_of(tag));
}

/* An inner ray and its outer one share what either has learnt. */
SNL_INLINE void move_on_after_test(snl_block *block, snl_stream *state, size_t index, uint32_t tag,
                                   bool any_hit) {
    const size_t ray = ray_of(tag);
    const size_t outer = outer_ray(block->sheaf, ray);
    const float t = block->t[ray] < block->t[outer] ? block->t[ray] : block->t[outer];
    block->t[ray] = block->t[outer] = t;
    tag = !any_hit ? prune_stack(state, tag, t) : t == -INFINITY ? with_empty_stack(tag) : tag;
    move_on(block, state, index, tag);
}

/* Where no rule can reject it, a sure hit shortens the ray before it is settled. Returns the lanes
 * that can still win. */
SNL_INLINE unsigned shorten_by_sure_hits(snl_block *block, size_t ray, const findings *found,
                                         size_t index) {
    float t = block->t[ray];
    for (unsigned sure = found->sure[index]; sure;) {
        const float high = found->high[index][take_bit(&sure)];
        t = high < t ? high : t;
    }
    block->t[ray] = t;
    return found->possible[index] & ~mask_bits(less(splat(t), load_eight(found->low[index])));
}

SNL_INLINE void visit_triangles(snl_block *block, snl_stream *state, bool any_hit) {
    flight_list *list = &state->at_triangles;
    const size_t count = list->count;
    const bool has_rules = block->sheaf->errand->rules != NULL;
    pad_list(list);
    findings found;
    for (size_t first = 0; first < count; first += RUNS) {
        sight_flights(block, state, NULL, first, &found, any_hit);
    }
    uint8_t hopeful[LIST_ROOM];
    size_t hopeful_count = 0;
    for (size_t i = 0; i < count; i++) {
        move_on(block, state, i, list->tags[i]);
        hopeful[hopeful_count] = (uint8_t)i;
        hopeful_count += found.possible[i] != 0;
    }
    for (size_t h = 0; h < hopeful_count; h++) {
        const size_t i = hopeful[h];
        const size_t ray = ray_of(list->tags[i]);
        const unsigned possible =
            any_hit || has_rules ? found.possible[i] : shorten_by_sure_hits(block, ray, &found, i);
        follow_up(block, &state->triangles, ray, list->stops[i], possible, found.sure[i]);
    }
    if (has_rules) {
        settle_triangles(block, &state->triangles);
    }
    for (size_t h = 0; h < hopeful_count; h++) {
        move_on_after_test(block, state, hopeful[h], list->tags[hopeful[h]], any_hit);
    }
}

/* Returns the flight's new tag, which is the old one if the stream cannot take the ray there. */
SNL_INLINE uint32_t enter_instance(snl_block *block, snl_stream *state, uint32_t tag,
                                   uint32_t instance) {
    snl_sheaf *sheaf = block->sheaf;
    const size_t ray = ray_of(tag);
    const snl_search outer = start_search(block->scene, sheaf, ray, block->tally);
    const snl_search within = search_within(&outer, instance);
    const glance seen = glance_at(&within.aim, within.scene);
    if (SNL_RARELY(!seen.is_fit || !within.scene->walks.sheaf)) {
        return tag;
    }
    const size_t top = top_of(tag);
    const size_t inner = FIRST_INNER_RAY + top / STACK_ROOM;
    for (int axis = 0; axis < 3; axis++) {
        sheaf->origin[axis][inner] = within.aim.origin[axis];
        sheaf->direction[axis][inner] = within.aim.direction[axis];
        block->origin[axis][inner] = seen.ray.origin[axis];
        block->direction[axis][inner] = seen.ray.direction[axis];
    }
    sheaf->id[inner] = (uint32_t)ray;
    sheaf->instance[inner] = instance;
    block->tmin[inner] = block->tmin[ray];
    block->t[inner] = block->t[ray];
    block->blur[inner] = seen.blur;
    block->scenes[inner] = within.scene;
    state->stacks[top] = WAY_OUT;
    state->stacks[top + 1] = SNL_ROOT;
    state->entries[top] = -INFINITY;
    return with_ray(tag + 2, inner);
}

SNL_OUT_OF_LINE void visit_other_leaves(snl_block *block, snl_stream *state) {
    const flight_list *list = &state->at_other_leaf;
    const snl_sheaf *sheaf = block->sheaf;
    bool entered = false;
    for (size_t i = 0; i < list->count; i++) {
        const uint32_t tag = list->tags[i];
        const size_t ray = ray_of(tag);
        if (list->stops[i] == WAY_OUT) {
            move_on_after_test(block, state, i, with_ray(tag, sheaf->id[ray]), block->any_hit);
            continue;
        }
        const snl_leaf leaf = open_leaf(&block->scenes[ray]->leaves, list->stops[i]);
        unsigned lanes = 1;
        if (leaf.kind == SNL_INSTANCE) {
            const uint32_t instance = leaf_id(leaf, 0) - first_instance_id(block->scene);
            lanes = sees_instance(sheaf->errand->rules, sheaf->place[ray],
                                  &block->scene->instances[instance]);
            const uint32_t within = lanes ? enter_instance(block, state, tag, instance) : tag;
            if (within != tag) {
                move_on(block, state, i, within);
                entered = true;
                continue;
            }
        } else {
            lanes = sight_other_leaf(block, state, ray, leaf);
        }
        if (lanes) {
            examine_in_block(block, outer_ray(sheaf, ray), instance_at(sheaf, ray), list->stops[i],
                             lanes);
        }
        move_on_after_test(block, state, i, tag, block->any_hit);
    }
    for (size_t first = FIRST_INNER_RAY; entered && first < SNL_SHEAF_ROOM; first += LANES) {
        make_slabs(block, first);
        prepare_flights(block, state, first);
    }
}

/* The ray begins anew, and so does its count. */
SNL_OUT_OF_LINE void walk_alone(snl_block *block, size_t ray) {
    block->sheaf->count[ray] = 0;
    snl_search search = start_search(block->scene, block->sheaf, ray, block->tally);
    if (!is_over(&search)) {
        block->scene->walks.ray(&search);
    }
}

SNL_OUT_OF_LINE void finish_alone(snl_block *block, snl_stream *state, size_t first,
                                  unsigned lanes) {
    settle_triangles(block, &state->triangles);
    while (lanes) {
        walk_alone(block,
                   outer_ray(block->sheaf, ray_of(state->moved.tags[first + take_bit(&lanes)])));
    }
}

/* A ray that a packet has handed back counts its crossings anew. */
SNL_INLINE void open_stream(snl_block *block, snl_stream *state) {
    (void)state;
    for (unsigned group = 0; block->sheaf->errand->goal > SNL_ANY_HIT && group < block->group_count;
         group++) {
        for (unsigned rays = block->pending[group]; rays;) {
            block->sheaf->count[first_of_group(group) + take_bit(&rays)] = 0;
        }
    }
    for (size_t first = FIRST_INNER_RAY; block->scene->instances && first < SNL_SHEAF_ROOM;
         first += LANES) {
        for (int axis = 0; axis < 3; axis++) {
            store(block->origin[axis] + first, splat(1));
            store(block->direction[axis] + first, splat(1));
        }
    }
}

SNL_INLINE void close_stream(snl_block *block, snl_stream *state) {
    settle_triangles(block, &state->triangles);
}

#endif
