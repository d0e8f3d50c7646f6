/* The kd-tree for a ray that floats cannot stand for. Few need it, so it is plain. */
#include "accel/kdtree/kdtree.h"
#include "accel/track.h"

void snl_log_kd_cell(const snl_search *search, snl_reference reference, snl_kd_cell cell) {
    snl_log_box(search, SNELL_STEP_ENTER_BOX, cell.box, cell.depth, !is_treelet(reference));
    for (unsigned i = 0; is_treelet(reference) && i < SNL_KD_CELLS; i++) {
        const snl_treelet *treelet = treelet_at(search->scene, reference);
        if (treelet->cells[i]) {
            const snl_kd_cell inner = cell_within(treelet, cell, i);
            snl_log_box(search, SNELL_STEP_TEST_BOX, inner.box, inner.depth,
                        !is_treelet(treelet->cells[i]));
        }
    }
}

static void walk_cell(snl_search *search, track *course, snl_reference reference,
                      snl_kd_cell cell) {
    if (search->log) {
        snl_log_kd_cell(search, reference, cell);
    }
    if (!is_treelet(reference)) {
        for (bucket_reader reader = open_bucket(search->scene, reference); reader.leaf;
             read_on(&reader)) {
            examine_whole_leaf(search, reader.leaf);
        }
        shorten_track(course, search);
        return;
    }
    const snl_treelet *treelet = treelet_at(search->scene, reference);
    for (unsigned i = 0; i < SNL_KD_CELLS && !is_over(search); i++) {
        const snl_kd_cell inner = cell_within(treelet, cell, i);
        const stretch within = pass_through(course, inner.box);
        if (treelet->cells[i] && within.entry <= within.exit) {
            walk_cell(search, course, treelet->cells[i], inner);
        }
    }
}

void snl_walk_kd_tree_in_doubles(snl_search *search) {
    track course = make_track(search);
    const stretch within = enter_scene(search, &course, search->log != NULL);
    if (within.entry <= within.exit) {
        walk_cell(search, &course, SNL_IS_TREELET, (snl_kd_cell){search->scene->bounds, 0});
    }
}
