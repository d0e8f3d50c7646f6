/* Triangles that a scene file writes in place. */
#include "io/scene/scene.h"

#include <stdlib.h>

typedef SNL_LIST(float) float_list;

typedef struct mesh_arrays {
    SNL_LIST(double) numbers; /* of the list that was read last */
    float_list normals, colors, uvs;
    SNL_LIST(uint32_t) indices;
} mesh_arrays;

/* With `required` above zero, a list that is there must be that long. */
static snell_status read_rows(const json_t *object, const char *key, size_t width, size_t required,
                              mesh_arrays *arrays) {
    json_t *list = NULL;
    SNL_REQUIRE(snl_json_list(object, key, &list));
    const size_t count = json_array_size(list);
    if (list && required && count != required) {
        return SNL_REFUSE(SNELL_BAD_FILE, "\"%s\" has %zu entries for %zu vertices", key, count,
                          required);
    }
    arrays->numbers.count = 0;
    for (size_t i = 0; i < count; i++) {
        double row[3];
        if (!snl_json_as_numbers(json_array_get(list, i), width, row)) {
            return SNL_REFUSE(SNELL_BAD_FILE, "%s[%zu] must be %s numbers in [ ]", key, i,
                              width == 2 ? "two" : "three");
        }
        SNL_REQUIRE(SNL_EXTEND(arrays->numbers, row, width));
    }
    return SNELL_OK;
}

static snell_status read_floats(const json_t *object, const char *key, size_t width, size_t count,
                                mesh_arrays *arrays, float_list *floats) {
    SNL_REQUIRE(read_rows(object, key, width, count, arrays));
    for (size_t i = 0; i < arrays->numbers.count; i++) {
        SNL_REQUIRE(SNL_APPEND(*floats, (float)arrays->numbers.items[i]));
    }
    return SNELL_OK;
}

static snell_status read_arrays(const json_t *object, size_t vertex_count, mesh_arrays *arrays) {
    SNL_REQUIRE(read_rows(object, "triangles", 3, 0, arrays));
    for (size_t i = 0; i < arrays->numbers.count; i++) {
        double index = arrays->numbers.items[i];
        if (index < 0 || index >= (double)vertex_count || index != floor(index)) {
            return SNL_REFUSE(SNELL_BAD_FILE,
                              "triangles[%zu] uses vertex %.17g, but there are %zu, counted from 0",
                              i / 3, index, vertex_count);
        }
        SNL_REQUIRE(SNL_APPEND(arrays->indices, (uint32_t)index));
    }
    SNL_REQUIRE(read_floats(object, "normals", 3, vertex_count, arrays, &arrays->normals));
    SNL_REQUIRE(read_floats(object, "colors", 3, vertex_count, arrays, &arrays->colors));
    SNL_REQUIRE(read_floats(object, "uv", 2, vertex_count, arrays, &arrays->uvs));
    SNL_REQUIRE(read_rows(object, "vertices", 3, 0, arrays));
    if (!arrays->indices.count && (vertex_count % 3 || !vertex_count)) {
        return SNL_REFUSE(SNELL_BAD_FILE,
                          "a mesh without \"triangles\" needs \"vertices\" that come in threes");
    }
    return SNELL_OK;
}

snell_status snl_read_scene_mesh(const json_t *object, snl_mesh *mesh) {
    const size_t vertex_count = json_array_size(json_object_get(object, "vertices"));
    mesh_arrays arrays = {0};
    snell_status status = read_arrays(object, vertex_count, &arrays);
    if (status == SNELL_OK) {
        snell_mesh source = {.vertices = arrays.numbers.items,
                             .vertex_count = vertex_count,
                             .vertex_type = SNELL_DOUBLE,
                             .indices = arrays.indices.items,
                             .triangle_count =
                                 (arrays.indices.count ? arrays.indices.count : vertex_count) / 3};
        snell_mesh_options options = {.normals = arrays.normals.items,
                                      .colors = arrays.colors.items,
                                      .uv = {arrays.uvs.items}};
        status = snl_copy_mesh(mesh, &source, &options);
    }
    free(arrays.numbers.items);
    free(arrays.normals.items);
    free(arrays.colors.items);
    free(arrays.uvs.items);
    free(arrays.indices.items);
    return status;
}
