/* DAE and FBX hold more digits than the floats that Assimp reads them into. That matters for a
 * model far from its origin, such as one in survey coordinates. */
#ifndef SNELL_IO_MESH_ASSIMP_PRECISION_H
#define SNELL_IO_MESH_ASSIMP_PRECISION_H

#include "io/mesh/assimp/imported.h"
#include "io/mesh/assimp/rounding.h"

/* Refuses a scene in which rounding has moved a vertex by over 1e-5 of the diagonal of its bounds.
 */
snell_status snl_check_precision(const snl_imported *scene, const snl_file *file,
                                 snl_number_search *search);

#endif
