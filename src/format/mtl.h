/* OBJ's material files. */
#ifndef SNELL_FORMAT_MTL_H
#define SNELL_FORMAT_MTL_H

#include "format/text.h"
#include "world/world.h"

#include <jansson.h>

/* Adds each material to the world, and its id to `ids` under its name. */
snell_status snl_read_mtl(const snl_file *file, snell_world *world, json_t *ids);

#endif
