/* One search through the kd-tree. Eight lanes. */
#ifndef SNELL_ACCEL_KDTREE_WALK_H
#define SNELL_ACCEL_KDTREE_WALK_H

#include "accel/glance.h"
#include "accel/kdtree/cross.h"

SNL_INLINE void walk_treelets(snl_search *search, const glance *seen, bool logged, bool ahead) {
    const snell_scene *scene = search->scene;
    const kd_ray ray = aim_at_planes(seen->origin, seen->direction, scene);
    leaf_filter filter;
    make_filter(search, seen, &filter);
    kd_stack stack;
    enter_root(&ray, scene, filter.span, &stack);
    snl_kd_cell cells[KD_STACK];
    if (logged) {
        cells[0] = (snl_kd_cell){scene->bounds, 0};
        snl_log_box(search, SNELL_STEP_TEST_BOX, scene->bounds, 0, false);
    }
    while (stack.height > 0) {
        const size_t top = --stack.height;
        const snl_reference reference = stack.cells[top];
        if (stack.entries[top] > filter.span.max) {
            continue;
        }
        prefetch_child(&scene->addresses, stack.cells[top - (top > 0)]);
        if (logged) {
            snl_log_kd_cell(search, reference, cells[top]);
        }
        if (!is_treelet(reference)) {
            if (visit_bucket(search, &filter, reference, logged) && is_over(search)) {
                return;
            }
            continue;
        }
        const snl_treelet *treelet = treelet_at(scene, reference);
        const float exit = stack.exits[top] < filter.span.max ? stack.exits[top] : filter.span.max;
        const vint places = cross_treelet(&ray, treelet, stack.entries[top], exit, ahead, &stack);
        for (size_t i = stack.height; logged && i-- > top;) {
            cells[i] = cell_within(treelet, cells[top], (unsigned)places[i - top]);
        }
    }
}

static void walk_kd_tree(snl_search *search) {
    const glance seen = glance_at_search(search);
    if (SNL_RARELY(!seen.is_fit || search->scene->items == 0)) {
        snl_walk_kd_tree_in_doubles(search);
    } else if (SNL_RARELY(search->log || search->aim.tmin < 0)) {
        walk_treelets(search, &seen, search->log != NULL, false);
    } else {
        walk_treelets(search, &seen, false, true);
    }
}

#endif
