#include "format/scene_objects.h"

#include "format/file.h"
#include "world/elementary.h"
#include "world/world.h"

#include <stdlib.h>

#define PLACEMENT_KEYS "scale", "rotate", "translate"

/* Multiplies the matrix, from the left, by a right-handed turn about an axis. */
static void turn_matrix(double matrix[12], size_t axis, double degrees) {
    snl_turn turn = snl_turn_by_degrees(degrees);
    double *first = matrix + 4 * ((axis + 1) % 3);
    double *second = matrix + 4 * ((axis + 2) % 3);
    for (int column = 0; column < 3; column++) {
        double turned = turn.cosine * first[column] - turn.sine * second[column];
        second[column] = turn.sine * first[column] + turn.cosine * second[column];
        first[column] = turned;
    }
}

/* Scales, turns about x, y and z in that order, then moves. */
static snell_status read_placement(const json_t *object, double matrix[12]) {
    double scale[3] = {1, 1, 1};
    double degrees[3] = {0, 0, 0};
    double shift[3] = {0, 0, 0};
    SNL_REQUIRE(snl_json_triple(object, "scale", scale));
    SNL_REQUIRE(snl_json_vector(object, "rotate", degrees));
    SNL_REQUIRE(snl_json_vector(object, "translate", shift));
    for (int i = 0; i < 12; i++) {
        matrix[i] = i % 5 == 0 ? scale[i / 5] : 0;
    }
    for (size_t axis = 0; axis < 3; axis++) {
        turn_matrix(matrix, axis, degrees[axis]);
        matrix[4 * axis + 3] = shift[axis];
    }
    return SNELL_OK;
}

static snell_status read_sphere(const snl_scene_reader *scene, const json_t *object,
                                uint32_t material) {
    double center[3] = {0, 0, 0};
    double radius = 1;
    double matrix[12];
    double scale[3] = {1, 1, 1};
    SNL_REQUIRE(snl_json_check_keys(
        object, SNL_JSON_KEYS("type", "material", "center", "radius", PLACEMENT_KEYS)));
    SNL_REQUIRE(snl_json_vector(object, "center", center));
    SNL_REQUIRE(snl_json_number(object, "radius", &radius));
    SNL_REQUIRE(read_placement(object, matrix));
    SNL_REQUIRE(snl_json_triple(object, "scale", scale));
    if (fabs(scale[0]) != fabs(scale[1]) || fabs(scale[0]) != fabs(scale[2])) {
        return SNL_REFUSE(SNELL_BAD_FILE, "a sphere's \"scale\" must be the same on every axis");
    }
    double placed[3];
    for (size_t axis = 0; axis < 3; axis++) {
        const double *row = matrix + 4 * axis;
        placed[axis] = vec3_dot(vec3_from_doubles(row), vec3_from_doubles(center)) + row[3];
    }
    return snell_world_add_sphere(scene->world, placed, radius * fabs(scale[0]), material);
}

static snell_status add_placed_box(snell_world *world, snl_bounds bounds,
                                   const snell_mesh_options *options) {
    vec3 size = bounds_size(bounds);
    if (size.x < 0 || size.y < 0 || size.z < 0) {
        return SNL_REFUSE(SNELL_BAD_FILE, "\"lower\" is above \"upper\"");
    }
    vec3 corners[8];
    for (unsigned i = 0; i < 8; i++) {
        corners[i] = bounds_corner(bounds, i);
    }
    snell_mesh mesh = {.vertices = corners,
                       .vertex_count = 8,
                       .vertex_type = SNELL_DOUBLE,
                       .indices = (const void *)snl_box_triangles,
                       .triangle_count = 12};
    return snell_world_add_mesh(world, &mesh, options);
}

static snell_status read_box(const snl_scene_reader *scene, const json_t *object,
                             uint32_t material) {
    double lower[3] = {0, 0, 0};
    double upper[3] = {1, 1, 1};
    double matrix[12];
    SNL_REQUIRE(snl_json_check_keys(
        object, SNL_JSON_KEYS("type", "material", "lower", "upper", PLACEMENT_KEYS)));
    SNL_REQUIRE(snl_json_vector(object, "lower", lower));
    SNL_REQUIRE(snl_json_vector(object, "upper", upper));
    SNL_REQUIRE(read_placement(object, matrix));
    if (!json_object_get(object, "scale") && !json_object_get(object, "rotate") &&
        !json_object_get(object, "translate")) {
        return snell_world_add_box(scene->world, lower, upper, material);
    }
    return add_placed_box(scene->world,
                          (snl_bounds){vec3_from_doubles(lower), vec3_from_doubles(upper)},
                          &(snell_mesh_options){.matrix = matrix, .material = material});
}

/* The arrays of a mesh that is written in place. */
typedef struct mesh_arrays {
    SNL_LIST(double) numbers; /* of the list that was read last */
    SNL_LIST(float) normals, colors;
    SNL_LIST(uint32_t) indices;
} mesh_arrays;

/* Reads a list of triples. With `required` above zero, a list that is there must be that long. */
static snell_status read_triples(const json_t *object, const char *key, size_t required,
                                 mesh_arrays *arrays) {
    const json_t *list = json_object_get(object, key);
    size_t count = json_array_size(list);
    if (list && !json_is_array(list)) {
        return SNL_REFUSE(SNELL_BAD_FILE, "\"%s\" must be a list in [ ]", key);
    }
    if (list && required && count != required) {
        return SNL_REFUSE(SNELL_BAD_FILE, "\"%s\" has %zu entries for %zu vertices", key, count,
                          required);
    }
    arrays->numbers.count = 0;
    for (size_t i = 0; i < count; i++) {
        double xyz[3];
        if (!snl_json_as_vector(json_array_get(list, i), xyz)) {
            return SNL_REFUSE(SNELL_BAD_FILE, "%s[%zu] must be three numbers in [ ]", key, i);
        }
        for (int axis = 0; axis < 3; axis++) {
            SNL_REQUIRE(SNL_APPEND(arrays->numbers, xyz[axis]));
        }
    }
    return SNELL_OK;
}

static snell_status read_mesh_arrays(const json_t *object, size_t vertex_count,
                                     mesh_arrays *arrays) {
    SNL_REQUIRE(read_triples(object, "triangles", 0, arrays));
    for (size_t i = 0; i < arrays->numbers.count; i++) {
        double index = arrays->numbers.items[i];
        if (index < 0 || index >= (double)vertex_count || index != floor(index)) {
            return SNL_REFUSE(SNELL_BAD_FILE,
                              "triangles[%zu] uses vertex %.17g, but there are %zu, counted from 0",
                              i / 3, index, vertex_count);
        }
        SNL_REQUIRE(SNL_APPEND(arrays->indices, (uint32_t)index));
    }
    SNL_REQUIRE(read_triples(object, "normals", vertex_count, arrays));
    for (size_t i = 0; i < arrays->numbers.count; i++) {
        SNL_REQUIRE(SNL_APPEND(arrays->normals, (float)arrays->numbers.items[i]));
    }
    SNL_REQUIRE(read_triples(object, "colors", vertex_count, arrays));
    for (size_t i = 0; i < arrays->numbers.count; i++) {
        SNL_REQUIRE(SNL_APPEND(arrays->colors, (float)arrays->numbers.items[i]));
    }
    SNL_REQUIRE(read_triples(object, "vertices", 0, arrays));
    if (!arrays->indices.count && (vertex_count % 3 || !vertex_count)) {
        return SNL_REFUSE(SNELL_BAD_FILE,
                          "a mesh without \"triangles\" needs \"vertices\" that come in threes");
    }
    return SNELL_OK;
}

static snell_status read_mesh(const snl_scene_reader *scene, const json_t *object,
                              uint32_t material) {
    double matrix[12];
    SNL_REQUIRE(
        snl_json_check_keys(object, SNL_JSON_KEYS("type", "material", "vertices", "triangles",
                                                  "normals", "colors", PLACEMENT_KEYS)));
    SNL_REQUIRE(read_placement(object, matrix));
    size_t vertex_count = json_array_size(json_object_get(object, "vertices"));
    mesh_arrays arrays = {0};
    snell_status status = read_mesh_arrays(object, vertex_count, &arrays);
    if (status == SNELL_OK) {
        snell_mesh mesh = {.vertices = arrays.numbers.items,
                           .vertex_count = vertex_count,
                           .vertex_type = SNELL_DOUBLE,
                           .indices = arrays.indices.items,
                           .triangle_count =
                               (arrays.indices.count ? arrays.indices.count : vertex_count) / 3};
        snell_mesh_options options = {.normals = arrays.normals.items,
                                      .colors = arrays.colors.items,
                                      .matrix = matrix,
                                      .material = material};
        status = snell_world_add_mesh(scene->world, &mesh, &options);
    }
    free(arrays.numbers.items);
    free(arrays.normals.items);
    free(arrays.colors.items);
    free(arrays.indices.items);
    return status;
}

static snell_status read_model(const snl_scene_reader *scene, const json_t *object,
                               uint32_t material) {
    double matrix[12];
    SNL_REQUIRE(
        snl_json_check_keys(object, SNL_JSON_KEYS("type", "material", "file", PLACEMENT_KEYS)));
    SNL_REQUIRE(read_placement(object, matrix));
    const json_t *name = json_object_get(object, "file");
    if (!json_is_string(name)) {
        return SNL_REFUSE(SNELL_BAD_FILE, "a model needs a \"file\" in quotes");
    }
    char *path = snl_path_beside(scene->path, json_string_value(name), json_string_length(name));
    snell_model_options options = {.matrix = matrix, .material = material};
    snell_status status =
        path ? snell_world_add_model(scene->world, path, &options) : SNL_REFUSE_MEMORY();
    free(path);
    return status;
}

static snell_status find_material(const snl_scene_reader *scene, const json_t *object,
                                  uint32_t *material) {
    const json_t *name = json_object_get(object, "material");
    if (!name) {
        return SNELL_OK;
    }
    if (!json_is_string(name)) {
        return SNL_REFUSE(SNELL_BAD_FILE, "\"material\" must be a name from \"materials\"");
    }
    const json_t *id = json_object_get(scene->material_ids, json_string_value(name));
    *material = (uint32_t)json_integer_value(id);
    return id ? SNELL_OK
              : snl_json_refuse_name("material", json_string_value(name), scene->material_ids);
}

snell_status snl_read_scene_object(const snl_scene_reader *scene, const json_t *object) {
    enum { SPHERE, BOX, MESH, MODEL };
    static snell_status (*const readers[])(const snl_scene_reader *, const json_t *, uint32_t) = {
        read_sphere, read_box, read_mesh, read_model};
    int type = SPHERE;
    type = json_object_get(object, "lower") || json_object_get(object, "upper") ? BOX : type;
    type = json_object_get(object, "vertices") ? MESH : type;
    type = json_object_get(object, "file") ? MODEL : type;
    uint32_t material = 0;
    SNL_REQUIRE(
        snl_json_choice(object, "type", SNL_JSON_KEYS("sphere", "box", "mesh", "model"), &type));
    SNL_REQUIRE(find_material(scene, object, &material));
    return readers[type](scene, object, material);
}
