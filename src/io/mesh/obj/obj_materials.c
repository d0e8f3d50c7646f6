#include "io/mesh/obj/obj_materials.h"

#include "io/mesh/obj/mtl.h"

#include <stdio.h>
#include <stdlib.h>

void snl_free_obj_materials(snl_obj_materials *materials) {
    snl_free_table(&materials->ids);
    snl_free_table(&materials->libraries);
    free(materials->runs.items);
}

/* SNELL_IO_FAILED means only that there is no such file to read. */
static snell_status read_library(snl_obj_materials *materials, snl_word name, bool overrides) {
    snl_model *model = materials->model;
    snl_found_file found;
    SNL_REQUIRE(snl_find_named_file(model, materials->path, name.begin, name.length, &found));
    if (snl_table_find(&materials->libraries, found.real, strlen(found.real))) {
        return SNELL_OK;
    }
    snl_file file;
    SNL_REQUIRE(snl_read_real_file(found.path, found.real, &file));
    snell_status status =
        snl_table_add(&materials->libraries, found.real, strlen(found.real), 0, NULL);
    status = status == SNELL_OK ? snl_read_mtl(&file, model, &materials->ids, overrides) : status;
    snl_close_file(&file);
    /* Damage cannot matter in materials that are replaced. */
    return model->material && status == SNELL_BAD_FILE ? SNELL_OK : status;
}

/* People rename a model together with its library, and leave the old name inside. This reads the
 * library that is named like the model, for the materials that no other library has. */
static snell_status read_namesake(snl_obj_materials *materials) {
    const char *model_name = snl_file_name(materials->path);
    char name[SNL_MAX_NAME];
    (void)snprintf(name, sizeof name, "%.*s.mtl", (int)(strlen(model_name) - strlen(".obj")),
                   model_name);
    return read_library(materials, (snl_word){name, strlen(name)}, false);
}

static snell_status read_named_library(snl_obj_materials *materials, snl_word name) {
    snell_status status = read_library(materials, name, true);
    if (status != SNELL_IO_FAILED) {
        return status;
    }
    char reason[SNL_MESSAGE_SIZE];
    (void)snprintf(reason, sizeof reason, "%s", snell_render_last_error());
    status = read_namesake(materials);
    materials->lacks_library = materials->lacks_library || status != SNELL_OK;
    if (!materials->model->material) {
        snl_warn(materials->model->world, "%s; %s", reason,
                 status == SNELL_OK
                     ? "the MTL file that is named like the model is read in its place"
                     : "its materials are drawn grey");
    }
    return status == SNELL_IO_FAILED ? SNELL_OK : status;
}

/* The line is one name, which may hold spaces, or several that each end in .mtl. */
snell_status snl_read_obj_libraries(snl_obj_materials *materials, snl_word line) {
    const char *end = line.begin + line.length;
    for (const char *at = line.begin; at < end; at++) {
        const snl_word name = {line.begin, (size_t)(at + 1 - line.begin)};
        const bool complete = name.length > 4 && snl_word_is((snl_word){at - 3, 4}, ".mtl") &&
                              (at[1] == ' ' || at[1] == '\t');
        if (complete || at + 1 == end) {
            SNL_REQUIRE_AT(read_named_library(materials, snl_unquote(name)), "%s", materials->path);
            at += strspn(at + 1, " \t");
            line.begin = at + 1;
        }
    }
    return SNELL_OK;
}

snell_status snl_use_obj_material(snl_obj_materials *materials, snl_word name) {
    snl_table_entry *entry = NULL;
    SNL_REQUIRE(snl_table_add(&materials->ids, name.begin, name.length, 0, &entry));
    return SNL_APPEND(materials->runs,
                      (snl_material_run){materials->model->mesh.triangles.count, entry});
}

static uint32_t find_material(const snl_obj_materials *materials, const snl_material_run *run) {
    if (!run->name->value && !materials->lacks_library) {
        snl_warn(materials->model->world, "%s: no material file has \"%.60s\"; it is drawn grey",
                 materials->path, run->name->key);
    }
    return (uint32_t)run->name->value;
}

/* Some programs write "d 0" for an opaque surface. Nobody means to hide a whole model, so if every
 * face is fully dissolved, none is. */
static void show_dissolved_model(snell_world *world, const snl_mesh *mesh) {
    for (size_t i = 0; i < mesh->materials.count; i++) {
        if (world->materials.items[mesh->materials.items[i]].transparency < 1) {
            return;
        }
    }
    for (size_t i = 0; i < mesh->materials.count; i++) {
        world->materials.items[mesh->materials.items[i]].transparency = 0;
    }
}

static bool lacks_material(const snl_obj_materials *materials) {
    for (size_t i = 0; i < materials->runs.count; i++) {
        if (!materials->runs.items[i].name->value) {
            return true;
        }
    }
    return false;
}

snell_status snl_assign_obj_materials(snl_obj_materials *materials) {
    /* The model does not name this library, so it need not be there or be readable. */
    if (lacks_material(materials) && read_namesake(materials) == SNELL_OUT_OF_MEMORY) {
        return SNELL_OUT_OF_MEMORY;
    }
    const size_t count = materials->runs.count;
    snl_mesh *mesh = &materials->model->mesh;
    uint32_t current = 0;
    for (size_t i = 0; count && !materials->model->material && i <= count; i++) {
        const size_t end =
            i < count ? materials->runs.items[i].first_triangle : mesh->triangles.count;
        while (mesh->materials.count < end) {
            SNL_REQUIRE(SNL_APPEND(mesh->materials, current));
        }
        current = i < count ? find_material(materials, &materials->runs.items[i]) : 0;
    }
    show_dissolved_model(materials->model->world, mesh);
    return SNELL_OK;
}
