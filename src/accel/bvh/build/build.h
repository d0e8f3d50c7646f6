/* The builders that baseline.c and avx2.c compile from stages.h. Both make the same tree. */
#ifndef SNELL_ACCEL_BVH_BUILD_BUILD_H
#define SNELL_ACCEL_BVH_BUILD_BUILD_H

#include "accel/bvh/bvh.h"

/* As snl_build_bvh and snl_refit_bvh. */
typedef bool snl_tree_builder(snell_scene *scene, const snl_job *job);
typedef bool snl_tree_refitter(snell_scene *scene, const snell_scene *old, const snl_job *job,
                               bool *worn_out);

snl_tree_builder snl_build_tree_baseline, snl_build_tree_avx2;
snl_tree_refitter snl_refit_tree_baseline, snl_refit_tree_avx2;

#endif
