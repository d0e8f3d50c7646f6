#include "query/raster.h"

/* A tile is 16 x 16 rays, as 4 x 4 groups of 4 x 4. */
enum { TILE_SIDE = 16, GROUP_SIDE = 4, NARROWEST = 32, WIDEST = 1 << 15 };

/* How far apart two rays are, in no particular unit. A NaN fails every test below. */
SNL_INLINE float separation(const snell_ray *a, const snell_ray *b) {
    quad apart = quad_abs(quad_load_xyz(a->origin) - quad_load_xyz(b->origin)) +
                 quad_abs(quad_load_xyz(a->direction) - quad_load_xyz(b->direction));
    return apart[0] + apart[1] + apart[2];
}

/* Along a row every step is like the one before; at its end the rays jump back. */
SNL_INLINE bool jumps_at(const snell_ray *rays, size_t index) {
    return !(separation(&rays[index - 1], &rays[index]) <=
             0.25F * NARROWEST * separation(&rays[index - 2], &rays[index - 1]));
}

/* In a row, the ray that is four on lies about four steps away. In tiles or at random it is nearer.
 */
static bool starts_straight(const snell_ray *rays) {
    for (size_t first = 0; first + GROUP_SIDE < NARROWEST; first += GROUP_SIDE) {
        float step = separation(&rays[first], &rays[first + 1]);
        if (!(separation(&rays[first], &rays[first + GROUP_SIDE]) > 3 * step)) {
            return false;
        }
    }
    return true;
}

snl_raster snl_find_raster(const snell_ray *rays, size_t count) {
    const snl_raster none = {0};
    if (count < (size_t)NARROWEST * TILE_SIDE || !starts_straight(rays)) {
        return none;
    }
    size_t widest = count / TILE_SIDE < WIDEST ? count / TILE_SIDE : WIDEST;
    size_t width = 2;
    while (width <= widest && !jumps_at(rays, width)) {
        width++;
    }
    if (width < NARROWEST || width > widest || !jumps_at(rays, 2 * width) ||
        !(separation(&rays[0], &rays[width]) < separation(&rays[0], &rays[TILE_SIDE]))) {
        return none;
    }
    size_t bands = count / width / TILE_SIDE;
    return (snl_raster){width, bands * ((width + TILE_SIDE - 1) / TILE_SIDE),
                        bands * TILE_SIDE * width};
}

/* The last tile of a band may be narrower. */
typedef struct tile_place {
    size_t first_ray, width;
} tile_place;

static tile_place place_of(const snl_raster *raster, size_t index) {
    size_t across = (raster->width + TILE_SIDE - 1) / TILE_SIDE;
    size_t column = index % across * TILE_SIDE;
    size_t left = raster->width - column;
    return (tile_place){index / across * TILE_SIDE * raster->width + column,
                        left < TILE_SIDE ? left : TILE_SIDE};
}

/* Copies between the batch's rows and a tile, which is strips four rays wide, one after another. */
SNL_INLINE void copy_tile(char *rows, size_t row_width, char *tile, size_t tile_width, size_t size,
                          bool into_tile) {
    for (size_t row = 0; row < TILE_SIDE; row++) {
        for (size_t column = 0; column < tile_width; column += GROUP_SIDE) {
            size_t run = tile_width - column < GROUP_SIDE ? tile_width - column : GROUP_SIDE;
            char *in_rows = rows + (row * row_width + column) * size;
            char *in_tile = tile + (column * TILE_SIDE + row * run) * size;
            char *target = into_tile ? in_tile : in_rows;
            const char *source = into_tile ? in_rows : in_tile;
            if (run == GROUP_SIDE) {
                memcpy(target, source, GROUP_SIDE * size); /* a known size needs no call */
            } else {
                memcpy(target, source, run * size);
            }
        }
    }
}

snl_batch snl_gather_tile(const snl_raster *raster, const snl_batch *batch, size_t index,
                          snl_tile *tile) {
    tile_place place = place_of(raster, index);
    copy_tile((char *)(batch->rays + place.first_ray), raster->width, (char *)tile->rays,
              place.width, sizeof(snell_ray), true);
    return (snl_batch){tile->rays, batch->hits ? tile->hits : NULL,
                       batch->hits ? NULL : tile->occluded, place.width * TILE_SIDE};
}

void snl_scatter_tile(const snl_raster *raster, const snl_batch *batch, size_t index,
                      const snl_tile *tile) {
    tile_place place = place_of(raster, index);
    if (batch->hits) {
        copy_tile((char *)(batch->hits + place.first_ray), raster->width, (char *)tile->hits,
                  place.width, sizeof(snell_hit), false);
    } else {
        copy_tile((char *)(batch->occluded + place.first_ray), raster->width,
                  (char *)tile->occluded, place.width, sizeof(bool), false);
    }
}
