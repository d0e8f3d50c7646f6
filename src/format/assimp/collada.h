/* What Snell looks up in a DAE file itself, beside the numbers of rounding.h. */
#ifndef SNELL_FORMAT_ASSIMP_COLLADA_H
#define SNELL_FORMAT_ASSIMP_COLLADA_H

#include "format/file.h"

/* Refuses a file with polygons that have holes, which Assimp leaves out or aborts on. */
snell_status snl_check_collada(const snl_file *file);

#endif
