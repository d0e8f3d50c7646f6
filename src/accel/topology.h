/* How triangles join, judged by the positions of their corners. */
#ifndef SNELL_ACCEL_TOPOLOGY_H
#define SNELL_ACCEL_TOPOLOGY_H

#include "accel/scene.h"

/* A set of triangles, in which the order of their corners does not matter. It borrows them. */
typedef struct snl_faces {
    const double **table;
    size_t mask;
} snl_faces;

/* False if memory ran out. Close it even then. */
bool snl_open_faces(snl_faces *faces, snl_memory *memory, size_t most);
void snl_close_faces(snl_faces *faces);

/* False if it was there already. */
bool snl_add_face(snl_faces *faces, const double corners[9]);

/* Fills a built scene's needles from the caller's geometry. */
bool snl_keep_needles(snell_scene *scene, const snl_source *source);

/* Of the scene's own triangles, not its instances'. False if memory ran out. */
bool snl_check_meshes(const snell_scene *scene, snl_memory *memory, snell_mesh_report *report);

#endif
