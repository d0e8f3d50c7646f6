/* The search for a view. Everything here is in the stage's coordinates. */
#ifndef SNELL_RENDER_AUTOMATIC_VIEW_H
#define SNELL_RENDER_AUTOMATIC_VIEW_H

#include "render/automatic/probe.h"

#define SNL_OBJECT_FOV 40.0

typedef struct snl_search {
    snl_probe *probe;
    snl_bounds bounds;     /* of all that rays can hit */
    vec3 up, right, front; /* the model's own: its front faces a viewer who stands at `front` */
    double aspect;
    double object_fov, room_fov;
} snl_search;

typedef struct snl_view {
    vec3 eye, at;
    double fov;
} snl_view;

/* A unit vector. Azimuth 0 is `front` and 90 `right`; elevation 90 is `up`. */
vec3 snl_bearing(const snl_search *search, double azimuth, double elevation);

snl_pinhole snl_view_pinhole(const snl_search *search, snl_view view);

/* From three quarters, with the model filling the frame. `at` is the point to keep in the middle,
 * or NULL. */
snl_view snl_view_object(const snl_search *search, const vec3 *at);

/* True if the model is a terrain, or things on a ground, with z up. */
bool snl_lies_across_z(const snl_search *search);

/* True if the model is a box with one side open, and then looks in through that. */
bool snl_view_open_box(const snl_search *search, snl_view *view);

/* True if the model is a room, and then looks at it from inside. `at` is as above. */
bool snl_view_room(const snl_search *search, const vec3 *at, snl_view *view);

/* The best view of a room from a given eye. */
snl_view snl_look_around(const snl_search *search, vec3 eye);

#endif
