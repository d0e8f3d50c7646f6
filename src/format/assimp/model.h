/* From a scene that Assimp has read to Snell's meshes. The readers are in format/model.h. */
#ifndef SNELL_FORMAT_ASSIMP_MODEL_H
#define SNELL_FORMAT_ASSIMP_MODEL_H

#include "format/assimp/imported.h"

/* Appends its vertices, and each of its faces as a fan of triangles. Points and lines are left out.
 */
snell_status snl_append_imported_mesh(const imported_mesh *source, snl_mesh *mesh);

#endif
