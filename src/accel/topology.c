#include "accel/topology.h"

SNL_INLINE uint64_t mix(uint64_t bits) {
    bits = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15U;
    return (bits ^ bits >> 29) * 0xbf58476d1ce4e5b9U;
}

/* Both zeros hash alike. */
SNL_INLINE uint64_t hash_point(const double point[3]) {
    uint64_t hash = 0;
    for (int axis = 0; axis < 3; axis++) {
        uint64_t bits;
        memcpy(&bits, &(double){point[axis] + 0.0}, sizeof bits);
        hash = mix(hash + bits);
    }
    return hash;
}

SNL_INLINE bool same_point(const double a[3], const double b[3]) {
    return a[0] == b[0] && a[1] == b[1] && a[2] == b[2];
}

/* For a table that so many entries fill at most two thirds. */
static size_t mask_for(size_t most) {
    size_t size = 2;
    while (size < most + most / 2 + 1) {
        size *= 2;
    }
    return size - 1;
}

SNL_INLINE size_t first_place(uint64_t hash, size_t mask) {
    return (size_t)(hash >> 24) & mask;
}

bool snl_open_faces(snl_faces *faces, snl_memory *memory, size_t most) {
    faces->mask = mask_for(most);
    faces->table = snl_allocate_zeros(memory, faces->mask + 1, sizeof *faces->table);
    return faces->table != NULL;
}

void snl_close_faces(snl_faces *faces) {
    snl_release((void *)faces->table);
}

/* A triangle with area has three different corners. */
static bool same_face(const double a[9], const double b[9]) {
    for (const double *corner = a; corner < a + 9; corner += 3) {
        if (!same_point(corner, b) && !same_point(corner, b + 3) && !same_point(corner, b + 6)) {
            return false;
        }
    }
    return true;
}

bool snl_add_face(snl_faces *faces, const double corners[9]) {
    const uint64_t hash = hash_point(corners) + hash_point(corners + 3) + hash_point(corners + 6);
    size_t place = first_place(mix(hash), faces->mask);
    for (; faces->table[place]; place = (place + 1) & faces->mask) {
        if (same_face(faces->table[place], corners)) {
            return false;
        }
    }
    faces->table[place] = corners;
    return true;
}

/* An edge is named by the corner that it was first seen to start at, counted through all triangles.
 * `balance` is its uses that way less those the other way, so it has the parity of their number. */
typedef struct edge_entry {
    uint32_t start_plus_one;
    int32_t balance;
} edge_entry;

SNL_INLINE const double *end_of_edge(const double *corners, size_t start) {
    return corners + 3 * (start % 3 == 2 ? start - 2 : start + 1);
}

static void add_edge(edge_entry *edges, size_t mask, const double *corners, size_t start) {
    const double *from = corners + 3 * start;
    const double *to = end_of_edge(corners, start);
    size_t place = first_place(mix(hash_point(from) + hash_point(to)), mask);
    for (; edges[place].start_plus_one; place = (place + 1) & mask) {
        const double *other_from = corners + (size_t)3 * (edges[place].start_plus_one - 1);
        const double *other_to = end_of_edge(corners, edges[place].start_plus_one - 1);
        const bool along = same_point(from, other_from) && same_point(to, other_to);
        if (along || (same_point(from, other_to) && same_point(to, other_from))) {
            edges[place].balance += along ? 1 : -1;
            return;
        }
    }
    edges[place] = (edge_entry){(uint32_t)start + 1, 1};
}

static bool count_edges(const double *corners, size_t triangles, snl_memory *memory,
                        snell_mesh_report *report) {
    const size_t mask = mask_for(3 * triangles);
    edge_entry *edges = snl_allocate_zeros(memory, mask + 1, sizeof *edges);
    if (!edges) {
        return false;
    }
    for (size_t start = 0; start < 3 * triangles; start++) {
        add_edge(edges, mask, corners, start);
    }
    for (const edge_entry *edge = edges; edge <= edges + mask; edge++) {
        report->open_edges += edge->balance % 2 != 0;
        report->miswound_edges += edge->balance % 2 == 0 && edge->balance != 0;
    }
    snl_release(edges);
    return true;
}

bool snl_keep_needles(snell_scene *scene, const snl_source *source) {
    for (uint32_t index = 0; scene->items < id_count(&scene->ids) && index < scene->geometry_count;
         index++) {
        const uint32_t first = source->ids.first[index];
        const uint32_t end =
            source->geometries[index].kind == SNL_TRIANGLE ? source->ids.first[index + 1] : first;
        for (uint32_t id = first; id < end; id++) {
            if (!SNL_RARELY(!leaf_holding(&scene->leaves, id))) {
                continue;
            }
            snl_shape shape;
            read_primitive(&source->geometries[index], id - first, &shape);
            const double *corners = shape.numbers;
            if (!point_in_range(corners) || !point_in_range(corners + 3) ||
                !point_in_range(corners + 6) || same_point(corners, corners + 3) ||
                same_point(corners + 3, corners + 6) || same_point(corners + 6, corners) ||
                snl_shape_is_good(&shape)) {
                continue;
            }
            double *needle = snl_extend(&scene->memory, &scene->needles, 1, sizeof shape.numbers);
            if (!needle) {
                return false;
            }
            memcpy(needle, corners, sizeof shape.numbers);
        }
    }
    return true;
}

bool snl_check_meshes(const snell_scene *scene, snl_memory *memory, snell_mesh_report *report) {
    const size_t most = first_instance_id(scene) - SNL_FIRST_ID;
    double *corners = snl_allocate(memory, most, sizeof(double[9]));
    snl_faces faces = {0};
    bool checked = corners && snl_open_faces(&faces, memory, most);
    size_t triangles = 0;
    for (uint32_t id = SNL_FIRST_ID; checked && id < first_instance_id(scene); id++) {
        snl_shape shape;
        if (find_shape(scene, id, &shape) && shape.kind == SNL_TRIANGLE) {
            double *copy = memcpy(corners + 9 * triangles++, shape.numbers, sizeof(double[9]));
            report->duplicate_faces += !snl_add_face(&faces, copy);
        }
    }
    snl_close_faces(&faces);
    if (checked && scene->needles.count > 0) {
        memcpy(corners + 9 * triangles, scene->needles.elements,
               scene->needles.count * sizeof(double[9]));
        triangles += scene->needles.count;
    }
    checked = checked && count_edges(corners, triangles, memory, report);
    snl_release(corners);
    return checked;
}
