/* How far each float that Assimp returned lies from the number in the file.
 *
 * Assimp does not say where in the file a float came from. So the file is searched for the numbers
 * that Assimp turns into that float, and the errors of them all make an interval. */
#ifndef SNELL_IO_MESH_ASSIMP_ROUNDING_H
#define SNELL_IO_MESH_ASSIMP_ROUNDING_H

#include "io/file.h"

/* A factor is an entry of a node's matrix that is not part of its translation. */
typedef enum snl_number_role { SNL_COORDINATE, SNL_TRANSLATION, SNL_FACTOR } snl_number_role;

typedef struct snl_stored_number {
    double exact;
    float read; /* by Assimp */
} snl_stored_number;

/* The exact value less the float. It is empty, with lower above upper, while nothing is known. */
typedef struct snl_error_range {
    double lower, upper;
} snl_error_range;

/* All zero is an empty one. List the floats, sort them, note the file's numbers, and then look. */
typedef struct snl_roundings {
    SNL_LIST(uint64_t) keys; /* a role and a float's magnitude */
    snl_error_range *errors; /* for each key */
    bool has_coordinates;    /* if not, a search can pass over the vertices */
} snl_roundings;

snell_status snl_list_float(snl_roundings *table, snl_number_role role, float value);
snell_status snl_sort_roundings(snl_roundings *table);
void snl_note_number(snl_roundings *table, snl_number_role role, snl_stored_number number);
snl_error_range snl_find_error(const snl_roundings *table, snl_number_role role, float value);
void snl_free_roundings(snl_roundings *table);

/* Reads the number at *at, after any blanks and commas, and moves on. False if there is none. */
bool snl_take_stored_number(const char **at, bool decimal_comma, snl_stored_number *number);

/* These note the numbers that place a file's vertices. Assimp has accepted the file, so each just
 * stops at anything that it does not understand. */
typedef snell_status snl_number_search(const snl_file *file, snl_roundings *table);
snl_number_search snl_search_collada, snl_search_fbx;

#endif
