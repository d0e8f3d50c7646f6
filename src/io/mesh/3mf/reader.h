/* The parts of the 3MF reader, which follows the Core Specification and its Materials and
 * Production extensions. */
#ifndef SNELL_IO_MESH_3MF_READER_H
#define SNELL_IO_MESH_3MF_READER_H

#include "io/mesh/3mf/package.h"
#include "io/model.h"

/* What a corner of a triangle looks like: one entry of a group of materials, colours or texture
 * coordinates. */
typedef struct tmf_property {
    rgb color; /* linear, and then its alpha */
    snl_uv uv;
    uint32_t material; /* 0: it has only its colour */
    bool has_uv;
} tmf_property;

/* A build item or a component: one placement of an object. */
typedef struct tmf_reference {
    snl_matrix matrix;
    size_t part;
    uint32_t id;
    snl_name name;   /* a slicer's name for it; 0: none */
    bool is_omitted; /* a slicer's modifier, which is not printed */
} tmf_reference;

typedef struct tmf_object {
    size_t part;
    uint32_t id;
    snl_name name, fallback_name; /* the second is made from its id, when first needed */
    bool is_omitted;              /* its type is "other" */
    bool is_open;                 /* its components are being placed */
    SNL_LIST(tmf_reference) components;

    snl_mesh mesh;
    uint32_t group, property; /* its own pid, and the property of triangles without theirs */
    snl_triples corners;      /* each triangle's properties; may be shorter than the mesh */
    size_t prefab_mesh;       /* one higher; 0: the mesh has not been placed yet */
} tmf_object;

typedef enum tmf_kind { TMF_OBJECT, TMF_GROUP, TMF_TEXTURE } tmf_kind;

/* `first` is an index into the objects or the properties, or a texture's material. */
typedef struct tmf_resource {
    tmf_kind kind;
    uint32_t first, count;
} tmf_resource;

typedef struct tmf_part {
    double unit;    /* in millimetres; 0: it is not known to be a model */
    uint32_t image; /* one higher; 0: it has not been decoded */
} tmf_part;

enum { TMF_MOST_LAYERS = 64 };

typedef struct tmf_reader {
    const snl_file *file;
    snl_model *model;
    snl_package package;
    tmf_part *parts;
    size_t root, part;       /* the model that has the build, and the one being parsed */
    SNL_LIST(size_t) models; /* the root, then each part that a reference names */

    snl_table resource_places; /* by part and id */
    SNL_LIST(tmf_resource) resources;
    SNL_LIST(tmf_object) objects;
    SNL_LIST(tmf_property) properties;
    SNL_LIST(tmf_reference) items;
    size_t base_materials, triangles, placements;
    bool has_omissions; /* some shapes are not printed, and so are left out */

    /* What the entries of the group that is being parsed draw on. */
    uint32_t group_material;
    size_t layer_count;
    tmf_resource layers[TMF_MOST_LAYERS];
    bool multiplies[TMF_MOST_LAYERS];
} tmf_reader;

/* ---- Attributes ---- */

/* NULL if it is absent. A name that begins with a colon matches any prefix. */
const char *snl_3mf_attribute(const char **attributes, const char *name);

bool snl_3mf_attribute_is(const char **attributes, const char *name, const char *value);

/* Takes the next number of a list that spaces separate. False at anything else. */
bool snl_3mf_next_number(const char **list, double *number);

/* The attribute must be just this many finite numbers. */
snell_status snl_3mf_numbers(const char **attributes, const char *name, size_t count,
                             double *numbers);

/* SNELL_NONE if the attribute is absent, or is no index. */
uint32_t snl_3mf_index(const char **attributes, const char *name);

/* The same, where it must be one. */
snell_status snl_3mf_need_index(const char **attributes, const char *name, uint32_t *index);

/* ---- Resources ---- */

/* Adds it under the element's id. */
snell_status snl_3mf_add_resource(tmf_reader *reader, const char **attributes,
                                  tmf_resource resource);

/* NULL unless that part has one of this kind and id. */
const tmf_resource *snl_3mf_resource(const tmf_reader *reader, size_t part, uint32_t id,
                                     tmf_kind kind);

tmf_object *snl_3mf_object(const tmf_reader *reader, size_t part, uint32_t id);

/* The handlers, for snl_xml_rule, of the elements that define properties. */
snell_status snl_3mf_group(void *context, const char **attributes);
snell_status snl_3mf_base(void *context, const char **attributes);
snell_status snl_3mf_color(void *context, const char **attributes);
snell_status snl_3mf_texture(void *context, const char **attributes);
snell_status snl_3mf_uv_group(void *context, const char **attributes);
snell_status snl_3mf_uv(void *context, const char **attributes);
snell_status snl_3mf_composite_group(void *context, const char **attributes);
snell_status snl_3mf_composite(void *context, const char **attributes);
snell_status snl_3mf_multi_group(void *context, const char **attributes);
snell_status snl_3mf_multi(void *context, const char **attributes);

/* An entry of a group of the part being parsed. SNELL_NONE, with a warning, if there is none. */
uint32_t snl_3mf_property(const tmf_reader *reader, const tmf_resource *group, uint32_t index);

/* ---- The steps, in order ---- */

/* Parses the root model, and each part that it refers to. */
snell_status snl_3mf_read_models(tmf_reader *reader);

/* Takes names, and which shapes are not printed, from the settings that slicers add. */
snell_status snl_3mf_read_slicer_settings(tmf_reader *reader);

/* Turns the properties of an object's triangles into its mesh's materials, colours and uvs. */
snell_status snl_3mf_paint(const tmf_reader *reader, tmf_object *object);

#endif
