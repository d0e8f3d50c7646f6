/* PLY's data, in ASCII or in either byte order. */
#include "format/bytes.h"
#include "format/model.h"
#include "format/number.h"
#include "format/ply_header.h"

#include <stdlib.h>

typedef struct reader {
    snl_text text;
    ply_header header;
    snl_model *model;
    const ply_element *element;
    size_t item;
    double values[PLY_ROLE_COUNT];
    SNL_LIST(uint32_t) corners; /* SNELL_NONE restarts a strip */
    float byte_colors[256];
} reader;

/* Puts the file, the place and the item before the last error. */
static snell_status refuse_item(const reader *ply) {
    snl_place_render_error("%.*s %zu", SNL_WORD_ARGUMENTS(ply->element->name), ply->item);
    if (ply->header.ascii) {
        snl_place_in_text(&ply->text);
    } else {
        const snl_file *file = ply->text.file;
        snl_place_render_error("%s: byte %td", file->path, ply->text.at - file->bytes);
    }
    return SNELL_BAD_FILE;
}

#define REFUSE_ITEM(ply, ...) (snl_set_render_error(__VA_ARGS__), refuse_item(ply))

static inline double decode(const char *bytes, ply_type type, bool big_endian) {
    switch (type) {
    case PLY_INT8:
        return (int8_t)*bytes;
    case PLY_UINT8:
        return (uint8_t)*bytes;
    case PLY_INT16:
        return (int16_t)load_16(bytes, big_endian);
    case PLY_UINT16:
        return load_16(bytes, big_endian);
    case PLY_INT32:
        return (int32_t)load_32(bytes, big_endian);
    case PLY_UINT32:
        return load_32(bytes, big_endian);
    case PLY_INT64:
        return (double)(int64_t)load_64(bytes, big_endian);
    case PLY_UINT64:
        return (double)load_64(bytes, big_endian);
    case PLY_FLOAT:
        return load_float(bytes, big_endian);
    default:
        return load_double(bytes, big_endian);
    }
}

static snell_status refuse_cut_short(const reader *ply) {
    return REFUSE_ITEM(ply, "the file is cut short; the header promises %zu", ply->element->count);
}

static inline snell_status take_value(reader *ply, ply_type type, double *value) {
    snl_text *text = &ply->text;
    if (ply->header.ascii) {
        return snl_text_has_more(text) ? snl_take_number(text, value) : refuse_cut_short(ply);
    }
    if ((size_t)(text->end - text->at) < ply_type_size(type)) {
        return refuse_cut_short(ply);
    }
    *value = decode(text->at, type, ply->header.big_endian);
    text->at += ply_type_size(type);
    return SNELL_OK;
}

static inline bool is_whole_below(double value, size_t limit) {
    return value >= 0 && value < (double)(int64_t)limit && value == (double)(int64_t)value;
}

static snell_status take_corners(reader *ply, ply_type type, size_t count) {
    ply->corners.count = 0;
    SNL_REQUIRE(SNL_RESERVE(ply->corners, count));
    for (size_t i = 0; i < count; i++) {
        double vertex = 0;
        SNL_REQUIRE(take_value(ply, type, &vertex));
        if (is_whole_below(vertex, ply->header.vertex_count)) {
            ply->corners.items[i] = (uint32_t)vertex;
        } else if (vertex == -1 && ply->element->kind == PLY_STRIPS) {
            ply->corners.items[i] = SNELL_NONE;
        } else {
            return REFUSE_ITEM(ply, "it uses vertex %.17g, but there are %zu, counted from 0",
                               vertex, ply->header.vertex_count);
        }
    }
    ply->corners.count = count;
    return SNELL_OK;
}

static snell_status take_list(reader *ply, const ply_property *property) {
    double length = 0;
    SNL_REQUIRE(take_value(ply, property->length_type, &length));
    if (!is_whole_below(length, (size_t)(ply->text.end - ply->text.at) + 1)) {
        return REFUSE_ITEM(ply, "the file is cut short, or its list of %.17g items is wrong",
                           length);
    }
    size_t count = (size_t)(int64_t)length;
    if (property->role == PLY_CORNERS) {
        return take_corners(ply, property->type, count);
    }
    for (size_t i = 0; i < count; i++) {
        SNL_REQUIRE(take_value(ply, property->type, &ply->values[PLY_UNUSED]));
    }
    return SNELL_OK;
}

/* Colours are sRGB: 16-bit ones up to 65535, and other integers up to 255. Reals are decoded once
 * they have all been seen. */
static rgb current_color(const reader *ply) {
    ply_type type = ply->element->color_type;
    float channels[3];
    for (int i = 0; i < 3; i++) {
        double level = greater(ply->values[PLY_RED + i], 0);
        if (type >= PLY_FLOAT) {
            channels[i] = (float)lesser(level, 255);
        } else {
            channels[i] = type == PLY_UINT16 ? snl_decode_srgb(level / 65535)
                                             : ply->byte_colors[(int)lesser(level, 255)];
        }
    }
    return rgb_from_floats(channels);
}

static snell_status add_vertex(reader *ply) {
    snl_mesh *mesh = &ply->model->mesh;
    if (ply_has_three(ply->element, PLY_NORMAL_X)) {
        snl_normal normal;
        vec3_to_floats(vec3_from_doubles(&ply->values[PLY_NORMAL_X]), normal.xyz);
        SNL_REQUIRE(SNL_APPEND(mesh->normals, normal));
    }
    if (ply_has_three(ply->element, PLY_RED)) {
        SNL_REQUIRE(SNL_APPEND(mesh->vertex_colors, current_color(ply)));
    }
    return SNL_APPEND(mesh->positions, vec3_from_doubles(&ply->values[PLY_X]));
}

static snell_status add_face(reader *ply) {
    snl_mesh *mesh = &ply->model->mesh;
    const uint32_t *corners = ply->corners.items;
    size_t first = mesh->triangles.count;
    for (size_t i = 2; i < ply->corners.count; i++) {
        SNL_REQUIRE(
            SNL_APPEND(mesh->triangles, (snl_triple){{corners[0], corners[i - 1], corners[i]}}));
        if (ply_has_three(ply->element, PLY_RED)) {
            SNL_REQUIRE(SNL_APPEND(mesh->triangle_colors, current_color(ply)));
        }
    }
    return model_end_face(ply->model, first);
}

static snell_status add_strips(reader *ply) {
    const uint32_t *corners = ply->corners.items;
    size_t length = 0;
    for (size_t i = 0; i < ply->corners.count; i++) {
        length = corners[i] == SNELL_NONE ? 0 : length + 1;
        if (length >= 3) {
            size_t odd = length % 2;
            snl_triple triangle = {{corners[i - 1 - odd], corners[i - 2 + odd], corners[i]}};
            SNL_REQUIRE(SNL_APPEND(ply->model->mesh.triangles, triangle));
        }
    }
    return SNELL_OK;
}

static snell_status read_item(reader *ply) {
    const ply_property *properties = ply->header.properties.items + ply->element->first_property;
    for (size_t i = 0; i < ply->element->property_count; i++) {
        const ply_property *property = &properties[i];
        SNL_REQUIRE(property->is_list
                        ? take_list(ply, property)
                        : take_value(ply, property->type, &ply->values[property->role]));
    }
    /* Reading on would shift every later number into the wrong place. */
    if (ply->header.ascii && snl_line_has_more(&ply->text)) {
        return REFUSE_ITEM(ply, "the line has more numbers than the header describes");
    }
    switch (ply->element->kind) {
    case PLY_VERTICES:
        return add_vertex(ply);
    case PLY_FACES:
        return add_face(ply);
    case PLY_STRIPS:
        return add_strips(ply);
    default:
        return SNELL_OK;
    }
}

/* The usual binary face is a byte that holds 3, and three 32-bit indices. This reads a run of
 * those, and leaves whatever is different or wrong to read_item. */
static void read_plain_triangles(reader *ply) {
    enum { FACE_SIZE = 13 };
    const ply_property *list = ply->header.properties.items + ply->element->first_property;
    if (ply->element->property_count != 1 || list->length_type > PLY_UINT8 ||
        (list->type != PLY_INT32 && list->type != PLY_UINT32)) {
        return;
    }
    snl_mesh *mesh = &ply->model->mesh;
    const char *at = ply->text.at;
    const char *kept = ply->text.kept;
    size_t limit = ply->header.vertex_count < INT32_MAX ? ply->header.vertex_count : INT32_MAX;
    for (; ply->item < ply->element->count && ply->text.end - at >= FACE_SIZE && *at == 3 &&
           mesh->triangles.count < mesh->triangles.capacity;
         ply->item++, at += FACE_SIZE) {
        bool big = ply->header.big_endian;
        snl_triple face = {{load_32(at + 1, big), load_32(at + 5, big), load_32(at + 9, big)}};
        if (face.at[0] >= limit || face.at[1] >= limit || face.at[2] >= limit) {
            break;
        }
        mesh->triangles.items[mesh->triangles.count++] = face;
        release_behind(ply->text.file, &kept, at);
    }
    ply->text.kept = kept;
    ply->text.at = at;
}

/* The same for binary vertices that are just x, y and z as floats. */
static void read_plain_vertices(reader *ply) {
    enum { VERTEX_SIZE = 12 };
    const ply_property *axes = ply->header.properties.items + ply->element->first_property;
    bool plain = !ply->header.ascii && ply->element->property_count == 3;
    for (ply_role axis = PLY_X; plain && axis <= PLY_Z; axis++) {
        plain = axes[axis].role == axis && axes[axis].type == PLY_FLOAT && !axes[axis].is_list;
    }
    snl_text *text = &ply->text;
    snl_mesh *mesh = &ply->model->mesh;
    const bool big = ply->header.big_endian;
    for (; plain && ply->item < ply->element->count && text->end - text->at >= VERTEX_SIZE;
         ply->item++, text->at += VERTEX_SIZE) {
        mesh->positions.items[mesh->positions.count++] =
            (vec3){load_float(text->at, big), load_float(text->at + 4, big),
                   load_float(text->at + 8, big)};
        release_behind(text->file, &text->kept, text->at);
    }
}

/* The same for lines of a 3 and three indices. */
static void read_plain_lines(reader *ply) {
    snl_text *text = &ply->text;
    snl_mesh *mesh = &ply->model->mesh;
    for (; ply->element->property_count == 1 && ply->item < ply->element->count &&
           mesh->triangles.count < mesh->triangles.capacity;
         ply->item++) {
        const char *at = text->at + (text->at[0] == '\r');
        if (at[0] != '\n' || at[1] != '3') {
            return;
        }
        at += 2;
        snl_triple face;
        for (int i = 0; i < 3; i++) {
            int64_t index = 0;
            at = *at == ' ' ? snl_parse_integer(at + 1, &index) : NULL;
            if (!at || (uint64_t)index >= ply->header.vertex_count) {
                return;
            }
            face.at[i] = (uint32_t)index;
        }
        at += *at == ' ';
        if (*at != '\n' && *at != '\r') {
            return;
        }
        mesh->triangles.items[mesh->triangles.count++] = face;
        text->at = at;
        release_behind(text->file, &text->kept, at);
    }
}

static snell_status read_element(reader *ply) {
    snl_mesh *mesh = &ply->model->mesh;
    const ply_element *element = ply->element;
    if (element->kind == PLY_VERTICES) {
        SNL_REQUIRE(SNL_RESERVE(mesh->positions, element->count));
        snl_expect_filling(mesh->positions.items, element->count * sizeof(vec3));
    } else if (element->kind == PLY_FACES) {
        SNL_REQUIRE(SNL_RESERVE(mesh->triangles, element->count));
        snl_expect_filling(mesh->triangles.items, element->count * sizeof(snl_triple));
    }
    size_t earlier_colors = mesh->triangle_colors.count;
    for (ply->item = 0; element->property_count && ply->item < element->count; ply->item++) {
        if (element->kind == PLY_FACES) {
            (ply->header.ascii ? read_plain_lines : read_plain_triangles)(ply);
        } else if (element->kind == PLY_VERTICES) {
            read_plain_vertices(ply);
        }
        SNL_REQUIRE(ply->item < element->count ? read_item(ply) : SNELL_OK);
        release_behind(ply->text.file, &ply->text.kept, ply->text.at);
    }
    if (element->color_type >= PLY_FLOAT && element->kind == PLY_VERTICES && element->count) {
        snl_decode_file_colors(mesh->vertex_colors.items, mesh->vertex_colors.count);
    } else if (element->color_type >= PLY_FLOAT && mesh->triangle_colors.count > earlier_colors) {
        snl_decode_file_colors(mesh->triangle_colors.items + earlier_colors,
                               mesh->triangle_colors.count - earlier_colors);
    }
    return SNELL_OK;
}

static snell_status read_all(const snl_file *file, reader *ply) {
    SNL_REQUIRE(snl_open_text(file, false, &ply->text));
    SNL_REQUIRE(snl_read_ply_header(&ply->text, &ply->header));
    SNL_REQUIRE(ply->header.ascii ? snl_check_is_text(&ply->text) : SNELL_OK);
    for (int level = 0; level < 256; level++) {
        ply->byte_colors[level] = snl_decode_srgb(level / 255.0);
    }
    for (size_t i = 0; i < ply->header.elements.count; i++) {
        ply->element = &ply->header.elements.items[i];
        SNL_REQUIRE(read_element(ply));
    }
    snl_mesh *mesh = &ply->model->mesh;
    if (mesh->triangle_colors.count != mesh->triangles.count) {
        mesh->triangle_colors.count = 0; /* only some of several elements had them */
    }
    if (ply->header.ascii && snl_text_has_more(&ply->text)) {
        snl_warn(ply->model->world, "%s: line %zu: what follows the header's counts is ignored",
                 file->path, snl_line_number(&ply->text));
    }
    return SNELL_OK;
}

snell_status snl_read_ply(const snl_file *file, snl_model *model) {
    reader ply = {.model = model};
    snell_status status = read_all(file, &ply);
    free(ply.header.elements.items);
    free(ply.header.properties.items);
    free(ply.corners.items);
    return status;
}
