/* Feeling out a stage with a few rays, to choose a view or lights. */
#ifndef SNELL_RENDER_AUTOVIEW_PROBE_H
#define SNELL_RENDER_AUTOVIEW_PROBE_H

#include "render/camera/camera.h"

enum { SNL_PROBE_RAYS = 1600, SNL_PROBE_DIRECTIONS = 48 };

typedef struct snl_probe {
    const snell_stage *stage;
    vec3 directions[SNL_PROBE_DIRECTIONS]; /* spread evenly over the sphere */
    bool lacked_memory;                    /* so that what it found cannot be trusted */
    size_t count;
    size_t columns, rows; /* if the rays are a picture's */
    snell_ray rays[SNL_PROBE_RAYS];
    snell_hit hits[SNL_PROBE_RAYS];
    snell_surface surfaces[SNL_PROBE_RAYS];
} snl_probe;

/* A triangle's middle, or the top of another shape, which may stand on something. */
vec3 snl_point_on(const snl_world_shape *shape, vec3 up);

/* One of `count` unit vectors that are spread evenly over the sphere. */
vec3 snl_spread_direction(size_t index, size_t count);

/* NULL when there is no memory. The caller frees it. */
snl_probe *snl_create_probe(const snell_stage *stage);

/* Fills the hits and surfaces for the first `count` rays. */
void snl_trace_probe(snl_probe *probe, size_t count);

/* Traces a picture of about `count` pixels, row by row. */
void snl_probe_view(snl_probe *probe, const snl_camera *view, size_t count);

/* Traces all the directions from a point. */
void snl_probe_around(snl_probe *probe, vec3 point);

/* How far it is to the nearest surface along a unit vector; infinite if there is none. */
double snl_free_distance(const snl_probe *probe, vec3 point, vec3 direction);

/* The share of the rays that hit. */
double snl_probe_coverage(const snl_probe *probe);

/* The distance that this share of the hits are nearer than; 0 if there are none. */
double snl_probe_distance(const snl_probe *probe, double share);

/* How much there is to see in the picture that was traced, from 0 to 1: it grows with the number of
 * edges and curves, and with how evenly they fill the frame. */
double snl_probe_detail(const snl_probe *probe);

#endif
