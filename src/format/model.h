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
    SNL_LIST(snl_name) group_names; /* for the mesh's objects */
} snl_model;

/* Notes that the triangles from `first` on are one face. */
static inline snell_status model_end_face(snl_model *model, size_t first) {
    snl_mesh *mesh = &model->mesh;
    if (mesh->triangles.count - first == 1) {
        return SNELL_OK;
    }
    snl_fan fan = {(uint32_t)first, (uint32_t)(mesh->triangles.count - first), (uint32_t)first};
    if (mesh->fans.count) {
        const snl_fan *last = &mesh->fans.items[mesh->fans.count - 1];
        fan.face += last->face + 1 - last->first_triangle - last->triangle_count;
    }
    return SNL_APPEND(mesh->fans, fan);
}

snell_status snl_read_ply(const snl_file *file, snl_model *model);
snell_status snl_read_stl(const snl_file *file, snl_model *model);
snell_status snl_read_obj(const snl_file *file, snl_model *model);

/* Adds what a scene file holds to an empty world. */
snell_status snl_read_scene_file(const snl_file *file, snell_world *world);

#endif
