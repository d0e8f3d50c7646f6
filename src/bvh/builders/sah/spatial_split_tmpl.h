/* Spatial splits, as in the SBVH (Stich, Friedrich and Dietrich 2009). A reference that straddles
 * the plane goes to both sides, each time with the box of its clipped part. Every point of a
 * primitive stays within the box of one of its references, which is all that the traversal
 * needs. */
#ifndef SNELL_BVH_BUILDERS_SAH_SPATIAL_SPLIT_TMPL_H
#define SNELL_BVH_BUILDERS_SAH_SPATIAL_SPLIT_TMPL_H

#include "bvh/builders/clip_tmpl.h"
#include "bvh/builders/sah/binning_tmpl.h"

typedef struct spatial_bins {
    bin_set bins;
    int_quad exits[MAX_BINS];
} spatial_bins;

/* Among few references each spans many bins, so finer bins would cost much and gain little. */
SNL_INLINE int spatial_bin_count(uint32_t ref_count) {
    return ref_count > 1024 ? MAX_BINS : ref_count > 64 ? MAX_BINS / 2 : MAX_BINS / 4;
}

/* Clips a reference to each of the bins from `first` to `last` on one axis, and grows their
 * boxes. */
SNL_INLINE void add_parts(packed_box *bounds, const bin_grid *grid, unsigned axis, int first,
                          int last, const clip_shape *shape, const snl_primitive_ref *ref) {
    packed_box parts[2] = {empty_box(), ref_box(ref)};
    for (int place = first; place < last; place++) {
        clip_by_plane(shape, parts[1], plane_at(grid, axis, (unsigned)place + 1), parts);
        bounds[place] = box_union(bounds[place], parts[0]);
    }
    bounds[last] = box_union(bounds[last], parts[1]);
}

/* This is the paper's chopped binning. A reference that spans only a few bins is clipped as its
 * box, which is near enough for choosing a plane. */
static void fill_spatial_bins(spatial_bins *chopped, const bin_grid *grid,
                              const snl_primitive_ref *refs, size_t count,
                              const snl_source *source) {
    enum { FEW_BINS = 4 };
    bin_set *bins = &chopped->bins;
    clear_bins(bins, MAX_BINS);
    memset(chopped->exits, 0, sizeof chopped->exits);
    for (const snl_primitive_ref *ref = refs; ref < refs + count; ref++) {
        const int_quad first = bins_of(grid, -ref->negated_lower);
        const int_quad last = bins_of(grid, ref->upper);
        const int_quad is_long = last - first > FEW_BINS;
        if (is_long[0] | is_long[1] | is_long[2]) {
            quad vertices[3];
            read_vertices(ref, source, vertices);
            for (unsigned axis = 0; axis < 3; axis++) {
                const clip_shape shape = make_clip_shape(ref, vertices, axis);
                add_parts(bins->bounds[axis], grid, axis, first[axis], last[axis], &shape, ref);
            }
        } else {
            for (unsigned axis = 0; axis < 3; axis++) {
                const clip_shape box = box_clip_shape(axis);
                add_parts(bins->bounds[axis], grid, axis, first[axis], last[axis], &box, ref);
            }
        }
        for (unsigned axis = 0; axis < 3; axis++) {
            bins->entries[first[axis]][axis]++;
            chopped->exits[last[axis]][axis]++;
        }
    }
}

SNL_INLINE void merge_spatial_bins(spatial_bins *sum, const spatial_bins *more) {
    merge_bins(&sum->bins, &more->bins);
    for (int i = 0; i < MAX_BINS; i++) {
        sum->exits[i] += more->exits[i];
    }
}

/* A chosen spatial split. Its counts assume that every reference that straddles the plane goes to
 * both sides. */
typedef struct spatial_split {
    bin_grid grid;
    bin_split split;
    uint32_t counts[2];
    float scale;
} spatial_split;

enum { GOES_LEFT = 1, GOES_RIGHT = 2, GOES_BOTH_WAYS = GOES_LEFT | GOES_RIGHT };

/* This is the paper's reference unsplitting: a reference stays whole if growing one side's box
 * costs less than adding it to the other side too. */
SNL_INLINE unsigned destination_of(const spatial_split *spatial, const snl_primitive_ref *ref) {
    const bin_split *split = &spatial->split;
    if ((unsigned)bins_of(&spatial->grid, ref->upper)[split->axis] < split->position) {
        return GOES_LEFT;
    }
    if ((unsigned)bins_of(&spatial->grid, -ref->negated_lower)[split->axis] >= split->position) {
        return GOES_RIGHT;
    }
    float savings[2];
    for (int side = 0; side < 2; side++) {
        float grown = box_half_area(box_union(split->sides[side], ref_box(ref)), spatial->scale);
        savings[side] = box_half_area(split->sides[!side], spatial->scale) -
                        (grown - box_half_area(split->sides[side], spatial->scale)) *
                            (float)spatial->counts[side];
    }
    if (savings[0] <= 0 && savings[1] <= 0) {
        return GOES_BOTH_WAYS;
    }
    return savings[0] > savings[1] ? GOES_LEFT : GOES_RIGHT;
}

static void count_spatial_sides(const spatial_split *spatial, const snl_primitive_ref *refs,
                                size_t count, uint32_t counts[2]) {
    counts[0] = counts[1] = 0;
    for (size_t i = 0; i < count; i++) {
        unsigned destination = destination_of(spatial, &refs[i]);
        counts[0] += (destination & GOES_LEFT) != 0;
        counts[1] += (destination & GOES_RIGHT) != 0;
    }
}

/* Works as partition_refs does, and puts as many on each side as count_spatial_sides counts. */
static void partition_spatially(const spatial_split *spatial, const snl_primitive_ref *refs,
                                size_t count, snl_primitive_ref *left, snl_primitive_ref *right_end,
                                const snl_source *source, partition_result *result) {
    const float plane = plane_at(&spatial->grid, spatial->split.axis, spatial->split.position);
    *result = (partition_result){{empty_box(), empty_box()}, {empty_box(), empty_box()}, {0, 0}};
    for (const snl_primitive_ref *ref = refs; ref < refs + count; ref++) {
        const unsigned destination = destination_of(spatial, ref);
        packed_box parts[2] = {ref_box(ref), ref_box(ref)};
        if (destination == GOES_BOTH_WAYS) {
            quad vertices[3];
            read_vertices(ref, source, vertices);
            const clip_shape shape = make_clip_shape(ref, vertices, spatial->split.axis);
            clip_by_plane(&shape, ref_box(ref), plane, parts);
            if (source->doubles) {
                allow_for_rounding(&shape, ref_box(ref), parts);
            }
        }
        for (unsigned side = 0; side < 2; side++) {
            if (destination & GOES_LEFT << side) {
                snl_primitive_ref *place = side ? --right_end : left++;
                *place = make_ref(unpack_bounds(parts[side]), ref_id(ref), ref_kind(ref));
                result->bounds[side] = box_union(result->bounds[side], parts[side]);
                result->centroids[side] =
                    box_union(result->centroids[side], centroid_box(parts[side]));
                result->counts[side]++;
            }
        }
    }
}

#endif
