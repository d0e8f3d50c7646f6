/* Sums what is far from a cell of points once for them all, as a linear function of the point. That
 * is a local expansion of the first order, as in the fast multipole method (Greengard and Rokhlin
 * 1987). A node's children or a leaf's triangles are in the lanes.
 *
 * The cell's points are within ρ of its middle. A linear function is then off by at most ρ² / 2
 * times the greatest second derivative, beside the errors of its own value and gradient.
 * - A cluster's series stands for it, with the error that it has at the distance g = d − ρ. Each
 *   term is a harmonic polynomial of some degree k over gᵏ⁺¹, so by Kellogg's inequality its second
 *   derivatives are at most (k + 1)(k + 2) / g² times its own greatest size. That is small where
 *   the triangles face many ways.
 * - A triangle has its exact angle and gradient. From at least g away, its second derivatives are
 *   at most the integral of 6 / g⁴ over it. That is below 6A / g⁴ for the area A, and below
 *   3πw / g³ for the width w. By the law of Biot and Savart each edge gives at most 4 / g², so
 *   they are below 12 / g² too. */
#ifndef SNELL_SCENE_SHELLS_SUMS_LOCAL_EXPANSION_TMPL_H
#define SNELL_SCENE_SHELLS_SUMS_LOCAL_EXPANSION_TMPL_H

#include "scene/shells/sums/series_tmpl.h"

/* A sum in floats has at most 512 terms, so each adds this share of itself to the error. */
#define ANGLE_ROUNDING 0x1p-14F
/* The same for the gradient of a series, with the roundings of its own terms. */
#define GRADIENT_ROUNDING 0x1p-11F

/* Lengths are the tree's. */
typedef struct point_cell {
    double middle[3], radius;
    /* The local expansion: the angle at the middle, its gradient, and the error within the cell. */
    double angle, gradient[3], error;
    float tolerance;       /* of a cluster's series */
    float local_tolerance; /* of the further error that a source has in the expansion */
} point_cell;

/* What has yet to be added to a cell's expansion. The gradient is times the cell's radius. */
typedef struct local_terms {
    vfloat angle, gradient[3], error;
} local_terms;

SNL_INLINE void add_local_terms(local_terms *sums, vmask taken, const local_terms *terms) {
    sums->angle += choose(taken, terms->angle, splat(0));
    for (int axis = 0; axis < 3; axis++) {
        sums->gradient[axis] += choose(taken, terms->gradient[axis], splat(0));
    }
    sums->error += choose(
        taken, multiply_add(vabs(terms->angle), splat(ANGLE_ROUNDING), terms->error), splat(0));
}

SNL_INLINE double sum_of_lanes(vfloat terms) {
    const vdouble halves = widen(half_of(terms, 0)) + widen(half_of(terms, 1));
    double sum = halves[0];
    for (int lane = 1; lane < HALF; lane++) {
        sum += halves[lane];
    }
    return sum;
}

SNL_INLINE void add_to_cell(point_cell *cell, const local_terms *sums) {
    cell->angle += sum_of_lanes(sums->angle);
    for (int axis = 0; axis < 3; axis++) {
        cell->gradient[axis] += sum_of_lanes(sums->gradient[axis]) / cell->radius;
    }
    cell->error += sum_of_lanes(sums->error);
}

/* The gradient of the quadratic or the cubic polynomial, along one axis. The rows are those of
 * add_series. */
SNL_INLINE vfloat slope_of_quadratic(const snl_winding_row *rows, child_lanes from, int axis,
                                     const vfloat u[3]) {
    static const int places[3][3] = {{0, 1, 2}, {1, 3, 4}, {2, 4, 5}};
    vfloat sum = read_row(rows[places[axis][axis]], from) * (u[axis] + u[axis]);
    for (int other = 0; other < 3; other++) {
        if (other != axis) {
            sum = multiply_add(read_row(rows[places[axis][other]], from), u[other], sum);
        }
    }
    return sum;
}

SNL_INLINE vfloat slope_of_cubic(const snl_winding_row *rows, child_lanes from, int axis,
                                 const vfloat u[3]) {
    /* For the axis a and the two after it, b and c: aaa, aab, aac, abb, abc and acc. */
    static const int places[3][6] = {{0, 1, 2, 3, 4, 5}, {6, 7, 3, 8, 4, 1}, {9, 5, 8, 2, 4, 7}};
    const vfloat a = u[axis];
    const vfloat b = u[(axis + 1) % 3];
    const vfloat c = u[(axis + 2) % 3];
    const vfloat factors[6] = {3 * (a * a), (a * b) + (a * b), (a * c) + (a * c), b * b, b * c,
                               c * c};
    vfloat sum = read_row(rows[places[axis][0]], from) * factors[0];
    for (int i = 1; i < 6; i++) {
        sum = multiply_add(read_row(rows[places[axis][i]], from), factors[i], sum);
    }
    return sum;
}

/* Sets the series' angle, and its gradient times `reach`. Each polynomial follows from its own
 * gradient, by Euler's theorem on homogeneous functions. */
SNL_INLINE void expand_series(const snl_winding_node *node, child_lanes from, const vfloat u[3],
                              vfloat per_length, float reach, local_terms *terms) {
    vfloat slopes[3][3];
    for (int axis = 0; axis < 3; axis++) {
        slopes[0][axis] = read_row(node->series[axis], from);
        slopes[1][axis] = slope_of_quadratic(node->series + 3, from, axis, u) * per_length;
        slopes[2][axis] =
            slope_of_cubic(node->series + 9, from, axis, u) * (per_length * per_length);
    }
    const vfloat linear = dot_product(slopes[0], u);
    const vfloat quadratic = dot_product(slopes[1], u) * 0.5F;
    const vfloat cubic = dot_product(slopes[2], u) * (1.0F / 3);
    const vfloat radial =
        multiply_add(cubic, splat(7), multiply_add(quadratic, splat(5), 3 * linear));
    const vfloat per_area = per_length * per_length;
    terms->angle = (linear + quadratic + cubic) * per_area;
    for (int axis = 0; axis < 3; axis++) {
        terms->gradient[axis] =
            multiply_add(u[axis], radial, -(slopes[0][axis] + slopes[1][axis] + slopes[2][axis])) *
            (per_area * (per_length * reach));
    }
}

/* A node as a cell sees it, in the node's lengths. */
typedef struct node_from_cell {
    _Alignas(64) snl_winding_row centers[3]; /* from the cell's middle */
    const snl_winding_node *node;
    float scale, step; /* the step covers roundings */
    unsigned left;     /* the children that have not joined the expansion */
    unsigned coarse;   /* those of them that are too large and inexact for smaller cells too */
} node_from_cell;

/* Adds what it can of some of a node's children to the sums. */
SNL_INLINE void expand_children(const point_cell *cell, const snl_winding_node *node,
                                unsigned children, bool finds_coarse, local_terms *sums,
                                node_from_cell *seen) {
    quad middle = {0};
    for (int axis = 0; axis < 3; axis++) {
        middle[axis] = (float)((cell->middle[axis] - node->origin[axis]) * node->scale);
    }
    const float reach = (float)(cell->radius * node->scale);
    const float step =
        (float)(0x1p-48 * node->scale) + 0x1p-21F * (quad_max_xyz(quad_abs(middle))[0] + reach + 1);
    unsigned joined = 0;
    unsigned coarse = 0;
    for (size_t first = 0; first < SNL_WINDING_WIDTH; first += LANES) {
        if (!(children >> first & ALL_LANES)) {
            continue;
        }
        const child_lanes from = {first, .may_fuse = true};
        vfloat to[3];
        for (int axis = 0; axis < 3; axis++) {
            to[axis] = read_row(node->center[axis], from) - middle[axis];
            store(seen->centers[axis] + first, to[axis]);
        }
        const vfloat distance = vsqrt(dot_product(to, to));
        const series_bound bound =
            bound_series(node, from, distance - reach, step + 0x1p-20F * distance, false);
        const vfloat per_near = bound.per_length;
        const vfloat bend =
            multiply_add(multiply_add(10 * read_row(node->largest[2], from), per_near,
                                      6 * read_row(node->largest[1], from)),
                         per_near, 3 * read_row(node->largest[0], from));
        const vfloat turn = reach * per_near;
        const vfloat local_error = bend * (per_near * per_near) * turn * (turn + GRADIENT_ROUNDING);
        const vmask taken = mask_of_bits(children >> first) &
                            at_most(bound.error, splat(cell->tolerance)) &
                            at_most(local_error, splat(cell->local_tolerance));
        const vfloat per_length = 1 / distance;
        const vfloat u[3] = {to[0] * per_length, to[1] * per_length, to[2] * per_length};
        local_terms terms = {.error = bound.error + local_error};
        expand_series(node, from, u, per_length, reach, &terms);
        add_local_terms(sums, taken, &terms);
        joined |= mask_bits(taken) << first;
        if (finds_coarse) {
            const vfloat at_middle = bound_series(node, from, distance, splat(step), false).error;
            coarse |= mask_bits(~at_most(at_middle, splat(cell->tolerance)) &
                                less(splat(reach), read_row(node->radius, from)))
                      << first;
        }
    }
    seen->node = node;
    seen->scale = (float)node->scale;
    seen->step = step;
    seen->left = children & ~joined;
    seen->coarse = seen->left & coarse;
}

/* A leaf as a cell sees it. */
typedef struct leaf_from_cell {
    const float *rows; /* the tree's `rounded` ones */
    size_t count;
    float middle[3]; /* the cell's, from the leaf's first corner */
    unsigned left;   /* the triangles that have not joined the expansion */
} leaf_from_cell;

/* expand_children for some of a leaf's triangles, which start at `first_triangle` in the tree. */
SNL_INLINE void expand_triangles(const point_cell *cell, const snl_winding_tree *tree,
                                 size_t first_triangle, size_t count, unsigned triangles,
                                 local_terms *sums, leaf_from_cell *seen) {
    const float *rows = tree->rounded + SNL_ROUNDED_NUMBERS * first_triangle;
    const double *origin = tree->triangles + SNL_WINDING_NUMBERS * first_triangle;
    const float middle[3] = {(float)(cell->middle[0] - origin[0]),
                             (float)(cell->middle[1] - origin[count]),
                             (float)(cell->middle[2] - origin[2 * count])};
    const float radius = (float)cell->radius;
    unsigned joined = 0;
    for (size_t first = 0; first < SNL_WINDING_WIDTH; first += LANES) {
        if (!(triangles >> first & ALL_LANES)) {
            continue;
        }
        const float *own = rows + first;
        vfloat to[9];
        for (size_t row = 0; row < 9; row++) {
            to[row] = load(own + row * count) - middle[row % 3];
        }
        vfloat gaps[3];
        for (int axis = 0; axis < 3; axis++) {
            gaps[axis] = vmin(vmax(min_of_three(to[axis], to[3 + axis], to[6 + axis]), splat(0)),
                              max_of_three(to[axis], to[3 + axis], to[6 + axis]));
        }
        const vfloat extent = load(own + SNL_EXTENT * count);
        const vfloat area = load(own + SNL_AREA * count);
        const vfloat gap =
            multiply_add(vsqrt(dot_product(gaps, gaps)), splat(0.999F), splat(-radius));
        const vfloat per_gap = 1 / gap;
        const vfloat turn = radius * per_gap;
        const vfloat bend = vmin(
            vmin(3 * area * per_gap, 4.8F * load(own + SNL_WIDTH * count)) * per_gap, splat(6));
        const vfloat local_error = bend * turn * turn;
        const vmask is_far = mask_of_bits(triangles >> first) &
                             less(multiply_add(extent, splat(0x1p-5F), splat(0x1p-25F)), gap) &
                             at_most(local_error, splat(cell->local_tolerance));
        if (!mask_bits(is_far)) {
            continue;
        }
        const vfloat normal[3] = {load(own + SNL_NORMAL * count),
                                  load(own + (SNL_NORMAL + 1) * count),
                                  load(own + (SNL_NORMAL + 2) * count)};
        vfloat lengths[3];
        const solid_angle_estimate estimate =
            estimate_with_normals(to, normal, area, extent, lengths);
        local_terms terms;
        terms.angle = estimate_solid_angles(&estimate, &terms.error);
        estimate_gradients(to, lengths, terms.gradient);
        for (int axis = 0; axis < 3; axis++) {
            terms.gradient[axis] *= radius;
        }
        const vfloat farthest =
            (max_of_three(lengths[0], lengths[1], lengths[2]) + extent) * per_gap;
        terms.error += multiply_add(farthest * farthest, 0x1p-15F * turn, local_error);
        terms.error =
            multiply_add(sum_of_sizes(terms.gradient), splat(ANGLE_ROUNDING), terms.error);
        const vmask taken = is_far & at_most(terms.error, splat(cell->local_tolerance));
        add_local_terms(sums, taken, &terms);
        joined |= mask_bits(taken) << first;
    }
    *seen = (leaf_from_cell){rows, count, {middle[0], middle[1], middle[2]}, triangles & ~joined};
}

#endif
