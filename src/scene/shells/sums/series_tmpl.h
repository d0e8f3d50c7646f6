/* Estimates the solid angles of a winding node's children by their series, and bounds the errors.
 */
#ifndef SNELL_SCENE_SHELLS_SUMS_SERIES_TMPL_H
#define SNELL_SCENE_SHELLS_SUMS_SERIES_TMPL_H

#include "scene/shells/sums/leaves_tmpl.h"

/* In a node's lengths. From any farther, every angle is nothing. */
#define FARTHEST_IN_NODE 0x1p24F

/* A child that was opened, or that the mask hides, has zero for its error. */
typedef struct winding_visit {
    _Alignas(64) snl_winding_row errors;
    snl_winding_row values; /* first 1 / distance, and then the angle */
    float point[3], step;   /* in the node's lengths; the step covers roundings */
    const snl_winding_node *node;
    const snl_tree_link *link;
} winding_visit;

/* Which of a node's children are in the lanes: those from `first` on, or that one in all.
 * Operations may be fused where a sum only decides whether a point is inside. */
typedef struct child_lanes {
    size_t first;
    bool is_one, may_fuse;
} child_lanes;

SNL_INLINE vfloat read_row(const snl_winding_row row, child_lanes from) {
    return from.is_one ? splat(row[from.first]) : load(row + from.first);
}

SNL_INLINE vfloat add_product(vfloat a, vfloat b, vfloat c, child_lanes from) {
    return from.may_fuse ? multiply_add(a, b, c) : a * b + c;
}

SNL_INLINE vfloat unfused_dot(const vfloat a[3], const vfloat b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/* The sum of `count` rows, each times one of the factors. */
SNL_INLINE vfloat weigh_rows(const snl_winding_row *rows, const vfloat *factors, int count,
                             child_lanes from) {
    vfloat sum = read_row(rows[0], from) * factors[0];
    for (int i = 1; i < count; i++) {
        sum = add_product(read_row(rows[i], from), factors[i], sum, from);
    }
    return sum;
}

/* `u` is the direction to each centre. The coefficients are those of x y z, of xx xy xz yy yz zz,
 * and of xxx xxy xxz xyy xyz xzz yyy yyz yzz zzz. */
SNL_INLINE vfloat add_series(const snl_winding_node *node, child_lanes from, const vfloat u[3],
                             vfloat per_length) {
    const vfloat squares[6] = {u[0] * u[0], u[0] * u[1], u[0] * u[2],
                               u[1] * u[1], u[1] * u[2], u[2] * u[2]};
    const snl_winding_row *rows = node->series;
    const vfloat cubic =
        add_product(u[0], weigh_rows(rows + 9, squares, 6, from),
                    add_product(u[1], weigh_rows(rows + 15, squares + 3, 3, from),
                                read_row(rows[18], from) * u[2] * squares[5], from),
                    from);
    const vfloat higher =
        add_product(per_length, cubic, weigh_rows(rows + 3, squares, 6, from), from);
    return add_product(per_length, higher, weigh_rows(rows, u, 3, from), from) *
           (per_length * per_length);
}

SNL_INLINE void move_offsets(const snl_tree_link *link, const vfloat offsets[3], vfloat moved[3]) {
    for (int axis = 0; axis < 3; axis++) {
        moved[axis] = (float)link->matrix[0][axis] * offsets[0] +
                      (float)link->matrix[1][axis] * offsets[1] +
                      (float)link->matrix[2][axis] * offsets[2];
    }
}

/* The same under a matrix M. The integrand is then |det M| x / |M x|^3, whose derivatives bring in
 * the metric M^T M. `u` is x / |M x| at each centre. */
SNL_INLINE vfloat add_moved_series(const snl_tree_link *link, const snl_winding_node *node,
                                   size_t first, const vfloat u[3], vfloat per_length) {
    vfloat moved[3];
    move_offsets(link, u, moved);
    static const int pairs[6][2] = {{0, 0}, {1, 1}, {2, 2}, {0, 1}, {1, 2}, {2, 0}};
    vfloat moments[10][3];
    for (int i = 0; i < 10; i++) {
        for (int axis = 0; axis < 3; axis++) {
            moments[i][axis] = load(node->moments[i][axis] + first);
        }
    }
    vfloat gradient[3]; /* of the distance */
    vfloat second = splat(0);
    for (int axis = 0; axis < 3; axis++) {
        const double *column = link->matrix[axis];
        gradient[axis] =
            (float)column[0] * moved[0] + (float)column[1] * moved[1] + (float)column[2] * moved[2];
        second += moments[1 + axis][axis] - 3 * gradient[axis] * unfused_dot(moments[1 + axis], u);
    }
    vfloat third = splat(0);
    for (int pair = 0; pair < 6; pair++) {
        const int a = pairs[pair][0];
        const int b = pairs[pair][1];
        const vfloat *moment = moments[4 + pair];
        const float metric =
            (float)vec3_dot(vec3_from_doubles(link->matrix[a]), vec3_from_doubles(link->matrix[b]));
        third += (a == b ? 1.5F : 3) *
                 ((5 * gradient[a] * gradient[b] - metric) * unfused_dot(moment, u) -
                  (gradient[a] * moment[b] + gradient[b] * moment[a]));
    }
    return (unfused_dot(moments[0], u) + per_length * (second + per_length * third)) *
           (per_length * per_length) * (float)link->volume_ratio;
}

SNL_INLINE vmask shares_bits(const uint32_t *masks, uint64_t mask) {
    return ~equal_ints(load_ints(masks) & splat_int((uint32_t)mask), splat_int(0));
}

SNL_INLINE void find_offsets(const winding_visit *visit, size_t first, vfloat to[3]) {
    for (int axis = 0; axis < 3; axis++) {
        to[axis] = load(visit->node->center[axis] + first) - visit->point[axis];
    }
}

typedef struct series_bound {
    vfloat error;
    vfloat per_length, per_gap; /* one over the distance from the centre, and from the sphere */
} series_bound;

/* At the distance d, the terms that a series leaves out add up to at most
 * (fourth_term + quartic_sum (5 d - 4 r) / (d - r)^2) / d^5, and the whole angle has a gradient of
 * at most 2 area / (d - r)^3. Every rounding is covered as a `step` of the point. */
SNL_INLINE series_bound bound_series(const snl_winding_node *node, child_lanes from,
                                     vfloat distance, vfloat step, bool is_moved) {
    const vfloat radius = read_row(node->radius, from);
    const vfloat gap = distance - radius;
    const vfloat per_gap = 1 / (gap - step);
    const vfloat per_length = 1 / distance;
    const vfloat per_area = per_length * per_length;
    const vfloat tail =
        add_product((4 * gap + distance) * read_row(node->quartic_sum, from), per_gap * per_gap,
                    read_row(node->fourth_term[is_moved], from), from);
    const vfloat error = add_product(
        tail * per_length, per_area * per_area,
        (step + step) * read_row(node->area, from) * per_gap * (per_gap * per_gap), from);
    return (series_bound){choose(less(0.05F * radius + (step + step), gap), error, splat(INFINITY)),
                          per_length, per_gap};
}

SNL_INLINE void bound_errors(winding_visit *visit, uint64_t mask) {
    const snl_winding_node *node = visit->node;
    const snl_tree_link *link = visit->link;
    mask &= link->mask | SNL_UNMASKED;
    for (size_t first = 0; first < SNL_WINDING_WIDTH; first += LANES) {
        vfloat to[3];
        find_offsets(visit, first, to);
        if (link->placed) {
            move_offsets(link, (const vfloat[3]){to[0], to[1], to[2]}, to);
        }
        const vfloat distance = vsqrt(unfused_dot(to, to));
        const series_bound bound =
            bound_series(node, (child_lanes){.first = first}, distance,
                         visit->step + 0x1p-20F * distance, link->placed != NULL);
        vfloat errors = bound.error;
        if (link->placed) {
            errors *= (float)link->area_ratio;
        }
        vmask is_seen = lanes_before(first, node->count);
        if (SNL_RARELY(!(mask & SNL_UNMASKED))) {
            is_seen &= shares_bits(node->any_mask + first, mask);
            errors = choose(shares_bits(node->all_masks + first, mask), errors, splat(INFINITY));
        }
        store(visit->values + first, choose(is_seen, bound.per_length, splat(0)));
        store(visit->errors + first, choose(is_seen, errors, splat(0)));
    }
}

SNL_INLINE void find_angles(winding_visit *visit) {
    for (size_t first = 0; first < SNL_WINDING_WIDTH; first += LANES) {
        const vfloat per_length = load(visit->values + first);
        vfloat to[3];
        find_offsets(visit, first, to);
        const vfloat u[3] = {to[0] * per_length, to[1] * per_length, to[2] * per_length};
        store(visit->values + first,
              visit->link->placed
                  ? add_moved_series(visit->link, visit->node, first, u, per_length)
                  : add_series(visit->node, (child_lanes){.first = first}, u, per_length));
    }
}

#endif
