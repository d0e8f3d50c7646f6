/* The builders that baseline.c and avx2.c compile from stages.h. Both make the same tree. */
#ifndef SNELL_ACCEL_BVH_BUILD_BUILD_H
#define SNELL_ACCEL_BVH_BUILD_BUILD_H

#include "accel/bvh/bvh.h"

/* Fills the scene's nodes, leaves and bounds. False if memory ran out. */
typedef bool snl_tree_builder(snell_scene *scene, const snl_source *source, snell_quality quality,
                              const snl_workers *workers);

snl_tree_builder snl_build_tree_baseline, snl_build_tree_avx2;

#endif
