/* DAE and FBX hold more digits than the floats that Assimp reads them into. That matters for a
 * model far from its origin, such as one in survey coordinates. */
#ifndef SNELL_FORMAT_ASSIMP_PRECISION_H
#define SNELL_FORMAT_ASSIMP_PRECISION_H

#include "format/assimp/imported.h"
#include "format/assimp/rounding.h"

/* Refuses a scene in which rounding has moved a vertex by over 1e-5 of the diagonal of its bounds.
 */
snell_status snl_check_precision(const snl_imported *scene, const snl_file *file,
                                 snl_number_search *search);

#endif
