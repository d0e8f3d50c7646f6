/* Inputs that a traversal in floats finds awkward, each beside an ordinary one on the same model.
 * The tests count their steps, and the benchmark times them. */
#ifndef SNELL_TESTS_QUERY_CLIFFS_H
#define SNELL_TESTS_QUERY_CLIFFS_H

#include <snell/snell.h>

typedef enum cliff_kind {
    CLIFF_FAR_ORIGINS,
    CLIFF_TWO_SITES,
    CLIFF_FAR_POINT,
    CLIFF_FLAT_GRID,
    CLIFF_LATTICE,
    CLIFF_KINDS
} cliff_kind;

typedef struct cliff_case {
    double *corners; /* nine for each triangle */
    size_t triangle_count;
    snell_ray64 *rays; /* for CLIFF_FAR_POINT only their origins matter */
} cliff_case;

/* `detail` is 0 for the full size, and each step above that has about a quarter of the triangles.
 */
cliff_case make_cliff(cliff_kind kind, bool is_awkward, unsigned detail, size_t ray_count);
void free_cliff(cliff_case *made);

#endif
