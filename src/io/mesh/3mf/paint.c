/* From the properties of triangles' corners to a mesh's materials, colours and uvs. */
#include "io/mesh/3mf/reader.h"

/* False if the triangle has no property. */
static bool find_corners(const tmf_reader *reader, const tmf_object *object, size_t triangle,
                         const tmf_property *corners[3]) {
    const bool has_own =
        triangle < object->corners.count && object->corners.items[triangle].at[0] != SNELL_NONE;
    if (!has_own && object->property == SNELL_NONE) {
        return false;
    }
    for (int i = 0; i < 3; i++) {
        corners[i] =
            &reader->properties
                 .items[has_own ? object->corners.items[triangle].at[i] : object->property];
    }
    return true;
}

static bool same_color(rgb a, rgb b) {
    return a[RED] == b[RED] && a[GREEN] == b[GREEN] && a[BLUE] == b[BLUE];
}

/* A mesh's colours multiply its materials, but replace the default one. They are always opaque. */
static void find_colors(const tmf_reader *reader, const tmf_object *object, size_t triangle,
                        rgb colors[3]) {
    const tmf_property *corners[3];
    const bool painted = find_corners(reader, object, triangle, corners);
    for (int i = 0; i < 3; i++) {
        colors[i] = !painted ? rgb_from_floats(reader->model->world->materials.items[0].color)
                    : corners[0]->material ? rgb_grey(1)
                                           : corners[i]->color;
        colors[i][ALPHA] = 0;
    }
}

/* A vertex keeps the first colour that it is given. A corner that needs another gets a copy. */
static snell_status color_corner(snl_mesh *mesh, uint32_t *vertex, rgb color) {
    rgb *own = &mesh->vertex_colors.items[*vertex];
    if ((*own)[RED] < 0 || same_color(*own, color)) {
        *own = color;
        return SNELL_OK;
    }
    const vec3 position = mesh->positions.items[*vertex];
    *vertex = (uint32_t)mesh->positions.count;
    SNL_REQUIRE(SNL_APPEND(mesh->positions, position));
    return SNL_APPEND(mesh->vertex_colors, color);
}

static snell_status add_colors(const tmf_reader *reader, tmf_object *object, bool has_gradients) {
    snl_mesh *mesh = &object->mesh;
    while (has_gradients && mesh->vertex_colors.count < mesh->positions.count) {
        SNL_REQUIRE(SNL_APPEND(mesh->vertex_colors, (rgb){-1}));
    }
    for (size_t i = 0; i < mesh->triangles.count; i++) {
        rgb colors[3];
        find_colors(reader, object, i, colors);
        SNL_REQUIRE(has_gradients ? SNELL_OK : SNL_APPEND(mesh->triangle_colors, colors[0]));
        for (int corner = 0; has_gradients && corner < 3; corner++) {
            SNL_REQUIRE(color_corner(mesh, &mesh->triangles.items[i].at[corner], colors[corner]));
        }
    }
    return SNELL_OK;
}

static snell_status add_uvs(snl_mesh *mesh, size_t triangle, const tmf_property *const corners[3]) {
    const uint32_t first = (uint32_t)mesh->uvs[0].count;
    for (int i = 0; i < 3; i++) {
        SNL_REQUIRE(SNL_APPEND(mesh->uvs[0], corners[i]->uv));
    }
    SNL_REQUIRE(snl_pad_triples(&mesh->uv_triangles, triangle));
    return SNL_APPEND(mesh->uv_triangles, (snl_triple){{first, first + 1, first + 2}});
}

snell_status snl_3mf_paint(const tmf_reader *reader, tmf_object *object) {
    snl_mesh *mesh = &object->mesh;
    bool has_colors = false;
    bool has_gradients = false;
    for (size_t i = 0; i < mesh->triangles.count; i++) {
        const tmf_property *corners[3];
        const bool painted = find_corners(reader, object, i, corners);
        const uint32_t material = painted ? corners[0]->material : 0;
        mesh->material = material;
        SNL_REQUIRE(object->corners.count ? SNL_APPEND(mesh->materials, material) : SNELL_OK);
        if (painted && corners[0]->has_uv && reader->model->wants_images) {
            SNL_REQUIRE(add_uvs(mesh, i, corners));
        }
        if (painted && !material) {
            has_colors = true;
            has_gradients = has_gradients || !same_color(corners[0]->color, corners[1]->color) ||
                            !same_color(corners[0]->color, corners[2]->color);
        }
    }
    SNL_REQUIRE(mesh->uv_triangles.count
                    ? snl_pad_triples(&mesh->uv_triangles, mesh->triangles.count)
                    : SNELL_OK);
    return has_colors ? add_colors(reader, object, has_gradients) : SNELL_OK;
}
