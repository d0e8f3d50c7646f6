/* The model parts: their objects, meshes, components and build items. */
#include "io/mesh/3mf/reader.h"

#include <stdio.h>

/* Each takes a kilobyte or so, for a few bytes of the file. */
enum { MOST_RESOURCES = 1 << 18 };

/* ---- Resources ---- */

snell_status snl_3mf_add_resource(tmf_reader *reader, const char **attributes,
                                  tmf_resource resource) {
    uint32_t id = 0;
    SNL_REQUIRE(snl_3mf_need_index(attributes, "id", &id));
    if (reader->resources.count == MOST_RESOURCES) {
        return SNL_REFUSE(SNELL_OVER_LIMIT, "it has more than %d resources", MOST_RESOURCES);
    }
    const size_t key[] = {reader->part, id, resource.kind};
    if (snl_table_find(&reader->resource_places, key, sizeof key)) {
        return SNL_REFUSE(SNELL_BAD_FILE, "two resources have the id %u", id);
    }
    SNL_REQUIRE(SNL_APPEND(reader->resources, resource));
    return snl_table_add(&reader->resource_places, key, sizeof key, reader->resources.count - 1,
                         NULL);
}

const tmf_resource *snl_3mf_resource(const tmf_reader *reader, size_t part, uint32_t id,
                                     tmf_kind kind) {
    const size_t key[] = {part, id, kind};
    const snl_table_entry *place = snl_table_find(&reader->resource_places, key, sizeof key);
    return place ? &reader->resources.items[place->value] : NULL;
}

tmf_object *snl_3mf_object(const tmf_reader *reader, size_t part, uint32_t id) {
    const tmf_resource *resource = snl_3mf_resource(reader, part, id, TMF_OBJECT);
    return resource ? &reader->objects.items[resource->first] : NULL;
}

/* ---- Objects ---- */

static tmf_object *last_object(const tmf_reader *reader) {
    return &reader->objects.items[reader->objects.count - 1];
}

static snell_status begin_object(void *context, const char **attributes) {
    tmf_reader *reader = context;
    SNL_REQUIRE(snl_3mf_add_resource(
        reader, attributes, (tmf_resource){TMF_OBJECT, (uint32_t)reader->objects.count, 1}));
    tmf_object object = {reader->part, snl_3mf_index(attributes, "id"),
                         .is_omitted = snl_3mf_attribute_is(attributes, "type", "other"),
                         .group = snl_3mf_index(attributes, "pid"), .property = SNELL_NONE};
    if (object.group != SNELL_NONE) {
        const uint32_t index = snl_3mf_index(attributes, "pindex");
        object.property = snl_3mf_property(
            reader, snl_3mf_resource(reader, reader->part, object.group, TMF_GROUP),
            index == SNELL_NONE ? 0 : index);
    }
    const char *name = snl_3mf_attribute(attributes, "name");
    SNL_REQUIRE(name ? snl_add_name(reader->model->world, name, measure_name(name), &object.name)
                     : SNELL_OK);
    return SNL_APPEND(reader->objects, object);
}

static snell_status add_vertex(void *context, const char **attributes) {
    vec3 position;
    SNL_REQUIRE(snl_3mf_numbers(attributes, "x", 1, &position.x));
    SNL_REQUIRE(snl_3mf_numbers(attributes, "y", 1, &position.y));
    SNL_REQUIRE(snl_3mf_numbers(attributes, "z", 1, &position.z));
    snl_mesh *mesh = &last_object(context)->mesh;
    return SNL_APPEND(mesh->positions, position);
}

/* A triangle without p1 has its object's property. One without p2 or p3 has p1 all over. */
static snell_status add_properties(const tmf_reader *reader, const char **attributes,
                                   tmf_object *object) {
    const uint32_t first = snl_3mf_index(attributes, "p1");
    if (first == SNELL_NONE) {
        return SNELL_OK;
    }
    const uint32_t own_group = snl_3mf_index(attributes, "pid");
    const tmf_resource *group = snl_3mf_resource(
        reader, reader->part, own_group == SNELL_NONE ? object->group : own_group, TMF_GROUP);
    const uint32_t stated[] = {first, snl_3mf_index(attributes, "p2"),
                               snl_3mf_index(attributes, "p3")};
    const bool varies = stated[1] != SNELL_NONE && stated[2] != SNELL_NONE;
    snl_triple corners;
    for (int i = 0; i < 3; i++) {
        corners.at[i] = snl_3mf_property(reader, group, varies ? stated[i] : first);
        if (corners.at[i] == SNELL_NONE) {
            return SNELL_OK;
        }
    }
    SNL_REQUIRE(snl_pad_triples(&object->corners, object->mesh.triangles.count));
    return SNL_APPEND(object->corners, corners);
}

static snell_status add_triangle(void *context, const char **attributes) {
    static const char *const names[] = {"v1", "v2", "v3"};
    tmf_reader *reader = context;
    tmf_object *object = last_object(reader);
    snl_triple triangle;
    for (int i = 0; i < 3; i++) {
        SNL_REQUIRE(snl_3mf_need_index(attributes, names[i], &triangle.at[i]));
        if (triangle.at[i] >= object->mesh.positions.count) {
            return SNL_REFUSE(SNELL_BAD_FILE,
                              "object %u: triangle %zu uses vertex %u, but there are %zu, counted "
                              "from 0",
                              object->id, object->mesh.triangles.count, triangle.at[i],
                              object->mesh.positions.count);
        }
    }
    SNL_REQUIRE(snl_check_world_room(reader->model->world, ++reader->triangles, 0));
    SNL_REQUIRE(add_properties(reader, attributes, object));
    return SNL_APPEND(object->mesh.triangles, triangle);
}

static snell_status warn_of_beams(void *context, const char **attributes) {
    (void)attributes;
    const tmf_reader *reader = context;
    snl_warn(reader->model->world, "%s: beam lattices are skipped", reader->file->path);
    return SNELL_OK;
}

/* ---- References ---- */

/* Finds a model part, and lists it to be parsed if it is new. */
static snell_status find_model(tmf_reader *reader, const char *name, size_t *part) {
    SNL_REQUIRE(snl_find_part(&reader->package, name, part));
    if (*part == SNL_NO_PART) {
        return SNL_REFUSE(SNELL_BAD_FILE, "the archive lacks the model \"%.200s\"", name);
    }
    if (reader->parts[*part].unit > 0) {
        return SNELL_OK;
    }
    reader->parts[*part].unit = 1;
    return SNL_APPEND(reader->models, *part);
}

/* 3MF multiplies rows by matrices, so each three numbers are one of our columns. */
static snell_status read_reference(tmf_reader *reader, const char **attributes,
                                   tmf_reference *reference) {
    *reference = (tmf_reference){matrix_from_doubles(NULL), .part = reader->part};
    SNL_REQUIRE(snl_3mf_need_index(attributes, "objectid", &reference->id));
    const char *transform = snl_3mf_attribute(attributes, "transform");
    if (transform && *transform) {
        double numbers[12];
        SNL_REQUIRE(snl_3mf_numbers(attributes, "transform", 12, numbers));
        for (size_t i = 0; i < 4; i++) {
            matrix_set_column(&reference->matrix, i, vec3_from_doubles(numbers + 3 * i));
        }
    }
    const char *path = snl_3mf_attribute(attributes, ":path");
    return path && *path ? find_model(reader, path, &reference->part) : SNELL_OK;
}

static snell_status add_component(void *context, const char **attributes) {
    tmf_reference component;
    SNL_REQUIRE(read_reference(context, attributes, &component));
    tmf_object *object = last_object(context);
    return SNL_APPEND(object->components, component);
}

/* Only the root model's build counts. */
static snell_status add_item(void *context, const char **attributes) {
    tmf_reader *reader = context;
    if (reader->part != reader->root) {
        return SNELL_OK;
    }
    tmf_reference item;
    SNL_REQUIRE(read_reference(reader, attributes, &item));
    return SNL_APPEND(reader->items, item);
}

/* ---- A whole model ---- */

/* Slices and sets of triangles add to a mesh, and do not change it. */
static bool is_known_extension(const char *uri) {
    static const char *const known[] = {"/3dmanufacturing/core/", "/3dmanufacturing/material/",
                                        "/3dmanufacturing/production/", "/3dmanufacturing/slice/",
                                        "/3dmanufacturing/trianglesets/"};
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        if (strstr(uri, known[i])) {
            return true;
        }
    }
    return false;
}

/* The attribute lists the prefixes of the extensions' namespaces. */
static snell_status check_extensions(const char **attributes) {
    enum { MOST_EXTENSIONS = 32 };
    const char *rest = snl_3mf_attribute(attributes, "requiredextensions");
    for (int i = 0; rest && rest[strspn(rest, " ")]; i++) {
        rest += strspn(rest, " ");
        const size_t length = strcspn(rest, " ");
        char name[64];
        (void)snprintf(name, sizeof name, "xmlns:%.*s", (int)length, rest);
        const char *uri = snl_3mf_attribute(attributes, name);
        if (i == MOST_EXTENSIONS || (uri && !is_known_extension(uri))) {
            return SNL_REFUSE(SNELL_UNSUPPORTED,
                              "it requires the extension %.200s, which Snell lacks",
                              uri ? uri : name);
        }
        rest += length;
    }
    return SNELL_OK;
}

static snell_status begin_model(void *context, const char **attributes) {
    static const struct {
        const char *name;
        double millimetres;
    } units[] = {
        {"micron", 0.001}, {"centimeter", 10}, {"inch", 25.4}, {"foot", 304.8}, {"meter", 1000}};
    tmf_reader *reader = context;
    for (size_t i = 0; i < sizeof units / sizeof *units; i++) {
        if (snl_3mf_attribute_is(attributes, "unit", units[i].name)) {
            reader->parts[reader->part].unit = units[i].millimetres;
        }
    }
    return check_extensions(attributes);
}

static snell_status parse_model(tmf_reader *reader) {
    enum { LEAF = 1, MODEL, RESOURCES, OBJECT, MESH, VERTICES, TRIANGLES, COMPONENTS, BUILD };
    enum { BASES = BUILD + 1, COLORS, UVS, COMPOSITES, MULTIS };
    static const snl_xml_rule rules[] = {
        {VERTICES, LEAF, "vertex", add_vertex},
        {TRIANGLES, LEAF, "triangle", add_triangle},
        {0, MODEL, "model", begin_model},
        {MODEL, RESOURCES, "resources", NULL},
        {RESOURCES, OBJECT, "object", begin_object},
        {OBJECT, MESH, "mesh", NULL},
        {MESH, VERTICES, "vertices", NULL},
        {MESH, TRIANGLES, "triangles", NULL},
        {MESH, LEAF, "beamlattice", warn_of_beams},
        {OBJECT, COMPONENTS, "components", NULL},
        {COMPONENTS, LEAF, "component", add_component},
        {MODEL, BUILD, "build", NULL},
        {BUILD, LEAF, "item", add_item},
        {RESOURCES, BASES, "basematerials", snl_3mf_group},
        {BASES, LEAF, "base", snl_3mf_base},
        {RESOURCES, COLORS, "colorgroup", snl_3mf_group},
        {COLORS, LEAF, "color", snl_3mf_color},
        {RESOURCES, LEAF, "texture2d", snl_3mf_texture},
        {RESOURCES, UVS, "texture2dgroup", snl_3mf_uv_group},
        {UVS, LEAF, "tex2coord", snl_3mf_uv},
        {RESOURCES, COMPOSITES, "compositematerials", snl_3mf_composite_group},
        {COMPOSITES, LEAF, "composite", snl_3mf_composite},
        {RESOURCES, MULTIS, "multiproperties", snl_3mf_multi_group},
        {MULTIS, LEAF, "multi", snl_3mf_multi},
        {0}};
    return snl_parse_part(&reader->package, reader->part, rules, reader);
}

static snell_status take_relationship(void *context, const char **attributes) {
    tmf_reader *reader = context;
    const char *target = snl_3mf_attribute(attributes, "Target");
    const bool names_root = snl_3mf_attribute_is(
        attributes, "Type", "http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel");
    return target && names_root && !reader->models.count ? find_model(reader, target, &reader->root)
                                                         : SNELL_OK;
}

snell_status snl_3mf_read_models(tmf_reader *reader) {
    enum { RELATIONSHIPS = 1, RELATIONSHIP };
    static const snl_xml_rule rules[] = {
        {0, RELATIONSHIPS, "Relationships", NULL},
        {RELATIONSHIPS, RELATIONSHIP, "Relationship", take_relationship},
        {0}};
    size_t list = 0;
    SNL_REQUIRE(snl_find_part(&reader->package, "_rels/.rels", &list));
    SNL_REQUIRE(list == SNL_NO_PART ? SNELL_OK
                                    : snl_parse_part(&reader->package, list, rules, reader));
    SNL_REQUIRE(reader->models.count ? SNELL_OK
                                     : find_model(reader, "3D/3dmodel.model", &reader->root));
    for (size_t i = 0; i < reader->models.count; i++) {
        reader->part = reader->models.items[i];
        SNL_REQUIRE(parse_model(reader));
    }
    return SNELL_OK;
}
