/* The hits that lamps may light. */
#ifndef SNELL_RENDER_LIT_POINTS_H
#define SNELL_RENDER_LIT_POINTS_H

#include "render/lamp.h"
#include "world/elementary.h"

/* Small enough that all of a batch's arrays stay in a core's second-level cache. */
enum { SNL_BATCH = 1024 };

/* A colour that names, in its fourth lane, the path that it lights and that path's slot. */
typedef rgb snl_parcel;

static inline snl_parcel make_parcel(rgb color, uint32_t path, uint32_t slot) {
    color[3] = (float)(int32_t)(path * SNL_BATCH + slot);
    return color;
}

static inline uint32_t parcel_path(snl_parcel parcel) {
    return (uint32_t)(int32_t)parcel[3] / SNL_BATCH;
}

static inline uint32_t parcel_slot(snl_parcel parcel) {
    return (uint32_t)(int32_t)parcel[3] % SNL_BATCH;
}

static inline void dim_parcel(snl_parcel *parcel, rgb share) {
    share[3] = 1;
    *parcel *= share;
}

/* Its colours, and those of its extra, are already weighted by its path. */
typedef struct snl_lit_point {
    quad origin, normal;
    snl_parcel diffuse; /* radiance for each unit of irradiance */
} snl_lit_point;

/* All zero for a flat, matte point. */
typedef struct snl_lit_extra {
    quad lift;
    quad to_viewer; /* then alpha */
    rgb head_on;    /* then the share of a glowing surface's reflection that no ray will find */
    rgb grazing;
} snl_lit_extra;

typedef struct snl_lit_points {
    size_t count;
    bool lifted, glossy; /* whether any extra has those parts */
    snl_lit_point points[SNL_BATCH];
    snl_lit_extra extras[SNL_BATCH];
} snl_lit_points;

static inline void add_lit_point(snl_lit_points *list, quad origin, quad normal, rgb color,
                                 uint32_t path, uint32_t slot) {
    snl_lit_point *point = &list->points[list->count++];
    point->origin = origin;
    point->normal = normal;
    point->diffuse = make_parcel(color * (float)(1 / SNL_PI), path, slot);
}

#endif
