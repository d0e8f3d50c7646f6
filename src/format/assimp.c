#include "format/assimp.h"

#include "format/image_file.h"
#include "format/plugin.h"

#include <errno.h>
#include <stdlib.h>

#ifdef SNELL_ASSIMP_FILE

#include <assimp/cfileio.h>
#include <assimp/cimport.h>
#include <assimp/material.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>

#define FUNCTIONS(each)                                                                            \
    each(aiImportFileEx) each(aiReleaseImport) each(aiGetErrorString)                              \
        each(aiGetMaterialFloatArray) each(aiGetMaterialString) each(aiGetMaterialTexture)

/* ---- Assimp gets only the one file, from memory, and so opens nothing that a model names. ---- */

typedef struct stream {
    struct aiFile callbacks;
    const snl_file *file;
    size_t at;
} stream;

static size_t read_stream(struct aiFile *handle, char *bytes, size_t size, size_t count) {
    stream *from = (stream *)handle;
    const size_t left = size ? (from->file->size - from->at) / size : 0;
    count = count < left ? count : left;
    if (count) {
        memcpy(bytes, from->file->bytes + from->at, size * count);
    }
    from->at += size * count;
    return count;
}

static size_t tell_stream(struct aiFile *handle) {
    return ((stream *)handle)->at;
}

static size_t measure_stream(struct aiFile *handle) {
    return ((stream *)handle)->file->size;
}

static enum aiReturn seek_stream(struct aiFile *handle, size_t offset, enum aiOrigin origin) {
    stream *from = (stream *)handle;
    offset += origin == aiOrigin_CUR ? from->at : origin == aiOrigin_END ? from->file->size : 0;
    from->at = offset <= from->file->size ? offset : from->at;
    return from->at == offset ? aiReturn_SUCCESS : aiReturn_FAILURE;
}

static struct aiFile *open_stream(struct aiFileIO *system, const char *path, const char *mode) {
    const snl_file *file = (const snl_file *)system->UserData;
    stream *opened =
        strcmp(path, file->path) == 0 && mode[0] == 'r' ? malloc(sizeof *opened) : NULL;
    if (opened) {
        *opened = (stream){{.ReadProc = read_stream,
                            .TellProc = tell_stream,
                            .FileSizeProc = measure_stream,
                            .SeekProc = seek_stream},
                           file,
                           0};
    }
    return (struct aiFile *)opened;
}

static void close_stream(struct aiFileIO *system, struct aiFile *handle) {
    (void)system;
    free(handle);
}

typedef struct importer {
    void *assimp;
    const struct aiScene *scene;
    const snl_file *file;
    snl_model *model;
    uint32_t *embedded; /* the id of each embedded image, one higher; 0: not decoded yet */
    uint32_t first_material;
} importer;

static snell_status import(importer *work) {
    static const char *const names[] = {FUNCTIONS(SNL_PLUGIN_NAME) NULL};
    SNL_REQUIRE(snl_open_plugin("Assimp", SNELL_ASSIMP_FILE, names, &work->assimp));
    errno = 0;
    struct aiFileIO system = {open_stream, close_stream, (char *)work->file};
    work->scene = SNL_FROM(work->assimp, aiImportFileEx)(
        work->file->path,
        aiProcess_ValidateDataStructure | aiProcess_Triangulate | aiProcess_FlipUVs, &system);
    if (!work->scene && errno == ENOMEM) {
        return SNL_REFUSE_MEMORY();
    }
    return work->scene ? SNELL_OK
                       : SNL_REFUSE(SNELL_BAD_FILE, "Assimp cannot read it: %s",
                                    SNL_FROM(work->assimp, aiGetErrorString)());
}

static void release(importer *work) {
    if (work->scene) {
        SNL_FROM(work->assimp, aiReleaseImport)(work->scene);
    }
    free(work->embedded);
}

/* ---- Meshes ---- */

static snell_status append_vertex(const struct aiMesh *source, size_t i, snl_mesh *mesh) {
    if (source->mNormals) {
        const struct aiVector3D normal = source->mNormals[i];
        SNL_REQUIRE(SNL_APPEND(mesh->normals, (snl_normal){{normal.x, normal.y, normal.z}}));
    }
    if (source->mColors[0]) {
        const struct aiColor4D color = source->mColors[0][i];
        SNL_REQUIRE(SNL_APPEND(mesh->vertex_colors,
                               (rgb){clamp_to_unit(color.r), clamp_to_unit(color.g),
                                     clamp_to_unit(color.b), clamp_to_unit(1 - color.a)}));
    }
    for (int set = 0; set < 2 && source->mTextureCoords[set]; set++) {
        const struct aiVector3D uv = source->mTextureCoords[set][i];
        SNL_REQUIRE(SNL_APPEND(mesh->uvs[set], (snl_uv){uv.x, uv.y}));
    }
    const struct aiVector3D position = source->mVertices[i];
    return SNL_APPEND(mesh->positions, (vec3){position.x, position.y, position.z});
}

static snell_status append_mesh(const struct aiMesh *source, snl_mesh *mesh) {
    const uint32_t base = (uint32_t)mesh->positions.count;
    SNL_REQUIRE(snl_pad_attributes(mesh, base,
                                   (source->mNormals ? SNL_NORMALS : 0) |
                                       (source->mColors[0] ? SNL_COLORS : 0) |
                                       (source->mTextureCoords[0] ? SNL_UVS : 0) |
                                       (source->mTextureCoords[1] ? SNL_SECOND_UVS : 0)));
    for (size_t i = 0; i < source->mNumVertices; i++) {
        SNL_REQUIRE(append_vertex(source, i, mesh));
    }
    for (size_t i = 0; i < source->mNumFaces; i++) {
        const unsigned *at = source->mFaces[i].mIndices;
        if (source->mFaces[i].mNumIndices == 3) {
            SNL_REQUIRE(SNL_APPEND(mesh->triangles,
                                   (snl_triple){{base + at[0], base + at[1], base + at[2]}}));
        }
    }
    return snl_pad_attributes(mesh, mesh->positions.count, 0);
}

snell_status snl_append_with_assimp(const snl_file *file, snl_mesh *mesh) {
    importer work = {.file = file};
    snell_status status = import(&work);
    if (status == SNELL_OK && work.scene->mNumMeshes) {
        status = append_mesh(work.scene->mMeshes[0], mesh);
    }
    release(&work);
    return status;
}

/* ---- Materials ---- */

static bool read_numbers(const importer *work, const struct aiMaterial *source, const char *key,
                         unsigned type, unsigned index, unsigned count, float *numbers) {
    return SNL_FROM(work->assimp, aiGetMaterialFloatArray)(source, key, type, index, numbers,
                                                           &count) == aiReturn_SUCCESS;
}

/* A name is "*" and a number, or that of the file which the image was embedded from. */
static snell_status find_image(importer *work, const char *name, uint32_t *id) {
    for (unsigned i = 0; i < work->scene->mNumTextures; i++) {
        const struct aiTexture *texture = work->scene->mTextures[i];
        const bool named = name[0] == '*' ? strtoul(name + 1, NULL, 10) == i
                                          : strcmp(name, texture->mFilename.data) == 0;
        if (named && !texture->mHeight && !work->embedded[i]) {
            snell_status status = snl_decode_image(
                work->model->world, (const char *)texture->pcData, texture->mWidth, id);
            if (status != SNELL_OK) {
                snl_place_render_error("%s: %.200s", work->file->path, name);
            }
            SNL_REQUIRE(snl_forgive_texture(work->model, status));
            work->embedded[i] = *id + 1;
        }
        if (named && work->embedded[i]) {
            *id = work->embedded[i] - 1;
            return SNELL_OK;
        }
    }
    return snl_find_texture(work->model, work->file->path, name, strlen(name), id);
}

static snell_status read_maps(importer *work, const struct aiMaterial *source,
                              snell_material *material) {
    static const struct {
        enum aiTextureType type;
        snell_map map;
    } maps[] = {{aiTextureType_BASE_COLOR, SNELL_MAP_COLOR},
                {aiTextureType_DIFFUSE, SNELL_MAP_COLOR},
                {aiTextureType_EMISSIVE, SNELL_MAP_EMISSION},
                {aiTextureType_NORMALS, SNELL_MAP_NORMAL}};
    for (size_t i = 0; work->model->wants_images && i < sizeof maps / sizeof *maps; i++) {
        snell_texture *texture = &material->maps[maps[i].map];
        struct aiString name;
        enum aiTextureMapMode modes[3] = {aiTextureMapMode_Wrap, aiTextureMapMode_Wrap};
        if (!texture->image && SNL_FROM(work->assimp, aiGetMaterialTexture)(
                                   source, maps[i].type, 0, &name, NULL, NULL, NULL, NULL, modes,
                                   NULL) == aiReturn_SUCCESS) {
            SNL_REQUIRE(find_image(work, name.data, &texture->image));
        }
        for (int axis = 0; axis < 2; axis++) {
            texture->wrap[axis] = modes[axis] == aiTextureMapMode_Wrap     ? texture->wrap[axis]
                                  : modes[axis] == aiTextureMapMode_Mirror ? SNELL_WRAP_MIRROR
                                                                           : SNELL_WRAP_CLAMP;
        }
    }
    return SNELL_OK;
}

static snell_status add_material(importer *work, const struct aiMaterial *source) {
    struct aiString name = {0};
    (void)SNL_FROM(work->assimp, aiGetMaterialString)(source, AI_MATKEY_NAME, &name);
    snell_material material = {SNELL_PLASTIC, .color = {0.8F, 0.8F, 0.8F}, .name = name.data};
    float opacity = 1;
    float exponent = 0;
    (void)read_numbers(work, source, AI_MATKEY_COLOR_DIFFUSE, 3, material.color);
    (void)read_numbers(work, source, AI_MATKEY_COLOR_EMISSIVE, 3, material.emission);
    (void)read_numbers(work, source, AI_MATKEY_OPACITY, 1, &opacity);
    (void)read_numbers(work, source, AI_MATKEY_SHININESS, 1, &exponent);
    SNL_REQUIRE(read_maps(work, source, &material));
    for (int i = 0; i < 3; i++) {
        material.color[i] =
            material.maps[SNELL_MAP_COLOR].image ? 1 : clamp_to_unit(material.color[i]);
        material.emission[i] = clamp_to_unit(material.emission[i]);
    }
    /* Exporters disagree on which end of the scale is opaque, and none means to hide a model. */
    material.transparency = opacity > 0 ? clamp_to_unit(1 - opacity) : 0;
    material.type = exponent > 0 ? SNELL_PLASTIC : SNELL_MATTE;
    material.roughness = roughness_for_exponent(greater(exponent, 0));
    return snell_world_add_material(work->model->world, &material, NULL);
}

/* ---- Nodes ---- */

static snell_status add_nodes(importer *work, const struct aiNode *node, const snl_matrix *above) {
    const struct aiMatrix4x4 *own = &node->mTransformation;
    const snl_matrix local = {{own->a1, own->a2, own->a3, own->a4, own->b1, own->b2, own->b3,
                               own->b4, own->c1, own->c2, own->c3, own->c4}};
    const snl_matrix matrix = matrix_product(above, &local);
    snl_prefab *prefab = &work->model->prefab;
    snl_name name = 0;
    SNL_REQUIRE(snl_add_name(work->model->world, node->mName.data, node->mName.length, &name));
    for (size_t i = 0; i < node->mNumMeshes; i++) {
        if (prefab->meshes.items[node->mMeshes[i]].mesh.triangles.count) {
            SNL_REQUIRE(snl_add_node(prefab, node->mMeshes[i], &matrix, &name, 1));
        }
    }
    for (size_t i = 0; i < node->mNumChildren; i++) {
        SNL_REQUIRE(add_nodes(work, node->mChildren[i], &matrix));
    }
    return SNELL_OK;
}

static snell_status convert(importer *work) {
    SNL_REQUIRE(import(work));
    const struct aiScene *scene = work->scene;
    snl_model *model = work->model;
    work->embedded = calloc(scene->mNumTextures + 1, sizeof *work->embedded);
    if (!work->embedded) {
        return SNL_REFUSE_MEMORY();
    }
    model->world->glows_for_show = model->world->glows_for_show || model->is_world;
    work->first_material = (uint32_t)model->world->materials.count;
    for (size_t i = 0; !model->material && i < scene->mNumMaterials; i++) {
        SNL_REQUIRE(add_material(work, scene->mMaterials[i]));
    }
    for (size_t i = 0; i < scene->mNumMeshes; i++) {
        SNL_REQUIRE(snl_add_prefab_mesh(&model->prefab, &(snl_mesh){0}));
        snl_mesh *mesh = &model->prefab.meshes.items[i].mesh;
        SNL_REQUIRE(append_mesh(scene->mMeshes[i], mesh));
        const unsigned material = scene->mMeshes[i]->mMaterialIndex;
        mesh->material = material < scene->mNumMaterials ? work->first_material + material : 0;
    }
    const snl_matrix identity = matrix_from_doubles(NULL);
    return scene->mRootNode ? add_nodes(work, scene->mRootNode, &identity) : SNELL_OK;
}

snell_status snl_read_with_assimp(const snl_file *file, snl_model *model) {
    importer work = {.file = file, .model = model};
    snell_status status = convert(&work);
    release(&work);
    SNL_REQUIRE_AT(status, "%s", file->path);
    return SNELL_OK;
}

#else

snell_status snl_append_with_assimp(const snl_file *file, snl_mesh *mesh) {
    (void)file, (void)mesh;
    return refuse_missing_library("Assimp");
}

snell_status snl_read_with_assimp(const snl_file *file, snl_model *model) {
    SNL_REQUIRE_AT(snl_append_with_assimp(file, &model->mesh), "%s", file->path);
    return SNELL_OK;
}

#endif
