/* The nodes and leaves of a winding tree that a cell of points has yet to sum. */
#ifndef SNELL_SCENE_SHELLS_SUMS_SOURCES_TMPL_H
#define SNELL_SCENE_SHELLS_SUMS_SOURCES_TMPL_H

#include "scene/shells/sums/local_expansion_tmpl.h"

enum {
    /* Each step is a long chain of operations that wait for one another. So it is taken for so many
     * nodes or leaves, and then for all their children or triangles, in loops where chains overlap.
     */
    SOURCES_TOGETHER = 8,
    LANES_TOGETHER = SOURCES_TOGETHER * SNL_WINDING_WIDTH,
    /* A cell that would list more nodes or leaves does not sum its points. */
    MOST_SOURCES = 2048
};

/* Some of a node's children, or of a leaf's triangles. */
typedef struct winding_source {
    uint32_t index; /* as in the children of a snl_winding_node */
    uint16_t lanes;
    uint16_t count; /* of a leaf's triangles */
} winding_source;

typedef struct source_list {
    winding_source sources[MOST_SOURCES + 1];
    size_t count;
    size_t summed; /* those before this one are done with */
} source_list;

typedef struct winding_sources {
    const snl_winding_tree *tree;
    source_list nodes, leaves;
} winding_sources;

SNL_INLINE bool has_overflowed(const winding_sources *near) {
    return near->nodes.count == MOST_SOURCES || near->leaves.count == MOST_SOURCES;
}

SNL_INLINE void list_source(source_list *list, uint32_t index, unsigned lanes, uint16_t count,
                            bool is_wanted) {
    list->sources[list->count] = (winding_source){index, (uint16_t)low_bits(lanes), count};
    list->count += is_wanted & (list->count < MOST_SOURCES);
}

/* Which list that goes to cannot be predicted, so both are written. */
SNL_INLINE void list_child(winding_sources *near, const snl_winding_node *node, size_t child) {
    const uint32_t index = node->children[child];
    const uint16_t count = node->sizes[child];
    list_source(&near->leaves, index, count, count, count > 0);
    list_source(&near->nodes, index, near->tree->nodes[count ? 0 : index].count, 0, count == 0);
}

/* Adds what it can of the next few nodes to the cell's expansion, and returns how many it took. */
SNL_INLINE size_t expand_next_nodes(winding_sources *near, point_cell *cell, bool finds_coarse,
                                    node_from_cell seen[SOURCES_TOGETHER]) {
    source_list *list = &near->nodes;
    local_terms terms = {0};
    size_t count = 0;
    for (; count < SOURCES_TOGETHER && list->summed < list->count; count++) {
        const winding_source node = list->sources[list->summed++];
        expand_children(cell, &near->tree->nodes[node.index], node.lanes, finds_coarse, &terms,
                        &seen[count]);
    }
    add_to_cell(cell, &terms);
    return count;
}

SNL_OUT_OF_LINE size_t expand_next_leaves(winding_sources *near, point_cell *cell,
                                          leaf_from_cell seen[SOURCES_TOGETHER]) {
    source_list *list = &near->leaves;
    local_terms terms = {0};
    size_t count = 0;
    for (; count < SOURCES_TOGETHER && list->summed < list->count; count++) {
        const winding_source leaf = list->sources[list->summed++];
        expand_triangles(cell, near->tree, leaf.index, leaf.count, leaf.lanes, &terms,
                         &seen[count]);
    }
    add_to_cell(cell, &terms);
    return count;
}

/* Puts a source that has been summed back as the list's `kept`th, if it has lanes left. Returns how
 * many are kept then. */
SNL_INLINE size_t keep_lanes(source_list *list, size_t kept, size_t index, unsigned lanes) {
    list->sources[kept] = list->sources[index];
    list->sources[kept].lanes = (uint16_t)lanes;
    return kept + (lanes != 0);
}

/* For a cell that has smaller ones: leaves in the lists only what its expansion cannot take. False
 * if they overflow. */
SNL_OUT_OF_LINE bool keep_near_sources(winding_sources *near, point_cell *cell) {
    size_t nodes = 0;
    for (size_t first = 0; first < near->nodes.count; first = near->nodes.summed) {
        node_from_cell seen[SOURCES_TOGETHER];
        const size_t count = expand_next_nodes(near, cell, true, seen);
        for (size_t i = 0; i < count; i++) {
            nodes = keep_lanes(&near->nodes, nodes, first + i, seen[i].left ^ seen[i].coarse);
            for (unsigned coarse = seen[i].coarse; coarse;) {
                list_child(near, seen[i].node, take_bit(&coarse));
            }
        }
    }
    size_t leaves = 0;
    for (size_t first = 0; first < near->leaves.count; first = near->leaves.summed) {
        leaf_from_cell seen[SOURCES_TOGETHER];
        const size_t count = expand_next_leaves(near, cell, seen);
        for (size_t i = 0; i < count; i++) {
            leaves = keep_lanes(&near->leaves, leaves, first + i, seen[i].left);
        }
    }
    const bool fits = !has_overflowed(near);
    near->nodes.count = nodes;
    near->leaves.count = leaves;
    return fits;
}

#endif
