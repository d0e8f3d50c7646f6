/* Assimp decompresses each Draco primitive from a GLB that holds nothing else. So the rest of the
 * file is read as any other is. One child process serves all the primitives of a file. */
#include "io/bytes.h"
#include "io/gltf/gltf.h"
#include "io/mesh/assimp/imported.h"

#include <stdlib.h>

#define DRACO "KHR_draco_mesh_compression"

/* Lists a bare copy of the accessor that the key names, and points `target`'s key at it. */
static snell_status copy_accessor(gltf_reader *gltf, const json_t *source, const char *key,
                                  json_t *accessors, json_t *target) {
    gltf_entry entry;
    size_t type = 0;
    size_t count = 0;
    const char *shape = "";
    SNL_REQUIRE(snl_gltf_need(gltf, source, key, "accessors", &entry));
    SNL_REQUIRE(snl_json_whole(entry.json, "componentType", GLTF_FLOAT, &type));
    SNL_REQUIRE(snl_json_whole(entry.json, "count", UINT32_MAX, &count));
    SNL_REQUIRE(snl_json_string(entry.json, "type", &shape));
    SNL_REQUIRE(snl_gltf_count_items(gltf, count / 16));
    json_t *copy = json_pack("{sIsIsssb}", "componentType", (json_int_t)type, "count",
                             (json_int_t)count, "type", shape, "normalized",
                             json_is_true(json_object_get(entry.json, "normalized")));
    return json_array_append_new(accessors, copy) == 0 &&
                   json_object_set_new(
                       target, key, json_integer((json_int_t)json_array_size(accessors) - 1)) == 0
               ? SNELL_OK
               : SNL_REFUSE_MEMORY();
}

static snell_status describe(gltf_reader *gltf, const json_t *primitive, json_t *root) {
    static const char *const kept[] = {"POSITION", "NORMAL", "COLOR_0", "TEXCOORD_0", "TEXCOORD_1"};
    json_t *accessors = json_object_get(root, "accessors");
    json_t *copy = json_array_get(
        json_object_get(json_array_get(json_object_get(root, "meshes"), 0), "primitives"), 0);
    const json_t *ids = json_object_get(gltf_extension(primitive, DRACO), "attributes");
    SNL_REQUIRE(copy_accessor(gltf, primitive, "indices", accessors, copy));
    for (size_t i = 0; i < sizeof kept / sizeof *kept; i++) {
        size_t id = SIZE_MAX;
        SNL_REQUIRE(snl_json_whole(ids, kept[i], INT32_MAX, &id));
        if (id == SIZE_MAX) {
            continue;
        }
        SNL_REQUIRE(copy_accessor(gltf, json_object_get(primitive, "attributes"), kept[i],
                                  accessors, json_object_get(copy, "attributes")));
        if (json_object_set_new(json_object_get(gltf_extension(copy, DRACO), "attributes"), kept[i],
                                json_integer((json_int_t)id)) != 0) {
            return SNL_REFUSE_MEMORY();
        }
    }
    return SNELL_OK;
}

/* Assimp 5 loses the indices of a Draco mesh if they are to have 32 bits, so it is asked for 16
 * wherever those are enough. The first accessor is the indices', and the second the positions'. */
static bool narrow_indices(const json_t *root) {
    const json_t *accessors = json_object_get(root, "accessors");
    const json_t *vertices = json_object_get(json_array_get(accessors, 1), "count");
    json_t *type = json_object_get(json_array_get(accessors, 0), "componentType");
    return json_integer_value(vertices) <= UINT16_MAX + 1 &&
           json_integer_set(type, GLTF_UINT16) == 0;
}

static snell_status import(gltf_reader *gltf, const snl_file *glb, snl_imported *scene,
                           snl_mesh *mesh) {
    /* Draco packs about this many times as much geometry into a byte as FBX does. */
    enum { DENSITY = 20 };
    const snl_decoder_job job = snl_assimp_job(glb, "glb", (uint64_t)DENSITY * glb->size);
    SNL_REQUIRE(snl_import(gltf->model->decoders, job, scene));
    if (!scene->meshes.count) {
        return SNELL_OK;
    }
    /* What was decoded counts, since it may be more than the accessors say. */
    const imported_mesh *source = scene->meshes.items;
    SNL_REQUIRE(snl_gltf_count_items(
        gltf, ((size_t)source->record->vertices + source->record->faces) / 16));
    return snl_append_imported_mesh(source, mesh);
}

static snell_status decompress(gltf_reader *gltf, const json_t *root, const gltf_view *data,
                               snl_mesh *mesh) {
    const size_t text_size = (json_dumpb(root, NULL, 0, 0) + 3) / 4 * 4;
    const size_t data_size = (data->size + 3) / 4 * 4;
    const size_t size = 28 + text_size + data_size;
    char *glb = text_size ? malloc(size) : NULL;
    if (!glb) {
        return SNL_REFUSE_MEMORY();
    }
    memset(glb, ' ', size);
    const size_t words[][2] = {{0, 0x46546c67},
                               {4, 2},
                               {8, size},
                               {12, text_size},
                               {16, 0x4e4f534a},
                               {20 + text_size, data_size},
                               {24 + text_size, 0x004e4942}};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        /* "glTF", and then chunks "JSON" and "BIN". */
        store_32(glb + words[i][0], (uint32_t)words[i][1], false);
    }
    (void)json_dumpb(root, glb + 20, text_size, 0);
    memcpy(glb + 28 + text_size, data->bytes, data->size);
    snl_imported scene = {0};
    const snell_status status = import(gltf, &(snl_file){.bytes = glb, .size = size}, &scene, mesh);
    snl_free_imported(&scene);
    free(glb);
    return status;
}

snell_status snl_gltf_decompress(gltf_reader *gltf, const json_t *primitive, snl_mesh *mesh) {
    gltf_view data;
    SNL_REQUIRE_AT(snl_gltf_view(gltf, gltf_extension(primitive, DRACO), &data), DRACO);
    const json_int_t size = (json_int_t)data.size;
    json_t *root = json_pack(
        "{s{ss} s[s] s[s] si s[{s[i]}] s[{si}] s[{s[{s{} s{s{si s{}}}}]}] s[] s[{si sI}] s[{sI}]}",
        "asset", "version", "2.0", "extensionsUsed", DRACO, "extensionsRequired", DRACO, "scene", 0,
        "scenes", "nodes", 0, "nodes", "mesh", 0, "meshes", "primitives", "attributes",
        "extensions", DRACO, "bufferView", 0, "attributes", "accessors", "bufferViews", "buffer", 0,
        "byteLength", size, "buffers", "byteLength", size);
    snell_status status = root ? describe(gltf, primitive, root) : SNL_REFUSE_MEMORY();
    if (status == SNELL_OK) {
        const bool narrow = narrow_indices(root);
        status = decompress(gltf, root, &data, mesh);
        if (status == SNELL_BAD_FILE && !narrow) {
            snl_place_render_error(
                "it has over 65,536 vertices, more than Assimp 5 can decompress");
        }
    }
    json_decref(root);
    SNL_REQUIRE_AT(status, DRACO);
    if (json_object_get(json_object_get(primitive, "attributes"), "JOINTS_0") ||
        json_object_get(primitive, "targets")) {
        snl_warn(gltf->model->world,
                 "%s: compressed meshes are drawn without their skins and morph targets",
                 gltf->file->path);
    }
    return SNELL_OK;
}
