/* Cameras, scanners and array programs send their rays row by row. A run of such rays is a long,
 * thin fan, which suits packets badly, so batches of that form are traced in square tiles. Only the
 * speed depends on the guess. */
#ifndef SNELL_QUERY_RASTER_H
#define SNELL_QUERY_RASTER_H

#include "accel/sheaf.h"

/* The tiles cover the batch's first ray_count rays. All zero if it has no rows. */
typedef struct snl_raster {
    size_t width, tile_count, ray_count;
} snl_raster;

typedef struct snl_tile {
    snell_ray rays[SNL_BLOCK_RAYS];
    union {
        snell_hit hits[SNL_BLOCK_RAYS];
        bool occluded[SNL_BLOCK_RAYS];
    };
} snl_tile;

snl_raster snl_find_raster(snl_rays rays, size_t count);

/* The tiles come first, and then the other rays in blocks of this size. */
static inline size_t blocks_in(const snl_raster *raster, size_t count, size_t block_size) {
    return raster->tile_count + (count - raster->ray_count + block_size - 1) / block_size;
}

/* Lists the places in the batch of a tile's rays, and returns how many it has. */
size_t snl_list_tile(const snl_raster *raster, size_t index, size_t places[SNL_BLOCK_RAYS]);

/* Copies a tile's rays out of the batch, as a batch whose answers go to the tile. */
snl_batch snl_gather_tile(const snl_raster *raster, const snl_batch *batch, size_t index,
                          snl_tile *tile);

/* Copies the tile's answers to where the batch wants them. */
void snl_scatter_tile(const snl_raster *raster, const snl_batch *batch, size_t index,
                      const snl_tile *tile);

#endif
