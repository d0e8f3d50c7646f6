/* The top of a scene with instances, for a vector of rays that start close together. Whichever way
 * they run, they all enter the boxes around their origins, so those are opened once for them all.
 * Each ray is left with a list of what it enters from there, and many a list is empty. */
#ifndef SNELL_ACCEL_BVH_GENERAL_SCOUT_H
#define SNELL_ACCEL_BVH_GENERAL_SCOUT_H

#include "accel/bvh/trace/flight.h"

/* Opening a node for a vector costs about what it does for this many rays in the stream. */
enum { FEWEST_SCOUTS = 4, MOST_SIGHTS = MOST_FIRST_STOPS * LANES };

typedef struct scouts {
    slab slabs[3];
    vfloat tmin, tmax;
} scouts;

typedef struct opened_node {
    vfloat entries[SNL_BRANCHES];
    unsigned lanes[SNL_BRANCHES];
    unsigned entered, around; /* the children that any ray enters, and that enough start within */
} opened_node;

SNL_INLINE void open_node(const scouts *rays, const snl_node *node, unsigned lanes,
                          opened_node *opened) {
    opened->entered = opened->around = 0;
    for (unsigned child = 0; child < SNL_BRANCHES; child++) {
        vfloat near[3];
        vfloat far[3];
        for (int axis = 0; axis < 3; axis++) {
            const vmask backward = sign_is_set(rays->slabs[axis].inverse);
            const vfloat lower = splat(node->planes[axis][0][child]);
            const vfloat upper = splat(node->planes[axis][1][child]);
            near[axis] = choose(backward, upper, lower);
            far[axis] = choose(backward, lower, upper);
        }
        const box_visits visits =
            visit_boxes(rays->slabs, near, far, rays->tmin, rays->tmax, false);
        const unsigned entering = mask_bits(at_most(visits.entry, visits.exit)) & lanes;
        const unsigned within = mask_bits(at_most(visits.entry, rays->tmin)) & entering;
        opened->entries[child] = visits.entry;
        opened->lanes[child] = entering;
        opened->entered |= (unsigned)(entering != 0) << child;
        opened->around |= (unsigned)(count_bits(within) >= FEWEST_SCOUTS) << child;
    }
}

/* Those of the lanes that may come to a leaf below a node. */
static unsigned scout_part(const scouts *rays, const snl_node *nodes, snl_reference reference,
                           unsigned lanes) {
    if ((reference & SNL_IS_LEAF) || count_bits(lanes) < FEWEST_SCOUTS) {
        return lanes;
    }
    const snl_node *node = node_at(nodes, reference);
    opened_node opened;
    open_node(rays, node, lanes, &opened);
    unsigned kept = 0;
    for (unsigned child = 0; child < SNL_BRANCHES; child++) {
        kept |= opened.lanes[child] & ((opened.around >> child & 1) - 1);
    }
    for (unsigned around = opened.around; around;) {
        const unsigned child = take_bit(&around);
        kept |= scout_part(rays, nodes, node->children[child], opened.lanes[child] & ~kept);
    }
    return kept;
}

/* What the rays of one vector enter, mostly from the farthest to the nearest. */
typedef struct scouting {
    scouts rays;
    _Alignas(64) uint32_t lanes[MOST_SIGHTS + LANES];
    snl_reference stops[MOST_SIGHTS + LANES];
    float entries[MOST_SIGHTS + LANES];
    size_t count, first;
    const snl_block *block;
} scouting;

/* apply_columns for one axis of the result, and half a vector of rays. */
SNL_INLINE vdouble apply_row(const double columns[3][3], int axis, const vdouble vector[3]) {
    return columns[0][axis] * vector[0] + columns[1][axis] * vector[1] +
           columns[2][axis] * vector[2];
}

/* The rays are moved as by enter_instance, to the same bits. */
static unsigned scout_instance(const scouting *work, const snl_instance *placed, unsigned lanes) {
    const snl_sheaf *sheaf = work->block->sheaf;
    const snell_scene *part = placed->part;
    if (!part->walks.sheaf) {
        return lanes;
    }
    vdouble offsets[2][3];
    vdouble headings[2][3];
    for (size_t half = 0; half < 2; half++) {
        for (int axis = 0; axis < 3; axis++) {
            const size_t first = work->first + half * HALF;
            offsets[half][axis] =
                load_doubles(sheaf->origin[axis] + first) - placed->translation[axis];
            headings[half][axis] = load_doubles(sheaf->direction[axis] + first);
        }
    }
    vfloat origin[3];
    vfloat direction[3];
    for (int axis = 0; axis < 3; axis++) {
        origin[axis] = narrow(apply_row(placed->inverse, axis, offsets[0]) - part->anchor[axis],
                              apply_row(placed->inverse, axis, offsets[1]) - part->anchor[axis]);
        direction[axis] = narrow(apply_row(placed->inverse, axis, headings[0]),
                                 apply_row(placed->inverse, axis, headings[1]));
    }
    const vfloat origin_size = size_of(origin);
    const vfloat speed = size_of(direction);
    const unsigned fit =
        mask_bits(at_most(vmax(origin_size, speed), splat(LARGEST_GLANCE)) &
                  at_most(vmax(origin_size, splat(part->reach)), speed * LONGEST_FLOAT_DISTANCE));
    scouts inner = {.tmin = work->rays.tmin, .tmax = work->rays.tmax};
    for (int axis = 0; axis < 3; axis++) {
        inner.slabs[axis] = make_slab(origin[axis], direction[axis],
                                      origin_size * work->block->scene->looseness, speed);
    }
    return (lanes & ~fit) | scout_part(&inner, part->nodes, SNL_ROOT, lanes & fit);
}

SNL_INLINE void note_stop(scouting *work, snl_reference stop, unsigned lanes, vfloat entries) {
    const size_t place = work->count < MOST_SIGHTS ? work->count : MOST_SIGHTS;
    store_ints(work->lanes + place, compress(lane_numbers(), lanes));
    store_ints(work->stops + place, splat_int(stop));
    store(work->entries + place, (vfloat)compress((vint)entries, lanes));
    work->count += count_bits(lanes);
}

static void scout_node(scouting *work, snl_reference reference, unsigned lanes) {
    const snell_scene *scene = work->block->scene;
    const snl_node *node = node_at(scene->nodes, reference);
    opened_node opened;
    open_node(&work->rays, node, lanes, &opened);
    for (unsigned beside = opened.entered & ~opened.around; beside;) {
        const unsigned child = take_bit(&beside);
        note_stop(work, node->children[child], opened.lanes[child], opened.entries[child]);
    }
    for (unsigned around = opened.around; around && work->count <= MOST_SIGHTS;) {
        const unsigned child = take_bit(&around);
        const snl_reference stop = node->children[child];
        if (!(stop & SNL_IS_LEAF)) {
            scout_node(work, stop, opened.lanes[child]);
        } else if (holds_instance(scene, stop)) {
            note_stop(work, stop,
                      scout_instance(work, &scene->instances[instance_in(scene, stop)],
                                     opened.lanes[child]),
                      opened.entries[child]);
        } else {
            note_stop(work, stop, opened.lanes[child], opened.entries[child]);
        }
    }
}

/* Lists the first stops of some rays, whose slabs are made. Returns those that have any. */
SNL_OUT_OF_LINE unsigned scout_rays(const snl_block *block, snl_stream *state, size_t first,
                                    unsigned lanes) {
    scouting work;
    for (int axis = 0; axis < 3; axis++) {
        work.rays.slabs[axis] =
            (slab){load(block->inverse[axis] + first), load(block->near_offset[axis] + first),
                   load(block->far_offset[axis] + first)};
    }
    work.rays.tmin = load(block->tmin + first);
    work.rays.tmax = load(block->t + first);
    work.count = 0;
    work.first = first;
    work.block = block;
    scout_node(&work, SNL_ROOT, lanes);

    uint32_t *counts = state->first_stop_counts + first;
    if (SNL_RARELY(work.count > MOST_SIGHTS)) {
        store_ints(counts, splat_int(MOST_FIRST_STOPS + 1));
        return lanes;
    }
    store_ints(counts, splat_int(0));
    unsigned going = 0;
    for (size_t i = 0; i < work.count; i++) {
        const uint32_t lane = work.lanes[i];
        const size_t place = counts[lane]++ % MOST_FIRST_STOPS;
        state->first_stops[first + lane].stops[place] = work.stops[i];
        state->first_stops[first + lane].entries[place] = work.entries[i];
        going |= 1U << lane;
    }
    return going;
}

/* Stacks the first stops of the flights that were launched. One with too many starts at the root.
 */
SNL_OUT_OF_LINE void take_off(const snl_block *block, snl_stream *state) {
    for (size_t i = 0; i < state->at_start.count; i++) {
        const uint32_t tag = state->at_start.tags[i];
        const first_stops *listed = &state->first_stops[ray_of(tag)];
        uint32_t count = state->first_stop_counts[ray_of(tag)];
        if (SNL_RARELY(count > MOST_FIRST_STOPS)) {
            state->stacks[top_of(tag)] = SNL_ROOT;
            count = 1;
        } else {
            memcpy(state->stacks + top_of(tag), listed->stops, sizeof listed->stops);
            memcpy(state->entries + top_of(tag), listed->entries, sizeof listed->entries);
        }
        move_on(block, state, i, tag + count, true);
    }
}

#endif
