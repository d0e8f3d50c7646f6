/* A sheaf through the packet and stream kernels, which see its rays as floats. */
#ifndef SNELL_ACCEL_BVH_GENERAL_ANSWER_SHEAF_H
#define SNELL_ACCEL_BVH_GENERAL_ANSWER_SHEAF_H

#include "accel/bvh/trace/trace_block.h"
#include "accel/isa/walks.h"

typedef struct half_glance {
    vdouble origin[3], direction[3], tmin, tmax, moved;
    half_mask good;
} half_glance;

/* Half a vector of rays, in the order of a snell_ray64's fields. */
SNL_INLINE void load_rays(const snl_sheaf *sheaf, size_t first, int half, vdouble columns[8]) {
    if (sheaf->given.doubles && sheaf->is_run && first + LANES <= sheaf->length) {
        const snell_ray64 *run = sheaf->given.doubles + sheaf->place[first] + (size_t)half * HALF;
        const double *rays[HALF];
        for (size_t lane = 0; lane < HALF; lane++) {
            rays[lane] = (const double *)&run[lane];
        }
        load_double_columns(rays, columns);
    } else if (sheaf->given.doubles) {
        const double *rays[HALF];
        for (size_t lane = 0; lane < HALF; lane++) {
            rays[lane] = (const double *)&sheaf->given
                             .doubles[sheaf->place[first + (size_t)half * HALF + lane]];
        }
        load_double_columns(rays, columns);
    } else if (sheaf->given.floats) {
        const float *rays[LANES];
        for (size_t lane = 0; lane < LANES; lane++) {
            rays[lane] = (const float *)&sheaf->given.floats[sheaf->place[first + lane]];
        }
        vfloat narrow_columns[8];
        load_columns(rays, 0, narrow_columns);
        load_columns(rays, 4, narrow_columns + 4);
        for (int i = 0; i < 8; i++) {
            columns[i] = widen(half_of(narrow_columns[i], half));
        }
    } else {
        first += (size_t)half * HALF;
        for (int axis = 0; axis < 3; axis++) {
            columns[axis] = load_doubles(sheaf->origin[axis] + first);
            columns[4 + axis] = load_doubles(sheaf->direction[axis] + first);
        }
        columns[3] = load_doubles(sheaf->tmin + first);
        columns[7] = load_doubles(sheaf->t + first);
    }
}

/* open_ray's checks. */
SNL_INLINE half_glance open_half(snl_sheaf *sheaf, const snell_scene *scene, size_t first,
                                 int side) {
    vdouble columns[8];
    load_rays(sheaf, first, side, columns);
    const vmask present =
        less_ints(lane_numbers() + (int32_t)first, splat_int((uint32_t)sheaf->length));
    first += (size_t)side * HALF;
    half_glance half = {.tmin = columns[3],
                        .good = at_most_double(columns[3], columns[7]) & widen_mask(present, side)};
    for (int axis = 0; axis < 3; axis++) {
        store_doubles(sheaf->origin[axis] + first, columns[axis]);
        store_doubles(sheaf->direction[axis] + first, columns[4 + axis]);
        half.good &=
            at_most_double(vabs_double(columns[axis]), splat_double(SNL_LARGEST_DOUBLE)) &
            at_most_double(vabs_double(columns[4 + axis]), splat_double(SNL_LARGEST_DOUBLE));
        half.origin[axis] = columns[axis] - scene->anchor[axis];
        half.direction[axis] = columns[4 + axis];
    }
    for (int axis = 0; axis < 3 && !scene->doubles && !sheaf->given.floats; axis++) {
        half.moved = greater_double(
            half.moved, vabs_double(half.origin[axis] - round_to_floats(half.origin[axis])));
    }
    half.good &= less_double(splat_double(0), largest_size(half.direction));
    const vdouble longest = splat_double(longest_distance(sheaf->errand));
    half.tmax =
        choose_double(half.good, lesser_double(columns[7], longest), splat_double(-INFINITY));
    store_doubles(sheaf->tmin + first, greater_double(half.tmin, -longest));
    store_doubles(sheaf->t + first, half.tmax);
    return half;
}

/* open_ray and glance_at for a vector of rays. Returns those that the kernels must trace. `largest`
 * follows their directions and blurs. */
SNL_INLINE unsigned read_rays(snl_block *block, size_t first, vfloat largest[4]) {
    snl_sheaf *sheaf = block->sheaf;
    const snell_scene *scene = block->scene;
    const half_glance low = open_half(sheaf, scene, first, 0);
    const half_glance high = open_half(sheaf, scene, first, 1);
    vfloat origin[3];
    vfloat direction[3];
    for (int axis = 0; axis < 3; axis++) {
        origin[axis] = narrow(low.origin[axis], high.origin[axis]);
        direction[axis] = narrow(low.direction[axis], high.direction[axis]);
        store(block->origin[axis] + first, origin[axis]);
        store(block->direction[axis] + first, direction[axis]);
    }
    const vfloat blur = BLUR_OF(scene, narrow(low.moved, high.moved), size_of(origin));
    store(block->blur + first, blur);
    store(block->tmin + first, vmax(narrow(low.tmin, high.tmin), splat(-FLT_MAX)) + 0.0F);
    store(block->t + first, vmin(narrow(low.tmax, high.tmax), splat(FLT_MAX)) + 0.0F);
    store(sheaf->u + first, splat(0));
    store(sheaf->v + first, splat(0));
    store_ints(sheaf->id + first, splat_int(SNELL_NONE));
    store_ints(sheaf->instance + first, splat_int(SNELL_NONE));
    store_ints((uint32_t *)sheaf->count + first, splat_int(0));

    const vmask good = narrow_mask(low.good, high.good);
    const vmask fit = at_most(vmax(size_of(origin), splat(scene->reach)),
                              size_of(direction) * LONGEST_FLOAT_DISTANCE);
    for (int i = 0; i < 4; i++) {
        largest[i] = choose(good, vmax(i < 3 ? vabs(direction[i]) : blur, largest[i]), largest[i]);
    }
    for (unsigned unfit = mask_bits(good & ~fit); SNL_RARELY(unfit);) {
        walk_alone(block, first + take_bit(&unfit));
    }
    return mask_bits(good & fit);
}

void FOR_THIS_ISA(snl_answer)(const snell_scene *scene, snl_sheaf *sheaf, snl_pilot *pilot) {
    snl_block block;
    block.scene = scene;
    block.sheaf = sheaf;
    block.tally = &pilot->tally;
    block.count = sheaf->length;
    block.group_count = (sheaf->length + GROUP_RAYS - 1) / GROUP_RAYS;
    block.any_hit = sheaf->errand->goal != SNL_NEAREST_HIT;
    block.trusts_floats = trusts_floats(sheaf->errand);
    block.next_rays = sheaf->coming;
    block.hits = sheaf->going;
    /* The last group is filled up with rays that count as bad, and so joins no packet. */
    for (size_t ray = block.count; ray % GROUP_RAYS != 0; ray++) {
        put_ray(sheaf, ray, &(snell_ray64){0}, sheaf->place[0]);
    }
    sheaf->count[NO_RAY] = 0;
    vfloat largest[4] = {0};
    for (unsigned group = 0; group < block.group_count; group++) {
        unsigned pending = 0;
        for (unsigned i = 0; i < GROUP_RAYS; i += LANES) {
            pending |= read_rays(&block, first_of_group(group) + i, largest) << i;
        }
        block.pending[group] = (uint16_t)pending;
    }
    block.largest_blur = largest_lane(largest[3]);
    for (int axis = 0; axis < 3; axis++) {
        block.largest_direction[axis] = largest_lane(largest[axis]) * (1 + 0x1p-20) + FLT_TRUE_MIN;
    }
    trace_block(&block, pilot);
}

#endif
