/* The hits that lamps may light. */
#ifndef SNELL_RENDER_LIT_POINTS_H
#define SNELL_RENDER_LIT_POINTS_H

#include "render/lamp.h"

/* Small enough that all of a batch's arrays stay in a core's second-level cache. */
enum { SNL_BATCH = 1024 };

/* A vector may run this far past the end of a list. */
enum { SNL_MOST_LANES = 16 };

/* One number for each point. */
typedef float snl_column[SNL_BATCH + SNL_MOST_LANES];

/* The colours are already weighted by each point's path. */
typedef struct snl_lit_points {
    _Alignas(64) snl_column origin[3];
    snl_column normal[3];
    snl_column diffuse[3]; /* radiance for each unit of irradiance */
    snl_column lift;       /* along the normal, to the curved surface that a smooth mesh implies */
    snl_column alpha;
    snl_column tag; /* the bits of path * SNL_BATCH + slot */

    /* These mean something only where alpha is not zero. */
    snl_column to_viewer[3];
    snl_column head_on[3], grazing[3];
    snl_column blurred; /* the share of a glowing surface's reflection that no ray will find */

    snl_column gathered[3]; /* from all the lamps so far; zero between batches */
    size_t count;
} snl_lit_points;

static inline uint32_t lit_path(const snl_lit_points *list, size_t index) {
    return bits_of_float(&list->tag[index]) / SNL_BATCH;
}

static inline uint32_t lit_slot(const snl_lit_points *list, size_t index) {
    return bits_of_float(&list->tag[index]) % SNL_BATCH;
}

#endif
