/* An open GPU. All the scenes on one share it, and the last to go closes it. */
#ifndef SNELL_GPU_DEVICE_H
#define SNELL_GPU_DEVICE_H

#include "gpu/vulkan.h"

#include <pthread.h>
#include <stdatomic.h>

/* Each has a queue of its own where the GPU has enough, and then they run at once. */
typedef enum snl_gpu_phase { SNL_UPLOAD, SNL_TRACE, SNL_DOWNLOAD, SNL_PHASES } snl_gpu_phase;

typedef struct snl_gpu_buffer {
    VkBuffer handle;
    VkDeviceMemory memory;
    VkDeviceAddress address;
    VkDeviceSize size;
    char *mapped; /* NULL for the GPU's own memory */
} snl_gpu_buffer;

typedef struct snl_gpu {
    snl_vulkan vulkan;
    const snell_gpu_info *info;
    VkDevice device;
    SNL_DEVICE_FUNCTIONS(SNL_FUNCTION_MEMBER)

    VkPhysicalDeviceMemoryProperties memory;
    VkPhysicalDeviceAccelerationStructurePropertiesKHR structure_limits;
    VkPhysicalDeviceRayTracingPipelinePropertiesKHR pipeline_limits;
    VkDeviceSize largest_allocation;
    double seconds_per_tick;
    uint32_t tick_bits; /* 0: it has no clock */

    uint32_t families[SNL_PHASES];
    VkQueue queues[SNL_PHASES];

    VkPipelineLayout layout;
    VkPipeline pipeline;
    snl_gpu_buffer shader_table;
    VkStridedDeviceAddressRegionKHR ray_shaders, miss_shaders, hit_shaders;

    pthread_mutex_t lock; /* for the queues and the idle channels */
    struct snl_channel *idle_channels;
    atomic_bool lost;

    uint32_t number; /* its `device` in snell_build_options */
    size_t holders;
} snl_gpu;

snell_status snl_open_gpu(uint32_t number, snl_gpu **gpu);
void snl_close_gpu(snl_gpu *gpu);

/* SNELL_OK for VK_SUCCESS. Else it records the sentence, and remembers a loss. */
snell_status snl_gpu_outcome(snl_gpu *gpu, VkResult result, const char *task);

/* Destroy it even after a failure. */
VkResult snl_create_pipeline(snl_gpu *gpu);
void snl_destroy_pipeline(snl_gpu *gpu);

static inline VkDeviceSize align_up(VkDeviceSize size, VkDeviceSize power_of_two) {
    return (size + power_of_two - 1) & ~(power_of_two - 1);
}

#endif
