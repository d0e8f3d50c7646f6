/* The integrals that stand for a cluster of triangles, and the nodes that are made of them. */
#ifndef SNELL_SCENE_SHELLS_CLUSTERS_H
#define SNELL_SCENE_SHELLS_CLUSTERS_H

#include "scene/shells/winding.h"

/* Of a leaf's triangles. It has no masks yet. */
snl_cluster snl_sum_triangles(const double (*triangles)[SNL_WINDING_NUMBERS], size_t count);

/* Of a whole tree, as the link places it. */
snl_cluster snl_place_cluster(const snl_tree_link *link);

/* Fills a node that has its count with its children's clusters, and returns their sum. */
snl_cluster snl_fill_winding_node(snl_winding_node *node, const snl_cluster *children);

#endif
