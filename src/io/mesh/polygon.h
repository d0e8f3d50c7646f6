/* A file may name a vertex before it gives it. So a reader first adds each polygon as a fan of
 * triangles, and the concave ones are cut again once all the vertices are there. */
#ifndef SNELL_IO_MESH_POLYGON_H
#define SNELL_IO_MESH_POLYGON_H

#include "world/mesh.h"

/* Triangle i of a fan has the polygon's corners 0, i + 1 and i + 2. This replaces the triangles of
 * each concave fan by as many that stay inside its outline. */
snell_status snl_recut_concave_fans(snl_mesh *mesh);

/* Fills a list of each triangle's normals or texture coordinates up to `count` with none. */
static inline snell_status snl_pad_triples(snl_triples *list, size_t count) {
    while (list->count < count) {
        SNL_REQUIRE(SNL_APPEND(*list, (snl_triple){{SNELL_NONE, SNELL_NONE, SNELL_NONE}}));
    }
    return SNELL_OK;
}

#endif
