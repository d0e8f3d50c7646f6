/* A hierarchy from start to end: items, a binary draft, and its collapse. */
#include "accel/bvh/build/site.h"
#include "accel/bvh/kernels.h"

/* Spatial splits may add this share of items. They are tried where two sides overlap by more than
 * this share of the scene's area. */
#define SPLIT_BUDGET 0.3
#define LEAST_OVERLAP 1e-5F

/* A node's memory costs as much as a visit to this many primitives' share of the scene's area. */
#ifndef NODE_CHARGE
#define NODE_CHARGE 0.001F
#endif

enum { SUBTREES_PER_WORKER = 8, SMALLEST_SHARED_RANGE = 4096 };

static uint32_t largest_subtree(size_t count, unsigned workers) {
    size_t share = count / workers / SUBTREES_PER_WORKER;
    return workers == 1 ? UINT32_MAX
                        : (uint32_t)(share > SMALLEST_SHARED_RANGE ? share : SMALLEST_SHARED_RANGE);
}

static bool build_on_site(snl_site *site, snell_scene *scene, snell_quality quality) {
    size_t room = id_count(&site->source->ids);
    room += quality == SNELL_FAST_TRACE ? (size_t)(SPLIT_BUDGET * (double)room) : 0;
    snl_item_summary items;
    if (!snl_open_site(site, room) ||
        !snl_make_items(site->source, site->workers, site->buffers[0], &items)) {
        return false;
    }
    scene->primitives = items.count;
    scene->bounds = items.bounds;

    snl_draft root = {.count = 0};
    site->largest_subtree = largest_subtree(items.count, site->workers->count);
    if (items.count > 0) {
        float scale = unit_scale_of(items.bounds);
        float area = half_area(items.bounds, scale);
        site->pricing = (snl_pricing){scale, NODE_CHARGE * area / (float)items.count + FLT_MIN};
        site->least_overlap = LEAST_OVERLAP * area;
        snl_range all = {items.bounds, items.centers, .count = (uint32_t)items.count};
        all.room_end = quality == SNELL_FAST_TRACE ? (uint32_t)room : all.count;
        if (quality == SNELL_FAST_BUILD) {
            snl_draft_in_morton_order(site, &all, &root);
        } else {
            snl_draft_by_area(site, &all, &root);
        }
    }
    snl_free_buffers(site);
    return !site->out_of_memory && snl_collapse(site, &root, scene);
}

bool snl_build_bvh(snell_scene *scene, const snl_source *source, snell_quality quality,
                   const snl_workers *workers) {
    scene->kernels = bvh_kernels(scene->isa);
    snl_site site = {.source = source, .workers = workers};
    bool built = build_on_site(&site, scene, quality);
    snl_close_site(&site);
    return built;
}
