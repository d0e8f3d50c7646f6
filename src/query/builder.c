/* The list of geometry, and the checks on what goes into it. */
#include "query/builder.h"

#include "query/checks.h"

#include <stdlib.h>

snell_status snell_builder_create(snell_builder **builder) {
    if (!builder) {
        return check_given(builder, "builder");
    }
    snell_builder *made = calloc(1, sizeof *made);
    uint32_t *first_ids = malloc(sizeof *first_ids);
    if (!made || !first_ids) {
        free(made);
        free(first_ids);
        return SNL_FAIL(SNELL_OUT_OF_MEMORY, "there is no memory for a builder");
    }
    first_ids[0] = SNL_FIRST_ID;
    made->source.ids.first = first_ids;
    *builder = made;
    return SNELL_OK;
}

void snell_builder_destroy(snell_builder *builder) {
    if (builder) {
        free(builder->source.ids.first);
        free(builder->source.geometries);
        free(builder);
    }
}

/* An array of vertices, spheres or boxes, as the caller describes it. */
typedef struct records {
    const char *name; /* of one */
    const void *data;
    size_t count, stride, numbers;
    snell_scalar type;
} records;

/* Finite, and beyond the limit. Bits, so that no floating-point mode matters. */
SNL_INLINE bool is_too_large(const float *number) {
    uint32_t limit = bits_of_float(&(float){SNELL_MAX_COORDINATE});
    uint32_t infinity = bits_of_float(&(float){INFINITY});
    return (bits_of_float(number) & INT32_MAX) - (limit + 1) < infinity - (limit + 1);
}

static bool any_too_large(const float *numbers, size_t count) {
    unsigned found = 0;
    for (size_t i = 0; i < count; i++) {
        found |= is_too_large(&numbers[i]);
    }
    return found;
}

/* Also replaces a stride of 0. */
static snell_status check_layout(records *array) {
    size_t packed = array->numbers * sizeof(float);
    array->stride = array->stride ? array->stride : packed;
    if (array->type != SNELL_FLOAT) {
        return SNL_FAIL(SNELL_UNSUPPORTED, "this version takes only SNELL_FLOAT, not %s",
                        array->type == SNELL_DOUBLE ? "SNELL_DOUBLE" : "an unknown snell_scalar");
    }
    if (array->count > 0 && !array->data) {
        return SNL_FAIL(SNELL_BAD_ARGUMENT, "the %s array is NULL, but its count is %zu",
                        array->name, array->count);
    }
    if (array->stride < packed || array->stride % sizeof(float) != 0) {
        return SNL_FAIL(SNELL_BAD_ARGUMENT,
                        "the %s stride is %zu bytes; it must be 0, or a multiple of 4 from %zu up",
                        array->name, array->stride, packed);
    }
    if (array->count > PTRDIFF_MAX / array->stride) {
        return SNL_FAIL(SNELL_OVER_LIMIT, "a %s array of %zu cannot fit in memory", array->name,
                        array->count);
    }
    return SNELL_OK;
}

static snell_status check_sizes(const records *array) {
    bool packed = array->stride == array->numbers * sizeof(float);
    if (packed && !any_too_large(array->data, array->count * array->numbers)) {
        return SNELL_OK;
    }
    const snl_geometry view = {.records = array->data, .stride = array->stride};
    for (size_t i = 0; i < array->count; i++) {
        if (any_too_large(record_at(&view, i), array->numbers)) {
            return SNL_FAIL(SNELL_OVER_LIMIT, "a number of %s %zu is larger than the limit, 1e18",
                            array->name, i);
        }
    }
    return SNELL_OK;
}

static snell_status check_indices(const snell_mesh *mesh) {
    size_t index_count = 3 * mesh->triangle_count;
    if (!mesh->indices) {
        return index_count <= mesh->vertex_count
                   ? SNELL_OK
                   : SNL_FAIL(SNELL_BAD_ARGUMENT,
                              "the mesh has no indices, and its %zu vertices run out at triangle "
                              "%zu",
                              mesh->vertex_count, mesh->vertex_count / 3);
    }
    if (mesh->vertex_count > UINT32_MAX) {
        return SNELL_OK;
    }
    const uint32_t limit = (uint32_t)mesh->vertex_count;
    unsigned out_of_range = 0;
    for (size_t i = 0; i < index_count; i++) {
        out_of_range |= mesh->indices[i] >= limit;
    }
    for (size_t i = 0; out_of_range && i < index_count; i++) {
        if (mesh->indices[i] >= limit) {
            return SNL_FAIL(SNELL_BAD_ARGUMENT,
                            "the mesh's triangle %zu names vertex %lu, but there are only %zu",
                            i / 3, (unsigned long)mesh->indices[i], mesh->vertex_count);
        }
    }
    return SNELL_OK;
}

static snell_status check_room(const snell_builder *builder, size_t primitives) {
    uint32_t held = id_count(&builder->source.ids);
    if (primitives > SNELL_MAX_PRIMITIVES - held) {
        return SNL_FAIL(SNELL_OVER_LIMIT,
                        "adding %zu primitives to %lu would pass the limit of %d in a scene",
                        primitives, (unsigned long)held, SNELL_MAX_PRIMITIVES);
    }
    if (builder->source.ids.geometry_count == SNELL_MAX_PRIMITIVES) {
        return SNL_FAIL(SNELL_OVER_LIMIT, "a scene holds at most %d geometries",
                        SNELL_MAX_PRIMITIVES);
    }
    return SNELL_OK;
}

static bool make_room(snell_builder *builder) {
    snl_source *source = &builder->source;
    if (source->ids.geometry_count < builder->room) {
        return true;
    }
    size_t room = 2 * builder->room + 4;
    uint32_t *first_ids = realloc(source->ids.first, (room + 1) * sizeof *first_ids);
    if (!first_ids) {
        return false;
    }
    source->ids.first = first_ids;
    snl_geometry *geometries = realloc(source->geometries, room * sizeof *geometries);
    if (!geometries) {
        return false;
    }
    source->geometries = geometries;
    builder->room = room;
    return true;
}

/* `mesh` is NULL for the other kinds. */
static snell_status add(snell_builder *builder, snl_shape_kind kind, records array,
                        const snell_mesh *mesh, uint32_t *geometry) {
    if (!builder) {
        return check_given(builder, "builder");
    }
    size_t primitives = mesh ? mesh->triangle_count : array.count;
    snell_status status = check_room(builder, primitives);
    status = status ? status : check_layout(&array);
    status = status || !mesh ? status : check_indices(mesh);
    status = status ? status : check_sizes(&array);
    if (status != SNELL_OK) {
        return status;
    }
    if (!make_room(builder)) {
        return SNL_FAIL(SNELL_OUT_OF_MEMORY, "there is no memory for another geometry");
    }
    snl_source *source = &builder->source;
    uint32_t id = source->ids.geometry_count++;
    source->geometries[id] =
        (snl_geometry){kind, array.data, array.stride, mesh ? mesh->indices : NULL};
    source->ids.first[id + 1] = source->ids.first[id] + (uint32_t)primitives;
    if (geometry) {
        *geometry = id;
    }
    return SNELL_OK;
}

snell_status snell_add_mesh(snell_builder *builder, const snell_mesh *mesh, uint32_t *geometry) {
    if (!mesh) {
        return check_given(mesh, "mesh");
    }
    snell_status status = CHECK_UNUSED_FIELDS(mesh, mesh->flags, "snell_mesh");
    records array = {"vertex", mesh->vertices,   mesh->vertex_count, mesh->vertex_stride,
                     3,        mesh->vertex_type};
    return status ? status : add(builder, SNL_TRIANGLE, array, mesh, geometry);
}

snell_status snell_add_spheres(snell_builder *builder, const snell_sphere_set *spheres,
                               uint32_t *geometry) {
    if (!spheres) {
        return check_given(spheres, "spheres");
    }
    snell_status status = CHECK_UNUSED_FIELDS(spheres, spheres->flags, "snell_sphere_set");
    records array = {"sphere", spheres->spheres, spheres->count, spheres->stride, 4, spheres->type};
    return status ? status : add(builder, SNL_SPHERE, array, NULL, geometry);
}

snell_status snell_add_boxes(snell_builder *builder, const snell_box_set *boxes,
                             uint32_t *geometry) {
    if (!boxes) {
        return check_given(boxes, "boxes");
    }
    snell_status status = CHECK_UNUSED_FIELDS(boxes, boxes->flags, "snell_box_set");
    records array = {"box", boxes->boxes, boxes->count, boxes->stride, 6, boxes->type};
    return status ? status : add(builder, SNL_BOX, array, NULL, geometry);
}
