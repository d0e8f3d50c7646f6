/* The top of a tree by the surface-area heuristic. All the large ranges of a level are split at
 * once, in chunks, so every worker is busy from the root on. */
#ifndef SNELL_ACCEL_BVH_BUILD_AREA_TOP_H
#define SNELL_ACCEL_BVH_BUILD_AREA_TOP_H

#include "accel/bvh/build/area_subtree.h"

typedef struct open_range {
    item_range range;
    bin_split split; /* by centres */
    center_plane plane;
    planned_cut cut;
    bool cutting;
    draft_node *draft;
    size_t first_chunk, chunk_end;
} open_range;

typedef struct range_chunk {
    spatial_bins spatial;
    bin_set bins;
    moved_items moved; /* its counts are known before the move */
    const open_range *owner;
    uint32_t first, count; /* within the owner's items */
    uint32_t left, right_end;
} range_chunk;

typedef struct tree_level {
    build_site *site;
    open_range *ranges;
    size_t range_count;
    range_chunk *chunks;
} tree_level;

SNL_INLINE const snl_item *chunk_items(const tree_level *level, const range_chunk *chunk) {
    return items_of(level->site, &chunk->owner->range) + chunk->first;
}

static void bin_chunk(void *context, size_t index, unsigned worker) {
    (void)worker;
    const tree_level *level = context;
    range_chunk *chunk = &level->chunks[index];
    const item_range *range = &chunk->owner->range;
    const snl_item *items = chunk_items(level, chunk);
    fill_most_bins(level->site, range, items, chunk->count, &chunk->bins);
    if (has_spare_room(range)) {
        const bin_grid grid = spatial_grid(range);
        fill_spatial_bins(&chunk->spatial, &grid, items, chunk->count, level->site->source);
    }
}

static void choose_split(void *context, size_t index, unsigned worker) {
    (void)worker;
    const tree_level *level = context;
    open_range *open = &level->ranges[index];
    const range_chunk *chunks = level->chunks;
    bin_set sum = chunks[open->first_chunk].bins;
    for (size_t i = open->first_chunk + 1; i < open->chunk_end; i++) {
        merge_bins(&sum, &chunks[i].bins);
    }
    open->split = cheapest_split(&sum, sum.entries, MOST_BINS, hull_scale(open->range.bounds));
    if (open->split.position > 0) {
        open->plane = plane_for(open->range.centers, MOST_BINS, &open->split);
    }
    if (worth_cutting(level->site, &open->range, &open->split)) {
        spatial_bins spatial = chunks[open->first_chunk].spatial;
        for (size_t i = open->first_chunk + 1; i < open->chunk_end; i++) {
            merge_spatial_bins(&spatial, &chunks[i].spatial);
        }
        open->cutting = plan_cut(&open->range, &spatial, &open->split, &open->cut);
    }
}

static void count_chunk(void *context, size_t index, unsigned worker) {
    (void)worker;
    const tree_level *level = context;
    range_chunk *chunk = &level->chunks[index];
    const open_range *owner = chunk->owner;
    const snl_item *items = chunk_items(level, chunk);
    uint32_t *counts = chunk->moved.counts;
    if (owner->cutting) {
        count_cut_items(&owner->cut, items, chunk->count, counts);
    } else {
        counts[0] = count_left_items(owner->plane, items, chunk->count);
        counts[1] = chunk->count - counts[0];
    }
}

/* False if the sides do not fit. */
static bool place_chunks(const tree_level *level, const open_range *open) {
    uint32_t counts[2] = {0, 0};
    for (size_t i = open->first_chunk; i < open->chunk_end; i++) {
        range_chunk *chunk = &level->chunks[i];
        chunk->left = open->range.room_first + counts[0];
        chunk->right_end = open->range.room_end - counts[1];
        counts[0] += chunk->moved.counts[0];
        counts[1] += chunk->moved.counts[1];
    }
    return sides_fit(&open->range, counts);
}

static void move_chunk(void *context, size_t index, unsigned worker) {
    (void)worker;
    const tree_level *level = context;
    range_chunk *chunk = &level->chunks[index];
    const open_range *owner = chunk->owner;
    snl_item *room = room_for(level->site, &owner->range);
    if (owner->cutting) {
        cut_items(&owner->cut, chunk_items(level, chunk), chunk->count, room + chunk->left,
                  room + chunk->right_end, level->site->source, &chunk->moved);
    } else if (owner->split.position > 0) {
        move_by_centers(level->site, owner->plane, &owner->split, chunk_items(level, chunk),
                        chunk->count, room + chunk->left, room + chunk->right_end, &chunk->moved);
    }
}

static void open_or_defer(tree_level *next, const item_range *range, draft_node *draft) {
    if (range->count > next->site->largest_subtree && range->depth < HALVING_DEPTH) {
        next->ranges[next->range_count++] = (open_range){.range = *range, .draft = draft};
    } else {
        defer_range(next->site, range, draft);
    }
}

static void pass_on_sides(const tree_level *level, const open_range *open, tree_level *next) {
    if (!open->cutting && open->split.position == 0) {
        defer_range(level->site, &open->range, open->draft);
        return;
    }
    moved_items all = level->chunks[open->first_chunk].moved;
    for (size_t i = open->first_chunk + 1; i < open->chunk_end; i++) {
        const moved_items *more = &level->chunks[i].moved;
        for (int side = 0; side < 2; side++) {
            all.bounds[side] = hull_around(all.bounds[side], more->bounds[side]);
            all.centers[side] = hull_around(all.centers[side], more->centers[side]);
            all.counts[side] += more->counts[side];
        }
    }
    item_range sides[2];
    place_sides(&open->range, &all, sides);
    draft_node *children = add_children(level->site, level->site->supplies, open->draft);
    open_or_defer(next, &sides[0], &children[0]);
    open_or_defer(next, &sides[1], &children[1]);
}

/* Returns the number of chunks. */
static size_t cut_into_chunks(const tree_level *level, uint32_t chunk_size) {
    size_t chunk_count = 0;
    for (size_t i = 0; i < level->range_count; i++) {
        open_range *open = &level->ranges[i];
        open->first_chunk = chunk_count;
        for (uint32_t first = 0; first < open->range.count; first += chunk_size) {
            range_chunk *chunk = &level->chunks[chunk_count++];
            uint32_t left = open->range.count - first;
            chunk->owner = open;
            chunk->first = first;
            chunk->count = left < chunk_size ? left : chunk_size;
        }
        open->chunk_end = chunk_count;
    }
    return chunk_count;
}

static void split_level(tree_level *level, tree_level *next) {
    const build_site *site = level->site;
    size_t chunk_count = cut_into_chunks(level, site->largest_subtree / 2);
    snl_parallel_for(site->workers, chunk_count, bin_chunk, level);
    snl_parallel_for(site->workers, level->range_count, choose_split, level);
    snl_parallel_for(site->workers, chunk_count, count_chunk, level);
    for (open_range *open = level->ranges; open < level->ranges + level->range_count; open++) {
        if (!place_chunks(level, open) && open->cutting) {
            open->cutting = false;
            for (size_t i = open->first_chunk; i < open->chunk_end; i++) {
                count_chunk(level, i, 0);
            }
            place_chunks(level, open);
        }
    }
    snl_parallel_for(site->workers, chunk_count, move_chunk, level);
    next->range_count = 0;
    for (size_t i = 0; i < level->range_count; i++) {
        pass_on_sides(level, &level->ranges[i], next);
    }
}

/* Reports a failure in site->abandoned. */
static void draft_tree_by_area(build_site *site, const item_range *all) {
    size_t most_ranges = all->room_end / site->largest_subtree;
    open_range *ranges = snl_allocate(site->memory, 2 * most_ranges, sizeof *ranges);
    range_chunk *chunks =
        snl_allocate(site->memory, most_ranges ? 3 * most_ranges + 3 : 0, sizeof *chunks);
    if (ranges && chunks) {
        tree_level levels[2] = {{site, ranges, 0, chunks}, {site, ranges + most_ranges, 0, chunks}};
        open_or_defer(&levels[0], all, &site->drafts[DRAFT_ROOT]);
        for (int now = 0;
             levels[now].range_count > 0 && !site->abandoned && snl_advance(site->progress, 0);
             now = !now) {
            split_level(&levels[now], &levels[!now]);
        }
    } else {
        site->abandoned = true;
    }
    snl_release(ranges);
    snl_release(chunks);
    site->abandoned |= site->progress->cancelled;
    draft_subtrees(site, draft_subtree_by_area);
}

#endif
