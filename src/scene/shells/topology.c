#include "scene/shells/topology.h"

#include "base/order.h"
#include "scene/duplicates.h"
#include "scene/shells/disjoint_sets.h"

/* Finds vertices by their position. A slot holds a vertex's number plus one, or zero. */
typedef struct vertex_table {
    uint32_t *slots;
    size_t mask;
} vertex_table;

static bool weld_corner(snl_topology *mesh, const vertex_table *table, const double corner[3],
                        uint32_t *vertex) {
    size_t slot = first_slot(hash_point(corner), table->mask);
    for (; table->slots[slot]; slot = (slot + 1) & table->mask) {
        *vertex = table->slots[slot] - 1;
        const vec3 *known = (const vec3 *)mesh->positions.elements + *vertex;
        if (known->x == corner[0] && known->y == corner[1] && known->z == corner[2]) {
            return true;
        }
    }
    vec3 *added = snl_extend(mesh->memory, &mesh->positions, 1, sizeof *added);
    if (added) {
        *added = vec3_from_doubles(corner);
        table->slots[slot] = (uint32_t)mesh->positions.count;
        *vertex = table->slots[slot] - 1;
    }
    return added != NULL;
}

static bool add_face(snl_topology *mesh, const vertex_table *table, const double corners[9],
                     uint32_t id, uint32_t mask) {
    snl_face *face = &mesh->faces[mesh->face_count++];
    *face = (snl_face){.id = id, .mask = mask, .copies = 1, .winding = 1, .shell = SNELL_NONE};
    return weld_corner(mesh, table, corners, &face->vertices[0]) &&
           weld_corner(mesh, table, corners + 3, &face->vertices[1]) &&
           weld_corner(mesh, table, corners + 6, &face->vertices[2]);
}

bool snl_open_topology(const snell_scene *scene, snl_memory *memory,
                       const snl_preparation *preparation, snl_topology *mesh) {
    const size_t most = first_instance_id(scene) - SNL_FIRST_ID;
    *mesh = (snl_topology){memory, preparation, .scale = scene_scale(scene),
                           .faces = snl_allocate(memory, most, sizeof(snl_face))};
    vertex_table table = {.mask = table_mask(3 * most)};
    table.slots = snl_allocate_zeros(memory, table.mask + 1, sizeof *table.slots);
    bool read = mesh->faces && table.slots;
    for (uint32_t geometry = 0; geometry < scene->geometry_count; geometry++) {
        const uint32_t *first = scene->ids.first + geometry;
        for (uint32_t id = first[0]; read && id < first[1]; id++) {
            snl_shape shape;
            read = id % SNL_PROGRESS_STEP != 0 || may_go_on(mesh);
            if (read && find_shape(scene, id, &shape) && shape.kind == SNL_TRIANGLE) {
                read = add_face(mesh, &table, shape.numbers, id, scene->geometries[geometry].mask);
            }
        }
    }
    const snl_needle *needles = scene->needles.elements;
    for (size_t i = 0; read && i < scene->needles.count; i++) {
        read = add_face(mesh, &table, needles[i].corners, SNELL_NONE, needles[i].mask);
    }
    snl_release(table.slots);
    return read;
}

static void release_edges(snl_topology *mesh) {
    snl_release(mesh->edge_starts);
    snl_release(mesh->half_edges);
    snl_release(mesh->edge_of);
    mesh->edge_starts = mesh->half_edges = mesh->edge_of = NULL;
    mesh->edge_count = 0;
}

void snl_close_topology(snl_topology *mesh) {
    release_edges(mesh);
    snl_release(mesh->positions.elements);
    snl_release(mesh->faces);
}

/* Among the half-edges that share their lower vertex, this order brings together those of one edge,
 * and within an edge those of one face. */
typedef struct half_edge_key {
    uint64_t edge; /* the higher vertex, and the mask if that counts */
    uint32_t third_vertex, half;
} half_edge_key;

static int compare_keys(const void *first, const void *second) {
    const half_edge_key *a = first;
    const half_edge_key *b = second;
    if (a->edge != b->edge) {
        return a->edge < b->edge ? -1 : 1;
    }
    if (a->third_vertex != b->third_vertex) {
        return a->third_vertex < b->third_vertex ? -1 : 1;
    }
    return (a->half > b->half) - (a->half < b->half);
}

static uint32_t lower_vertex(const snl_topology *mesh, uint32_t half) {
    return vertex_along(mesh, half, direction_of(mesh, half) < 0);
}

/* A counting sort of the active half-edges by their lower vertex. */
static void bucket_half_edges(snl_topology *mesh, uint32_t *ends) {
    for (uint32_t half = 0; half < 3 * mesh->face_count; half++) {
        ends[lower_vertex(mesh, half) + 1] += face_of(mesh, half)->is_active;
    }
    for (size_t vertex = 1; vertex < mesh->positions.count; vertex++) {
        ends[vertex] += ends[vertex - 1];
    }
    for (uint32_t half = 0; half < 3 * mesh->face_count; half++) {
        if (face_of(mesh, half)->is_active) {
            mesh->half_edges[ends[lower_vertex(mesh, half)]++] = half;
        }
    }
}

/* Appends the edges of one vertex's sorted half-edges, less those of repeated faces. */
static void add_edges(snl_topology *mesh, const half_edge_key *keys, size_t count) {
    uint32_t end = mesh->edge_starts[mesh->edge_count];
    const half_edge_key *kept = NULL;
    for (const half_edge_key *key = keys; key < keys + count; key++) {
        const bool is_new_edge = !kept || key->edge != kept->edge;
        if (!is_new_edge && key->third_vertex == kept->third_vertex) {
            merge_face(face_of(mesh, kept->half), face_of(mesh, key->half),
                       direction_of(mesh, kept->half) * direction_of(mesh, key->half));
            continue;
        }
        kept = key;
        mesh->edge_count += is_new_edge;
        mesh->edge_of[key->half] = mesh->edge_count - 1;
        mesh->half_edges[end++] = key->half;
        mesh->edge_starts[mesh->edge_count] = end;
    }
}

bool snl_connect_faces(snl_topology *mesh, bool by_mask) {
    release_edges(mesh);
    size_t active = 0;
    for (snl_face *face = mesh->faces; face < mesh->faces + mesh->face_count; face++) {
        face->is_active = face->copies > 0 && face->shell == SNELL_NONE;
        active += face->is_active;
    }
    mesh->edge_starts = snl_allocate(mesh->memory, 3 * active + 1, sizeof(uint32_t));
    mesh->half_edges = snl_allocate(mesh->memory, active, sizeof(uint32_t[3]));
    mesh->edge_of = snl_allocate(mesh->memory, mesh->face_count, sizeof(uint32_t[3]));
    uint32_t *ends = snl_allocate_zeros(mesh->memory, mesh->positions.count + 1, sizeof *ends);
    bool connected = mesh->edge_starts && mesh->half_edges && mesh->edge_of && ends;
    if (connected) {
        mesh->edge_starts[0] = 0;
        bucket_half_edges(mesh, ends);
    }
    snl_array sorted = {0};
    for (size_t vertex = 0, first = 0; connected && vertex < mesh->positions.count;
         first = ends[vertex++]) {
        sorted.count = 0;
        half_edge_key *keys = snl_extend(mesh->memory, &sorted, ends[vertex] - first, sizeof *keys);
        connected = keys && (vertex % SNL_PROGRESS_STEP != 0 || may_go_on(mesh));
        for (size_t i = 0; connected && i < sorted.count; i++) {
            const uint32_t half = mesh->half_edges[first + i];
            const uint64_t higher = vertex_along(mesh, half, direction_of(mesh, half) > 0);
            keys[i] = (half_edge_key){higher << 32 | (by_mask ? face_of(mesh, half)->mask : 0),
                                      vertex_along(mesh, half, 2), half};
        }
        if (connected) {
            snl_sort_short(keys, sorted.count, sizeof *keys, compare_keys);
            add_edges(mesh, keys, sorted.count);
        }
    }
    snl_release(sorted.elements);
    snl_release(ends);
    return connected;
}

/* Joining two faces unites the sides that look at each other, and the sides that look away. So the
 * two sides of a patch's first face are the roots of all its sides. */
bool snl_find_patches(const snl_topology *mesh, snl_join_rule *joins, snl_patches *patches) {
    *patches = (snl_patches){0, snl_allocate(mesh->memory, mesh->face_count, sizeof(uint32_t)),
                             snl_allocate(mesh->memory, mesh->face_count, sizeof(int8_t))};
    uint32_t *sides = make_sets(mesh->memory, 2 * (size_t)mesh->face_count);
    const bool found = patches->of_face && patches->orientation && sides && may_go_on(mesh);
    for (uint32_t edge = 0; found && edge < mesh->edge_count; edge++) {
        uint32_t pair[2];
        if (joins(mesh, edge, pair)) {
            const uint32_t first = leading_side(mesh, pair[0]);
            const uint32_t second = leading_side(mesh, pair[1]);
            unite_sets(sides, first, second ^ 1);
            unite_sets(sides, first ^ 1, second);
        }
    }
    for (uint32_t face = 0; found && face < mesh->face_count; face++) {
        const uint32_t root = find_root(sides, 2 * face);
        patches->orientation[face] = (int8_t)(root == find_root(sides, 2 * face + 1) ? 0
                                              : root % 2                             ? -1
                                                                                     : 1);
        patches->of_face[face] = !mesh->faces[face].is_active ? SNELL_NONE
                                 : root / 2 == face           ? patches->count++
                                                              : patches->of_face[root / 2];
    }
    snl_release(sides);
    return found;
}

void snl_free_patches(snl_patches *patches) {
    snl_release(patches->of_face);
    snl_release(patches->orientation);
}
