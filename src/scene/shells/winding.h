/* Generalised winding numbers, with far triangles summed in clusters (Barill and others 2018). The
 * clusters depend only on the triangles, so the bits do not depend on the scene's structure. */
#ifndef SNELL_SCENE_SHELLS_WINDING_H
#define SNELL_SCENE_SHELLS_WINDING_H

#include "scene/instance.h"

typedef struct snl_winding_tree snl_winding_tree;

/* Room for so many of a scene's triangles. NULL if memory ran out. */
snl_winding_tree *snl_open_winding_tree(const snell_scene *scene, size_t count);
void snl_add_to_winding_tree(snl_winding_tree *tree, const double corners[9], uint32_t mask);

/* Makes the clusters. If memory runs out, or the tree is NULL, it frees that and returns NULL. */
snl_winding_tree *snl_finish_winding_tree(snl_winding_tree *tree);
void snl_free_winding_tree(snl_winding_tree *tree);

/* Gives the scene and its parts a tree of all their triangles as they are wound, if they have none
 * yet. Any threads may call it at once. False if memory ran out. */
bool snl_make_winding_trees(const snell_scene *scene);

/* A query without a mask sees even a geometry whose mask is zero. This bit stands for that. */
#define SNL_UNMASKED (UINT64_C(1) << 32)

/* A good point, from which a scene's own triangles or one instance's are seen. */
typedef struct snl_viewpoint {
    double point[3]; /* in the triangles' space */
    uint64_t mask;
    /* A cluster stands for its triangles from this many times its radius on. The error falls with
     * the cube of that, and is about 0.003 at 3. */
    double far_enough;
    /* A matrix that scales unevenly changes solid angles. It is kept by columns, scaled so that it
     * lengthens nothing, with the size of its determinant. */
    bool is_uneven;
    double matrix[3][3], volume_ratio;
} snl_viewpoint;

/* `instance` may be NULL. */
snl_viewpoint snl_make_viewpoint(const double point[3], const snl_instance *instance, uint64_t mask,
                                 double far_enough);

double snl_winding_number(const snl_winding_tree *tree, const snl_viewpoint *view);

/* What one triangle adds to that, whatever its mask. */
double snl_triangle_winding_number(const snl_winding_tree *tree, const double corners[9],
                                   const snl_viewpoint *view);

bool snl_sees_whole_tree(const snl_winding_tree *tree, uint64_t mask);

#endif
