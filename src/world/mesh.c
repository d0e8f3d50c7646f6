#include "world/mesh.h"

#include <stdlib.h>
#include <string.h>

const snl_triple snl_box_triangles[12] = {{{0, 2, 3}}, {{0, 3, 1}}, {{4, 5, 7}}, {{4, 7, 6}},
                                          {{0, 1, 5}}, {{0, 5, 4}}, {{2, 6, 7}}, {{2, 7, 3}},
                                          {{0, 4, 6}}, {{0, 6, 2}}, {{1, 3, 7}}, {{1, 7, 5}}};

void snl_free_mesh(snl_mesh *mesh) {
    free(mesh->positions.items);
    free(mesh->triangles.items);
    free(mesh->normals.items);
    free(mesh->normal_triangles.items);
    free(mesh->vertex_colors.items);
    free(mesh->triangle_colors.items);
    free(mesh->materials.items);
    free(mesh->fans.items);
    free(mesh->groups.items);
    *mesh = (snl_mesh){0};
}

/* The number of entries, which each begin with a first triangle, that start at or before this one.
 */
static size_t count_started(const void *entries, size_t count, size_t size, uint32_t triangle) {
    size_t low = 0;
    while (low < count) {
        size_t middle = (low + count) / 2;
        if (*(const uint32_t *)((const char *)entries + middle * size) <= triangle) {
            low = middle + 1;
        } else {
            count = middle;
        }
    }
    return low;
}

uint32_t snl_mesh_face(const snl_mesh *mesh, uint32_t triangle) {
    size_t started = count_started(mesh->fans.items, mesh->fans.count, sizeof(snl_fan), triangle);
    if (!started) {
        return triangle;
    }
    const snl_fan *fan = &mesh->fans.items[started - 1];
    uint32_t end = fan->first_triangle + fan->triangle_count;
    return triangle < end ? fan->face : fan->face + 1 + (triangle - end);
}

uint32_t snl_mesh_object(const snl_mesh *mesh, uint32_t triangle) {
    size_t started =
        count_started(mesh->groups.items, mesh->groups.count, sizeof(snl_group), triangle);
    return started ? mesh->groups.items[started - 1].object : 0;
}

static snell_status copy_positions(snl_mesh *mesh, const snell_mesh *source) {
    bool doubles = source->vertex_type == SNELL_DOUBLE;
    size_t packed = 3 * (doubles ? sizeof(double) : sizeof(float));
    size_t stride = source->vertex_stride ? source->vertex_stride : packed;
    if (!doubles && source->vertex_type != SNELL_FLOAT) {
        return SNL_REFUSE(SNELL_UNSUPPORTED, "the mesh's vertex_type is unknown");
    }
    if (stride < packed || stride % (packed / 3) || (source->vertex_count && !source->vertices)) {
        return SNL_REFUSE(SNELL_BAD_ARGUMENT,
                          "the mesh's vertices are NULL, or its vertex_stride does not fit them");
    }
    SNL_REQUIRE(SNL_RESERVE(mesh->positions, source->vertex_count));
    for (size_t i = 0; i < source->vertex_count; i++) {
        const void *vertex = (const char *)source->vertices + i * stride;
        mesh->positions.items[mesh->positions.count++] =
            doubles ? vec3_from_doubles(vertex) : vec3_from_floats(vertex);
    }
    return SNELL_OK;
}

static snell_status copy_triangles(snl_mesh *mesh, const snell_mesh *source) {
    SNL_REQUIRE(SNL_RESERVE(mesh->triangles, source->triangle_count));
    for (size_t i = 0; i < 3 * source->triangle_count; i++) {
        size_t vertex = source->indices ? source->indices[i] : i;
        if (vertex >= source->vertex_count) {
            return SNL_REFUSE(SNELL_BAD_ARGUMENT,
                              "triangle %zu uses vertex %zu, but there are %zu vertices", i / 3,
                              vertex, source->vertex_count);
        }
        mesh->triangles.items[i / 3].at[i % 3] = (uint32_t)vertex;
    }
    mesh->triangles.count = source->triangle_count;
    return SNELL_OK;
}

static snell_status copy_attributes(snl_mesh *mesh, const snell_mesh_options *options) {
    for (size_t i = 0; options->normals && i < mesh->positions.count; i++) {
        const float *normal = options->normals + 3 * i;
        SNL_REQUIRE(SNL_APPEND(mesh->normals, (snl_normal){{normal[0], normal[1], normal[2]}}));
    }
    for (size_t i = 0; options->colors && i < mesh->positions.count; i++) {
        const float *color = options->colors + 3 * i;
        for (int channel = 0; channel < 3; channel++) {
            if (!(color[channel] >= 0 && color[channel] <= 1)) {
                return SNL_REFUSE(SNELL_BAD_ARGUMENT, "vertex %zu has a colour outside 0 to 1", i);
            }
        }
        SNL_REQUIRE(SNL_APPEND(mesh->vertex_colors, rgb_from_floats(color)));
    }
    for (size_t i = 0; options->materials && i < mesh->triangles.count; i++) {
        SNL_REQUIRE(SNL_APPEND(mesh->materials, options->materials[i]));
    }
    mesh->material = options->material;
    return SNELL_OK;
}

snell_status snl_copy_mesh(snl_mesh *mesh, const snell_mesh *source,
                           const snell_mesh_options *options) {
    if (source->triangle_count > SNELL_MAX_PRIMITIVES || source->vertex_count >= SNELL_NONE) {
        return SNL_REFUSE(SNELL_OVER_LIMIT, "a mesh may have %d triangles and %u vertices at most",
                          SNELL_MAX_PRIMITIVES, SNELL_NONE - 1);
    }
    SNL_REQUIRE(copy_positions(mesh, source));
    SNL_REQUIRE(copy_triangles(mesh, source));
    return copy_attributes(mesh, options);
}

static vec3 multiply_rows(const vec3 rows[3], vec3 v) {
    return (vec3){vec3_dot(rows[0], v), vec3_dot(rows[1], v), vec3_dot(rows[2], v)};
}

static void reverse_windings(snl_triple *triangles, size_t count) {
    for (size_t i = 0; i < count; i++) {
        triangles[i] = (snl_triple){{triangles[i].at[0], triangles[i].at[2], triangles[i].at[1]}};
    }
}

void snl_place_mesh(snl_mesh *mesh, const double *matrix) {
    vec3 rows[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    if (matrix) {
        for (size_t i = 0; i < 3; i++) {
            rows[i] = vec3_from_doubles(matrix + 4 * i);
        }
        vec3 shift = {matrix[3], matrix[7], matrix[11]};
        for (size_t i = 0; i < mesh->positions.count; i++) {
            vec3 *position = &mesh->positions.items[i];
            *position = vec3_add(multiply_rows(rows, *position), shift);
        }
    }
    /* The inverse's transpose, but for a factor. Its sign is free: shading turns each normal to
     * the geometric one's side. */
    const vec3 cofactors[3] = {vec3_cross(rows[1], rows[2]), vec3_cross(rows[2], rows[0]),
                               vec3_cross(rows[0], rows[1])};
    for (size_t i = 0; i < mesh->normals.count; i++) {
        float *normal = mesh->normals.items[i].xyz;
        vec3 unit = vec3_normalize(multiply_rows(cofactors, vec3_from_floats(normal)));
        vec3_to_floats(point_is_finite(unit) ? unit : (vec3){0, 0, 0}, normal);
    }
    if (vec3_dot(rows[0], cofactors[0]) < 0) {
        reverse_windings(mesh->triangles.items, mesh->triangles.count);
        reverse_windings(mesh->normal_triangles.items, mesh->normal_triangles.count);
    }
}
