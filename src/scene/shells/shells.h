/* A scene's own triangles, sorted into closed and open shells for the automatic inside rule. They
 * depend only on the triangles and their masks, never on the structure. */
#ifndef SNELL_SCENE_SHELLS_SHELLS_H
#define SNELL_SCENE_SHELLS_SHELLS_H

#include "scene/shells/winding.h"

typedef struct snl_shell {
    double volume;
    /* 1 if three quarters of its area are wound outward, -1 if inward, else 0. */
    int32_t winding;
    bool is_orientable; /* else it goes by the even-odd rule */
    uint32_t mask;      /* of its faces, unless it has a tree */
    /* NULL, unless its faces differ in their masks. A query may then see only a part of it, which
     * is open. */
    snl_winding_tree *tree;
    uint32_t first_face, face_count; /* in `shell_faces`: those that bound it */
    uint32_t inward_faces;           /* how many of those are wound inward */
} snl_shell;

/* What a triangle is to the shells. */
typedef struct snl_shell_face {
    uint32_t shell; /* a closed one, or SNELL_NONE */
    /* What leaving by its front adds to that shell's winding number; positive if it faces out. */
    int32_t weight;
    int8_t facing; /* 1 or -1 if it is in an open shell, unless it is a later copy; else 0 */
    bool has_copies;
} snl_shell_face;

typedef struct snl_shells {
    snl_memory memory;
    snl_shell *closed;
    uint32_t closed_count;
    snl_array split;        /* the numbers of the closed shells that have trees */
    snl_winding_tree *open; /* NULL if no shell is open */
    double open_volume;     /* of those, with their holes closed, in the scale of `volume` */
    snl_shell_face *faces;  /* by id, less SNL_FIRST_ID */
    uint32_t *shell_faces;  /* ids, shell by shell */
    /* Every shell is closed, and every crossing counts as it is wound, so the non-zero rule can
     * stand in for the automatic one unless shells differ in their `winding`. */
    bool is_wound_well;
    unsigned windings;        /* bit 1 + winding is set for each closed shell or other solid */
    snell_mesh_report report; /* with no shell taken for a cavity */
} snl_shells;

/* Gives the scene its shells, if it has none yet; its parts are left alone. Any threads may call it
 * at once. */
bool snl_make_shells(const snell_scene *scene, const snl_preparation *preparation);

void snl_free_shells(snl_shells *shells);

#endif
