/* Counts and lists the steps of a traversal, for snell_cost and snell_list_steps. */
#include "study/study.h"

/* NULL once the room is used up. */
static snell_step *add_step(const snl_search *search, snell_step_kind kind, uint32_t depth) {
    snl_log *log = search->log;
    if (log->count++ >= log->room) {
        return NULL;
    }
    snell_step *step = &log->steps[log->count - 1];
    *step = (snell_step){kind,
                         depth,
                         SNELL_NONE,
                         SNELL_NONE,
                         search->instance,
                         .t = search->t < FLT_MAX || search->found ? search->t : INFINITY};
    return step;
}

void snl_log_box(const snl_search *search, snell_step_kind kind, snl_bounds box, uint32_t depth,
                 bool is_leaf) {
    snl_log *log = search->log;
    if (kind == SNELL_STEP_TEST_BOX) {
        log->cost.boxes_tested++;
    } else {
        log->cost.boxes_entered++;
        log->depth = depth;
    }
    snell_step *step = add_step(search, kind, depth);
    for (int axis = 0; step && axis < 3; axis++) {
        step->is_leaf = is_leaf;
        step->lower[axis] = box.lower[axis] + search->scene->anchor[axis];
        step->upper[axis] = box.upper[axis] + search->scene->anchor[axis];
    }
}

static void log_primitive(const snl_search *search, snell_step_kind kind, snl_leaf leaf,
                          size_t lane) {
    snell_step *step = add_step(search, kind, search->log->depth);
    if (step) {
        const snell_id name =
            public_id(search->batch->scene, search->instance, leaf_id(leaf, lane));
        step->primitive = name.primitive;
        step->geometry = name.geometry;
        snl_shape shape;
        read_shape(search->scene, leaf, lane, &shape);
        snl_bound_shape(&shape, (const double[3]){0}, step->lower, step->upper);
    }
}

static uint64_t rank_of_best(const snl_search *search) {
    return search->found && search->batch->mode == SNL_CLOSEST_HIT
               ? tie_rank(search->best.instance, search->best.id)
               : UINT64_MAX;
}

void snl_visit_logged_leaf(snl_search *search, snl_reference reference,
                           void (*visit)(snl_search *, snl_reference)) {
    const snl_leaf leaf = open_leaf(&search->scene->leaves, reference);
    const size_t count = leaf.kind == SNL_INSTANCE ? 0 : leaf.count;
    search->log->cost.primitives_tested += count;
    for (size_t lane = 0; lane < count; lane++) {
        log_primitive(search, SNELL_STEP_TEST_PRIMITIVE, leaf, lane);
    }
    const uint64_t before = rank_of_best(search);
    visit(search, reference);
    for (size_t lane = 0; lane < count && rank_of_best(search) != before; lane++) {
        if (leaf_id(leaf, lane) == search->best.id) {
            log_primitive(search, SNELL_STEP_HIT, leaf, lane);
        }
    }
}
