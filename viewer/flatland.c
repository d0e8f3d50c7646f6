/* A plane of circles. To the library they are spheres with their centres at z = 0, met by a ray
 * that stays in that plane. */
#include "exchange.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define TURN 6.283185307179586

enum { PLANE_WIDTH = 160, PLANE_HEIGHT = 100, MOST_CIRCLES = 5000 };

typedef enum preset { EVEN, STADIUM, OVERLAP } preset;

static const char *const preset_names[] = {"even", "stadium", "overlap", NULL};

/* ---- The presets ----------------------------------------------------------------------------- */

static double draw_unit(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U; /* Knuth's MMIX */
    return (double)(*state >> 11) * 0x1p-53;
}

static snell_sphere circle(double x, double y, double radius) {
    return (snell_sphere){{(float)x, (float)y, 0}, (float)radius};
}

static double gap_around(const snell_sphere *others, uint32_t count, double x, double y) {
    double gap = INFINITY;
    for (uint32_t i = 0; i < count; i++) {
        double across = x - others[i].center[0];
        double along = y - others[i].center[1];
        double squared = across * across + along * along;
        gap = squared < gap ? squared : gap;
    }
    return sqrt(gap);
}

/* Each circle takes the emptiest of a few random places. */
static void spread_evenly(uint32_t count, uint64_t *random, snell_sphere *circles) {
    double spacing = fmin(24, sqrt((double)PLANE_WIDTH * PLANE_HEIGHT / count));
    for (uint32_t i = 0; i < count; i++) {
        double radius = spacing * (0.1 + 0.13 * draw_unit(random)) * pow(24.0 / count, 0.18);
        double widest = -1;
        for (int attempt = 0; attempt < 5; attempt++) {
            double x = 18 + radius + (PLANE_WIDTH - 22 - 2 * radius) * draw_unit(random);
            double y = 4 + radius + (PLANE_HEIGHT - 8 - 2 * radius) * draw_unit(random);
            double gap = gap_around(circles, i, x, y);
            if (gap > widest) {
                widest = gap;
                circles[i] = circle(x, y, radius);
            }
        }
    }
}

/* A teapot's outline, one unit from its middle to its spout, as `share` runs from 0 to 1. */
static void trace_teapot(double share, double *x, double *y) {
    if (share < 0.52) {
        double angle = TURN * share / 0.52;
        *x = 0.56 * cos(angle);
        *y = fmax(-0.36, 0.44 * sin(angle));
    } else if (share < 0.68) {
        double angle = TURN * (0.17 + 0.68 * (share - 0.52) / 0.16);
        *x = -0.66 + 0.26 * cos(angle);
        *y = 0.04 + 0.24 * sin(angle);
    } else if (share < 0.94) {
        double along = fabs(share - 0.81) / 0.13; /* 0 at the tip */
        *x = 0.98 - 0.44 * along;
        *y = 0.36 - 0.44 * sqrt(along) + (share < 0.81 ? 0.15 : -0.12) * along;
    } else {
        double angle = TURN * (share - 0.94) / 0.06;
        *x = 0.09 * cos(angle);
        *y = 0.53 + 0.09 * sin(angle);
    }
}

static void build_stadium(uint32_t count, uint64_t *random, snell_sphere *circles) {
    uint32_t seats = count / 3 < 48 ? count / 3 : 48;
    for (uint32_t i = 0; i < seats; i++) {
        double angle = TURN * (i + 0.5) / seats;
        circles[i] = circle(80 + 74 * cos(angle), 50 + 45 * sin(angle), 1.6);
    }
    uint32_t pieces = count - seats;
    for (uint32_t i = 0; i < pieces; i++) {
        double x = 0;
        double y = 0;
        trace_teapot((i + draw_unit(random) / 2) / pieces, &x, &y);
        circles[seats + i] = circle(81 + x, 51 + y, fmin(0.1, fmax(0.012, 3.5 / pieces)));
    }
}

static void pile_up(uint32_t count, uint64_t *random, snell_sphere *circles) {
    for (uint32_t i = 0; i < count; i++) {
        double x = 77 + 6 * draw_unit(random);
        double y = 47 + 6 * draw_unit(random);
        circles[i] = circle(x, y, 34 + 3 * draw_unit(random));
    }
}

static snell_sphere *make_circles(flat_recipe recipe) {
    static void (*const makers[])(uint32_t, uint64_t *, snell_sphere *) = {
        [EVEN] = spread_evenly, [STADIUM] = build_stadium, [OVERLAP] = pile_up};
    snell_sphere *circles = malloc(recipe.count * sizeof *circles);
    uint64_t random = recipe.seed * 0x9E3779B97F4A7C15U;
    if (circles) {
        makers[recipe.preset](recipe.count, &random, circles);
    }
    return circles;
}

/* ---- The answers ----------------------------------------------------------------------------- */

static flat_recipe get_recipe(exchange *call) {
    flat_recipe recipe = {.preset = get_choice(call, "preset", preset_names)};
    recipe.count = get_whole(call, "count", 1, MOST_CIRCLES);
    recipe.seed = get_whole(call, "seed", 0, UINT32_MAX);
    return recipe;
}

void answer_circles(exchange *call) {
    flat_recipe recipe = get_recipe(call);
    snell_sphere *circles = call->status ? NULL : make_circles(recipe);
    json_t *list = circles ? json_array() : NULL;
    for (uint32_t i = 0; list && i < recipe.count; i++) {
        const snell_sphere *one = &circles[i];
        (void)json_array_append_new(list, json_triple(one->center[0], one->center[1], one->radius));
    }
    free(circles);
    reply_json(call, list);
}

static snell_status build_plane(flatland *plane, flat_recipe recipe) {
    forget_plane(plane);
    snell_sphere *circles = make_circles(recipe);
    snell_builder *builder = NULL;
    snell_status status = circles ? snell_builder_create(&builder) : SNELL_OUT_OF_MEMORY;
    if (status == SNELL_OK) {
        snell_sphere_set spheres = {.spheres = circles, .count = recipe.count};
        status = snell_add_spheres(builder, &spheres, NULL);
    }
    /* About one square cell a circle, in one layer. */
    double cell = sqrt((double)PLANE_WIDTH * PLANE_HEIGHT / recipe.count);
    snell_build_options options = {
        .branches = 2,
        .leaf_size = recipe.leaf_size,
        .grid_cells = {(uint32_t)ceil(PLANE_WIDTH / cell), (uint32_t)ceil(PLANE_HEIGHT / cell), 1}};
    for (int structure = 0; status == SNELL_OK && structure < STRUCTURES; structure++) {
        options.structure = (snell_structure)structure;
        status = snell_build(builder, &options, &plane->scenes[structure]);
    }
    plane->recipe = status == SNELL_OK ? recipe : plane->recipe;
    snell_builder_destroy(builder);
    free(circles);
    return status;
}

static json_t *json_walk(const viewer *app, int shown, const snell_ray *ray) {
    snell_scene *const *scenes = app->plane.scenes;
    json_t *costs = json_object();
    for (int structure = 0; structure < STRUCTURES; structure++) {
        (void)json_object_set_new(costs, app->options.structure_names[structure],
                                  json_cost(scenes[structure], ray));
    }
    snell_scene_info info = snell_describe(scenes[shown]);
    return json_pack("{so so so so}", "walk", json_steps(scenes[shown], ray, (double[3]){0}),
                     "costs", costs, "lower", JSON_TRIPLE(info.lower), "upper",
                     JSON_TRIPLE(info.upper));
}

void answer_flat_ray(exchange *call) {
    flat_recipe recipe = get_recipe(call);
    recipe.leaf_size = get_whole(call, "leaf", 1, 64);
    int shown = get_choice(call, "structure", call->app->options.structure_names);
    double angle = TURN / 360 * get_real(call, "angle", -360, 360);
    snell_ray ray = {.origin = {(float)get_real(call, "x", 0, PLANE_WIDTH),
                                (float)get_real(call, "y", 0, PLANE_HEIGHT)},
                     .direction = {(float)cos(angle), (float)sin(angle)},
                     .tmax = INFINITY};
    if (call->status) {
        return;
    }
    flatland *plane = &call->app->plane;
    pthread_mutex_lock(&plane->lock);
    snell_status status =
        memcmp(&recipe, &plane->recipe, sizeof recipe) == 0 ? SNELL_OK : build_plane(plane, recipe);
    json_t *walk = status == SNELL_OK ? json_walk(call->app, shown, &ray) : NULL;
    pthread_mutex_unlock(&plane->lock);
    if (status != SNELL_OK && status != SNELL_OUT_OF_MEMORY) {
        refuse(call, HTTP_FAILED, "%s", snell_last_error());
    }
    reply_json(call, walk);
}
