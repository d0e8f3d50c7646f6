/* Where a hit lies in its textures. */
#ifndef SNELL_RENDER_CHART_H
#define SNELL_RENDER_CHART_H

#include "render/texturing.h"

typedef struct snl_chart {
    double uv[2];
    vec3 slopes[2]; /* the gradients of u and v, along the surface */
} snl_chart;

/* `set` chooses a mesh's first or second coordinates. All zero where there are none. */
snl_chart snl_find_chart(const snl_sight *sight, int set);

/* From the shape's coordinates to the image's. */
snl_chart snl_map_chart(const snl_chart *chart, const snell_texture *texture);

/* False if the triangle has none. */
bool snl_corner_uvs(const snl_mesh *mesh, size_t triangle, int set, snl_uv corners[3]);

#endif
