#include "format/formats.h"

const snl_format *snl_find_format(const char *path) {
    static const snl_format formats[] = {
        {".ply", snl_read_ply, false, false},         {".stl", snl_read_stl, false, true},
        {".obj", snl_read_obj, false, false},         {".gltf", snl_read_gltf, false, false},
        {".glb", snl_read_gltf, false, false},        {".fbx", snl_read_with_assimp, false, false},
        {".dae", snl_read_with_assimp, false, false}, {".3mf", snl_read_3mf, false, true},
        {".3ds", snl_read_with_assimp, false, false}, {".off", snl_read_off, false, false},
        {".nff", snl_read_nff, true, false},          {".json", snl_read_scene_file, true, false}};
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        if (snl_has_extension(path, formats[i].extension)) {
            return &formats[i];
        }
    }
    return NULL;
}

snell_status snl_refuse_format(const char *path) {
    return SNL_REFUSE(SNELL_UNSUPPORTED,
                      "%s: Snell reads only .gltf, .glb, .obj, .ply, .stl, .fbx, .dae, .3mf, "
                      ".3ds, .off, .nff and .json scene files",
                      path);
}
