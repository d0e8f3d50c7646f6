#include "accel/brute/brute.h"

#include "accel/examine.h"
#include "accel/items.h"

void snl_walk_brute_force(snl_search *search) {
    const snl_leaves *leaves = &search->scene->leaves;
    for (uint32_t slot = 0; slot < leaves->first_slot[SNL_SHAPE_KINDS] && !is_over(search);
         slot++) {
        examine_whole_leaf(search, leaf_reference(slot, 1));
    }
}

static bool store_items(snell_scene *scene, const snl_job *job, const snl_item *items) {
    size_t slots[SNL_SHAPE_KINDS] = {0};
    for (size_t i = 0; i < scene->items; i++) {
        slots[item_kind(&items[i])]++;
    }
    if (!snl_allocate_leaves(&scene->leaves, slots, NULL, job)) {
        return false;
    }
    uint32_t next_slot[SNL_SHAPE_KINDS];
    memcpy(next_slot, scene->leaves.first_slot, sizeof next_slot);
    for (size_t i = 0; i < scene->items; i++) {
        if (i % SNL_PROGRESS_STEP == 0 && !snl_advance(job->progress, SNL_PROGRESS_STEP)) {
            return false;
        }
        uint32_t id = item_id(&items[i]);
        snl_reference leaf = leaf_reference(next_slot[item_kind(&items[i])]++, 1);
        snl_write_leaf(&scene->leaves, leaf, &id, job->source);
    }
    return true;
}

bool snl_build_brute_force(snell_scene *scene, const snl_job *job) {
    snl_item *items = snl_list_items(scene, job);
    const bool built = items && store_items(scene, job, items);
    snl_release(items);
    return built;
}
