#include "accel/brute/brute.h"

#include "accel/items.h"
#include "accel/search.h"
#include "base/platform.h"

/* Each leaf holds one primitive. */
static snl_best search_all(const snell_scene *scene, const snell_ray *ray, bool any_hit,
                           snl_tally *tally) {
    snl_best best = nothing_yet(ray);
    uint32_t slots = ray_is_good(ray) ? scene->leaves.first_slot[SNL_SHAPE_KINDS] : 0;
    for (uint32_t slot = 0; slot < slots; slot++) {
        snl_leaf leaf = open_leaf(&scene->leaves, leaf_reference(slot, 1));
        if (search_leaf(leaf, 1, ray, &best, tally) && any_hit) {
            break;
        }
    }
    return best;
}

static void trace_one(const snell_scene *scene, const snell_ray *ray, snell_hit *hit,
                      snl_tally *tally) {
    *hit = hit_of(&scene->ids, search_all(scene, ray, false, tally));
}

static bool occluded_one(const snell_scene *scene, const snell_ray *ray, snl_tally *tally) {
    return search_all(scene, ray, true, tally).id != SNELL_NONE;
}

static bool store_items(snell_scene *scene, const snl_source *source, const snl_item *items,
                        const snl_workers *workers) {
    size_t slots[SNL_SHAPE_KINDS] = {0};
    for (size_t i = 0; i < scene->primitives; i++) {
        slots[item_kind(&items[i])]++;
    }
    if (!snl_allocate_leaves(&scene->leaves, slots, id_count(&source->ids), workers,
                             &scene->bytes)) {
        return false;
    }
    uint32_t next_slot[SNL_SHAPE_KINDS];
    memcpy(next_slot, scene->leaves.first_slot, sizeof next_slot);
    for (size_t i = 0; i < scene->primitives; i++) {
        uint32_t id = item_id(&items[i]);
        snl_reference leaf = leaf_reference(next_slot[item_kind(&items[i])]++, 1);
        snl_write_leaf(&scene->leaves, leaf, &id, source);
    }
    return true;
}

bool snl_build_brute_force(snell_scene *scene, const snl_source *source,
                           const snl_workers *workers) {
    scene->kernels = (snl_kernels){trace_one, occluded_one, NULL};
    snl_item *items = snl_allocate_aligned(id_count(&source->ids), sizeof *items);
    snl_item_summary summary;
    bool built = items && snl_make_items(source, workers, items, &summary);
    if (built) {
        scene->primitives = summary.count;
        scene->bounds = summary.bounds;
        built = store_items(scene, source, items, workers);
    }
    snl_free_aligned(items);
    return built;
}
