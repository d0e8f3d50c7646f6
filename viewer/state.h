/* What the server's threads share. */
#ifndef SNELL_VIEWER_STATE_H
#define SNELL_VIEWER_STATE_H

#include "viewer.h"

#include <pthread.h>
#include <stdatomic.h>

enum { STRUCTURES = SNELL_BRUTE_FORCE + 1, PAGE_SLOTS = 256 };

typedef struct built_stage {
    pthread_mutex_t lock;
    snell_stage *stage; /* built when first asked for, and then kept */
    double seconds;
} built_stage;

typedef struct flat_recipe {
    int preset;
    uint32_t count, seed, leaf_size;
} flat_recipe;

/* The plane that was asked for last. */
typedef struct flatland {
    pthread_mutex_t lock;
    flat_recipe recipe;
    snell_scene *scenes[STRUCTURES];
} flatland;

typedef struct kept_film {
    snell_film *film;
    const snell_stage *stage;
    snell_camera camera;
    uint32_t width, height;
} kept_film;

struct viewer {
    viewer_options options;
    struct mg_context *server;
    built_stage stages[STRUCTURES][2]; /* as they are by default, and with two children a node */
    /* Counts each open page's frames, so that a frame can tell when a newer one is wanted. */
    atomic_uint frames_asked[PAGE_SLOTS];
    flatland plane;
    kept_film *_Atomic last_film; /* may be NULL */
};

double viewer_seconds(void);

/* NULL after a failure, which snell_render_last_error() explains. */
const built_stage *find_stage(viewer *app, snell_structure structure, bool binary);

void forget_plane(flatland *plane);

/* NULL is allowed. */
void forget_film(kept_film *kept);

#endif
