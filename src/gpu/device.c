#include "gpu/device.h"

#include "base/error.h"
#include "gpu/channel.h"

#include <stdlib.h>

/* Opening a GPU takes long, and drivers allow only so many at once. */
static pthread_mutex_t registry_lock = PTHREAD_MUTEX_INITIALIZER;
static snl_gpu *open_gpus[SNL_MOST_GPUS];

snell_status snl_gpu_outcome(snl_gpu *gpu, VkResult result, const char *task) {
    if (result == VK_ERROR_DEVICE_LOST) {
        gpu->lost = true;
    }
    return result == VK_SUCCESS ? SNELL_OK : snl_explain_vulkan(result, gpu->info->name, task);
}

static void read_limits(snl_gpu *gpu, VkPhysicalDevice physical) {
    gpu->pipeline_limits.sType =
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_PROPERTIES_KHR;
    gpu->structure_limits.sType =
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ACCELERATION_STRUCTURE_PROPERTIES_KHR;
    gpu->structure_limits.pNext = &gpu->pipeline_limits;
    VkPhysicalDeviceMaintenance3Properties sizes = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES,
        .pNext = &gpu->structure_limits};
    VkPhysicalDeviceProperties2 all = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                       .pNext = &sizes};
    gpu->vulkan.GetPhysicalDeviceProperties2(physical, &all);
    gpu->vulkan.GetPhysicalDeviceMemoryProperties(physical, &gpu->memory);
    gpu->largest_allocation = sizes.maxMemoryAllocationSize;
    gpu->seconds_per_tick = 1e-9 * all.properties.limits.timestampPeriod;
}

/* Rays need a family that computes. One that only copies stands for the card's copy engines.
 * Returns how many queues of that one to ask for. */
static uint32_t choose_families(snl_gpu *gpu, VkPhysicalDevice physical) {
    VkQueueFamilyProperties families[SNL_MOST_FAMILIES];
    uint32_t count = SNL_MOST_FAMILIES;
    gpu->vulkan.GetPhysicalDeviceQueueFamilyProperties(physical, &count, families);
    uint32_t tracer = 0;
    while (tracer + 1 < count && !(families[tracer].queueFlags & VK_QUEUE_COMPUTE_BIT)) {
        tracer++;
    }
    const VkQueueFlags harmless = VK_QUEUE_SPARSE_BINDING_BIT | VK_QUEUE_PROTECTED_BIT;
    uint32_t copier = 0;
    while (copier < count && (families[copier].queueFlags & ~harmless) != VK_QUEUE_TRANSFER_BIT) {
        copier++;
    }
    gpu->tick_bits = families[tracer].timestampValidBits;
    gpu->families[SNL_TRACE] = tracer;
    gpu->families[SNL_UPLOAD] = gpu->families[SNL_DOWNLOAD] = copier < count ? copier : tracer;
    return copier == count ? 0 : families[copier].queueCount > 1 ? 2 : 1;
}

static VkResult start_device(snl_gpu *gpu, VkPhysicalDevice physical) {
    read_limits(gpu, physical);
    const uint32_t copiers = choose_families(gpu, physical);
    static const float priorities[2] = {1, 1};
    const VkDeviceQueueCreateInfo queues[2] = {
        {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueFamilyIndex = gpu->families[SNL_TRACE],
         1, priorities},
        {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueFamilyIndex = gpu->families[SNL_UPLOAD],
         copiers, priorities}};
    snl_gpu_features features;
    snl_chain_features(&features);
    const VkDeviceCreateInfo wanted = {
        VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,        &features.all,
        .queueCreateInfoCount = copiers ? 2 : 1,     queues,
        .enabledExtensionCount = SNL_GPU_EXTENSIONS, snl_gpu_extensions};
    VkDevice device;
    SNL_TRY(gpu->vulkan.CreateDevice(physical, &wanted, NULL, &device));
    gpu->device = device;
#define FIND(name) gpu->name = (PFN_vk##name)gpu->vulkan.GetDeviceProcAddr(device, "vk" #name);
    SNL_DEVICE_FUNCTIONS(FIND)
#undef FIND
    for (int phase = 0; phase < SNL_PHASES; phase++) {
        gpu->GetDeviceQueue(device, gpu->families[phase], phase == SNL_DOWNLOAD && copiers == 2,
                            &gpu->queues[phase]);
    }
    return snl_create_pipeline(gpu);
}

static snell_status start_gpu(snl_gpu *gpu) {
    const snell_status status = snl_open_vulkan(&gpu->vulkan);
    if (status != SNELL_OK) {
        return status;
    }
    const uint32_t index = gpu->number - SNELL_GPU;
    if (index >= gpu->vulkan.count) {
        return SNL_FAIL(SNELL_UNSUPPORTED, "there is no GPU %lu; the last is %lu, counting from 0",
                        (unsigned long)index, (unsigned long)gpu->vulkan.count - 1);
    }
    const snl_candidate *chosen = &gpu->vulkan.candidates[index];
    gpu->info = &chosen->info;
    if (*gpu->info->lacks) {
        return SNL_FAIL(SNELL_UNSUPPORTED, "%s cannot trace rays: it or its driver lacks %s",
                        gpu->info->name, gpu->info->lacks);
    }
    return snl_gpu_outcome(gpu, start_device(gpu, chosen->physical), "start");
}

static void destroy_gpu(snl_gpu *gpu) {
    if (gpu->device) {
        snl_destroy_idle_channels(gpu);
        snl_destroy_pipeline(gpu);
        gpu->DestroyDevice(gpu->device, NULL);
    }
    snl_close_vulkan(&gpu->vulkan);
    pthread_mutex_destroy(&gpu->lock);
    free(gpu);
}

static snell_status share_or_start(uint32_t number, snl_gpu **shared) {
    const uint32_t index = number - SNELL_GPU;
    if (index < SNL_MOST_GPUS && open_gpus[index] && !open_gpus[index]->lost) {
        *shared = open_gpus[index];
        (*shared)->holders++;
        return SNELL_OK;
    }
    snl_gpu *gpu = malloc(sizeof *gpu);
    if (!gpu) {
        return SNL_FAIL(SNELL_OUT_OF_MEMORY, "there is no memory to open a GPU");
    }
    *gpu = (snl_gpu){.lock = PTHREAD_MUTEX_INITIALIZER, .number = number, .holders = 1};
    const snell_status status = start_gpu(gpu);
    if (status == SNELL_OK) {
        *shared = open_gpus[index] = gpu;
    } else {
        destroy_gpu(gpu);
    }
    return status;
}

snell_status snl_open_gpu(uint32_t number, snl_gpu **gpu) {
    pthread_mutex_lock(&registry_lock);
    const snell_status status = share_or_start(number, gpu);
    pthread_mutex_unlock(&registry_lock);
    return status;
}

void snl_close_gpu(snl_gpu *gpu) {
    pthread_mutex_lock(&registry_lock);
    if (--gpu->holders == 0) {
        snl_gpu **entry = &open_gpus[gpu->number - SNELL_GPU];
        *entry = *entry == gpu ? NULL : *entry; /* a lost one may have a successor */
        destroy_gpu(gpu);
    }
    pthread_mutex_unlock(&registry_lock);
}
