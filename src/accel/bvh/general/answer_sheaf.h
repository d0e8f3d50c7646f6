/* A sheaf through the packet and stream kernels, which see its rays as floats. */
#ifndef SNELL_ACCEL_BVH_GENERAL_ANSWER_SHEAF_H
#define SNELL_ACCEL_BVH_GENERAL_ANSWER_SHEAF_H

#include "accel/bvh/trace/trace_block.h"
#include "accel/isa/walks.h"

typedef struct half_glance {
    vdouble origin[3], direction[3], tmin, tmax, moved;
    vlong good;
} half_glance;

/* open_ray's checks. */
SNL_INLINE half_glance open_half(snl_sheaf *sheaf, const snell_scene *scene, size_t first) {
    half_glance half = {.tmin = load_doubles(sheaf->tmin + first),
                        .tmax = load_doubles(sheaf->t + first)};
    half.good = half.tmin <= half.tmax;
    for (int axis = 0; axis < 3; axis++) {
        const vdouble origin = load_doubles(sheaf->origin[axis] + first);
        half.direction[axis] = load_doubles(sheaf->direction[axis] + first);
        half.good &= (vabs_double(origin) <= SNL_LARGEST_DOUBLE) &
                     (vabs_double(half.direction[axis]) <= SNL_LARGEST_DOUBLE);
        half.origin[axis] = origin - scene->anchor[axis];
        half.moved = greater_double(
            half.moved, vabs_double(half.origin[axis] - round_to_floats(half.origin[axis])));
    }
    half.good &= largest_size(half.direction) > 0;
    const vdouble longest = splat_double(longest_distance(sheaf->errand));
    half.tmax =
        choose_double(half.good, lesser_double(half.tmax, longest), splat_double(-INFINITY));
    store_doubles(sheaf->tmin + first, greater_double(half.tmin, -longest));
    store_doubles(sheaf->t + first, half.tmax);
    return half;
}

/* open_ray and glance_at for a vector of rays. Returns those that the kernels must trace. */
SNL_INLINE unsigned read_rays(snl_block *block, size_t first, vfloat *largest_blur) {
    snl_sheaf *sheaf = block->sheaf;
    const snell_scene *scene = block->scene;
    const half_glance low = open_half(sheaf, scene, first);
    const half_glance high = open_half(sheaf, scene, first + HALF);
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
    for (size_t lane = 0; lane < LANES; lane++) {
        block->scenes[first + lane] = scene;
    }

    const vmask good = narrow_mask(low.good, high.good);
    const vmask fit = at_most(vmax(size_of(origin), splat(scene->reach)),
                              size_of(direction) * LONGEST_FLOAT_DISTANCE);
    *largest_blur = choose(good, vmax(blur, *largest_blur), *largest_blur);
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
    /* Bad rays fill the last group, which so joins no packet. */
    for (size_t ray = block.count; ray % GROUP_RAYS != 0; ray++) {
        put_ray(sheaf, ray, &(snell_ray64){0}, 0);
    }
    vfloat blur = splat(0);
    for (unsigned group = 0; group < block.group_count; group++) {
        unsigned pending = 0;
        for (unsigned i = 0; i < GROUP_RAYS; i += LANES) {
            pending |= read_rays(&block, first_of_group(group) + i, &blur) << i;
        }
        block.pending[group] = (uint16_t)pending;
    }
    block.largest_blur = largest_lane(blur);
    trace_block(&block, pilot);
}

#endif
