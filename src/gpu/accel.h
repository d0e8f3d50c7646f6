/* A scene on a GPU is made of Vulkan's acceleration structures, *accels* for short, each with a
 * table for the shaders. A bottom-level one has some triangles or some solids of one part, or of
 * the scene itself. The top-level one places those. */
#ifndef SNELL_GPU_ACCEL_H
#define SNELL_GPU_ACCEL_H

#include "gpu/buffer.h"
#include "scene/instance.h"

typedef struct snl_accel {
    const snell_scene *owner;
    VkGeometryTypeKHR type;
    uint32_t first_id; /* it has the next `count` of its type that were not dropped */
    uint32_t count;
    VkAccelerationStructureKHR handle;
    VkDeviceAddress structure, table;
    snl_gpu_buffer storage; /* of a run of accels, with the first of them */
} snl_accel;

struct snl_gpu_scene {
    snl_gpu *gpu;
    snl_array accels; /* those at the bottom, in the order of their owners' addresses */
    snl_accel top;
    size_t bytes;
};

/* For an accel's primitives or placements: what the build reads, and what the shaders read. */
typedef void snl_accel_writer(const snl_accel *accel, void *input, void *table);

/* The most primitives that this GPU takes in one accel. */
uint32_t snl_accel_room(const snl_gpu *gpu, VkGeometryTypeKHR type);

/* Makes the structure and the table of each accel. Destroy them even after a failure. */
VkResult snl_build_accels(snell_scene *scene, snl_accel *accels, size_t count,
                          snl_accel_writer *write);
void snl_destroy_accel(const snl_gpu *gpu, snl_accel *accel);

/* Adds the accels that hold an owner's primitives to the scene's. False if memory ran out. */
bool snl_list_accels(snell_scene *scene, const snell_scene *owner);

/* For those. The table has their names, and then the solids. */
snl_accel_writer snl_write_primitives;

#endif
