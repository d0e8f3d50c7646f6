/* Fills in what a snell_step says of a box or a primitive, apart from any ray. */
#ifndef SNELL_STUDY_STEPS_H
#define SNELL_STUDY_STEPS_H

#include "study/study.h"

/* Turns a depth within an instance's part into one below the outer scene's root. A BVH8 has no box
 * for its root, so its children hang directly from the leaf that holds the instance. */
static inline uint32_t depth_in_scene(const snell_scene *owner, uint32_t instance,
                                      uint32_t outer_depth, uint32_t depth) {
    const bool has_root = owner->layout != SNL_BVH8 && owner->layout != SNL_NO_STRUCTURE;
    return instance == SNELL_NONE ? depth : outer_depth + has_root + depth;
}

static inline snell_step box_step(snell_step_kind kind, const snell_scene *owner, uint32_t instance,
                                  uint32_t outer_depth, const snl_tree_box *box) {
    snell_step step = {kind,          depth_in_scene(owner, instance, outer_depth, box->depth),
                       SNELL_NONE,    SNELL_NONE,
                       instance,      box->is_leaf,
                       .box = box->id};
    for (int axis = 0; axis < 3; axis++) {
        step.lower[axis] = box->bounds.lower[axis] + owner->anchor[axis];
        step.upper[axis] = box->bounds.upper[axis] + owner->anchor[axis];
    }
    return step;
}

static inline snell_step primitive_step(snell_step_kind kind, const snell_scene *outer,
                                        uint32_t instance, uint32_t depth, snl_leaf leaf,
                                        size_t lane) {
    const snell_id name = public_id(outer, instance, leaf_id(leaf, lane));
    snell_step step = {kind, depth, name.primitive, name.geometry, .instance = instance};
    snl_shape shape;
    read_shape(owner_of(outer, instance), leaf, lane, &shape);
    snl_bound_shape(&shape, (const double[3]){0}, step.lower, step.upper);
    return step;
}

#endif
