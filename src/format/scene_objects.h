/* The entries of a scene file's "objects". */
#ifndef SNELL_FORMAT_SCENE_OBJECTS_H
#define SNELL_FORMAT_SCENE_OBJECTS_H

#include "format/json_fields.h"

typedef struct snl_scene_reader {
    const char *path;
    snell_world *world;
    json_t *material_ids; /* by name */
} snl_scene_reader;

snell_status snl_read_scene_object(const snl_scene_reader *scene, const json_t *object);

#endif
