/* Spatial splits (Stich, Friedrich and Dietrich 2009): an item that straddles the plane goes to both
 * sides, each time with the box of its part. Every point of a primitive stays within the box of one
 * of its items, which is all that the kernels need. */
#ifndef SNELL_ACCEL_BVH_BUILD_CLIP_H
#define SNELL_ACCEL_BVH_BUILD_CLIP_H

#include "accel/bvh/build/bins.h"

enum { SPATIAL_BINS = 16 };

/* Sorts items by where they lie, cutting those that span several bins. */
void snl_fill_spatial_bins(bin *bins, const bin_grid *grid, const snl_item *items, size_t count,
                           const snl_source *source);

/* As part_items, with as many on each side as count_sides gives. */
void snl_cut_items(const bin_grid *grid, bin_split split, const snl_item *items, size_t count,
                   snl_item *left, snl_item *right_end, const snl_source *source);

#endif
