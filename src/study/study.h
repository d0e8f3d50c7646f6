/* The traversals in doubles: those of the structures that are for study, and a plain one for the
 * BVH8. Each only chooses leaves, and takes the kernels' own step at them, so every query, shape
 * and rule works on all of them. They can also report their steps. */
#ifndef SNELL_STUDY_STUDY_H
#define SNELL_STUDY_STUDY_H

#include "scene/kernels.h"

extern const snl_structure_type snl_bvh8, snl_binary_bvh, snl_kd_tree, snl_grid_of_cells,
    snl_brute_force;

bool snl_build_brute_force(snell_scene *scene, const snl_build_job *job);

/* The counters of one ray, and the first `room` of its steps. */
typedef struct snl_log {
    snell_cost cost;
    snell_step *steps;
    size_t room, count;
    uint32_t depth; /* of the box that was entered last */
} snl_log;

/* These need a log. A box is relative to the scene's anchor. */
void snl_log_box(const snl_search *search, snell_step_kind kind, snl_bounds box, uint32_t depth,
                 bool is_leaf);

/* Calls `visit` on a leaf, and logs its tests and the nearest hit that they find. */
void snl_visit_logged_leaf(snl_search *search, snl_reference reference,
                           void (*visit)(snl_search *, snl_reference));

SNL_INLINE void visit_leaf(snl_search *search, snl_reference leaf) {
    if (search->log) {
        snl_visit_logged_leaf(search, leaf, search->scene->kernels->visit_leaf);
    } else {
        search->scene->kernels->visit_leaf(search, leaf);
    }
}

#endif
