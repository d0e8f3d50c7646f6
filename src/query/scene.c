/* Describing and destroying scenes, and describing the library. */
#include "accel/clusters.h"
#include "accel/instance.h"
#include "accel/topology.h"
#include "base/float_mode.h"
#include "base/order.h"
#include "gpu/gpu.h"
#include "query/checks.h"

#include <stdlib.h>

void snell_scene_destroy(snell_scene *scene) {
    if (!scene || --scene->holders > 0) {
        return;
    }
    for (uint32_t i = 0; i < scene->instance_count; i++) {
        snell_scene_destroy((snell_scene *)scene->instances[i].part);
    }
    snl_free_gpu_scene(scene->gpu);
    snl_free_clusters(scene->clusters);
    snl_free_leaves(&scene->leaves);
    void *const arrays[] = {
        scene->nodes,     scene->bucket_lists, scene->ids.first,        scene->geometries,
        scene->instances, scene->doubles,      scene->needles.elements, scene};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) {
        snl_release(arrays[i]);
    }
}

snell_scene_info snell_describe(const snell_scene *scene) {
    if (!scene) {
        return (snell_scene_info){0};
    }
    snell_scene_info info = {scene->contents.primitives,
                             scene->contents.dropped,
                             scene->bytes,
                             .structure = scene->options.structure,
                             scene->options.isa,
                             scene->geometry_count,
                             scene->instance_count,
                             scene->node_count,
                             scene->gpu ? snl_gpu_bytes(scene->gpu) : 0};
    if (info.primitives > 0) {
        memcpy(info.lower, scene->contents.lower, sizeof info.lower);
        memcpy(info.upper, scene->contents.upper, sizeof info.upper);
    }
    return info;
}

/* Each part is checked once, however often it is placed. */
SNL_OUT_OF_LINE bool check_with_parts(const snell_scene *scene, snell_mesh_report *sum) {
    snl_memory memory = {.allocator = scene->memory.allocator};
    const snell_scene **parts = snl_allocate(&memory, scene->instance_count, sizeof(void *));
    bool checked = parts && snl_check_meshes(scene, &memory, sum);
    for (uint32_t i = 0; checked && i < scene->instance_count; i++) {
        parts[i] = scene->instances[i].part;
    }
    if (checked) {
        qsort((void *)parts, scene->instance_count, sizeof(void *), snl_compare_addresses);
    }
    snell_mesh_report own = {0};
    for (uint32_t i = 0; checked && i < scene->instance_count; i++) {
        if (i == 0 || parts[i] != parts[i - 1]) {
            own = (snell_mesh_report){0};
            checked = snl_check_meshes(parts[i], &memory, &own);
        }
        sum->open_edges += own.open_edges;
        sum->miswound_edges += own.miswound_edges;
        sum->duplicate_faces += own.duplicate_faces;
    }
    snl_release((void *)parts);
    return checked;
}

snell_status snell_check_meshes(const snell_scene *scene, snell_mesh_report *report) {
    if (!scene || !report) {
        return check_given(NULL, scene ? "report" : "scene");
    }
    snell_mesh_report sum = {0};
    const snl_float_mode mode = snl_enter_standard_floats();
    const bool checked = check_with_parts(scene, &sum);
    snl_leave_standard_floats(mode);
    if (!checked) {
        return SNL_FAIL(SNELL_OUT_OF_MEMORY, "there is no memory to match the meshes' edges");
    }
    *report = sum;
    return SNELL_OK;
}

#define TEXT(number) #number
#define VERSION_TEXT(major, minor, patch) TEXT(major) "." TEXT(minor) "." TEXT(patch)

const char *snell_version(void) {
    return VERSION_TEXT(SNELL_VERSION_MAJOR, SNELL_VERSION_MINOR, SNELL_VERSION_PATCH);
}

snell_status snell_list_gpus(snell_gpu_info *gpus, size_t room, size_t *count) {
    snell_status status = check_given(count, "count");
    status = status || room == 0 ? status : check_given(gpus, "gpus");
    return status ? status : snl_list_gpus(gpus, room, count);
}
