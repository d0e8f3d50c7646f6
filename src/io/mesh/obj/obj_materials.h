/* Finds an OBJ file's material libraries, and gives its faces their materials. */
#ifndef SNELL_IO_MESH_OBJ_OBJ_MATERIALS_H
#define SNELL_IO_MESH_OBJ_OBJ_MATERIALS_H

#include "io/model.h"
#include "io/text/text.h"

/* The triangles after one "usemtl". */
typedef struct snl_material_run {
    size_t first_triangle;
    const snl_table_entry *name; /* in `ids` */
} snl_material_run;

/* A library may come after its names are used, so they are looked up at the end. They start as
 * zeros, but for the path and the model. */
typedef struct snl_obj_materials {
    const char *path; /* of the OBJ file */
    snl_model *model;
    SNL_LIST(snl_material_run) runs;
    snl_table ids;       /* by name; 0 for one that is used but has not been read */
    snl_table libraries; /* the set of real paths that were read */
    bool lacks_library;
} snl_obj_materials;

void snl_free_obj_materials(snl_obj_materials *materials);

/* `line` is what follows "mtllib". A library that cannot be found is a warning. */
snell_status snl_read_obj_libraries(snl_obj_materials *materials, snl_word line);

/* The triangles that are added to the model's mesh from now on have this material. */
snell_status snl_use_obj_material(snl_obj_materials *materials, snl_word name);

/* For the end of the file. */
snell_status snl_assign_obj_materials(snl_obj_materials *materials);

#endif
