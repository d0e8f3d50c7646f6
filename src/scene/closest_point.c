#include "scene/closest_point.h"

#include "scene/rules.h"

/* A point beyond this is moved toward the part, which keeps every gap a lower bound. */
#define FARTHEST_POINT 0x1p62

/* The box also allows for vertices that were rounded near the point. */
static void place_point(snl_point_search *search, const double point[3]) {
    quad at = {0};
    for (int axis = 0; axis < 3; axis++) {
        at[axis] = (float)lesser(
            greater(point[axis] - search->scene->anchor[axis], -FARTHEST_POINT), FARTHEST_POINT);
    }
    const quad slack = quad_abs(at) * 0x1p-21F + FLT_MIN;
    search->around = (snl_bounds){at - slack, at + slack};
    update_radius(search);
}

void snl_consider_closest(snl_point_search *search, uint32_t id, double squared_distance, double u,
                          double v) {
    snl_closest *best = search->best;
    const uint64_t rank = tie_rank(search->instance, id);
    if ((squared_distance < best->squared_distance ||
         (squared_distance == best->squared_distance && rank < best->rank)) &&
        (!search->rules || sees_primitive(search->rules, search->place, search->outer,
                                          public_id(search->outer, search->instance, id)))) {
        *best = (snl_closest){squared_distance, rank, u, v};
        update_radius(search);
    }
}

/* An instance of a solid scales evenly, so its nearest point is the one in the part's space. */
static vec3 to_shape(const snl_shape *shape, const snl_instance *placed, const double point[3]) {
    if (!placed) {
        return snl_shape_types[shape->kind]->to_nearest(shape->numbers, vec3_from_doubles(point));
    }
    double within[3];
    double step[3];
    move_into_part(placed, point, within);
    vec3_to_doubles(to_shape(shape, NULL, within), within);
    apply_columns(placed->matrix, within, step);
    return vec3_from_doubles(step);
}

static void closest_in_instance(snl_point_search *search, uint32_t instance) {
    const snl_instance *placed = &search->scene->instances[instance];
    if (!sees_instance(search->rules, search->place, placed)) {
        return;
    }
    snl_point_search inner = *search;
    inner.scene = placed->part;
    inner.placed = placed;
    inner.instance = instance;
    inner.weights = quad_load_xyz(placed->weights);
    inner.margin =
        4 * placed->error * (vec3_max_norm(vec3_from_doubles(search->point)) + placed->size);
    double within[3];
    move_into_part(placed, search->point, within);
    place_point(&inner, within);
    inner.scene->structure->find_closest(&inner);
    update_radius(search);
}

void snl_closest_in_other_leaf(snl_point_search *search, snl_leaf leaf) {
    for (size_t lane = 0; lane < leaf.count; lane++) {
        if (leaf.kind == SNL_INSTANCE) {
            closest_in_instance(search, leaf_id(leaf, lane) - first_instance_id(search->scene));
            continue;
        }
        snl_shape shape;
        read_shape(search->scene, leaf, lane, &shape);
        const vec3 step = to_shape(&shape, search->placed, search->point);
        snl_consider_closest(search, leaf_id(leaf, lane), vec3_dot(step, step), 0, 0);
    }
}

static vec3 closest_point(const snell_scene *scene, const snl_closest *best,
                          const double point[3]) {
    const uint32_t instance = (uint32_t)(best->rank >> 32);
    const snl_instance *placed = instance == SNELL_NONE ? NULL : &scene->instances[instance];
    snl_shape shape = {0};
    (void)find_shape(owner_of(scene, instance), (uint32_t)best->rank, &shape);
    if (shape.kind != SNL_TRIANGLE) {
        return vec3_add(vec3_from_doubles(point), to_shape(&shape, placed, point));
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
    if (point_in_range(point) && scene->primitive_count > 0) {
        snl_point_search search = {.weights = quad_splat(1),
                                   .margin = 0x1p-44 * reach_of(scene->bounds),
                                   .scene = scene,
                                   .outer = scene,
                                   .instance = SNELL_NONE,
                                   .point = {point[0], point[1], point[2]},
                                   .best = &best,
                                   .rules = rules,
                                   .place = place};
        place_point(&search, point);
        scene->structure->find_closest(&search);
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
