/* The binned SAH builder for the top of the tree. All the large ranges of a level are split at
 * once, in chunks, so that every worker is busy from the root on. */
#ifndef SNELL_BVH_BUILDERS_SAH_PARALLEL_SAH_TMPL_H
#define SNELL_BVH_BUILDERS_SAH_PARALLEL_SAH_TMPL_H

#include "bvh/builders/sah/binned_sah_tmpl.h"

typedef struct large_range {
    ref_range range;
    bin_split split; /* This is the best object split. */
    centroid_plane plane;
    spatial_split spatial;
    bool is_spatial;
    bvh2_node *node;
    size_t first_chunk, chunk_end;
} large_range;

typedef struct range_chunk {
    spatial_bins chopped;
    bin_set bins;
    partition_result result; /* Its counts are known before the partition. */
    const large_range *owner;
    uint32_t first, count; /* These are relative to the owner's references. */
    uint32_t left, right_end;
} range_chunk;

typedef struct tree_level {
    build_context *build;
    large_range *ranges;
    size_t range_count;
    range_chunk *chunks;
} tree_level;

SNL_INLINE const snl_primitive_ref *chunk_refs(const tree_level *level, const range_chunk *chunk) {
    return refs_of(level->build, &chunk->owner->range) + chunk->first;
}

static void bin_chunk(void *context, size_t index, unsigned worker) {
    (void)worker;
    const tree_level *level = context;
    range_chunk *chunk = &level->chunks[index];
    const ref_range *range = &chunk->owner->range;
    const snl_primitive_ref *refs = chunk_refs(level, chunk);
    fill_max_bins(level->build, range, refs, chunk->count, &chunk->bins);
    if (has_spare_capacity(range)) {
        const bin_grid grid = spatial_grid(range);
        fill_spatial_bins(&chunk->chopped, &grid, refs, chunk->count, level->build->job.source);
    }
}

static void choose_split(void *context, size_t index, unsigned worker) {
    (void)worker;
    const tree_level *level = context;
    large_range *large = &level->ranges[index];
    const range_chunk *chunks = level->chunks;
    bin_set sum = chunks[large->first_chunk].bins;
    for (size_t i = large->first_chunk + 1; i < large->chunk_end; i++) {
        merge_bins(&sum, &chunks[i].bins);
    }
    large->split =
        find_best_split(&sum, sum.entries, MAX_BINS, box_unit_scale(large->range.bounds));
    if (large->split.position > 0) {
        large->plane = plane_for(large->range.centroids, MAX_BINS, &large->split);
    }
    if (worth_spatial_split(level->build, &large->range, &large->split)) {
        spatial_bins chopped = chunks[large->first_chunk].chopped;
        for (size_t i = large->first_chunk + 1; i < large->chunk_end; i++) {
            merge_spatial_bins(&chopped, &chunks[i].chopped);
        }
        large->is_spatial =
            find_spatial_split(&large->range, &chopped, &large->split, &large->spatial);
    }
}

static void count_chunk(void *context, size_t index, unsigned worker) {
    (void)worker;
    const tree_level *level = context;
    range_chunk *chunk = &level->chunks[index];
    const large_range *owner = chunk->owner;
    const snl_primitive_ref *refs = chunk_refs(level, chunk);
    uint32_t *counts = chunk->result.counts;
    if (owner->is_spatial) {
        count_spatial_sides(&owner->spatial, refs, chunk->count, counts);
    } else {
        counts[0] = count_left_refs(owner->plane, refs, chunk->count);
        counts[1] = chunk->count - counts[0];
    }
}

/* Gives each chunk its output positions by a prefix sum. Returns false if the sides do not fit the
 * extended range. */
static bool assign_chunk_offsets(const tree_level *level, const large_range *large) {
    uint32_t counts[2] = {0, 0};
    for (size_t i = large->first_chunk; i < large->chunk_end; i++) {
        range_chunk *chunk = &level->chunks[i];
        chunk->left = large->range.extended_first + counts[0];
        chunk->right_end = large->range.extended_end - counts[1];
        counts[0] += chunk->result.counts[0];
        counts[1] += chunk->result.counts[1];
    }
    return sides_fit(&large->range, counts);
}

static void partition_chunk(void *context, size_t index, unsigned worker) {
    (void)worker;
    const tree_level *level = context;
    range_chunk *chunk = &level->chunks[index];
    const large_range *owner = chunk->owner;
    snl_primitive_ref *target = other_buffer(level->build, &owner->range);
    if (owner->is_spatial) {
        partition_spatially(&owner->spatial, chunk_refs(level, chunk), chunk->count,
                            target + chunk->left, target + chunk->right_end,
                            level->build->job.source, &chunk->result);
    } else if (owner->split.position > 0) {
        apply_object_split(level->build, owner->plane, &owner->split, chunk_refs(level, chunk),
                           chunk->count, target + chunk->left, target + chunk->right_end,
                           &chunk->result);
    }
}

static void queue_or_defer(tree_level *next, const ref_range *range, bvh2_node *node) {
    if (range->count > next->build->largest_subtree && range->depth < HALVING_DEPTH) {
        next->ranges[next->range_count++] = (large_range){.range = *range, .node = node};
    } else {
        defer_range(next->build, range, node);
    }
}

static void queue_sides(const tree_level *level, const large_range *large, tree_level *next) {
    if (!large->is_spatial && large->split.position == 0) {
        defer_range(level->build, &large->range, large->node);
        return;
    }
    partition_result all = level->chunks[large->first_chunk].result;
    for (size_t i = large->first_chunk + 1; i < large->chunk_end; i++) {
        const partition_result *more = &level->chunks[i].result;
        for (int side = 0; side < 2; side++) {
            all.bounds[side] = box_union(all.bounds[side], more->bounds[side]);
            all.centroids[side] = box_union(all.centroids[side], more->centroids[side]);
            all.counts[side] += more->counts[side];
        }
    }
    ref_range sides[2];
    describe_sides(&large->range, &all, sides);
    bvh2_node *children = add_children(level->build, level->build->allocators, large->node);
    queue_or_defer(next, &sides[0], &children[0]);
    queue_or_defer(next, &sides[1], &children[1]);
}

/* Divides the level's ranges into chunks, and returns their number. */
static size_t divide_into_chunks(const tree_level *level, uint32_t chunk_size) {
    size_t chunk_count = 0;
    for (size_t i = 0; i < level->range_count; i++) {
        large_range *large = &level->ranges[i];
        large->first_chunk = chunk_count;
        for (uint32_t first = 0; first < large->range.count; first += chunk_size) {
            range_chunk *chunk = &level->chunks[chunk_count++];
            uint32_t left = large->range.count - first;
            chunk->owner = large;
            chunk->first = first;
            chunk->count = left < chunk_size ? left : chunk_size;
        }
        large->chunk_end = chunk_count;
    }
    return chunk_count;
}

static void split_level(tree_level *level, tree_level *next) {
    const build_context *build = level->build;
    size_t chunk_count = divide_into_chunks(level, build->largest_subtree / 2);
    snl_parallel_for(build->job.workers, chunk_count, bin_chunk, level);
    snl_parallel_for(build->job.workers, level->range_count, choose_split, level);
    snl_parallel_for(build->job.workers, chunk_count, count_chunk, level);
    for (large_range *large = level->ranges; large < level->ranges + level->range_count; large++) {
        if (!assign_chunk_offsets(level, large) && large->is_spatial) {
            large->is_spatial = false;
            for (size_t i = large->first_chunk; i < large->chunk_end; i++) {
                count_chunk(level, i, 0);
            }
            assign_chunk_offsets(level, large);
        }
    }
    snl_parallel_for(build->job.workers, chunk_count, partition_chunk, level);
    next->range_count = 0;
    for (size_t i = 0; i < level->range_count; i++) {
        queue_sides(level, &level->ranges[i], next);
    }
}

/* It sets build->failed if it fails. */
static void build_sah_bvh(build_context *build, const ref_range *all) {
    size_t max_ranges = all->extended_end / build->largest_subtree;
    large_range *ranges = snl_allocate(build->job.memory, 2 * max_ranges, sizeof *ranges);
    range_chunk *chunks =
        snl_allocate(build->job.memory, max_ranges ? 3 * max_ranges + 3 : 0, sizeof *chunks);
    if (ranges && chunks) {
        tree_level levels[2] = {{build, ranges, 0, chunks},
                                {build, ranges + max_ranges, 0, chunks}};
        queue_or_defer(&levels[0], all, &build->nodes[BVH2_ROOT]);
        for (int now = 0;
             levels[now].range_count > 0 && !build->failed && snl_advance(build->job.progress, 0);
             now = !now) {
            split_level(&levels[now], &levels[!now]);
        }
    } else {
        build->failed = true;
    }
    snl_release(ranges);
    snl_release(chunks);
    build->failed |= build->job.progress->cancelled;
    build_deferred_subtrees(build, build_sah_subtree);
}

#endif
