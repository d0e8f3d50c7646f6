/* The steps that sort a topology's faces into shells. Each takes the active faces, and gives false
 * if memory ran out. */
#ifndef SNELL_SCENE_SHELLS_STEPS_H
#define SNELL_SCENE_SHELLS_STEPS_H

#include "scene/shells/topology.h"

/* Merges the copies of a polygon that were cut into triangles in different ways, as the two sides
 * of a doubled quad are. */
bool snl_merge_repeated_polygons(snl_topology *mesh);

/* Gives each face that is part of a closed surface its `shell` and `weight`. Shells are numbered
 * from *count on, which rises. */
bool snl_find_closed_shells(snl_topology *mesh, uint32_t *count);

/* The same for solids that meet along edges, where every edge has at least two active faces. */
bool snl_find_joined_solids(snl_topology *mesh, uint32_t *count);

/* Gives each face of an open shell its `facing`, and adds up those shells and their volumes. */
bool snl_orient_open_shells(snl_topology *mesh, size_t *count, double *volume);

#endif
