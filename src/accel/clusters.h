/* Generalised winding numbers, with far triangles summed in clusters (Barill and others 2018). The
 * clusters depend only on the triangles, so the bits do not depend on the scene's structure. */
#ifndef SNELL_ACCEL_CLUSTERS_H
#define SNELL_ACCEL_CLUSTERS_H

#include "accel/scene.h"

/* Gives the scene and its parts their clusters, if they have none yet. Any threads may call it at
 * once. False if memory ran out. */
bool snl_make_clusters(const snell_scene *scene);

void snl_free_clusters(struct snl_clusters *clusters);

/* Of the triangles alone, for a good point. */
double snl_winding_number(const snell_scene *scene, const double point[3]);

#endif
