/* Finds an OBJ file's material libraries, and gives its faces their materials. */
#ifndef SNELL_IO_MESH_OBJ_OBJ_MATERIALS_H
#define SNELL_IO_MESH_OBJ_OBJ_MATERIALS_H

#include "io/model.h"
#include "io/text/text.h"

/* The triangles after one "usemtl". */
typedef struct snl_material_run {
    size_t first_triangle;
    size_t name_start, name_length; /* in `names` */
} snl_material_run;

/* A library may come after its names are used, so they are looked up at the end. */
typedef struct snl_obj_materials {
    const char *path; /* of the OBJ file */
    snl_model *model;
    SNL_LIST(snl_material_run) runs;
    snl_bytes names;
    json_t *ids;       /* by name */
    json_t *libraries; /* the set of real paths that were read */
    bool lacks_library;
} snl_obj_materials;

/* They must be freed even after a failure. */
snell_status snl_start_obj_materials(snl_obj_materials *materials, const char *path,
                                     snl_model *model);
void snl_free_obj_materials(snl_obj_materials *materials);

/* `line` is what follows "mtllib". A library that cannot be found is a warning. */
snell_status snl_read_obj_libraries(snl_obj_materials *materials, snl_word line);

/* The triangles that are added to the model's mesh from now on have this material. */
snell_status snl_use_obj_material(snl_obj_materials *materials, snl_word name);

/* For the end of the file. */
snell_status snl_assign_obj_materials(snl_obj_materials *materials);

#endif
