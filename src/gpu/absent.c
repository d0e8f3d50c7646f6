/* Stands for the back end in a build without Vulkan. No scene then has a copy on a GPU. */
#include "base/error.h"
#include "gpu/gpu.h"

static snell_status refuse(void) {
    return SNL_FAIL(SNELL_UNSUPPORTED,
                    "this Snell was built without GPU support, which needs Vulkan's headers and "
                    "glslang (Debian: libvulkan-dev, glslang-tools)");
}

snell_status snl_copy_to_gpu(snell_scene *scene) {
    (void)scene;
    return refuse();
}

void snl_free_gpu_scene(snl_gpu_scene *copy) {
    (void)copy;
}

size_t snl_gpu_bytes(const snl_gpu_scene *copy) {
    (void)copy;
    return 0;
}

snell_status snl_trace_on_gpu(const snell_scene *scene, const snl_gpu_rays *given,
                              const snell_query *query) {
    (void)scene, (void)given, (void)query;
    return refuse();
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the back end's own writes the count */
snell_status snl_list_gpus(snell_gpu_info *gpus, size_t room, size_t *count) {
    (void)gpus, (void)room, (void)count;
    return refuse();
}
