/* A ray through the kd-tree, front to back, a treelet at a step. It meets each plane a little
 * before and a little after the true distance, and is on both sides between those, which also
 * serves a ray that runs along one. The slack is that of the hierarchy's boxes. Eight lanes. */
#ifndef SNELL_ACCEL_KDTREE_CROSS_H
#define SNELL_ACCEL_KDTREE_CROSS_H

#include "accel/bvh/trace/slab.h"
#include "accel/kdtree/kdtree.h"

/* The axes are in lanes 0 to 2, and lane 3, for SNL_NO_AXIS, is x again. The other four repeat
 * them. */
typedef struct kd_ray {
    vfloat origin, inverse, slack;
    /* A bit for each plane: whether the ray runs back along x, and otherwise along y and z. */
    unsigned back_on_x, unlike_on_y, unlike_on_z;
} kd_ray;

SNL_INLINE vfloat pick(vfloat values, vint lanes) {
    return (vfloat)permute((vint)values, lanes);
}

SNL_INLINE vfloat lanes_by_axis(quad point) {
    return (vfloat){point[0], point[1], point[2], point[0], point[0], point[1], point[2], point[0]};
}

/* A triangle of doubles lies a little beside the floats that its cells were cut to fit. */
SNL_INLINE kd_ray aim_at_planes(quad start, quad heading, const snell_scene *scene) {
    const vfloat origin = lanes_by_axis(start);
    const vfloat direction = lanes_by_axis(heading);
    const float speed = quad_max_xyz(quad_abs(heading))[0];
    const vfloat slowness = 1 / vmax(vabs(direction), splat(speed * 0x1p-40F));
    const float blur = quad_max_xyz(quad_abs(start))[0] * scene->looseness * 0x1p-38F +
                       reach_of(scene->bounds) * (scene->doubles ? 0x1p-22F : 0x1p-38F) + FLT_MIN;
    const unsigned signs = mask_bits(sign_is_set(direction));
    const unsigned all = low_bits(SNL_KD_CELLS - 1);
    return (kd_ray){origin,
                    with_sign_of(slowness, direction),
                    multiply_add(vabs(origin) * 0x1p-21F + blur, slowness, splat(FLT_MIN)),
                    (signs & 1) * all,
                    ((signs ^ signs >> 1) & 1) * all,
                    ((signs ^ signs >> 2) & 1) * all};
}

typedef struct plane_passages {
    vfloat sooner, later;
} plane_passages;

SNL_INLINE plane_passages pass_planes(const kd_ray *ray, vfloat planes, vint axes) {
    const vfloat inverse = pick(ray->inverse, axes);
    const vfloat gap = planes - pick(ray->origin, axes);
    const vfloat slack =
        multiply_add(vabs(planes) * 0x1p-21F, vabs(inverse), pick(ray->slack, axes));
    return (plane_passages){multiply_add(gap, inverse, -slack), multiply_add(gap, inverse, slack)};
}

/* A step takes one cell and adds up to eight, and writes eight whatever it adds. */
enum { KD_STACK = (SNL_KD_CELLS - 1) * (SNELL_MAX_TREE_DEPTH / SNL_KD_LEVELS + 1) + SNL_KD_CELLS };

typedef struct kd_stack {
    float entries[KD_STACK], exits[KD_STACK];
    snl_reference cells[KD_STACK];
    size_t height;
} kd_stack;

/* Stacks the cells that the ray enters, the nearest on top, and returns their places in the
 * treelet. A lane's bits say, for each level, whether its cell is on the near side. `ahead` is as
 * for visit_boxes. */
SNL_INLINE vint cross_treelet(const kd_ray *ray, const snl_treelet *treelet, float entry,
                              float exit, bool ahead, kd_stack *stack) {
    const vint lanes = lane_numbers();
    const vfloat planes = choose(less_ints(lanes, splat_int(SNL_KD_CELLS - 1)),
                                 load((const float *)(const void *)treelet), splat(0));
    uint32_t axes; /* with the bytes after them, which no lane looks at */
    memcpy(&axes, (const char *)treelet + offsetof(snl_treelet, axes), sizeof axes);
    const plane_passages met = pass_planes(ray, planes, splat_int(axes) >> (lanes + lanes));
    const unsigned from_above =
        ray->back_on_x ^ (treelet->on_y & ray->unlike_on_y) ^ (treelet->on_z & ray->unlike_on_z);
    const vint places = splat_int(snl_kd_orders[from_above]) >> (lanes << 2) & (SNL_KD_CELLS - 1);
    vfloat starts[SNL_KD_LEVELS];
    vfloat ends[SNL_KD_LEVELS];
    for (int level = 0; level < SNL_KD_LEVELS; level++) {
        const vint plane =
            level ? (places >> (SNL_KD_LEVELS - level)) + ((1 << level) - 1) : splat_int(0);
        const vmask near = less_ints(splat_int(0), lanes >> (SNL_KD_LEVELS - 1 - level) & 1);
        starts[level] = choose(near, splat(entry), pick(met.sooner, plane));
        ends[level] = choose(near, pick(met.later, plane), splat(exit));
    }
    const vfloat entries =
        later(later(starts[0], splat(entry), ahead), later(starts[1], starts[2], ahead), ahead);
    const vfloat exits =
        sooner(sooner(ends[0], splat(exit), ahead), sooner(ends[1], ends[2], ahead), ahead);
    const vint cells = permute(load_ints(treelet->cells), places);
    const unsigned entered = mask_bits(at_most(entries, exits) &
                                       less_ints(splat_int(0), (cells | cells >> 1) & INT32_MAX));
    store(stack->entries + stack->height, (vfloat)compress((vint)entries, entered));
    store(stack->exits + stack->height, (vfloat)compress((vint)exits, entered));
    store_ints(stack->cells + stack->height, compress(cells, entered));
    stack->height += count_bits(entered);
    return compress(places, entered);
}

SNL_INLINE void enter_root(const kd_ray *ray, const snell_scene *scene, snl_span span,
                           kd_stack *stack) {
    const vint axes = lane_numbers();
    const plane_passages lower = pass_planes(ray, lanes_by_axis(scene->bounds.lower), axes);
    const plane_passages upper = pass_planes(ray, lanes_by_axis(scene->bounds.upper), axes);
    stack->entries[0] = largest_lane(vmax(vmin(lower.sooner, upper.sooner), splat(span.min)));
    stack->exits[0] = -largest_lane(-vmin(vmax(lower.later, upper.later), splat(span.max)));
    stack->cells[0] = SNL_IS_TREELET;
    stack->height = stack->entries[0] <= stack->exits[0];
}

#endif
