/* Cuts a polygon, which may be concave, into triangles. */
#ifndef SNELL_IO_MESH_EAR_CLIPPING_H
#define SNELL_IO_MESH_EAR_CLIPPING_H

#include "world/mesh.h"

typedef struct snl_flat_point {
    double x, y;
} snl_flat_point;

/* Above zero where a, b, c turn anticlockwise. */
static inline double flat_turn(snl_flat_point a, snl_flat_point b, snl_flat_point c) {
    return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
}

/* Up to so many corners, ears are quick whatever the shape. */
enum { SNL_FEW_CORNERS = 2048 };

/* Writes count - 2 triangles of indices into the finite, anticlockwise corners. Corners may repeat,
 * as where a hole is joined to the outline. One that crosses itself is still cut, somehow. */
snell_status snl_clip_ears(const snl_flat_point *corners, uint32_t count, snl_triple *triangles);

#endif
