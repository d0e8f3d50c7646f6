/* The top of a tree by the surface-area heuristic. All the large ranges of a level are split at
 * once, in chunks, so every worker is busy from the root on. */
#include "accel/bvh/build/area_split.h"
#include "base/platform.h"

typedef struct open_range {
    snl_range range;
    snl_draft *draft;
    size_t first_chunk, chunk_end;
    bin_split split;
    split_method method;
    uint32_t counts[2];
} open_range;

typedef struct chunk {
    const open_range *owner;
    uint32_t first, count; /* within the owner's items */
    bin bins[SPLIT_METHODS][MOST_BINS];
    uint32_t places[2], counts[2]; /* where its items go, on each side */
    snl_bounds bounds[2], centers[2];
} chunk;

typedef struct level {
    snl_site *site;
    open_range *ranges;
    size_t range_count;
    chunk *chunks;
} level;

static void bin_chunk(void *context, size_t index, unsigned worker) {
    (void)worker;
    const level *own = context;
    chunk *part = &own->chunks[index];
    const snl_range *range = &part->owner->range;
    const snl_item *items = items_of(own->site, range) + part->first;
    bin_grid grid = grid_for(range, BY_CENTERS);
    fill_bins(part->bins[BY_CENTERS], &grid, items, part->count);
    if (has_spare_room(range)) {
        grid = grid_for(range, BY_CUTTING);
        snl_fill_spatial_bins(part->bins[BY_CUTTING], &grid, items, part->count, own->site->source);
    }
}

static void move_chunk(void *context, size_t index, unsigned worker) {
    (void)worker;
    const level *own = context;
    chunk *part = &own->chunks[index];
    const open_range *owner = part->owner;
    if (owner->split.cost == INFINITY) {
        return;
    }
    const snl_item *items = items_of(own->site, &owner->range) + part->first;
    snl_item *other = own->site->buffers[!owner->range.buffer];
    snl_item *left = other + part->places[0];
    snl_item *right_end = other + part->places[1] + part->counts[1];
    const bin_grid grid = grid_for(&owner->range, owner->method);
    if (owner->method == BY_CUTTING) {
        snl_cut_items(&grid, owner->split, items, part->count, left, right_end, own->site->source);
    } else {
        part_items(&grid, owner->split, items, part->count, left, right_end);
    }
    for (int side = 0; side < 2; side++) {
        measure_items(other + part->places[side], part->counts[side], &part->bounds[side],
                      &part->centers[side]);
    }
}

/* Returns the number of bins. */
static int sum_bins(const level *own, const open_range *open, split_method method, bin *sum) {
    int count = grid_for(&open->range, method).count;
    clear_bins(sum, count);
    for (size_t i = open->first_chunk; i < open->chunk_end; i++) {
        merge_bins(sum, own->chunks[i].bins[method], count);
    }
    return count;
}

static void choose_split(const level *own, open_range *open) {
    const snl_range *range = &open->range;
    bin sum[MOST_BINS];
    int bin_count = sum_bins(own, open, BY_CENTERS, sum);
    open->split = cheapest_split(sum, bin_count, unit_scale_of(range->bounds));
    open->method = BY_CENTERS;
    if (open->split.cost < INFINITY && has_spare_room(range) &&
        worth_cutting(own->site, sum, bin_count, open->split)) {
        int spatial_count = sum_bins(own, open, BY_CUTTING, sum);
        if (choose_cut(range, sum, &open->split, open->counts)) {
            open->method = BY_CUTTING;
            bin_count = spatial_count;
        }
    }
    open->counts[0] = open->counts[1] = 0;
    for (size_t i = open->first_chunk; i < open->chunk_end; i++) {
        chunk *part = &own->chunks[i];
        count_sides(part->bins[open->method], bin_count, open->split, part->counts);
        part->places[0] = range->room_first + open->counts[0];
        open->counts[0] += part->counts[0];
        open->counts[1] += part->counts[1];
        part->places[1] = range->room_end - open->counts[1];
    }
}

static void open_or_defer(level *next, const snl_range *range, snl_draft *draft) {
    if (range->count > next->site->largest_subtree && range->depth < SNL_HALVING_DEPTH) {
        next->ranges[next->range_count++] = (open_range){.range = *range, .draft = draft};
    } else {
        snl_defer(next->site, range, draft);
    }
}

static void pass_on_sides(const level *own, const open_range *open, level *next) {
    if (open->split.cost == INFINITY) {
        snl_defer(own->site, &open->range, open->draft);
        return;
    }
    if (!add_children(own->site, own->site->arenas, open->draft)) {
        return;
    }
    snl_range sides[2];
    place_sides(&open->range, open->counts, sides);
    for (int side = 0; side < 2; side++) {
        sides[side].bounds = sides[side].centers = empty_bounds();
        for (size_t i = open->first_chunk; i < open->chunk_end; i++) {
            sides[side].bounds = unite(sides[side].bounds, own->chunks[i].bounds[side]);
            sides[side].centers = unite(sides[side].centers, own->chunks[i].centers[side]);
        }
        open_or_defer(next, &sides[side], &open->draft->children[side]);
    }
}

/* Returns the number of chunks. */
static size_t cut_into_chunks(const level *own, uint32_t chunk_size) {
    size_t chunk_count = 0;
    for (size_t i = 0; i < own->range_count; i++) {
        open_range *open = &own->ranges[i];
        open->first_chunk = chunk_count;
        for (uint32_t first = 0; first < open->range.count; first += chunk_size) {
            chunk *part = &own->chunks[chunk_count++];
            uint32_t left = open->range.count - first;
            part->owner = open;
            part->first = first;
            part->count = left < chunk_size ? left : chunk_size;
        }
        open->chunk_end = chunk_count;
    }
    return chunk_count;
}

static void split_level(level *own, level *next) {
    size_t chunk_count = cut_into_chunks(own, own->site->largest_subtree / 2);
    snl_parallel_for(own->site->workers, chunk_count, bin_chunk, own);
    for (size_t i = 0; i < own->range_count; i++) {
        choose_split(own, &own->ranges[i]);
    }
    snl_parallel_for(own->site->workers, chunk_count, move_chunk, own);
    next->range_count = 0;
    for (size_t i = 0; i < own->range_count; i++) {
        pass_on_sides(own, &own->ranges[i], next);
    }
}

void snl_draft_by_area(snl_site *site, const snl_range *all, snl_draft *root) {
    size_t most_ranges = all->room_end / site->largest_subtree;
    open_range *ranges = snl_allocate_aligned(2 * most_ranges, sizeof *ranges);
    chunk *chunks = snl_allocate_aligned(most_ranges ? 3 * most_ranges + 3 : 0, sizeof *chunks);
    if (ranges && chunks) {
        level levels[2] = {{site, ranges, 0, chunks}, {site, ranges + most_ranges, 0, chunks}};
        open_or_defer(&levels[0], all, root);
        for (int now = 0; levels[now].range_count > 0 && !site->out_of_memory; now = !now) {
            split_level(&levels[now], &levels[!now]);
        }
    } else {
        site->out_of_memory = true;
    }
    snl_free_aligned(ranges);
    snl_free_aligned(chunks);
    snl_draft_subtrees(site, snl_draft_range_by_area, root);
}
