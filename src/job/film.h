/* A render in progress. */
#ifndef SNELL_JOB_FILM_H
#define SNELL_JOB_FILM_H

#include "render/path/pixels.h"
#include "render/tile.h"

/* Its pixels run row by row. By Whitted's method they are means, and not sums. */
typedef struct snl_film_tile {
    _Atomic uint64_t samples; /* a progress callback may read it */
    double sums[][4];         /* the fourth is of the share that shows the background */
} snl_film_tile;

struct snell_film {
    snl_path_setup setup; /* by Whitted's method, only its base */
    unsigned threads;     /* the most that it uses; never 0 */
    snell_render_options options;
    uint32_t width, height, samples;
    uint32_t side;
    size_t tiles_across, tile_count, tile_bytes;
    char *tiles;

    snell_picture canvas; /* where Whitted's method draws a tile */
    snl_film whitted;

    uint64_t scene_hash; /* 0: not yet taken */
    double pace;         /* seconds for one sample of one tile, of late; 0: unknown */
    float *guides;       /* NULL, or the denoiser's albedos and then its normals */
};

static inline snl_film_tile *film_tile(const snell_film *film, size_t index) {
    return (snl_film_tile *)(film->tiles + index * film->tile_bytes);
}

static inline snl_square film_square(const snell_film *film, size_t index) {
    return (snl_square){film->width, film->height,
                        (uint32_t)(index % film->tiles_across) * film->side,
                        (uint32_t)(index / film->tiles_across) * film->side};
}

static inline bool traces_paths(const snell_film *film) {
    return film->options.integrator == SNELL_PATH;
}

/* Refuses a range of tiles that the film does not have. */
snell_status snl_check_tile_range(const snell_film *film, size_t first, size_t count);

/* SNELL_UNSUPPORTED says why there is none. */
snell_status snl_check_denoiser(void);

/* Cleans the colours of the film's means, which run row by row. */
snell_status snl_denoise(snell_film *film, quad *means);

#endif
