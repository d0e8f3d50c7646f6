/* Closest-point queries in the BVH8 with a point in each lane. Neighbouring points need nearly the
 * same leaves, so they share the work of finding them. The formula and the ties are those of a
 * single point, and so are the answers. */
#ifndef SNELL_BVH_TRAVERSE_CLOSEST_PACKET_TMPL_H
#define SNELL_BVH_TRAVERSE_CLOSEST_PACKET_TMPL_H

#include "bvh/bvh.h"
#include "scene/search/closest_point_tmpl.h"

typedef struct point_packet {
    vfloat rounded[3]; /* about the scene's anchor */
    vfloat offsets[3]; /* from `middle` */
    vfloat reach;      /* as in snl_point_search */
    vdouble points[2][3];
    closest_points best[2];
    vdouble ids[2]; /* infinite where nothing was found */
    float middle[3], rounding_error;
    float lower[3], upper[3]; /* of the rounded points */
    float farthest_reach;
    uint32_t likely_id; /* SNELL_NONE, or a triangle that every point has measured */
    const snell_scene *scene;
    snl_closest_steps steps;
} point_packet;

/* The rounding error is far larger than the margin of a measured distance. */
SNL_INLINE void update_reach(point_packet *packet) {
    const vfloat distance = narrow(sqrt_double(packet->best[0].squared_distance),
                                   sqrt_double(packet->best[1].squared_distance));
    packet->reach = distance * (1 + 0x1p-18F) + packet->rounding_error;
    packet->farthest_reach = largest_lane(packet->reach);
}

SNL_INLINE vmask within_reach(const point_packet *packet, vfloat squared_gap) {
    return at_most(squared_gap, multiply_add(packet->reach, packet->reach, splat(FLT_MIN)));
}

SNL_INLINE vfloat gaps_to_child(const point_packet *packet, const snl_node *node, size_t child) {
    vfloat gaps[3];
    for (int axis = 0; axis < 3; axis++) {
        const vfloat at = packet->rounded[axis];
        gaps[axis] = at - vmin(vmax(at, splat(node->planes[axis][0][child])),
                               splat(node->planes[axis][1][child]));
    }
    return dot_product(gaps, gaps);
}

SNL_OUT_OF_LINE void measure_from_packet(point_packet *packet, snl_leaf leaf, size_t lane,
                                         unsigned wanted) {
    snl_shape shape;
    read_shape(packet->scene, leaf, lane, &shape);
    vdouble corners[9];
    for (int row = 0; row < 9; row++) {
        corners[row] = splat_double(shape.numbers[row]);
    }
    const vdouble id = splat_double(leaf_id(leaf, lane));
    for (int half = 0; half < 2; half++) {
        if (!(wanted >> half * HALF & low_bits(HALF))) {
            continue;
        }
        packet->steps.measurements++;
        closest_points *best = &packet->best[half];
        const closest_points found = near_triangles(corners, packet->points[half]);
        const half_mask wins = less_double(found.squared_distance, best->squared_distance) |
                               (at_most_double(found.squared_distance, best->squared_distance) &
                                less_double(id, packet->ids[half]));
        *best = (closest_points){
            choose_double(wins, found.squared_distance, best->squared_distance),
            choose_double(wins, found.u, best->u), choose_double(wins, found.v, best->v)};
        packet->ids[half] = choose_double(wins, id, packet->ids[half]);
    }
    update_reach(packet);
}

/* The triangles are first projected all at once, from the packet's middle. Each then lies beyond a
 * plane, which is quickly held against every point. */
SNL_INLINE unsigned screen_leaf(const point_packet *packet, snl_leaf leaf) {
    vfloat corners[9];
    for (size_t row = 0; row < 9; row++) {
        corners[row] = load_eight(leaf_row(leaf, row)) - packet->middle[row % 3];
    }
    vfloat toward[3];
    const vfloat least = project_corners(corners, toward) - FLT_MIN;
    const vfloat lengths = vsqrt(dot_product(toward, toward) + FLT_MIN);
    unsigned near = 0;
    for (unsigned lane = 0; lane < SNL_LEAF_SIZE; lane++) {
        vfloat reached = packet->reach * lengths[lane];
        for (int axis = 0; axis < 3; axis++) {
            reached = multiply_add(packet->offsets[axis], splat(toward[axis][lane]), reached);
        }
        near |= (unsigned)(mask_bits(less(reached, splat(least[lane]))) != ALL_LANES) << lane;
    }
    return near & leaf_lanes(leaf);
}

SNL_OUT_OF_LINE void packet_in_leaf(point_packet *packet, snl_reference reference) {
    const snl_leaf leaf = open_leaf_of_kind(&packet->scene->leaves, reference, SNL_TRIANGLE);
    packet->steps.leaves++;
    const vint ids = (vint)load_eight(leaf_row(leaf, shape_numbers(SNL_TRIANGLE)));
    unsigned near =
        screen_leaf(packet, leaf) & ~mask_bits(equal_ints(ids, splat_int(packet->likely_id)));
    while (near) {
        const unsigned lane = take_bit(&near);
        vfloat corners[9];
        for (size_t row = 0; row < 9; row++) {
            corners[row] = leaf_row(leaf, row)[lane] - packet->rounded[row % 3];
        }
        vfloat gaps[3];
        for (int axis = 0; axis < 3; axis++) {
            const vfloat *at = corners + axis;
            gaps[axis] = vmin(vmax(min_of_three(at[0], at[3], at[6]), splat(0)),
                              max_of_three(at[0], at[3], at[6]));
        }
        const unsigned wanted = mask_bits(within_reach(packet, dot_product(gaps, gaps)) &
                                          ~misses_triangles(corners, packet->reach));
        if (wanted) {
            measure_from_packet(packet, leaf, lane, wanted);
        }
    }
}

/* Takes the children that the points' box may reach, in the order of their gaps from its middle. */
static void packet_in_node(point_packet *packet, const snl_node *node) {
    vfloat from_box[3];
    vfloat from_middle[3];
    for (int axis = 0; axis < 3; axis++) {
        const vfloat lower = load_eight(node->planes[axis][0]);
        const vfloat upper = load_eight(node->planes[axis][1]);
        from_box[axis] =
            vmax(vmax(lower - packet->upper[axis], packet->lower[axis] - upper), splat(0));
        from_middle[axis] =
            packet->middle[axis] - vmin(vmax(splat(packet->middle[axis]), lower), upper);
    }
    float keys[LANES];
    store(keys, dot_product(from_middle, from_middle));
    const vfloat reach = splat(packet->farthest_reach);
    const vint children = (vint)load_eight((const float *)(const void *)node->children);
    unsigned near = mask_bits(at_most(dot_product(from_box, from_box),
                                      multiply_add(reach, reach, splat(FLT_MIN))) &
                              ~equal_ints(children, splat_int(0))) &
                    low_bits(SNL_BRANCHES);
    for (unsigned left = near; left;) {
        const unsigned child = take_bit(&left);
        near ^= (unsigned)!mask_bits(within_reach(packet, gaps_to_child(packet, node, child)))
                << child;
    }
    while (near) {
        unsigned nearest = first_bit(near);
        for (unsigned others = near & (near - 1); others;) {
            const unsigned child = take_bit(&others);
            nearest = keys[child] < keys[nearest] ? child : nearest;
        }
        near ^= 1U << nearest;
        const snl_reference next = node->children[nearest];
        if (!mask_bits(within_reach(packet, gaps_to_child(packet, node, nearest)))) {
            continue;
        }
        if (next & SNL_IS_LEAF) {
            packet_in_leaf(packet, next);
        } else {
            packet_in_node(packet, node_at(packet->scene->nodes, next));
        }
    }
}

static void closest_in_packet(const snell_scene *scene, const double *points, uint32_t likely_id,
                              snl_closest *found, snl_closest_steps *steps) {
    for (size_t first = 0; first < SNL_PACKET_POINTS; first += LANES) {
        point_packet packet = {.likely_id = likely_id, .scene = scene, .steps = *steps};
        for (size_t lane = 0; lane < LANES; lane++) {
            for (size_t axis = 0; axis < 3; axis++) {
                packet.points[lane / HALF][axis][lane % HALF] = points[3 * (first + lane) + axis];
            }
        }
        for (int half = 0; half < 2; half++) {
            packet.best[half].squared_distance = splat_double(found[first].squared_distance);
            packet.ids[half] = splat_double(INFINITY);
        }
        for (int axis = 0; axis < 3; axis++) {
            packet.rounded[axis] = narrow(packet.points[0][axis] - scene->anchor[axis],
                                          packet.points[1][axis] - scene->anchor[axis]);
            const vfloat at = packet.rounded[axis];
            packet.lower[axis] = -largest_lane(-at);
            packet.upper[axis] = largest_lane(at);
            packet.middle[axis] = 0.5F * (packet.lower[axis] + packet.upper[axis]);
            packet.offsets[axis] = at - packet.middle[axis];
        }
        packet.rounding_error =
            rounding_error_at(largest_lane(max_norm(packet.rounded)), reach_of(scene->bounds));
        update_reach(&packet);
        if (likely_id != SNELL_NONE) {
            const snl_leaf leaf = open_leaf_of_kind(
                &scene->leaves, leaf_holding(&scene->leaves, likely_id), SNL_TRIANGLE);
            measure_from_packet(&packet, leaf, lane_of_id(leaf, likely_id), ALL_LANES);
        }
        packet_in_node(&packet, node_at(scene->nodes, scene->root));
        for (size_t lane = 0; lane < LANES; lane++) {
            const closest_points *best = &packet.best[lane / HALF];
            const double id = packet.ids[lane / HALF][lane % HALF];
            found[first + lane] =
                (snl_closest){best->squared_distance[lane % HALF],
                              isinf(id) ? UINT64_MAX : tie_rank(SNELL_NONE, (uint32_t)id),
                              best->u[lane % HALF], best->v[lane % HALF]};
        }
        likely_id = (uint32_t)found[first + LANES - 1].rank;
        *steps = packet.steps;
    }
}

#endif
