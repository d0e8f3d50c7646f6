/* Sums a winding tree for a point in each lane. Neighbouring points need nearly the same clusters,
 * so they share the work of choosing them. The sums then depend on the neighbours, and serve only
 * to decide the points whose errors they clear. */
#ifndef SNELL_SCENE_SHELLS_SUMS_WINDING_PACKET_TMPL_H
#define SNELL_SCENE_SHELLS_SUMS_WINDING_PACKET_TMPL_H

#include "scene/shells/sums/winding_tmpl.h"

/* Lengths are the tree's. Whatever varies by less than `shared_tolerance` within the radius is
 * summed only at the middle, into `shared`, with the clusters or triangles in the lanes. */
typedef struct winding_packet {
    vdouble points[2][3];
    vdouble angles[2], errors[2];
    lane_sums shared;
    /* Where the spread is not zero, the second derivatives within it are bounded in two ways, of
     * which the lesser holds. Both sums are times its square. */
    vfloat bend_by_area, bend_by_rim;
    double middle[3], radius, spread;
    const snl_winding_tree *tree;
    float tolerance, shared_tolerance;
} winding_packet;

/* A sum of up to SNL_WINDING_WIDTH angles in floats, with its roundings among its errors. */
typedef struct partial_sum {
    vfloat angles, errors;
} partial_sum;

SNL_INLINE void add_to_partial_sum(partial_sum *sum, vfloat angles, vfloat errors) {
    sum->angles += angles;
    sum->errors += multiply_add(vabs(angles), splat(0x1p-19F), errors);
}

SNL_INLINE void add_to_packet(winding_packet *packet, partial_sum sum) {
    for (int half = 0; half < 2; half++) {
        packet->angles[half] += widen(half_of(sum.angles, half));
        packet->errors[half] += widen(half_of(sum.errors, half));
    }
}

/* Some surface lies at least `distance` away, in units of the spread. A unit of area at the
 * distance d bends the angle by at most 6 / d^4, and a unit of rim by 2 / d^3. So a straight edge
 * of any length bends it by at most 4 / d^2, and a triangle by three times that. */
SNL_INLINE void add_bends(winding_packet *packet, vfloat distance, double area, double rim,
                          bool is_triangle) {
    const vfloat gap = 0.999F * distance - 1;
    const vmask is_clear = less(splat(0x1p-10F), gap);
    const vfloat inverse = 1 / vmin(gap, splat(0x1p20F));
    vfloat by_area = (float)(6 * area) * inverse * inverse;
    vfloat by_rim = (float)(2 * rim) * inverse;
    if (is_triangle) {
        by_area = vmin(by_area, splat(12));
        by_rim = vmin(by_rim, splat(12));
    }
    packet->bend_by_area += choose(is_clear, by_area * inverse * inverse, splat(INFINITY));
    packet->bend_by_rim += choose(is_clear, by_rim * inverse * inverse, splat(INFINITY));
}

SNL_OUT_OF_LINE void bend_packet_by_leaf(winding_packet *packet, const double *rows, size_t count) {
    const double scale = 1 / packet->spread;
    for (const double *own = rows; own < rows + count; own++) {
        vfloat gaps[3];
        double edges[2][3];
        for (size_t axis = 0; axis < 3; axis++) {
            const double at[3] = {own[axis * count], own[(3 + axis) * count],
                                  own[(6 + axis) * count]};
            const vdouble lower = splat_double(lesser(lesser(at[0], at[1]), at[2]));
            const vdouble upper = splat_double(greater(greater(at[0], at[1]), at[2]));
            const vdouble halves[2] = {packet->points[0][axis], packet->points[1][axis]};
            gaps[axis] = narrow(
                (halves[0] - lesser_double(greater_double(halves[0], lower), upper)) * scale,
                (halves[1] - lesser_double(greater_double(halves[1], lower), upper)) * scale);
            edges[0][axis] = (at[1] - at[0]) * scale;
            edges[1][axis] = (at[2] - at[0]) * scale;
        }
        const vec3 normal = vec3_cross(vec3_from_doubles(edges[0]), vec3_from_doubles(edges[1]));
        add_bends(packet, vsqrt(dot_product(gaps, gaps)), 0.5 * vec3_length(normal),
                  own[SNL_RIM * count] * scale, true);
    }
}

/* Returns the lanes that were taken. */
SNL_INLINE unsigned share_angles(winding_packet *packet, size_t first, size_t count, vfloat angles,
                                 vfloat errors) {
    const vmask taken = lanes_before(first, count) & less(errors, splat(packet->shared_tolerance));
    add_to_lanes(packet->shared.angles, first, choose(taken, angles, splat(0)));
    add_to_lanes(packet->shared.errors, first, choose(taken, errors, splat(0)));
    return mask_bits(taken) << first;
}

/* Returns the triangles that are left. */
SNL_INLINE unsigned share_leaf(winding_packet *packet, const double *rows, size_t count) {
    unsigned left = low_bits((unsigned)count);
    for (size_t first = 0; packet->shared_tolerance > 0 && first < count; first += LANES) {
        vfloat to[9];
        const solid_angle_estimate terms = estimate_leaf(
            (winding_leaf){&(const snl_tree_link){0}, rows, count}, first, packet->middle, to);
        vfloat gaps[3];
        for (int axis = 0; axis < 3; axis++) {
            const vfloat *at = to + axis;
            gaps[axis] = vmin(vmax(min_of_three(at[0], at[3], at[6]), splat(0)),
                              max_of_three(at[0], at[3], at[6]));
        }
        const float radius = (float)packet->radius;
        const vfloat gap = 0.999F * vsqrt(dot_product(gaps, gaps)) - radius;
        vfloat errors;
        const vfloat angles = estimate_solid_angles(&terms, &errors);
        errors += choose(less(splat(0x1p-30F), gap), 2 * radius * terms.area / (gap * gap * gap),
                         splat(INFINITY));
        left &= ~share_angles(packet, first, count, angles, errors);
    }
    return left;
}

/* Returns the children that are left. */
SNL_INLINE unsigned share_children(winding_packet *packet, const snl_winding_node *node) {
    quad middle = {0};
    for (int axis = 0; axis < 3; axis++) {
        middle[axis] = (float)((packet->middle[axis] - node->origin[axis]) * node->scale);
    }
    middle =
        quad_min(quad_max(middle, quad_splat(-FARTHEST_IN_NODE)), quad_splat(FARTHEST_IN_NODE));
    const float step = (float)((packet->radius + 0x1p-48) * node->scale) +
                       0x1p-21F * (quad_max_xyz(quad_abs(middle))[0] + 1);
    unsigned left = low_bits(node->count);
    for (size_t first = 0; packet->shared_tolerance > 0 && first < node->count; first += LANES) {
        const child_lanes from = {first, .may_fuse = true};
        vfloat to[3];
        for (int axis = 0; axis < 3; axis++) {
            to[axis] = load(node->center[axis] + first) - middle[axis];
        }
        vfloat per_length;
        const vfloat errors = bound_series(node, from, to, splat(step), false, &per_length);
        const vfloat u[3] = {to[0] * per_length, to[1] * per_length, to[2] * per_length};
        left &= ~share_angles(packet, first, node->count, add_series(node, from, u, per_length),
                              errors);
    }
    return left;
}

SNL_OUT_OF_LINE void wind_packet_in_leaf(winding_packet *packet, const double *rows, size_t count) {
    solid_angle_estimate terms[SNL_WINDING_WIDTH];
    size_t used = 0;
    for (unsigned left = share_leaf(packet, rows, count); left;) {
        const size_t i = take_bit(&left);
        vfloat to[9];
        for (size_t row = 0; row < 9; row++) {
            const double corner = rows[row * count + i];
            to[row] =
                narrow(corner - packet->points[0][row % 3], corner - packet->points[1][row % 3]);
        }
        terms[used++] = estimate_solid_angle_terms(to);
    }
    partial_sum sum = {splat(0), splat(0)};
    for (size_t i = 0; i < used; i++) {
        vfloat errors;
        const vfloat angles = estimate_solid_angles(&terms[i], &errors);
        add_to_partial_sum(&sum, angles, errors);
    }
    add_to_packet(packet, sum);
}

/* Adds the children that are good enough for every point, and returns the others. */
SNL_OUT_OF_LINE unsigned wind_packet_in_children(winding_packet *packet,
                                                 const snl_winding_node *node) {
    const unsigned children = share_children(packet, node);
    if (!children) {
        return 0;
    }
    vfloat point[3];
    for (int axis = 0; axis < 3; axis++) {
        point[axis] = narrow((packet->points[0][axis] - node->origin[axis]) * node->scale,
                             (packet->points[1][axis] - node->origin[axis]) * node->scale);
        point[axis] = vmin(vmax(point[axis], splat(-FARTHEST_IN_NODE)), splat(FARTHEST_IN_NODE));
    }
    const vfloat step = (float)(0x1p-48 * node->scale) + 0x1p-21F * (max_norm(point) + 1);
    vfloat errors[SNL_WINDING_WIDTH];
    vfloat per_length[SNL_WINDING_WIDTH];
    unsigned kept = 0;
    for (unsigned left = children; left;) {
        const unsigned child = take_bit(&left);
        const vfloat to[3] = {node->center[0][child] - point[0], node->center[1][child] - point[1],
                              node->center[2][child] - point[2]};
        errors[child] = bound_series(node, (child_lanes){child, true, true}, to, step, false,
                                     &per_length[child]);
        kept |= (unsigned)(mask_bits(at_most(errors[child], splat(packet->tolerance))) == ALL_LANES)
                << child;
    }
    partial_sum sum = {splat(0), splat(0)};
    for (unsigned left = kept; left;) {
        const unsigned child = take_bit(&left);
        vfloat u[3];
        for (int axis = 0; axis < 3; axis++) {
            u[axis] = (node->center[axis][child] - point[axis]) * per_length[child];
        }
        add_to_partial_sum(&sum,
                           add_series(node, (child_lanes){child, true, true}, u, per_length[child]),
                           errors[child]);
    }
    add_to_packet(packet, sum);
    for (unsigned left = packet->spread > 0 ? kept : 0; left;) {
        const unsigned child = take_bit(&left);
        const double scale = 1 / (packet->spread * node->scale);
        add_bends(packet, (0.999F / per_length[child] - step - node->radius[child]) * (float)scale,
                  node->area[child] * scale * scale, node->rim[child] * scale, false);
    }
    return children & ~kept;
}

static void wind_packet_in_node(winding_packet *packet, const snl_winding_node *node) {
    for (unsigned opened = wind_packet_in_children(packet, node); opened;) {
        const unsigned child = take_bit(&opened);
        const size_t next = node->children[child];
        if (node->sizes[child]) {
            const double *rows = packet->tree->triangles + SNL_WINDING_NUMBERS * next;
            wind_packet_in_leaf(packet, rows, node->sizes[child]);
            if (packet->spread > 0) {
                bend_packet_by_leaf(packet, rows, node->sizes[child]);
            }
        } else {
            wind_packet_in_node(packet, &packet->tree->nodes[next]);
        }
    }
}

SNL_INLINE void find_middle(winding_packet *packet) {
    double reaches[3];
    for (int axis = 0; axis < 3; axis++) {
        const vdouble lower = lesser_double(packet->points[0][axis], packet->points[1][axis]);
        const vdouble upper = greater_double(packet->points[0][axis], packet->points[1][axis]);
        double ends[2] = {lower[0], upper[0]};
        for (int lane = 1; lane < HALF; lane++) {
            ends[0] = lesser(ends[0], lower[lane]);
            ends[1] = greater(ends[1], upper[lane]);
        }
        packet->middle[axis] = 0.5 * (ends[0] + ends[1]);
        reaches[axis] = greater(ends[1] - packet->middle[axis], packet->middle[axis] - ends[0]);
    }
    packet->radius = vec3_length(vec3_from_doubles(reaches)) * 1.001 + 0x1p-100;
}

static void sum_winding_packet(const snl_winding_tree *tree, snl_winding_packet *sums) {
    for (size_t first = 0; first < SNL_PACKET_POINTS; first += LANES) {
        winding_packet packet = {
            .tree = tree, .tolerance = sums->tolerance, .spread = sums->spread * tree->scale};
        for (size_t lane = 0; lane < LANES; lane++) {
            double scaled[3];
            scale_point(sums->points[first + lane], tree->scale, scaled);
            for (int axis = 0; axis < 3; axis++) {
                packet.points[lane / HALF][axis][lane % HALF] = scaled[axis];
            }
        }
        find_middle(&packet);
        /* Bends need each point's own distances. */
        packet.shared_tolerance = sums->spread > 0 ? 0 : sums->tolerance / 12;
        wind_packet_in_node(&packet, tree->nodes);
        const double shared_angle = add_up_lanes(packet.shared.angles);
        const double shared_error = add_up_lanes(packet.shared.errors);
        /* The margins allow for the roundings of the sums. */
        const vfloat bends = 1.1F * choose(less(packet.bend_by_rim, packet.bend_by_area),
                                           packet.bend_by_rim, packet.bend_by_area);
        for (int half = 0; half < 2; half++) {
            const size_t place = first + (size_t)half * HALF;
            store_doubles(sums->angles + place, packet.angles[half] + shared_angle);
            store_doubles(sums->errors + place,
                          (packet.errors[half] + shared_error) * 1.001 + 1e-9);
            store_doubles(sums->bends + place, widen(half_of(bends, half)));
        }
    }
}

#endif
