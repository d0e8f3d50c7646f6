/* OBJ's material files. */
#ifndef SNELL_IO_MESH_OBJ_MTL_H
#define SNELL_IO_MESH_OBJ_MTL_H

#include "io/model.h"
#include "io/text/text.h"

/* Adds each material to the world, and its id to `ids` under its name. An id that was there
 * before this file stays, unless the file overrides. If the model's materials are
 * replaced, it only lists their textures among the world's inputs. */
snell_status snl_read_mtl(const snl_file *file, snl_model *model, snl_table *ids, bool overrides);

/* Reads the rest of a line that begins with a keyword such as map_Kd into the material's maps. It
 * passes over any other line. */
snell_status snl_read_mtl_map(snl_text *text, snl_word keyword, snl_model *model,
                              snell_material *material);

#endif
