/* The server behind `snell view`. It listens on the loopback address only. */
#ifndef SNELL_VIEWER_VIEWER_H
#define SNELL_VIEWER_VIEWER_H

#include <snell/render.h>

/* All that these point to must outlast the viewer. */
typedef struct viewer_options {
    const snell_world *world;
    const char *path; /* as a command line should name the file; NULL: it is the example */
    snell_build_options build;
    const char *build_flags;            /* what a command line needs besides the structure */
    const char *const *structure_names; /* in the order of snell_structure, and then NULL */
    snell_load_options loading;         /* a command line must allow the same folders */
} viewer_options;

typedef struct viewer viewer;

/* Builds the first structure. NULL after a failure, which snell_render_last_error() explains, or
 * which is a lack of memory if that is empty. */
viewer *viewer_create(const viewer_options *options);

/* Answers on other threads until the process ends. Returns the port, or 0 if it cannot be had. */
unsigned viewer_listen(viewer *app, unsigned port);

/* For one that does not listen. NULL is allowed. */
void viewer_destroy(viewer *app);

#endif
