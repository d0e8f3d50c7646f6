/* A render in progress: a renderer, and all its film's tiles. */
#ifndef SNELL_JOB_FILM_H
#define SNELL_JOB_FILM_H

#include "render/renderer.h"

struct snell_film {
    snl_renderer renderer;
    unsigned threads; /* the most that it uses; never 0 */
    void *tiles;
    /* NULL, or why the tiles, which an earlier version saved, may take no more samples. */
    const char *outdated;
    bool is_unconfirmed; /* they may even be of another scene, which counts when none is lacking */

    uint64_t scene_hash; /* 0: not yet taken */
    double pace;         /* seconds for one sample of one tile, of late; 0: unknown */
    float *guides;       /* NULL, or the denoiser's albedos and then its normals */
};

static inline snl_tile *film_tile(const snell_film *film, size_t index) {
    return tile_in(&film->renderer.film, film->tiles, index);
}

/* Refuses a range of tiles that the film does not have. */
snell_status snl_check_tile_range(const snell_film *film, size_t first, size_t count);

/* Refuses a film that is outdated. */
snell_status snl_check_current(const snell_film *film);

/* Copies tiles in, unless one has more samples than the film is to have. */
snell_status snl_replace_tiles(snell_film *film, size_t first, size_t count, const void *bytes);

/* SNELL_UNSUPPORTED says why there is none. */
snell_status snl_check_denoiser(void);

/* Cleans the colours of the film's means, which run row by row. */
snell_status snl_denoise(snell_film *film, quad *means);

#endif
