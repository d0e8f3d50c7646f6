/* How a scene's own triangles join. Corners at one position are one vertex, whatever their
 * geometry. Every function here that returns a bool gives false if memory ran out, or if the
 * host cancelled the work. */
#ifndef SNELL_SCENE_SHELLS_TOPOLOGY_H
#define SNELL_SCENE_SHELLS_TOPOLOGY_H

#include "scene/shells/winding.h"

typedef struct snl_welded_face {
    uint32_t vertices[3];
    uint32_t id;   /* SNELL_NONE for a triangle that was dropped for having no area */
    uint32_t mask; /* the union of its copies' masks */
    /* How often the face occurs, and how many more of those copies wind its way than the other way.
     * The first copy stands for all, and the later ones have zero. */
    uint32_t copies;
    int32_t winding;

    uint32_t shell; /* the closed shell that it belongs to, or SNELL_NONE */
    int32_t weight; /* what leaving by its front adds to that shell's winding number */
    int8_t facing;  /* in an open shell: 1 as it is wound, or -1; else 0 */
    bool is_shared; /* it bounds a closed shell, and has a copy left for an open neighbour */
    bool is_active; /* the current step still has to place it */
} snl_welded_face;

/* Half-edge 3 f + k runs from corner k of face f to the next corner. Side 2 f is the front of face
 * f, and side 2 f + 1 its back. */
typedef struct snl_topology {
    snl_memory *memory;
    const snl_preparation *preparation;
    const snl_workers *workers;
    snl_array positions; /* a vec3 for each vertex */
    double scale;        /* a power of two that keeps volumes within a double's range */
    snl_welded_face *faces;
    uint32_t face_count, edge_count;
    uint32_t *edge_starts; /* where each edge's half-edges start in the next array */
    uint32_t *half_edges;
    uint32_t *edge_of; /* by half-edge */
} snl_topology;

/* Reads the faces, each as a single copy, into a topology that has its first three fields. Close it
 * even after a failure. */
bool snl_open_topology(const snell_scene *scene, snl_topology *mesh);
void snl_close_topology(snl_topology *mesh);

/* Merges the faces that are in no closed shell yet and have the same three vertices, lists the
 * edges of those that remain, and makes just those active. If `by_mask`, faces with different masks
 * are kept apart. */
bool snl_connect_faces(snl_topology *mesh, bool by_mask);

static inline bool may_go_on(const snl_topology *mesh) {
    return snl_advance(mesh->preparation->progress, 0);
}

enum { SNL_RANGE_LENGTH = 4096 };

static inline size_t count_ranges(size_t count) {
    return (count + SNL_RANGE_LENGTH - 1) / SNL_RANGE_LENGTH;
}

/* The workers run the step on each range of SNL_RANGE_LENGTH numbers below `count`. */
typedef void snl_range_step(const snl_topology *mesh, void *context, size_t first, size_t end);
bool snl_share_ranges(const snl_topology *mesh, size_t count, snl_range_step *step, void *context);

/* What a function gives for each edge, as found by all the workers. The caller releases it. NULL on
 * failure. */
typedef uint32_t snl_edge_function(const snl_topology *mesh, uint32_t edge);
uint32_t *snl_map_edges(const snl_topology *mesh, snl_edge_function *function);

/* Makes `repeat` a later copy of `first`. `sign` is 1 if the two wind the same way, else -1. */
static inline void merge_face(snl_welded_face *first, snl_welded_face *repeat, int32_t sign) {
    first->copies += repeat->copies;
    first->winding += sign * repeat->winding;
    first->mask |= repeat->mask;
    repeat->copies = 0;
    repeat->winding = 0;
    repeat->is_active = false;
}

/* 1 if most copies wind as the first does, or as many each way; else -1. */
static inline int32_t majority_sign(const snl_welded_face *face) {
    return face->winding < 0 ? -1 : 1;
}

/* Runs the statement after it for each half-edge `half` of an edge. */
#define FOR_HALF_EDGES(half, mesh, edge)                                                           \
    for (const uint32_t *(half) = (mesh)->half_edges + (mesh)->edge_starts[edge];                  \
         (half) < (mesh)->half_edges + (mesh)->edge_starts[(edge) + 1]; (half)++)

static inline snl_welded_face *face_of(const snl_topology *mesh, uint32_t half) {
    return &mesh->faces[half / 3];
}

/* Step 0 is where a half-edge starts, step 1 where it ends, and step 2 its face's third vertex. */
static inline uint32_t vertex_along(const snl_topology *mesh, uint32_t half, uint32_t step) {
    return face_of(mesh, half)->vertices[(half + step) % 3];
}

/* An edge runs from its lower vertex to its higher. 1 if the half-edge does so too, else -1. */
static inline int32_t direction_of(const snl_topology *mesh, uint32_t half) {
    return vertex_along(mesh, half, 0) < vertex_along(mesh, half, 1) ? 1 : -1;
}

/* The side of a half-edge's face that looks anticlockwise around its edge. */
static inline uint32_t leading_side(const snl_topology *mesh, uint32_t half) {
    return half / 3 * 2 + (direction_of(mesh, half) < 0);
}

static inline vec3 vertex_offset(const snl_topology *mesh, uint32_t from, uint32_t to) {
    const vec3 *positions = mesh->positions.elements;
    return vec3_scale(vec3_sub(positions[to], positions[from]), mesh->scale);
}

/* Along the face's normal, and as long as its area. */
static inline vec3 vector_area(const snl_topology *mesh, const snl_welded_face *face) {
    const uint32_t *at = face->vertices;
    return vec3_scale(
        vec3_cross(vertex_offset(mesh, at[0], at[1]), vertex_offset(mesh, at[0], at[2])), 0.5);
}

/* Of the tetrahedron from a vertex to the face; positive if the face looks away from the vertex. */
static inline double signed_volume(const snl_topology *mesh, const snl_welded_face *face,
                                   uint32_t apex) {
    return vec3_dot(vertex_offset(mesh, apex, face->vertices[0]), vector_area(mesh, face)) / 3;
}

/* How many active faces meet at an edge. `pair` gets the first two of their half-edges. */
static inline uint32_t count_active(const snl_topology *mesh, uint32_t edge, uint32_t pair[2]) {
    uint32_t count = 0;
    FOR_HALF_EDGES (half, mesh, edge) {
        if (face_of(mesh, *half)->is_active && count++ < 2) {
            pair[count - 1] = *half;
        }
    }
    return count;
}

/* A patch is a set of active faces that are joined in pairs along edges. */
typedef struct snl_patches {
    uint32_t count;
    uint32_t *of_face; /* SNELL_NONE for a face that is not active */
    /* For each face, 1 if it winds as its patch's first face does, or -1 if against it. 0 where the
     * patch cannot be oriented, as a Möbius strip cannot. */
    int8_t *orientation;
} snl_patches;

/* Whether two active faces join along an edge; `pair` then has their half-edges. */
typedef bool snl_join_rule(const snl_topology *mesh, uint32_t edge, uint32_t pair[2]);

/* Patches are numbered in the order of their first faces. Free them even after a failure. */
bool snl_find_patches(const snl_topology *mesh, snl_join_rule *joins, snl_patches *patches);
void snl_free_patches(snl_patches *patches);

#endif
