/* Wavefront OBJ: its polygons, normals, texture coordinates, groups, vertex colours and materials.
 */
#include "format/model.h"
#include "format/mtl.h"
#include "format/number.h"

#include <stdlib.h>
#include <string.h>

/* The highest index into a list, and where it stands. A face may name what comes later in the
 * file, so this is checked at the end. */
typedef struct reach {
    int64_t index;
    const char *at;
} reach;

/* A material file may come after its names are used, so they too are looked up at the end. */
typedef struct material_run {
    snl_word name;
    size_t first_triangle;
} material_run;

typedef struct reader {
    snl_text text;
    snl_model *model;
    reach vertex_reach, normal_reach;
    SNL_LIST(material_run) runs;
    json_t *material_ids;   /* by name */
    json_t *libraries;      /* the set of paths that were tried */
    json_t *object_ids;     /* by name */
    snl_word object, group; /* the names in force */
    bool renamed;           /* since the last face */
    bool lacks_library;
} reader;

typedef struct corner {
    uint32_t vertex, normal, uv;
} corner;

static snell_status take_vector(snl_text *text, double xyz[3]) {
    for (int axis = 0; axis < 3; axis++) {
        SNL_REQUIRE(snl_take_number(text, &xyz[axis]));
    }
    return SNELL_OK;
}

/* Until it is decoded, a colour is as the file has it, and below zero where there is none. */
static snell_status pad_colors(snl_mesh *mesh) {
    while (mesh->vertex_colors.count < mesh->positions.count) {
        SNL_REQUIRE(SNL_APPEND(mesh->vertex_colors, (rgb){-1}));
    }
    return SNELL_OK;
}

/* After x y z there may be a weight, a colour, or a colour and an alpha. */
static snell_status read_vertex(reader *obj) {
    snl_mesh *mesh = &obj->model->mesh;
    double numbers[7];
    int count = 3;
    SNL_REQUIRE(take_vector(&obj->text, numbers));
    while (count < 7 && snl_line_has_more(&obj->text)) {
        SNL_REQUIRE(snl_take_number(&obj->text, &numbers[count++]));
    }
    if (count >= 6) {
        SNL_REQUIRE(pad_colors(mesh));
        SNL_REQUIRE(SNL_APPEND(mesh->vertex_colors,
                               (rgb){(float)numbers[3], (float)numbers[4], (float)numbers[5]}));
    }
    return SNL_APPEND(mesh->positions, vec3_from_doubles(numbers));
}

static snell_status read_normal(reader *obj) {
    double xyz[3];
    SNL_REQUIRE(take_vector(&obj->text, xyz));
    snl_normal normal;
    vec3_to_floats(vec3_from_doubles(xyz), normal.xyz);
    return SNL_APPEND(obj->model->mesh.normals, normal);
}

/* OBJ's v runs upward. It may be left out. */
static snell_status read_uv(reader *obj) {
    double uv[2] = {0, 0};
    SNL_REQUIRE(snl_take_number(&obj->text, &uv[0]));
    SNL_REQUIRE(snl_line_has_more(&obj->text) ? snl_take_number(&obj->text, &uv[1]) : SNELL_OK);
    return SNL_APPEND(obj->model->mesh.uvs[0], (snl_uv){(float)uv[0], (float)(1 - uv[1])});
}

/* Indices count from 1, or back from the last of the `count` that were read so far. */
static snell_status resolve(reader *obj, int64_t stated, size_t count, reach *highest,
                            uint32_t *index) {
    int64_t resolved = stated < 0 ? (int64_t)count + stated : stated - 1;
    if (resolved < 0 || resolved >= SNELL_NONE) {
        return SNL_REFUSE_TEXT(&obj->text,
                               "the index %lld points outside the %zu so far, counted from 1",
                               (long long)stated, count);
    }
    if (resolved >= highest->index) {
        *highest = (reach){resolved + 1, obj->text.at};
    }
    *index = (uint32_t)resolved;
    return SNELL_OK;
}

/* v, v/vt, v//vn or v/vt/vn. */
static snell_status take_corner(reader *obj, corner *taken) {
    int64_t indices[3] = {0, 0, 0};
    const char *at = snl_parse_integer(obj->text.at, &indices[0]);
    for (int i = 1; at && *at == '/' && i < 3; i++) {
        const char *end = snl_parse_integer(at + 1, &indices[i]);
        at = end ? end : at + 1;
    }
    if (!at || !snl_word_ends_at(&obj->text, at)) {
        return snl_refuse_word(&obj->text, "a corner such as 7, 7/2, 7//3 or 7/2/3");
    }
    obj->text.at = at;
    const snl_mesh *mesh = &obj->model->mesh;
    taken->normal = taken->uv = SNELL_NONE;
    if (indices[1] && obj->model->wants_images) {
        /* Files often name coordinates that they lack, and those are then just not there. */
        const int64_t uv =
            indices[1] < 0 ? (int64_t)mesh->uvs[0].count + indices[1] : indices[1] - 1;
        taken->uv = uv >= 0 && uv < SNELL_NONE ? (uint32_t)uv : SNELL_NONE;
    }
    if (indices[2]) {
        SNL_REQUIRE(
            resolve(obj, indices[2], mesh->normals.count, &obj->normal_reach, &taken->normal));
    }
    return resolve(obj, indices[0], mesh->positions.count, &obj->vertex_reach, &taken->vertex);
}

static snell_status pad_triples(snl_triples *list, size_t count) {
    while (list->count < count) {
        SNL_REQUIRE(SNL_APPEND(*list, (snl_triple){{SNELL_NONE, SNELL_NONE, SNELL_NONE}}));
    }
    return SNELL_OK;
}

static snell_status add_triangle(snl_mesh *mesh, corner a, corner b, corner c) {
    if (a.normal != SNELL_NONE && b.normal != SNELL_NONE && c.normal != SNELL_NONE) {
        SNL_REQUIRE(pad_triples(&mesh->normal_triangles, mesh->triangles.count));
        SNL_REQUIRE(
            SNL_APPEND(mesh->normal_triangles, (snl_triple){{a.normal, b.normal, c.normal}}));
    }
    if (a.uv != SNELL_NONE) {
        SNL_REQUIRE(pad_triples(&mesh->uv_triangles, mesh->triangles.count));
        SNL_REQUIRE(SNL_APPEND(mesh->uv_triangles, (snl_triple){{a.uv, b.uv, c.uv}}));
    }
    return SNL_APPEND(mesh->triangles, (snl_triple){{a.vertex, b.vertex, c.vertex}});
}

/* Faces belong to their "o", or if the file has given none to their "g". */
static snell_status start_group(reader *obj) {
    snl_model *model = obj->model;
    snl_word name = obj->object.length ? obj->object : obj->group;
    const json_t *known = json_object_getn(obj->object_ids, name.begin, name.length);
    size_t id = known ? (size_t)json_integer_value(known) : model->group_names.count;
    if (!known) {
        snl_name added = 0;
        SNL_REQUIRE(snl_add_name(model->world, name.begin, name.length, &added));
        SNL_REQUIRE(SNL_APPEND(model->group_names, added));
        if (json_object_setn_new_nocheck(obj->object_ids, name.begin, name.length,
                                         json_integer((json_int_t)id)) != 0) {
            return SNL_REFUSE_MEMORY();
        }
    }
    obj->renamed = false;
    return SNL_APPEND(model->mesh.groups,
                      (snl_group){(uint32_t)model->mesh.triangles.count, (uint32_t)id});
}

static snell_status read_face(reader *obj) {
    snl_mesh *mesh = &obj->model->mesh;
    SNL_REQUIRE(obj->renamed ? start_group(obj) : SNELL_OK);
    size_t first_triangle = mesh->triangles.count;
    corner first = {0};
    corner previous = {0};
    size_t count = 0;
    for (; snl_line_has_more(&obj->text); count++) {
        corner current = {0};
        SNL_REQUIRE(take_corner(obj, &current));
        SNL_REQUIRE(count >= 2 ? add_triangle(mesh, first, previous, current) : SNELL_OK);
        first = count ? first : current;
        previous = current;
    }
    if (count < 3 && obj->text.at == obj->text.end) {
        return SNL_REFUSE_TEXT(&obj->text, "the file is cut short in the middle of a face");
    }
    if (count < 3) {
        snl_warn(obj->model->world, "%s: faces of fewer than three corners are skipped",
                 obj->text.file->path);
    }
    return model_end_face(obj->model, first_triangle);
}

/* SNELL_IO_FAILED means only that there is no such file to read. */
static snell_status try_library(reader *obj, snl_word name) {
    if (name.length > 2 && name.begin[0] == '"' && name.begin[name.length - 1] == '"') {
        name = (snl_word){name.begin + 1, name.length - 2};
    }
    SNL_REQUIRE(snl_check_is_local(name.begin, name.length));
    char *path = snl_path_beside(obj->text.file->path, name.begin, name.length);
    snell_status status = path ? SNELL_OK : SNL_REFUSE_MEMORY();
    if (path && !json_object_get(obj->libraries, path)) {
        snl_file file;
        status = snl_read_file(path, &file);
        if (status == SNELL_OK) {
            status = json_object_set_new_nocheck(obj->libraries, path, json_true()) == 0
                         ? snl_read_mtl(&file, obj->model, obj->material_ids)
                         : SNL_REFUSE_MEMORY();
        }
        snl_close_file(&file);
    }
    free(path);
    return status;
}

static snell_status warn_if_unread(reader *obj, snell_status status) {
    if (status != SNELL_IO_FAILED) {
        return status;
    }
    obj->lacks_library = true;
    snl_warn(obj->model->world, "%s; its materials are drawn grey", snell_render_last_error());
    return SNELL_OK;
}

/* The line is one name, which may hold spaces, or several that each end in .mtl. */
static snell_status read_libraries(reader *obj) {
    snl_word rest = snl_take_rest(&obj->text);
    const char *end = rest.begin + rest.length;
    for (const char *at = rest.begin; at < end; at++) {
        snl_word name = {rest.begin, (size_t)(at + 1 - rest.begin)};
        bool complete = name.length > 4 && snl_word_is((snl_word){at - 3, 4}, ".mtl") &&
                        (at[1] == ' ' || at[1] == '\t');
        if (complete || at + 1 == end) {
            SNL_REQUIRE_AT(warn_if_unread(obj, try_library(obj, name)), "%s", obj->text.file->path);
            at += strspn(at + 1, " \t");
            rest.begin = at + 1;
        }
    }
    return SNELL_OK;
}

static snell_status read_statement(reader *obj) {
    snl_word key;
    SNL_REQUIRE(snl_take_keyword(&obj->text, &key));
    if (snl_word_is(key, "v")) {
        return read_vertex(obj);
    }
    if (snl_word_is(key, "f") || snl_word_is(key, "fo")) {
        return read_face(obj);
    }
    if (snl_word_is(key, "vn")) {
        return read_normal(obj);
    }
    if (snl_word_is(key, "vt") && obj->model->wants_images) {
        return read_uv(obj);
    }
    if (snl_word_is(key, "o") || snl_word_is(key, "g")) {
        *(snl_word_is(key, "o") ? &obj->object : &obj->group) = snl_take_rest(&obj->text);
        obj->renamed = obj->renamed || snl_word_is(key, "o") || !obj->object.length;
        return SNELL_OK;
    }
    if (snl_word_is(key, "usemtl") && !obj->model->material) {
        material_run run = {snl_take_rest(&obj->text), obj->model->mesh.triangles.count};
        return SNL_APPEND(obj->runs, run);
    }
    if (snl_word_is(key, "mtllib") && !obj->model->material) {
        return read_libraries(obj);
    }
    if (snl_word_is(key, "surf")) {
        snl_warn(obj->model->world, "%s: free-form surfaces are skipped", obj->text.file->path);
    }
    return SNELL_OK;
}

static snell_status check_reach(reader *obj, reach highest, size_t count, const char *name) {
    if ((size_t)highest.index <= count) {
        return SNELL_OK;
    }
    obj->text.at = highest.at;
    return SNL_REFUSE_TEXT(&obj->text, "a face uses %s %lld, but the file has %zu", name,
                           (long long)highest.index, count);
}

static snell_status assign_materials(reader *obj) {
    snl_mesh *mesh = &obj->model->mesh;
    uint32_t current = 0;
    for (size_t i = 0; obj->runs.count && i <= obj->runs.count; i++) {
        bool last = i == obj->runs.count;
        size_t end = last ? mesh->triangles.count : obj->runs.items[i].first_triangle;
        while (mesh->materials.count < end) {
            SNL_REQUIRE(SNL_APPEND(mesh->materials, current));
        }
        if (!last) {
            snl_word name = obj->runs.items[i].name;
            const json_t *id = json_object_getn(obj->material_ids, name.begin, name.length);
            current = (uint32_t)json_integer_value(id);
            if (!id && !obj->lacks_library) {
                snl_warn(obj->model->world, "%s: no material file has \"%.*s\"; it is drawn grey",
                         obj->text.file->path, SNL_WORD_ARGUMENTS(name));
            }
        }
    }
    return SNELL_OK;
}

static snell_status read_all(const snl_file *file, reader *obj) {
    snl_mesh *mesh = &obj->model->mesh;
    SNL_REQUIRE(snl_open_text(file, true, &obj->text));
    SNL_REQUIRE(snl_check_is_text(&obj->text));
    for (; snl_text_has_more(&obj->text); snl_next_line(&obj->text)) {
        SNL_REQUIRE(read_statement(obj));
    }
    SNL_REQUIRE(check_reach(obj, obj->vertex_reach, mesh->positions.count, "vertex"));
    SNL_REQUIRE(check_reach(obj, obj->normal_reach, mesh->normals.count, "normal"));
    if (mesh->normal_triangles.count) {
        SNL_REQUIRE(pad_triples(&mesh->normal_triangles, mesh->triangles.count));
    } else {
        mesh->normals.count = 0;
    }
    if (mesh->uv_triangles.count) {
        SNL_REQUIRE(pad_triples(&mesh->uv_triangles, mesh->triangles.count));
    } else {
        mesh->uvs[0].count = 0;
    }
    if (mesh->vertex_colors.count) {
        SNL_REQUIRE(pad_colors(mesh));
        snl_decode_file_colors(mesh->vertex_colors.items, mesh->vertex_colors.count);
    }
    return assign_materials(obj);
}

snell_status snl_read_obj(const snl_file *file, snl_model *model) {
    reader obj = {.model = model,
                  .material_ids = json_object(),
                  .libraries = json_object(),
                  .object_ids = json_object(),
                  .group = {snl_file_name(file->path), strlen(snl_file_name(file->path))},
                  .renamed = true};
    snell_status status = obj.material_ids && obj.libraries && obj.object_ids ? read_all(file, &obj)
                                                                              : SNL_REFUSE_MEMORY();
    json_decref(obj.material_ids);
    json_decref(obj.libraries);
    json_decref(obj.object_ids);
    free(obj.runs.items);
    return status;
}
