/* The lights that a path aims shadow rays at. Each bounce takes one of the near lights, through a
 * tree that knows how much each is likely to give, and one of the far lights, by their power. */
#ifndef SNELL_RENDER_PATH_LIGHTS_H
#define SNELL_RENDER_PATH_LIGHTS_H

#include "render/lighting.h"
#include "render/texturing.h"

/* Glowing shapes past this many still shine, but only on the paths that happen to hit them. */
enum { SNL_MOST_EMITTERS = 1 << 21 };

typedef enum snl_emitter_kind {
    SNL_EMIT_TRIANGLE,
    SNL_EMIT_RECTANGLE,
    SNL_EMIT_SPHERE,
    SNL_EMIT_POINT,
    SNL_EMIT_SUN,
    SNL_EMIT_SKY
} snl_emitter_kind;

/* Its lengths are multiplied by the lights' inverse_unit, so that their squares stay in range. */
typedef struct snl_emitter {
    quad place; /* a corner, a centre, or the direction toward a sun; then the kind, as a number */
    /* A flat one: its two edges, with its area after the first. A sphere: its radius there. A
     * point: its axis and its radius; then cone_scale, cone_offset, inverse_range and steady, as in
     * snl_beam. */
    quad first, second;
    rgb radiance; /* or intensity; then 1 if it casts no shadow */

    bool varies;    /* its material says more at each point */
    uint32_t trail; /* from the tree's root, lowest bit first and ended by a 1; 0: not in it */
    float power;
    snell_id id;
} snl_emitter;

typedef struct snl_light_node {
    quad ball;   /* centre and radius */
    quad facing; /* the normals' axis, either way, then how far they stray from it; 1: anywhere */
    float power;
    uint32_t children; /* the first of two; 0: a leaf */
    uint32_t emitter, padding;
} snl_light_node;

/* A density over the sky's image that is constant in each cell of a grid. */
typedef struct snl_sky_table {
    uint32_t columns, rows;
    float *rising_rows;  /* rows + 1 sums, from 0 to 1 */
    float *rising_cells; /* columns + 1 for each row */
} snl_sky_table;

typedef struct snl_lights {
    const snell_stage *stage;
    const snl_lighting *lighting;
    float unit, inverse_unit;

    SNL_LIST(snl_emitter) near;
    uint32_t *first_emitter; /* for each geometry of the stage's own, then for each instance */
    SNL_LIST(snl_light_node) tree;
    /* Above 0: there are just two, side by side as the halves of a lamp are, and the first has this
     * share of the power. Weighing them at each hit would not pay. */
    float first_share;
    bool vary; /* whether any of them does */

    SNL_LIST(snl_emitter) far; /* suns, lamps that do not fall off, and the sky's image */
    float *rising_far;         /* one more than those, from 0 to 1 */
    snl_sky_table sky;
    float sky_chance;
} snl_lights;

/* They must be freed even after a failure. */
snell_status snl_gather_lights(const snell_stage *stage, const snl_lighting *lighting,
                               snl_lights *lights);
void snl_free_lights(snl_lights *lights);

snell_status snl_build_light_tree(snl_lights *lights);

/* The emitter at a hit on a glowing surface; NULL if shadow rays never aim there. */
const snl_emitter *snl_emitter_at(const snl_lights *lights, const snell_hit *hit,
                                  const snell_surface *surface);

/* The radiance of an emitter that varies, at a point given like its place, and by u and v. */
rgb snl_emission_at(const snl_lights *lights, const snl_emitter *emitter, quad point, float u,
                    float v);

/* Returns the irradiance that the sky gives on average, in `power`. */
snell_status snl_tabulate_sky(const snl_sky_light *sky, snl_sky_table *table, float *power);

/* Turns two even numbers into a place in the image, and returns the density there. */
float snl_pick_sky(const snl_sky_table *table, float *u, float *v);

/* The sky's image in a direction, and the density with which shadow rays take that direction. */
rgb snl_find_sky(const snl_lights *lights, const float direction[3], float *density);

/* Turns `count` + 1 sums that rise from 0 into ones that end at 1, and returns their total. */
double snl_normalize_rising(float *rising, size_t count);

/* The i for which rising[i] <= random < rising[i + 1]. */
static inline size_t find_interval(const float *rising, size_t count, float random) {
    size_t first = 0;
    while (count > 1) {
        const size_t half = count / 2;
        first += rising[first + half] <= random ? half : 0;
        count -= half;
    }
    return first;
}

static inline snl_emitter_kind emitter_kind(const snl_emitter *emitter) {
    return (snl_emitter_kind)(int)emitter->place[3];
}

static inline vec3 flat_normal(const snl_emitter *emitter) {
    return unit_or_zero(vec3_cross(rgb_widen(emitter->first), rgb_widen(emitter->second)));
}

#endif
