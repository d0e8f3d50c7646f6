/* A ray through each structure. Eight lanes. */
#ifndef SNELL_ACCEL_ISA_RAY_WALKS_H
#define SNELL_ACCEL_ISA_RAY_WALKS_H

#include "accel/brute/brute.h"
#include "accel/bvh/binary/walk.h"
#include "accel/bvh/general/walk.h"
#include "accel/bvh/trace/stream_nodes.h"
#include "accel/grid/walk.h"
#include "accel/isa/walks.h"
#include "accel/kdtree/walk.h"

snl_ray_walk *const FOR_THIS_ISA(snl_ray_walks)[SNL_LAYOUTS] = {
    walk_bvh, walk_binary_bvh, walk_kd_tree, walk_grid, snl_walk_brute_force};

#endif
