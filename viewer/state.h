/* What the server's threads share. */
#ifndef SNELL_VIEWER_STATE_H
#define SNELL_VIEWER_STATE_H

#include "circles.h"
#include "viewer.h"

#include <pthread.h>
#include <stdatomic.h>

enum { STRUCTURES = SNELL_BRUTE_FORCE + 1, PAGE_SLOTS = 256 };

typedef struct built_stage {
    pthread_mutex_t lock;
    snell_stage *stage; /* built when first asked for, and then kept */
    double seconds;
} built_stage;

enum { MOST_EDITS = 200, EDIT_NUMBERS = 4 };

/* A preset, and changes to it. Each edit is a circle's number, x, y and radius, where a radius of
 * zero removes it. */
typedef struct plane_recipe {
    circle_preset preset;
    uint32_t leaf_size, edit_count;
    float edits[MOST_EDITS][EDIT_NUMBERS];
} plane_recipe;

/* The plane of circles that was asked for last, in every structure. */
typedef struct circle_plane {
    pthread_mutex_t lock;
    plane_recipe recipe;
    snell_sphere *preset_circles; /* kept while only the edits change */
    snell_sphere *circles;        /* a removed one has a radius that is a NaN */
    uint32_t count;
    snell_scene *scenes[STRUCTURES];
} circle_plane;

typedef struct kept_film {
    snell_film *film;
    const snell_stage *stage;
    snell_camera camera;
    uint32_t width, height;
} kept_film;

struct viewer {
    viewer_options options;
    snell_world_info world_info;
    struct mg_context *server;
    built_stage stages[STRUCTURES][2]; /* as they are by default, and with two children a node */
    /* Counts each open page's frames, so that a frame can tell when a newer one is wanted. */
    atomic_uint frames_asked[PAGE_SLOTS];
    circle_plane plane;
    kept_film *_Atomic last_film; /* may be NULL */
};

double viewer_seconds(void);

/* NULL after a failure, which snell_render_last_error() explains. */
const built_stage *find_stage(viewer *app, snell_structure structure, bool binary);

/* Frees all but the preset's circles. */
void forget_plane(circle_plane *plane);

/* NULL is allowed. */
void forget_film(kept_film *kept);

#endif
