/* A point through each structure: the nearer side first, and the other only if it is still within
 * reach. */
#ifndef SNELL_ACCEL_ISA_POINT_WALKS_H
#define SNELL_ACCEL_ISA_POINT_WALKS_H

#include "accel/bvh/binary/binary.h"
#include "accel/bvh/trace/descend.h"
#include "accel/grid/grid.h"
#include "accel/isa/walks.h"
#include "accel/kdtree/kdtree.h"
#include "accel/probe_leaf.h"

static void probe_bvh(snl_probe *probe) {
    const snell_scene *scene = probe->scene;
    waiting_child stack[SNL_FULL_STACK];
    waiting_child *top = stack;
    snl_reference reference = SNL_ROOT;
    for (;;) {
        if (reference & SNL_IS_LEAF) {
            probe_leaf(probe, reference);
        } else {
            const snl_node *node = node_at(scene->nodes, reference);
            vfloat sides[2][3];
            for (int i = 0; i < 6; i++) {
                sides[i / 3][i % 3] = load_eight(node->planes[i % 3][i / 3]);
            }
            const vfloat gaps = squared_gaps(probe, sides[0], sides[1]);
            const unsigned near =
                mask_bits(at_most(gaps, splat(probe->reach))) & low_bits(SNL_BRANCHES);
            if (near) {
                reference = descend(&scene->addresses, node, near, gaps, false, &top);
                continue;
            }
        }
        do {
            if (top == stack) {
                return;
            }
            top--;
        } while (entry_of(*top) > probe->reach);
        reference = (snl_reference)*top;
    }
}

static void probe_binary_node(snl_probe *probe, const snl_binary_node *node) {
    if (!node->children) {
        probe_bucket(probe, node->bucket);
        return;
    }
    const snl_binary_node *children = probe->scene->binary_nodes + node->children;
    const float gaps[2] = {squared_gap(probe, binary_bounds(&children[0])),
                           squared_gap(probe, binary_bounds(&children[1]))};
    for (int turn = 0, side = gaps[1] < gaps[0]; turn < 2; turn++, side = !side) {
        if (gaps[side] <= probe->reach) {
            probe_binary_node(probe, &children[side]);
        }
    }
}

static void probe_binary_bvh(snl_probe *probe) {
    probe_binary_node(probe, probe->scene->binary_nodes);
}

static void probe_kd_plane(snl_probe *probe, const snl_treelet *treelet, unsigned plane,
                           snl_bounds cell) {
    if (plane >= SNL_KD_CELLS - 1) {
        const snl_reference reference = treelet->cells[plane - (SNL_KD_CELLS - 1)];
        if (is_treelet(reference)) {
            probe_kd_plane(probe, treelet_at(probe->scene, reference), 0, cell);
        } else {
            probe_bucket(probe, reference);
        }
        return;
    }
    const size_t axis = treelet->axes >> 2 * plane & 3;
    if (axis == SNL_NO_AXIS) {
        probe_kd_plane(probe, treelet, 2 * plane + 1, cell);
        return;
    }
    for (unsigned turn = 0, side = probe->around.lower[axis] > treelet->planes[plane]; turn < 2;
         turn++, side = !side) {
        const snl_bounds part = side_of_cell(cell, axis, treelet->planes[plane], side);
        if (squared_gap(probe, part) <= probe->reach) {
            probe_kd_plane(probe, treelet, 2 * plane + 1 + side, part);
        }
    }
}

/* The cells were cut to fit the floats, and a triangle of doubles lies a little beside those. */
static void probe_kd_tree(snl_probe *probe) {
    const snell_scene *scene = probe->scene;
    const float moved = scene->doubles ? reach_of(scene->bounds) * 0x1p-22F : 0;
    probe->around = (snl_bounds){probe->around.lower - moved, probe->around.upper + moved};
    probe_kd_plane(probe, scene->treelets, 0, scene->bounds);
}

/* The grid is taken as a tree that halves its longest side. */
static void probe_cells(snl_probe *probe, int_quad first, int_quad end) {
    const snl_grid *grid = probe->scene->grid;
    const size_t axis = quad_largest_axis(__builtin_convertvector(end - first, quad));
    if (end[axis] - first[axis] == 1) {
        probe_bucket(probe, grid->cells[cell_index(grid, first)]);
        return;
    }
    const int32_t middle = (first[axis] + end[axis]) / 2;
    int_quad ends[2][2] = {{first, end}, {first, end}};
    ends[0][1][axis] = ends[1][0][axis] = middle;
    int side = probe->around.lower[axis] > wall_of(grid, (int)axis, middle);
    for (int turn = 0; turn < 2; turn++, side = !side) {
        if (squared_gap(probe, bounds_of_cells(grid, ends[side][0], ends[side][1])) <=
            probe->reach) {
            probe_cells(probe, ends[side][0], ends[side][1]);
        }
    }
}

static void probe_grid(snl_probe *probe) {
    probe_cells(probe, (int_quad){0}, probe->scene->grid->counts);
}

static void probe_everything(snl_probe *probe) {
    for (uint32_t slot = 0; slot < probe->scene->leaves.first_slot[SNL_SHAPE_KINDS]; slot++) {
        probe_leaf(probe, leaf_reference(slot, 1));
    }
}

snl_point_walk *const FOR_THIS_ISA(snl_point_walks)[SNL_LAYOUTS] = {
    probe_bvh, probe_binary_bvh, probe_kd_tree, probe_grid, probe_everything};

#endif
