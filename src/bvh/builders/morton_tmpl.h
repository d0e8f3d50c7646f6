/* The Morton-code builder, for SNELL_FAST_BUILD. It is a linear BVH, or LBVH (Lauterbach et al.
 * 2009), made by a radix sort from the highest bits down.
 *
 * One pass sorts a range into up to 512 cells in Morton order, which gives up to nine levels of the
 * tree. Each crowded cell is then sorted again within its own bounds, so a small, dense model in a
 * large scene loses no resolution. */
#ifndef SNELL_BVH_BUILDERS_MORTON_TMPL_H
#define SNELL_BVH_BUILDERS_MORTON_TMPL_H

#include "bvh/builders/sah/binned_sah_tmpl.h"

enum { MAX_BITS = 9, MAX_CELLS = 1 << MAX_BITS, REFS_PER_CHUNK = 16384, MAX_CHUNKS = 256 };

/* Each sort adds LEVELS_PER_SORT to the depth, so that few sorts are ever on the stack at once. */
enum { LEVELS_PER_SORT = 3, MIN_TO_SORT = 128 };

typedef struct cell_grid {
    quad origin, scale;
    uint32_t cell_count; /* This is 1 if the centroids all coincide. */
    /* These are each axis's bits of the Morton code, by position along it. */
    uint16_t codes[3][MAX_CELLS];
} cell_grid;

/* Each bit of the code, from the highest down, halves what is then the longest side of a cell. */
static void make_cell_grid(cell_grid *grid, packed_box centroids, uint32_t count) {
    int wanted = 30 - __builtin_clz(count | 8);
    wanted = wanted < MAX_BITS ? wanted : MAX_BITS;
    const quad extent = box_extent(centroids);
    quad sides = extent;
    int axes[MAX_BITS];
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
    grid->origin = -low_quad(centroids);
    grid->scale = quad_select(steps > 1, __builtin_convertvector(steps, quad) * 0.9999F / extent,
                              quad_splat(0));
    grid->cell_count = 1U << bits;
}

SNL_INLINE void count_cells(const cell_grid *grid, const snl_primitive_ref *refs, size_t count,
                            uint32_t *cells, uint32_t *counts) {
    memset(counts, 0, grid->cell_count * sizeof *counts);
    const quad origin = grid->origin;
    const quad scale = grid->scale;
    for (size_t i = 0; i < count; i++) {
        prefetch_later_refs(&refs[i]);
        int_quad at = quad_truncate((ref_centroid(&refs[i]) - origin) * scale);
        uint32_t cell = grid->codes[0][(uint32_t)at[0]] | grid->codes[1][(uint32_t)at[1]] |
                        grid->codes[2][(uint32_t)at[2]];
        cells[i] = cell;
        counts[cell]++;
    }
}

SNL_INLINE void scatter(const snl_primitive_ref *refs, size_t count, const uint32_t *cells,
                        uint32_t *offsets, snl_primitive_ref *target) {
    for (size_t i = 0; i < count; i++) {
        octet_store(&target[offsets[cells[i]]++], ref_box(&refs[i]));
    }
}

/* After a sort, cell c holds the references from starts[c] up to starts[c + 1]. */
typedef struct sorted_cells {
    uint32_t cell_count;
    uint32_t starts[MAX_CELLS + 1];
} sorted_cells;

typedef struct sort_chunk {
    packed_box centroids;
    uint32_t offsets[MAX_CELLS];
} sort_chunk;

typedef enum sort_step { BOUNDING, COUNTING, SCATTERING } sort_step;

typedef struct shared_sort {
    const build_context *build;
    const ref_range *range;
    size_t chunk_count;
    sort_chunk *chunks;
    const cell_grid *grid;
    sort_step step;
} shared_sort;

/* Until a range's leaves are made, its part of build->ids is free to hold its Morton codes. */
static void sort_one_chunk(void *context, size_t index, unsigned worker) {
    (void)worker;
    const shared_sort *sort = context;
    sort_chunk *chunk = &sort->chunks[index];
    size_t first = (uint64_t)sort->range->count * index / sort->chunk_count;
    size_t count = (uint64_t)sort->range->count * (index + 1) / sort->chunk_count - first;
    const snl_primitive_ref *refs = refs_of(sort->build, sort->range) + first;
    uint32_t *cells = sort->build->ids + sort->range->first + first;
    if (sort->step == BOUNDING) {
        chunk->centroids = bound_centroids(refs, count);
    } else if (sort->step == COUNTING) {
        count_cells(sort->grid, refs, count, cells, chunk->offsets);
    } else {
        scatter(refs, count, cells, chunk->offsets, other_buffer(sort->build, sort->range));
    }
}

SNL_INLINE void run_sort_step(shared_sort *sort, sort_step step) {
    sort->step = step;
    if (sort->chunk_count == 1) {
        sort_one_chunk(sort, 0, 0);
    } else {
        snl_parallel_for(sort->build->job.workers, sort->chunk_count, sort_one_chunk, sort);
    }
}

SNL_INLINE size_t count_chunks(uint32_t ref_count) {
    const size_t chunk_count = ref_count / REFS_PER_CHUNK + 1;
    return chunk_count < MAX_CHUNKS ? chunk_count : MAX_CHUNKS;
}

/* Sorts a range by Morton code into the other buffer, with a counting sort: on all workers if there
 * are `chunks`, and otherwise on this one. Only the root's centroid bounds are known beforehand. */
SNL_OUT_OF_LINE void sort_range(const build_context *build, const ref_range *range,
                                sort_chunk *chunks, sorted_cells *sorted) {
    sort_chunk only_chunk;
    cell_grid grid;
    const size_t chunk_count = chunks ? count_chunks(range->count) : 1;
    chunks = chunks ? chunks : &only_chunk;
    shared_sort sort = {build, range, chunk_count, chunks, .grid = &grid};
    packed_box centroids = range->depth == 0 ? range->centroids : empty_box();
    if (range->depth > 0) {
        run_sort_step(&sort, BOUNDING);
        for (size_t i = 0; i < chunk_count; i++) {
            centroids = box_union(centroids, chunks[i].centroids);
        }
    }
    make_cell_grid(&grid, centroids, range->count);
    run_sort_step(&sort, COUNTING);
    uint32_t offset = range->first;
    for (uint32_t cell = 0; cell < grid.cell_count; cell++) {
        sorted->starts[cell] = offset;
        for (size_t i = 0; i < chunk_count; i++) {
            uint32_t count = chunks[i].offsets[cell];
            chunks[i].offsets[cell] = offset;
            offset += count;
        }
    }
    sorted->cell_count = grid.cell_count;
    sorted->starts[grid.cell_count] = offset;
    run_sort_step(&sort, SCATTERING);
}

typedef struct morton_state {
    build_context *build;
    node_allocator *allocator;
    sort_chunk *chunks;    /* This is NULL within a deferred subtree. */
    uint32_t sorted_count; /* The latest sort had this many references. */
} morton_state;

static subtree_costs build_morton_range(const morton_state *state, ref_range *range,
                                        bvh2_node *node);

/* A run of cells is halved as the bits of the code say, skipping halves that are empty. */
static subtree_costs build_from_cells(const morton_state *state, const uint32_t *starts,
                                      uint32_t cell_count, uint32_t buffer, uint32_t depth,
                                      bvh2_node *node) {
    const uint32_t first = starts[0];
    const uint32_t end = starts[cell_count];
    uint32_t half = cell_count / 2;
    for (; half > 0 && (starts[half] == first || starts[half] == end); half /= 2) {
        starts += starts[half] == first ? half : 0;
    }
    if (half == 0 || end - first <= SNL_LEAF_SIZE) {
        ref_range range = {.first = first, .count = end - first, .buffer = buffer, .depth = depth};
        if (!state->chunks) {
            report_range(state->build, state->sorted_count, &range);
        }
        return build_morton_range(state, &range, node);
    }
    bvh2_node *children = add_children(state->build, state->allocator, node);
    subtree_costs left = build_from_cells(state, starts, half, buffer, depth + 1, &children[0]);
    subtree_costs right =
        build_from_cells(state, starts + half, half, buffer, depth + 1, &children[1]);
    return join_children(node, children, &left, &right, state->build->model);
}

SNL_OUT_OF_LINE subtree_costs sort_and_build(const morton_state *state, const ref_range *range,
                                             bvh2_node *node) {
    state = &(morton_state){state->build, state->allocator, state->chunks, range->count};
    sorted_cells sorted;
    sorted.cell_count = 1;
    uint32_t buffer = range->buffer;
    if (range->depth < HALVING_DEPTH) {
        buffer = !buffer;
        sort_range(state->build, range, state->chunks, &sorted);
    }
    if (sorted.cell_count > 1) {
        return build_from_cells(state, sorted.starts, sorted.cell_count, buffer,
                                range->depth + LEVELS_PER_SORT, node);
    }
    const uint32_t halves[3] = {range->first, range->first + range->count / 2,
                                range->first + range->count};
    return build_from_cells(state, halves, 2, buffer, range->depth, node);
}

/* Makes one leaf, unless the references are of several kinds, which the SAH builder then
 * separates. */
SNL_INLINE subtree_costs build_small_range(const morton_state *state, ref_range *range,
                                           bvh2_node *node) {
    build_context *build = state->build;
    if (are_one_kind(build, range)) {
        return make_leaf(build, range, SNL_LEAF_SIZE, node);
    }
    const snl_primitive_ref *refs = refs_of(build, range);
    range->bounds = bound_refs(refs, range->count);
    range->centroids = bound_centroids(refs, range->count);
    range->extended_first = range->first;
    range->extended_end = range->first + range->count;
    return build_sah_node(build, state->allocator, range, node);
}

/* A range that is too small to repay a sort is split at the middle of its centroids' longest
 * axis. */
static subtree_costs build_by_middle_splits(const morton_state *state, const ref_range *range,
                                            bvh2_node *node) {
    build_context *build = state->build;
    const snl_primitive_ref *refs = refs_of(build, range);
    const size_t axis = quad_largest_axis(box_extent(range->centroids));
    const float middle = high_quad(centroid_box(range->centroids))[axis] / 2;
    snl_primitive_ref *target = other_buffer(build, range) + range->first;
    partition_result result;
    partition_refs((centroid_plane){axis, middle}, refs, range->count, target,
                   target + range->count, &result);
    if (SNL_RARELY(result.counts[0] == 0 || result.counts[1] == 0 ||
                   range->depth >= HALVING_DEPTH)) {
        return sort_and_build(state, range, node);
    }
    bvh2_node *children = add_children(build, state->allocator, node);
    subtree_costs costs[2];
    for (uint32_t side = 0; side < 2; side++) {
        ref_range half;
        set_side(&half, range, side, result.counts[0], result.centroids[side]);
        costs[side] = half.count > SNL_LEAF_SIZE
                          ? build_by_middle_splits(state, &half, &children[side])
                          : build_small_range(state, &half, &children[side]);
    }
    return join_children(node, children, &costs[0], &costs[1], build->model);
}

static subtree_costs build_morton_range(const morton_state *state, ref_range *range,
                                        bvh2_node *node) {
    build_context *build = state->build;
    if (state->chunks &&
        (range->count <= build->largest_subtree || range->depth >= HALVING_DEPTH)) {
        return defer_range(build, range, node);
    }
    if (range->count <= SNL_LEAF_SIZE) {
        return build_small_range(state, range, node);
    }
    if (range->count >= MIN_TO_SORT) {
        return sort_and_build(state, range, node);
    }
    range->centroids = bound_centroids(refs_of(build, range), range->count);
    return build_by_middle_splits(state, range, node);
}

static subtree_costs build_morton_subtree(build_context *build, node_allocator *allocator,
                                          ref_range *range, bvh2_node *node) {
    return build_morton_range(&(morton_state){build, allocator, NULL, 0}, range, node);
}

/* It sets build->failed if it fails. */
static void build_morton_bvh(build_context *build, const ref_range *all) {
    sort_chunk *chunks = snl_allocate(build->job.memory, count_chunks(all->count), sizeof *chunks);
    if (!chunks) {
        build->failed = true;
        return;
    }
    ref_range range = *all;
    build_morton_range(&(morton_state){build, build->allocators, chunks, 0}, &range,
                       &build->nodes[BVH2_ROOT]);
    snl_release(chunks);
    build_deferred_subtrees(build, build_morton_subtree);
}

#endif
