/* What Snell looks up in a DAE file itself, beside the numbers of rounding.h. */
#ifndef SNELL_IO_MESH_ASSIMP_COLLADA_H
#define SNELL_IO_MESH_ASSIMP_COLLADA_H

#include "io/file.h"

/* Refuses a file with polygons that have holes, which Assimp leaves out or aborts on. */
snell_status snl_check_collada(const snl_file *file);

#endif
