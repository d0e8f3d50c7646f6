/* The readers. Each fills an empty model, which the caller frees even after a failure. */
#ifndef SNELL_FORMAT_MODEL_H
#define SNELL_FORMAT_MODEL_H

#include "format/file.h"
#include "format/polygon.h"
#include "world/world.h"

typedef struct snl_model {
    snell_world *world; /* takes the materials and warnings */
    bool wants_materials;
    snl_mesh mesh;
    SNL_LIST(snl_fan) fans; /* the faces of more than three corners */
} snl_model;

/* Notes that the triangles from `first` on are one face. */
static inline snell_status model_end_face(snl_model *model, size_t first) {
    size_t count = model->mesh.triangles.count - first;
    return count > 1 ? SNL_APPEND(model->fans, (snl_fan){first, count}) : SNELL_OK;
}

snell_status snl_read_ply(const snl_file *file, snl_model *model);
snell_status snl_read_stl(const snl_file *file, snl_model *model);
snell_status snl_read_obj(const snl_file *file, snl_model *model);

/* Adds what a scene file holds to an empty world. */
snell_status snl_read_scene_file(const snl_file *file, snell_world *world);

#endif
