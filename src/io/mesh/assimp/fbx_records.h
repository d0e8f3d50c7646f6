/* The records of an FBX file, text or binary, as far as they place its vertices. */
#ifndef SNELL_IO_MESH_ASSIMP_FBX_RECORDS_H
#define SNELL_IO_MESH_ASSIMP_FBX_RECORDS_H

#include "io/mesh/assimp/precision.h"
#include "io/text/text.h"

/* A name, and the first of its values of each type. */
typedef struct fbx_record {
    snl_word name;
    int depth; /* 0 at the top level */
    snl_word texts[2];
    double numbers[3];
    int64_t ids[3]; /* the same numbers, where they are whole */
    size_t text_count, number_count;
} fbx_record;

typedef snell_status fbx_visitor(void *context, const fbx_record *record);

/* Visits the records in order, and notes the coordinates of the vertices. Assimp has accepted the
 * file, so this just stops at anything that it does not understand. */
snell_status snl_scan_fbx(const snl_file *file, snl_roundings *table, fbx_visitor *visit,
                          void *context);

#endif
