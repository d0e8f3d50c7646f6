/* From a path to the reader for it. */
#include "base/float_mode.h"
#include "format/model.h"

#include <stdlib.h>
#include <string.h>

typedef snell_status model_reader(const snl_file *file, snl_model *model);

static model_reader *find_reader(const char *path) {
    static const struct {
        const char *extension;
        model_reader *read;
    } readers[] = {{".ply", snl_read_ply}, {".stl", snl_read_stl}, {".obj", snl_read_obj}};
    for (size_t i = 0; i < sizeof readers / sizeof *readers; i++) {
        if (snl_has_extension(path, readers[i].extension)) {
            return readers[i].read;
        }
    }
    return NULL;
}

static snell_status read_model(const char *path, snl_model *model) {
    model_reader *reader = find_reader(path);
    if (!reader) {
        return SNL_REFUSE(SNELL_UNSUPPORTED, "%s: %s", path,
                          snl_has_extension(path, ".json")
                              ? "a scene file cannot be used as a model"
                              : "this version reads only .ply, .stl, .obj and .json scene files");
    }
    snl_file file;
    SNL_REQUIRE(snl_read_file(path, &file));
    snell_status status =
        file.size ? reader(&file, model) : SNL_REFUSE(SNELL_BAD_FILE, "%s: it is empty", path);
    free(file.bytes);
    if (status == SNELL_OK && !model->mesh.triangles.count) {
        return SNL_REFUSE(SNELL_BAD_FILE, "%s: it has no faces%s", path,
                          model->mesh.positions.count ? ", only points, which rays cannot hit"
                                                      : "");
    }
    return status;
}

static snell_status add_model(const char *path, const snell_model_options *options,
                              snl_model *model) {
    SNL_REQUIRE(read_model(path, model));
    snl_mesh *mesh = &model->mesh;
    if (options->material) {
        mesh->material = options->material;
        mesh->materials.count = mesh->vertex_colors.count = mesh->triangle_colors.count = 0;
    }
    snell_status status = snl_recut_concave_fans(mesh);
    snl_name whole = 0;
    const char *name = snl_file_name(path);
    if (status == SNELL_OK) {
        status = snl_add_name(model->world, name, strlen(name), &whole);
    }
    if (status == SNELL_OK) {
        status = snl_adopt_mesh(model->world, mesh, options->matrix,
                                mesh->groups.count ? model->group_names.items : &whole,
                                mesh->groups.count ? model->group_names.count : 1);
    }
    if (status != SNELL_OK) {
        snl_place_render_error("%s", path);
    }
    return status;
}

snell_status snell_world_add_model(snell_world *world, const char *path,
                                   const snell_model_options *options) {
    static const snell_model_options defaults;
    options = options ? options : &defaults;
    if (!world || !path) {
        return SNL_REFUSE_NULL();
    }
    SNL_REQUIRE(SNL_CHECK_EXTENSIONS("snell_model_options", options, 0));
    SNL_REQUIRE(snl_check_material_id(world, options->material));
    size_t material_count = world->materials.count;
    size_t warning_count = world->warning_count;
    snl_model model = {.world = world, .wants_materials = !options->material};
    snl_float_mode mode = snl_enter_standard_floats();
    snell_status status = add_model(path, options, &model);
    snl_leave_standard_floats(mode);
    snl_free_mesh(&model.mesh);
    free(model.group_names.items);
    if (status != SNELL_OK) {
        world->material_names.count = world->materials.count = material_count;
        world->warning_count = warning_count;
    }
    return status;
}

static snell_status fill_world(const char *path, snell_world *world) {
    if (!snl_has_extension(path, ".json")) {
        world->is_bare_model = true;
        world->up = snl_has_extension(path, ".stl") ? (vec3){0, 0, 1} : world->up;
        return snell_world_add_model(world, path, NULL);
    }
    snl_file file;
    SNL_REQUIRE(snl_read_file(path, &file));
    snl_float_mode mode = snl_enter_standard_floats();
    snell_status status = snl_read_scene_file(&file, world);
    snl_leave_standard_floats(mode);
    free(file.bytes);
    return status;
}

snell_status snell_world_load(const char *path, const snell_load_options *options,
                              snell_world **world) {
    if (!path || !world) {
        return SNL_REFUSE_NULL();
    }
    SNL_REQUIRE(options ? SNL_CHECK_EXTENSIONS("snell_load_options", options, 0) : SNELL_OK);
    snell_world *loaded = NULL;
    SNL_REQUIRE(snell_world_create(&loaded));
    snell_status status = fill_world(path, loaded);
    if (status != SNELL_OK) {
        snell_world_destroy(loaded);
        return status;
    }
    *world = loaded;
    return SNELL_OK;
}
