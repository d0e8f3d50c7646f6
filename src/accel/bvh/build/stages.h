/* A hierarchy from start to end: items, a binary draft, and its collapse. Each file that includes
 * this one compiles all the builders for its instruction set. */
#ifndef SNELL_ACCEL_BVH_BUILD_STAGES_H
#define SNELL_ACCEL_BVH_BUILD_STAGES_H

#include "accel/bvh/build/area_top.h"
#include "accel/bvh/build/build.h"
#include "accel/bvh/build/collapse.h"
#include "accel/bvh/build/median.h"
#include "accel/bvh/build/morton.h"
#include "accel/bvh/build/refit.h"
#include "accel/bvh/build/reinsert.h"

/* Spatial splits may add this share of items. They are tried where two sides overlap by more than
 * this share of the scene's area. */
#define SPLIT_BUDGET 0.4
#define LEAST_OVERLAP 3e-5F

enum { SUBTREES_PER_WORKER = 4, SMALLEST_SHARED_RANGE = 4096 };

static uint32_t largest_subtree(size_t count, unsigned workers) {
    size_t share = count / workers / SUBTREES_PER_WORKER;
    return workers == 1 ? UINT32_MAX
                        : (uint32_t)(share > SMALLEST_SHARED_RANGE ? share : SMALLEST_SHARED_RANGE);
}

static bool holds_one_kind(const snl_source *source) {
    for (uint32_t i = 0; i < source->ids.geometry_count; i++) {
        const snl_shape_kind kind = source->geometries[i].kind;
        if (kind != source->geometries[0].kind || kind == SNL_INSTANCE) {
            return false;
        }
    }
    return true;
}

static void draft_tree(build_site *site, const snl_item_summary *items, size_t room,
                       const snell_build_options *options) {
    float scale = unit_scale_of(items->bounds);
    float area = half_area(items->bounds, scale);
    /* A node's memory costs as much as a visit to one primitive's share of the scene's area. */
    site->pricing = (tree_pricing){scale, area / (float)items->count + FLT_MIN};
    site->least_overlap = LEAST_OVERLAP * area;
    item_range all = {hull_of_bounds(items->bounds), hull_of_bounds(items->centers),
                      .count = (uint32_t)items->count,
                      .room_end = (uint32_t)(site->thorough ? room : items->count)};
    if (options->structure == SNELL_MEDIAN) {
        draft_tree_by_medians(site, &all);
    } else if (options->quality == SNELL_FAST_BUILD) {
        draft_tree_in_morton_order(site, &all);
    } else {
        draft_tree_by_area(site, &all);
    }
}

static bool build_on_site(build_site *site, snell_scene *scene) {
    size_t room = id_count(&site->source->ids);
    room += site->thorough ? (size_t)(SPLIT_BUDGET * (double)room) : 0;
    snl_item_summary items;
    if (!open_site(site, room) || !snl_make_items(site->job, site->buffers[0], &items)) {
        return false;
    }
    scene->items = items.count;
    scene->bounds = items.bounds;
    site->largest_subtree = largest_subtree(items.count, site->workers->count);
    site->drafts[DRAFT_ROOT] = (draft_node){0};
    if (items.count > 0) {
        draft_tree(site, &items, room, &scene->options);
    }
    free_buffers(site);
    site->abandoned |= site->progress->cancelled;
    scene->contents.repeats |= site->drafts[DRAFT_ROOT].count > items.count;
    if (site->thorough && items.count > 0 && !site->abandoned) {
        reinsert_subtrees(site);
    }
    return !site->abandoned && collapse_draft(site, scene);
}

bool FOR_THIS_ISA(snl_build_tree)(snell_scene *scene, const snl_job *job) {
    const snell_build_options *options = &scene->options;
    build_site site = {job,
                       job->source,
                       job->workers,
                       job->memory,
                       job->progress,
                       .one_kind = holds_one_kind(job->source),
                       .thorough =
                           options->structure == SNELL_SAH && options->quality == SNELL_FAST_TRACE};
    bool built = build_on_site(&site, scene);
    close_site(&site);
    return built;
}

#endif
