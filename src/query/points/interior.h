/* The automatic inside rule for a whole scene: its own shells and its instances' together. */
#ifndef SNELL_QUERY_POINTS_INTERIOR_H
#define SNELL_QUERY_POINTS_INTERIOR_H

#include "query/batches.h"
#include "scene/shells/shells.h"

/* A closed shell where it is placed: the instance in the high half, and in the low half the shell's
 * number in that part, or the id of a sphere, box or cone. Ids lie above all numbers of shells. */
typedef uint64_t snl_placed_shell;

/* A shell that is wound against the smallest shell around it. */
typedef struct snl_nesting {
    snl_placed_shell inner, outer;
} snl_nesting;

typedef struct snl_interior {
    snl_memory memory;
    bool follows_non_zero; /* that rule gives the same answers, and is quicker */
    snl_array nestings;    /* in the order of `inner` */
    /* The instances whose parts have open shells, or shells that a mask can open. SNELL_NONE stands
     * for the scene's own triangles. */
    snl_array open_instances;
    snell_mesh_report report;
} snl_interior;

/* Finds the shells of the scene and its parts, and how they nest, if that is not yet known. Any
 * threads may call it at once. */
snell_status snl_make_interior(const snell_scene *scene);
void snl_free_interior(snl_interior *interior);

/* A closed shell that holds a point. */
typedef struct snl_enclosure {
    snl_placed_shell shell;
    int32_t winding_number;
    bool has_cavity; /* at this point */
} snl_enclosure;

/* Fills `list` with the closed shells that hold the origin of one of a batch's rays, in order. That
 * ray's crossings start at *next among the batch's, which moves past them. False if memory ran out.
 */
bool snl_list_enclosures(const snl_batch *batch, size_t ray, size_t *next, snl_array *list);

/* For a good point that lies on no visible surface, and its enclosures, which this changes. */
bool snl_is_inside(const snell_scene *scene, const double point[3], const snell_query *rules,
                   size_t place, snl_array *enclosures);

/* The winding number of the visible triangles as they are wound, for a good point. The scene has
 * its winding trees. */
double snl_wound_winding_number(const snell_scene *scene, const double point[3],
                                const snell_query *rules, size_t place);

static inline const snl_shells *shells_of(const snell_scene *scene, uint32_t instance) {
    return owner_of(scene, instance)->shells;
}

/* NULL for a sphere, a box or a cone. */
static inline const snl_shell *shell_at(const snell_scene *scene, snl_placed_shell placed) {
    return (uint32_t)placed >= SNL_FIRST_ID
               ? NULL
               : &shells_of(scene, (uint32_t)(placed >> 32))->closed[(uint32_t)placed];
}

/* The shell that this one is wound against, or NULL. */
const snl_placed_shell *snl_find_outer_shell(const snl_interior *interior, snl_placed_shell inner);

#endif
