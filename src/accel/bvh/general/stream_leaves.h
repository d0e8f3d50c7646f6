/* The stream kernel's visits to leaves, for sheaves.
 *
 * A flight enters an instance by going on as an inner ray, whose columns follow the block's own. It
 * keeps its stack, and comes out when that is as low as before. */
#ifndef SNELL_ACCEL_BVH_GENERAL_STREAM_LEAVES_H
#define SNELL_ACCEL_BVH_GENERAL_STREAM_LEAVES_H

#include "accel/bvh/trace/stream_sight.h"

/* An inner ray and its outer one share what either has learnt. Only the ray's own part of the stack
 * is pruned, so that the floor stays. */
SNL_INLINE void move_on_after_test(snl_block *block, snl_stream *state, size_t index, uint32_t tag,
                                   bool any_hit, bool nested) {
    const size_t ray = ray_of(tag);
    const size_t outer = outer_ray(block, ray, nested);
    const float t = block->t[ray] < block->t[outer] ? block->t[ray] : block->t[outer];
    block->t[ray] = block->t[outer] = t;
    if (any_hit) {
        tag = t == -INFINITY ? with_empty_stack(tag) : tag;
    } else {
        const size_t bottom = top_of(tag) & ~(size_t)(STACK_ROOM - 1);
        tag = prune_stack(state, tag,
                          nested && block->floor[ray] > bottom ? block->floor[ray] : bottom, t);
    }
    move_on(block, state, index, tag, nested);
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

/* Takes sure hits without a branch, where they need only counting. Returns the flight's tag. */
SNL_INLINE uint32_t count_sure_hits(snl_block *block, snl_reference stop, uint32_t tag,
                                    findings *found, size_t index, bool nested) {
    snl_sheaf *sheaf = block->sheaf;
    const size_t outer = outer_ray(block, ray_of(tag), nested);
    const unsigned sure = found->sure[index];
    found->sure[index] = 0;
    if (sheaf->errand->goal != SNL_ANY_HIT) {
        sheaf->count[outer] += (int32_t)count_bits(sure);
        found->possible[index] &= (uint8_t)~sure;
        return tag;
    }
    const uint32_t blocked = -(uint32_t)(sure != 0);
    const snl_leaf leaf =
        open_leaf_of_kind(&scene_at(block, ray_of(tag), nested)->leaves, stop, SNL_TRIANGLE);
    const size_t target = SNL_BLOCK_RAYS ^ ((SNL_BLOCK_RAYS ^ outer) & blocked);
    end_search(sheaf, target, instance_at(block, ray_of(tag), nested),
               leaf_id(leaf, first_bit(sure | 0x80)));
    found->possible[index] &= (uint8_t)~blocked;
    return tag ^ ((tag ^ with_empty_stack(tag)) & blocked);
}

SNL_INLINE void visit_triangles_of(snl_block *block, snl_stream *state, bool any_hit, bool nested) {
    flight_list *list = &state->at_triangles;
    const snl_leaves leaves = block->scene->leaves;
    const size_t count = list->count;
    const bool has_rules = block->sheaf->errand->rules != NULL;
    const bool only_counts = any_hit && block->trusts_floats && !block->sheaf->ledger;
    pad_list(list);
    findings found;
    for (size_t first = 0; first < count; first += RUNS) {
        sight_flights(block, state, &leaves, first, &found, any_hit, nested);
    }
    uint8_t hopeful[LIST_ROOM];
    size_t hopeful_count = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t tag = list->tags[i];
        move_on(block, state, i,
                only_counts ? count_sure_hits(block, list->stops[i], tag, &found, i, nested) : tag,
                nested);
        hopeful[hopeful_count] = (uint8_t)i;
        hopeful_count += found.possible[i] != 0;
    }
    for (size_t h = 0; h < hopeful_count; h++) {
        const size_t i = hopeful[h];
        const size_t ray = ray_of(list->tags[i]);
        const unsigned possible =
            any_hit || has_rules ? found.possible[i] : shorten_by_sure_hits(block, ray, &found, i);
        follow_up(block, &state->triangles, ray, list->stops[i], possible,
                  any_hit ? found.sure[i] : 0, nested);
    }
    if (has_rules) {
        settle_triangles(block, &state->triangles);
    }
    for (size_t h = 0; h < hopeful_count && (!any_hit || has_rules); h++) {
        move_on_after_test(block, state, hopeful[h], list->tags[hopeful[h]], any_hit, nested);
    }
}

SNL_INLINE void visit_triangles(snl_block *block, snl_stream *state, bool any_hit) {
    if (is_nested(block)) {
        visit_triangles_of(block, state, any_hit, true);
    } else {
        visit_triangles_of(block, state, any_hit, false);
    }
}

typedef double four_doubles __attribute__((vector_size(32)));

/* apply_columns, with an axis in each lane. The fourth holds anything finite. */
SNL_INLINE void move_vector(const snl_instance *placed, double x, double y, double z,
                            double result[4]) {
    four_doubles columns[3];
    for (int i = 0; i < 3; i++) {
        memcpy(&columns[i],
               (const char *)placed + offsetof(snl_instance, inverse) + i * sizeof *placed->inverse,
               sizeof *columns);
    }
    const four_doubles moved = columns[0] * x + columns[1] * y + columns[2] * z;
    memcpy(result, &moved, sizeof moved);
}

/* Returns the flight's new tag, which is the old one if the stream cannot take the ray there. */
SNL_INLINE uint32_t enter_instance(snl_block *block, snl_stream *state, uint32_t tag,
                                   uint32_t instance) {
    const snl_sheaf *sheaf = block->sheaf;
    const snl_instance *placed = &block->scene->instances[instance];
    const size_t ray = ray_of(tag);
    const size_t top = top_of(tag);
    const size_t place = FIRST_INNER_RAY + top / STACK_ROOM;
    inner_ray *inner = &block->inner[top / STACK_ROOM];
    move_vector(placed, sheaf->origin[0][ray] - placed->translation[0],
                sheaf->origin[1][ray] - placed->translation[1],
                sheaf->origin[2][ray] - placed->translation[2], inner->origin);
    move_vector(placed, sheaf->direction[0][ray], sheaf->direction[1][ray],
                sheaf->direction[2][ray], inner->direction);
    const glance seen = glance_at(inner->origin, inner->direction, placed->part, true);
    if (SNL_RARELY(!seen.is_fit || !placed->part->walks.sheaf)) {
        return tag;
    }
    for (int axis = 0; axis < 3; axis++) {
        block->origin[axis][place] = seen.origin[axis];
        block->direction[axis][place] = seen.direction[axis];
    }
    inner->instance = instance;
    block->outer[place] = (uint32_t)ray;
    block->floor[place] = (uint32_t)top;
    block->tmin[place] = block->tmin[ray];
    block->t[place] = block->t[ray];
    block->blur[place] = seen.blur;
    block->scenes[place] = placed->part;
    state->stacks[top] = SNL_ROOT;
    return with_ray(tag + 1, place);
}

SNL_OUT_OF_LINE void visit_other_leaf(snl_block *block, snl_stream *state, size_t index) {
    const bool nested = is_nested(block);
    const snl_reference stop = state->at_other_leaf.stops[index];
    const uint32_t tag = state->at_other_leaf.tags[index];
    const size_t ray = ray_of(tag);
    const unsigned lanes =
        sight_other_leaf(block, state, ray, open_leaf(&scene_at(block, ray, nested)->leaves, stop));
    if (lanes) {
        examine_in_block(block, outer_ray(block, ray, nested), instance_at(block, ray, nested),
                         stop, lanes);
    }
    move_on_after_test(block, state, index, tag, block->any_hit, nested);
}

/* An instance may have waited below a floor, where no hit pruned it. */
SNL_OUT_OF_LINE void visit_other_leaves(snl_block *block, snl_stream *state) {
    const flight_list *list = &state->at_other_leaf;
    const snell_scene *scene = block->scene;
    const snell_query *rules = block->sheaf->errand->rules;
    uint8_t near[LIST_ROOM];
    size_t near_count = 0;
    for (size_t i = 0; i < list->count; i++) {
        const uint32_t tag = list->tags[i];
        move_on(block, state, i, tag, is_nested(block));
        near[near_count] = (uint8_t)i;
        near_count += block->any_hit || state->entries[top_of(tag)] <= block->t[ray_of(tag)];
    }
    for (size_t n = 0; n < near_count; n++) {
        const size_t i = near[n];
        const uint32_t tag = list->tags[i];
        uint32_t within = tag;
        if (ray_of(tag) < FIRST_INNER_RAY && holds_instance(scene, list->stops[i])) {
            const uint32_t instance = instance_in(scene, list->stops[i]);
            if (!sees_instance(rules, block->sheaf->place[ray_of(tag)],
                               &scene->instances[instance])) {
                continue;
            }
            within = enter_instance(block, state, tag, instance);
        }
        if (within != tag) {
            move_on(block, state, i, within, true);
        } else {
            visit_other_leaf(block, state, i);
        }
    }
    for (size_t first = FIRST_INNER_RAY; is_nested(block) && first < COLUMN; first += LANES) {
        make_slabs(block, first);
        prepare_flights(block, state, first);
    }
}

/* The ray begins anew. So does its count, unless a ledger knows what is in that. */
SNL_OUT_OF_LINE void walk_alone(snl_block *block, size_t ray) {
    snl_sheaf *sheaf = block->sheaf;
    sheaf->count[ray] = sheaf->ledger ? sheaf->count[ray] : 0;
    snl_search search = start_search(block->scene, sheaf, ray, block->tally);
    if (!is_over(&search)) {
        block->scene->walks.ray(&search);
    }
}

SNL_OUT_OF_LINE void finish_alone(snl_block *block, snl_stream *state, size_t first,
                                  unsigned lanes) {
    settle_triangles(block, &state->triangles);
    while (lanes) {
        walk_alone(block, outer_ray(block, ray_of(state->moved.tags[first + take_bit(&lanes)]),
                                    is_nested(block)));
    }
}

/* A ray that a packet has handed back begins anew too. */
SNL_INLINE void open_stream(snl_block *block, snl_stream *state) {
    state->at_start.count = 0;
    snl_sheaf *sheaf = block->sheaf;
    for (size_t first = 0; first < block->count && !sheaf->ledger; first += LANES) {
        const vint pending =
            splat_int(block->pending[first / GROUP_RAYS] >> first % GROUP_RAYS) >> lane_numbers() &
            1;
        uint32_t *counts = (uint32_t *)sheaf->count + first;
        store_ints(counts, load_ints(counts) & (pending - 1));
    }
    if (!is_nested(block)) {
        return;
    }
    for (uint32_t ray = 0; ray < block->count; ray++) {
        block->scenes[ray] = block->scene;
        block->outer[ray] = ray;
        block->floor[ray] = 0;
    }
    for (size_t first = FIRST_INNER_RAY; first < COLUMN; first += LANES) {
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
