/* A face's key is the sum, over its edges, of a hash that changes sign when the edge is reversed.
 * The inner edges of a polygon cancel, so its key does not depend on how it was cut into triangles,
 * and the same outline wound the other way has the negative key. */
#include "render/stage/back_to_back.h"

#include <stdlib.h>

#define GOLDEN_BITS UINT64_C(0x9e3779b97f4a7c15)

enum { BATCH = 64 };

/* A triangle, a polygon, or two triangles in a row that may be the halves of a quadrilateral. */
typedef struct face {
    uint64_t key;
    uint32_t mesh, first, count;
    bool is_pair;
} face;

typedef struct search {
    snell_stage *stage;
    uint64_t *filter;     /* a Bloom filter of the keys, with three bits of one word for each */
    unsigned filter_bits; /* of a word's index */
    SNL_LIST(uint64_t) vertex_hashes; /* of one mesh */
    SNL_LIST(uint64_t) triangle_keys; /* of all the meshes in turn; 0: it takes no part */
    SNL_LIST(face) candidates;
    bool is_second_pass;
    face batch[BATCH]; /* faces that wait for their words of the filter to be fetched */
    size_t waiting;
} search;

static uint64_t hash_point(vec3 point) {
    const double coordinates[] = {point.x + 0.0, point.y + 0.0, point.z + 0.0}; /* -0 becomes 0 */
    uint64_t bits[3];
    memcpy(bits, coordinates, sizeof bits);
    uint64_t hash = 0;
    for (int i = 0; i < 3; i++) {
        hash = (hash ^ bits[i] ^ bits[i] >> 32) * GOLDEN_BITS;
        hash ^= hash >> 32;
    }
    return hash;
}

static uint64_t hash_edge(uint64_t from, uint64_t to) {
    return from * (to << 29 | to >> 35) - to * (from << 29 | from >> 35);
}

/* A lamp shows before what it lies on, and glass needs both of its sides. */
static bool takes_part(const snl_material *material) {
    return material->rank != SNL_EMISSIVE && !holds_medium(material) && !hides_side(material, true);
}

static snell_status add_keys(search *work, const snl_mesh *mesh) {
    SNL_REQUIRE(SNL_RESERVE(work->triangle_keys, mesh->triangles.count));
    SNL_REQUIRE(SNL_RESERVE(work->vertex_hashes, mesh->positions.count));
    uint64_t *hashes = work->vertex_hashes.items;
    for (size_t i = 0; i < mesh->positions.count; i++) {
        hashes[i] = hash_point(mesh->positions.items[i]);
    }
    for (size_t i = 0; i < mesh->triangles.count; i++) {
        const uint32_t *corners = mesh->triangles.items[i].at;
        const uint64_t a = hashes[corners[0]];
        const uint64_t b = hashes[corners[1]];
        const uint64_t c = hashes[corners[2]];
        work->triangle_keys.items[work->triangle_keys.count++] =
            takes_part(&work->stage->materials.items[mesh_material(mesh, i)])
                ? hash_edge(a, b) + hash_edge(b, c) + hash_edge(c, a)
                : 0;
    }
    return SNELL_OK;
}

/* Two halves of a tetrahedron have the same outline too, but neither is flat. */
static bool is_flat_pair(const snl_mesh *mesh, size_t first) {
    vec3 normals[2];
    for (size_t i = 0; i < 2; i++) {
        vec3 corners[3];
        (void)mesh_corners(mesh, first + i, corners);
        normals[i] = unit_or_zero(triangle_cross(corners));
    }
    return vec3_dot(normals[0], normals[1]) > 1 - 1e-9;
}

/* The first pass enters each key in the filter. The second lists the faces whose negative key may
 * be there, which are few enough to sort. */
static uint64_t *filter_word(const search *work, uint64_t key, uint64_t *bits) {
    const uint64_t hash = (work->is_second_pass ? 0 - key : key) * GOLDEN_BITS;
    const uint64_t one = 1;
    *bits = one << (hash >> 16) % 64 | one << (hash >> 22) % 64 | one << (hash >> 28) % 64;
    return &work->filter[hash >> (64 - work->filter_bits)];
}

static snell_status finish_batch(search *work) {
    for (size_t i = 0; i < work->waiting; i++) {
        uint64_t bits = 0;
        uint64_t *word = filter_word(work, work->batch[i].key, &bits);
        if (!work->is_second_pass) {
            *word |= bits;
        } else if ((*word & bits) == bits && work->batch[i].key) {
            SNL_REQUIRE(SNL_APPEND(work->candidates, work->batch[i]));
        }
    }
    work->waiting = 0;
    return SNELL_OK;
}

static inline snell_status visit(search *work, face seen) {
    uint64_t bits = 0;
    __builtin_prefetch(filter_word(work, seen.key, &bits));
    work->batch[work->waiting++] = seen;
    return work->waiting == BATCH ? finish_batch(work) : SNELL_OK;
}

static snell_status visit_faces(search *work, uint32_t index, const uint64_t *keys) {
    const snl_mesh *mesh = &work->stage->world->meshes.items[index];
    size_t fan = 0;
    uint64_t previous = 0; /* the key of the face before, if that is a triangle */
    for (uint32_t first = 0, count = 1; first < mesh->triangles.count; first += count) {
        while (fan < mesh->fans.count && (mesh->fans.items[fan].first_triangle < first ||
                                          !mesh->fans.items[fan].triangle_count)) {
            fan++;
        }
        const bool is_polygon =
            fan < mesh->fans.count && mesh->fans.items[fan].first_triangle == first;
        count = is_polygon ? mesh->fans.items[fan].triangle_count : 1;
        uint64_t key = 0;
        for (uint32_t i = 0; i < count; i++) {
            key += keys[first + i];
        }
        SNL_REQUIRE(visit(work, (face){key, index, first, count, false}));
        if (previous && key && !is_polygon) {
            SNL_REQUIRE(visit(work, (face){previous + key, index, first - 1, 2, true}));
        }
        previous = is_polygon ? 0 : key;
    }
    return finish_batch(work);
}

static int compare_keys(const void *a, const void *b) {
    const uint64_t first = ((const face *)a)->key;
    const uint64_t second = ((const face *)b)->key;
    return (first > second) - (first < second);
}

static snell_status cover_back(snell_stage *stage, const face *found) {
    const snell_world *world = stage->world;
    if (!stage->covered_backs) {
        stage->covered_backs = calloc(world->meshes.count, sizeof *stage->covered_backs);
        stage->covered_meshes = stage->covered_backs ? world->meshes.count : 0;
    }
    bool **covered = stage->covered_backs ? &stage->covered_backs[found->mesh] : NULL;
    if (covered && !*covered) {
        *covered = calloc(world->meshes.items[found->mesh].triangles.count, sizeof **covered);
    }
    if (!covered || !*covered) {
        return SNL_REFUSE_MEMORY();
    }
    memset(*covered + found->first, true, found->count);
    stage->hides_sides = true;
    return SNELL_OK;
}

static snell_status match_candidates(search *work) {
    face *faces = work->candidates.items;
    size_t count = 0;
    for (size_t i = 0; i < work->candidates.count; i++) {
        const snl_mesh *mesh = &work->stage->world->meshes.items[faces[i].mesh];
        if (!faces[i].is_pair || is_flat_pair(mesh, faces[i].first)) {
            faces[count++] = faces[i];
        }
    }
    if (count) {
        qsort(faces, count, sizeof *faces, compare_keys);
    }
    for (size_t i = 0; i < count; i++) {
        if (bsearch(&(face){.key = 0 - faces[i].key}, faces, count, sizeof *faces, compare_keys)) {
            SNL_REQUIRE(cover_back(work->stage, &faces[i]));
        }
    }
    return SNELL_OK;
}

/* Searches those meshes from `first` to before `end` that are instanced, or those that are not. */
static snell_status search_meshes(search *work, size_t first, size_t end, bool instanced) {
    const snl_mesh *meshes = work->stage->world->meshes.items;
    work->triangle_keys.count = work->candidates.count = 0;
    for (size_t i = first; i < end; i++) {
        SNL_REQUIRE(meshes[i].instanced == instanced ? add_keys(work, &meshes[i]) : SNELL_OK);
    }
    work->filter_bits = 1;
    while ((size_t)1 << work->filter_bits < work->triangle_keys.count / 2) {
        work->filter_bits++;
    }
    free(work->filter);
    work->filter = calloc((size_t)1 << work->filter_bits, sizeof *work->filter);
    if (!work->filter) {
        return SNL_REFUSE_MEMORY();
    }
    for (int pass = 0; work->triangle_keys.count && pass < 2; pass++) {
        work->is_second_pass = pass;
        const uint64_t *keys = work->triangle_keys.items;
        for (size_t i = first; i < end; i++) {
            if (meshes[i].instanced == instanced) {
                SNL_REQUIRE(visit_faces(work, (uint32_t)i, keys));
                keys += meshes[i].triangles.count;
            }
        }
    }
    return match_candidates(work);
}

/* If all faces look alike, it does not matter which of two is seen. */
static bool faces_may_differ(const snell_stage *stage) {
    const snell_world *world = stage->world;
    uint32_t seen = SNELL_NONE;
    for (size_t i = 0; i < world->meshes.count; i++) {
        const snl_mesh *mesh = &world->meshes.items[i];
        for (size_t j = 0; j < mesh->triangles.count && (!j || mesh->materials.count); j++) {
            const uint32_t material = mesh_material(mesh, j);
            if ((seen != SNELL_NONE && material != seen) || stage->materials.items[material].maps ||
                mesh_has_colors(mesh)) {
                return true;
            }
            seen = material;
        }
    }
    return false;
}

/* An instanced mesh has a space of its own, and all the others share the world's. */
snell_status snl_find_covered_backs(snell_stage *stage) {
    if (!faces_may_differ(stage)) {
        return SNELL_OK;
    }
    const snell_world *world = stage->world;
    search work = {.stage = stage};
    snell_status status = search_meshes(&work, 0, world->meshes.count, false);
    for (size_t i = 0; status == SNELL_OK && i < world->meshes.count; i++) {
        status = world->meshes.items[i].instanced ? search_meshes(&work, i, i + 1, true) : SNELL_OK;
    }
    free(work.filter);
    free(work.vertex_hashes.items);
    free(work.triangle_keys.items);
    free(work.candidates.items);
    return status;
}
