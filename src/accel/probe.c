#include "accel/probe.h"

#include "accel/examine.h"

/* A point beyond this is moved toward the part, which keeps every gap a lower bound. */
#define FARTHEST_POINT 0x1p62

/* The box also allows for vertices that were rounded near the point. */
static void aim_probe(snl_probe *probe, const double point[3]) {
    quad at = {0};
    for (int axis = 0; axis < 3; axis++) {
        at[axis] = (float)lesser(greater(point[axis] - probe->scene->anchor[axis], -FARTHEST_POINT),
                                 FARTHEST_POINT);
    }
    const quad slack = quad_abs(at) * 0x1p-21F + FLT_MIN;
    probe->around = (snl_bounds){at - slack, at + slack};
    update_reach(probe);
}

void snl_offer(snl_probe *probe, uint32_t id, double squared_distance, double u, double v) {
    snl_closest *best = probe->best;
    const uint64_t rank = tie_rank(probe->instance, id);
    if ((squared_distance < best->squared_distance ||
         (squared_distance == best->squared_distance && rank < best->rank)) &&
        (!probe->rules || snl_sees(probe->rules, probe->place, probe->outer,
                                   public_id(probe->outer, probe->instance, id)))) {
        *best = (snl_closest){squared_distance, rank, u, v};
        update_reach(probe);
    }
}

/* An instance of a solid scales evenly, so its nearest point is the one in the part's space. */
static vec3 to_solid(const snl_shape *shape, const snl_instance *placed, const double point[3]) {
    if (!placed) {
        return solid_of(shape->kind)->to_surface(shape->numbers, vec3_from_doubles(point));
    }
    double within[3];
    double step[3];
    move_into_part(placed, point, within);
    vec3_to_doubles(to_solid(shape, NULL, within), within);
    apply_columns(placed->matrix, within, step);
    return vec3_from_doubles(step);
}

static void probe_instance(snl_probe *probe, uint32_t instance) {
    const snl_instance *placed = &probe->scene->instances[instance];
    if (!sees_instance(probe->rules, probe->place, placed)) {
        return;
    }
    snl_probe inner = *probe;
    inner.scene = placed->part;
    inner.placed = placed;
    inner.instance = instance;
    inner.weights = quad_load_xyz(placed->weights);
    inner.margin =
        4 * placed->error * (vec3_max_norm(vec3_from_doubles(probe->point)) + placed->size);
    double within[3];
    move_into_part(placed, probe->point, within);
    aim_probe(&inner, within);
    inner.scene->walks.point(&inner);
    update_reach(probe);
}

void snl_probe_other_leaf(snl_probe *probe, snl_leaf leaf) {
    for (size_t lane = 0; lane < leaf.count; lane++) {
        if (leaf.kind == SNL_INSTANCE) {
            probe_instance(probe, leaf_id(leaf, lane) - first_instance_id(probe->scene));
            continue;
        }
        snl_shape shape;
        read_shape(probe->scene, leaf, lane, &shape);
        const vec3 step = to_solid(&shape, probe->placed, probe->point);
        snl_offer(probe, leaf_id(leaf, lane), vec3_dot(step, step), 0, 0);
    }
}

static vec3 closest_point(const snell_scene *scene, const snl_closest *best,
                          const double point[3]) {
    const uint32_t instance = (uint32_t)(best->rank >> 32);
    const snl_instance *placed = instance == SNELL_NONE ? NULL : &scene->instances[instance];
    snl_shape shape = {0};
    (void)find_shape(owner_of(scene, instance), (uint32_t)best->rank, &shape);
    if (shape.kind != SNL_TRIANGLE) {
        return vec3_add(vec3_from_doubles(point), to_solid(&shape, placed, point));
    }
    double within[3];
    double outside[3];
    weigh_corners(shape.numbers, best->u, best->v, within);
    if (placed) {
        move_out_of_part(placed, within, outside);
    }
    return vec3_from_doubles(placed ? outside : within);
}

snell_nearest snl_find_nearest(const snell_scene *scene, const double point[3], double limit,
                               const snell_query *rules, size_t place) {
    snl_closest best = {limit * limit * (1 + 0x1p-50), UINT64_MAX, 0, 0};
    if (point_in_range(point) && scene->items > 0) {
        snl_probe probe = {.weights = quad_splat(1),
                           .margin = 0x1p-44 * reach_of(scene->bounds),
                           .scene = scene,
                           .outer = scene,
                           .instance = SNELL_NONE,
                           .point = {point[0], point[1], point[2]},
                           .best = &best,
                           .rules = rules,
                           .place = place};
        aim_probe(&probe, point);
        scene->walks.point(&probe);
    }
    snell_nearest found = {.distance = sqrt(best.squared_distance)};
    if (best.rank == UINT64_MAX || found.distance > limit) {
        return (snell_nearest){{0, 0, 0}, INFINITY, 0, 0, SNELL_NONE, SNELL_NONE, SNELL_NONE};
    }
    const snell_id name = public_id(scene, (uint32_t)(best.rank >> 32), (uint32_t)best.rank);
    vec3_to_doubles(closest_point(scene, &best, point), found.point);
    clamp_weights(best.u, best.v, &found.u, &found.v);
    found.primitive = name.primitive;
    found.geometry = name.geometry;
    found.instance = name.instance;
    return found;
}
