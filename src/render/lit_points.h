/* The hits that lamps may light, four side by side, so that each lamp meets them on vectors. */
#ifndef SNELL_RENDER_LIT_POINTS_H
#define SNELL_RENDER_LIT_POINTS_H

#include "render/lamp.h"
#include "render/media.h"
#include "world/elementary.h"

/* Small enough that all of a batch's arrays stay in a core's second-level cache. */
enum { SNL_BATCH = 1024 };

/* Four vectors, or four colours, with one in each lane. */
typedef struct quad3 {
    quad x, y, z;
} quad3;

/* Whom a lit point's light is for. */
typedef struct snl_receiver {
    snl_media *inside;
    uint32_t slot; /* its camera ray's place in the batch */
} snl_receiver;

/* Its colours are already weighted by the paths. */
typedef struct snl_quartet {
    quad3 origin, normal;
    quad3 diffuse; /* radiance for each unit of irradiance */
    snl_receiver receivers[4];
    bool lifted, glossy; /* whether it has a lift, and a gloss */
} snl_quartet;

/* All zero in the lane of a matte point. */
typedef struct snl_gloss {
    quad3 to_viewer, head_on, grazing;
    quad alpha;
    quad glow_share; /* of a glowing surface's reflection, that no ray will find */
} snl_gloss;

/* What most points do without is kept apart, so that it stays out of the cache. */
typedef struct snl_lit_points {
    size_t count;
    snl_quartet quartets[SNL_BATCH / 4];
    quad3 lifts[SNL_BATCH / 4];
    snl_gloss glosses[SNL_BATCH / 4];
} snl_lit_points;

static inline void set_lane(quad3 *vectors, size_t lane, quad vector) {
    vectors->x[lane] = vector[0];
    vectors->y[lane] = vector[1];
    vectors->z[lane] = vector[2];
}

static inline void add_lit_point(snl_lit_points *points, snl_receiver receiver, quad origin,
                                 quad normal, rgb color) {
    size_t lane = points->count % 4;
    snl_quartet *quartet = &points->quartets[points->count++ / 4];
    set_lane(&quartet->origin, lane, origin);
    set_lane(&quartet->normal, lane, normal);
    set_lane(&quartet->diffuse, lane, color * (float)(1 / SNL_PI));
    quartet->receivers[lane] = receiver;
}

/* Makes the last point's shadow rays start this far out where light comes in low. */
static inline void lift_last_point(snl_lit_points *points, quad lift) {
    size_t index = (points->count - 1) / 4;
    if (!points->quartets[index].lifted) {
        points->quartets[index].lifted = true;
        points->lifts[index] = (quad3){0};
    }
    set_lane(&points->lifts[index], (points->count - 1) % 4, lift);
}

typedef struct snl_highlight {
    quad to_viewer;
    rgb head_on, grazing;
    float alpha, glow_share;
} snl_highlight;

static inline void gloss_last_point(snl_lit_points *points, snl_highlight highlight) {
    size_t index = (points->count - 1) / 4;
    size_t lane = (points->count - 1) % 4;
    snl_gloss *gloss = &points->glosses[index];
    if (!points->quartets[index].glossy) {
        points->quartets[index].glossy = true;
        *gloss = (snl_gloss){0};
    }
    set_lane(&gloss->to_viewer, lane, highlight.to_viewer);
    set_lane(&gloss->head_on, lane, highlight.head_on);
    set_lane(&gloss->grazing, lane, highlight.grazing);
    gloss->alpha[lane] = highlight.alpha;
    gloss->glow_share[lane] = highlight.glow_share;
}

/* Fills the last quartet with points that have no normal, and so face no lamp. */
static inline void pad_lit_points(snl_lit_points *points) {
    while (points->count % 4) {
        snl_receiver receiver = points->quartets[points->count / 4].receivers[0];
        add_lit_point(points, receiver, quad_splat(0), quad_splat(0), rgb_grey(0));
    }
}

static inline void clear_lit_points(snl_lit_points *points) {
    for (size_t i = 0; i < points->count / 4; i++) {
        points->quartets[i].lifted = points->quartets[i].glossy = false;
    }
    points->count = 0;
}

#endif
