/* Reads the transforms of an FBX file's models, and finds the model of each node that Assimp made.
 */
#include "io/mesh/assimp/fbx_records.h"

#include <stdlib.h>

enum {
    TRANSLATION,
    ROTATION_OFFSET,
    ROTATION_PIVOT,
    PRE_ROTATION,
    ROTATION,
    POST_ROTATION,
    SCALING_OFFSET,
    SCALING_PIVOT,
    SCALING,
    GEOMETRIC_TRANSLATION,
    GEOMETRIC_ROTATION,
    GEOMETRIC_SCALING,
    ROTATION_ORDER,
    PROPERTIES
};

static const char *const property_names[PROPERTIES] = {
    "lcl translation",   "rotationoffset",   "rotationpivot", "prerotation", "lcl rotation",
    "postrotation",      "scalingoffset",    "scalingpivot",  "lcl scaling", "geometrictranslation",
    "geometricrotation", "geometricscaling", "rotationorder"};

typedef struct fbx_model {
    int64_t id;    /* first, for compare_ids; the scene's root has 0 */
    char name[64]; /* the beginning of it */
    vec3 properties[PROPERTIES];
    size_t first_link; /* to its children; SIZE_MAX ends the list */
} fbx_model;

typedef struct fbx_link {
    int64_t child_id, parent_id;
    const fbx_model *child;
    size_t next;
} fbx_link;

typedef struct hierarchy {
    fbx_model defaults;
    fbx_model *current; /* whose properties are being read; may be NULL */
    SNL_LIST(fbx_model) models;
    SNL_LIST(fbx_link) links;
} hierarchy;

/* ---- The models ---- */

/* A name is "Model::NAME" in text, and in binary NAME before a zero byte. */
static snell_status add_model(hierarchy *work, int64_t id, snl_word name) {
    const size_t prefix = name.length >= 7 && memcmp(name.begin, "Model::", 7) == 0 ? 7 : 0;
    SNL_REQUIRE(SNL_APPEND(work->models, work->defaults));
    work->current = &work->models.items[work->models.count - 1];
    work->current->id = id;
    for (size_t i = 0; i + 1 < sizeof work->current->name && prefix + i < name.length; i++) {
        work->current->name[i] = name.begin[prefix + i];
    }
    return SNELL_OK;
}

static snell_status take_record(void *context, const fbx_record *record) {
    hierarchy *work = context;
    const snl_word *texts = record->texts;
    if (record->depth <= 1) {
        const bool is_template =
            snl_word_is(record->name, "objecttype") && snl_word_is(texts[0], "model");
        work->current = is_template ? &work->defaults : NULL;
    }
    /* Assimp makes no nodes of effectors. */
    if (record->depth == 1 && snl_word_is(record->name, "model") &&
        !snl_word_is(texts[1], "ikeffector") && !snl_word_is(texts[1], "fkeffector")) {
        return add_model(work, record->ids[0], texts[0]);
    }
    if (record->depth == 1 && snl_word_is(record->name, "c") && snl_word_is(texts[0], "oo")) {
        return SNL_APPEND(work->links, (fbx_link){record->ids[0], .parent_id = record->ids[1]});
    }
    for (int i = 0; work->current && snl_word_is(record->name, "p") && i < PROPERTIES; i++) {
        if (snl_word_is(texts[0], property_names[i])) {
            work->current->properties[i] = vec3_from_doubles(record->numbers);
        }
    }
    return SNELL_OK;
}

static int compare_ids(const void *first, const void *second) {
    const int64_t a = *(const int64_t *)first;
    const int64_t b = *(const int64_t *)second;
    return (a > b) - (a < b);
}

static fbx_model *find_model(const hierarchy *work, int64_t id) {
    return bsearch(&id, work->models.items, work->models.count, sizeof(fbx_model), compare_ids);
}

/* Lists each model's children in the order of the file's connections, as Assimp does. */
static void link_models(hierarchy *work) {
    qsort(work->models.items, work->models.count, sizeof(fbx_model), compare_ids);
    for (size_t i = work->links.count; i--;) {
        fbx_link *link = &work->links.items[i];
        fbx_model *parent = find_model(work, link->parent_id);
        link->child = find_model(work, link->child_id);
        if (parent && link->child) {
            link->next = parent->first_link;
            parent->first_link = i;
        }
    }
}

/* ---- Their matrices ---- */

/* The order lists the axes as the rotations act. */
static void add_euler_angles(snl_matrix *matrix, vec3 degrees, const char *order) {
    for (int i = 2; i >= 0; i--) {
        const int axis = order[i] - 'x';
        snl_add_rotation(matrix, (vec3){axis == 0, axis == 1, axis == 2},
                         point_on_axis(degrees, axis));
    }
}

/* As the FBX SDK's manual has it: T Roff Rp Rpre R Rpost^-1 Rp^-1 Soff Sp S Sp^-1. */
static void add_model_transform(snl_matrix *matrix, const vec3 *values) {
    static const char orders[][4] = {"xyz", "xzy", "yzx", "yxz", "zxy", "zyx"};
    const double order = values[ROTATION_ORDER].x;
    snl_add_translation(matrix, vec3_add(values[TRANSLATION], vec3_add(values[ROTATION_OFFSET],
                                                                       values[ROTATION_PIVOT])));
    add_euler_angles(matrix, values[PRE_ROTATION], "xyz");
    add_euler_angles(matrix, values[ROTATION], orders[order >= 0 && order < 6 ? (int)order : 0]);
    add_euler_angles(matrix, vec3_scale(values[POST_ROTATION], -1), "zyx");
    snl_add_translation(matrix, vec3_add(values[SCALING_OFFSET],
                                         vec3_sub(values[SCALING_PIVOT], values[ROTATION_PIVOT])));
    snl_add_scale(matrix, values[SCALING]);
    snl_add_translation(matrix, vec3_scale(values[SCALING_PIVOT], -1));
}

/* It moves a model's meshes, but not its children. */
static void add_geometric_transform(snl_matrix *matrix, const vec3 *values) {
    snl_add_translation(matrix, values[GEOMETRIC_TRANSLATION]);
    add_euler_angles(matrix, values[GEOMETRIC_ROTATION], "xyz");
    snl_add_scale(matrix, values[GEOMETRIC_SCALING]);
}

/* What a node hands down to its children. */
typedef struct ancestor {
    size_t node;      /* the nearest that is a model's: this one, unless it is a pivot's */
    size_t next_link; /* to the first child that has not been met yet */
    snl_matrix to_scene;
} ancestor;

/* Assimp's nodes are the models in depth-first order, less any that it could not read, and with
 * further nodes for their pivots. */
static snell_status place_nodes(const hierarchy *work, snl_imported *scene, ancestor *ancestors) {
    ancestors[0] = (ancestor){0, find_model(work, 0)->first_link, matrix_from_doubles(NULL)};
    for (size_t i = 1; i < scene->nodes.count; i++) {
        imported_node *node = &scene->nodes.items[i];
        ancestor *parent = &ancestors[ancestors[node->record->parent].node];
        if (!node->record->meshes && strstr(node->name, "_$AssimpFbx$_")) {
            ancestors[i].node = parent->node;
            continue;
        }
        const fbx_model *model = NULL;
        while (!model && parent->next_link != SIZE_MAX) {
            const fbx_link *link = &work->links.items[parent->next_link];
            model = strstr(node->name, link->child->name) ? link->child : NULL;
            parent->next_link = link->next;
        }
        if (!model) {
            return SNL_REFUSE(SNELL_BAD_FILE, "no connection places the model \"%.100s\"",
                              node->name);
        }
        ancestors[i] = (ancestor){i, model->first_link, parent->to_scene};
        add_model_transform(&ancestors[i].to_scene, model->properties);
        node->to_scene = ancestors[i].to_scene;
        add_geometric_transform(&node->to_scene, model->properties);
    }
    return SNELL_OK;
}

snell_status snl_import_fbx(const snl_file *file, snl_decoders *decoders, snl_imported *scene,
                            snl_roundings *table) {
    SNL_REQUIRE(snl_import(decoders, snl_assimp_job(file, "fbx", file->size), scene));
    hierarchy work = {
        .defaults = {.properties = {[SCALING] = {1, 1, 1}, [GEOMETRIC_SCALING] = {1, 1, 1}},
                     .first_link = SIZE_MAX}};
    ancestor *ancestors = calloc(scene->nodes.count + 1, sizeof *ancestors);
    snell_status status = ancestors ? SNL_APPEND(work.models, work.defaults) : SNL_REFUSE_MEMORY();
    status = status == SNELL_OK ? snl_scan_fbx(file, table, take_record, &work) : status;
    if (status == SNELL_OK) {
        link_models(&work);
        status = place_nodes(&work, scene, ancestors);
    }
    free(ancestors);
    free(work.models.items);
    free(work.links.items);
    return status;
}
