/* Sums winding trees around one point, with a node's children or a leaf's triangles in the lanes.
 * Each node that is reached keeps its children's angles and errors, so that a further pass opens
 * only those that err most. Sums are kept for each of SNL_WINDING_WIDTH lanes and no cluster's
 * operations are fused, so every instruction set gives the same bits. Include such a set's header
 * first. */
#ifndef SNELL_SCENE_SHELLS_SUMS_WINDING_TMPL_H
#define SNELL_SCENE_SHELLS_SUMS_WINDING_TMPL_H

#include "scene/shells/sums/series_tmpl.h"

enum { MOST_WINDING_VISITS = 1 << 16 };

/* Below this tolerance the roundings of floats prevail, and only the exact sum can decide. */
#define LEAST_TOLERANCE 1e-8

SNL_INLINE void start_visit(const double point[3], const snl_tree_link *link, size_t index,
                            winding_visit *visit) {
    const snl_winding_node *node = visit->node = &link->tree->nodes[index];
    visit->link = link;
    prefetch_bytes((uintptr_t)node, offsetof(snl_winding_node, series));
    double within[3] = {point[0], point[1], point[2]};
    double moving_error = 0;
    if (link->placed) {
        move_into_part(link->placed, point, within);
        moving_error = 4 * link->placed->error * link->scale *
                       (vec3_max_norm(vec3_from_doubles(point)) + link->placed->size);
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
}

/* False if memory ran out. */
SNL_INLINE bool queue_visit(snl_winding_sum *sum, const snl_tree_link *link, size_t index) {
    winding_visit *visit = snl_extend(sum->memory, &sum->visits, 1, sizeof *visit);
    if (visit) {
        start_visit(sum->point, link, index, visit);
    }
    return visit != NULL;
}

/* From the sum of the errors' bounds to a bound on the distance from the exact sum. The second term
 * is far more than that sum's own roundings. */
SNL_INLINE double widen_winding_error(double error) {
    return error * 1.001 + 1e-9;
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
        sum->error = widen_winding_error(add_up_lanes(total.errors));
        const double margin = margin_of_angle(sum->angle, sum->either_sign, sum->limit);
        if (sum->limit == 0 || margin > sum->error) {
            return WINDING_DONE;
        }
        if (sum->error < 2 * add_up_lanes(pass.triangles.errors)) {
            break;
        }
        tolerance *= refinement_for(margin / sum->error);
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
