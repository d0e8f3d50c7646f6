/* Cuts a polygon into triangles in n log n time, whatever its shape. They are thinner than ears. */
#ifndef SNELL_IO_MESH_SWEEP_H
#define SNELL_IO_MESH_SWEEP_H

#include "io/mesh/ear_clipping.h"

/* As snl_clip_ears, but it gives up on a polygon that crosses itself, and then clears *done. */
snell_status snl_sweep_polygon(const snl_flat_point *corners, uint32_t count, snl_triple *triangles,
                               bool *done);

#endif
