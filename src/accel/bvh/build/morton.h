/* The fast builder. A range is sorted into up to 512 cells in Morton order, which gives up to nine
 * levels of the tree in one pass. Each crowded cell is then sorted again within its own bounds, so
 * a small, dense model in a large room loses no resolution. */
#ifndef SNELL_ACCEL_BVH_BUILD_MORTON_H
#define SNELL_ACCEL_BVH_BUILD_MORTON_H

#include "accel/bvh/build/area_subtree.h"

enum { MOST_BITS = 9, MOST_CELLS = 1 << MOST_BITS, ITEMS_PER_CHUNK = 16384, MOST_CHUNKS = 256 };

/* Every sort counts as some levels, so that few of them are ever on the stack at once. */
enum { LEVELS_PER_SORT = 3, LEAST_TO_SORT = 128 };

typedef struct cell_grid {
    quad origin, scale;
    uint32_t cell_count;           /* 1 if the centres are all the same */
    uint16_t codes[3][MOST_CELLS]; /* each axis's bits of the code, by position along it */
} cell_grid;

/* Each bit, from the highest down, halves what is then the longest side of a cell. */
static void plan_cells(cell_grid *grid, hull centers, uint32_t count) {
    int wanted = 30 - __builtin_clz(count | 8);
    wanted = wanted < MOST_BITS ? wanted : MOST_BITS;
    const quad extent = hull_extent(centers);
    quad sides = extent;
    int axes[MOST_BITS];
    int bits = 0;
    for (; bits < wanted; bits++) {
        size_t axis = quad_largest_axis(sides);
        if (sides[axis] < 0x1p-120F) {
            break;
        }
        sides[axis] /= 2;
        axes[bits] = axis;
    }
    int_quad steps = {1, 1, 1, 1};
    grid->codes[0][0] = grid->codes[1][0] = grid->codes[2][0] = 0;
    for (int bit = 0; bit < bits; bit++) {
        int axis = axes[bits - 1 - bit];
        uint16_t *codes = grid->codes[axis];
        for (int i = 0; i < steps[axis]; i++) {
            codes[steps[axis] + i] = (uint16_t)(codes[i] | 1 << bit);
        }
        steps[axis] *= 2;
    }
    grid->origin = -low_quad(centers);
    grid->scale = quad_select(steps > 1, __builtin_convertvector(steps, quad) * 0.9999F / extent,
                              quad_splat(0));
    grid->cell_count = 1U << bits;
}

SNL_INLINE void count_cells(const cell_grid *grid, const snl_item *items, size_t count,
                            uint32_t *cells, uint32_t *counts) {
    memset(counts, 0, grid->cell_count * sizeof *counts);
    const quad origin = grid->origin;
    const quad scale = grid->scale;
    for (size_t i = 0; i < count; i++) {
        fetch_later_items(&items[i]);
        int_quad at = quad_truncate((item_center(&items[i]) - origin) * scale);
        uint32_t cell = grid->codes[0][(uint32_t)at[0]] | grid->codes[1][(uint32_t)at[1]] |
                        grid->codes[2][(uint32_t)at[2]];
        cells[i] = cell;
        counts[cell]++;
    }
}

SNL_INLINE void scatter(const snl_item *items, size_t count, const uint32_t *cells,
                        uint32_t *places, snl_item *target) {
    for (size_t i = 0; i < count; i++) {
        octet_store(&target[places[cells[i]]++], hull_of_item(&items[i]));
    }
}

/* A range's items after a sort: cell c holds the places from starts[c] to starts[c + 1]. */
typedef struct sorted_cells {
    uint32_t cell_count;
    uint32_t starts[MOST_CELLS + 1];
} sorted_cells;

/* Until a range's leaves are drafted, its stretch of site->ids is free to hold its items' cells.
 * Only the root's centres are known beforehand. */
SNL_OUT_OF_LINE void sort_alone(const build_site *site, const item_range *range,
                                sorted_cells *sorted) {
    const snl_item *items = items_of(site, range);
    uint32_t *cells = site->ids + range->first;
    cell_grid grid;
    plan_cells(&grid, range->depth == 0 ? range->centers : bound_centers(items, range->count),
               range->count);
    uint32_t *places = sorted->starts + 1;
    count_cells(&grid, items, range->count, cells, places);
    uint32_t place = sorted->starts[0] = range->first;
    for (uint32_t cell = 0; cell < grid.cell_count; cell++) {
        uint32_t count = places[cell];
        places[cell] = place;
        place += count;
    }
    scatter(items, range->count, cells, places, site->buffers[!range->buffer]);
    sorted->cell_count = grid.cell_count;
}

typedef struct sort_chunk {
    hull centers;
    uint32_t places[MOST_CELLS];
} sort_chunk;

typedef struct shared_sort {
    const build_site *site;
    const item_range *range;
    enum { BOUNDING, COUNTING, SCATTERING } step;
    size_t chunk_count;
    sort_chunk *chunks;
    cell_grid grid;
} shared_sort;

static void sort_one_chunk(void *context, size_t index, unsigned worker) {
    (void)worker;
    const shared_sort *sort = context;
    sort_chunk *chunk = &sort->chunks[index];
    size_t first = (uint64_t)sort->range->count * index / sort->chunk_count;
    size_t count = (uint64_t)sort->range->count * (index + 1) / sort->chunk_count - first;
    const snl_item *items = items_of(sort->site, sort->range) + first;
    uint32_t *cells = sort->site->ids + sort->range->first + first;
    if (sort->step == BOUNDING) {
        chunk->centers = bound_centers(items, count);
    } else if (sort->step == COUNTING) {
        count_cells(&sort->grid, items, count, cells, chunk->places);
    } else {
        scatter(items, count, cells, chunk->places, sort->site->buffers[!sort->range->buffer]);
    }
}

/* Gives what sort_alone does. */
SNL_OUT_OF_LINE void sort_together(const build_site *site, const item_range *range,
                                   sort_chunk *chunks, sorted_cells *sorted) {
    shared_sort sort = {site, range, BOUNDING, range->count / ITEMS_PER_CHUNK + 1,
                        .chunks = chunks};
    sort.chunk_count = sort.chunk_count < MOST_CHUNKS ? sort.chunk_count : MOST_CHUNKS;
    hull centers = range->centers;
    if (range->depth > 0) {
        snl_parallel_for(site->workers, sort.chunk_count, sort_one_chunk, &sort);
        centers = empty_hull();
        for (size_t i = 0; i < sort.chunk_count; i++) {
            centers = hull_around(centers, chunks[i].centers);
        }
    }
    plan_cells(&sort.grid, centers, range->count);
    sort.step = COUNTING;
    snl_parallel_for(site->workers, sort.chunk_count, sort_one_chunk, &sort);
    uint32_t place = range->first;
    for (uint32_t cell = 0; cell < sort.grid.cell_count; cell++) {
        sorted->starts[cell] = place;
        for (size_t i = 0; i < sort.chunk_count; i++) {
            uint32_t count = chunks[i].places[cell];
            chunks[i].places[cell] = place;
            place += count;
        }
    }
    sorted->cell_count = sort.grid.cell_count;
    sorted->starts[sorted->cell_count] = place;
    sort.step = SCATTERING;
    snl_parallel_for(site->workers, sort.chunk_count, sort_one_chunk, &sort);
}

typedef struct drafter {
    build_site *site;
    draft_supply *supply;
    sort_chunk *chunks;    /* NULL once the subtrees are shared out */
    uint32_t sorted_count; /* the items in the latest sort */
} drafter;

static subtree_costs draft_range(const drafter *own, item_range *range, draft_node *draft);

/* A run of cells is halved as the bits of the code say, skipping halves that are empty. */
static subtree_costs draft_cells(const drafter *own, const uint32_t *starts, uint32_t cell_count,
                                 uint32_t buffer, uint32_t depth, draft_node *draft) {
    const uint32_t first = starts[0];
    const uint32_t end = starts[cell_count];
    uint32_t half = cell_count / 2;
    for (; half > 0 && (starts[half] == first || starts[half] == end); half /= 2) {
        starts += starts[half] == first ? half : 0;
    }
    if (half == 0 || end - first <= SNL_LEAF_SIZE) {
        item_range range = {.first = first, .count = end - first, .buffer = buffer, .depth = depth};
        if (!own->chunks) {
            report_range(own->site, own->sorted_count, &range);
        }
        return draft_range(own, &range, draft);
    }
    draft_node *children = add_children(own->site, own->supply, draft);
    subtree_costs left = draft_cells(own, starts, half, buffer, depth + 1, &children[0]);
    subtree_costs right = draft_cells(own, starts + half, half, buffer, depth + 1, &children[1]);
    return join_children(draft, children, &left, &right, own->site->pricing);
}

SNL_OUT_OF_LINE subtree_costs sort_and_draft(const drafter *own, const item_range *range,
                                             draft_node *draft) {
    own = &(drafter){own->site, own->supply, own->chunks, range->count};
    sorted_cells sorted;
    sorted.cell_count = 1;
    uint32_t buffer = range->buffer;
    if (range->depth < HALVING_DEPTH) {
        buffer = !buffer;
        if (own->chunks) {
            sort_together(own->site, range, own->chunks, &sorted);
        } else {
            sort_alone(own->site, range, &sorted);
        }
    }
    if (sorted.cell_count > 1) {
        return draft_cells(own, sorted.starts, sorted.cell_count, buffer,
                           range->depth + LEVELS_PER_SORT, draft);
    }
    const uint32_t halves[3] = {range->first, range->first + range->count / 2,
                                range->first + range->count};
    return draft_cells(own, halves, 2, buffer, range->depth, draft);
}

/* One leaf, unless the items are of several kinds. */
SNL_INLINE subtree_costs draft_few(const drafter *own, item_range *range, draft_node *draft) {
    build_site *site = own->site;
    const snl_item *items = items_of(site, range);
    if (are_one_kind(site, items, range->count)) {
        return draft_leaf(draft, items, range->first, range->count, SNL_LEAF_SIZE, site->ids,
                          site->pricing);
    }
    range->bounds = bound_items(items, range->count);
    range->centers = bound_centers(items, range->count);
    range->room_first = range->first;
    range->room_end = range->first + range->count;
    return draft_by_area(site, own->supply, range, draft);
}

/* A range too small to repay a sort is halved in space, along the longest side. */
static subtree_costs draft_by_halves(const drafter *own, const item_range *range,
                                     draft_node *draft) {
    build_site *site = own->site;
    const snl_item *items = items_of(site, range);
    const size_t axis = quad_largest_axis(hull_extent(range->centers));
    const float middle = high_quad(center_hull(range->centers))[axis] / 2;
    snl_item *room = room_for(site, range) + range->first;
    moved_items moved;
    part_items((center_plane){axis, middle}, items, range->count, room, room + range->count,
               &moved);
    if (SNL_RARELY(moved.counts[0] == 0 || moved.counts[1] == 0 || range->depth >= HALVING_DEPTH)) {
        return sort_and_draft(own, range, draft);
    }
    draft_node *children = add_children(site, own->supply, draft);
    subtree_costs costs[2];
    for (uint32_t side = 0; side < 2; side++) {
        item_range half; /* not cleared: that is slow, and the rest is set before use */
        half.centers = moved.centers[side];
        half.first = range->first + side * moved.counts[0];
        half.count = moved.counts[side];
        half.buffer = !range->buffer;
        half.depth = range->depth + 1;
        costs[side] = half.count > SNL_LEAF_SIZE ? draft_by_halves(own, &half, &children[side])
                                                 : draft_few(own, &half, &children[side]);
    }
    return join_children(draft, children, &costs[0], &costs[1], site->pricing);
}

static subtree_costs draft_range(const drafter *own, item_range *range, draft_node *draft) {
    build_site *site = own->site;
    if (own->chunks && (range->count <= site->largest_subtree || range->depth >= HALVING_DEPTH)) {
        return defer_range(site, range, draft);
    }
    if (range->count <= SNL_LEAF_SIZE) {
        return draft_few(own, range, draft);
    }
    if (range->count >= LEAST_TO_SORT) {
        return sort_and_draft(own, range, draft);
    }
    range->centers = bound_centers(items_of(site, range), range->count);
    return draft_by_halves(own, range, draft);
}

static subtree_costs draft_subtree_in_morton_order(build_site *site, draft_supply *supply,
                                                   item_range *range, draft_node *draft) {
    return draft_range(&(drafter){site, supply, NULL, 0}, range, draft);
}

/* Reports a failure in site->abandoned. */
static void draft_tree_in_morton_order(build_site *site, const item_range *all) {
    size_t chunk_count = all->count / ITEMS_PER_CHUNK + 1;
    sort_chunk *chunks = snl_allocate(
        site->memory, chunk_count < MOST_CHUNKS ? chunk_count : MOST_CHUNKS, sizeof *chunks);
    if (!chunks) {
        site->abandoned = true;
        return;
    }
    item_range range = *all;
    draft_range(&(drafter){site, site->supplies, chunks, 0}, &range, &site->drafts[DRAFT_ROOT]);
    snl_release(chunks);
    draft_subtrees(site, draft_subtree_in_morton_order);
}

#endif
