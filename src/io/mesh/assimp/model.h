/* From a scene that Assimp has read to Snell's meshes. The readers are in io/model.h. */
#ifndef SNELL_IO_MESH_ASSIMP_MODEL_H
#define SNELL_IO_MESH_ASSIMP_MODEL_H

#include "io/mesh/assimp/imported.h"

/* Appends its vertices, and each of its faces as a fan of triangles. Points and lines are left out.
 */
snell_status snl_append_imported_mesh(const imported_mesh *source, snl_mesh *mesh);

#endif
