/* A ray through the kd-tree, front to back, a treelet at a step. It meets each plane a little
 * before and a little after the true distance, and is on both sides between those, which also
 * serves a ray that runs along one. The slack is that of the hierarchy's boxes. Eight lanes. */
#ifndef SNELL_ACCEL_KDTREE_WALK_H
#define SNELL_ACCEL_KDTREE_WALK_H

#include "accel/bvh/trace/slab.h"
#include "accel/glance.h"
#include "accel/kdtree/kdtree.h"

/* The axes are in lanes 0 to 2, and lane 3, for SNL_NO_AXIS, is x again. */
typedef struct kd_ray {
    vfloat origin, inverse, slack;
} kd_ray;

SNL_INLINE vfloat pick(vfloat values, vint lanes) {
    return (vfloat)permute((vint)values, lanes);
}

SNL_INLINE vfloat lanes_by_axis(quad point) {
    return (vfloat){point[0], point[1], point[2], point[0], point[0], point[0], point[0], point[0]};
}

/* A triangle of doubles lies a little beside the floats that its cells were cut to fit. */
SNL_INLINE kd_ray aim_at_planes(const glance *seen, const snell_scene *scene) {
    const vfloat origin = lanes_by_axis(seen->origin);
    const vfloat direction = lanes_by_axis(seen->direction);
    const float speed = quad_max_xyz(quad_abs(seen->direction))[0];
    const vfloat slowness = 1 / vmax(vabs(direction), splat(speed * 0x1p-40F));
    const float blur = quad_max_xyz(quad_abs(seen->origin))[0] * scene->looseness * 0x1p-38F +
                       reach_of(scene->bounds) * (scene->doubles ? 0x1p-22F : 0x1p-38F) + FLT_MIN;
    return (kd_ray){origin, with_sign_of(slowness, direction),
                    multiply_add(vabs(origin) * 0x1p-21F + blur, slowness, splat(FLT_MIN))};
}

typedef struct plane_passages {
    vfloat sooner, later;
    vint backward; /* 1 or 0 */
} plane_passages;

SNL_INLINE plane_passages pass_planes(const kd_ray *ray, vfloat planes, vint axes) {
    const vfloat inverse = pick(ray->inverse, axes);
    const vfloat gap = planes - pick(ray->origin, axes);
    const vfloat slack =
        multiply_add(vabs(planes) * 0x1p-21F, vabs(inverse), pick(ray->slack, axes));
    return (plane_passages){multiply_add(gap, inverse, -slack), multiply_add(gap, inverse, slack),
                            -((vint)inverse >> 31)};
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
    const vfloat planes =
        pick(load((const float *)(const void *)treelet), min_ints(lanes, splat_int(6)));
    const plane_passages met =
        pass_planes(ray, planes, splat_int(treelet->axes) >> (lanes + lanes) & 3);
    vfloat starts[SNL_KD_LEVELS];
    vfloat ends[SNL_KD_LEVELS];
    vint plane = {0};
    for (int level = 0; level < SNL_KD_LEVELS; level++) {
        const vint is_near = lanes >> (SNL_KD_LEVELS - 1 - level) & 1;
        const vmask near = less_ints(splat_int(0), is_near);
        starts[level] = choose(near, splat(entry), pick(met.sooner, plane));
        ends[level] = choose(near, pick(met.later, plane), splat(exit));
        plane += plane + 2 - (is_near ^ permute(met.backward, plane));
    }
    const vfloat entries =
        later(later(starts[0], splat(entry), ahead), later(starts[1], starts[2], ahead), ahead);
    const vfloat exits =
        sooner(sooner(ends[0], splat(exit), ahead), sooner(ends[1], ends[2], ahead), ahead);
    const vint places = plane - (SNL_KD_CELLS - 1);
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

SNL_INLINE void walk_treelets(snl_search *search, const glance *seen, bool logged, bool ahead) {
    const snell_scene *scene = search->scene;
    const kd_ray ray = aim_at_planes(seen, scene);
    leaf_filter filter;
    make_filter(search, seen, &filter);
    kd_stack stack;
    enter_root(&ray, scene, filter.span, &stack);
    snl_kd_cell cells[KD_STACK];
    if (logged) {
        cells[0] = (snl_kd_cell){scene->bounds, 0};
        snl_log_box(search, SNELL_STEP_TEST_BOX, scene->bounds, 0, false);
    }
    while (stack.height > 0) {
        const size_t top = --stack.height;
        const snl_reference reference = stack.cells[top];
        if (stack.entries[top] > filter.span.max) {
            continue;
        }
        prefetch_child(&scene->addresses, stack.cells[top - (top > 0)]);
        if (logged) {
            snl_log_kd_cell(search, reference, cells[top]);
        }
        if (!is_treelet(reference)) {
            if (visit_bucket(search, &filter, reference, logged) && is_over(search)) {
                return;
            }
            continue;
        }
        const snl_treelet *treelet = treelet_at(scene, reference);
        const float exit = stack.exits[top] < filter.span.max ? stack.exits[top] : filter.span.max;
        const vint places = cross_treelet(&ray, treelet, stack.entries[top], exit, ahead, &stack);
        for (size_t i = stack.height; logged && i-- > top;) {
            cells[i] = cell_within(treelet, cells[top], (unsigned)places[i - top]);
        }
    }
}

static void walk_kd_tree(snl_search *search) {
    const glance seen = glance_at_search(search);
    if (SNL_RARELY(!seen.is_fit || search->scene->items == 0)) {
        snl_walk_kd_tree_in_doubles(search);
    } else if (SNL_RARELY(search->log || search->aim.tmin < 0)) {
        walk_treelets(search, &seen, search->log != NULL, false);
    } else {
        walk_treelets(search, &seen, false, true);
    }
}

#endif
