/* DAE and FBX hold more digits than the floats that Assimp reads them into. That matters for a
 * model far from its origin, such as one in survey coordinates. So Snell reads the nodes'
 * transforms from the file itself, in doubles, and bounds what rounding has done to the vertices.
 */
#ifndef SNELL_IO_MESH_ASSIMP_PRECISION_H
#define SNELL_IO_MESH_ASSIMP_PRECISION_H

#include "io/mesh/assimp/imported.h"
#include "world/elementary.h"

/* Assimp does not say where in the file a float came from. So this has the largest error of any
 * coordinate in the file, for each range of floats that share their top 16 bits after the sign. */
typedef struct snl_roundings {
    double worst[1 << 16];
} snl_roundings;

/* Notes a coordinate of a binary file. */
void snl_note_coordinate(snl_roundings *table, double exact);

/* Notes those of a text, up to the letter `end` or a zero. Returns where it stopped. */
const char *snl_note_coordinates(snl_roundings *table, const char *at, char end,
                                 bool decimal_comma);

/* Refuses a scene in which rounding may have moved a vertex by over 1e-5 of its bounds' diagonal.
 */
snell_status snl_check_precision(const snl_imported *scene, const snl_roundings *table);

/* Each has Assimp read the file, gives the nodes their exact matrices, and fills the table. */
typedef snell_status snl_precise_import(const snl_file *file, snl_decoders *decoders,
                                        snl_imported *scene, snl_roundings *table);
snl_precise_import snl_import_collada, snl_import_fbx;

/* ---- Transforms, each of which acts before those that the matrix has so far ---- */

void snl_add_translation(snl_matrix *matrix, vec3 step);
void snl_add_scale(snl_matrix *matrix, vec3 factors);

/* Right-handed, about an axis of any length. */
void snl_add_rotation(snl_matrix *matrix, vec3 axis, double degrees);

#endif
