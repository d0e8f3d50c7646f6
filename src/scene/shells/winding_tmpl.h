/* Sums winding trees around one point, with a node's children or a leaf's triangles in the lanes.
 * Each node that is reached keeps its children's angles and errors, so that a further pass opens
 * only those that err most. Sums are kept for each of SNL_WINDING_WIDTH lanes and no cluster's
 * operations are fused, so every instruction set gives the same bits. Include such a set's header
 * first. */
#ifndef SNELL_SCENE_SHELLS_WINDING_TMPL_H
#define SNELL_SCENE_SHELLS_WINDING_TMPL_H

#include "geometry/solid_angle_tmpl.h"
#include "scene/shells/winding.h"

enum { WINDING_HALVES = SNL_WINDING_WIDTH / HALF, MOST_WINDING_VISITS = 1 << 16 };

/* Below this tolerance the roundings of floats prevail, and only the exact sum can decide. */
#define LEAST_TOLERANCE 1e-8
/* In a node's lengths. From any farther, every angle is nothing. */
#define FARTHEST_IN_NODE 0x1p24F

/* Each step is a long chain of operations that wait for one another. So it is taken for many nodes
 * or leaves in one short loop, in which the chains overlap. */
enum { WINDING_QUEUE = 16 };

/* A child that was opened, or that the mask hides, has zero for its error. */
typedef struct winding_visit {
    _Alignas(64) snl_winding_row errors;
    snl_winding_row values; /* first 1 / distance, and then the angle */
    float point[3], step;   /* in the node's lengths; the step covers roundings */
    const snl_winding_node *node;
    const snl_tree_link *link;
} winding_visit;

typedef struct lane_sums {
    vdouble angles[WINDING_HALVES], errors[WINDING_HALVES];
} lane_sums;

SNL_INLINE void add_to_lanes(vdouble sums[WINDING_HALVES], size_t first, vfloat terms) {
    sums[first / HALF] += widen(half_of(terms, 0));
    sums[first / HALF + 1] += widen(half_of(terms, 1));
}

SNL_INLINE double add_up_lanes(const vdouble sums[WINDING_HALVES]) {
    vdouble eight[WINDING_HALVES / 2];
    for (int i = 0; i < WINDING_HALVES / 2; i++) {
        eight[i] = sums[i] + sums[i + WINDING_HALVES / 2];
    }
    double at[8];
    memcpy(at, eight, sizeof at);
    return ((at[0] + at[4]) + (at[2] + at[6])) + ((at[1] + at[5]) + (at[3] + at[7]));
}

SNL_INLINE vmask lanes_before(size_t first, size_t count) {
    return less_ints(lane_numbers(), splat_int((uint32_t)(count - first)));
}

/* ---- Triangles ------------------------------------------------------------------------------- */

typedef struct winding_leaf {
    const snl_tree_link *link;
    const double *rows;
    size_t count;
} winding_leaf;

/* From any farther than this clamps it, every angle is nothing. */
SNL_INLINE void scale_point(const double point[3], double scale, double scaled[3]) {
    for (int axis = 0; axis < 3; axis++) {
        scaled[axis] = lesser(greater(point[axis] * scale, -0x1p90), 0x1p90);
    }
}

/* The corners from lane `first` on, relative to a point in the outer scene's scale. */
SNL_INLINE void load_relative_corners(winding_leaf leaf, size_t first, const double point[3],
                                      vdouble to[9]) {
    const snl_instance *placed = leaf.link->placed;
    for (size_t row = 0; row < 9; row++) {
        to[row] = load_doubles(leaf.rows + row * leaf.count + first);
    }
    for (vdouble *at = to; placed && at < to + 9; at += 3) {
        const double ratio = leaf.link->scale / leaf.link->tree->scale;
        const vdouble within[3] = {at[0] * ratio, at[1] * ratio, at[2] * ratio};
        for (int axis = 0; axis < 3; axis++) {
            at[axis] = placed->matrix[0][axis] * within[0] + placed->matrix[1][axis] * within[1] +
                       placed->matrix[2][axis] * within[2] +
                       placed->translation[axis] * leaf.link->scale;
        }
    }
    for (size_t row = 0; row < 9; row++) {
        to[row] -= point[row % 3];
    }
}

/* Gives the doubtful lanes the exact sign of their volume. A point in the plane sees no angle. */
SNL_OUT_OF_LINE void find_exact_sides(winding_leaf leaf, size_t first, const double point[3],
                                      unsigned lanes, solid_angle_terms *terms) {
    while (lanes) {
        const unsigned lane = take_bit(&lanes);
        double corners[9];
        for (size_t row = 0; row < 9; row++) {
            corners[row] = leaf.rows[row * leaf.count + first + lane] / leaf.link->tree->scale;
        }
        const double side = snl_side_of_triangle(corners, transform_of(leaf.link->placed), point);
        const double size = greater(fabs(terms->volume[lane]), DBL_MIN);
        terms->volume[lane] = side == 0 ? 0 : copysign(size, -side);
        terms->cosine[lane] = side == 0 ? 1 : terms->cosine[lane];
    }
}

/* Mirroring keeps the outside out. */
SNL_INLINE float orientation_of(const snl_tree_link *link) {
    return link->placed && link->placed->is_mirrored ? -1 : 1;
}

SNL_OUT_OF_LINE void add_leaf_in_doubles(winding_leaf leaf, const double point[3],
                                         lane_sums *sums) {
    const double size = leaf.link->placed ? leaf.link->placed->size * leaf.link->scale : 0;
    double scaled[3];
    scale_point(point, leaf.link->scale, scaled);
    for (size_t first = 0; first < leaf.count; first += HALF) {
        vdouble to[9];
        load_relative_corners(leaf, first, scaled, to);
        solid_angle_terms terms = find_solid_angle_terms(to);
        /* The sign matters only within the triangle, where the angle jumps. */
        const vdouble *lengths = terms.lengths;
        const vdouble error = lengths[0] * lengths[1] * (lengths[2] + size) +
                              size * lengths[2] * (lengths[0] + lengths[1] + size);
        const half_mask used = widen_mask(lanes_before(first, leaf.count), 0);
        const unsigned doubtful = half_mask_bits(
            used & at_most_double(greater_double(vabs_double(terms.volume), terms.cosine),
                                  0x1p-46 * error));
        if (SNL_RARELY(doubtful)) {
            solid_angle_terms copy = terms;
            find_exact_sides(leaf, first, point, doubtful, &copy);
            terms = copy;
        }
        const vdouble angles = arctangents(terms.volume, terms.cosine);
        sums->angles[first / HALF] +=
            choose_double(used, 2.0 * orientation_of(leaf.link) * angles, splat_double(0));
    }
}

SNL_INLINE solid_angle_estimate estimate_leaf(winding_leaf leaf, size_t first,
                                              const double point[3], vfloat to[9]) {
    vdouble halves[2][9];
    load_relative_corners(leaf, first, point, halves[0]);
    load_relative_corners(leaf, first + HALF, point, halves[1]);
    for (size_t row = 0; row < 9; row++) {
        to[row] = narrow(halves[0][row], halves[1][row]);
    }
    solid_angle_estimate terms = estimate_solid_angle_terms(to);
    if (leaf.link
            ->placed) { /* the moved corners were rounded too, which must count for much less */
        const vfloat nearest = min_of_three(max_norm(to), max_norm(to + 3), max_norm(to + 6));
        const float least = (float)(0x1p-23 * leaf.link->placed->size * leaf.link->scale);
        terms.volume = terms.volume * orientation_of(leaf.link);
        terms.volume_error =
            choose(less(splat(least), nearest), terms.volume_error, splat(INFINITY));
    }
    return terms;
}

/* Takes doubles for each leaf with a triangle for which floats are too coarse. */
SNL_OUT_OF_LINE void add_leaves_in_floats(const winding_leaf *leaves, size_t count,
                                          const double point[3], lane_sums *sums) {
    enum { VECTORS = SNL_WINDING_WIDTH / LANES };
    double scaled[3];
    scale_point(point, leaves->link->scale, scaled);
    solid_angle_estimate terms[WINDING_QUEUE][VECTORS];
    for (size_t i = 0; i < count; i++) {
        for (size_t part = 0; part < VECTORS && (part == 0 || part * LANES < leaves[i].count);
             part++) {
            vfloat to[9];
            terms[i][part] = estimate_leaf(leaves[i], part * LANES, scaled, to);
        }
    }
    lane_sums own = *sums;
    unsigned too_coarse = 0;
    for (size_t i = 0; i < count; i++) {
        vfloat angles[VECTORS] = {{0}};
        vfloat errors[VECTORS] = {{0}};
        unsigned coarse_lanes = 0;
        for (size_t part = 0; part < VECTORS && (part == 0 || part * LANES < leaves[i].count);
             part++) {
            const vmask used = lanes_before(part * LANES, leaves[i].count);
            angles[part] =
                choose(used, estimate_solid_angles(&terms[i][part], &errors[part]), splat(0));
            errors[part] = choose(used, errors[part], splat(0));
            coarse_lanes |= mask_bits(less(errors[part], splat(1e-4F))) ^ ALL_LANES;
        }
        if (SNL_RARELY(coarse_lanes)) {
            too_coarse |= 1U << i;
            continue;
        }
        for (size_t part = 0; part < VECTORS; part++) {
            add_to_lanes(own.angles, part * LANES, angles[part]);
            add_to_lanes(own.errors, part * LANES, errors[part]);
        }
    }
    *sums = own;
    while (too_coarse) {
        add_leaf_in_doubles(leaves[take_bit(&too_coarse)], point, sums);
    }
}

static double find_solid_angle(const snl_tree_link *link, const double corners[9],
                               const double point[3]) {
    double rows[9 + SNL_WINDING_WIDTH] = {0};
    for (int i = 0; i < 9; i++) {
        rows[i] = corners[i] * link->tree->scale;
    }
    lane_sums sums = {0};
    add_leaf_in_doubles((winding_leaf){link, rows, 1}, point, &sums);
    return sums.angles[0][0];
}

/* ---- Clusters -------------------------------------------------------------------------------- */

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
    return ~less_ints((load_ints(masks) & splat_int((uint32_t)mask)) ^ INT32_MIN,
                      splat_int(0x80000001U));
}

SNL_INLINE void find_offsets(const winding_visit *visit, size_t first, vfloat to[3]) {
    for (int axis = 0; axis < 3; axis++) {
        to[axis] = load(visit->node->center[axis] + first) - visit->point[axis];
    }
}

/* At the distance d, the terms that a series leaves out add up to at most cubed_sum (4 d - 3 r) /
 * (d^4 (d - r)^2), and the whole angle has a gradient of at most 2 area / (d - r)^3. Every rounding
 * is covered as a further step of the point. */
SNL_INLINE vfloat bound_series(const snl_winding_node *node, child_lanes from, const vfloat to[3],
                               vfloat step, bool is_moved, vfloat *per_length) {
    const vfloat distance = vsqrt(from.may_fuse ? dot_product(to, to) : unfused_dot(to, to));
    const vfloat radius = read_row(node->radius, from);
    const vfloat gap = distance - radius;
    const vfloat steps = step + 0x1p-20F * distance;
    const vfloat per_gap = 1 / (gap - steps);
    *per_length = 1 / distance;
    const vfloat per_area = *per_length * *per_length;
    const vfloat errors =
        ((3 * gap + distance) * read_row(node->cubed_sum, from) * per_area * per_area +
         2 * steps * read_row(node->area, from) * per_gap) *
        (per_gap * per_gap);
    const vfloat saving = is_moved ? splat(0) : read_row(node->saving, from) * per_area * per_area;
    return choose(less(0.05F * radius + 2 * steps, gap), errors - saving * *per_length,
                  splat(INFINITY));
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
        vfloat per_length;
        vfloat errors = bound_series(node, (child_lanes){.first = first}, to, splat(visit->step),
                                     link->placed != NULL, &per_length);
        if (link->placed) {
            errors *= (float)link->area_ratio;
        }
        vmask is_seen = lanes_before(first, node->count);
        if (SNL_RARELY(!(mask & SNL_UNMASKED))) {
            is_seen &= shares_bits(node->any_mask + first, mask);
            errors = choose(shares_bits(node->all_masks + first, mask), errors, splat(INFINITY));
        }
        store(visit->values + first, choose(is_seen, per_length, splat(0)));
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

/* False if memory ran out. */
SNL_INLINE bool queue_visit(snl_winding_sum *sum, const snl_tree_link *link, size_t index) {
    winding_visit *visit = snl_extend(sum->memory, &sum->visits, 1, sizeof *visit);
    if (!visit) {
        return false;
    }
    const snl_winding_node *node = visit->node = &link->tree->nodes[index];
    visit->link = link;
    prefetch_bytes((uintptr_t)node, offsetof(snl_winding_node, series));
    double within[3] = {sum->point[0], sum->point[1], sum->point[2]};
    double moving_error = 0;
    if (link->placed) {
        move_into_part(link->placed, sum->point, within);
        moving_error = 4 * link->placed->error * link->scale *
                       (vec3_max_norm(vec3_from_doubles(sum->point)) + link->placed->size);
        moving_error /= link->stretch;
    }
    quad at = {0, 0, 0, (float)((moving_error + 0x1p-48) * node->scale)};
    for (int axis = 0; axis < 3; axis++) {
        at[axis] = (float)((within[axis] * link->tree->scale - node->origin[axis]) * node->scale);
    }
    const float step = at[3];
    at = quad_min(quad_max(at, quad_splat(-FARTHEST_IN_NODE)), quad_splat(FARTHEST_IN_NODE));
    quad_store(visit->point, at);
    visit->step = step + 0x1p-21F * (quad_max_xyz(quad_abs(at))[0] + 1);
    return true;
}

SNL_INLINE winding_leaf leaf_of_child(const snl_tree_link *link, const snl_winding_node *node,
                                      size_t child) {
    return (winding_leaf){
        link, link->tree->triangles + SNL_WINDING_NUMBERS * (size_t)node->children[child],
        node->sizes[child]};
}

typedef struct winding_pass {
    size_t bounded, summed; /* so many of the visits have their errors, and their angles */
    bool takes_floats;      /* for the triangles */
    size_t leaf_count;
    winding_leaf leaves[WINDING_QUEUE];
    lane_sums triangles;
} winding_pass;

SNL_INLINE void add_queued_leaves(snl_winding_sum *sum, winding_pass *pass) {
    if (pass->takes_floats && pass->leaf_count > 0) {
        add_leaves_in_floats(pass->leaves, pass->leaf_count, sum->point, &pass->triangles);
    }
    for (size_t i = 0; !pass->takes_floats && i < pass->leaf_count; i++) {
        add_leaf_in_doubles(pass->leaves[i], sum->point, &pass->triangles);
    }
    sum->work += pass->leaf_count;
    pass->leaf_count = 0;
}

/* Returns the children whose errors are above the tolerance, and takes them out of the sums. */
SNL_INLINE unsigned take_coarse_children(winding_visit *visit, float tolerance) {
    unsigned taken = 0;
    for (size_t first = 0; first < SNL_WINDING_WIDTH; first += LANES) {
        const vmask is_kept = at_most(load(visit->errors + first), splat(tolerance));
        store(visit->errors + first, choose(is_kept, load(visit->errors + first), splat(0)));
        store(visit->values + first, choose(is_kept, load(visit->values + first), splat(0)));
        taken |= (mask_bits(is_kept) ^ ALL_LANES) << first;
    }
    return taken;
}

/* This and the next give false if memory ran out. */
SNL_INLINE bool open_visit(snl_winding_sum *sum, winding_visit *visit, float tolerance,
                           winding_pass *pass) {
    const snl_winding_node *node = visit->node;
    const snl_tree_link *link = visit->link;
    const unsigned opened = take_coarse_children(visit, tolerance);
    bool queued = true;
    for (unsigned inner = opened & ~node->leaves; queued && inner;) {
        queued = queue_visit(sum, link, node->children[take_bit(&inner)]);
    }
    for (unsigned leaves = opened & node->leaves; queued && leaves;) {
        const unsigned child = take_bit(&leaves);
        if (link->tree->links) {
            queued = queue_visit(sum, &link->tree->links[node->children[child]], 0);
            continue;
        }
        pass->leaves[pass->leaf_count++] = leaf_of_child(link, node, child);
        if (pass->leaf_count == WINDING_QUEUE) {
            add_queued_leaves(sum, pass);
        }
    }
    return queued;
}

SNL_OUT_OF_LINE bool open_children(snl_winding_sum *sum, float tolerance, winding_pass *pass) {
    for (size_t index = 0; index < sum->visits.count; index++) {
        winding_visit *visits = sum->visits.elements;
        if (index == pass->bounded) {
            for (size_t i = index; i < sum->visits.count; i++) {
                bound_errors(&visits[i], sum->mask);
            }
            pass->bounded = sum->visits.count;
        }
        if (!open_visit(sum, &visits[index], tolerance, pass)) {
            return false;
        }
    }
    add_queued_leaves(sum, pass);
    return true;
}

SNL_OUT_OF_LINE lane_sums add_up_visits(snl_winding_sum *sum, winding_pass *pass) {
    winding_visit *visits = sum->visits.elements;
    for (size_t i = pass->summed; i < sum->visits.count; i++) {
        find_angles(&visits[i]);
    }
    sum->work += pass->summed = sum->visits.count;
    lane_sums total = pass->triangles;
    for (size_t i = 0; i < sum->visits.count; i++) {
        for (size_t first = 0; first < SNL_WINDING_WIDTH; first += LANES) {
            add_to_lanes(total.angles, first, load(visits[i].values + first));
            add_to_lanes(total.errors, first, load(visits[i].errors + first));
        }
    }
    return total;
}

static void add_every_triangle(snl_winding_sum *sum, const snl_tree_link *link, size_t index,
                               lane_sums *sums) {
    const snl_winding_node *node = &link->tree->nodes[index];
    const uint64_t mask = sum->mask & (link->mask | SNL_UNMASKED);
    for (size_t child = 0; child < node->count; child++, sum->work++) {
        if (!(mask & (node->any_mask[child] | SNL_UNMASKED))) {
            continue;
        }
        if (node->sizes[child] == 0) {
            add_every_triangle(sum, link, node->children[child], sums);
        } else if (link->tree->links) {
            add_every_triangle(sum, &link->tree->links[node->children[child]], 0, sums);
        } else {
            add_leaf_in_doubles(leaf_of_child(link, node, child), sum->point, sums);
        }
    }
}

typedef enum winding_outcome { WINDING_DONE, WINDING_TOO_COARSE, WINDING_FAILED } winding_outcome;

static winding_outcome refine_winding_sum(snl_winding_sum *sum, double start, bool takes_floats) {
    sum->visits.count = 0;
    for (size_t i = 0; i < sum->tree_count; i++) {
        if (!queue_visit(sum, &sum->trees[i], 0)) {
            return WINDING_FAILED;
        }
    }
    winding_pass pass;
    pass.bounded = pass.summed = pass.leaf_count = 0;
    pass.takes_floats = takes_floats;
    pass.triangles = (lane_sums){0};
    for (double tolerance = sum->tolerance;
         tolerance >= LEAST_TOLERANCE &&
         sum->visits.count <= MOST_WINDING_VISITS + sum->tree_count;) {
        if (!open_children(sum, (float)tolerance, &pass)) {
            return WINDING_FAILED;
        }
        const lane_sums total = add_up_visits(sum, &pass);
        sum->angle = start + add_up_lanes(total.angles);
        /* The second term is far more than the roundings of the exact sum. */
        sum->error = add_up_lanes(total.errors) * 1.001 + 1e-9;
        const double margin = fabs((sum->either_sign ? fabs(sum->angle) : sum->angle) - sum->limit);
        if (sum->limit == 0 || margin > sum->error) {
            return WINDING_DONE;
        }
        if (sum->error < 2 * add_up_lanes(pass.triangles.errors)) {
            break;
        }
        /* The whole error falls about as the tolerance to the power 2/3. */
        const double share = margin / sum->error;
        tolerance *= lesser(greater(share * sqrt(share), 0.125), 0.5);
    }
    return WINDING_TOO_COARSE;
}

static bool sum_winding_trees(snl_winding_sum *sum) {
    const double start = sum->angle;
    winding_outcome outcome =
        sum->limit != 0 ? refine_winding_sum(sum, start, true) : WINDING_TOO_COARSE;
    outcome = outcome == WINDING_TOO_COARSE ? refine_winding_sum(sum, start, false) : outcome;
    if (outcome == WINDING_TOO_COARSE) {
        lane_sums total = {0};
        for (size_t i = 0; i < sum->tree_count; i++) {
            add_every_triangle(sum, &sum->trees[i], 0, &total);
        }
        sum->angle = start + add_up_lanes(total.angles);
        sum->error = 0;
    }
    return outcome != WINDING_FAILED;
}

#endif
