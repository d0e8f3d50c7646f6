#include "io/formats.h"

const snl_format *snl_find_format(const char *path) {
    static const snl_format formats[] = {
        {".ply", snl_read_ply, .reads_in_parts = true},
        {".stl", snl_read_stl, .has_z_up = true, .reads_in_parts = true},
        {".obj", snl_read_obj, .reads_in_parts = true},
        {".off", snl_read_off, .reads_in_parts = true},
        {".gltf", snl_read_gltf, .reads_in_parts = true},
        {".glb", snl_read_gltf, .reads_in_parts = true},
        {".fbx", .read = snl_read_with_assimp},
        {".dae", .read = snl_read_with_assimp},
        {".3ds", .read = snl_read_with_assimp},
        {".3mf", snl_read_3mf, .has_z_up = true},
        {".nff", snl_read_nff, .is_scene = true},
        {".json", snl_read_scene_file, .is_scene = true}};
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
