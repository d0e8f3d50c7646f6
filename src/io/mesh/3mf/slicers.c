/* Slicers keep the names of objects in a part of their own. It also says which shapes are not
 * printed, but only change the settings of another shape, block its supports or cut into it.
 *
 * Bambu Studio and OrcaSlicer list a <part> for each component of an <object>. PrusaSlicer joins an
 * object's shapes into one mesh, and lists a <volume> for each range of its triangles. */
#include "io/mesh/3mf/reader.h"

typedef struct settings {
    tmf_reader *reader;
    tmf_object *object;       /* NULL if the model lacks it */
    size_t parts_seen;        /* of that object */
    tmf_reference *component; /* of the last <part>; may be NULL */
    size_t first, end;        /* the triangles of the last <volume> */
    size_t work_left;         /* no triangle is in two volumes, so this bounds their sizes */
} settings;

static snell_status take_name(const settings *state, const char **attributes, snl_name *name) {
    const char *value = snl_3mf_attribute(attributes, "value");
    return value && snl_3mf_attribute_is(attributes, "key", "name")
               ? snl_add_name(state->reader->model->world, value, measure_name(value), name)
               : SNELL_OK;
}

static snell_status begin_object(void *context, const char **attributes) {
    settings *state = context;
    state->object =
        snl_3mf_object(state->reader, state->reader->root, snl_3mf_index(attributes, "id"));
    state->parts_seen = 0;
    return SNELL_OK;
}

static snell_status describe_object(void *context, const char **attributes) {
    const settings *state = context;
    return state->object ? take_name(state, attributes, &state->object->name) : SNELL_OK;
}

static snell_status begin_part(void *context, const char **attributes) {
    settings *state = context;
    const size_t index = state->parts_seen++;
    state->component = NULL;
    if (state->object && index < state->object->components.count &&
        state->object->components.items[index].id == snl_3mf_index(attributes, "id")) {
        state->component = &state->object->components.items[index];
        state->component->is_omitted = snl_3mf_attribute(attributes, "subtype") &&
                                       !snl_3mf_attribute_is(attributes, "subtype", "normal_part");
    }
    return SNELL_OK;
}

static snell_status describe_part(void *context, const char **attributes) {
    const settings *state = context;
    return state->component ? take_name(state, attributes, &state->component->name) : SNELL_OK;
}

static snell_status begin_volume(void *context, const char **attributes) {
    settings *state = context;
    state->first = snl_3mf_index(attributes, "firstid");
    state->end = (size_t)snl_3mf_index(attributes, "lastid") + 1;
    return SNELL_OK;
}

/* Marks the triangles, which are removed once all the volumes have been seen. */
static snell_status describe_volume(void *context, const char **attributes) {
    settings *state = context;
    if (!state->object || !snl_3mf_attribute_is(attributes, "key", "volume_type") ||
        snl_3mf_attribute_is(attributes, "value", "ModelPart")) {
        return SNELL_OK;
    }
    snl_triples *triangles = &state->object->mesh.triangles;
    if (state->first > state->end || state->end > triangles->count ||
        state->end - state->first > state->work_left) {
        return SNL_REFUSE(SNELL_BAD_FILE, "a volume does not fit the triangles of object %u",
                          state->object->id);
    }
    state->work_left -= state->end - state->first;
    for (size_t i = state->first; i < state->end; i++) {
        triangles->items[i].at[0] = SNELL_NONE;
    }
    return SNELL_OK;
}

static void remove_marked_triangles(tmf_object *object) {
    snl_triples *triangles = &object->mesh.triangles;
    size_t kept = 0;
    size_t kept_corners = 0;
    for (size_t i = 0; i < triangles->count; i++) {
        if (triangles->items[i].at[0] == SNELL_NONE) {
            continue;
        }
        triangles->items[kept++] = triangles->items[i];
        if (i < object->corners.count) {
            object->corners.items[kept_corners++] = object->corners.items[i];
        }
    }
    triangles->count = kept;
    object->corners.count = kept_corners;
}

snell_status snl_3mf_read_slicer_settings(tmf_reader *reader) {
    enum { LEAF = 1, CONFIG, OBJECT, PART, VOLUME };
    static const snl_xml_rule rules[] = {{0, CONFIG, "config", NULL},
                                         {CONFIG, OBJECT, "object", begin_object},
                                         {OBJECT, LEAF, "metadata", describe_object},
                                         {OBJECT, PART, "part", begin_part},
                                         {PART, LEAF, "metadata", describe_part},
                                         {OBJECT, VOLUME, "volume", begin_volume},
                                         {VOLUME, LEAF, "metadata", describe_volume},
                                         {0}};
    static const char *const names[] = {"Metadata/model_settings.config",
                                        "Metadata/Slic3r_PE_model.config"};
    settings state = {reader, .work_left = reader->triangles};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        size_t part = 0;
        SNL_REQUIRE(snl_find_part(&reader->package, names[i], &part));
        const snell_status status =
            part == SNL_NO_PART ? SNELL_OK : snl_parse_part(&reader->package, part, rules, &state);
        /* Slicers have written names here without escaping them, and the model is still whole. */
        if (status == SNELL_BAD_FILE) {
            snl_warn(reader->model->world, "%s: %s; the rest of the slicer's settings are ignored",
                     reader->file->path, snell_render_last_error());
        }
        SNL_REQUIRE(status == SNELL_BAD_FILE ? SNELL_OK : status);
    }
    reader->has_omissions = state.work_left < reader->triangles;
    for (size_t i = 0; reader->has_omissions && i < reader->objects.count; i++) {
        remove_marked_triangles(&reader->objects.items[i]);
    }
    return SNELL_OK;
}
