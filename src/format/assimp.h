/* The formats that Assimp reads for Snell. */
#ifndef SNELL_FORMAT_ASSIMP_H
#define SNELL_FORMAT_ASSIMP_H

#include "format/model.h"

/* Appends the first mesh of a file that names no other. The message does not name the file. */
snell_status snl_append_with_assimp(const snl_file *file, snl_mesh *mesh);

#endif
